//! One step from start to end: turns of its agent until the work holds, then onto the branch.

use std::path::{Path, PathBuf};

use super::agent::Agent;
use super::checkout::some_of;
use super::desk::{self, Desk};
use super::gates::Gates;
use super::harvest::{Harvest, Work};
use super::scheduler::Seat;
use super::session::{Session, lock};
use super::{Ending, EventKind, Start, StepStatus, Verdict, lockout, planner, prompt, verdict};
use crate::git::Commit;
use crate::plan::{Access, Actor, Checkpoint, Duty, Exhausted, OnFailure, Review, Step};
use crate::process::Cancel;
use crate::{Error, Result, ResultExt, Workspace, files, text};

const MAX_CONFLICTS: u32 = 3;
const VERDICT_ONLY: &str =
    "Reply with one line only: `VERDICT:` and one of PASS, CONCERNS and FAIL.";

/// Why a step ends before its work holds.
pub(super) enum Halt {
    Failed(String),
    Stopped,
    Skipped(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error.with_hints())
    }
}

/// Something wrong that the agent gets a chance to put right.
pub(super) struct Fault {
    /// One line, for when it has no chance left.
    pub cause: String,
    /// What the agent is told.
    pub feedback: String,
}

/// Records that a step starts, and with whom. `None` if it turns out not to.
pub(super) fn announce(session: &Session<'_>, step: &Step, desk: usize) -> Result<Option<Actor>> {
    let assigned = lockout::assign(session, step);
    let event = |base| match &assigned {
        Ok((actor, why)) => EventKind::StepStarted {
            step: step.id.clone(),
            actor: actor.clone(),
            why: why.clone(),
            base,
            desk,
        },
        Err(error) => EventKind::StepEnded(Box::new(Ending {
            cause: Some(error.with_hints()),
            ..Ending::new(step.id.clone(), StepStatus::Failed)
        })),
    };
    let started = session.record_if(|state| {
        state.ready().any(|due| due.id == step.id).then(|| event(state.tip.clone()))
    })?;
    Ok(assigned.ok().filter(|_| started).map(|(actor, _)| actor))
}

/// Does the step and records its end. An error means that its work could not be saved.
pub(super) fn work(
    session: &Session<'_>,
    step: &Step,
    actor: &Actor,
    seat: &mut Seat,
    cancel: &Cancel,
) -> Result<()> {
    let (origin, env) = (&session.origin, &session.ws.env);
    let tip = session.state(|state| state.tip.clone());
    let mut desk = match seat.desk.take() {
        Some(desk) => desk,
        None if origin.options.start == Start::InPlace => {
            Desk::in_place(env, &origin.checkout, &tip)?
        }
        None => Desk::create(&session.repo, env, &desk::path(&origin.desks, seat.number), &tip)?,
    };
    desk.begin(&tip)?;
    let view = session.view(desk.root(), &step.id, actor.member())?;
    attach(&origin.options.attachments, &view.cwd)?;
    let ending = Ending::new(step.id.clone(), StepStatus::Done);
    let desk = seat.desk.insert(desk);
    let mut shift = Shift {
        session,
        step,
        actor,
        desk,
        view: &view,
        cancel,
        ending,
        staged: None,
        has_worked: false,
    };
    match shift.carry_out() {
        Ok(()) => Ok(()),
        Err(halt) => shift.give_up(halt),
    }
}

/// Puts files where the agent may read them and Git does not see them.
fn attach(attachments: &[PathBuf], project: &Path) -> Result<()> {
    let folder = project.join(".squad-attachments");
    for source in attachments {
        files::create(&folder.join(".gitignore"), "*\n")?;
        let copy = folder.join(source.file_name().unwrap_or_default());
        std::fs::copy(source, copy).on("attach", source)?;
    }
    Ok(())
}

struct Shift<'a> {
    session: &'a Session<'a>,
    step: &'a Step,
    actor: &'a Actor,
    desk: &'a mut Desk,
    view: &'a Workspace,
    cancel: &'a Cancel,
    ending: Ending,
    /// The agent's work, unless it has had a turn since.
    staged: Option<Work>,
    /// Until then, what is at the desk is the doing of `setup` or a probe.
    has_worked: bool,
}

