//! Where runs' desks are on disk, and how they go.

use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::{Env, Result, ResultExt, clock, files, process};

/// Beside the runs' folders: desks that are being deleted.
const TRASH: &str = ".trash";

/// Holds a folder of desks for each run, of whichever repository.
pub(super) fn home(env: &Env) -> Result<PathBuf> {
    Ok(env.state_dir()?.join("worktrees"))
}

pub(super) fn path(desks: &Path, number: usize) -> PathBuf {
    desks.join(number.to_string())
}

/// Removes a run's desks, but for those with the numbers in `keep`.
pub(super) fn remove(repo: &Repo, desks: &Path, keep: &[usize]) -> Result<()> {
    let listing = match std::fs::read_dir(desks) {
        Err(error) if files::is_missing(&error) => return Ok(()),
        listing => listing.on("list", desks)?,
    };
    for folder in listing.flatten().map(|entry| entry.path()) {
        if keep.iter().any(|&number| folder == path(desks, number)) {
            continue;
        }
        // Deleting a large checkout can take longer than all else that a run does.
        match folder.join(".git").exists() && throw_away(&folder, desks).is_ok() {
            true => repo.forget_worktree(&folder)?,
            false => repo.remove_worktree(&folder)?,
        }
    }
    if keep.is_empty() { files::remove_dir(desks) } else { Ok(()) }
}

fn throw_away(desk: &Path, desks: &Path) -> std::io::Result<()> {
    let trash = desks.with_file_name(TRASH);
    let doomed = trash.join(clock::nonce(12));
    std::fs::create_dir_all(trash)?;
    std::fs::rename(desk, &doomed)?;
    // The desk is gone either way, and `clean` empties the trash.
    process::remove_in_background(&doomed).ok();
    Ok(())
}

/// Deletes what a power cut left in the trash.
pub(super) fn empty_trash(env: &Env) {
    let listing = home(env).into_iter().flat_map(|home| std::fs::read_dir(home.join(TRASH)));
    for entry in listing.flatten().flatten() {
        process::remove_in_background(&entry.path()).ok();
    }
}
