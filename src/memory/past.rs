//! The team's folder as commits have it.

use super::git_setup;
use super::place::LOG_FOLDERS;
use crate::git::history::{CommitInfo, History, ObjectId};
use crate::git::{Commit, Repo};
use crate::{Result, Workspace, text};

pub struct Past {
    pub repo: Repo,
    history: History,
    /// From the repository's root: its name now, and the one that Squad first gave it.
    folders: [String; 2],
}

impl Past {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        Self::new(git_setup::require_repo(workspace)?, workspace)
    }

    pub fn new(repo: Repo, workspace: &Workspace) -> Result<Self> {
        let folder = git_setup::path_in(&repo, workspace, "");
        let parent = folder.trim_end_matches('/').rsplit_once('/').map_or("", |(parent, _)| parent);
        let former = format!("{parent}/.ai-team");
        Ok(Self { history: repo.history()?, repo, folders: [folder, former] })
    }

    pub fn commit(&self, commit: &Commit) -> Result<Option<CommitInfo>> {
        self.history.commit(commit)
    }

    /// The tree of the team's folder, if the commit has one.
    pub fn team(&self, commit: &CommitInfo) -> Result<Option<ObjectId>> {
        self.folders
            .iter()
            .find_map(|folder| self.history.folder(commit, folder).transpose())
            .transpose()
    }

    pub fn files(&self, team: ObjectId) -> Result<Vec<(String, ObjectId)>> {
        self.history.files(team, is_bookkeeping)
    }

    pub fn text(&self, blob: ObjectId) -> Result<String> {
        Ok(text::decode_owned(self.history.blob(blob)?))
    }
}

/// Whether a path is a log, a session or a hidden file: nothing that tells an agent what to do.
pub fn is_bookkeeping(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    LOG_FOLDERS.contains(&top)
        || top == "sessions"
        || path.split('/').any(|name| name.starts_with('.'))
}
