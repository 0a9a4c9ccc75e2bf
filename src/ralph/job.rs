//! Carries a claimed errand out: the run, the push, the pull request and the record of each.

use std::time::Duration;

use super::base::Base;
use super::claim::Claim;
use super::note::Note;
use super::record::Stage;
use super::task::{Case, Errand, MAX_FAILURES};
use super::{Deed, Report, Watcher};
use crate::clock::Span;
use crate::engine::{self, Driver, Event, Run, RunState, RunStatus, StepStatus};
use crate::git::Commit;
use crate::github::{Body, Client, NewPull};
use crate::process::Cancel;
use crate::{Error, Result, files, memory, text};

/// The longest that work goes on for an issue that was closed.
const LOOK_EVERY: Duration = Duration::from_secs(30);
const REPLY_BYTES: usize = 12_000;

const AT_CHECKPOINT: &str =
    "This stopped at a checkpoint. To approve it, mark the pull request ready for review.";
const GIVES_UP: &str = "That is the second failure, so this waits for a person. To try again, take \
the `squad` label off the issue and add it again.";

pub struct Job {
    pub case: Case,
    pub errand: Errand,
    /// The member's name.
    pub member: String,
    pub run: Run,
    pub note: Note,
    pub timeout: Span,
    /// Cancelled when the watcher stops or the claim is lost.
    pub cancel: Cancel,
    pub base: Base,
    /// Last, so that it is released after all else is cleared away.
    pub claim: Claim,
}

