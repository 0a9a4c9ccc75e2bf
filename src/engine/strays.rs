//! Files in a repository that an agent made. `git add` does not take them, so they would vanish
//! with the desk.

use super::desk::Desk;
use crate::{Result, ResultExt, files};

/// Makes plain folders of the repositories that were created at the desk, and returns their paths.
/// `staged` are those that the index already holds as links.
pub(super) fn absorb_repositories(desk: &Desk, staged: &[&str]) -> Result<Vec<String>> {
    if !staged.is_empty() {
        desk.repo().git(["update-index", "--force-remove", "--"]).args(staged).run()?;
    }
    let mut absorbed = Vec::new();
    // One can hide another.
    loop {
        let nested = desk.nested_repositories()?;
        if nested.is_empty() {
            return Ok(absorbed);
        }
        for marker in nested.iter().map(|folder| desk.root().join(folder).join(".git")) {
            match marker.is_dir() {
                true => files::remove_dir(&marker)?,
                false => std::fs::remove_file(&marker).on("remove", &marker)?,
            }
        }
        absorbed.extend(nested);
    }
}
