//! `squad watch`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::screen::Screen;
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, dashboard, ui};
use crate::clock::Span;
use crate::config::Config;
use crate::config::keys::watch;
use crate::process::Sandbox;
use crate::ralph::health::{self, Health};
use crate::ralph::{Execution, Settings, Watcher};
use crate::{Error, Result, ResultExt, text};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad watch --once --dry-run
  squad watch --interval 5
  squad watch --execute --max-concurrent 2 --daily-cost 20 --log-file ralph.log")]
pub struct Args {
    /// End when there is nothing left to do
    #[arg(long)]
    once: bool,
    /// Show what one round would do, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The repository, in place of the remote's
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// Take issues without the `squad` label too
    #[arg(long)]
    all: bool,
    /// The time between rounds; a bare number is minutes [default: 10m]
    #[arg(long, value_name = "TIME")]
    interval: Option<Span>,
    /// Show the watchers that run in this clone, and exit 1 if none is well
    #[arg(long)]
    health: bool,
    /// Show the board full-screen
    #[arg(long, conflicts_with_all = ["once", "dry_run"])]
    dashboard: bool,
    /// Append all that happens to this file
    #[arg(long, value_name = "FILE")]
    log_file: Option<PathBuf>,
    /// Show the progress of each run
    #[arg(long, short)]
    verbose: bool,
    /// Create this file, and stop when it is removed
    #[arg(long, value_name = "FILE")]
    sentinel_file: Option<PathBuf>,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    agent: RuntimeFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Working on issues")]
struct Work {
    /// Take assigned issues to pull requests
    #[arg(long, overrides_with = "no_execute")]
    execute: bool,
    /// Squad's way to undo --execute
    #[arg(long, hide = true)]
    no_execute: bool,
    /// Put each issue through this pipeline of the default branch
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// Issues to work on at once [default: 1]
    #[arg(long, value_name = "N")]
    max_concurrent: Option<NonZeroUsize>,
    /// The longest that a whole run may take; a bare number is minutes [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// Start no more than this many runs
    #[arg(long, value_name = "N")]
    take: Option<usize>,
    /// Runs a day, over all watchers [default: 10]
    #[arg(long, value_name = "N")]
    daily_runs: Option<usize>,
    /// US dollars a day, over all watchers
    #[arg(long, value_name = "USD")]
    daily_cost: Option<f64>,
    /// Open pull requests at which no new issue is started [default: 5]
    #[arg(long, value_name = "N")]
    max_open: Option<usize>,
    /// Local hours in which no run starts, such as 22:00-07:00
    #[arg(long, value_name = "FROM-UNTIL", conflicts_with = "overnight_start")]
    quiet_hours: Option<String>,
    /// Squad's way to give the start of --quiet-hours
    #[arg(long, hide = true, requires = "overnight_end")]
    overnight_start: Option<String>,
    /// Squad's way to give the end of --quiet-hours
    #[arg(long, hide = true, requires = "overnight_start")]
    overnight_end: Option<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    if args.health {
        return show_health(cx);
    }
    if args.dashboard && !dashboard::is_available(cx) {
        return Err(Error::new("--dashboard needs a terminal").hint("leave it out for plain lines"));
    }
    let ws = cx.workspace()?;
    let interval = ws.config.or(args.interval, &watch::INTERVAL)?;
    let execution = args.work.execute.then(|| execution(args.work, &args.agent, args.dry_run, cx));
    let settings = Settings {
        repo: args.repo,
        all: args.all,
        dry_run: args.dry_run,
        interval: (!args.once && !args.dry_run).then_some(interval),
        sentinel: args.sentinel_file.map(|file| cx.path(file)),
        execution: execution.transpose()?,
    };
    let log = args.log_file.map(|file| cx.path(file));
    let screen = Arc::new(Screen::new(&settings, cx.json, args.verbose, log.as_deref())?);
    let listener = Arc::clone(&screen);
    let watcher = Watcher::new(ws, settings, cx.cancel()?, move |report| listener.show(report));
    screen.finish(watcher.and_then(|watcher| match args.dashboard {
        true => screen.run_on_dashboard(cx, &watcher),
        false => watcher.run(),
    }))
}

fn execution(work: Work, agent: &RuntimeFlags, dry_run: bool, cx: &Context) -> Result<Execution> {
    let config = &cx.workspace()?.config;
    let overnight =
        work.overnight_start.zip(work.overnight_end).map(|(from, to)| format!("{from}-{to}"));
    let quiet_hours = config.or(work.quiet_hours.or(overnight).map(Some), &watch::QUIET_HOURS)?;
    let daily_cost = config.or(work.daily_cost.map(Some), &watch::DAILY_COST)?;
    if let Some(cap) = daily_cost.filter(|cap| !cap.is_finite() || *cap < 0.0) {
        return Err(
            Error::new(format!("the daily cost cannot be {cap}")).hint("give it in US dollars")
        );
    }
    Ok(Execution {
        agent: agent.preferences(cx)?,
        pipeline: work.pipeline,
        max_concurrent: config.or(work.max_concurrent, &watch::MAX_CONCURRENT)?,
        take: work.take,
        timeout: config.or(work.timeout, &watch::TIMEOUT)?,
        daily_runs: config.or(work.daily_runs, &watch::DAILY_RUNS)?,
        daily_cost,
        max_open: config.or(work.max_open, &watch::MAX_OPEN)?,
        quiet_hours: quiet_hours.map(|hours| hours.parse()).transpose().context("quiet hours")?,
        confine_gates: dry_run || confines_gates(cx)?,
    })
}

/// Where gates cannot be confined, the user must agree to that, once.
fn confines_gates(cx: &Context) -> Result<bool> {
    let consent = &watch::UNCONFINED_GATES;
    if Sandbox::is_available() {
        return Ok(true);
    } else if cx.workspace()?.config.get(consent)? {
        return Ok(false);
    }
    let risk = "gates run code that an agent wrote, and this system cannot keep it from your keys and logins";
    if !cx.confirm(&format!("With --execute, {risk}. Allow that from now on?")) {
        let name = consent.setting.name;
        return Err(Error::new(risk)
            .hint(format!("to allow it, run `squad config set --user {name} true`")));
    }
    Config::edit_user(&cx.env, |settings| settings.set(consent.setting.name, Some(true.into())))?;
    Ok(false)
}

fn show_health(cx: &Context) -> Result<Exit> {
    let watchers = health::watchers(cx.workspace()?)?;
    cx.answer(&serde_json::json!({"watchers": watchers}), || match watchers.is_empty() {
        true => "no watcher is running in this clone".into(),
        false => watchers.iter().map(describe).collect(),
    })?;
    let is_well = watchers.iter().any(|watcher| watcher.fault.is_none());
    Ok(if is_well { Exit::Done } else { Exit::Failed })
}

fn describe(health: &Health) -> String {
    let since = |time| Span::between(time, Timestamp::now());
    let Health { pid, repo, rounds, .. } = health;
    let job = if health.executes { "works on" } else { "triages" };
    let rounds = text::count(*rounds as usize, "round");
    let mut lines =
        vec![format!("process {pid} {job} {repo}: up {}, {rounds}", since(health.started))];
    lines.extend(health.last_round.map(|time| format!("  last round {} ago", since(time))));
    lines.extend(health.working_on.iter().map(|subject| format!("  working on {subject}")));
    lines.extend(health.fault.iter().map(|fault| format!("  {} {fault}", ui::bad("fault:"))));
    lines.join("\n") + "\n"
}
