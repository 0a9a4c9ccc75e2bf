//! What the fake GitHub knows, and what people can do to it.

use std::collections::BTreeMap;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};

use super::Fault;
use crate::support::Project;

/// Has write access, and owns the token. Of all others, only `maintainer` has it too.
pub const OWNER: &str = "o";

#[derive(Clone, Default)]
pub struct Issue {
    pub title: String,
    pub body: String,
    pub author: String,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub blocked_by: usize,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub closed: Option<Timestamp>,
    pub comments: Vec<Note>,
    pub events: Vec<Note>,
    pub edits: Vec<Note>,
    pub pull: Option<Pull>,
}

#[derive(Clone, Default)]
pub struct Pull {
    pub branch: String,
    pub from_fork: bool,
    pub draft: bool,
    pub merged: bool,
    pub reviews: Vec<Note>,
    pub line_comments: Vec<Note>,
}

/// Something that somebody did: a comment, an event, an edit or a review.
#[derive(Clone, Debug)]
pub struct Note {
    pub id: u64,
    pub by: String,
    pub at: Timestamp,
    /// An event's name, or a review's state.
    pub kind: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reporter {
    Run,
    Status,
    Suite,
}

pub struct Exchange {
    pub at: Instant,
    /// The method and the path: `POST /repos/o/r/pulls`.
    pub line: String,
    pub status: u16,
}

/// Is given a request's method and path.
type Saboteur = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

pub struct World {
    pub issues: BTreeMap<u64, Issue>,
    pub labels: Vec<String>,
    /// The commit, who reports on it, and the conclusion or state.
    pub checks: Vec<(String, Reporter, &'static str)>,
    /// Who the token acts as. An App's name ends in `[bot]`.
    pub viewer: &'static str,
    pub exchanges: Vec<Exchange>,
    pub saboteur: Saboteur,
    pub(super) remote: Project,
    pub(super) api: String,
    last_id: u64,
    last_time: Timestamp,
}

impl World {
    pub(super) fn new(remote: Project, api: String) -> Self {
        Self {
            issues: BTreeMap::new(),
            labels: Vec::new(),
            checks: Vec::new(),
            viewer: OWNER,
            exchanges: Vec::new(),
            saboteur: Box::new(|_| None),
            remote,
            api,
            last_id: 0,
            last_time: Timestamp::from_second(Timestamp::now().as_second()).unwrap(),
        }
    }

    /// Each change has a second of its own, so that tests need not wait for one to pass.
    pub(super) fn tick(&mut self) -> Timestamp {
        self.last_time += SignedDuration::from_secs(1);
        self.last_time
    }

    fn note(&mut self, number: u64, by: &str, kind: &str, text: &str) -> Note {
        self.last_id += 1;
        let at = self.tick();
        self.issue(number).updated = at;
        Note { id: self.last_id, by: by.into(), at, kind: kind.into(), text: text.into() }
    }

    pub fn issue(&mut self, number: u64) -> &mut Issue {
        self.issues.get_mut(&number).unwrap()
    }

    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.issue(number).pull.as_mut().unwrap()
    }

    pub fn pulls(&self) -> Vec<u64> {
        self.issues.iter().filter(|(_, it)| it.pull.is_some()).map(|(number, _)| *number).collect()
    }

    /// Opens an issue. Its author adds the labels, as an issue form does.
    pub fn open(&mut self, by: &str, title: &str, body: &str, labels: &[&str]) -> u64 {
        let (number, created) = (self.issues.len() as u64 + 1, self.tick());
        let (title, body, author) = (title.into(), body.into(), by.into());
        let issue = Issue { title, body, author, created, updated: created, ..Issue::default() };
        self.issues.insert(number, issue);
        labels.iter().for_each(|label| self.label(number, by, label));
        number
    }

