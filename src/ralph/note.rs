//! The comment that records an attempt. It is posted before the agent starts, and edited as it goes.

use super::record::{Attempt, Mark, Record, Stage};
use super::task::Errand;
use crate::github::{Body, Client, User};
use crate::{Result, clock};

pub struct Note {
    pub id: u64,
    pub attempt: Attempt,
}

impl Attempt {
    pub fn begin(issue: u64, errand: &Errand, assignee: Option<String>, cap: Option<f64>) -> Self {
        Self {
            id: clock::nonce(8),
            issue,
            purpose: errand.purpose(),
            stage: Stage::Running,
            assignee,
            cost: 0.0,
            cap,
            commit: None,
            answers: errand.answers(),
            remaining: None,
        }
    }

    fn comment(&self, text: &str) -> Body {
        Body::new(text).marked(&Mark::Attempt(self.clone()))
    }
}

impl Note {
    pub fn of(record: &Record) -> Option<Self> {
        Some(Self { id: record.comment.id, attempt: record.attempt()?.clone() })
    }

    /// Posts on the issue or pull request `number`. Also says whom we post as.
    pub fn post(
        client: &Client,
        number: u64,
        attempt: Attempt,
        text: &str,
    ) -> Result<(Self, Option<User>)> {
        let comment = client.post(number, &attempt.comment(text))?;
        Ok((Self { id: comment.id, attempt }, comment.user))
    }

    pub fn save(&mut self, client: &Client, stage: Stage, text: &str) -> Result<()> {
        self.attempt.stage = stage;
        client.edit_comment(self.id, &self.attempt.comment(text)).map(drop)
    }
}
