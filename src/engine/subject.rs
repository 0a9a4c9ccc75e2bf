//! The first lines of the commits that a run makes.

use crate::git::{Commit, Repo};
use crate::{Result, text};

/// Writes subjects as the repository does, since a hook may insist on it.
#[derive(Clone, Copy)]
pub(super) struct SubjectStyle {
    conventional: bool,
}

impl SubjectStyle {
    pub fn of(repo: &Repo, commit: &Commit) -> Result<Self> {
        let subjects = repo
            .git([
                "log",
                "-5",
                "--no-merges",
                "--no-show-signature",
                "--format=%s",
                commit.as_str(),
            ])
            .run()?;
        let is_conventional = |subject: &&str| {
            let kind = subject.split_once(": ").and_then(|(head, _)| head.split(['(', '!']).next());
            kind.is_some_and(|kind| {
                ["feat", "fix", "chore", "docs", "refactor", "test", "ci", "build"].contains(&kind)
            })
        };
        Ok(Self {
            conventional: subjects.lines().filter(is_conventional).count() * 2
                > subjects.lines().count(),
        })
    }

    pub fn subject(self, about: &str) -> String {
        let line = text::headline(about, 64);
        let mut letters = line.trim_start_matches(['#', ' ']).trim_end_matches('.').chars();
        match letters.next() {
            Some(first) if self.conventional => {
                format!("chore: {}{}", first.to_lowercase(), letters.as_str())
            }
            Some(first) => format!("{first}{}", letters.as_str()),
            None => self.subject("Work by the team"),
        }
    }
}
