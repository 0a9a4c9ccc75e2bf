//! A handle on one run, which any process may hold.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Control, EventKind, Options, RunState, RunStatus, StepStatus, Tail, planner};
use crate::plan::Duty;
use crate::{Error, Result, ResultExt, RunId, StepId, Workspace, files};

#[derive(Debug, Clone)]
pub struct Run {
    id: RunId,
    pub(super) dir: PathBuf,
    pub(super) ws: Arc<Workspace>,
}

impl Run {
    pub(super) fn at(ws: Arc<Workspace>, id: RunId) -> Result<Self> {
        Ok(Self { dir: runs_dir(&ws)?.join(id.as_str()), id, ws })
    }

    pub fn open(ws: &Workspace, id: &RunId) -> Result<Self> {
        let run = Self::at(Arc::new(ws.clone()), id.clone())?;
        if run.journal_path().is_file() { Ok(run) } else { Err(no_such_run(id.as_str())) }
    }

    /// The repository's runs, newest first.
    pub fn list(ws: &Workspace) -> Result<Vec<Self>> {
        let dir = runs_dir(ws)?;
        let listing = match std::fs::read_dir(&dir) {
            Err(error) if files::is_missing(&error) => return Ok(Vec::new()),
            listing => listing.on("list", &dir)?,
        };
        let ws = Arc::new(ws.clone());
        let ids = listing.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mut runs = ids.map(|id| Self::at(Arc::clone(&ws), id)).collect::<Result<Vec<_>>>()?;
        runs.retain(|run| run.journal_path().is_file());
        runs.sort_by(|a, b| b.id.cmp(&a.id));
        Ok(runs)
    }

    /// The run whose id is or holds `typed`. With none typed, the newest that is not done, or else
    /// the newest.
    pub fn find(ws: &Workspace, typed: Option<&str>) -> Result<Self> {
        let Some(typed) = typed else {
            let unfinished = Self::newest(ws, |state| state.status != RunStatus::Done)?;
            return unfinished.or(Self::list(ws)?.into_iter().next()).ok_or_else(|| {
                Error::new("there are no runs yet").hint("start one with `squad run \"a task\"`")
            });
        };
        // A run's branch ends with the short form of its id.
        let part =
            if typed.contains('/') { typed.rsplit('-').next().unwrap_or(typed) } else { typed };
        let mut runs = Self::list(ws)?;
        runs.retain(|run| run.id.as_str().contains(part));
        match runs.len() {
            0 => Err(no_such_run(typed)),
            1 => Ok(runs.remove(0)),
            many => Err(Error::new(format!("`{typed}` is part of {many} runs' ids"))
                .hint("type more of it")),
        }
    }

    /// The newest run that `wanted` accepts, passing over those that only asked a model something.
    pub fn newest(ws: &Workspace, wanted: impl Fn(&RunState) -> bool) -> Result<Option<Self>> {
        let fits = |state: RunState| !state.origin.options.replies_only && wanted(&state);
        Ok(Self::list(ws)?.into_iter().find(|run| run.state().is_ok_and(fits)))
    }

    pub fn id(&self) -> &RunId {
        &self.id
    }

    pub fn tail(&self) -> Result<Tail> {
        Tail::open(&self.journal_path())
    }

    /// Where the run stands. One whose process has died reads as stopped.
    pub fn state(&self) -> Result<RunState> {
        // In this order, a run that ends in between is read as it ended.
        let driven = self.is_driven();
        let mut state = self.tail()?.into_state();
        if state.status == RunStatus::Running && !driven && !self.is_driven() {
            (state.status, state.cause) =
                (RunStatus::Stopped, Some("its process has ended".into()));
            let cut_short =
                state.steps.iter_mut().filter(|step| step.status == StepStatus::Running);
            cut_short.for_each(|step| step.status = StepStatus::Stopped);
        }
        Ok(state)
    }

