//! Reviewer lockout: the author of rejected work does not revise it.

use super::Verdict;
use super::session::Session;
use crate::plan::{Actor, Step};
use crate::route::Router;
use crate::team::RoleKind;
use crate::{Error, MemberId, Result};

/// Who does `step` now, and why.
pub(super) fn assign(session: &Session<'_>, step: &Step) -> Result<(Actor, String)> {
    let (last, why, rejected, reviewers) = session.state(|state| {
        let reviewers = state.planned().filter(|(other, state)| {
            other.review().is_some_and(|review| review.on_reject.contains(&step.id))
                && state.verdict > Some(Verdict::Pass)
        });
        let reviewers: Vec<MemberId> =
            reviewers.filter_map(|(_, state)| state.actor.member().cloned()).collect();
        state
            .find_step(&step.id)
            .map(|own| (own.actor.clone(), own.why.clone(), own.rejected, reviewers))
    })?;
    let Some(author) = last.member().filter(|_| rejected && session.settings.lockout) else {
        return Ok((last, why));
    };

    let team = session.team()?;
    let ranked = Router::new(&session.ws.store, team)?.route(&step.task, &[]);
    let rank = |id: &MemberId| {
        ranked.iter().position(|candidate| candidate.member == *id).unwrap_or(usize::MAX)
    };
    let others =
        team.agents().filter(|member| member.id != *author && !reviewers.contains(&member.id));
    // Those who check the work stay out of it for as long as someone else can do it.
    let reviser = others.min_by_key(|member| {
        (matches!(member.role_kind, RoleKind::Reviewer | RoleKind::Tester), rank(&member.id))
    });
    let reviser = reviser.ok_or_else(|| {
        Error::new(format!(
            "{author} may not revise their own rejected work, and nobody else is left"
        ))
        .hint(format!(
            "`squad rerun {}` lets {author} do it; `squad config set lockout false` always does",
            step.id
        ))
    })?;
    Ok((
        Actor::Member(reviser.id.clone()),
        format!("revises rejected work, as {author} is locked out"),
    ))
}
