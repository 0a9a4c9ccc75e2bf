//! Reads commits and the files in them, many at a time and with no process for each.

pub use gix::ObjectId;
use jiff::Timestamp;
use serde::Serialize;

use super::{Commit, Repo};
use crate::{Result, ResultExt};

const DAMAGED: &str = "cannot read the repository's history";
/// Neighbouring commits share most of their trees.
const CACHE_BYTES: usize = 16 << 20;

pub struct History(gix::Repository);

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CommitInfo {
    pub id: Commit,
    /// The name alone, as an address has no place in a report.
    pub author: String,
    pub date: Timestamp,
    pub subject: String,
    #[serde(skip)]
    pub message: String,
    #[serde(skip)]
    pub parents: Vec<Commit>,
    #[serde(skip)]
    tree: ObjectId,
}

impl CommitInfo {
    /// The value of a `Key: value` line in its message.
    pub fn trailer(&self, key: &str) -> Option<&str> {
        self.message
            .lines()
            .rev()
            .find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
    }
}

impl Repo {
    pub fn history(&self) -> Result<History> {
        let mut repository = self.open()?;
        repository.object_cache_size_if_unset(CACHE_BYTES);
        Ok(History(repository))
    }
}

impl History {
    /// `None` for a commit that a shallow clone lacks.
    pub fn commit(&self, commit: &Commit) -> Result<Option<CommitInfo>> {
        let id = ObjectId::from_hex(commit.as_str().as_bytes()).context(DAMAGED)?;
        if !self.0.has_object(id) {
            return Ok(None);
        }
        let found = self.0.find_commit(id).context(DAMAGED)?;
        let author = found.author().context(DAMAGED)?;
        let message = found.message_raw_sloppy().to_string();
        Ok(Some(CommitInfo {
            id: commit.clone(),
            author: author.name.to_string(),
            date: Timestamp::from_second(author.seconds()).unwrap_or_default(),
            subject: message.lines().next().unwrap_or_default().to_owned(),
            message,
            parents: found.parent_ids().map(|parent| Commit(parent.to_string())).collect(),
            tree: found.tree_id().context(DAMAGED)?.detach(),
        }))
    }

    /// The tree of a folder in a commit, given from the repository's root.
    pub fn folder(&self, commit: &CommitInfo, path: &str) -> Result<Option<ObjectId>> {
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        if parts.is_empty() {
            return Ok(Some(commit.tree));
        }
        let root = self.0.find_tree(commit.tree).context(DAMAGED)?;
        let entry = root.lookup_entry(parts).context(DAMAGED)?;
        Ok(entry.filter(|entry| entry.mode().is_tree()).map(|entry| entry.object_id()))
    }

    /// The path and blob of each regular file under `tree`, less the files and folders that `skip` picks.
    pub fn files(
        &self,
        tree: ObjectId,
        skip: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, ObjectId)>> {
        let (mut files, mut folders) = (Vec::new(), vec![(String::new(), tree)]);
        while let Some((folder, tree)) = folders.pop() {
            let tree = self.0.find_tree(tree).context(DAMAGED)?;
            for entry in tree.decode().context(DAMAGED)?.entries {
                let path = format!("{folder}{}", entry.filename);
                match entry.mode {
                    _ if skip(&path) => {}
                    mode if mode.is_tree() => folders.push((path + "/", entry.oid.to_owned())),
                    mode if mode.is_blob() => files.push((path, entry.oid.to_owned())),
                    _ => {}
                }
            }
        }
        files.sort();
        Ok(files)
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self.0.find_blob(id).context(DAMAGED)?.take_data())
    }
}
