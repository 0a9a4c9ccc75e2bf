//! The limits that all watchers of a repository share. Their records on GitHub are the ledger.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::Execution;
use super::claim::{Claims, Subject};
use super::record::{Purpose, Record, Stage};
use super::task::issue_of;
use super::trust::People;
use crate::{Result, ResultExt, text};

/// Less than this buys nothing.
const CENT: f64 = 0.01;

pub enum Allowance {
    /// With the dollars that the run may spend, if the day has a cap.
    Granted(Option<f64>),
    Refused(String),
}

pub struct Budget<'a> {
    pub people: &'a People<'a>,
    pub claims: &'a Claims,
    pub limits: &'a Execution,
}

/// What the records of this UTC day add up to.
#[derive(Default)]
struct Tally {
    runs: usize,
    spent: f64,
    /// The caps of runs that have reported no cost. That of a killed watcher stays set aside, since
    /// nobody knows how much of it was spent.
    set_aside: f64,
    /// The issues that are being worked on.
    underway: BTreeSet<u64>,
}

impl Budget<'_> {
    /// Whether a run may start. A watcher asks again with the id of its attempt's comment, and then
    /// only earlier ones count. So of watchers that start together, only as many go on as fit.
    pub fn allow(&self, issue: u64, purpose: Purpose, posted: Option<u64>) -> Result<Allowance> {
        let Execution { quiet_hours, daily_runs, daily_cost, max_open, .. } = *self.limits;
        let refuse = |reason| Ok(Allowance::Refused(reason));
        if let Some(hours) = quiet_hours.filter(|hours| hours.contains(ZonedDateTime::now().time()))
        {
            return refuse(format!("these are quiet hours ({hours})"));
        }
        let Tally { runs, spent, set_aside, mut underway } = self.tally(posted)?;
        if runs >= daily_runs {
            let runs = text::count(runs, "run");
            return refuse(format!("{runs} today is the limit (watch.dailyRuns)"));
        }
        let left = daily_cost.map(|cap| cap - spent - set_aside);
        if left.is_some_and(|left| left < CENT) {
            let held = (set_aside > 0.0)
                .then(|| format!(", with ${set_aside:.2} set aside for runs that have not ended,"));
            let held = held.unwrap_or_default();
            return refuse(format!("${spent:.2} today{held} is the limit (watch.dailyCost)"));
        }
        underway.remove(&issue);
        // What is left is shared with the runs that may start beside this one.
        let shares = self.limits.max_concurrent.get().saturating_sub(underway.len()).max(1);
        if purpose == Purpose::Work {
            for pull in self.people.client.open_pulls() {
                underway.extend(issue_of(&pull?));
            }
            if underway.len() >= max_open {
                let open = text::count(underway.len(), "pull request");
                return refuse(format!("{open} open or on the way is the limit (watch.maxOpen)"));
            }
        }
        Ok(Allowance::Granted(left.map(|left| left / shares as f64)))
    }

    /// Counts the attempts whose comments came `before` the one with that id, or all.
    fn tally(&self, before: Option<u64>) -> Result<Tally> {
        let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).start_of_day();
        let today = today.context("cannot tell the date")?.timestamp();
        let (mut tally, live) = (Tally::default(), self.claims.live()?);
        // Yesterday's comments show the runs that are still going after midnight.
        for comment in self.people.client.comments_since(today - SignedDuration::from_hours(24)) {
            let comment = comment?;
            let record = Record::read(self.people, &comment)?;
            let record = record.filter(|_| before.is_none_or(|id| comment.id < id));
            let Some(attempt) = record.as_ref().and_then(Record::attempt) else { continue };
            if comment.created_at >= today {
                tally.runs += 1;
                match attempt.stage {
                    Stage::Running => tally.set_aside += attempt.cap.unwrap_or_default(),
                    _ => tally.spent += attempt.cost,
                }
            }
            if matches!(attempt.stage, Stage::Running | Stage::Finished)
                && live.contains(&Subject::Issue(attempt.issue))
            {
                tally.underway.insert(attempt.issue);
            }
        }
        Ok(tally)
    }
}
