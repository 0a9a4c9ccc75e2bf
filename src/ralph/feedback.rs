//! The CI failures and review comments on a pull request that no run has answered.

use std::collections::HashSet;

use super::trust::People;
use crate::Result;
use crate::github::{Check, Client, Outcome, Pull, User};

#[derive(Debug, Clone, Default)]
pub struct Feedback {
    /// Names each piece, for the record of the run that answers it.
    pub keys: Vec<String>,
    failures: Vec<Check>,
    /// A heading and a text for each.
    remarks: Vec<(String, String)>,
}

impl Feedback {
    pub fn gather(people: &People<'_>, pull: &Pull, answered: &HashSet<&str>) -> Result<Self> {
        let client = people.client;
        let mut feedback = Self::default();
        let key = format!("ci:{}", pull.head.sha);
        if !answered.contains(key.as_str()) {
            feedback.failures = client.ci(&pull.head.sha)?.with(Outcome::Failed).cloned().collect();
            feedback.keys.extend((!feedback.failures.is_empty()).then_some(key));
        }
        let mut add = |key: String, user: Option<&User>, place: &str, text: &str| -> Result<()> {
            if let Some(user) = user.filter(|_| !text.trim().is_empty())
                && !answered.contains(key.as_str())
                && people.can_write(Some(user))?
            {
                feedback.keys.push(key);
                feedback.remarks.push((format!("{} {place}", user.login), text.to_owned()));
            }
            Ok(())
        };
        let mut withdrawn = HashSet::new();
        for review in client.reviews(pull.number)? {
            match review.state.as_str() {
                "CHANGES_REQUESTED" | "COMMENTED" => {
                    add(
                        format!("review:{}", review.id),
                        review.user.as_ref(),
                        "in a review",
                        &review.body,
                    )?;
                }
                // A watcher with a reviewer's token can see that reviewer's unsent comments.
                "PENDING" | "DISMISSED" => drop(withdrawn.insert(review.id)),
                _ => {}
            }
        }
        for comment in client.review_comments(pull.number)? {
            if comment.pull_request_review_id.is_none_or(|review| !withdrawn.contains(&review)) {
                let line = comment.line.map(|line| format!(":{line}")).unwrap_or_default();
                let place = format!("on {}{line}", comment.path);
                add(
                    format!("comment:{}", comment.id),
                    comment.user.as_ref(),
                    &place,
                    &comment.body,
                )?;
            }
        }
        Ok(feedback)
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Each piece under its heading, with the logs of the jobs that failed.
    pub fn sections(&self, client: &Client) -> Vec<(String, String)> {
        let failures = self.failures.iter().map(|check| {
            let log = client.failure_log(check).unwrap_or_default();
            (format!("The check \"{}\" failed", check.name), format!("{}\n{log}", check.summary))
        });
        self.remarks.iter().cloned().chain(failures).collect()
    }
}
