//! What a watcher tells its caller.

use std::fmt;

use serde::Serialize;

use super::board::Board;
use crate::Error;

#[derive(Debug, Clone)]
pub enum Report {
    /// A change on GitHub, or with `dry_run` one that would be made.
    Did(Action),
    /// Why the watcher waits or stops.
    Note(String),
    /// The progress of a run.
    Detail(String),
    /// Something failed, and the watcher goes on.
    Fault(Error),
    /// A round has ended.
    Board(Board),
}

#[derive(Debug, Clone, Serialize)]
pub struct Action {
    /// The issue. The Scribe's work has none.
    pub issue: Option<u64>,
    pub deed: Deed,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    Triaged,
    Assigned,
    Started,
    Opened,
    Revised,
    Asked,
    Stopped,
    Failed,
}

impl Report {
    pub(super) fn did(issue: u64, deed: Deed, text: impl fmt::Display) -> Self {
        Self::Did(Action { issue: Some(issue), deed, text: text.to_string() })
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let issue = self.issue.map(|number| format!("#{number} ")).unwrap_or_default();
        write!(f, "{issue}{}: {}", format!("{:?}", self.deed).to_lowercase(), self.text)
    }
}
