//! The place where a step works: a detached worktree, or the user's checkout for a run in place.
//!
//! Steps that follow each other reuse a desk, which saves a checkout and `setup` each time. A desk
//! keeps `HEAD` at the step's start and the agent's work in the index until that work is committed.

use std::path::Path;

use super::checkout;
use crate::git::{Commit, Repo, Staging, literal};
use crate::process::Cancel;
use crate::{Env, Result, files};

pub(super) struct Desk {
    /// Runs no hook.
    repo: Repo,
    /// The same worktree, for the one commit that the user's hooks should check.
    hooked: Repo,
    /// The commit that the work here is based on.
    pub start: Commit,
    in_place: bool,
    needs_setup: bool,
    /// Whether a hook may have written files that the last commit does not have.
    hooks_ran: bool,
    /// Files from `setup` that Git does not ignore. They are neither committed nor cleaned away.
    fixtures: Vec<String>,
}

/// One changed path, from the root.
pub(super) struct Change {
    pub path: String,
    pub added: bool,
}

impl Desk {
    pub fn create(main: &Repo, env: &Env, path: &Path, start: &Commit) -> Result<Self> {
        main.add_worktree(path, start)?;
        Self::existing(env, path, start)
    }

    pub fn existing(env: &Env, path: &Path, start: &Commit) -> Result<Self> {
        let hooked = Repo::at_root(path, env)?;
        let repo = hooked.clone().without_hooks();
        Ok(Self {
            repo,
            hooked,
            start: start.clone(),
            in_place: false,
            needs_setup: true,
            hooks_ran: false,
            fixtures: Vec::new(),
        })
    }

