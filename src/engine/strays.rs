//! Work that `git add` does not take, and that would vanish with the desk: files in a repository
//! that the agent made, and files in a submodule.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::desk::Desk;
use crate::git::Repo;
use crate::{Env, Result, ResultExt, files};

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

/// The paths that `.gitmodules` lists.
pub(super) fn submodules(desk: &Desk) -> Result<Vec<String>> {
    if !desk.root().join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let list = ["config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let settings = desk.repo().git(list).optional()?.unwrap_or_default();
    let paths = settings.split('\0').filter_map(|setting| setting.split_once('\n'));
    Ok(paths.map(|(_, path)| path.to_owned()).collect())
}

/// The files in a submodule that exist nowhere else.
pub(super) fn changed_in_submodule(desk: &Desk, path: &str, env: &Env) -> Result<Vec<PathBuf>> {
    let Ok(folder) = files::join_within(desk.root(), path, desk.root()) else {
        return Ok(Vec::new());
    };
    let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|file| file.is_file());
    let paths: Vec<PathBuf> = match Repo::at_root(&folder, env).map(Repo::without_hooks) {
        Ok(repo) => {
            let edited = ["diff", "-z", "--name-only", "HEAD"];
            let new = ["ls-files", "-z", "--others", "--exclude-standard"];
            let unpushed = ["log", "-z", "--format=", "--name-only", "HEAD", "--not", "--remotes"];
            let mut names = [repo.git(edited).fields()?, repo.git(new).fields()?].concat();
            // What the project records is published, whether or not a remote's branch has it.
            let recorded = desk.repo().git(["rev-parse", &format!("{}:{path}", desk.start)]).run();
            names.extend(repo.git(unpushed).arg("--ignore-missing").args(recorded).fields()?);
            names.iter().map(|name| folder.join(name)).collect()
        }
        // It is not checked out, so all that is there is new, unless the entry is a stale one.
        Err(_) if is_link(desk, path)? => {
            WalkDir::new(&folder).into_iter().flatten().map(|entry| entry.into_path()).collect()
        }
        Err(_) => Vec::new(),
    };
    Ok(paths.into_iter().filter(|path| is_file(path)).collect())
}

fn is_link(desk: &Desk, path: &str) -> Result<bool> {
    let entry = desk.repo().git(["ls-files", "--stage", "--", &crate::git::literal(path)]).run()?;
    Ok(entry.starts_with("160000 "))
}
