//! The end of a drive: the log, the run's status and its desks.

use super::branch::Branch;
use super::desks;
use super::scheduler::Halted;
use super::session::Session;
use super::{Ending, EventKind, RunState, RunStatus, StepState, StepStatus};
use crate::git::Staging;
use crate::plan::Step;
use crate::{Result, clock, files};

/// Returns false if an order came in since the scheduler last looked, so that it must look again.
pub(super) fn end(session: &Session<'_>, halted: Halted) -> Result<bool> {
    let must_end = halted.stop.is_some() || !halted.unsaved.is_empty();
    let (obeyed, (mut status, mut cause)) =
        session.state(|state| (state.orders, outcome(session, state, halted.stop)));
    let is_final = |state: &RunState| must_end || state.orders == obeyed;
    if status == RunStatus::Done
        && let Err(error) = Branch::take(session)
    {
        (status, cause) = (RunStatus::Failed, Some(error.with_hints()));
    }
    if status == RunStatus::Done {
        let unused: Vec<_> = session.state(|state| {
            let unused = |(step, state): &(&Step, &StepState)| {
                step.after_failure && state.status == StepStatus::Pending
            };
            state.planned().filter(unused).map(|(step, _)| step.id.clone()).collect()
        });
        for step in unused {
            let skipped = EventKind::StepEnded(Box::new(Ending::new(step, StepStatus::Skipped)));
            session.record_if(|state| is_final(state).then_some(skipped))?;
        }
    }
    if status != RunStatus::Waiting
        && !session.origin.options.replies_only
        && session.ws.store.has_team()
    {
        let state =
            session.state(|state| RunState { status, cause: cause.clone(), ..state.clone() });
        if let Err(error) = write_log(session, &state) {
            session.warn(None, format!("the run's log was not written: {error}"))?;
        }
    }
    // Every step has by now committed its work, entries included, or named its desk as unsaved.
    if let Err(error) = desks::remove(&session.repo, &session.origin.desks, &halted.unsaved) {
        session.warn(None, format!("{error}; `squad clean` tries again"))?;
    }
    let ended =
        session.record_if(|state| is_final(state).then_some(EventKind::Ended { status, cause }))?;
    if ended && status == RunStatus::Done && session.origin.options.replies_only {
        files::remove_dir(&session.run.dir.join("team"))?;
    }
    Ok(ended)
}

fn outcome(
    session: &Session<'_>,
    state: &RunState,
    stop: Option<String>,
) -> (RunStatus, Option<String>) {
    if let Some(failed) = state.with_status(StepStatus::Failed).next() {
        (
            RunStatus::Failed,
            Some(format!(
                "step `{}`: {}",
                failed.id,
                failed.cause.as_deref().unwrap_or("it failed")
            )),
        )
    } else if state.is_complete() {
        (RunStatus::Done, None)
    } else if stop.is_none() || state.is_blocked() && session.stopped_by(state).is_none() {
        (RunStatus::Waiting, None)
    } else {
        (RunStatus::Stopped, stop)
    }
}

/// A run has one log, which each of its endings writes anew.
fn write_log(session: &Session<'_>, state: &RunState) -> Result<()> {
    let Session { origin, repo, .. } = session;
    let name = format!("log/{}-run-{}.md", clock::file_stamp(state.created), origin.id.short());
    let log = state.without_local_paths(&session.ws.env, &state.report());
    if let Some(team) = &origin.direct_entries {
        return files::write(&files::join_within(team, &name, team)?, log);
    }
    let blob = repo.git(["hash-object", "-w", "--stdin"]).stdin(log).run()?;
    let (branch, staging) = (Branch::take(session)?, Staging::empty(repo)?);
    staging.git(["read-tree", branch.tip.as_str()]).run()?;
    staging
        .git([
            "update-index",
            "--add",
            "--cacheinfo",
            "100644",
            &blob,
            &format!("{}/{name}", session.team_path()),
        ])
        .run()?;
    let message =
        format!("{}\n\nSquad-Run: {}\n", session.subjects.subject("Log the run"), origin.id);
    session.record(EventKind::BranchMoved {
        tip: repo.commit_tree(&staging.tree()?, &branch.tip, &message)?,
    })?;
    branch.advance()
}
