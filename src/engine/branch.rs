//! The run's branch, which follows the journal. A person may commit to it at any time.

use std::sync::MutexGuard;

use super::EventKind;
use super::session::Session;
use crate::git::Commit;
use crate::sync::lock;
use crate::{Error, Result};

/// The sole right to move the run's tip, which is where the branch points.
pub(super) struct Branch<'a> {
    session: &'a Session<'a>,
    pub tip: Commit,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Branch<'a> {
    /// Makes the branch and the journal agree. A kill can leave the branch behind the journal, and
    /// a person's commit puts it ahead.
    pub fn take(session: &'a Session<'a>) -> Result<Self> {
        let turn = lock(&session.landing);
        let tip = session.state(|state| state.tip.clone());
        let mut branch = Self { session, tip, _turn: turn };
        let Some(name) = &session.origin.branch else { return Ok(branch) };
        let repo = &session.repo;
        let (actual, checkout) = repo.branch(name)?.map(|it| (it.tip, it.checkout)).unzip();
        if let Some(checkout) =
            checkout.flatten().filter(|checkout| !checkout.starts_with(&session.origin.desks))
        {
            let place = checkout.display();
            return Err(Error::new(format!("the run's branch `{name}` is checked out in {place}"))
                .hint("switch to another branch there, then run `squad resume`"));
        }
        match actual {
            Some(actual) if actual == branch.tip => {}
            Some(actual) if !repo.is_ancestor(&actual, &branch.tip)? => {
                if !repo.is_ancestor(&branch.tip, &actual)? {
                    let old = branch.tip.short();
                    session.warn(None, format!("`{name}` was rewritten; it was at {old}"))?;
                }
                session.record(EventKind::BranchMoved { tip: actual.clone() })?;
                branch.tip = actual;
            }
            behind => branch.update(behind.as_ref())?,
        }
        Ok(branch)
    }

    /// Moves the branch to the tip that the journal has now.
    pub fn advance(self) -> Result<()> {
        self.update(Some(&self.tip))
    }

    fn update(&self, old: Option<&Commit>) -> Result<()> {
        let Some(name) = &self.session.origin.branch else { return Ok(()) };
        let new = self.session.state(|state| state.tip.clone());
        let (reference, old) = (format!("refs/heads/{name}"), old.map_or("", Commit::as_str));
        self.session.repo.git(["update-ref", &reference, new.as_str(), old]).run().map(drop)
    }
}
