//! Where a step's work goes: onto the run's branch, or set aside. It is never dropped.
//!
//! No code reaches the branch without passing the repository's hooks. Unfinished work that does not
//! pass them is *held*: it is set aside, and the step goes on from it when it is done again.

use std::path::Path;
use std::time::Duration;

use super::{Halt, Shift};
use crate::engine::branch::Branch;
use crate::engine::harvest::Work;
use crate::engine::{Ending, EventKind, StepStatus, checkout, entries};
use crate::git::Commit;
use crate::plan::{Access, OnFailure};
use crate::process::Cancel;
use crate::{Error, Result};

/// How long the hooks may take over the work of a step that somebody is waiting to see stop.
const HOOKS_AFTER_A_STOP: Duration = Duration::from_secs(10);

/// How an attempt to land went. The step has ended only after the first.
pub(super) enum Landing {
    Ended,
    /// By Git, and usually by a hook.
    Refused(Error),
    /// With these paths.
    Conflict(Vec<String>),
}

impl<'a> Shift<'a> {
    /// Puts the work that was held when this step last ended back at the desk.
    pub(super) fn take_up_held_work(&mut self) -> Result<()> {
        let Some(held) = self.ending.held.clone() else { return Ok(()) };
        if self.desk.take_up(&held)? {
            (self.taken_up, self.has_worked) = (Some(held), true);
        } else {
            let why = "it starts afresh, as its earlier changes conflict with the branch";
            self.session.set_aside(&self.step.id, &held, why)?;
        }
        self.ending.held = None;
        Ok(())
    }

    /// Puts `work` on the branch and records the step's end.
    pub(super) fn land(&mut self, work: &Work) -> Result<Landing> {
        let start = self.desk.start.clone();
        let has_commit = !work.code.is_empty() || (!work.is_empty() && self.direct().is_none());
        let ended = if has_commit {
            let commit = match self.commit(work)? {
                Ok(commit) => commit,
                Err(refusal) => {
                    self.refused = Some(work.tree.clone());
                    return Ok(Landing::Refused(refusal));
                }
            };
            let branch = Branch::take(self.session)?;
            let rebased = self.desk.rebase(&commit, &branch.tip)?;
            // That tree lacks what other steps have landed, so a commit of it would now undo them.
            self.staged = None;
            let commit = match rebased {
                Ok(commit) => commit,
                Err(conflicts) => return Ok(Landing::Conflict(conflicts)),
            };
            let ended = self.record_end(Some(&commit), &work.entries)?;
            if ended {
                self.desk.start = commit;
                // The step is over either way. Whoever takes the branch next moves it, or says why not.
                branch.advance().ok();
            }
            ended
        } else {
            self.record_end(None, &work.entries)?
        };
        if !ended && !work.is_empty() {
            self.undo(work, &start, "it was overtaken, so its changes were not used")?;
        }
        Ok(Landing::Ended)
    }

    /// The team's own folder, if entries must be moved there because no commit can carry them.
    fn direct(&self) -> Option<&'a Path> {
        let folder = self.session.origin.direct_entries.as_deref();
        folder.filter(|folder| folder.is_dir() && !self.desk.is_in_place())
    }

    fn commit(&mut self, work: &Work) -> Result<Result<Commit>> {
        let (options, desk) = (&self.session.origin.options, &*self.desk);
        if desk.is_in_place() {
            return self.draft(&work.tree, &desk.start).map(Ok);
        }
        if self.direct().is_some() && !work.entries.is_empty() {
            let team = self.session.team_path();
            desk.unstage(work.entries.iter().map(|path| format!("{team}/{path}")))?;
        }
        if options.replies_only {
            return self.draft(&desk.staged_tree()?, &desk.start).map(Ok);
        }
        let limit = match self.cancel.is_cancelled() {
            true => Cancel::default().with_timeout(HOOKS_AFTER_A_STOP),
            false => self.cancel.with_timeout(self.session.settings.timeout),
        };
        let (message, with_hooks) = (self.message(), !work.code.is_empty() && !options.no_hooks);
        self.desk.commit(&message, with_hooks.then_some(&limit))
    }

    /// A commit that will be on no branch.
    fn draft(&self, tree: &str, start: &Commit) -> Result<Commit> {
        checkout::record(self.desk.repo(), tree, Some(start), &self.message())
    }

    fn message(&self) -> String {
        let (run, step, actor) = (self.session.run.id(), &self.step.id, self.actor);
        let subject = self.session.subjects.subject(&self.step.task);
        format!("{subject}\n\nSquad-Run: {run}\nSquad-Step: {step}\nSquad-Member: {actor}\n")
    }

    /// Returns false if the step was skipped or sent back while it ran. Only if it was not do its
    /// `new_entries` reach a team that no commit can take them to.
    fn record_end(&self, commit: Option<&Commit>, new_entries: &[String]) -> Result<bool> {
        let ending = Box::new(Ending { commit: commit.cloned(), ..self.ending.clone() });
        let team = self.desk.root().join(self.session.team_path());
        self.session.try_record_if(|state| {
            if !state.is_running(&self.step.id) {
                return Ok(None);
            }
            if let Some(direct) = self.direct() {
                entries::hand_over(self.session, &team, new_entries, direct)?;
            }
            Ok(Some(EventKind::StepEnded(ending)))
        })
    }

    /// Sets `work`, which was done on `start`, aside, and clears the desk of it.
    fn undo(&mut self, work: &Work, start: &Commit, why: &str) -> Result<Commit> {
        let aside = self.draft(&work.tree, start)?;
        self.session.set_aside(&self.step.id, &aside, why)?;
        // The same work, set aside again within a second, is the very same commit.
        self.taken_up.take_if(|held| *held == aside);
        if self.direct().is_some() {
            // Git would leave entries that it ignores and has not staged, for the next step to find.
            self.desk.stage_only(&self.session.team_path())?;
        }
        self.desk.discard()?;
        Ok(aside)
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
            return self.record_end(None, &[]).map(drop);
        }
        let work = match self.staged.take() {
            Some(work) => self.desk.restore(&work.tree).map(|()| work)?,
            None => self.harvest()?,
        };
        let start = self.desk.start.clone();
        // In place, a change during a read-only step may be the user's own.
        let strayed = self.step.access == Access::ReadOnly
            && !work.code.is_empty()
            && !self.desk.is_in_place();
        let reverts = self.step.on_failure != OnFailure::Stop
            && matches!(self.ending.status, StepStatus::Failed | StepStatus::Skipped);
        let (conflicts, unchecked) = (
            "its changes conflict with the branch",
            "its changes have not passed the commit hooks, so they are not on the branch",
        );
        let (why, is_held) = if !work.is_empty() && (strayed || reverts) {
            ("its changes were reverted", false)
        } else if !self.desk.unresolved(&work.code).is_empty() {
            (conflicts, false)
        } else if self.refused.as_ref() == Some(&work.tree) {
            (unchecked, true)
        } else {
            match self.land(&work)? {
                Landing::Ended => return Ok(()),
                Landing::Refused(refusal) => {
                    self.session.did(&self.step.id, refusal.to_string())?;
                    (unchecked, true)
                }
                Landing::Conflict(_) => (conflicts, false),
            }
        };
        let aside = self.undo(&work, &start, why)?;
        self.ending.held = is_held.then_some(aside);
        self.record_end(None, &[]).map(drop)
    }
}
