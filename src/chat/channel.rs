//! What the chat needs from a way of exchanging messages.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Several threads use a channel at once: one waits for messages while others send.
pub trait Channel: Sync {
    /// Tells apart the conversations that are stored for each channel. It is valid as a file name.
    fn name(&self) -> &str;

    /// Waits for the next message. `None` means that there will be no more.
    fn receive(&self) -> Result<Option<Incoming>>;

    fn send(&self, place: Place, message: &Outgoing) -> Result<()>;

    /// A place of its own for a request, where the channel has such places.
    fn open_topic(&self, within: Place, _title: &str) -> Place {
        within
    }

    /// Shows for a few seconds that an answer is on its way.
    fn show_typing(&self, _place: Place) {}

    /// Offers commands, by name and description, in the channel's own menu.
    fn offer(&self, _commands: &[(String, String)]) {}
}

/// A conversation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub chat: i64,
    pub topic: Option<i32>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.chat, self.topic.unwrap_or(0))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Incoming {
    pub place: Place,
    /// Who sent it, as it is recorded with an approval.
    pub sender: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Said {
        text: String,
        photo: Option<PathBuf>,
    },
    /// Said in a group, and not to us. It counts only as the answer to a question of ours.
    Overheard(String),
    /// The `data` of a [`Button`].
    Pressed(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outgoing {
    /// A member's emoji and name.
    pub speaker: Option<String>,
    pub markdown: String,
    pub photos: Vec<Photo>,
    pub buttons: Vec<Button>,
    /// Whether it tells of a request or a run that failed.
    pub failed: bool,
}

impl Outgoing {
    pub fn plain(markdown: impl Into<String>) -> Self {
        Self { markdown: markdown.into(), ..Self::default() }
    }

    pub fn fault(error: &Error) -> Self {
        Self { failed: true, ..Self::plain(format!("⚠ {}", error.with_hints())) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Photo {
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Button {
    pub label: &'static str,
    /// At most 64 bytes.
    pub data: String,
    /// What to type instead, on a channel that has no buttons.
    pub command: String,
}
