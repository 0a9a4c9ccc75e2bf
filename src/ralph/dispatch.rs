//! Chooses the next work, claims it and gets it ready to run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;

use super::base::{Base, Trunk};
use super::board::{Board, Card, State};
use super::budget::{Allowance, Budget};
use super::claim::{Claim, Claims, Subject};
use super::job::{self, Job};
use super::note::Note;
use super::prompt::Prompt;
use super::record::{Attempt, Mark, Stage, Thread};
use super::round::{Candidate, Round};
use super::task::{Case, Errand, Next, Task};
use super::{Deed, Execution, Report};
use crate::config::keys::{run, watch};
use crate::engine::{Options, Run, Start};
use crate::github::{Body, Issue, User};
use crate::process::Cancel;
use crate::team::Team;
use crate::{Error, Result};

const ASK: &str = "There is more feedback here, and the limit of revisions is reached, so this needs \
a person. To allow more, take the `squad` label off the issue and add it again.";

/// What a watcher with `--execute` works with.
pub(super) struct Workshop {
    pub limits: Execution,
    pub claims: Claims,
    /// Holds its worktrees.
    pub scratch: PathBuf,
}

/// What one watcher has in hand.
#[derive(Default)]
pub(super) struct Shift {
    pub running: BTreeSet<Subject>,
    /// Not taken up again until the interval has passed, so that nothing is retried in a rush.
    pub tried: BTreeSet<Subject>,
    pub started: usize,
}

impl Shift {
    fn has_room(&self, limits: &Execution) -> bool {
        self.running.len() < limits.max_concurrent.get()
            && limits.take.is_none_or(|take| self.started < take)
    }
}

enum Step {
    Start(Box<Job>),
    /// Something was written, or would have been. It counts as a run or it does not.
    Done {
        is_run: bool,
    },
    Hold(String),
    Pass,
    /// A limit holds for this issue, and so for those after it.
    Refused(String),
}

/// An attempt's entry in the ledger.
enum Entry {
    Stands(Note),
    /// Other watchers reached this limit first.
    Withdrawn(String),
}