    /// Whether a process is carrying the run out.
    pub fn is_driven(&self) -> bool {
        let owner = File::open(self.dir.join(OWNER_LOCK));
        owner.is_ok_and(|owner| matches!(owner.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The right to drive the run, unless another process has it. It lasts as long as the file.
    pub(super) fn try_own(&self) -> Result<Option<File>> {
        let owner = files::lock_file(&self.dir.join(OWNER_LOCK))?;
        match owner.try_lock() {
            Ok(()) => Ok(Some(owner)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).on("lock", &self.dir),
        }
    }

    /// Records what `by` wants. A process that drives the run obeys at once. To be sure that there
    /// is one, call [`Self::drive`] or [`Self::detach`] next.
    pub fn control(&self, by: &str, control: Control) -> Result<()> {
        if !matches!(control, Control::Progress { .. }) {
            self.refuse_agents()?;
        }
        let recorded = self.tail()?.append(|state| {
            check(state, &control)?;
            Ok(Some(EventKind::Controlled { by: by.to_owned(), control }))
        });
        recorded.map(drop)
    }

    /// Changes the options for the next time that the run is driven.
    pub fn reconfigure(&self, change: impl FnOnce(&mut Options)) -> Result<()> {
        self.refuse_agents()?;
        let recorded = self.tail()?.append(|state| {
            let mut options = Box::new(state.origin.options.clone());
            change(&mut options);
            Ok((*options != state.origin.options).then_some(EventKind::Reconfigured { options }))
        });
        recorded.map(drop)
    }

    /// Adds a step that follows on from what `member`, or whoever last changed files, did.
    pub fn follow_up(&self, task: &str, member: Option<&str>) -> Result<()> {
        self.refuse_agents()?;
        let recorded = self.tail()?.append(|state| {
            let step = planner::follow_up(&self.ws, state, task, member)?;
            Ok(Some(EventKind::StepsAdded { steps: vec![step] }))
        });
        recorded.map(drop)
    }

    /// What a step changed, as a patch.
    pub fn diff(&self, step: &StepId) -> Result<String> {
        let state = self.tail()?.into_state();
        let commits = &state.find_step(step)?.commits;
        if commits.is_empty() {
            return Ok(String::new());
        }
        let show = self.ws.repo()?.git(["show", "--format=", "--no-color", "--no-ext-diff"]);
        show.args(commits.iter().map(|commit| commit.as_str())).run()
    }

    pub(super) fn refuse_agents(&self) -> Result<()> {
        match &self.ws.inside_run {
            Some(_) => Err(Error::new("a member inside a run cannot start, approve or steer runs")
                .hint("say in your reply what you need, and a person will decide")),
            None => Ok(()),
        }
    }

    pub(super) fn journal_path(&self) -> PathBuf {
        self.dir.join("journal.jsonl")
    }

    /// The run's own copy of the team's folder.
    pub(super) fn team_copy(&self, team_folder: &str) -> PathBuf {
        self.dir.join("team").join(team_folder)
    }

    /// Under this are refs for work that did not land, so that Git keeps it.
    pub(super) fn aside_refs(&self) -> String {
        format!("refs/squad/aside/{}", self.id)
    }
}

const OWNER_LOCK: &str = "owner.lock";

fn runs_dir(ws: &Workspace) -> Result<PathBuf> {
    Ok(ws.shared_dir()?.join("runs"))
}

fn no_such_run(typed: &str) -> Error {
    Error::new(format!("there is no run `{typed}`")).hint("`squad log` lists them")
}

fn check(state: &RunState, control: &Control) -> Result<()> {
    let Some(id) = control.step() else { return Ok(()) };
    let status = state.find_step(id)?.status;
    let fault = match control {
        Control::Approve { .. } | Control::Reject { .. } if status != StepStatus::Waiting => {
            "is not waiting for approval"
        }
        Control::Reject { reason, .. } if reason.trim().is_empty() => {
            "cannot be rejected without a reason"
        }
        Control::Skip { .. } if status.is_settled() => "is over already",
        Control::Skip { .. } if status == StepStatus::Waiting => {
            "has done its work: approve or reject it"
        }
        Control::Rerun { .. }
            if status.is_settled()
                && state.plan().step(id).is_some_and(|step| step.duty == Duty::Plan) =>
        {
            "has made its plan: start a new run for another"
        }
        _ => return Ok(()),
    };
    Err(Error::new(format!("step `{id}` ({status}) {fault}")))
}
