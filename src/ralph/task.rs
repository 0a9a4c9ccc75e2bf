//! Decides what an issue needs next, from what GitHub and the remote show. It changes nothing.

use std::collections::HashSet;

use super::feedback::Feedback;
use super::labels::{self, INTAKE, Owner};
use super::record::{Attempt, Mark, Purpose, Record, Stage, Thread};
use super::round::Round;
use super::trust::{Standing, Vouch};
use crate::config::keys::watch;
use crate::git::remote::Remote;
use crate::github::{Comment, Issue, Pull};
use crate::{MemberId, Result, StepId, text};

pub const MAX_FAILURES: usize = 2;

/// A watcher's death is no fault of the issue, unless the issue keeps causing it.
const MAX_ATTEMPTS: usize = 6;

const BRANCH_PREFIX: &str = "squad/issue-";

/// The name is fixed so that GitHub itself refuses a second pull request. A later try takes a
/// new name, which leaves the branch of a closed pull request as it is.
fn branch_name(issue: u64, generation: u32) -> String {
    match generation {
        1 => format!("{BRANCH_PREFIX}{issue}"),
        _ => format!("{BRANCH_PREFIX}{issue}-{generation}"),
    }
}

/// The issue that one of our pull requests is for.
pub fn issue_of(pull: &Pull) -> Option<u64> {
    pull.own_branch()?.strip_prefix(BRANCH_PREFIX)?.split('-').next()?.parse().ok()
}

/// An issue that we may work on.
pub struct Case {
    pub issue: Issue,
    pub member: MemberId,
    pub vouch: Vouch,
    pub branch: String,
    /// What writers said on the issue and on its pull request.
    pub comments: Vec<Comment>,
    /// Failed runs since the vouch.
    pub failures: usize,
}

pub enum Task {
    Run(Errand),
    /// A watcher pushed its work and died. The record holds its report.
    Deliver(Record),
    /// Feedback keeps coming, and a person must take over.
    Ask(Pull),
}

/// A task that takes an agent.
pub enum Errand {
    Work,
    Revise(Pull, Feedback),
    /// `approval` is the key of the event that approved the checkpoint.
    Continue {
        pull: Pull,
        steps: Vec<StepId>,
        approval: String,
    },
}

impl Errand {
    pub fn pull(&self) -> Option<&Pull> {
        match self {
            Self::Work => None,
            Self::Revise(pull, _) | Self::Continue { pull, .. } => Some(pull),
        }
    }

    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Work => Purpose::Work,
            Self::Revise(..) => Purpose::Revision,
            Self::Continue { .. } => Purpose::Continuation,
        }
    }

    /// Completes "the member is …".
    pub fn doing(&self) -> &'static str {
        match self {
            Self::Work => "working on this",
            Self::Revise(..) => "answering the feedback",
            Self::Continue { .. } => "carrying on from the checkpoint",
        }
    }

    pub fn answers(&self) -> Vec<String> {
        match self {
            Self::Work => Vec::new(),
            Self::Revise(_, feedback) => feedback.keys.clone(),
            Self::Continue { approval, .. } => vec![approval.clone()],
        }
    }
}

pub enum Next {
    Do(Box<(Case, Task)>),
    /// It waits for a person, for this reason.
    Hold(String),
    Nothing,
}