/// Why a run left nothing to deliver.
enum Setback {
    Failed(String),
    Stopped(&'static str),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Job {
    pub fn carry_out(mut self, watcher: &Watcher) -> Result<()> {
        match self.drive(watcher).and_then(|state| Ok((self.push(watcher, &state)?, state))) {
            Ok((report, state)) => {
                self.deliver(watcher, &report)?;
                // The work lives on the remote now, and nothing should resume it here.
                match state.status {
                    RunStatus::Waiting => discard(&self.base, self.run),
                    _ => delete_branch(&self.base, &state),
                }
            }
            Err(setback) => self.give_up(watcher, &setback),
        }
    }

    fn drive(&mut self, watcher: &Watcher) -> Result<RunState, Setback> {
        let number = self.case.issue.number;
        let limited = self.cancel.with_timeout(self.timeout.0);
        let on_event = |event: &Event, _: &RunState| {
            if let Some(line) = event.kind.describe() {
                watcher.report(Report::Detail(format!("#{number} {line}")));
            }
        };
        let ended = Cancel::default();
        let pause = watcher.settings.interval.map_or(LOOK_EVERY, |every| every.0.min(LOOK_EVERY));
        let (state, timed_out) = std::thread::scope(|scope| {
            scope.spawn(|| {
                while ended.sleep(pause) {
                    if self.is_wanted(&watcher.client) == Ok(false) {
                        return limited.cancel();
                    }
                }
            });
            let state = self.run.drive(&Driver { on_event: &on_event, ..Driver::quiet(&limited) });
            ended.cancel();
            (state, limited.timed_out())
        });
        // What a run spent counts even if we could not see it to its end.
        let spent = self.run.state()?.usage().known_cost;
        self.note.attempt.cost = spent;
        let state = state?;
        let passed_cap = self.note.attempt.cap.filter(|&cap| spent > cap);
        let cap = watcher.settings.execution.as_ref().and_then(|limits| limits.daily_cost);
        if cap.is_some() && state.usage().unpriced {
            let note =
                "this agent's price is unknown, so only watch.dailyRuns limits what it spends";
            watcher.report(Report::Note(note.into()));
        }
        match state.status {
            _ if watcher.is_stopping() => Err(Setback::Stopped("the watcher was stopped")),
            _ if self.cancel.is_cancelled() => Err(Setback::Stopped("another watcher took over")),
            _ if self.is_wanted(&watcher.client) == Ok(false) => {
                Err(Setback::Stopped("it was closed"))
            }
            RunStatus::Done | RunStatus::Waiting => Ok(state),
            _ if timed_out => Err(Setback::Failed(format!("it took more than {}", self.timeout))),
            status => Err(Setback::Failed(match passed_cap {
                Some(cap) if status == RunStatus::Stopped => format!(
                    "it spent ${spent:.2}, and maxCost and watch.dailyCost allowed it ${cap:.2}"
                ),
                _ => state.cause.unwrap_or_else(|| format!("the run {status}")),
            })),
        }
    }

    fn is_wanted(&self, client: &Client) -> Result<bool> {
        let is_open = |number| client.issue(number).map(|it| it.is_some_and(|it| it.is_open()));
        let pull = self.errand.pull().map(|pull| pull.number);
        Ok(is_open(self.case.issue.number)? && pull.map_or(Ok(true), is_open)?)
    }

    /// Pushes the run's work as one commit, and returns the report on it.
    fn push(&mut self, watcher: &Watcher, state: &RunState) -> Result<String, Setback> {
        let is_waiting = state.status == RunStatus::Waiting;
        let pending = state
            .planned()
            .filter(|(step, its)| its.status == StepStatus::Pending && !step.after_failure);
        self.note.attempt.remaining =
            is_waiting.then(|| pending.map(|(step, _)| step.id.clone()).collect());
        let (start, branch) = (&state.origin.base, &self.case.branch);
        let team = format!(":(top,exclude,literal){}", files::slashed(&self.base.trunk.team));
        let same = self.base.ws.repo()?.git([
            "diff",
            "--quiet",
            start.as_str(),
            state.tip.as_str(),
            "--",
            &team,
        ]);
        if same.optional()?.is_some() && !is_waiting {
            let replies = state.without_local_paths(&watcher.ws.env, &replies(state));
            return match self.errand {
                Errand::Work => {
                    Err(Setback::Failed(format!("the run changed no file.\n\n{replies}")))
                }
                _ => Ok(format!("**{}** changed no file.\n\n{replies}", self.member)),
            };
        }
        let commit =
            self.base.commit(&format!("{}^{{tree}}", state.tip), start, &self.message(state))?;
        let report = self.report(state, &commit)?;
        self.note.attempt.commit = Some(commit.clone());
        self.note.save(&watcher.client, Stage::Finished, &report)?;
        let Err(error) = self.claim.push(branch, &commit) else { return Ok(report) };
        self.note.attempt.commit = None;
        if !self.claim.is_held()? {
            return Err(Setback::Stopped("another watcher took over"));
        }
        match self.claim.remote().find(&format!("refs/heads/{branch}"))? {
            Some(tip) if tip != *start => Err(Setback::Stopped("somebody pushed to the branch")),
            _ => Err(error.into()),
        }
    }

    fn message(&self, state: &RunState) -> String {
        let Case { issue, member, .. } = &self.case;
        let subject = match self.errand {
            Errand::Work => text::headline(&issue.title, 72),
            Errand::Revise(..) => "Answer the feedback".into(),
            Errand::Continue { .. } => "Carry on from the checkpoint".into(),
        };
        let (number, run) = (issue.number, &state.origin.id);
        format!("{subject}\n\nFor #{number}.\n\nSquad-Member: {member}\nSquad-Run: {run}")
    }

    fn report(&self, state: &RunState, commit: &Commit) -> Result<String> {
        let start = state.origin.base.as_str();
        let learned = memory::diff::between(&self.base.ws, start, Some(commit.as_str()))?;
        let checkpoint = (state.status == RunStatus::Waiting).then(|| AT_CHECKPOINT.to_owned());
        let mut pushed = state.clone();
        pushed.origin.branch = Some(self.case.branch.clone());
        let run = format!(
            "<details><summary>Plan, gates and cost ({})</summary>\n\n{}\n</details>",
            state.usage().cost_label(),
            pushed.report()
        );
        let parts = checkpoint.into_iter().chain([replies(state), learned.markdown(), run]);
        let report = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
        Ok(state.without_local_paths(&self.base.ws.env, &report))
    }

    fn deliver(&mut self, watcher: &Watcher, report: &str) -> Result<()> {
        let Some(pull) = self.errand.pull() else {
            return open_pull(watcher, &self.case, &self.base.trunk.name, &mut self.note, report);
        };
        self.note.save(&watcher.client, Stage::Delivered, report)?;
        watcher.report(Report::did(self.case.issue.number, Deed::Revised, &pull.html_url));
        match self.note.attempt.remaining.is_some() && !pull.draft {
            true => watcher.client.make_draft(pull),
            false => Ok(()),
        }
    }

    /// Records the setback. The run stays on this machine for a person to look into.
    fn give_up(&mut self, watcher: &Watcher, setback: &Setback) -> Result<()> {
        let (client, number, member) = (&watcher.client, self.case.issue.number, &self.member);
        let (stage, deed, cause, text) = match setback {
            Setback::Stopped(cause) => {
                (Stage::Stopped, Deed::Stopped, *cause, format!("**{member}** stopped: {cause}."))
            }
            Setback::Failed(cause) => {
                let public = self.run.state()?.without_local_paths(&watcher.ws.env, cause);
                let quoted = text::fenced("text", &text::abridge(&public, REPLY_BYTES));
                let next = if self.case.failures + 1 >= MAX_FAILURES { GIVES_UP } else { "" };
                (
                    Stage::Failed,
                    Deed::Failed,
                    &**cause,
                    format!("**{member}** failed.\n\n{quoted}\n\n{next}"),
                )
            }
        };
        let see = format!("{} (`squad log {}`)", text::headline(cause, 200), self.run.id());
        watcher.report(Report::did(number, deed, see));
        // A watcher that took over counts on the assignee.
        if let Some(login) = &self.note.attempt.assignee
            && self.claim.is_held() == Ok(true)
        {
            client.unassign(number, login)?;
            self.note.attempt.assignee = None;
        }
        self.note.save(client, stage, &text)
    }
}

/// Opens the pull request for work that has been pushed.
pub fn open_pull(
    watcher: &Watcher,
    case: &Case,
    trunk: &str,
    note: &mut Note,
    report: &str,
) -> Result<()> {
    let (client, issue) = (&watcher.client, &case.issue);
    let pull = client.open_pull(&NewPull {
        title: Body::new(&text::headline(&issue.title, 200)),
        body: Body::new(report).closing(issue.number),
        head: &case.branch,
        base: trunk,
        draft: note.attempt.remaining.is_some(),
    })?;
    watcher.report(Report::did(issue.number, Deed::Opened, &pull.html_url));
    note.save(client, Stage::Delivered, &format!("The work is in #{}.", pull.number))
}

/// Removes every trace of a run from this machine.
pub fn discard(base: &Base, run: Run) -> Result<()> {
    engine::clean(&base.ws, vec![run], true, false).map(drop)
}

fn delete_branch(base: &Base, state: &RunState) -> Result<()> {
    let Some(branch) = &state.origin.branch else { return Ok(()) };
    base.ws.repo()?.git(["update-ref", "-d", &format!("refs/heads/{branch}")]).run().map(drop)
}

/// What the agents said. Each is a block quote, which ends any fence or list that it left open.
fn replies(state: &RunState) -> String {
    let spoke: Vec<_> = state.steps.iter().filter(|step| !step.reply.trim().is_empty()).collect();
    let quotes = spoke.iter().map(|step| {
        let reply = text::abridge(step.reply.trim(), REPLY_BYTES / spoke.len());
        format!("**{}** ({}):\n\n> {}", step.actor, step.id, reply.replace('\n', "\n> "))
    });
    quotes.collect::<Vec<_>>().join("\n\n")
}
