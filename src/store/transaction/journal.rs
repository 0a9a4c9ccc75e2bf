//! The record of a transaction that has begun to change files.
//!
//! It is one file: a line of JSON that lists the changes, then each new content in turn. Once it is
//! on disk the transaction will happen, if not in this process then in the next to take the lock.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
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
        Ok(Fingerprint::of(now.as_deref()) == self.before
            && swap(store, &self.path, now.as_deref(), self.after.as_deref())?)
    }
}

/// Gives a file that holds `from` the content `to`, and returns once that would survive a power cut.
/// Returns false, and does nothing, if it holds anything else. Editors and agents take no lock, so
/// that is asked just before the rename.
pub fn swap(store: &Store, path: &str, from: Option<&[u8]>, to: Option<&[u8]>) -> Result<bool> {
    let is_untouched = || Ok(store.read_bytes(path)?.as_deref() == from);
    let Some(content) = to else {
        // A link goes itself; the file that it leads to stays.
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let file = store.path(folder)?.join(name);
        return Ok(is_untouched()? && fs::remove_file(&file).on("remove", &file).map(|()| true)?);
    };
    let file = store.path(path)?;
    // Windows cannot replace a file that is open.
    let replaced = cfg!(unix).then(|| File::open(&file).ok()).flatten();
    if !files::write_if(&file, content, is_untouched)? {
        return Ok(false);
    }
    sync_folder_of(&file);
    if let Some((replaced, from)) = replaced.zip(from) {
        carry_over(replaced, from.len(), &file).on("write", &file)?;
    }
    // Somebody may have appended already.
    match store.read_bytes(path)?.is_some_and(|now| now.starts_with(content)) {
        true => Ok(true),
        false => Err(Error::new(format!(
            "{} does not hold what was just written to it",
            store.label(path)
        ))),
    }
}

/// Adds to `file` what has been appended to the one that it replaced, which had `length` bytes. A
/// program that opened it before the rename goes on writing there.
pub(super) fn carry_over(mut replaced: File, length: usize, file: &Path) -> io::Result<()> {
    let mut late = Vec::new();
    replaced.seek(SeekFrom::Start(length as u64))?;
    if replaced.read_to_end(&mut late)? > 0 {
        File::options().append(true).open(file)?.write_all(&late)?;
    }
    Ok(())
}

fn sync_folder_of(file: &Path) {
    // Windows and some network file systems cannot sync a folder, and order their renames anyway.
    if let Some(Ok(folder)) = file.parent().map(File::open) {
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
