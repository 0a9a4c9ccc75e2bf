//! `squad run`.

use std::collections::BTreeMap;

use serde_json::json;

use super::steer::{self, Carry, Limits};
use super::summary;
use crate::Result;
use crate::cli::agents::RuntimeFlags;
use crate::cli::review::PackFlags;
use crate::cli::{Context, Exit, ui};
use crate::engine::{self, Options, Run, Start, Uncommitted};
use crate::plan::{self, Plan};
use crate::runtime::{self, Preferences, Wants};
use crate::team::Team;

/// Give the team a task, and get the work back on a branch
#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad run \"Fix the crash on an empty search\"
  squad run --member tester --merge \"Cover the date parser\"
  squad run --pipeline fix-loop --detach \"Add CSV export\"
  squad run --continue \"Handle quoted commas too\"")]
pub struct Args {
    /// What to do, or `-` to read it from stdin
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
    /// Give it to this member as one step, with no planning or review
    #[arg(long, conflicts_with = "agent")]
    member: Option<String>,
    /// Follow a pipeline, by name or path
    #[arg(long, value_name = "PIPELINE", conflicts_with_all = ["member", "agent"])]
    pipeline: Option<String>,
    /// Set a parameter of the pipeline
    #[arg(long = "param", value_name = "NAME=VALUE", requires = "pipeline", value_parser = crate::cli::pair)]
    params: Vec<(String, String)>,
    /// Give a follow-up in the newest run, or in the one after `=`
    #[arg(long = "continue", value_name = "RUN", require_equals = true,
        conflicts_with_all = ["pipeline", "agent", "from", "in_place", "dry_run", "prompt_only"])]
    follow_up: Option<Option<String>>,
    /// Show who would get what, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the steps for someone in a chat to follow
    #[arg(long, conflicts_with = "dry_run")]
    prompt_only: bool,
    /// Start from this commit, without the checkout's changes
    #[arg(long, value_name = "REF")]
    from: Option<String>,
    /// Work in this checkout, and commit nothing
    #[arg(long, conflicts_with_all = ["from", "merge"])]
    in_place: bool,
    /// Commit an agent's edits of the team's own files too
    #[arg(long)]
    allow_team_edits: bool,
    /// Count a project gate even if it was failing before the run
    #[arg(long)]
    fix_failing_gates: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    carry: Carry,
    #[command(flatten)]
    runtime: RuntimeFlags,
    #[command(flatten)]
    pack: PackFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let ws = cx.workspace()?;
    let needs_no_goal = args.words.is_empty() && (args.pipeline.is_some() || args.pack.is_set());
    let goal = match needs_no_goal {
        true => String::new(),
        false => cx.text("task", &args.words).map_err(|error| {
            error.hint("say what to do, as in `squad run \"Fix the crash on an empty search\"`")
        })?,
    };
    if let Some(run) = &args.follow_up {
        return follow_up(&args, cx, run.as_deref(), &goal);
    }
    let plan = plan(&args, cx, &goal)?;
    if let Some(exit) = args.pack.print_bundle(cx, &plan)? {
        return Ok(exit);
    }
    if args.prompt_only {
        let prompt = plan::read::as_prompt(&plan);
        return cx.answer(&json!({ "prompt": prompt }), || prompt.clone());
    }
    let show_plan = || cx.answer(&plan, || summary::plan(&plan.steps));
    if args.dry_run {
        return show_plan();
    }
    let agent = args.runtime.preferences(cx)?;
    if agent == Preferences::default() && plan.steps.iter().all(|step| step.models.is_empty()) {
        let any_agent =
            runtime::choose(ws, &agent, &Wants { member: None, tier: None, models: &[] });
        any_agent.or_else(|missing| show_plan().and(Err(missing)))?;
    }
    let replies_only = args.pack.is_read_only();
    let mut options = Options {
        start: start(&args, cx, replies_only)?,
        replies_only,
        agent,
        ..Options::default()
    };
    args.configure(&mut options);
    args.carry.on(cx, &Run::create(ws, plan, options)?)
}

impl Args {
    fn configure(&self, options: &mut Options) {
        self.limits.configure(options);
        options.allow_team_edits |= self.allow_team_edits;
        options.fix_failing_gates |= self.fix_failing_gates;
    }
}

fn plan(args: &Args, cx: &Context, goal: &str) -> Result<Plan> {
    let ws = cx.workspace()?;
    if let Some(plan) = args.pack.plan(cx, goal)? {
        return Ok(plan);
    }
    let Some(pipeline) = &args.pipeline else {
        return engine::plan_for(ws, goal, args.member.as_deref());
    };
    let params: BTreeMap<_, _> = args.params.iter().cloned().collect();
    let mut plan = plan::read::load(ws, pipeline, goal, &params)?;
    if ws.store.has_team() {
        plan::read::ceremonies(&ws.store, &Team::load(&ws.store)?, &mut plan)?;
    }
    Ok(plan)
}

fn start(args: &Args, cx: &Context, replies_only: bool) -> Result<Start> {
    if let Some(revision) = &args.from {
        return Ok(Start::Revision(revision.clone()));
    }
    if replies_only || args.in_place {
        return Ok(if replies_only { Start::Uncommitted } else { Start::InPlace });
    }
    if cx.is_interactive()
        && let Some(changed) = Uncommitted::find(cx.workspace()?)?.describe_changed()
    {
        ui::warn(changed);
        if cx.confirm("Start from the last commit, without them?") {
            return Ok(Start::Revision("HEAD".into()));
        }
    }
    Ok(Start::Checkout)
}

fn follow_up(args: &Args, cx: &Context, typed: Option<&str>, task: &str) -> Result<Exit> {
    let run = steer::pick(cx, typed, |_| true)?;
    let agent = args.runtime.preferences(cx)?;
    run.reconfigure(|options| {
        args.configure(options);
        steer::change_agent(options, agent);
    })?;
    run.follow_up(task, args.member.as_deref())?;
    args.carry.on(cx, &run)
}
