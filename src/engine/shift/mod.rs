//! One step from start to end: turns of its agent until the work holds, then onto the branch.

mod landing;
mod reply;

use std::path::{Path, PathBuf};

use landing::Landing;

use super::agent::Agent;
use super::branch::Branch;
use super::desk::Desk;
use super::gates::Gates;
use super::harvest::{Harvest, Work};
use super::report::some_of;
use super::scheduler::Seat;
use super::session::Session;
use super::{Ending, EventKind, Start, StepStatus, desks, lockout, prompt};
use crate::git::Commit;
use crate::plan::{Access, Actor, Checkpoint, Step};
use crate::process::Cancel;
use crate::{Error, Result, ResultExt, Workspace, files, text};

const MAX_CONFLICTS: u32 = 3;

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
    if *actor == Actor::Nobody && step.gates.is_empty() && step.probes.is_empty() {
        return pass_through(session, step);
    }
    let (origin, env) = (&session.origin, &session.ws.env);
    let tip = Branch::take(session)?.tip;
    let mut desk = match seat.desk.take() {
        Some(desk) => desk,
        None if origin.options.start == Start::InPlace => {
            Desk::in_place(env, &origin.checkout, &tip)?
        }
        None => Desk::create(&session.repo, env, &desks::path(&origin.desks, seat.number), &tip)?,
    };
    desk.begin(&tip)?;
    let view = session.view(desk.root(), &step.id, actor.member())?;
    attach(&origin.options.attachments, &view.cwd)?;
    let held = session.state(|state| state.step(&step.id)?.held.clone());
    let ending = Ending { held, ..Ending::new(step.id.clone(), StepStatus::Done) };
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
        refused: None,
        taken_up: None,
    };
    shift.carry_out().or_else(|halt| shift.give_up(halt))?;
    shift.taken_up.map_or(Ok(()), |held| session.release(&step.id, &held))
}

/// A step that is only a checkpoint needs no checkout.
fn pass_through(session: &Session<'_>, step: &Step) -> Result<()> {
    let waits = step.checkpoint == Checkpoint::Always;
    let status = if waits { StepStatus::Waiting } else { StepStatus::Done };
    let ended = EventKind::StepEnded(Box::new(Ending::new(step.id.clone(), status)));
    session.record_if(|state| state.is_running(&step.id).then_some(ended)).map(drop)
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
    /// The last tree that Git would not commit.
    refused: Option<String>,
    /// Held work that the step has gone on from.
    taken_up: Option<Commit>,
}

impl Shift<'_> {
    fn carry_out(&mut self) -> Result<(), Halt> {
        let Self { session, step, actor, view, cancel, .. } = *self;
        let gates = Gates { session, step, view, cancel };
        gates.set_up(self.desk)?;
        let findings = gates.probe(self.desk)?;
        self.take_up_held_work()?;
        let mut agent = match actor {
            Actor::Nobody => None,
            _ => Some(Agent::for_step(
                session,
                step,
                actor,
                view,
                prompt::for_step(session, step, actor, view, &findings, self.taken_up.is_some())?,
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
            self.staged = Some(work.clone());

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
                fault = gates.check(self.desk, &work.tree, &self.ending.reply)?;
            }
            let fault = match fault {
                Some(fault) => fault,
                None => match self.conclude_and_land(&work)? {
                    Landing::Ended => return Ok(()),
                    Landing::Refused(refusal) => refused_commit(refusal),
                    Landing::Conflict(paths) => {
                        merges += 1;
                        let fault = conflict(&paths);
                        session.did(&step.id, &fault.cause)?;
                        if merges > MAX_CONFLICTS {
                            return Err(Halt::Failed(fault.cause));
                        }
                        (feedback, conflicts) = (Some(fault.feedback), paths);
                        continue;
                    }
                },
            };
            if cancel.is_cancelled() {
                return Err(Halt::Stopped);
            }
            if attempt >= attempts {
                return Err(Halt::Failed(fault.cause));
            }
            (attempt, feedback) = (attempt + 1, Some(fault.feedback));
        }
    }

    fn conclude_and_land(&mut self, work: &Work) -> Result<Landing> {
        self.conclude();
        self.land(work)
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
