//! Pins and unpins an entry where it is, be that an inbox, a log or an archive.

use serde::Serialize;

use super::entry::marks::Marks;
use super::entry::{Entry, Summary};
use super::load::Memory;
use super::place::Scope;
use crate::store::Store;
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize)]
pub struct Pinned {
    #[serde(flatten)]
    pub entry: Summary,
    /// False if it was so already.
    pub changed: bool,
}

/// Sets whether the entry that `typed` names is pinned. Its id stays the same.
pub fn pin(store: &Store, typed: &str, pinned: bool) -> Result<Pinned> {
    store.transact(|files| {
        let memory = Memory::read(Scope::All.places(store)?, |path| files.read(path))?;
        let entry = memory.find(typed)?;
        let id = entry.id();
        if pinned && entry.is_superseded() {
            return Err(Error::new(format!("{id} is superseded, so no brief would hold it"))
                .hint(format!("`squad why {id}` shows what replaced it")));
        }
        // A merge can leave copies, and a pin on any one of them would count.
        let marks_of = |other: Entry<'_>| {
            (other.is_pinned() != pinned && other.has_id(id))
                .then(|| Marks { pin: Some(pinned), ..other.marks() })
        };
        let mut changed = false;
        for document in memory.documents().iter().filter_map(|old| old.remarked(marks_of)) {
            files.write_moved(document.path(), document.text())?;
            changed = true;
        }
        Ok(Pinned { entry: Summary { pinned, ..entry.summary() }, changed })
    })
}
