//! Removes from the team's files what [`super::private`] finds.

use rustc_hash::FxHashSet;

use super::{Finding, describe, is_text, private};
use crate::Result;
use crate::memory::entry::{Document, Entry, EntryId};
use crate::memory::load::Memory;
use crate::memory::place::{Place, Scope};
use crate::store::Store;

/// Removes secrets, e-mail addresses and home paths from every text file, and says where they were.
pub fn scrub(store: &Store, dry_run: bool) -> Result<Vec<Finding>> {
    store.transact_or_preview(dry_run, |files| {
        let memory = Memory::read(Scope::All.places(store)?, |path| files.read(path))?;
        let replaced: FxHashSet<EntryId> = memory.successors().into_keys().collect();
        drop(memory);
        // An id that came from an entry's words must outlive them, or the rule would stand again.
        let keep_id = |entry: Entry<'_>| {
            let is_at_risk = entry.stored_id().is_none() && replaced.contains(&entry.id());
            (is_at_risk && !private::find(entry.text()).is_empty()).then(|| entry.marks())
        };

        let mut findings = Vec::new();
        for file in store.walk("")? {
            if !files.read_bytes(&file.path)?.is_some_and(|bytes| is_text(&file.path, &bytes)) {
                continue;
            }
            let mut text = files.read(&file.path)?.unwrap_or_default();
            let found = private::find(&text);
            if found.is_empty() {
                continue;
            }
            findings.extend(describe(&file.path, &text, &found));
            if let Some(place) = Place::of(&file.path).filter(|_| !replaced.is_empty()) {
                let old = Document::parse(place, text);
                text = old.remarked(keep_id).unwrap_or(old).text().to_owned();
            }
            files.write_moved(&file.path, &private::scrub(&text, &private::find(&text)))?;
        }
        Ok(findings)
    })
}
