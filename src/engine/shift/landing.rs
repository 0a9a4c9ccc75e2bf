//! Where a step's work goes: onto the run's branch, or set aside. It is never dropped.

use super::{Halt, Shift};
use crate::Result;
use crate::engine::branch::Branch;
use crate::engine::{Ending, EventKind, RunState, StepStatus, checkout};
use crate::git::Commit;
use crate::plan::{Access, OnFailure};

impl Shift<'_> {
    pub(super) fn commit(&self, with_hooks: bool) -> Result<Result<Commit>> {
        let (run, step) = (self.session.run.id(), self.step);
        if self.session.origin.options.replies_only {
            return checkout::snapshot(self.desk.repo(), Some(&self.desk.start), &[]).map(Ok);
        }
        let subject = self.session.subjects.subject(&step.task);
        let message = format!(
            "{subject}\n\nSquad-Run: {run}\nSquad-Step: {}\nSquad-Member: {}\n",
            step.id, self.actor
        );
        let limit = self.cancel.with_timeout(self.session.settings.timeout);
        self.desk.commit(&message, with_hooks.then_some(&limit))
    }

    /// Puts `work` on the branch and records the step's end. Returns the paths of a conflict, if
    /// there is one, and has then done neither.
    pub(super) fn land(&mut self, work: Option<Commit>) -> Result<Option<Vec<String>>> {
        let Some(work) = work else { return self.record_end(None).map(|_| None) };
        let branch = Branch::take(self.session)?;
        let rebased = self.desk.rebase(&work, &branch.tip)?;
        // That tree lacks what other steps have landed, so a commit of it would now undo them.
        self.staged = None;
        let commit = match rebased {
            Ok(commit) => commit,
            Err(conflicts) => return Ok(Some(conflicts)),
        };
        if self.record_end(Some(commit.clone()))? {
            self.desk.start = commit;
            // The step is over either way. Whoever takes the branch next moves it, or says why not.
            branch.advance().ok();
        } else {
            self.undo(&commit, "it was overtaken, so its changes were not used")?;
        }
        Ok(None)
    }

    /// Returns false if the step was skipped or sent back while it ran.
    fn record_end(&self, commit: Option<Commit>) -> Result<bool> {
        let ending = Box::new(Ending { commit, ..self.ending.clone() });
        let is_wanted = |state: &RunState| {
            state.step(&self.step.id).is_some_and(|step| step.status == StepStatus::Running)
        };
        self.session.record_if(|state| is_wanted(state).then_some(EventKind::StepEnded(ending)))
    }

    fn undo(&mut self, work: &Commit, why: &str) -> Result<()> {
        self.session.set_aside(&self.step.id, work, why)?;
        self.desk.discard()
    }

    pub(super) fn give_up(&mut self, halt: Halt) -> Result<()> {
        let (status, cause) = match halt {
            Halt::Stopped => (StepStatus::Stopped, None),
            Halt::Failed(_) if self.session.was_interrupted() => (StepStatus::Stopped, None),
            Halt::Skipped(why) => (StepStatus::Skipped, Some(why)),
            Halt::Failed(cause) if self.step.on_failure == OnFailure::Continue => {
                self.session
                    .warn(Some(&self.step.id), format!("this optional step failed: {cause}"))?;
                (StepStatus::Skipped, Some(cause))
            }
            Halt::Failed(cause) => (StepStatus::Failed, Some(cause)),
        };
        (self.ending.status, self.ending.cause) = (status, cause);
        (self.ending.added, self.ending.sent_back) = (Vec::new(), Vec::new());
        self.keep_work()
    }

    /// Ends the step with whatever it has: on the branch if that is wanted, and otherwise set aside.
    pub(super) fn keep_work(&mut self) -> Result<()> {
        if !self.has_worked {
            self.desk.restore(self.desk.start.as_str())?;
            return self.record_end(None).map(drop);
        }
        let work = match self.staged.take() {
            Some(work) => self.desk.restore(&work.tree).map(|()| work)?,
            None => self.harvest()?,
        };
        if !work.changed {
            return self.record_end(None).map(drop);
        }
        let commit = self.commit(false)??;
        // In place, a change during a read-only step may be the user's own.
        let strayed = self.step.access == Access::ReadOnly
            && !work.code.is_empty()
            && !self.desk.is_in_place();
        let reverts = self.step.on_failure != OnFailure::Stop
            && matches!(self.ending.status, StepStatus::Failed | StepStatus::Skipped);
        if strayed || reverts {
            self.undo(&commit, "its changes were reverted")?;
        } else if !self.desk.unresolved(&work.code).is_empty()
            || self.land(Some(commit.clone()))?.is_some()
        {
            self.undo(&commit, "its changes conflict with the branch")?;
        } else {
            return Ok(());
        }
        self.record_end(None).map(drop)
    }
}