    pub fn open_pull(&mut self, by: &str, title: &str, body: &str, branch: &str) -> u64 {
        let number = self.open(by, title, body, &[]);
        self.issue(number).pull = Some(Pull { branch: branch.into(), ..Pull::default() });
        number
    }

    pub fn event(&mut self, number: u64, by: &str, kind: &str, text: &str) {
        let event = self.note(number, by, kind, text);
        self.issue(number).events.push(event);
    }

    pub fn label(&mut self, number: u64, by: &str, label: &str) {
        if !self.issue(number).labels.iter().any(|its| its == label) {
            self.issue(number).labels.push(label.into());
            self.event(number, by, "labeled", label);
        }
    }

    pub fn unlabel(&mut self, number: u64, by: &str, label: &str) {
        self.issue(number).labels.retain(|its| its != label);
        self.event(number, by, "unlabeled", label);
    }

    /// Takes the `squad` label off and adds it again.
    pub fn relabel(&mut self, number: u64, by: &str) {
        self.unlabel(number, by, "squad");
        self.label(number, by, "squad");
    }

    pub fn comment(&mut self, number: u64, by: &str, text: &str) -> Note {
        let comment = self.note(number, by, "", text);
        self.issue(number).comments.push(comment.clone());
        comment
    }

    pub fn edit(&mut self, number: u64, by: &str, body: &str) {
        let edit = self.note(number, by, "", "");
        self.issue(number).edits.push(edit);
        self.issue(number).body = body.into();
    }

    pub fn close(&mut self, number: u64) {
        let now = self.tick();
        (self.issue(number).closed, self.issue(number).updated) = (Some(now), now);
    }

    pub fn review(&mut self, number: u64, by: &str, state: &str, text: &str) {
        let review = self.note(number, by, state, text);
        self.pull(number).reviews.push(review);
    }

    pub fn comment_on_line(&mut self, number: u64, by: &str, text: &str) {
        let comment = self.note(number, by, "", text);
        self.pull(number).line_comments.push(comment);
    }

    pub fn mark_ready(&mut self, number: u64, by: &str) {
        self.pull(number).draft = false;
        self.event(number, by, "ready_for_review", "");
    }

    pub fn check_run(&mut self, number: u64, conclusion: &'static str) {
        self.check(number, Reporter::Run, conclusion);
    }

    pub fn commit_status(&mut self, number: u64, state: &'static str) {
        self.check(number, Reporter::Status, state);
    }

    pub fn check_suite(&mut self, number: u64, conclusion: &'static str) {
        self.check(number, Reporter::Suite, conclusion);
    }

    fn check(&mut self, number: u64, reporter: Reporter, result: &'static str) {
        let branch = self.pull(number).branch.clone();
        self.checks.push((self.tips()[&branch].clone(), reporter, result));
    }

    /// The commit of each branch.
    pub(super) fn tips(&self) -> BTreeMap<String, String> {
        let format = "--format=%(refname:lstrip=2) %(objectname)";
        let listing = self.remote.git(["for-each-ref", format, "refs/heads"]);
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(branch, commit)| (branch.into(), commit.into())).collect()
    }

    /// The texts of the comments that hold `text`.
    pub fn comments_with(&self, number: u64, text: &str) -> Vec<String> {
        let all = self.issues[&number].comments.iter().map(|comment| comment.text.clone());
        all.filter(|comment| comment.contains(text)).collect()
    }

    /// The requests, since `exchanges` was cleared, that could change something.
    pub fn writes(&self) -> Vec<&Exchange> {
        let is_read = |line: &str| line.starts_with("GET") || line.ends_with("/graphql");
        self.exchanges.iter().filter(|exchange| !is_read(&exchange.line)).collect()
    }

    /// The requests, since `exchanges` was cleared, that count against the rate limit.
    pub fn charged(&self) -> Vec<String> {
        let charged = self.exchanges.iter().filter(|exchange| exchange.status != 304);
        charged.map(|exchange| exchange.line.clone()).collect()
    }
}
