//! `--merge`: takes a finished run's branch into the checkout that it was started from.

use super::session::Session;
use super::{EventKind, RunStatus};
use crate::git::{Repo, literal};
use crate::{Error, Result, Workspace, memory};

pub(super) fn if_asked(session: &Session<'_>) -> Result<()> {
    let origin = &session.origin;
    let is_due =
        session.state(|state| state.status == RunStatus::Done && state.merged_into.is_none());
    let (true, Some(branch), Some(onto)) =
        (origin.options.merge && is_due, &origin.branch, &origin.onto)
    else {
        return Ok(());
    };
    let merged = Workspace::at(&session.run.ws.env, &origin.checkout.join(&origin.project))
        .and_then(|ws| {
            merge(ws.repo()?, branch, onto)?;
            Ok(ws)
        });
    let ws = match merged {
        Ok(ws) => ws,
        Err(error) => return session.warn(None, format!("the branch was not merged: {error}")),
    };
    session.record(EventKind::Merged { into: onto.clone() })?;
    if ws.store.has_team() && ws.repo()?.default_branch()?.is_none_or(|default| default == *onto) {
        fold_entries(session, &ws)
            .or_else(|error| session.warn(None, format!("the Scribe did not finish: {error}")))?;
    }
    Ok(())
}

fn merge(repo: &Repo, branch: &str, onto: &str) -> Result<()> {
    if repo.current_branch()?.as_deref() != Some(onto) {
        return Err(Error::new(format!("`{onto}` is no longer checked out")));
    }
    if repo.find("MERGE_HEAD")?.is_some() {
        return Err(Error::new("another merge is in progress"));
    }
    let merged = repo.git(["merge", "-q", "--no-edit", branch]).run();
    if merged.is_err() && repo.find("MERGE_HEAD")?.is_some() {
        repo.git(["merge", "--abort"]).run()?;
    }
    merged.map(drop)
}

/// Runs the Scribe, and commits its work unless that would take the user's own edits with it.
fn fold_entries(session: &Session<'_>, ws: &Workspace) -> Result<()> {
    let (repo, team) = (ws.repo()?, literal(&session.team_path()));
    let is_clean =
        || Ok::<_, Error>(repo.git(["status", "--porcelain", "--", &team]).run()?.is_empty());
    let was_clean = is_clean()?;
    memory::scribe(ws)?;
    if was_clean && !is_clean()? {
        repo.git(["add", "-A", "--", &team]).run()?;
        let subject = session.subjects.subject("Fold the team's new entries");
        repo.git(["commit", "-q", "-m", &subject, "--", &team]).run()?;
    }
    Ok(())
}
