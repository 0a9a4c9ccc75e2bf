//! A handle on one run, which any process may hold.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Control, EventKind, Options, RunState, RunStatus, StepStatus, Tail, planner};
use crate::plan::Duty;
use crate::process::Mark;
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

    /// The run that `typed` names: by its id, a part of that, or its branch. With none typed, the
    /// newest that is not done, or else the newest.
    pub fn find(ws: &Workspace, typed: Option<&str>) -> Result<Self> {
        Self::pick(ws, typed, |_, state| state.status != RunStatus::Done)
    }

    /// Like [`Self::find`], but with none typed, the newest that `wanted` accepts comes first.
    pub fn pick(
        ws: &Workspace,
        typed: Option<&str>,
        wanted: impl Fn(&Self, &RunState) -> bool,
    ) -> Result<Self> {
        let runs = Self::list(ws)?;
        if let Some(typed) = typed {
            return Self::named(runs, typed);
        }
        let mut unfinished = None;
        for run in &runs {
            // Nobody means a run that only asked a model something.
            let state = run.state().ok().filter(|state| !state.origin.options.replies_only);
            match state {
                Some(state) if wanted(run, &state) => return Ok(run.clone()),
                Some(state) if state.status != RunStatus::Done => {
                    unfinished = unfinished.or(Some(run))
                }
                _ => {}
            }
        }
        unfinished.or(runs.first()).cloned().ok_or_else(|| {
            Error::new("there are no runs yet").hint("start one with `squad run \"a task\"`")
        })
    }

    fn named(mut runs: Vec<Self>, typed: &str) -> Result<Self> {
        if typed.contains('/') {
            let delivers_there = |run: &Self| {
                run.tail().is_ok_and(|it| it.state().origin.branch.as_deref() == Some(typed))
            };
            return runs.into_iter().find(delivers_there).ok_or_else(|| no_such_run(typed));
        }
        runs.retain(|run| !typed.is_empty() && run.id.as_str().contains(typed));
        match runs.len() {
            0 => Err(no_such_run(typed)),
            1 => Ok(runs.remove(0)),
            many => Err(Error::new(format!("`{typed}` is part of {many} runs' ids"))
                .hint("type more of it")),
        }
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
            if options.merge {
                check_mergeable(state.origin.branch.as_ref(), state.origin.onto.as_ref())?;
            }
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
        format!("{ASIDE_REFS}/{}", self.id)
    }

    /// Holds a folder for each step, with copies of its changes that no commit could take.
    pub(super) fn left_out(&self) -> PathBuf {
        self.dir.join("left-out")
    }

    /// On the run's agents, gates and `setup`, and on all that they start.
    pub(super) fn mark(&self) -> Mark {
        Mark::of(self.id.as_str())
    }
}

pub(super) const ASIDE_REFS: &str = "refs/squad/aside";
const OWNER_LOCK: &str = "owner.lock";

fn runs_dir(ws: &Workspace) -> Result<PathBuf> {
    Ok(ws.shared_dir()?.join("runs"))
}

pub(super) fn check_mergeable(branch: Option<&String>, onto: Option<&String>) -> Result<()> {
    match (branch, onto) {
        (None, _) => {
            Err(Error::new("this run leaves no branch to merge").hint("leave out --merge"))
        }
        (_, None) => Err(Error::new("there is no branch to merge into")
            .hint("check one out before the run starts, or leave out --merge")),
        _ => Ok(()),
    }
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
