//! The photos that people have sent, kept for as long as a run may need them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::Run;
use crate::{Result, Workspace, clock, files};

const FOLDER: &str = "photos";

/// A photo that is newer may belong to a message that another process is still answering.
const KEPT_HOURS: u64 = 24;

pub fn keep(chat: &Path, photo: &[u8]) -> Result<PathBuf> {
    let file = chat.join(FOLDER).join(format!("{}.jpg", clock::nonce(12)));
    files::write_private(&file, photo).map(|()| file)
}

/// Removes the old ones that no run has as an attachment.
pub fn prune(workspace: &Workspace, chat: &Path) -> Result<()> {
    let is_old = |file: &PathBuf| {
        let age = file.metadata().and_then(|data| data.modified()).map(|time| time.elapsed());
        matches!(age, Ok(Ok(age)) if age.as_secs() > KEPT_HOURS * 3600)
    };
    let all = fs::read_dir(chat.join(FOLDER)).into_iter().flatten().flatten();
    let mut old: Vec<PathBuf> = all.map(|file| file.path()).filter(is_old).collect();
    if old.is_empty() {
        return Ok(());
    }
    for state in Run::list(workspace)?.iter().filter_map(|run| run.state().ok()) {
        old.retain(|file| !state.origin.options.attachments.contains(file));
    }
    // One that cannot be removed does no harm.
    old.iter().for_each(|file| drop(fs::remove_file(file)));
    Ok(())
}