impl Round<'_> {
    /// Passes each job that can start to `launch`, and puts what it learns on the board.
    pub(super) fn dispatch(
        &self,
        shop: &Workshop,
        shift: &mut Shift,
        (board, candidates): (&mut Board, &[Candidate]),
        mut launch: impl FnMut(Job),
    ) -> Result<()> {
        let live = shop.claims.live()?;
        for candidate in candidates {
            let subject = Subject::Issue(candidate.number);
            if self.watcher.is_stopping() || !shift.has_room(&shop.limits) {
                break;
            } else if live.contains(&subject) || shift.running.contains(&subject) {
                continue;
            }
            let Some(issue) = self.client.issue(candidate.number)? else { continue };
            let step = self.advance(shop, &issue, shift.tried.contains(&subject));
            let mut mark = |state, note: String| match candidate.pull {
                Some(pull) => board.remark(pull, &note),
                None => board.shift(
                    candidate.state,
                    state,
                    Card::of_issue(&issue, self.team, Some(note)),
                ),
            };
            match self.tolerate(subject, step)? {
                Some(Step::Start(job)) => {
                    mark(State::InProgress, "an agent is at work".into());
                    shift.running.insert(subject);
                    shift.started += 1;
                    launch(*job);
                }
                Some(Step::Done { is_run }) => shift.started += usize::from(is_run),
                Some(Step::Hold(reason)) => {
                    mark(State::Blocked, reason);
                    continue;
                }
                Some(Step::Pass) => continue,
                Some(Step::Refused(reason)) => {
                    self.watcher.report(Report::Note(format!("no run starts: {reason}")));
                    break;
                }
                None => {}
            }
            shift.tried.insert(subject);
        }
        Ok(())
    }

    fn advance(&self, shop: &Workshop, issue: &Issue, was_tried: bool) -> Result<Step> {
        let (number, remote) = (issue.number, &shop.claims.remote);
        let (case, task) = match self.examine(remote, issue)? {
            Next::Hold(reason) => return Ok(Step::Hold(reason)),
            Next::Do(next) if !was_tried => *next,
            Next::Do(_) | Next::Nothing => return Ok(Step::Pass),
        };
        let mut dollars = None;
        if let Task::Run(errand) = &task {
            match self.budget(shop).allow(number, errand.purpose(), None)? {
                Allowance::Granted(left) => dollars = left,
                Allowance::Refused(reason) => return Ok(Step::Refused(reason)),
            }
        }
        if self.watcher.settings.dry_run {
            let deed = match task {
                Task::Run(_) => Deed::Started,
                Task::Deliver(_) => Deed::Opened,
                Task::Ask(_) => Deed::Asked,
            };
            self.watcher.report(Report::did(
                number,
                deed,
                format!("{} on {}", case.member, case.branch),
            ));
            return Ok(Step::Done { is_run: deed == Deed::Started });
        }
        let cancel = self.watcher.cancel.child();
        let Some(claim) = shop.claims.take(Subject::Issue(number), &cancel)? else {
            return Ok(Step::Pass);
        };
        // Another watcher may have done the task between our look and our claim.
        let again = self.client.issue(number)?.map(|issue| self.examine(remote, &issue));
        let Some(Next::Do(next)) = again.transpose()? else { return Ok(Step::Pass) };
        match *next {
            (case, Task::Run(errand)) if matches!(task, Task::Run(_)) => {
                return self.prepare(shop, (case, errand), (claim, cancel), dollars);
            }
            (_, Task::Run(_)) => return Ok(Step::Pass),
            (case, Task::Deliver(record)) => {
                let trunk = self.client.repository()?.default_branch;
                if let Some(mut note) = Note::of(&record) {
                    job::open_pull(self.watcher, &case, &trunk, &mut note, record.text())?;
                }
            }
            (_, Task::Ask(pull)) => {
                self.client
                    .post(pull.number, &Body::new(ASK).marked(&Mark::Asked(Timestamp::now())))?;
                self.watcher.report(Report::did(number, Deed::Asked, pull.html_url));
            }
        }
        Ok(Step::Done { is_run: false })
    }

    /// Does all that can fail through a fault of this machine before it records an attempt.
    fn prepare(
        &self,
        shop: &Workshop,
        (case, errand): (Case, Errand),
        (claim, cancel): (Claim, Cancel),
        dollars: Option<f64>,
    ) -> Result<Step> {
        let (ws, remote, limits) = (&self.watcher.ws, &shop.claims.remote, &shop.limits);
        let trunk = Trunk::fetch(ws, self.client, remote)?;
        let base = Base::check_out(ws, trunk, &shop.scratch)?;
        let team = Team::load(&base.ws.store)?;
        let Some(member) = team.agents().find(|member| member.id == case.member) else {
            return Ok(Step::Hold(format!(
                "{} is no agent of the team on {}",
                case.member, base.trunk.name
            )));
        };
        let start = match &errand {
            Errand::Work => base.trunk.tip.clone(),
            Errand::Revise(..) | Errand::Continue { .. } => (remote.fetch_branch(&case.branch)?)
                .ok_or_else(|| Error::new(format!("the remote has no branch `{}`", case.branch)))?,
        };
        let pipeline = base.ws.config.or(limits.pipeline.clone().map(Some), &watch::PIPELINE)?;
        let pipeline = pipeline.as_deref();
        let prompt = Prompt { ws: &base.ws, client: self.client, case: &case, member, pipeline };
        let cap = lower(dollars, base.ws.config.get(&run::MAX_COST)?);
        let options = Options {
            agent: limits.agent.clone(),
            start: Start::Revision(start.to_string()),
            max_cost: cap,
            no_hooks: true,
            confine_commands: limits.confine_gates,
            ..Options::default()
        };
        let run = Run::create(&base.ws, prompt.plan(&team, &errand)?, options)?;
        let note = match self.record_attempt(shop, &case, &errand, &member.name, cap) {
            Ok(Entry::Stands(note)) => note,
            Ok(Entry::Withdrawn(reason)) => {
                return job::discard(&base, run).and(Ok(Step::Refused(reason)));
            }
            Err(error) => return job::discard(&base, run).and(Err(error)),
        };
        run.reconfigure(|options| options.max_cost = note.attempt.cap)?;
        let text = format!("{} is {} (run {})", member.name, errand.doing(), run.id());
        self.watcher.report(Report::did(case.issue.number, Deed::Started, text));
        let (member, timeout) = (member.name.clone(), limits.timeout);
        Ok(Step::Start(Box::new(Job {
            case,
            errand,
            member,
            run,
            note,
            timeout,
            cancel,
            base,
            claim,
        })))
    }

    /// Posts the attempt and sets the assignee.
    fn record_attempt(
        &self,
        shop: &Workshop,
        case: &Case,
        errand: &Errand,
        member: &str,
        cap: Option<f64>,
    ) -> Result<Entry> {
        let number = case.issue.number;
        let assignee = match errand {
            // An App cannot be assigned, so the person who asked for the work is.
            Errand::Work => {
                Some(self.client.viewer()?.map_or(case.vouch.by.clone(), |us| us.login))
            }
            Errand::Revise(..) | Errand::Continue { .. } => None,
        };
        let text = format!("**{member}** is {}.", errand.doing());
        let place = errand.pull().map_or(number, |pull| pull.number);
        let attempt = Attempt::begin(number, errand, assignee, cap);
        let (mut note, us) = Note::post(self.client, place, attempt, &text)?;
        match self.confirm_attempt(shop, &mut note, us.as_ref()) {
            Ok(None) => Ok(Entry::Stands(note)),
            Ok(Some(reason)) => Ok(Entry::Withdrawn(reason)),
            Err(error) => {
                // No agent has started, so the cap must not stay set aside for the day.
                if note.attempt.cap.take().is_some() {
                    note.save(self.client, Stage::Running, &text).ok();
                }
                Err(error)
            }
        }
    }

    /// Returns the reason if the attempt had to be withdrawn.
    fn confirm_attempt(
        &self,
        shop: &Workshop,
        Note { id, attempt }: &mut Note,
        us: Option<&User>,
    ) -> Result<Option<String>> {
        match self.budget(shop).allow(attempt.issue, attempt.purpose, Some(*id))? {
            // A watcher that posted just before us may have taken some of what was left.
            Allowance::Granted(left) => attempt.cap = lower(attempt.cap, left),
            Allowance::Refused(reason) => {
                self.client.delete_comment(*id)?;
                return Ok(Some(reason));
            }
        }
        if let Some(login) = &attempt.assignee {
            self.client.assign(attempt.issue, login)?;
            // A watcher that lost a race to triage may have died before it withdrew its comment.
            Thread::read(&self.people, attempt.issue)?.tidy(&self.people, us)?;
        }
        Ok(None)
    }

    fn budget<'b>(&'b self, shop: &'b Workshop) -> Budget<'b> {
        Budget { people: &self.people, claims: &shop.claims, limits: &shop.limits }
    }
}

/// The tighter of two caps.
fn lower(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::min)
}
