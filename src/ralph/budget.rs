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

pub enum Allowance {
    /// With the dollars that are left, if there is a cap.
    Granted(Option<f64>),
    Refused(String),
}

pub struct Budget<'a> {
    pub people: &'a People<'a>,
    pub claims: &'a Claims,
    pub limits: &'a Execution,
}

impl Budget<'_> {
    /// Whether a run may start. A watcher asks again with the id of its attempt's comment, and then
    /// only earlier ones count. So of watchers that start together, only as many go on as fit.
    pub fn allow(&self, issue: u64, purpose: Purpose, posted: Option<u64>) -> Result<Allowance> {
        let Execution { quiet_hours, daily_runs, daily_cost, max_open, .. } = *self.limits;
        if let Some(hours) = quiet_hours.filter(|hours| hours.contains(ZonedDateTime::now().time()))
        {
            return Ok(Allowance::Refused(format!("these are quiet hours ({hours})")));
        }
        let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).start_of_day();
        let today = today.context("cannot tell the date")?.timestamp();
        let (mut runs, mut cost, mut underway) = (0, 0.0, BTreeSet::new());
        let live = self.claims.live()?;
        // Yesterday's comments show the runs that are still going after midnight.
        for comment in self.people.client.comments_since(today - SignedDuration::from_hours(24)) {
            let record = Record::read(self.people, &comment?)?;
            let record = record.filter(|record| posted.is_none_or(|id| record.comment.id < id));
            let Some((record, attempt)) = record.as_ref().and_then(|r| Some((r, r.attempt()?)))
            else {
                continue;
            };
            if record.comment.created_at >= today {
                runs += 1;
                cost += attempt.cost;
            }
            if matches!(attempt.stage, Stage::Running | Stage::Finished)
                && live.contains(&Subject::Issue(attempt.issue))
            {
                underway.insert(attempt.issue);
            }
        }
        if runs >= daily_runs {
            let runs = text::count(runs, "run");
            return Ok(Allowance::Refused(format!("{runs} today is the limit (watch.dailyRuns)")));
        }
        if daily_cost.is_some_and(|cap| cost >= cap) {
            return Ok(Allowance::Refused(format!(
                "${cost:.2} today is the limit (watch.dailyCost)"
            )));
        }
        underway.remove(&issue);
        // Each run that is going may spend its share of what is left.
        let shares = (underway.len() + 1).max(self.limits.max_concurrent.get());
        if purpose == Purpose::Work {
            for pull in self.people.client.open_pulls() {
                underway.extend(issue_of(&pull?));
            }
            if underway.len() >= max_open {
                let open = text::count(underway.len(), "pull request");
                let reason = format!("{open} open or on the way is the limit (watch.maxOpen)");
                return Ok(Allowance::Refused(reason));
            }
        }
        Ok(Allowance::Granted(daily_cost.map(|cap| (cap - cost) / shares as f64)))
    }
}
