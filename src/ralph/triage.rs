//! Gives an issue to a member: one comment with the reason, and then a label.
//!
//! Triage takes no claim. Watchers that race each post, the oldest comment stands, and all of them
//! add the label that it names. The label comes last, so a watcher that is killed leaves an issue
//! that the next round finishes.

use super::labels::{self, COPILOT, INTAKE, Owner};
use super::record::{Mark, Thread};
use super::round::Round;
use super::trust::Standing;
use super::{Deed, Report};
use crate::github::{Body, Issue, Label};
use crate::route::Router;
use crate::team::{Member, MemberKind, ROSTER};
use crate::{Error, Result};

const INTAKE_COLOR: &str = "9b8fcc";
const MEMBER_COLOR: &str = "d4c5f9";
const COPILOT_LOGIN: &str = "copilot-swe-agent[bot]";

struct Choice<'a> {
    member: &'a Member,
    reason: String,
}

impl Choice<'_> {
    fn comment(&self) -> Body {
        let Self { member, reason } = self;
        let text = format!(
            "Triaged to **{}** ({}): {reason}.\n\nTo choose someone else, replace the `{}` label.",
            member.name,
            member.role,
            member.label()
        );
        Body::new(&text).marked(&Mark::Triage(member.id.clone()))
    }
}

impl Round<'_> {
    /// Defines the labels that people need in order to hand the team an issue.
    pub(super) fn create_labels(&self) -> Result<()> {
        let defined = self.client.labels()?;
        let members = self.team.members.iter().filter(|member| {
            member.takes_work() || member.kind == MemberKind::Human || member.label() == COPILOT
        });
        let members =
            members.map(|member| (member.label(), MEMBER_COLOR, "Assigned to this member"));
        let wanted = [(INTAKE.to_owned(), INTAKE_COLOR, "For the team to triage")];
        (wanted.into_iter().chain(members))
            .filter(|(name, ..)| !defined.iter().any(|label| label.is(name)))
            .try_for_each(|(name, color, about)| self.client.create_label(&name, color, about))
    }

    /// Triages an issue that had no member when it was listed, and brings `issue` up to date.
    pub(super) fn triage(&self, router: &Router, issue: &mut Issue) -> Result<()> {
        let number = issue.number;
        // With a pause after each write, a page can be minutes old by its last issue.
        let Some(fresh) = self.client.issue(number)? else { return Ok(()) };
        *issue = fresh;
        if !issue.is_open() || Owner::of(issue, self.team).is_some() {
            return Ok(());
        }
        let choice = self.choose(router, issue)?;
        let mut thread = match issue.comments {
            0 => Thread::default(),
            _ => Thread::read(&self.people, number)?,
        };
        let events = if thread.triage().is_some() { self.client.events(number)? } else { vec![] };
        let was_removed = |member: &Member| {
            events.iter().any(|event| event.is_about("unlabeled", &member.label()))
        };
        if was_removed(choice.member) {
            return Ok(());
        }
        let mut member = choice.member;
        if !self.watcher.settings.dry_run {
            if thread.triage().is_none() {
                let ours = self.client.post(number, &choice.comment())?;
                thread = Thread::read(&self.people, number)?;
                thread.tidy(&self.people, ours.user.as_ref())?;
            }
            if let Some((named, comment)) = thread.triage() {
                match self.team.named(named.as_str()).filter(|named| !was_removed(named)) {
                    Some(named) => member = named,
                    None => drop(self.client.edit_comment(comment.id, &choice.comment())?),
                }
            }
            self.client.add_label(number, &member.label())?;
            issue.labels.push(Label { name: member.label() });
        }
        let reason =
            if member == choice.member { &choice.reason } else { "as an earlier comment says" };
        self.watcher.report(Report::did(
            number,
            Deed::Triaged,
            format!("{}: {reason}", member.label()),
        ));
        Ok(())
    }

    fn choose(&self, router: &Router, issue: &Issue) -> Result<Choice<'_>> {
        let labels: Vec<String> = issue.labels.iter().map(|label| label.name.clone()).collect();
        let candidates = router.route(&format!("{}\n\n{}", issue.title, issue.body), &labels);
        let lead = self.team.lead()?;
        let best = candidates
            .first()
            .and_then(|best| Some((best, self.team.named(best.member.as_str())?)));
        Ok(match best {
            Some((best, member)) if best.is_sure() => {
                Choice { member, reason: best.reasons.join("; ") }
            }
            _ => {
                let guess = best.map(|(_, member)| member).filter(|member| *member != lead);
                let guess = guess.map(|member| format!(" (the best guess is {})", member.name));
                let reason = format!(
                    "it is not clear whose this is{}, so it goes to the lead",
                    guess.unwrap_or_default()
                );
                Choice { member: lead, reason }
            }
        })
    }

    /// Assigns an issue on GitHub to a member whom we do not run: Copilot, or a person whom the
    /// roster names by `@login`. Returns why not, if the issue is not trusted.
    pub(super) fn hand_over(&self, issue: &Issue) -> Result<Option<&'static str>> {
        let is_free = |owner: &Owner<'_>| {
            owner.agent().is_none()
                && issue.assignees.is_empty()
                && labels::blocker(issue, *owner).is_none()
        };
        let Some(owner) = Owner::of(issue, self.team).filter(is_free) else { return Ok(None) };
        let roster = self.watcher.ws.store.read(ROSTER)?.unwrap_or_default().to_lowercase();
        let login = match owner {
            Owner::Member(person) if has_handle(&roster, &person.name) => &person.name,
            Owner::Copilot if !roster.replace(' ', "").contains("copilot-auto-assign:false") => {
                if let Standing::Untrusted(reason) = self.people.standing(issue)? {
                    return Ok(Some(reason));
                }
                COPILOT_LOGIN
            }
            Owner::Member(_) | Owner::Copilot => return Ok(None),
        };
        // Somebody took the assignee off, and we do not argue.
        if self.client.events(issue.number)?.iter().any(|event| event.event == "unassigned") {
            return Ok(None);
        }
        if !self.watcher.settings.dry_run && !self.client.assign(issue.number, login)? {
            return Err(Error::new(format!("GitHub would not assign {login}")).hint(
                "an assignee needs access to the repository, and Copilot needs a person's token",
            ));
        }
        self.watcher.report(Report::did(issue.number, Deed::Assigned, login));
        Ok(None)
    }
}

/// Whether the roster writes `name` as `@name`. A bare name could be a stranger's login.
fn has_handle(roster: &str, name: &str) -> bool {
    let words = roster.split(|c: char| !c.is_alphanumeric() && !"@-_".contains(c));
    words.filter_map(|word| word.strip_prefix('@')).any(|login| login.eq_ignore_ascii_case(name))
}
