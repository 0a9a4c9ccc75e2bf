//! Reports on the runs that the chat started, each in the place where it was asked for.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::checkpoint::{self, Ticket};
use super::ledger::Followed;
use super::{Outgoing, Session, command, photos};
use crate::engine::{Ending, EventKind, Run, RunState, RunStatus, StepState, StepStatus, Tail};
use crate::mcp::runs;
use crate::team::Team;
use crate::{Result, RunId, Workspace, text};

pub const REPLY_BYTES: usize = 10_000;
const PAUSE: Duration = Duration::from_millis(200);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

struct Reader {
    run: Run,
    tail: Tail,
    read: usize,
}

impl Session<'_> {
    /// Goes on until it is cancelled, or the chat is `over` and no run is at work.
    pub(super) fn follow(&self, over: &AtomicBool) {
        let mut readers = HashMap::new();
        loop {
            let last_round = over.load(Ordering::Acquire);
            let open: Vec<Followed> =
                self.ledger.read().runs.iter().filter(|run| run.open).cloned().collect();
            readers.retain(|id, _| open.iter().any(|followed| followed.run == *id));
            let (mut busy, mut pause) = (false, PAUSE);
            for followed in &open {
                match self.catch_up(followed, &mut readers) {
                    Ok(driven) => busy |= driven,
                    Err(error) => {
                        // Reading again from the start finds what could not be told.
                        readers.remove(&followed.run);
                        (self.chat.log)(&format!("cannot report on run {}: {error}", followed.run));
                        pause = PAUSE_AFTER_FAILURE;
                    }
                }
            }
            if (last_round && !busy) || !self.chat.cancel.sleep(pause) {
                return;
            }
        }
    }

    /// Tells what is new. Returns whether a process is working on the run.
    fn catch_up(&self, followed: &Followed, readers: &mut HashMap<RunId, Reader>) -> Result<bool> {
        let id = &followed.run;
        let close = || self.ledger.update(id, |followed| followed.open = false);
        let reader = match readers.entry(id.clone()) {
            Entry::Occupied(reader) => reader.into_mut(),
            Entry::Vacant(slot) => match Run::open(&self.workspace()?, id) {
                Ok(run) => slot.insert(Reader { tail: run.tail()?, run, read: 0 }),
                // `squad clean` has removed it.
                Err(_) => return close().map(|()| false),
            },
        };
        let driven = reader.run.is_driven();
        let events = reader.tail.poll()?;
        let state = reader.tail.state();
        for event in &events {
            reader.read += 1;
            if let EventKind::StepEnded(ending) = &event.kind
                && reader.read > followed.told
            {
                if let Some(news) = step_news(&self.workspace()?, state, ending, event.at)? {
                    self.send(followed.place, news)?;
                }
                self.ledger.update(id, |followed| followed.told = reader.read)?;
            }
        }
        // Only a quiet journal shows that no process took the run on since we looked.
        if !driven && events.is_empty() && state.status != RunStatus::Waiting {
            self.send(followed.place, last_word(&self.workspace()?, &reader.run.state()?)?)?;
            close()?;
        }
        Ok(driven || !events.is_empty())
    }
}

fn speaker(team: &Team, step: &StepState) -> Option<String> {
    let member = team.member(step.actor.member()?.as_str());
    Some(member.map_or_else(|_| step.actor.to_string(), command::speaker))
}

/// The request for approval of each step that waits.
pub fn questions(
    workspace: &Workspace,
    state: &RunState,
    of: impl Fn(&StepState) -> bool,
) -> Result<Vec<Outgoing>> {
    let team = Team::load(&workspace.store)?;
    let question = |(ticket, step): (Ticket, &StepState)| {
        let changed = photos::changed_paths(workspace, state)?;
        let photos = photos::from_run(workspace, state, &changed);
        Ok(Outgoing {
            photos,
            ..checkpoint::question(&ticket, step, speaker(&team, step), &changed)
        })
    };
    Ticket::all(state).filter(|(_, step)| of(step)).map(question).collect()
}

fn step_news(
    workspace: &Workspace,
    state: &RunState,
    ending: &Ending,
    at: jiff::Timestamp,
) -> Result<Option<Outgoing>> {
    let Some(step) = state.step(&ending.step) else { return Ok(None) };
    let markdown = match ending.status {
        StepStatus::Waiting => {
            return Ok(questions(workspace, state, |step| {
                step.id == ending.step && step.ended == Some(at)
            })?
            .pop());
        }
        // The run's last word gives the cause.
        StepStatus::Failed | StepStatus::Stopped => return Ok(None),
        _ if ending.added.is_empty() => text::abridge(&ending.reply, REPLY_BYTES).into_owned(),
        _ => ending
            .added
            .iter()
            .map(|step| format!("- {}: {}\n", step.actor, text::headline(&step.task, 120)))
            .collect(),
    };
    let speaker = speaker(&Team::load(&workspace.store)?, step);
    Ok((!markdown.trim().is_empty()).then(|| Outgoing { speaker, markdown, ..Outgoing::default() }))
}

fn last_word(workspace: &Workspace, state: &RunState) -> Result<Outgoing> {
    let next = match (&state.origin.branch, state.status) {
        (Some(branch), RunStatus::Done) => format!("To take it: `git merge {branch}`"),
        (None, RunStatus::Done) => String::new(),
        _ => "/resume carries it on.".to_owned(),
    };
    let photos = photos::from_run(workspace, state, &photos::changed_paths(workspace, state)?);
    let failed = state.status == RunStatus::Failed;
    Ok(Outgoing { photos, failed, ..Outgoing::plain(format!("{}\n{next}", runs::digest(state))) })
}