impl Round<'_> {
    pub(super) fn examine(&self, remote: &Remote, issue: &Issue) -> Result<Next> {
        let is_ours = issue.is_open() && (self.watcher.settings.all || issue.has_label(INTAKE));
        let owner = Owner::of(issue, self.team).filter(|_| is_ours);
        let owner = owner.filter(|owner| labels::blocker(issue, *owner).is_none());
        let Some(member) = owner.and_then(Owner::agent) else { return Ok(Next::Nothing) };
        let vouch = match self.people.standing(issue)? {
            Standing::Trusted(vouch) => vouch,
            Standing::Untrusted(reason) => return Ok(Next::Hold(reason.into())),
        };
        let mut generation = 1;
        let (branch, pull) = loop {
            let branch = branch_name(issue.number, generation);
            match self.client.pull_from(&branch)? {
                Some(Pull { closed_at: Some(closed), .. }) if closed < vouch.at => generation += 1,
                Some(Pull { closed_at: Some(_), number, .. }) => {
                    return Ok(for_a_person(&format!("pull request #{number} was closed")));
                }
                pull => break (branch, pull),
            }
        };
        let thread = Thread::read(&self.people, issue.number)?;
        let case = Case {
            issue: issue.clone(),
            member: member.id.clone(),
            branch,
            comments: thread.by_writers(&self.people)?,
            failures: count(&thread, &vouch, |attempt| attempt.stage == Stage::Failed),
            vouch,
        };
        match pull {
            Some(pull) => self.follow_up(case, &thread, pull),
            None => first_step(remote, case, &thread),
        }
    }

    fn follow_up(&self, mut case: Case, on_issue: &Thread, pull: Pull) -> Result<Next> {
        let on_pull = Thread::read(&self.people, pull.number)?;
        let is_tip = |attempt: &Attempt| {
            attempt.commit.as_ref().is_some_and(|commit| commit.as_str() == pull.head.sha)
        };
        // Its watcher may have died between the push and the record of it.
        let is_pushed = |attempt: &&Attempt| attempt.stage == Stage::Delivered || is_tip(attempt);
        let work = on_issue.attempts().rfind(|attempt| attempt.commit.is_some());
        // A person may have opened it from a branch of the same name.
        let Some(work) = work else { return Ok(Next::Nothing) };
        let pushed: Vec<_> =
            [work].into_iter().chain(on_pull.attempts().filter(is_pushed)).collect();
        let answered: HashSet<&str> =
            pushed.iter().flat_map(|attempt| &attempt.answers).map(String::as_str).collect();

        let feedback = Feedback::gather(&self.people, &pull, &answered)?;
        let planned = pushed.iter().rfind(|attempt| attempt.purpose != Purpose::Revision);
        let steps = planned.and_then(|attempt| attempt.remaining.clone()).unwrap_or_default();
        let errand = if !feedback.is_empty() {
            Errand::Revise(pull.clone(), feedback)
        } else if !steps.is_empty()
            && let Some(approval) = self.approval(&pull)?.filter(|key| !answered.contains(&**key))
        {
            Errand::Continue { pull: pull.clone(), steps, approval }
        } else {
            return Ok(Next::Nothing);
        };

        case.failures = count(&on_pull, &case.vouch, |attempt| attempt.stage == Stage::Failed);
        let revisions = count(&on_pull, &case.vouch, |attempt| {
            attempt.purpose == Purpose::Revision && attempt.stage != Stage::Stopped
        });
        let is_spent = errand.purpose() == Purpose::Revision
            && revisions >= self.watcher.ws.config.get(&watch::REVISIONS)?;
        let has_asked =
            on_pull.since(case.vouch.at).any(|record| matches!(record.mark, Mark::Asked(_)));
        case.comments.extend(on_pull.by_writers(&self.people)?);
        Ok(match is_spent {
            _ if case.failures >= MAX_FAILURES => for_a_person("two runs failed"),
            true if has_asked => for_a_person(&text::count(revisions, "revision")),
            true => Next::Do(Box::new((case, Task::Ask(pull)))),
            false => Next::Do(Box::new((case, Task::Run(errand)))),
        })
    }

    /// A writer approves a checkpoint by marking the draft ready for review.
    fn approval(&self, pull: &Pull) -> Result<Option<String>> {
        let events = self.client.events(pull.number)?;
        match events.iter().rfind(|event| event.event == "ready_for_review") {
            Some(event) if !pull.draft && self.people.can_write(event.actor.as_ref())? => {
                Ok(Some(format!("ready:{}", event.id)))
            }
            _ => Ok(None),
        }
    }
}

/// The task for an issue that has no pull request.
fn first_step(remote: &Remote, case: Case, thread: &Thread) -> Result<Next> {
    let ours = thread.attempts().next_back().and_then(|attempt| attempt.assignee.as_ref());
    if case.issue.assignees.iter().any(|user| Some(&user.login) != ours) {
        return Ok(Next::Nothing);
    }
    if let Some(tip) = remote.find(&format!("refs/heads/{}", case.branch))? {
        let made_it = |attempt: &Attempt| attempt.commit.as_ref() == Some(&tip);
        return Ok(
            match thread.records.iter().find(|record| record.attempt().is_some_and(made_it)) {
                Some(record) => Next::Do(Box::new((case, Task::Deliver(record.clone())))),
                None => Next::Hold(format!("the branch {} holds somebody's commits", case.branch)),
            },
        );
    }
    let tried = count(thread, &case.vouch, |attempt| attempt.stage != Stage::Stopped);
    Ok(match case.failures {
        MAX_FAILURES.. => for_a_person("two runs failed"),
        _ if tried >= MAX_ATTEMPTS => for_a_person(&format!("{tried} runs did not finish")),
        _ => Next::Do(Box::new((case, Task::Run(Errand::Work)))),
    })
}

fn count(thread: &Thread, vouch: &Vouch, counts: impl Fn(&Attempt) -> bool) -> usize {
    thread.since(vouch.at).filter_map(Record::attempt).filter(|attempt| counts(attempt)).count()
}

fn for_a_person(reason: &str) -> Next {
    Next::Hold(format!("{reason}; give the squad label again to go on"))
}
