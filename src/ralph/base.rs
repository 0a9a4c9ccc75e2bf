//! The default branch as it is on the remote now, checked out apart from the user's files.

use std::path::{Path, PathBuf};

use crate::git::remote::Remote;
use crate::git::{Commit, Repo};
use crate::github::{Client, defuse};
use crate::{Error, Location, Result, Workspace, clock, files, secrets};

/// The default branch, freshly fetched.
pub struct Trunk {
    pub name: String,
    pub tip: Commit,
    /// The team's folder within a checkout.
    pub team: PathBuf,
}

impl Trunk {
    pub fn fetch(ws: &Workspace, client: &Client, remote: &Remote) -> Result<Self> {
        let team = ws.store.dir().strip_prefix(ws.repo()?.root()).map_err(|_| {
            Error::new(format!("the team at {} is outside this checkout", ws.store.dir().display()))
                .hint("`--execute` reads the team from the default branch, so commit it there")
        })?;
        let name = client.repository()?.default_branch;
        let tip = remote.fetch_branch(&name)?.ok_or_else(|| {
            Error::new(format!("the remote has no branch `{name}`"))
                .hint("push it, or name the right remote in the `github.remote` setting")
        })?;
        Ok(Self { name, tip, team: team.to_owned() })
    }
}

/// The trunk, checked out.
pub struct Base {
    pub trunk: Trunk,
    pub ws: Workspace,
    _worktree: Worktree,
}

impl Base {
    pub fn check_out(ws: &Workspace, trunk: Trunk, within: &Path) -> Result<Self> {
        files::create_dir(within)?;
        let path = files::real_path(within)?.join(format!("ralph-{}", clock::nonce(6)));
        let repo = ws.repo()?.clone().without_hooks();
        let worktree = Worktree { repo, path };
        worktree.repo.add_worktree(&worktree.path, &trunk.tip)?;
        let team = worktree.path.join(&trunk.team);
        if !team.join(crate::team::ROSTER).is_file() {
            return Err(Error::new(format!("`{}` on the remote has no team", trunk.name))
                .hint(format!("commit {} and push it", files::slashed(&trunk.team))));
        }
        let cwd = team.parent().unwrap_or(&worktree.path).to_owned();
        let location = Location { cwd, team_root: Some(team), overrides: ws.config.overrides() };
        let mut ws = Workspace::open(&ws.env, &location)?;
        ws.repo = ws.repo.map(Repo::without_hooks);
        Ok(Self { trunk, ws, _worktree: worktree })
    }

    /// One commit of `tree` on `parent`. Its message is all that is pushed, so no agent's words in
    /// a commit can close an issue.
    pub fn commit(&self, tree: &str, parent: &Commit, message: &str) -> Result<Commit> {
        self.ws.repo()?.commit_tree(tree, parent, &(defuse(&secrets::redact(message)) + "\n"))
    }
}

struct Worktree {
    repo: Repo,
    path: PathBuf,
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // One that stays is swept up after this watcher has ended.
        self.repo.remove_worktree(&self.path).ok();
    }
}
