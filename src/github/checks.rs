//! What CI says about a commit, from both check runs and commit statuses.

use serde_json::Value;

use super::Client;
use super::address::escape;
use crate::{Result, text};

const LOG_LINES: usize = 150;

/// In order of precedence: a commit's outcome is the greatest of its checks'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Skipped or neutral, which proves nothing.
    Silent,
    Passed,
    Running,
    /// Cancelled, or waiting for a person's approval.
    Held,
    Failed,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub name: String,
    pub outcome: Outcome,
    /// What it reported, if anything.
    pub summary: String,
    /// Set for a job of GitHub Actions, which has a log.
    job: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct Ci {
    pub checks: Vec<Check>,
}

impl Ci {
    /// `Silent` if there are no checks.
    pub fn outcome(&self) -> Outcome {
        self.checks.iter().map(|check| check.outcome).max().unwrap_or(Outcome::Silent)
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.outcome == outcome)
    }
}

impl Check {
    fn of_run(run: &Value) -> Self {
        let outcome = match (run["status"].as_str(), run["conclusion"].as_str()) {
            (_, Some("success")) => Outcome::Passed,
            (_, Some("neutral" | "skipped")) => Outcome::Silent,
            (_, Some("failure" | "timed_out")) => Outcome::Failed,
            (_, Some(_)) | (Some("waiting"), None) => Outcome::Held,
            (_, None) => Outcome::Running,
        };
        let output = ["title", "summary", "text"].map(|part| run["output"][part].as_str());
        Self {
            name: run["name"].as_str().unwrap_or_default().to_owned(),
            outcome,
            summary: output.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            job: run["id"].as_u64().filter(|_| run["app"]["slug"] == "github-actions"),
        }
    }

    fn of_status(status: &Value) -> Self {
        let outcome = match status["state"].as_str() {
            Some("success") => Outcome::Passed,
            Some("pending") => Outcome::Running,
            _ => Outcome::Failed,
        };
        let field = |name: &str| status[name].as_str().unwrap_or_default().to_owned();
        Self { name: field("context"), outcome, summary: field("description"), job: None }
    }

    /// A workflow that awaits approval, or could not start, has a suite and no runs.
    fn of_suite(suite: &Value) -> Option<Self> {
        let name = match suite["conclusion"].as_str()? {
            "action_required" => "a workflow awaits approval",
            "startup_failure" => "a workflow could not start",
            _ => return None,
        };
        Some(Self { name: name.into(), outcome: Outcome::Held, summary: String::new(), job: None })
    }
}

impl Client {
    pub fn ci(&self, commit: &str) -> Result<Ci> {
        let list = |what: &str, field| {
            let pages = self.list::<Value>(&format!("/commits/{}/{what}", escape(commit)));
            pages.within(field).collect::<Result<Vec<_>>>()
        };
        let mut checks: Vec<_> =
            list("check-runs", "check_runs")?.iter().map(Check::of_run).collect();
        checks.extend(list("status", "statuses")?.iter().map(Check::of_status));
        let mut ci = Ci { checks };
        if ci.outcome() == Outcome::Passed {
            let path = format!("/commits/{}/check-suites?per_page=100", escape(commit));
            let suites: Value = self.get_optional(&path)?.unwrap_or_default();
            let suites = suites["check_suites"].as_array().into_iter().flatten();
            ci.checks.extend(suites.filter_map(Check::of_suite));
        }
        Ok(ci)
    }

    /// The lines of a job's log that lead up to its failure. Logs expire and need a permission of
    /// their own, so there may be none.
    pub fn failure_log(&self, check: &Check) -> Option<String> {
        let log = self.log_tail(&format!("/actions/jobs/{}/logs", check.job?)).ok()??;
        Some(before_failure(&log))
    }
}

fn before_failure(log: &str) -> String {
    let lines: Vec<&str> = log.lines().collect();
    // What follows the last error is the runner tidying up.
    let end = lines.iter().rposition(|line| line.contains("##[error]"));
    let end = end.map_or(lines.len(), |last| last + 1);
    let unstamped = lines[end.saturating_sub(LOG_LINES)..end].iter().map(|line| {
        let stamped = line.split_once(' ').filter(|(at, _)| at.parse::<jiff::Timestamp>().is_ok());
        stamped.map_or(*line, |(_, rest)| rest)
    });
    text::printable(&unstamped.collect::<Vec<_>>().join("\n")).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_checks_that_ran_and_passed_make_a_pass() {
        let outcome = |conclusions: &[Option<&str>]| {
            let run = |end| Check::of_run(&json!({"status": "queued", "conclusion": end}));
            Ci { checks: conclusions.iter().map(run).collect() }.outcome()
        };
        assert_eq!(outcome(&[]), Outcome::Silent);
        assert_eq!(outcome(&[Some("skipped")]), Outcome::Silent);
        assert_eq!(outcome(&[Some("skipped"), Some("success")]), Outcome::Passed);
        assert_eq!(outcome(&[Some("success"), None]), Outcome::Running);
        assert_eq!(outcome(&[Some("success"), Some("action_required")]), Outcome::Held);
        assert_eq!(outcome(&[Some("cancelled"), Some("timed_out"), None]), Outcome::Failed);
    }

    #[test]
    fn a_log_ends_at_its_last_error() {
        let log =
            "2026-01-01T00:00:00.1Z \x1b[31mFAIL a\n2026-01-01T00:00:01Z ##[error]1\nCleaning up";
        assert_eq!(before_failure(log), "FAIL a\n##[error]1");
    }
}
