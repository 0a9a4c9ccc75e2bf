//! How large the files that every agent reads may be, and how large they are.

use serde::Serialize;

use super::place::{Place, Scope, Shelf};
use crate::config::{Config, keys};
use crate::{MemberId, Result, Workspace};

/// In bytes of UTF-8.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    decisions: usize,
    history: usize,
}

impl Limits {
    pub fn new(config: &Config) -> Result<Self> {
        let bytes =
            |key| config.get(key).map(|kib: std::num::NonZeroU16| usize::from(kib.get()) * 1024);
        Ok(Self {
            decisions: bytes(&keys::memory::DECISIONS_KIB)?,
            history: bytes(&keys::memory::HISTORY_KIB)?,
        })
    }

    pub fn halved(self) -> Self {
        Self { decisions: self.decisions / 2, history: self.history / 2 }
    }

    /// Only `decisions.md` and the histories of working members have one.
    pub fn of(self, place: &Place) -> Option<usize> {
        let limit = if place.member.is_some() { self.history } else { self.decisions };
        (place.shelf == Shelf::Main && !place.retired).then_some(limit)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Budget {
    /// Relative to the team's folder.
    pub path: String,
    /// Whose history it is.
    pub member: Option<MemberId>,
    pub bytes: usize,
    pub limit: usize,
}

impl Budget {
    pub fn is_over(&self) -> bool {
        self.bytes > self.limit
    }
}

/// A size for reading: "20 KiB", "1.5 KiB".
pub fn kib(bytes: usize) -> String {
    let number = format!("{:.1}", bytes as f64 / 1024.0);
    format!("{} KiB", number.trim_end_matches(".0"))
}

/// `decisions.md` and then each history, against its limit.
pub fn budgets(workspace: &Workspace) -> Result<Vec<Budget>> {
    let limits = Limits::new(&workspace.config)?;
    let mut budgets = Vec::new();
    for place in Scope::All.places(&workspace.store)? {
        if let Some(limit) = limits.of(&place) {
            let bytes = workspace.store.read(&place.path)?.map_or(0, |text| text.len());
            budgets.push(Budget { path: place.path, member: place.member, bytes, limit });
        }
    }
    budgets.sort_by_key(|budget| budget.member.is_some());
    Ok(budgets)
}
