//! What watchers have done, kept on GitHub as a hidden record at the start of each comment.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::trust::People;
use crate::git::Commit;
use crate::github::{Body, Comment, User};
use crate::{MemberId, Result, StepId};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Triage(MemberId),
    Attempt(Attempt),
    /// A person was asked to take over, at this time.
    Asked(Timestamp),
}

/// One run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    /// Tells two comments apart that say the same.
    pub id: String,
    pub issue: u64,
    pub purpose: Purpose,
    pub stage: Stage,
    /// Whom we made the issue's assignee, while that lasts.
    pub assignee: Option<String>,
    /// In US dollars, as far as prices are known.
    pub cost: f64,
    /// The US dollars past which its run is stopped.
    pub cap: Option<f64>,
    pub commit: Option<Commit>,
    /// The keys of the feedback that it answers.
    pub answers: Vec<String>,
    /// Set if it reached a checkpoint: the steps that come after.
    pub remaining: Option<Vec<StepId>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// From an issue to a pull request.
    Work,
    /// After a CI failure or a review.
    Revision,
    /// After a checkpoint was approved.
    Continuation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It stays so if its watcher is killed.
    Running,
    /// The comment holds the report, so whoever finds `commit` pushed can deliver it.
    Finished,
    Delivered,
    Failed,
    /// Through no fault of the work.
    Stopped,
}

/// A comment of ours.
#[derive(Debug, Clone)]
pub struct Record {
    pub mark: Mark,
    pub comment: Comment,
}

impl Record {
    /// Anyone can type a mark. It counts from a writer, whose token a watcher may hold, or from an
    /// App, which only an administrator can install.
    pub fn read(people: &People<'_>, comment: &Comment) -> Result<Option<Self>> {
        let Some((mark, _)) = Body::mark_in(&comment.body) else { return Ok(None) };
        let author = comment.user.as_ref();
        let is_ours = author.is_some_and(User::is_bot) || people.can_write(author)?;
        Ok(is_ours.then(|| Self { mark, comment: comment.clone() }))
    }

    pub fn attempt(&self) -> Option<&Attempt> {
        match &self.mark {
            Mark::Attempt(attempt) => Some(attempt),
            Mark::Triage(_) | Mark::Asked(_) => None,
        }
    }

    /// What readers see.
    pub fn text(&self) -> &str {
        Body::mark_in::<Mark>(&self.comment.body).map_or("", |(_, text)| text)
    }
}

/// The comments on one issue or pull request, oldest first.
#[derive(Debug, Clone, Default)]
pub struct Thread {
    pub records: Vec<Record>,
    unmarked: Vec<Comment>,
}

impl Thread {
    pub fn read(people: &People<'_>, number: u64) -> Result<Self> {
        Self::of(people, people.client.comments(number)?)
    }

    pub fn of(people: &People<'_>, comments: Vec<Comment>) -> Result<Self> {
        let mut thread = Self::default();
        for comment in comments {
            match Body::is_marked(&comment.body) {
                true => thread.records.extend(Record::read(people, &comment)?),
                false => thread.unmarked.push(comment),
            }
        }
        Ok(thread)
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.records.iter().filter_map(Record::attempt)
    }

    pub fn since(&self, time: Timestamp) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.comment.created_at >= time)
    }

    /// What people with write access said. Nothing else in a thread reaches an agent.
    pub fn by_writers(&self, people: &People<'_>) -> Result<Vec<Comment>> {
        let mut said = Vec::new();
        for comment in &self.unmarked {
            if people.can_write(comment.user.as_ref())? {
                said.push(comment.clone());
            }
        }
        Ok(said)
    }

    fn triages(&self) -> impl Iterator<Item = (&MemberId, &Comment)> {
        self.records.iter().filter_map(|record| match &record.mark {
            Mark::Triage(member) => Some((member, &record.comment)),
            Mark::Attempt(_) | Mark::Asked(_) => None,
        })
    }

    /// The triage that stands: the oldest.
    pub fn triage(&self) -> Option<(&MemberId, &Comment)> {
        self.triages().next()
    }

    /// The later triage comments that watchers leave when they race.
    pub fn spare_triages(&self) -> impl Iterator<Item = &Comment> {
        self.triages().skip(1).map(|(_, comment)| comment)
    }

    /// Deletes the spare triage comments that were posted as `us`.
    pub fn tidy(&self, people: &People<'_>, us: Option<&User>) -> Result<()> {
        let mut own = self.spare_triages().filter(|comment| comment.user.as_ref() == us);
        own.try_for_each(|comment| people.client.delete_comment(comment.id))
    }
}
