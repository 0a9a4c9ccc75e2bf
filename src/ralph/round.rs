//! One pass over the backlog: triage, and the board. Issues stream through a page at a time.

use std::cell::Cell;
use std::collections::HashMap;

use super::board::{self, Board, Card, State};
use super::claim::Subject;
use super::handover::Handover;
use super::labels::{self, INTAKE, Owner};
use super::task::issue_of;
use super::trust::People;
use super::{Report, Watcher};
use crate::github::{Client, Issue, Pull};
use crate::route::Router;
use crate::team::Team;
use crate::{Error, Result};

/// This many faults in a row are about GitHub or this machine, not about one issue.
const MAX_FAULTS: u32 = 3;

pub(super) struct Round<'a> {
    pub watcher: &'a Watcher,
    pub client: &'a Client,
    pub team: &'a Team,
    pub people: People<'a>,
    faults: Cell<u32>,
}

/// An issue that may have work for an agent.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub number: u64,
    /// Our open pull request for it.
    pub pull: Option<u64>,
    /// Where it is on the board.
    pub state: State,
    priority: usize,
}

impl<'a> Round<'a> {
    pub fn new(watcher: &'a Watcher, team: &'a Team) -> Self {
        let client = &watcher.client;
        Self { watcher, client, team, people: People::new(client), faults: Cell::new(0) }
    }

    pub fn survey(&self) -> Result<(Board, Vec<Candidate>)> {
        let settings = &self.watcher.settings;
        let (mut router, mut handover) = (None, Handover::new(self)?);
        let mut board = Board::new(self.client.repo().to_string());
        if !settings.dry_run {
            self.tolerate("labels", self.create_labels())?;
        }
        let pulls = self.survey_pulls(&mut board)?;
        let mut candidates = Vec::new();
        for issue in self.client.open_issues((!settings.all).then_some(INTAKE)) {
            if self.watcher.is_stopping() {
                break;
            }
            let mut issue = issue?;
            let (state, note) = self.settle(&mut issue, &mut router, &mut handover)?;
            let (number, pull) = (issue.number, pulls.get(&issue.number));
            let (state, note) = match pull.filter(|_| state != State::Blocked) {
                Some((pull, _)) => (State::InProgress, Some(format!("pull request #{pull}"))),
                None => (state, note),
            };
            board.add(state, Card::of_issue(&issue, self.team, note));
            if settings.execution.is_some()
                && state != State::Blocked
                && pull.is_none_or(|&(_, is_ours)| is_ours)
                && Owner::of(&issue, self.team).and_then(Owner::agent).is_some()
            {
                let (pull, priority) = (pull.map(|&(pull, _)| pull), labels::priority(&issue));
                candidates.push(Candidate { number, pull, state, priority });
            }
        }
        // What has been started is finished before more is.
        candidates.sort_by_key(|it| (it.pull.is_none(), it.priority, it.number));
        Ok((board, candidates))
    }

    /// Triages and assigns an issue as it needs, and says where it then stands. The router reads
    /// all of the team's memory, so it is made only once an issue needs it.
    fn settle(
        &self,
        issue: &mut Issue,
        router: &mut Option<Router>,
        handover: &mut Handover<'_>,
    ) -> Result<(State, Option<String>)> {
        let triaged = match (Owner::of(issue, self.team), router) {
            (Some(_), _) => Ok(()),
            (None, Some(router)) => self.triage(router, issue),
            (None, none) => self.triage(
                none.insert(Router::new(&self.watcher.ws.store, self.team)?.indexed()),
                issue,
            ),
        };
        let obstacle = triaged.and_then(|()| handover.assign(issue));
        Ok(match self.tolerate(Subject::Issue(issue.number), obstacle)?.flatten() {
            Some(obstacle) => (State::Blocked, Some(obstacle)),
            None => board::place_issue(issue, self.team),
        })
    }

    /// For each issue that has one, its open pull request and whether that is ours.
    fn survey_pulls(&self, board: &mut Board) -> Result<HashMap<u64, (u64, bool)>> {
        let mut by_issue = HashMap::new();
        for pull in self.client.open_pulls() {
            let pull = pull?;
            if !board::is_the_teams(&pull) {
                continue;
            }
            let placed = self.tolerate(format!("#{}", pull.number), self.place(&pull));
            // Triage goes on with a token that cannot read checks.
            self.faults.set(0);
            let unread = (State::CiNotRun, Some("its checks could not be read".into()));
            let (state, note) = placed?.unwrap_or(unread);
            board.add(state, Card::of_pull(&pull, note));
            // Squad names its branches `squad/12-title`.
            let by_squad =
                || pull.own_branch()?.strip_prefix("squad/")?.split_once('-')?.0.parse().ok();
            if let Some(issue) = issue_of(&pull).or_else(by_squad) {
                by_issue.insert(issue, (pull.number, issue_of(&pull).is_some()));
            }
        }
        Ok(by_issue)
    }

    fn place(&self, pull: &Pull) -> Result<(State, Option<String>)> {
        let (ci, reviews) = (self.client.ci(&pull.head.sha)?, self.client.reviews(pull.number)?);
        Ok(board::place_pull(pull, &ci, &reviews))
    }

    /// Reports a fault with one subject, so that the round can go on to the next.
    pub fn tolerate<T>(
        &self,
        subject: impl std::fmt::Display,
        outcome: Result<T>,
    ) -> Result<Option<T>> {
        self.faults.set(if outcome.is_ok() { 0 } else { self.faults.get() + 1 });
        match outcome.map_err(|error: Error| error.during(subject)) {
            Ok(value) => Ok(Some(value)),
            Err(error) if self.faults.get() >= MAX_FAULTS || self.client.bad_token().is_some() => {
                Err(error)
            }
            Err(error) => {
                self.watcher.report(Report::Fault(error));
                Ok(None)
            }
        }
    }
}
