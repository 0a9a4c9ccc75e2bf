//! What a checkout holds that its last commit does not.

use super::report::some_of;
use crate::{Result, Workspace};

/// What a run from `HEAD` would not see. The team's files do not count: they are read from here.
#[derive(Debug, Default)]
pub struct Uncommitted {
    changed: Vec<String>,
    untracked: Vec<String>,
}

impl Uncommitted {
    pub fn find(ws: &Workspace) -> Result<Self> {
        let repo = ws.repo()?;
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-unormal",
            "--ignore-submodules=untracked",
        ];
        let mut found = Self::default();
        for line in repo.git(status).fields()? {
            let (code, path) = line.split_at_checked(3).unwrap_or_default();
            // `init` edits these two.
            let is_ours = [".gitattributes", ".gitignore"].iter().any(|name| path.ends_with(name));
            if !is_ours && !repo.root().join(path).starts_with(ws.store.dir()) {
                let list = if code == "?? " { &mut found.untracked } else { &mut found.changed };
                list.push(path.to_owned());
            }
        }
        Ok(found)
    }

    pub fn describe_changed(&self) -> Option<String> {
        (!self.changed.is_empty())
            .then(|| format!("there are uncommitted changes to {}", some_of(&self.changed)))
    }

    pub fn describe_untracked(&self) -> Option<String> {
        let names = some_of(&self.untracked);
        (!self.untracked.is_empty())
            .then(|| format!("agents will not see these untracked files: {names}"))
    }
}
