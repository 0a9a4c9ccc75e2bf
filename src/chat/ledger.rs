//! What the chat owes to whom: reports on runs, and questions that await an answer.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::{Place, saved};
use crate::sync::lock;
use crate::{Result, RunId};

const CLOSED_RUNS_KEPT: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Followed {
    pub run: RunId,
    pub place: Place,
    /// How many of its events have been dealt with.
    pub told: usize,
    /// Whether there may be more to tell.
    pub open: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AwaitedReason {
    pub place: Place,
    pub sender: String,
    pub ticket: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Entries {
    /// Oldest first.
    pub runs: Vec<Followed>,
    /// People who asked for changes, and whose next message says which.
    pub reasons: Vec<AwaitedReason>,
}

/// Every change is on disk before it is acted on.
pub struct Ledger {
    file: PathBuf,
    entries: Mutex<Entries>,
}

impl Ledger {
    pub fn open(file: PathBuf) -> Result<Self> {
        Ok(Self { entries: Mutex::new(saved::load(&file)?), file })
    }

    pub fn read(&self) -> MutexGuard<'_, Entries> {
        lock(&self.entries)
    }

    pub fn change(&self, change: impl FnOnce(&mut Entries)) -> Result<()> {
        let mut entries = self.read();
        change(&mut entries);
        saved::save(&self.file, &*entries)
    }

    /// Reports what happens in `run` after its first `told` events, unless that is being done.
    pub fn follow(&self, run: &RunId, place: Place, told: usize) -> Result<()> {
        self.change(|Entries { runs, .. }| {
            runs.retain(|followed| followed.open || followed.run != *run);
            if runs.iter().all(|followed| followed.run != *run) {
                runs.push(Followed { run: run.clone(), place, told, open: true });
            }
            let old = runs.len().saturating_sub(CLOSED_RUNS_KEPT);
            runs.extract_if(..old, |followed| !followed.open).for_each(drop);
        })
    }

    pub fn update(&self, run: &RunId, update: impl Fn(&mut Followed)) -> Result<()> {
        self.change(|entries| {
            entries.runs.iter_mut().filter(|followed| followed.run == *run).for_each(update)
        })
    }
}
