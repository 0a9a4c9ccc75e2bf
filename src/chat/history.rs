//! What a member is told of the past: this conversation, within a budget, and the last days' work.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Place, saved};
use crate::rank::tokens;
use crate::store::Store;
use crate::{Result, secrets, text};

const TURN_BYTES: usize = 3_000;
const SUMMARY_BYTES: usize = 2_000;
const LOG_AGE: SignedDuration = SignedDuration::from_hours(72);
const LOGS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    summary: String,
    turns: Vec<String>,
}

fn file(folder: &Path, place: Place) -> PathBuf {
    folder.join(format!("history_{place}.json"))
}

impl History {
    pub fn load(folder: &Path, place: Place) -> Result<Self> {
        saved::load(&file(folder, place))
    }

    pub fn save(&self, folder: &Path, place: Place) -> Result<()> {
        saved::save(&file(folder, place), self)
    }

    pub fn add(&mut self, speaker: &str, said: &str) {
        self.turns
            .push(format!("{speaker}: {}", text::abridge(&secrets::redact(said), TURN_BYTES)));
    }

    pub fn text(&self) -> String {
        self.with_turns(&self.turns)
    }

    fn with_turns(&self, turns: &[String]) -> String {
        let summary = (!self.summary.is_empty())
            .then(|| format!("Summary of what came before: {}", self.summary));
        summary.iter().chain(turns).map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }

    /// Once the turns pass `budget` tokens, replaces the older ones with what `summarise` makes of
    /// them. Half the budget is freed, so that this is seldom. Without a summary, their start and
    /// end are kept.
    pub fn shorten(&mut self, budget: usize, summarise: impl FnOnce(&str) -> Option<String>) {
        let sizes: Vec<usize> = self.turns.iter().map(|turn| tokens::estimate(turn)).collect();
        let mut left: usize = sizes.iter().sum();
        if left <= budget {
            return;
        }
        let over = |size: &&usize| {
            let over = left > budget / 2;
            left -= **size;
            over
        };
        let count = sizes.iter().take_while(over).count();
        let older = self.with_turns(&self.turns[..count]);
        self.summary =
            text::abridge(&summarise(&older).unwrap_or(older), SUMMARY_BYTES).into_owned();
        self.turns.drain(..count);
    }
}

/// A line for each of the newest logs. Their names begin with their dates.
pub fn recent_logs(store: &Store, now: Timestamp) -> Result<String> {
    let (since, until) = ((now - LOG_AGE).strftime("%F").to_string(), "9999");
    let logs = store.list("log")?;
    let recent = logs
        .iter()
        .rev()
        .filter(|log| log.is_markdown() && (since.as_str()..until).contains(&log.name()));
    let mut lines = Vec::new();
    for log in recent.take(LOGS) {
        let content = store.read(&log.path)?.unwrap_or_default();
        let title = text::headline(text::front_matter(&content).1, 140);
        lines.push(format!("{}: {}", store.label(&log.path), title.trim_start_matches(['#', ' '])));
    }
    Ok(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_conversation_stays_bounded_even_when_no_summary_can_be_had() {
        let (mut history, mut attempts) = (History::default(), 0);
        for turn in 0..300 {
            history.add("Ann", &format!("turn {turn}: {}", "some more words ".repeat(10)));
            history.shorten(400, |_| {
                attempts += 1;
                None
            });
            assert!(tokens::estimate(&history.text()) < 1_200);
        }
        assert!(history.text().contains("turn 299"));
        assert!((20..100).contains(&attempts), "{attempts} summaries");
    }

    #[test]
    fn a_summary_is_made_from_the_last_one_and_the_oldest_turns() {
        let mut history = History { summary: "we chose blue".into(), turns: Vec::new() };
        history.add("Ann", &"old ".repeat(200));
        history.add("Ann", "new");
        history.shorten(100, |older| {
            assert!(
                older.contains("we chose blue") && older.contains("old") && !older.contains("new")
            );
            Some("blue, and old".into())
        });
        assert_eq!(history.text(), "Summary of what came before: blue, and old\n\nAnn: new");
    }
}