impl Shift<'_> {
    fn carry_out(&mut self) -> Result<(), Halt> {
        let Self { session, step, actor, view, cancel, .. } = *self;
        let gates = Gates { session, step, view, cancel };
        gates.set_up(self.desk)?;
        let findings = gates.probe(self.desk)?;
        let mut agent = match actor {
            Actor::Nobody => None,
            _ => Some(Agent::for_step(
                session,
                step,
                actor,
                view,
                prompt::for_step(session, step, actor, view, &findings)?,
                cancel,
            )?),
        };
        let attempts =
            if agent.is_some() { step.attempts.unwrap_or(session.settings.attempts) } else { 1 };
        let (mut attempt, mut merges, mut reminded, mut owes_verdict) = (1, 0, false, false);
        let (mut feedback, mut conflicts) = (None, Vec::new());
        loop {
            if let Some(agent) = &mut agent {
                (self.staged, self.has_worked) = (None, true);
                let reply = agent.take_turn(attempt, feedback.as_deref())?;
                // A review that was only asked for its verdict keeps its findings.
                self.ending.reply = match std::mem::take(&mut owes_verdict) {
                    true => format!("{}\n\n{reply}", self.ending.reply),
                    false => reply,
                };
            }
            let work = self.harvest()?;
            self.check_conduct(&work, agent.as_ref().and_then(Agent::refused_write))?;
            let (tree, has_code, changed) =
                (work.tree.clone(), !work.code.is_empty(), work.changed);
            self.staged = Some(work);

            if let Some(fault) = self.read_reply()? {
                if std::mem::replace(&mut reminded, true) {
                    return self.end_without_answer(fault);
                }
                (feedback, owes_verdict) = (Some(fault.feedback), step.review().is_some());
                continue;
            }
            let mut fault = unresolved(self.desk, &conflicts);
            // Tests that a reviewer wrote to show a defect are meant to fail.
            if fault.is_none() && !self.is_rejection() {
                fault = gates.check(self.desk, &tree, &self.ending.reply)?;
            }
            let committed = match fault {
                Some(fault) => Err(fault),
                None if !changed => Ok(None),
                None => self
                    .commit(has_code && !session.origin.options.no_hooks)?
                    .map(Some)
                    .map_err(refused_commit),
            };
            match committed {
                Err(fault) if attempt >= attempts => return Err(Halt::Failed(fault.cause)),
                Err(fault) => (attempt, feedback) = (attempt + 1, Some(fault.feedback)),
                Ok(commit) => {
                    self.conclude();
                    let Some(paths) = self.land(commit)? else { return Ok(()) };
                    merges += 1;
                    let fault = conflict(&paths);
                    session.did(&step.id, &fault.cause)?;
                    if merges > MAX_CONFLICTS {
                        return Err(Halt::Failed(fault.cause));
                    }
                    (feedback, conflicts) = (Some(fault.feedback), paths);
                }
            }
        }
    }

    fn harvest(&self) -> Result<Work> {
        let (session, step, entries) = (self.session, &self.step.id, &self.view.store);
        Harvest { session, desk: self.desk, step, member: self.actor.member(), entries }.gather()
    }

    /// Judges a turn by its diff, since agents exit 0 whatever happened.
    fn check_conduct(&self, work: &Work, refused_write: Option<&str>) -> Result<(), Halt> {
        match (self.step.access, refused_write) {
            (Access::ReadOnly, _) if !work.code.is_empty() => {
                Err(Halt::Failed(format!("it is read-only, and changed {}", some_of(&work.code))))
            }
            (Access::Edit, Some(action)) if work.code.is_empty() => {
                Err(Halt::Failed(format!("nothing changed, as a write was refused: {action}")))
            }
            _ => Ok(()),
        }
    }

    /// Takes the verdict or the plan out of the reply.
    fn read_reply(&mut self) -> Result<Option<Fault>> {
        let (cause, again) = match &self.step.duty {
            Duty::Work => return Ok(None),
            Duty::Review(_) => {
                self.ending.verdict = verdict::parse(&self.ending.reply);
                match self.ending.verdict {
                    Some(_) => return Ok(None),
                    None => ("the reply has no verdict".to_owned(), VERDICT_ONLY),
                }
            }
            Duty::Plan => match planner::read(self.session, self.step, &self.ending.reply) {
                Ok(steps) => {
                    self.ending.added = steps;
                    return Ok(None);
                }
                Err(error) => (
                    format!("the plan is not valid: {}", error.with_hints()),
                    "Give the whole plan again.",
                ),
            },
        };
        self.session.did(&self.step.id, &cause)?;
        let feedback = format!("Your reply could not be used: {cause}\n\n{again}");
        Ok(Some(Fault { cause, feedback }))
    }

    /// A checkpoint that depends on the verdict leaves a missing one to a person.
    fn end_without_answer(&mut self, fault: Fault) -> Result<(), Halt> {
        let asks_a_person =
            matches!(self.step.checkpoint, Checkpoint::OnConcerns | Checkpoint::OnFail);
        if !asks_a_person || self.step.review().is_none() {
            return Err(Halt::Failed(fault.cause));
        }
        (self.ending.status, self.ending.cause) = (StepStatus::Waiting, Some(fault.cause));
        Ok(self.keep_work()?)
    }

    fn is_rejection(&self) -> bool {
        let least = |review: &Review| if review.strict { Verdict::Concerns } else { Verdict::Fail };
        self.step.review().is_some_and(|review| self.ending.verdict >= Some(least(review)))
    }

    /// Decides what follows from work that holds.
    fn conclude(&mut self) {
        let verdict = self.ending.verdict;
        let waits = match self.step.checkpoint {
            Checkpoint::Never => false,
            Checkpoint::Always => true,
            Checkpoint::OnConcerns => verdict >= Some(Verdict::Concerns),
            Checkpoint::OnFail => verdict >= Some(Verdict::Fail),
        };
        let settled = if waits { StepStatus::Waiting } else { StepStatus::Done };
        (self.ending.status, self.ending.cause, self.ending.sent_back) =
            (settled, None, Vec::new());
        let Some(review) = self.step.review().filter(|_| self.is_rejection()) else { return };

        let rejections = 1 + self
            .session
            .state(|state| state.step(&self.step.id).map_or(0, |step| step.rejections));
        if !review.on_reject.is_empty() && rejections < review.max_cycles {
            self.ending.status = StepStatus::Pending;
            self.ending.sent_back = prompt::steps_to_revise(&self.ending.reply, &review.on_reject);
            return;
        }
        let leaves_it_to_a_person = waits && self.step.checkpoint != Checkpoint::Always;
        self.ending.status = match review.exhausted {
            Exhausted::Continue => return,
            Exhausted::Fail
                if !leaves_it_to_a_person && self.step.on_failure == OnFailure::Continue =>
            {
                StepStatus::Skipped
            }
            Exhausted::Fail if !leaves_it_to_a_person => StepStatus::Failed,
            Exhausted::Fail | Exhausted::Checkpoint => StepStatus::Waiting,
        };
        self.ending.cause = Some(format!(
            "{} rejected the work {}",
            self.actor,
            text::count(rejections as usize, "time")
        ));
    }

    fn commit(&self, with_hooks: bool) -> Result<Result<Commit>> {
        let (run, step) = (self.session.run.id(), self.step);
        if self.session.origin.options.replies_only {
            return super::checkout::snapshot(self.desk.repo(), Some(&self.desk.start), &[])
                .map(Ok);
        }
        let subject = self.session.subjects.subject(&step.task);
        let message = format!(
            "{subject}\n\nSquad-Run: {run}\nSquad-Step: {}\nSquad-Member: {}\n",
            step.id, self.actor
        );
        self.desk.commit(&message, with_hooks)
    }

    /// Puts `work` on the branch and records the step's end. Returns the paths of a conflict, if
    /// there is one, and has then done neither.
    fn land(&mut self, work: Option<Commit>) -> Result<Option<Vec<String>>> {
        let (session, id) = (self.session, &self.step.id);
        let _landing = lock(&session.landing);
        let tip = session.state(|state| state.tip.clone());
        let commit = match work.map(|work| self.desk.rebase(&work, &tip)).transpose()? {
            Some(Err(conflicts)) => return Ok(Some(conflicts)),
            commit => commit.and_then(Result::ok),
        };
        let ending = Box::new(Ending { commit: commit.clone(), ..self.ending.clone() });
        let is_wanted = |state: &super::RunState| {
            state.step(id).is_some_and(|step| step.status == StepStatus::Running)
        };
        let landed =
            session.record_if(|state| is_wanted(state).then_some(EventKind::StepEnded(ending)))?;
        match commit {
            Some(commit) if landed => {
                self.desk.start = commit;
                session.move_branch(Some(&tip))?;
            }
            Some(commit) => self.undo(&commit, "it was overtaken, so its changes were not used")?,
            None => {}
        }
        Ok(None)
    }

    fn undo(&mut self, work: &Commit, why: &str) -> Result<()> {
        self.session.set_aside(&self.step.id, work, why)?;
        self.desk.discard()
    }

    fn give_up(&mut self, halt: Halt) -> Result<()> {
        let (status, cause) = match halt {
            Halt::Stopped => (StepStatus::Stopped, None),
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
    fn keep_work(&mut self) -> Result<()> {
        if !self.has_worked {
            self.desk.restore(self.desk.start.as_str())?;
            return self.land(None).map(drop);
        }
        let work = match self.staged.take() {
            Some(work) => self.desk.restore(&work.tree).map(|()| work)?,
            None => self.harvest()?,
        };
        if !work.changed {
            return self.land(None).map(drop);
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
        self.land(None).map(drop)
    }
}

fn conflict(paths: &[String]) -> Fault {
    let feedback = format!(
        "Another step changed the same files while you worked. Its changes and yours are now merged in your working \
         folder, with conflicts in the files below. Edit them so that both intentions hold and no conflict marker is \
         left. Do not run Git commands.\n\n{}",
        text::fenced("text", &paths.join("\n"))
    );
    Fault { cause: format!("it conflicts with another step in {}", some_of(paths)), feedback }
}

fn unresolved(desk: &Desk, conflicts: &[String]) -> Option<Fault> {
    Some(desk.unresolved(conflicts)).filter(|paths| !paths.is_empty()).map(|paths| conflict(&paths))
}

fn refused_commit(refusal: Error) -> Fault {
    let said = text::fenced("text", &text::printable(&refusal.to_string()));
    let feedback = format!(
        "Your work could not be committed. Fix what the repository's hook reports:\n\n{said}"
    );
    Fault { cause: format!("the commit was refused: {refusal}"), feedback }
}
