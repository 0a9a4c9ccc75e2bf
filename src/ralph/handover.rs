//! Assigns issues on GitHub to the members whom we do not run: Copilot, and people whom the roster
//! names by `@login`.

use std::collections::HashSet;

use super::labels::{self, Owner};
use super::round::Round;
use super::trust::Standing;
use super::{Deed, Report};
use crate::github::{Issue, User};
use crate::team::ROSTER;
use crate::{Error, Result};

const COPILOT_LOGIN: &str = "copilot-swe-agent[bot]";

/// The handing over of one round.
pub(super) struct Handover<'a> {
    round: &'a Round<'a>,
    /// In lower case.
    roster: String,
    /// Whom GitHub would not assign. It is not asked again for each of their issues.
    refused: HashSet<String>,
}

impl<'a> Handover<'a> {
    pub fn new(round: &'a Round<'a>) -> Result<Self> {
        let roster = round.watcher.ws.store.read(ROSTER)?.unwrap_or_default().to_lowercase();
        Ok(Self { round, roster, refused: HashSet::new() })
    }

    /// Assigns `issue` if it needs that, and brings it up to date. Returns what is in the way, if
    /// anything is.
    pub fn assign(&mut self, issue: &mut Issue) -> Result<Option<String>> {
        let Round { watcher, client, team, people, .. } = self.round;
        let is_free = |owner: &Owner<'_>| {
            owner.agent().is_none()
                && issue.assignees.is_empty()
                && labels::blocker(issue, *owner).is_none()
        };
        let login = match Owner::of(issue, team).filter(is_free) {
            Some(Owner::Member(person)) if self.has_handle(&person.name) => &person.name,
            Some(Owner::Copilot) if self.takes_copilot() => match people.standing(issue)? {
                Standing::Trusted(_) => COPILOT_LOGIN,
                Standing::Untrusted(reason) => return Ok(Some(reason.into())),
            },
            _ => return Ok(None),
        };
        let refusal = format!("GitHub would not assign {login}");
        if self.refused.contains(login) {
            return Ok(Some(refusal));
        }
        // Somebody took the assignee off, and we do not argue.
        if client.events(issue.number)?.iter().any(|event| event.event == "unassigned") {
            return Ok(None);
        }
        if !watcher.settings.dry_run {
            let assigned = client.assign(issue.number, login);
            if assigned != Ok(true) {
                self.refused.insert(login.to_owned());
                return Err(assigned.err().unwrap_or_else(|| Error::new(refusal)).hint(
                    "an assignee needs access to the repository, and Copilot needs a person's token",
                ));
            }
            issue.assignees.push(User { login: login.to_owned(), kind: String::new() });
        }
        watcher.report(Report::did(issue.number, Deed::Assigned, login));
        Ok(None)
    }

    fn takes_copilot(&self) -> bool {
        !self.roster.replace(' ', "").contains("copilot-auto-assign:false")
    }

    /// Whether the roster writes `name` as `@name`. A bare name could be a stranger's login.
    fn has_handle(&self, name: &str) -> bool {
        let words = self.roster.split(|c: char| !c.is_alphanumeric() && !"@-_".contains(c));
        words
            .filter_map(|word| word.strip_prefix('@'))
            .any(|login| login.eq_ignore_ascii_case(name))
    }
}
