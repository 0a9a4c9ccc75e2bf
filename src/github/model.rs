//! The parts of GitHub's answers that we read. A user is `None` once the account is deleted.

use std::time::Instant;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone, Deserialize)]
pub struct Repository {
    pub full_name: String,
    pub default_branch: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type", alias = "__typename")]
    pub kind: String,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot"
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Label {
    pub name: String,
}

impl Label {
    /// GitHub compares labels without case.
    pub fn is(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    state: String,
    pub user: Option<User>,
    pub labels: Vec<Label>,
    #[serde(default, deserialize_with = "or_default")]
    pub assignees: Vec<User>,
    /// How many there are.
    pub comments: usize,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(default, deserialize_with = "or_default")]
    issue_dependencies_summary: Dependencies,
    pull_request: Option<IgnoredAny>,
    /// When GitHub last said that it is so.
    #[serde(skip, default = "Instant::now")]
    pub read_at: Instant,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Dependencies {
    blocked_by: usize,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    /// GitHub lists pull requests among the issues.
    pub fn is_pull(&self) -> bool {
        self.pull_request.is_some()
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.is(name))
    }

    /// How many open issues it is marked as blocked by.
    pub fn open_blockers(&self) -> usize {
        self.issue_dependencies_summary.blocked_by
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub user: Option<User>,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    pub html_url: String,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Deserialize)]
pub struct IssueEvent {
    pub id: u64,
    /// `labeled`, `renamed`, `unassigned` and so on.
    pub event: String,
    pub actor: Option<User>,
    pub label: Option<Label>,
    pub created_at: Timestamp,
}

impl IssueEvent {
    pub fn is_about(&self, event: &str, label: &str) -> bool {
        self.event == event && self.label.as_ref().is_some_and(|its| its.is(label))
    }
}

/// A change to an issue's body.
#[derive(Debug, Clone, Deserialize)]
pub struct Edit {
    #[serde(rename = "editedAt")]
    pub at: Timestamp,
    pub editor: Option<User>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub(super) node_id: String,
    pub title: String,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    pub html_url: String,
    #[serde(default)]
    pub draft: bool,
    pub labels: Vec<Label>,
    pub head: Branch,
    pub base: Branch,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub merged_at: Option<Timestamp>,
}

impl Pull {
    /// The name of its branch, unless that is in a fork, where anyone can choose any name.
    pub fn own_branch(&self) -> Option<&str> {
        let (head, base) = self.head.repo.as_ref().zip(self.base.repo.as_ref())?;
        (head.full_name == base.full_name).then_some(&self.head.name)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    repo: Option<Home>,
}

#[derive(Debug, Clone, Deserialize)]
struct Home {
    full_name: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Review {
    pub id: u64,
    pub user: Option<User>,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `DISMISSED` or `PENDING`.
    pub state: String,
}

/// A comment on a line of a pull request.
#[derive(Debug, Clone, Deserialize)]
pub struct ReviewComment {
    pub id: u64,
    pub pull_request_review_id: Option<u64>,
    pub user: Option<User>,
    pub body: String,
    pub path: String,
    /// `None` for a whole file, and once the line has changed.
    pub line: Option<u64>,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
