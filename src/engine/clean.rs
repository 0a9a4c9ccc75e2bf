//! Removes what finished runs leave behind. Work that is not merged stays, unless the user insists.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::PathBuf;

use serde::Serialize;

use super::run::ASIDE_REFS;
use super::{Run, RunState, RunStatus, desks};
use crate::git::{LocalBranch, Repo};
use crate::{Error, Result, RunId, Workspace, files};

#[derive(Debug, Default, Serialize)]
pub struct Cleaned {
    /// In a dry run, those that would be.
    pub removed: Vec<RunId>,
    /// Each with the reason.
    pub kept: Vec<(RunId, String)>,
    pub dry_run: bool,
}

/// Removes the journal, worktrees and branch of each of `runs` that holds no unmerged work, or
/// with `force`, of each that is not running.
pub fn clean(ws: &Workspace, runs: Vec<Run>, force: bool, dry_run: bool) -> Result<Cleaned> {
    let repo = ws.repo()?;
    runs.iter().try_for_each(Run::refuse_agents)?;
    let states: Vec<Result<RunState>> = runs.iter().map(Run::state).collect();
    let names = states.iter().flatten().filter_map(|state| state.origin.branch.as_deref());
    let refs = Refs::read(repo, &names.collect())?;
    let mut cleaned = Cleaned { dry_run, ..Cleaned::default() };
    for (run, state) in runs.into_iter().zip(&states) {
        let id = run.id().clone();
        let branch = state.as_ref().ok().and_then(|state| refs.branch_of(state));
        let kept = match refs.reason_to_keep(&run, state, force) {
            None if dry_run => None,
            None => remove_with_branch(repo, run, branch).err().map(|error| error.to_string()),
            reason => reason,
        };
        match kept {
            Some(reason) => cleaned.kept.push((id, reason)),
            None => cleaned.removed.push(id),
        }
    }
    cleaned.kept.extend(abandoned_desks(ws)?);
    if !dry_run {
        desks::empty_trash(&ws.env);
    }
    Ok(cleaned)
}

/// With no journal, nothing says whether the work at a desk was saved, so a person must look.
fn abandoned_desks(ws: &Workspace) -> Result<Vec<(RunId, String)>> {
    let Ok(home) = files::real_path(&desks::home(&ws.env)?) else { return Ok(Vec::new()) };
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

/// What Git knows about all the runs, from three calls however many runs there are.
struct Refs {
    branches: BTreeMap<String, LocalBranch>,
    /// The commits that only runs' branches have.
    unmerged: HashSet<String>,
    /// The ids of the runs that have set changes aside.
    with_aside: HashSet<String>,
}

impl Refs {
    fn read(repo: &Repo, run_branches: &HashSet<&str>) -> Result<Self> {
        let branches = repo.branches()?;
        let revision = |(name, branch): (&String, &LocalBranch)| match name.as_str() {
            name if run_branches.contains(name) => Some(format!("{}\n", branch.tip)),
            name if name.starts_with("squad/") => None,
            _ => Some(format!("^{}\n", branch.tip)),
        };
        let revisions: String = branches.iter().filter_map(revision).collect();
        let unmerged = repo.git(["rev-list", "--stdin"]).stdin(revisions).run()?;
        let aside = repo.git(["for-each-ref", "--format=%(refname:lstrip=3)", ASIDE_REFS]).run()?;
        let with_aside = aside.lines().filter_map(|name| Some(name.split_once('/')?.0.to_owned()));
        Ok(Self {
            branches,
            unmerged: unmerged.lines().map(str::to_owned).collect(),
            with_aside: with_aside.collect(),
        })
    }

    fn branch_of(&self, state: &RunState) -> Option<(&String, &LocalBranch)> {
        self.branches.get_key_value(state.origin.branch.as_ref()?)
    }

    fn reason_to_keep(&self, run: &Run, state: &Result<RunState>, force: bool) -> Option<String> {
        let branch = state.as_ref().ok().and_then(|state| Some(self.branch_of(state)?.1));
        let reason = match state {
            _ if run.is_driven() => "it is running",
            _ if branch.is_some_and(|it| it.checkout.is_some()) => "its branch is checked out",
            _ if force => return None,
            Err(error) => return Some(error.to_string()),
            Ok(state) if state.status == RunStatus::Waiting => "it waits for approval",
            Ok(state) if state.status != RunStatus::Done && state.origin.desks.exists() => {
                "its worktrees may hold unsaved work"
            }
            Ok(state) if branch.is_some_and(|branch| self.has_unmerged_work(state, branch)) => {
                "its branch is not merged"
            }
            Ok(_) if self.with_aside.contains(run.id().as_str()) || run.left_out().exists() => {
                "it has changes that were set aside"
            }
            Ok(_) => return None,
        };
        Some(reason.to_owned())
    }

    fn has_unmerged_work(&self, state: &RunState, branch: &LocalBranch) -> bool {
        let only_a_log = branch.tip == state.tip
            && branch.parents == [state.origin.base.clone()]
            && !state.has_changes();
        !only_a_log && self.unmerged.contains(branch.tip.as_str())
    }
}

fn remove_with_branch(
    repo: &Repo,
    run: Run,
    branch: Option<(&String, &LocalBranch)>,
) -> Result<()> {
    let _owner = run.own_to_remove()?;
    if let Some((name, judged)) = branch {
        match repo.branch(name)? {
            None => {}
            Some(now) if now != *judged => return Err(Error::new("its branch has just changed")),
            Some(_) => drop(repo.git(["branch", "-q", "-D", "--", name]).run()?),
        }
    }
    run.remove_owned()
}

impl Run {
    /// Removes the run's journal, its worktrees and the changes that it set aside. Its branch stays.
    pub fn remove(self) -> Result<()> {
        let _owner = self.own_to_remove()?;
        self.remove_owned()
    }

    fn own_to_remove(&self) -> Result<File> {
        // Whoever only asks if the run is driven holds the lock too, for a moment.
        loop {
            if self.is_driven() {
                return Err(Error::new(format!("run {} is still running", self.id())));
            }
            if let Some(owner) = self.try_own()? {
                return Ok(owner);
            }
        }
    }

    fn remove_owned(&self) -> Result<()> {
        let repo = self.ws.repo()?;
        if let Ok(journal) = self.tail() {
            self.mark().kill_all();
            desks::remove(repo, &journal.state().origin.desks, &[])?;
        }
        let deletions = ["for-each-ref", "--format=delete %(refname)", &self.aside_refs()];
        let deletions = repo.git(deletions).bytes()?;
        if !deletions.is_empty() {
            repo.git(["update-ref", "--stdin"]).stdin(deletions).run()?;
        }
        files::remove_dir(&self.dir)
    }
}
