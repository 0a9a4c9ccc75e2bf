//! The record of a transaction that has begun to change files.
//!
//! It is one file: a line of JSON that lists the changes, then each new content in turn. Once it is
//! on disk the transaction will happen, if not in this process then in the next to take the lock.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::store::{INBOX, Store};
use crate::{Error, Result, ResultExt, files};

const FILE: &str = "transaction";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// `None` stands for a file that does not exist.
    pub fn of(bytes: Option<&[u8]>) -> Self {
        Self(bytes.map_or_else(String::new, |bytes| format!("{:x}", Sha256::digest(bytes))))
    }
}

#[derive(Debug)]
pub struct Change {
    pub path: String,
    pub before: Fingerprint,
    /// `None` removes the file.
    pub after: Option<Vec<u8>>,
}

impl Change {
    /// Makes the change unless it is made already. Returns false, and does nothing, if somebody
    /// else has changed the file.
    pub fn apply(&self, store: &Store) -> Result<bool> {
        let now = store.read_bytes(&self.path)?;
        if now == self.after {
            return Ok(true);
        }
        let is_untouched = Fingerprint::of(now.as_deref()) == self.before;
        if is_untouched {
            put(store, &self.path, self.after.as_deref())?;
        }
        Ok(is_untouched)
    }
}

/// Gives a file this content, or removes it, and returns once that would survive a power cut.
pub fn put(store: &Store, path: &str, content: Option<&[u8]>) -> Result<()> {
    let Some(content) = content else {
        // A link goes itself; the file that it leads to stays.
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let file = store.path(folder)?.join(name);
        return fs::remove_file(&file).on("remove", &file);
    };
    let file = store.path(path)?;
    files::write(&file, content)?;
    sync_folder_of(&file);
    match store.read_bytes(path)?.as_deref() == Some(content) {
        true => Ok(()),
        false => Err(Error::new(format!(
            "{} does not hold what was just written to it",
            store.label(path)
        ))),
    }
}

fn sync_folder_of(file: &Path) {
    // Windows and some network file systems cannot sync a folder, and order their renames anyway.
    if let Some(Ok(folder)) = file.parent().map(fs::File::open) {
        folder.sync_all().ok();
    }
}

fn location(store: &Store) -> PathBuf {
    store.state_dir().join(FILE)
}

type Header = Vec<(String, Fingerprint, Option<usize>)>;

pub fn save(store: &Store, changes: &[Change]) -> Result<()> {
    let describe = |change: &Change| {
        (change.path.clone(), change.before.clone(), change.after.as_ref().map(Vec::len))
    };
    let header: Header = changes.iter().map(describe).collect();
    let mut bytes = serde_json::to_vec(&header).context("cannot describe a transaction")?;
    bytes.push(b'\n');
    changes
        .iter()
        .filter_map(|change| change.after.as_ref())
        .for_each(|content| bytes.extend(content));
    files::write(&location(store), bytes)?;
    sync_folder_of(&location(store));
    Ok(())
}

/// The changes of a transaction that was cut short, if there is one.
pub fn load(store: &Store) -> Result<Option<Vec<Change>>> {
    let file = location(store);
    let bytes = match fs::read(&file) {
        Err(error) if files::is_missing(&error) => return Ok(None),
        bytes => bytes.on("read", &file)?,
    };
    // Copies come before removals, so giving up on a damaged journal loses nothing.
    Ok(Some(parse(&bytes).unwrap_or_default()))
}

fn parse(bytes: &[u8]) -> Option<Vec<Change>> {
    let (header, mut contents) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let header: Header = serde_json::from_slice(header).ok()?;
    let read = |(path, before, length): (String, Fingerprint, Option<usize>)| {
        let after = match length {
            Some(length) => Some(contents.split_off(..length)?.to_vec()),
            None => None,
        };
        Some(Change { path, before, after })
    };
    header.into_iter().map(read).collect()
}

pub fn clear(store: &Store) -> Result<()> {
    fs::remove_file(location(store)).on("remove", location(store))
}

/// Finishes the transaction that a dead process left. If a person has since edited one of its
/// files, it stops there: what was copied stays, and nothing more is removed.
pub fn recover(store: &Store) -> Result<()> {
    let Some(changes) = load(store)? else { return Ok(()) };
    // A draft in an inbox may be that of a live process, since adding an entry takes no lock.
    for change in
        changes.iter().filter(|change| change.after.is_some() && !change.path.contains(INBOX))
    {
        remove_drafts_beside(&store.path(&change.path)?);
    }
    for change in &changes {
        if !change.apply(store)? {
            break;
        }
    }
    clear(store)
}

fn remove_drafts_beside(file: &Path) {
    let Some(Ok(listing)) = file.parent().map(fs::read_dir) else { return };
    for draft in listing
        .flatten()
        .filter(|item| item.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX))
    {
        // One that stays is only clutter.
        fs::remove_file(draft.path()).ok();
    }
}
