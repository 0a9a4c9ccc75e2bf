//! Gives an issue to a member: one comment with the reason, and then a label.
//!
//! Triage takes no claim. Watchers that race each post, the oldest comment stands, and all of them
//! add the label that it names. The label comes last, so a watcher that is killed leaves an issue
//! that the next round finishes.

use std::time::Duration;

use super::labels::{COPILOT, INTAKE, Owner};
use super::record::{Mark, Thread};
use super::round::Round;
use super::{Deed, Report};
use crate::Result;
use crate::github::{Body, Issue, Label};
use crate::route::Router;
use crate::team::{Member, MemberKind};

const INTAKE_COLOR: &str = "9b8fcc";
const MEMBER_COLOR: &str = "d4c5f9";
const REASONS_GIVEN: usize = 2;

/// With a pause after each write, a page can be minutes old by its last issue. One that is younger
/// than this is as good as a new read.
const FRESH_FOR: Duration = Duration::from_secs(1);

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
        if issue.read_at.elapsed() > FRESH_FOR {
            let Some(fresh) = self.client.issue(number)? else { return Ok(()) };
            *issue = fresh;
        }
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
                thread = Thread::of(&self.people, self.client.comments_once(number)?)?;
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
                let strongest = &best.reasons[..best.reasons.len().min(REASONS_GIVEN)];
                Choice { member, reason: strongest.join("; ") }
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
}
