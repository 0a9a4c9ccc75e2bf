//! Issues and the team's pull requests, by state.

use std::collections::BTreeMap;

use serde::Serialize;

use super::labels::{self, INTAKE, Owner};
use crate::github::{Ci, Issue, Outcome, Pull, Review};
use crate::team::Team;
use crate::text;

/// A column counts all its cards and keeps this many, so a board's size is fixed.
const MAX_CARDS: usize = 100;
const MAX_TITLE: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Untriaged,
    Assigned,
    Blocked,
    InProgress,
    Draft,
    CiFailing,
    ChangesRequested,
    CiNotRun,
    Ready,
}

impl State {
    const ALL: [Self; 9] = [
        Self::Untriaged,
        Self::Assigned,
        Self::Blocked,
        Self::InProgress,
        Self::Draft,
        Self::CiFailing,
        Self::ChangesRequested,
        Self::CiNotRun,
        Self::Ready,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Untriaged => "Untriaged",
            Self::Assigned => "Assigned",
            Self::Blocked => "Blocked",
            Self::InProgress => "In progress",
            Self::Draft => "Draft",
            Self::CiFailing => "CI failing",
            Self::ChangesRequested => "Changes requested",
            Self::CiNotRun => "CI not run",
            Self::Ready => "Ready",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Card {
    pub number: u64,
    /// Whether it is a pull request.
    pub pull: bool,
    pub title: String,
    pub member: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Column {
    pub state: State,
    pub count: usize,
    /// The oldest of them.
    pub cards: Vec<Card>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Board {
    pub repo: String,
    /// One for each state, in order.
    pub columns: Vec<Column>,
}

impl Board {
    pub(super) fn new(repo: impl Into<String>) -> Self {
        let columns = State::ALL.map(|state| Column { state, count: 0, cards: Vec::new() });
        Self { repo: repo.into(), columns: columns.into() }
    }

    /// The columns that hold anything.
    pub fn filled(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.count > 0)
    }

    /// The repository, and how much is in each state.
    pub fn summary(&self) -> String {
        let count = |column: &Column| format!("{} {}", column.state.title(), column.count);
        let counts: Vec<_> = self.filled().map(count).collect();
        let nothing = "nothing to do; label an issue `squad` to hand it to the team";
        format!(
            "{}: {}",
            self.repo,
            if counts.is_empty() { nothing.into() } else { counts.join(", ") }
        )
    }

    pub(super) fn add(&mut self, state: State, card: Card) {
        let column = &mut self.columns[state as usize];
        column.count += 1;
        if column.cards.len() < MAX_CARDS {
            column.cards.push(card);
        }
    }

    /// Moves a card that was added under `from`.
    pub(super) fn shift(&mut self, from: State, to: State, card: Card) {
        let column = &mut self.columns[from as usize];
        column.count -= 1;
        column.cards.retain(|other| other.number != card.number);
        self.add(to, card);
    }

    /// Adds to the note of a card, if the card is kept.
    pub(super) fn remark(&mut self, number: u64, remark: &str) {
        let mut cards = self.columns.iter_mut().flat_map(|column| &mut column.cards);
        if let Some(Card { note, .. }) = cards.find(|card| card.number == number) {
            *note = Some(note.take().map_or(remark.into(), |note| format!("{note}; {remark}")));
        }
    }
}

impl Card {
    /// `#7`, or `PR #7`.
    pub fn reference(&self) -> String {
        format!("{}#{}", if self.pull { "PR " } else { "" }, self.number)
    }

    pub(super) fn of_issue(issue: &Issue, team: &Team, note: Option<String>) -> Self {
        let member = Owner::of(issue, team).map(Owner::id);
        let title = text::headline(&issue.title, MAX_TITLE);
        Self { number: issue.number, pull: false, title, member, note }
    }

    pub(super) fn of_pull(pull: &Pull, note: Option<String>) -> Self {
        let title = text::headline(&pull.title, MAX_TITLE);
        Self { number: pull.number, pull: true, title, member: None, note }
    }
}

/// An issue's state and its reason, from what the list of issues shows.
pub(super) fn place_issue(issue: &Issue, team: &Team) -> (State, Option<String>) {
    let Some(owner) = Owner::of(issue, team) else { return (State::Untriaged, None) };
    match (labels::blocker(issue, owner), issue.assignees.first()) {
        (Some(reason), _) => (State::Blocked, Some(reason)),
        (None, Some(user)) => (State::InProgress, Some(format!("with {}", user.login))),
        (None, None) => (State::Assigned, None),
    }
}

pub(super) fn is_the_teams(pull: &Pull) -> bool {
    pull.own_branch().is_some_and(|branch| branch.starts_with("squad/"))
        || (pull.labels.iter())
            .any(|label| label.is(INTAKE) || label.name.to_lowercase().starts_with("squad:"))
}

/// A pull request's state and its reason. Only checks that ran and passed make one ready.
pub(super) fn place_pull(pull: &Pull, ci: &Ci, reviews: &[Review]) -> (State, Option<String>) {
    let listed = |names: Vec<&str>| {
        Some(text::headline(&names.join(", "), MAX_TITLE)).filter(|names| !names.is_empty())
    };
    let checks = listed(ci.with(ci.outcome()).map(|check| check.name.as_str()).collect());
    // A reviewer's latest verdict stands, and a plain comment is no verdict.
    let verdicts: BTreeMap<&str, &str> = (reviews.iter())
        .filter(|review| !matches!(review.state.as_str(), "COMMENTED" | "PENDING"))
        .filter_map(|review| Some((review.user.as_ref()?.login.as_str(), review.state.as_str())))
        .collect();
    let who = |verdict: &str| {
        listed(verdicts.iter().filter(|(_, its)| **its == verdict).map(|(who, _)| *who).collect())
    };
    match (ci.outcome(), who("CHANGES_REQUESTED")) {
        _ if pull.draft => (State::Draft, None),
        (Outcome::Failed, _) => (State::CiFailing, checks),
        (_, Some(who)) => (State::ChangesRequested, Some(format!("by {who}"))),
        (Outcome::Silent, None) => (State::CiNotRun, None),
        (Outcome::Held, None) => (State::CiNotRun, checks),
        (Outcome::Running, None) => (State::InProgress, Some("CI is running".into())),
        (Outcome::Passed, None) => {
            let approval = who("APPROVED").map(|who| format!("approved by {who}"));
            (State::Ready, Some(approval.unwrap_or_else(|| "awaits review".into())))
        }
    }
}
