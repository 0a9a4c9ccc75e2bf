//! What the commands that start or carry on a run have in common.

use std::num::NonZeroUsize;

use super::{progress, summary};
use crate::cli::{Context, Exit, ui};
use crate::clock::Span;
use crate::engine::{Control, Options, Run, RunState, StepStatus};
use crate::runtime::Preferences;
use crate::{Error, Result, StepId};

/// Options that a resumed run can change too.
#[derive(clap::Args)]
pub struct Limits {
    /// Merge the branch into this checkout when the run is done
    #[arg(long)]
    merge: bool,
    /// How many steps run at once
    #[arg(long, short, value_name = "N", value_parser = at_least_one)]
    jobs: Option<NonZeroUsize>,
    /// The longest that one turn of an agent may take, such as 90s or 20m
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// Stop after this many tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Stop after this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
}

fn at_least_one(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| Error::new("write a whole number from 1"))
}

fn dollars(text: &str) -> Result<f64> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount >= 0.0)
        .ok_or_else(|| Error::new("write an amount such as 2.50"))
}

impl Limits {
    pub fn configure(&self, options: &mut Options) {
        options.merge |= self.merge;
        options.jobs = self.jobs.or(options.jobs);
        options.timeout = self.timeout.or(options.timeout);
        options.max_tokens = self.max_tokens.or(options.max_tokens);
        options.max_cost = self.max_cost.or(options.max_cost);
    }
}

/// Replaces a run's choice of agent, if the user has made a new one.
pub fn change_agent(options: &mut Options, agent: Preferences) {
    if agent != Preferences::default() {
        options.agent = agent;
    }
}

/// Where the run goes on.
#[derive(clap::Args)]
pub struct Carry {
    /// Go on in the background
    #[arg(long)]
    detach: bool,
    /// Print lines, not the dashboard
    #[arg(long)]
    plain: bool,
}

impl Carry {
    /// Carries the run on, and answers with how it stands.
    pub fn on(&self, cx: &Context, run: &Run) -> Result<Exit> {
        // What is known already is said before the work is paid for.
        let told = run.state()?.warnings;
        told.iter().for_each(ui::warn);
        if !self.detach {
            return summary::conclude(cx, &progress::show(cx, run, self.plain)?, &told);
        }
        run.detach()?;
        let id = run.id().short();
        let exit = cx.answer(&run.state()?.summary(), || {
            format!("Run {} goes on in the background.", ui::bold(run.id()))
        });
        ui::hint(format_args!(
            "`squad dashboard {id}` or `squad log {id} --follow` shows it, and `squad stop {id}` ends it"
        ));
        exit
    }

    pub fn after(
        &self,
        cx: &Context,
        run: &Run,
        controls: impl IntoIterator<Item = Control>,
    ) -> Result<Exit> {
        let by = user_name(cx);
        controls.into_iter().try_for_each(|control| run.control(&by, control))?;
        self.on(cx, run)
    }
}

/// Who is at the keyboard, for the log.
pub fn user_name(cx: &Context) -> String {
    let from_git = || cx.workspace().ok()?.repo.as_ref()?.git(["config", "user.name"]).run().ok();
    from_git().filter(|name| !name.is_empty()).unwrap_or_else(|| "the user".into())
}

/// The run that was named, or else the newest that `wanted` accepts, or else the usual default.
pub fn pick(cx: &Context, typed: Option<&str>, wanted: impl Fn(&RunState) -> bool) -> Result<Run> {
    Run::pick(cx.workspace()?, typed, |_, state| wanted(state))
}

/// The run that was named, or else the newest that a process is carrying out.
pub fn running(cx: &Context, typed: Option<&str>) -> Result<Run> {
    Run::pick(cx.workspace()?, typed, |run, _| run.is_driven())
}

/// The run that was named, or else all of them.
pub fn one_or_all(cx: &Context, typed: Option<&str>) -> Result<Vec<Run>> {
    let ws = cx.workspace()?;
    if typed.is_some() { Ok(vec![Run::find(ws, typed)?]) } else { Run::list(ws) }
}

/// Says that there is `nothing` to act on, and how the run stands if the user named one.
pub fn nothing(nothing: &str, typed: Option<&str>, state: &RunState) -> Error {
    match typed {
        Some(_) => Error::new(format!("{nothing}: run {} is {}", state.origin.id, state.status)),
        None => Error::new(nothing).hint("`squad log` lists the runs"),
    }
}

/// A run with a checkpoint to answer, and the steps that wait there.
pub fn waiting(
    cx: &Context,
    typed: Option<&str>,
    step: Option<StepId>,
) -> Result<(Run, Vec<StepId>)> {
    let steps_of = |state: &RunState| {
        state.with_status(StepStatus::Waiting).map(|step| step.id.clone()).collect::<Vec<_>>()
    };
    let is_meant = |id: &StepId| step.as_ref().is_none_or(|step| step == id);
    let run = pick(cx, typed, |state| steps_of(state).iter().any(is_meant))?;
    let state = run.state()?;
    match step.map_or_else(|| steps_of(&state), |step| vec![step]) {
        steps if steps.is_empty() => Err(nothing("nothing waits for approval", typed, &state)),
        steps => Ok((run, steps)),
    }
}