    pub fn in_place(env: &Env, checkout: &Path, tip: &Commit) -> Result<Self> {
        Ok(Self { in_place: true, needs_setup: false, ..Self::existing(env, checkout, tip)? })
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    pub fn is_in_place(&self) -> bool {
        self.in_place
    }

    /// Makes the desk ready for a step that starts from `tip`.
    pub fn begin(&mut self, tip: &Commit) -> Result<()> {
        if self.in_place {
            self.start = checkout::snapshot(&self.repo, Some(tip), &[])?;
            return Ok(());
        }
        if std::mem::take(&mut self.hooks_ran) {
            self.restore(self.start.as_str())?;
        }
        self.advance(tip)
    }

    fn advance(&mut self, tip: &Commit) -> Result<()> {
        if self.start != *tip {
            let changes = self.changes_between(self.start.as_str(), tip.as_str())?;
            self.needs_setup |= changes.iter().any(|change| lists_dependencies(&change.path));
            self.move_to(tip)?;
            changes.iter().try_for_each(|change| self.empty_if_submodule(&change.path))?;
        }
        Ok(())
    }

    /// Git leaves a submodule at its old commit, and staging that would move its link back.
    fn empty_if_submodule(&mut self, path: &str) -> Result<()> {
        let folder = self.root().join(path);
        // A link at any level of the path could lead to a repository of the user's.
        if folder.join(".git").exists() && files::real_path(&folder)? == folder {
            files::remove_dir(&folder)?;
            files::create_dir(&folder)?;
            self.needs_setup = true;
        }
        Ok(())
    }

    fn move_to(&mut self, commit: &Commit) -> Result<()> {
        self.repo.git(["checkout", "-q", "-f", "--detach", commit.as_str()]).run()?;
        self.start = commit.clone();
        Ok(())
    }

    pub fn needs_setup(&self) -> bool {
        self.needs_setup
    }

    /// Takes note of what `setup` made, and undoes what it changed.
    pub fn setup_done(&mut self) -> Result<()> {
        self.repo.git(["reset", "-q", "--hard"]).run()?;
        // An empty folder is no fixture: it is there for the agent to fill.
        self.fixtures = self.untracked(&["--directory", "--no-empty-directory"], &[])?;
        self.needs_setup = false;
        Ok(())
    }

    fn untracked(&self, flags: &[&str], pathspecs: &[String]) -> Result<Vec<String>> {
        let list = self.repo.git(["ls-files", "-z", "--others", "--exclude-standard"]);
        list.args(flags).arg("--").args(pathspecs).fields()
    }

    /// The folders that hold a repository of their own and are not in the index.
    pub fn nested_repositories(&self) -> Result<Vec<String>> {
        let mut paths = self.untracked(&[], &self.all_but_fixtures())?;
        paths.retain(|path| path.ends_with('/'));
        Ok(paths)
    }

    fn all_but_fixtures(&self) -> Vec<String> {
        let fixtures = self.fixtures.iter().map(|path| format!(":(top,literal,exclude){path}"));
        std::iter::once(".".to_owned()).chain(fixtures).collect()
    }

    /// An agent or a gate that we ended in the middle of a Git command leaves the index locked. One
    /// that replaced `.git` would have our commit go to its own repository.
    fn repair(&self) -> Result<()> {
        std::fs::remove_file(self.repo.git_dir().join("index.lock")).ok();
        self.repo.relink()
    }

    /// Stages the files as they are, with `forced` even if it is ignored, and returns their tree.
    pub fn stage(&self, forced: &str) -> Result<String> {
        if self.in_place {
            return Staging::of_files(&self.repo, &[])?.tree();
        }
        self.repair()?;
        self.repo.git(["add", "-A", "--sparse", "--"]).args(self.all_but_fixtures()).run()?;
        self.stage_only(forced)
    }

    /// Stages one folder, ignored or not, and returns the whole tree.
    pub fn stage_only(&self, folder: &str) -> Result<String> {
        if self.root().join(folder).is_dir() {
            self.repo.git(["add", "-A", "--sparse", "-f", "--", &literal(folder)]).run()?;
        }
        self.staged_tree()
    }

    pub fn staged_tree(&self) -> Result<String> {
        self.repo.git(["write-tree"]).run()
    }

    /// Keeps new files out of the next commit. They stay at the desk.
    pub fn unstage(&self, paths: impl Iterator<Item = String>) -> Result<()> {
        let paths: String = paths.map(|path| path + "\0").collect();
        let remove = ["update-index", "--force-remove", "-z", "--stdin"];
        self.repo.git(remove).stdin(paths).run().map(drop)
    }

    /// Puts the changes of `work` at the desk, uncommitted. Returns false if they no longer apply.
    pub fn take_up(&self, work: &Commit) -> Result<bool> {
        let picked = self.repo.git(["cherry-pick", "--no-commit", work.as_str()]).output()?;
        if picked.code != Some(0) {
            self.restore(self.start.as_str())?;
        }
        Ok(picked.code == Some(0))
    }

    /// How `tree` differs from the start.
    pub fn changes(&self, tree: &str) -> Result<Vec<Change>> {
        self.changes_between(self.start.as_str(), tree)
    }

    pub fn changes_between(&self, old: &str, new: &str) -> Result<Vec<Change>> {
        let fields = self
            .repo
            .git(["diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new])
            .fields()?;
        Ok(fields
            .chunks_exact(2)
            .map(|pair| Change { added: pair[0] == "A", path: pair[1].clone() })
            .collect())
    }

    /// Puts the files back to `tree`, after a gate or a judge has had its hands on them.
    pub fn restore(&self, tree: &str) -> Result<()> {
        if !self.in_place {
            self.repair()?;
            self.repo.git(["read-tree", "--reset", "-u", tree]).run()?;
            let kept =
                self.fixtures.iter().map(|path| format!("--exclude=/{}", path.replace('[', "\\[")));
            self.repo.git(["clean", "-fdq"]).args(kept).run()?;
        }
        Ok(())
    }

    /// Undoes all that the step did.
    pub fn discard(&mut self) -> Result<()> {
        if self.in_place {
            let staging = Staging::of_files(&self.repo, &[])?;
            return staging
                .git(["read-tree", "--reset", "-u", self.start.as_str()])
                .run()
                .map(drop);
        }
        self.move_to(&self.start.clone())?;
        self.restore(self.start.as_str())
    }

    /// Commits the staged work on top of the start, whatever commits the agent made by itself.
    /// Hooks run if they are given a limit. `Ok(Err(_))` is Git's refusal, usually a hook's.
    pub fn commit(&mut self, message: &str, hooks: Option<&Cancel>) -> Result<Result<Commit>> {
        self.repo.git(["update-ref", "--no-deref", "HEAD", self.start.as_str()]).run()?;
        self.hooks_ran |= hooks.is_some() && self.hooked.has_hooks()?;
        let commit = ["commit", "-q", "--allow-empty", "--cleanup=whitespace", "-m", message];
        let committed = match hooks {
            None => self.repo.git(commit).run().map(drop),
            // Signing may have to ask for a passphrase at the terminal.
            Some(_) if self.repo.signs_commits()? => self.hooked.git(commit).run().map(drop),
            Some(limit) => self.hooked.git(commit).run_until(limit),
        };
        Ok(committed.and_then(|()| self.repo.resolve("HEAD")))
    }

    /// Replays `work` on `tip`. On a conflict the desk starts from `tip` from now on, with markers
    /// in the files that are returned. On an error it keeps its start.
    pub fn rebase(&mut self, work: &Commit, tip: &Commit) -> Result<Result<Commit, Vec<String>>> {
        if self.in_place || self.start == *tip {
            return Ok(Ok(work.clone()));
        }
        let start = self.start.clone();
        self.replay(work, tip).inspect_err(|_| self.start = start)
    }

    fn replay(&mut self, work: &Commit, tip: &Commit) -> Result<Result<Commit, Vec<String>>> {
        self.advance(tip)?;
        let picked =
            self.repo.git(["cherry-pick", "--keep-redundant-commits", work.as_str()]).output()?;
        if picked.code == Some(0) {
            return self.repo.resolve("HEAD").map(Ok);
        }
        self.repo.git(["cherry-pick", "--quit"]).run()?;
        let conflicts = self.repo.git(["diff", "-z", "--name-only", "--diff-filter=U"]).fields()?;
        if conflicts.is_empty() {
            return Err(picked.into_error("cherry-pick"));
        }
        self.repo.git(["add", "-u", "--sparse"]).run()?;
        Ok(Err(conflicts))
    }

    /// Those of `paths` that still hold a conflict marker.
    pub fn unresolved(&self, paths: &[String]) -> Vec<String> {
        let has_marker = |path: &&String| {
            let text = files::read(&self.root().join(path)).unwrap_or_default();
            text.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        };
        paths.iter().filter(has_marker).cloned().collect()
    }
}

/// Whether a change to this file can make what `setup` installed out of date.
fn lists_dependencies(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum", ".gitmodules"]
        .iter()
        .any(|end| name.ends_with(end))
        || name.starts_with("requirements")
}
