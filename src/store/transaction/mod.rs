//! The one way to change or remove a file of the team.
//!
//! A transaction holds the team's lock, stages changes in memory and writes them to a journal
//! before it touches a file. Files are then written in the order that they were first staged, and
//! removed last. So stage the copy before the cut, and text is in at least one file at every moment,
//! even if the journal is deleted. A transaction that is killed is finished by the next one, and one
//! that fails is rolled back.

mod encoding;
mod journal;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::sync::Mutex;

pub use encoding::{Saved, is_undecoded};
use journal::{Change, Fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Store;
use crate::sync::lock;
use crate::{Error, Result, ResultExt, files, secrets, text};

/// How often [`Store::transact`] starts over when an editor or an agent writes at the same time.
const TRIES: usize = 4;

type Content = Option<Vec<u8>>;

#[must_use = "nothing changes until `commit`"]
pub struct Transaction {
    store: Store,
    /// A preview has none.
    lock: Option<File>,
    /// Each file as it was when first read.
    seen: Mutex<FxHashMap<String, Content>>,
    /// New contents, each with its place in the order.
    staged: FxHashMap<String, (usize, Content)>,
    emptied_folders: Vec<String>,
}

impl Store {
    /// Waits for the team's lock, and finishes any transaction that was cut short.
    pub fn transaction(&self) -> Result<Transaction> {
        if self.is_snapshot() {
            return Err(Error::new(
                "inside a run, the team's files take new entries and no other change",
            )
            .hint("record it with `squad decide` or `squad learn`, or do this after the run"));
        }
        let path = self.state_dir().join("lock");
        let lock = files::lock_file(&path)?;
        lock.lock().on("lock", &path)?;
        journal::recover(self)
            .map_err(|error| error.during("cannot finish an interrupted change"))?;
        Ok(Transaction::new(self, Some(lock)))
    }

    /// Sees what a transaction would, for a dry run. It takes no lock, and its commit does nothing.
    pub fn preview(&self) -> Result<Transaction> {
        let preview = Transaction::new(self, None);
        for change in journal::load(self)?.into_iter().flatten() {
            let now = self.read_bytes(&change.path)?;
            if now != change.after && Fingerprint::of(now.as_deref()) != change.before {
                break;
            }
            lock(&preview.seen).insert(change.path, change.after);
        }
        Ok(preview)
    }

    /// [`Self::transact`], or with `dry_run` the same `edit` on a preview.
    pub fn transact_or_preview<T>(
        &self,
        dry_run: bool,
        mut edit: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        if dry_run { edit(&mut self.preview()?) } else { self.transact(edit) }
    }

    /// Runs `edit` in a transaction and commits it, starting over if a file changes meanwhile.
    pub fn transact<T>(&self, mut edit: impl FnMut(&mut Transaction) -> Result<T>) -> Result<T> {
        let mut tries = 0;
        loop {
            let mut transaction = self.transaction()?;
            let outcome = edit(&mut transaction)?;
            tries += 1;
            match transaction.try_commit()? {
                None => return Ok(outcome),
                Some(path) if tries == TRIES => return Err(changed_meanwhile(self, &path)),
                Some(_) => {}
            }
        }
    }
}

impl Transaction {
    fn new(store: &Store, lock: Option<File>) -> Self {
        let (seen, staged, emptied_folders) = Default::default();
        Self { store: store.clone(), lock, seen, staged, emptied_folders }
    }

    pub fn is_preview(&self) -> bool {
        self.lock.is_none()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A file's text with this transaction's changes, or `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        Ok(self.decode(path)?.map(|(_, text)| text))
    }

    pub fn read_bytes(&self, path: &str) -> Result<Content> {
        match self.staged.get(path) {
            Some((_, content)) => Ok(content.clone()),
            None => self.original(path),
        }
    }

    fn original(&self, path: &str) -> Result<Content> {
        let seen = || lock(&self.seen);
        if let Some(content) = seen().get(path) {
            return Ok(content.clone());
        }
        let content = self.store.read_bytes(path)?;
        if self.is_preview() {
            return Ok(content);
        }
        Ok(seen().entry(path.to_owned()).or_insert(content).clone())
    }

    fn decode(&self, path: &str) -> Result<Option<(Saved, String)>> {
        let damaged = || {
            Error::new(format!(
                "{} begins as UTF-16 but does not go on as such",
                self.store.label(path)
            ))
            .hint("save it again as UTF-8")
        };
        self.read_bytes(path)?.map(|bytes| Saved::decode(bytes).ok_or_else(damaged)).transpose()
    }

    /// Creates or replaces a file, in the encoding that it has. Secrets are redacted, but for those
    /// that the file holds already: removing them is for `squad scrub`.
    pub fn write(&mut self, path: &str, text: &str) -> Result<()> {
        let (saved, old) = self.decode(path)?.unwrap_or_default();
        let held: FxHashSet<&str> = secrets::find(&old).into_iter().map(|at| &old[at]).collect();
        let new = secrets::find(text).into_iter().filter(|at| !held.contains(&text[at.clone()]));
        let clean = text::spliced(text, new.map(|at| (at, secrets::REDACTED)));
        self.write_bytes(path, saved.encode(&clean))
    }

    /// Like [`Self::write`] with nothing redacted, for lines that only move between the team's files.
    pub fn write_moved(&mut self, path: &str, text: &str) -> Result<()> {
        let (saved, _) = self.decode(path)?.unwrap_or_default();
        self.write_bytes(path, saved.encode(text))
    }

    /// Creates or replaces a file with exactly these bytes.
    pub fn write_bytes(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        if bytes.len() as u64 > files::MAX_FILE_BYTES {
            return Err(Error::new(format!(
                "{} would be over the limit of 64 MiB",
                self.store.label(path)
            ))
            .hint(
                "move some of it to another file; an archive can take a name that ends in a date",
            ));
        }
        self.stage(path, Some(bytes))
    }

    /// Removes a file, or a folder with all in it. A missing one is no error.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.leave(path)?.iter().try_for_each(|file| self.stage(file, None))
    }

    /// Moves a file, or a folder with all in it. No file is overwritten.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        for source in self.leave(from)? {
            let Some(bytes) = self.read_bytes(&source)? else { continue };
            let target = format!("{to}{}", &source[from.len()..]);
            if self.read_bytes(&target)?.is_some() {
                return Err(Error::new(format!("{} exists already", self.store.label(&target))));
            }
            self.stage(&target, Some(bytes))?;
            self.stage(&source, None)?;
        }
        Ok(())
    }

    /// The files at or under `path`, hidden ones too. Its folders are to go once they are empty.
    fn leave(&mut self, path: &str) -> Result<Vec<String>> {
        let folder = self.store.path(path)?;
        if !folder.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let inside = format!("{path}/");
        let mut found: Vec<String> =
            self.staged.keys().filter(|file| file.starts_with(&inside)).cloned().collect();
        for item in walkdir::WalkDir::new(&folder).contents_first(true) {
            let item = item.on("list", &folder)?;
            let within = item.path().strip_prefix(&folder).on("list", &folder)?;
            let list =
                if item.file_type().is_dir() { &mut self.emptied_folders } else { &mut found };
            list.push(format!("{inside}{}", files::slashed(within)));
        }
        found.sort();
        found.dedup();
        Ok(found)
    }

    fn stage(&mut self, path: &str, content: Content) -> Result<()> {
        let order = match self.staged.get(path) {
            Some((order, _)) => *order,
            None => self.original(path).map(|_| self.staged.len())?,
        };
        self.staged.insert(path.to_owned(), (order, content));
        Ok(())
    }

    /// Makes every change, or none.
    pub fn commit(self) -> Result<()> {
        let store = self.store.clone();
        self.try_commit()?.map_or(Ok(()), |path| Err(changed_meanwhile(&store, &path)))
    }

    /// The changes in the order to make them, and what each file held before.
    fn changes(&mut self) -> (Vec<Change>, Vec<Content>) {
        let mut seen = std::mem::take(&mut *lock(&self.seen));
        let mut staged: Vec<_> = self.staged.drain().collect();
        staged.sort_by_key(|(_, (order, content))| (content.is_none(), *order));
        let change = |(path, (_, after)): (String, (usize, Content))| {
            let original = seen.remove(&path).filter(|original| *original != after)?;
            Some((Change { path, before: Fingerprint::of(original.as_deref()), after }, original))
        };
        staged.into_iter().filter_map(change).unzip()
    }

    /// Commits, or else names the file that somebody changed since it was read.
    fn try_commit(mut self) -> Result<Option<String>> {
        if self.is_preview() {
            return Ok(None);
        }
        let (changes, originals) = self.changes();
        if !changes.is_empty() {
            journal::save(&self.store, &changes)?;
            for (done, change) in changes.iter().enumerate() {
                let outcome = change.apply(&self.store);
                if outcome != Ok(true) {
                    // One that failed may have been made all the same.
                    let tried = done + usize::from(outcome.is_err());
                    self.roll_back(&changes[..tried], &originals)?;
                    return outcome.map(|_| Some(change.path.clone()));
                }
            }
            journal::clear(&self.store)?;
        }
        for folder in &self.emptied_folders {
            // One that has gained a file stays.
            std::fs::remove_dir(self.store.path(folder)?).ok();
        }
        Ok(None)
    }

    /// Undoes `tried` from the last to the first, so that cuts are restored before copies go. It stops
    /// at a file that somebody has changed since, as what was cut from that may be in no other.
    fn roll_back(&self, tried: &[Change], originals: &[Content]) -> Result<()> {
        journal::clear(&self.store)?;
        for (Change { path, after, .. }, original) in tried.iter().zip(originals).rev() {
            let is_undone = self.store.read_bytes(path)? == *original
                || journal::swap(&self.store, path, after.as_deref(), original.as_deref())?;
            if !is_undone {
                break;
            }
        }
        Ok(())
    }
}

fn changed_meanwhile(store: &Store, path: &str) -> Error {
    Error::new(format!(
        "{} was edited while it was being updated, so nothing changed",
        store.label(path)
    ))
    .hint("run the command again")
}
