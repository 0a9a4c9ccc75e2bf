//! Removes what finished runs leave behind. Work that is not merged stays, unless the user insists.

use std::path::PathBuf;

use serde::Serialize;

use super::{Run, RunState, RunStatus, desk, finish};
use crate::git::Repo;
use crate::{Error, Result, RunId, Workspace, files};

#[derive(Debug, Default, Serialize)]
pub struct Cleaned {
    pub removed: Vec<RunId>,
    /// Each with the reason.
    pub kept: Vec<(RunId, String)>,
}

/// Removes the journal, worktrees and branch of each of `runs` that holds no unmerged work, or
/// with `force`, of each that is not running.
pub fn clean(ws: &Workspace, runs: Vec<Run>, force: bool, dry_run: bool) -> Result<Cleaned> {
    let repo = ws.repo()?;
    let mut cleaned = Cleaned::default();
    for run in runs {
        run.refuse_agents()?;
        let id = run.id().clone();
        match reason_to_keep(repo, &run, force) {
            Ok(None) => {
                if !dry_run {
                    remove_with_branch(repo, run)?;
                }
                cleaned.removed.push(id);
            }
            Ok(Some(reason)) => cleaned.kept.push((id, reason.into())),
            Err(error) => cleaned.kept.push((id, error.to_string())),
        }
    }
    cleaned.kept.extend(abandoned_desks(ws)?);
    Ok(cleaned)
}

/// With no journal, nothing says whether the work at a desk was saved, so a person must look.
fn abandoned_desks(ws: &Workspace) -> Result<Vec<(RunId, String)>> {
    let Ok(home) = files::real_path(&desk::home(&ws.env)?) else { return Ok(Vec::new()) };
    let abandoned = |desk: PathBuf| {
        let folder = desk.strip_prefix(&home).ok()?.iter().next()?.to_str()?;
        // The project's name comes first, and then the three parts of the run's id.
        let id = folder[folder.rmatch_indices('-').nth(2)?.0 + 1..].parse().ok()?;
        let advice = format!("look in {}, then `git worktree remove --force` it", desk.display());
        (desk.exists() && Run::open(ws, &id).is_err())
            .then(|| (id, format!("its journal is gone; {advice}")))
    };
    Ok(ws.repo()?.worktrees()?.into_iter().filter_map(abandoned).collect())
}

fn reason_to_keep(repo: &Repo, run: &Run, force: bool) -> Result<Option<&'static str>> {
    if run.is_driven() {
        return Ok(Some("it is running"));
    }
    let state = run.state();
    if let Some(branch) = state.as_ref().ok().and_then(|state| state.origin.branch.as_ref())
        && repo.checkout_of(branch)?.is_some()
    {
        return Ok(Some("its branch is checked out"));
    }
    if force {
        return Ok(None);
    }
    let state = state?;
    Ok(if state.status == RunStatus::Waiting {
        Some("it waits for approval")
    } else if state.status != RunStatus::Done && state.origin.desks.exists() {
        Some("its worktrees may hold unsaved work")
    } else if has_unmerged_work(repo, &state)? {
        Some("its branch is not merged")
    } else if !aside_refs(repo, run)?.is_empty() || run.dir.join("left-out").exists() {
        Some("it has changes that were set aside")
    } else {
        None
    })
}

fn has_unmerged_work(repo: &Repo, state: &RunState) -> Result<bool> {
    let Some(branch) = &state.origin.branch else { return Ok(false) };
    let Some(tip) = repo.find(&format!("refs/heads/{branch}"))? else { return Ok(false) };
    let only_a_log = tip == state.tip && state.steps.iter().all(|step| step.commits.is_empty());
    if only_a_log
        && repo.git(["rev-list", "--count", &format!("{}..{tip}", state.origin.base)]).run()? == "1"
    {
        return Ok(false);
    }
    let holders =
        ["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", tip.as_str(), "refs/heads"];
    let is_elsewhere = |name: &str| name != branch && !name.starts_with("squad/");
    Ok(!repo.git(holders).run()?.lines().any(is_elsewhere))
}

fn aside_refs(repo: &Repo, run: &Run) -> Result<String> {
    repo.git(["for-each-ref", "--format=delete %(refname)", &run.aside_refs()]).run()
}

fn remove_with_branch(repo: &Repo, run: Run) -> Result<()> {
    let branch = run.state().ok().and_then(|state| state.origin.branch);
    if let Some(branch) =
        branch.filter(|branch| matches!(repo.find(&format!("refs/heads/{branch}")), Ok(Some(_))))
    {
        repo.git(["branch", "-q", "-D", "--", &branch]).run()?;
    }
    run.remove()
}

impl Run {
    /// Removes the run's journal, its worktrees and the changes that it set aside. Its branch stays.
    pub fn remove(self) -> Result<()> {
        let repo = self.ws.repo()?;
        if self.is_driven() {
            return Err(Error::new(format!("run {} is still running", self.id())));
        }
        if let Ok(state) = self.state() {
            finish::remove_desks(repo, &state.origin.desks, &[])?;
        }
        let deletions = aside_refs(repo, &self)?;
        if !deletions.is_empty() {
            repo.git(["update-ref", "--stdin"]).stdin(deletions + "\n").run()?;
        }
        files::remove_dir(&self.dir)
    }
}
