//! The one-line comment in which we keep what an entry's own words do not say.
//!
//! ```text
//! ### 2026-03-04T09:15:00Z: Round prices late
//! <!-- squad entry id=3f9a1c2b7d40 pin=yes supersedes=91be07c2aa15 -->
//! ```
//!
//! It goes under the heading because Squad cuts its files just above headings. A note has no
//! heading, so its comment goes above it.

use super::{Date, EntryId};
use crate::RunId;

pub const INDEX_START: &str = "<!-- squad index -->";
pub const INDEX_OPENING: &str = "Older entries are in ";
pub const INDEX_END: &str = "<!-- squad end of index -->";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Entry,
    Note,
    IndexStart,
    IndexEnd,
}

impl Form {
    pub fn of(line: &str) -> Option<Self> {
        let line = line.trim_end();
        match line.strip_prefix("<!-- squad ")?.strip_suffix("-->")?.split_once(' ')?.0 {
            "entry" => Some(Self::Entry),
            "note" => Some(Self::Note),
            _ if line == INDEX_START => Some(Self::IndexStart),
            _ if line == INDEX_END => Some(Self::IndexEnd),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Marks {
    pub id: Option<EntryId>,
    /// For an entry that gives no date itself.
    pub date: Option<Date>,
    /// Overrides what the title and the fields say.
    pub pin: Option<bool>,
    pub supersedes: Vec<EntryId>,
    pub run: Option<RunId>,
    /// Words that this version cannot read. They are written back as they were.
    pub unknown: Vec<String>,
}

impl Marks {
    pub fn parse(line: &str) -> Self {
        let mut marks = Self::default();
        for word in line.trim_end().trim_end_matches("-->").split_ascii_whitespace().skip(3) {
            if marks.read(word).is_none() {
                marks.unknown.push(word.to_owned());
            }
        }
        marks
    }

    fn read(&mut self, word: &str) -> Option<()> {
        match word.split_once('=')? {
            ("id", id) => self.id = Some(id.parse().ok()?),
            ("date", date) => self.date = Some(Date::within(date)?),
            ("pin", answer) => self.pin = Some(super::fields::yes_or_no(answer)?),
            ("supersedes", id) => self.supersedes.push(id.parse().ok()?),
            ("run", run) => self.run = Some(run.parse().ok()?),
            _ => return None,
        }
        Some(())
    }

    /// The comment, without a line end.
    pub fn line(&self, has_heading: bool) -> String {
        let mut words = vec![if has_heading { "entry" } else { "note" }.to_owned()];
        words.extend(self.id.map(|id| format!("id={id}")));
        words.extend(self.date.map(|date| format!("date={:.0}", date.at)));
        words.extend(self.pin.map(|pin| format!("pin={}", if pin { "yes" } else { "no" })));
        words.extend(self.supersedes.iter().map(|id| format!("supersedes={id}")));
        words.extend(self.run.as_ref().map(|run| format!("run={run}")));
        words.extend(self.unknown.iter().cloned());
        format!("<!-- squad {} -->", words.join(" "))
    }
}
