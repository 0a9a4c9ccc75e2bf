//! Where a run stands. It is a pure function of the run's events.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Control, Ending, Event, EventKind, GateResult, Origin, Verdict};
use crate::git::Commit;
use crate::plan::{Actor, Duty, Plan, Step};
use crate::runtime::Usage;
use crate::{Error, Result, StepId, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Running,
    /// At a checkpoint, with nothing else to do.
    Waiting,
    Done,
    Failed,
    /// By a person, a cap or a kill.
    Stopped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Pending,
    Running,
    /// Finished, and not yet approved.
    Waiting,
    Done,
    Skipped,
    Failed,
    Stopped,
}

impl StepStatus {
    /// Whether the steps that need this one may start.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Done | Self::Skipped)
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StepState {
    pub id: StepId,
    pub status: StepStatus,
    /// Who had it last. Lockout can make this differ from the plan.
    pub actor: Actor,
    pub why: String,
    pub runtime: Option<String>,
    pub model: Option<String>,
    pub model_why: String,
    /// Agent turns so far, retries and revisions included.
    pub turns: u32,
    /// How often this review has rejected the work.
    pub rejections: u32,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// One printable line.
    pub last_action: String,
    pub last_active: Option<Timestamp>,
    pub usage: Usage,
    /// The latest result of each gate.
    pub gates: Vec<(String, GateResult)>,
    pub reply: String,
    pub verdict: Option<Verdict>,
    pub cause: Option<String>,
    /// One for each time that it changed files.
    pub commits: Vec<Commit>,
    /// Unfinished work that the hooks did not pass. The step goes on from it.
    pub held: Option<Commit>,
    /// Why it is being done again.
    pub feedback: Option<String>,
    /// Whether a review rejected what `actor` did.
    pub rejected: bool,
    /// The last answer at its checkpoint, and whose it was.
    pub answered: Option<String>,
    #[serde(skip)]
    pub(super) desk: Option<usize>,
}

impl StepState {
    fn new(step: &Step) -> Self {
        Self {
            id: step.id.clone(),
            status: StepStatus::Pending,
            actor: step.actor.clone(),
            why: step.why.clone(),
            runtime: None,
            model: None,
            model_why: String::new(),
            turns: 0,
            rejections: 0,
            started: None,
            ended: None,
            last_action: String::new(),
            last_active: None,
            usage: Usage::default(),
            gates: Vec::new(),
            reply: String::new(),
            verdict: None,
            cause: None,
            commits: Vec::new(),
            held: None,
            feedback: None,
            rejected: false,
            answered: None,
            desk: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct RunState {
    /// Its plan includes the steps that were added since.
    pub origin: Origin,
    pub status: RunStatus,
    pub cause: Option<String>,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// In the order of the plan's steps.
    pub steps: Vec<StepState>,
    /// The commit that holds all the work so far.
    pub tip: Commit,
    pub warnings: Vec<String>,
    pub merged_into: Option<String>,
    /// Who has asked the run to stop, each time that somebody did.
    pub(super) stops: Vec<String>,
    /// How many times a person has steered the run, or added to it.
    pub(super) orders: usize,
    pub(super) places: HashMap<StepId, usize>,
}

impl RunState {
    pub fn new(mut origin: Origin, created: Timestamp) -> Self {
        let steps = std::mem::take(&mut origin.plan.steps);
        let mut state = Self {
            tip: origin.base.clone(),
            origin,
            status: RunStatus::Running,
            cause: None,
            created,
            updated: created,
            steps: Vec::new(),
            warnings: Vec::new(),
            merged_into: None,
            stops: Vec::new(),
            orders: 0,
            places: HashMap::new(),
        };
        state.add(&steps);
        state
    }

    pub fn plan(&self) -> &Plan {
        &self.origin.plan
    }

    pub fn step(&self, id: &StepId) -> Option<&StepState> {
        self.places.get(id).map(|&at| &self.steps[at])
    }

    /// Like [`Self::step`], for an id that somebody typed.
    pub fn find_step(&self, id: &StepId) -> Result<&StepState> {
        self.step(id).ok_or_else(|| {
            let error = Error::new(format!("run {} has no step `{id}`", self.origin.id));
            let ids: Vec<String> = self.steps.iter().map(|step| step.id.to_string()).collect();
            let error = error.suggest(id.as_str(), ids.iter().map(String::as_str));
            error.hint(format!("its steps are {}", text::clip(&ids.join(", "), 400)))
        })
    }

    /// Each step of the plan, with where it stands.
    pub fn planned(&self) -> impl Iterator<Item = (&Step, &StepState)> {
        self.plan().steps.iter().zip(&self.steps)
    }

    pub fn with_status(&self, status: StepStatus) -> impl Iterator<Item = &StepState> {
        self.steps.iter().filter(move |step| step.status == status)
    }

    pub(super) fn is_running(&self, id: &StepId) -> bool {
        self.step(id).is_some_and(|step| step.status == StepStatus::Running)
    }

    /// Whether a step has put changes on the branch.
    pub fn has_changes(&self) -> bool {
        self.steps.iter().any(|step| !step.commits.is_empty())
    }

    pub fn usage(&self) -> Usage {
        self.steps.iter().map(|step| step.usage).sum()
    }

    pub fn apply(&mut self, event: &Event) {
        self.updated = event.at;
        self.orders += usize::from(event.kind.is_order());
        match &event.kind {
            EventKind::Created(_) => {}
            EventKind::Driven => self.take_on(),
            EventKind::Reconfigured { options } => self.origin.options = (**options).clone(),
            EventKind::StepsAdded { steps } => self.add(steps),
            EventKind::BranchMoved { tip } => self.tip = tip.clone(),
            EventKind::Ended { status, cause } => {
                (self.status, self.cause) = (*status, cause.clone())
            }
            EventKind::Merged { into } => self.merged_into = Some(into.clone()),
            EventKind::Warning { step, text } => {
                let text =
                    step.as_ref().map_or_else(|| text.clone(), |step| format!("{step}: {text}"));
                if !self.warnings.contains(&text) {
                    self.warnings.push(text);
                }
            }
            EventKind::Controlled { by, control: Control::Stop } => self.stops.push(by.clone()),
            _ => {}
        }
        if let Some(&at) = event.kind.step().and_then(|id| self.places.get(id)) {
            self.apply_to_step(at, event);
        }
    }

    fn apply_to_step(&mut self, at: usize, event: &Event) {
        let step = &mut self.steps[at];
        step.last_active = Some(event.at);
        if let Some(action) = event.kind.describe() {
            step.last_action = action;
        }
        match &event.kind {
            EventKind::StepStarted { actor, why, desk, .. } => {
                (step.status, step.started, step.ended) =
                    (StepStatus::Running, Some(event.at), None);
                (step.actor, step.why, step.desk) = (actor.clone(), why.clone(), Some(*desk));
                (step.verdict, step.cause, step.rejected) = (None, None, false);
                step.gates.clear();
            }
            EventKind::TurnStarted { runtime, model, why, .. } => {
                step.model_why = why.clone();
                (step.runtime, step.model) = (Some(runtime.clone()), model.clone());
                step.turns += 1;
            }
            EventKind::Spent { usage, .. } => step.usage += *usage,
            EventKind::GateChecked { gate, result, .. } => {
                step.gates.retain(|(checked, _)| checked != gate);
                step.gates.push((gate.clone(), *result));
            }
            EventKind::StepEnded(ending) => self.end_step(at, ending, event.at),
            EventKind::Controlled { by, control } => {
                if step.status == StepStatus::Waiting
                    && !matches!(control, Control::Progress { .. })
                {
                    step.answered = event.kind.describe();
                }
                self.control_step(at, by, control);
            }
            _ => {}
        }
    }

    fn end_step(&mut self, at: usize, ending: &Ending, time: Timestamp) {
        let step = &mut self.steps[at];
        (step.status, step.ended, step.verdict) = (ending.status, Some(time), ending.verdict);
        (step.reply, step.cause) = (ending.reply.clone(), ending.cause.clone());
        let was_held = std::mem::replace(&mut step.held, ending.held.clone());
        // The first warning that names it says that it awaits the hooks, which is no longer so.
        if let Some(old) = was_held.filter(|old| ending.held.as_ref() != Some(old))
            && let Some(stale) = self.warnings.iter().position(|text| text.contains(old.short()))
        {
            self.warnings.remove(stale);
        }
        if !matches!(ending.status, StepStatus::Failed | StepStatus::Stopped) {
            step.feedback = None;
        }
        if let Some(commit) = &ending.commit {
            step.commits.push(commit.clone());
            (self.tip, self.merged_into) = (commit.clone(), None);
        }
        if !ending.sent_back.is_empty() {
            step.rejections += 1;
            let feedback =
                format!("{} rejected it:\n\n{}", step.actor, text::fenced("text", &ending.reply));
            self.redo(&ending.sent_back, Some(&feedback), true);
        }
        self.add(&ending.added);
    }

    fn control_step(&mut self, at: usize, by: &str, control: &Control) {
        let id = [self.steps[at].id.clone()];
        match control {
            Control::Approve { .. } => self.steps[at].status = StepStatus::Done,
            Control::Skip { .. } => self.steps[at].status = StepStatus::Skipped,
            Control::Reject { reason, .. } => {
                let targets = self.rejection_targets(&id[0]);
                self.redo(&targets, Some(&format!("{by} rejected it:\n\n{reason}")), false);
            }
            Control::Rerun { .. } => {
                (self.steps[at].rejections, self.steps[at].rejected) = (0, false);
                self.redo(&id, None, false);
            }
            Control::Stop | Control::Progress { .. } => {}
        }
    }

    /// The steps whose work a person rejects at the checkpoint of `id`.
    fn rejection_targets(&self, id: &StepId) -> Vec<StepId> {
        match self.plan().step(id) {
            Some(Step { duty: Duty::Review(review), .. }) if !review.on_reject.is_empty() => {
                review.on_reject.clone()
            }
            Some(Step { actor: Actor::Nobody, needs, .. }) if !needs.is_empty() => needs.clone(),
            _ => vec![id.clone()],
        }
    }

    /// Makes `targets` due again, and with them all that was built on their work.
    fn redo(&mut self, targets: &[StepId], feedback: Option<&str>, by_review: bool) {
        let stale = self.plan().with_descendants(targets);
        for step in self.steps.iter_mut().filter(|step| stale.contains(&step.id)) {
            let is_target = targets.contains(&step.id);
            if is_target || step.status != StepStatus::Skipped {
                step.status = StepStatus::Pending;
            }
            if is_target {
                // Two reviews can reject the same work before it is revised.
                let notes = step.feedback.as_deref().into_iter().chain(feedback);
                step.feedback =
                    Some(notes.collect::<Vec<_>>().join("\n\n")).filter(|all| !all.is_empty());
                step.rejected |= by_review;
            }
        }
    }

    fn take_on(&mut self) {
        (self.status, self.cause) = (RunStatus::Running, None);
        for step in &mut self.steps {
            if matches!(step.status, StepStatus::Running | StepStatus::Failed | StepStatus::Stopped)
            {
                step.status = StepStatus::Pending;
            }
        }
    }

    fn add(&mut self, steps: &[Step]) {
        for step in steps {
            self.places.insert(step.id.clone(), self.steps.len());
            self.steps.push(StepState::new(step));
            self.origin.plan.steps.push(step.clone());
        }
    }
}
