//! Which watchers run in this clone. Each holds a lock for as long as it lives, so a stale file or
//! a reused process id cannot pass for one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, ResultExt, Workspace, clock, files, secrets};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Health {
    pub pid: u32,
    pub repo: String,
    pub executes: bool,
    pub started: Timestamp,
    pub rounds: u64,
    pub last_round: Option<Timestamp>,
    /// What went wrong in the last round, if anything did.
    pub fault: Option<String>,
    pub working_on: Vec<String>,
}

/// The watchers that are alive.
pub fn watchers(ws: &Workspace) -> Result<Vec<Health>> {
    let alive = status_files(ws)?.into_iter().filter(|status| !is_dead(status));
    Ok(alive.filter_map(|status| serde_json::from_slice(&fs::read(status).ok()?).ok()).collect())
}

fn folder(ws: &Workspace) -> Result<PathBuf> {
    Ok(ws.shared_dir()?.join("watchers"))
}

fn status_files(ws: &Workspace) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder(ws)?).into_iter().flatten().flatten().map(|file| file.path());
    Ok(paths.filter(|path| path.extension().is_some_and(|end| end == "json")).collect())
}

fn is_dead(status: &Path) -> bool {
    File::open(status.with_extension("lock")).map_or(true, |lock| lock.try_lock_shared().is_ok())
}

/// A watcher's entry, and the folder for its worktrees.
pub(super) struct Presence {
    ws: Workspace,
    status: PathBuf,
    _lock: File,
}

impl Presence {
    /// Also clears away what killed watchers left.
    pub fn announce(ws: &Workspace, health: &Health) -> Result<Self> {
        for status in status_files(ws)?.iter().filter(|status| is_dead(status)) {
            clear(ws, status);
        }
        let status = folder(ws)?.join(format!("{}.json", clock::nonce(10)));
        // The lock comes before the status, which is what others look for.
        let lock = files::lock_file(&status.with_extension("lock"))?;
        lock.lock().on("lock", &status)?;
        let presence = Self { ws: ws.clone(), status, _lock: lock };
        presence.update(health).map(|()| presence)
    }

    pub fn update(&self, health: &Health) -> Result<()> {
        let mut health = serde_json::json!(health);
        secrets::redact_json(&mut health);
        files::write(&self.status, health.to_string())
    }

    pub fn scratch(&self) -> Result<PathBuf> {
        scratch(&self.ws, &self.status)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        clear(&self.ws, &self.status);
    }
}

fn scratch(ws: &Workspace, status: &Path) -> Result<PathBuf> {
    Ok(ws.env.state_dir()?.join("watchers").join(status.file_stem().unwrap_or_default()))
}

/// What cannot be removed does no harm, and is no reason to stop.
fn clear(ws: &Workspace, status: &Path) {
    if let (Ok(scratch), Some(repo)) = (scratch(ws, status), &ws.repo) {
        for worktree in fs::read_dir(&scratch).into_iter().flatten().flatten() {
            repo.remove_worktree(&worktree.path()).ok();
        }
        files::remove_dir(&scratch).ok();
    }
    fs::remove_file(status).ok();
    fs::remove_file(status.with_extension("lock")).ok();
}
