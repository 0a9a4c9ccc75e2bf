//! Starts each step as soon as it is ready and a desk is free.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use super::desk::Desk;
use super::drive::POLL;
use super::session::{Session, Settings};
use super::{Ending, EventKind, RunState, StepStatus, shift};
use crate::plan::Step;
use crate::process::Cancel;
use crate::{Error, Result, StepId};

/// Why a run is not going on, other than by its steps.
#[derive(Default)]
pub(super) struct Halted {
    pub stop: Option<String>,
    /// Desks that hold work which could not be saved.
    pub unsaved: Vec<usize>,
}

/// A numbered place for a desk. The first step to use it makes the desk.
pub(super) struct Seat {
    pub number: usize,
    pub desk: Option<Desk>,
}

pub(super) fn work_through(session: &Session<'_>) -> Result<Halted> {
    let all_steps = session.driver.cancel.child();
    std::thread::scope(|scope| {
        // However the loop ends, the scope must not wait for agents that nobody has told to stop.
        let outcome = schedule(session, &all_steps, scope);
        all_steps.cancel();
        outcome
    })
}

fn schedule<'s>(
    session: &'s Session<'_>,
    all_steps: &Cancel,
    scope: &'s std::thread::Scope<'s, '_>,
) -> Result<Halted> {
    let (finished, endings) = mpsc::channel();
    let mut free: Vec<Seat> = Vec::new();
    let mut seats = 0;
    let mut active: HashMap<StepId, Cancel> = HashMap::new();
    let mut halted = Halted::default();
    loop {
        session.refresh()?;
        halted.stop =
            halted.stop.take().or_else(|| session.state(|state| reason_to_stop(session, state)));
        if halted.stop.is_some() {
            all_steps.cancel();
        }
        let room = if halted.stop.is_some() { 0 } else { session.settings.jobs - active.len() };
        let ready: Vec<Step> = session.state(|state| {
            // A step that was skipped or sent back while it ran has nothing left to give.
            let overtaken = active.iter().filter(|(id, _)| !state.is_running(id));
            overtaken.for_each(|(_, cancel)| cancel.cancel());
            // Waiting for a finished step's thread lets the next step take over its desk.
            let is_clear = |step: &&Step| {
                !step.needs.iter().chain([&step.id]).any(|id| active.contains_key(id))
            };
            state.ready().filter(is_clear).take(room).cloned().collect()
        });
        free.sort_by_key(|seat| seat.desk.is_some());
        for step in ready {
            let mut seat = free.pop().unwrap_or_else(|| {
                seats += 1;
                Seat { number: seats, desk: None }
            });
            let Some(actor) = shift::announce(session, &step, seat.number)? else {
                free.push(seat);
                continue;
            };
            let (cancel, finished) = (all_steps.child(), finished.clone());
            active.insert(step.id.clone(), cancel.clone());
            scope.spawn(move || {
                let work = || shift::work(session, &step, &actor, &mut seat, &cancel);
                let outcome = catch_unwind(AssertUnwindSafe(work));
                let outcome = outcome
                    .unwrap_or_else(|_| Err(Error::new("squad itself crashed, which is a bug")));
                finished.send((step.id, seat, outcome)).ok();
            });
        }
        let lingers = session.driver.wait_at_checkpoints && session.state(RunState::is_blocked);
        let has_work = session.state(|state| state.ready().next().is_some());
        if active.is_empty() && (halted.stop.is_some() || !(lingers || has_work)) {
            return Ok(halted);
        }
        if let Ok((step, seat, outcome)) = endings.recv_timeout(POLL) {
            active.remove(&step);
            match outcome {
                Ok(()) => free.push(seat),
                Err(error) => {
                    halted.unsaved.extend(seat.desk.is_some().then_some(seat.number));
                    fail(session, step, &seat, &error)?;
                }
            }
        }
    }
}

/// Records a fault of Git or the disk, after which the desk may hold the only copy of the work.
fn fail(session: &Session<'_>, step: StepId, seat: &Seat, error: &Error) -> Result<()> {
    if let Some(desk) = &seat.desk {
        session.warn(Some(&step), format!("its files are still in {}", desk.root().display()))?;
    }
    let (status, cause) = match session.was_interrupted() {
        true => (StepStatus::Stopped, None),
        false => (StepStatus::Failed, Some(error.with_hints())),
    };
    let held = session.state(|state| state.step(&step)?.held.clone());
    let ending = Ending { cause, held, ..Ending::new(step, status) };
    session.record(EventKind::StepEnded(Box::new(ending)))
}

fn reason_to_stop(session: &Session<'_>, state: &RunState) -> Option<String> {
    let Settings { max_tokens, max_cost, .. } = session.settings;
    let usage = state.usage();
    if session.was_interrupted() {
        Some("it was interrupted".into())
    } else if let Some(by) = session.stopped_by(state) {
        Some(format!("{by} stopped it"))
    } else if let Some(cap) = max_cost.filter(|&cap| usage.known_cost > cap) {
        Some(format!("it passed its cap of ${cap}; `squad resume --max-cost` raises that"))
    } else {
        let cap = max_tokens.filter(|&cap| usage.tokens() > cap)?;
        Some(format!("it passed its cap of {cap} tokens; `squad resume --max-tokens` raises that"))
    }
}

impl RunState {
    /// The steps that may start. After a failure, those are only the ones that look back at it.
    pub fn ready(&self) -> impl Iterator<Item = &Step> {
        let failed = self.with_status(StepStatus::Failed).next().is_some();
        let quiet = self.with_status(StepStatus::Running).next().is_none();
        let is_settled = |id: &StepId| self.step(id).is_some_and(|need| need.status.is_settled());
        let is_due = move |step: &&Step| match step.after_failure {
            true => failed && quiet,
            false => !failed && step.needs.iter().all(is_settled),
        };
        let pending = self.planned().filter(|(_, state)| state.status == StepStatus::Pending);
        pending.map(|(step, _)| step).filter(is_due)
    }

    /// Whether every step that must run is done or skipped.
    pub fn is_complete(&self) -> bool {
        self.planned().all(|(step, state)| step.after_failure || state.status.is_settled())
    }

    /// Whether nothing but a person's answer can move the run on.
    pub fn is_blocked(&self) -> bool {
        let any = |status| self.with_status(status).next().is_some();
        any(StepStatus::Waiting)
            && !any(StepStatus::Running)
            && !any(StepStatus::Failed)
            && self.ready().next().is_none()
    }
}
