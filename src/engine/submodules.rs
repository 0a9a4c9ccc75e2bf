//! Work inside a submodule. No commit of the project can hold it, and the submodule's repository
//! goes with the desk, so it is copied out. A link may only move to a commit that is published.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::desk::Desk;
use super::session::Session;
use crate::git::{Repo, literal};
use crate::{Error, Result, ResultExt, StepId, files};

/// Saves and reports what exists only in the desk's submodules. Returns the paths that stay
/// submodules: a new one that nobody else could fetch is just a nested repository.
pub(super) fn rescue(session: &Session<'_>, desk: &Desk, step: &StepId) -> Result<Vec<String>> {
    let mut submodules = Vec::new();
    for path in listed(desk)? {
        let Ok(folder) = files::join_within(desk.root(), &path, desk.root()) else { continue };
        let copies = session.run.left_out().join(step.as_str()).join(&path);
        let changed = match Repo::at_root(&folder, &session.ws.env).map(Repo::without_hooks) {
            Ok(repo) => {
                let Some(head) = repo.find("HEAD")? else { continue };
                let recorded = format!("{}:{path}", desk.start);
                let recorded =
                    desk.repo().git(["rev-parse", "-q", "--verify", &recorded]).optional()?;
                if has_own_commits(&repo, recorded.as_deref())? {
                    let Some(recorded) = recorded else { continue };
                    let bundle = copies.with_added_extension(format!("{}.bundle", head.short()));
                    take_commits_back(&repo, &recorded, &bundle)?;
                    let bundle = shell_words::quote(&bundle.to_string_lossy()).into_owned();
                    let text = format!(
                        "commits in the submodule {path} are not published, so its link stays as it was; \
                         `git pull {bundle}` there takes them"
                    );
                    session.warn(Some(step), text)?;
                }
                changed_files(&repo)?
            }
            // It is not checked out, so all that is there is new, unless the entry is a stale one.
            Err(_) if is_link(desk, &path)? => {
                WalkDir::new(&folder).into_iter().flatten().map(|entry| entry.into_path()).collect()
            }
            Err(_) => Vec::new(),
        };
        if copy_out(&changed, &folder, &copies)? {
            let copies = copies.display();
            let text = format!(
                "changes in the submodule {path} cannot go on the branch; copies are in {copies}"
            );
            session.warn(Some(step), text)?;
        }
        submodules.push(path);
    }
    Ok(submodules)
}

/// The paths that `.gitmodules` lists.
fn listed(desk: &Desk) -> Result<Vec<String>> {
    if !desk.root().join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let list = ["config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let settings = desk.repo().git(list).optional()?.unwrap_or_default();
    let paths = settings.split('\0').filter_map(|setting| setting.split_once('\n'));
    Ok(paths.map(|(_, path)| path.to_owned()).collect())
}

/// What the project has `recorded` is published, whether or not a remote's branch has it, and so is
/// what was just fetched by its tag or its id.
fn has_own_commits(submodule: &Repo, recorded: Option<&str>) -> Result<bool> {
    let fetched =
        files::read_optional(&submodule.git_dir().join("FETCH_HEAD"))?.unwrap_or_default();
    let fetched = fetched.lines().filter_map(|line| line.split('\t').next());
    let published: String = fetched.chain(recorded).map(|id| format!("^{id}\n")).collect();
    let own = ["rev-list", "-1", "--ignore-missing", "--stdin", "HEAD", "--not", "--remotes"];
    Ok(!submodule.git(own).stdin(published).run()?.is_empty())
}

/// Moves the commits since `recorded` into `bundle`, and leaves their files as uncommitted changes.
fn take_commits_back(submodule: &Repo, recorded: &str, bundle: &Path) -> Result<()> {
    bundle.parent().map_or(Ok(()), files::create_dir)?;
    let create = submodule.git(["bundle", "create", "-q"]).arg(bundle);
    create.args(["HEAD", "--not", recorded]).run()?;
    submodule.git(["reset", "-q", recorded]).run().map(drop)
}

fn changed_files(submodule: &Repo) -> Result<Vec<PathBuf>> {
    let edited = submodule.git(["diff", "-z", "--name-only", "HEAD"]).fields()?;
    let new = submodule.git(["ls-files", "-z", "--others", "--exclude-standard"]).fields()?;
    Ok(edited.iter().chain(&new).map(|name| submodule.root().join(name)).collect())
}

/// Returns whether there was a file among `paths`.
fn copy_out(paths: &[PathBuf], from: &Path, to: &Path) -> Result<bool> {
    let mut copied = false;
    for file in paths.iter().filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file())) {
        let copy = to.join(file.strip_prefix(from).map_err(Error::new)?);
        files::create_dir(copy.parent().unwrap_or(to))?;
        std::fs::copy(file, copy).on("copy", file)?;
        copied = true;
    }
    Ok(copied)
}

fn is_link(desk: &Desk, path: &str) -> Result<bool> {
    let entry = desk.repo().git(["ls-files", "--stage", "--", &literal(path)]).run()?;
    Ok(entry.starts_with("160000 "))
}
