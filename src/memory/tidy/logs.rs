//! Rolls the run logs of each past month up into one file. None is deleted without being copied.
//!
//! A roll-up is named after what it holds and is never edited, so two branches that roll up the same
//! month write the same file and merge cleanly.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Skipped;
use crate::Result;
use crate::memory::entry::{Date, EntryId};
use crate::memory::place::LOG_FOLDERS;
use crate::store::Item;
use crate::store::transaction::Transaction;

/// A busy month takes several files, each well within what can be read back.
const LONGEST: usize = 8 << 20;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RollUp {
    pub path: String,
    /// How many files it replaces.
    pub logs: usize,
}

#[derive(Default)]
pub struct Month {
    path: String,
    sources: Vec<String>,
    text: String,
}

/// A log's age comes from its name. The time on a file is only that of the last checkout.
pub fn old_months(files: &Transaction, now: Timestamp, days: u16) -> Result<Vec<Month>> {
    let first_kept =
        Date::at(now - SignedDuration::from_hours(24 * i64::from(days))).day.first_of_month();
    let mut months = Vec::new();
    for folder in LOG_FOLDERS {
        let mut by_month: BTreeMap<_, Vec<Item>> = BTreeMap::new();
        for item in files.store().list(folder)?.into_iter().filter(Item::is_markdown) {
            if let Some(date) = Date::within(item.name()).filter(|date| date.day < first_kept) {
                by_month.entry(date.day.first_of_month()).or_default().push(item);
            }
        }
        for (first_day, items) in by_month {
            let mut parts: Vec<Month> = Vec::new();
            for item in items {
                let Some(log) = files.read(&item.path)? else { continue };
                if parts.last().is_none_or(|part| part.text.len() + log.len() > LONGEST) {
                    parts.push(Month::default());
                }
                if let Some(part) = parts.last_mut() {
                    part.text.extend([
                        "<!-- ",
                        item.name(),
                        " -->\n",
                        &log,
                        if log.ends_with('\n') { "\n" } else { "\n\n" },
                    ]);
                    part.sources.push(item.path);
                }
            }
            for part in parts {
                let hash = EntryId::of(part.text.lines()).to_string();
                let path =
                    format!("{folder}/archive/{}-{}.md", first_day.strftime("%Y-%m"), &hash[4..]);
                months.push(Month { path, ..part });
            }
        }
    }
    Ok(months)
}

impl Month {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.sources.iter().chain([&self.path]).cloned()
    }

    /// Whether a log that Git keeps would move to a file that it ignores.
    pub fn would_leave_git(&self, ignored: &FxHashSet<String>) -> bool {
        ignored.contains(&self.path) && !self.sources.iter().all(|log| ignored.contains(log))
    }

    pub fn skipped(self) -> Skipped {
        Skipped {
            path: self.path,
            reason: "Git would ignore this roll-up of logs that it keeps now".into(),
        }
    }

    pub fn stage(self, files: &mut Transaction) -> Result<RollUp> {
        files.write_moved(&self.path, &self.text)?;
        self.sources.iter().try_for_each(|log| files.remove(log))?;
        Ok(RollUp { path: self.path, logs: self.sources.len() })
    }
}
