//! Long polling that hands out each update once, across restarts.

use std::collections::VecDeque;
use std::path::PathBuf;

use frankenstein::methods::GetUpdatesParams;
use frankenstein::types::AllowedUpdate;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::{Api, Fault};
use crate::chat::saved;
use crate::{Error, Result};

const POLL_SECONDS: u32 = 50;

/// Telegram keeps an update for a day, and after a quiet week it starts again from a random id,
/// which an older offset could hide.
const OFFSET_LIFE: SignedDuration = SignedDuration::from_hours(48);

#[derive(Default, Serialize, Deserialize)]
struct Offset {
    next: i64,
    saved: Timestamp,
}

pub struct Updates {
    file: PathBuf,
    offset: Offset,
    /// Still JSON, so that one update of an unknown shape cannot block the others.
    fetched: VecDeque<Value>,
}

impl Updates {
    pub fn open(file: PathBuf) -> Result<Self> {
        Ok(Self { offset: saved::load(&file)?, file, fetched: VecDeque::new() })
    }

    /// Waits for more updates, up to the length of one poll.
    pub fn fetch(&mut self, api: &Api) -> Result<(), Fault> {
        let fresh = Timestamp::now().duration_since(self.offset.saved) < OFFSET_LIFE;
        let offset = fresh.then_some(self.offset.next);
        let params = GetUpdatesParams::builder()
            .maybe_offset(offset)
            .timeout(POLL_SECONDS)
            .allowed_updates(vec![AllowedUpdate::Message, AllowedUpdate::CallbackQuery])
            .build();
        self.fetched = api.ask("getUpdates", &params)?;
        self.fetched.retain(|update| update["update_id"].as_i64() >= offset);
        Ok(())
    }

    /// The next update, marked as handled first: a crash may lose a request, but never repeats one.
    pub fn take(&mut self) -> Result<Option<Value>> {
        let Some(update) = self.fetched.pop_front() else { return Ok(None) };
        let id = update["update_id"]
            .as_i64()
            .ok_or_else(|| Error::new("Telegram sent an update with no id"))?;
        self.offset = Offset { next: id.saturating_add(1), saved: Timestamp::now() };
        saved::save(&self.file, &self.offset)?;
        Ok(Some(update))
    }
}
