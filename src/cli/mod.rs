//! The command line. Each command parses its arguments, makes one library call and renders it.

mod agents;
mod completions;
mod connect;
mod context;
mod dashboard;
mod github;
mod help;
mod memory;
mod recall;
mod review;
mod team;
mod ui;
mod work;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use context::Context;

use crate::{Env, Location, Result};

/// A team of AI agents that lives in your Git repository as Markdown.
#[derive(Parser)]
#[command(name = "squad", version, max_term_width = 100, override_help = help::OVERVIEW)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Work in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    folder: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use the team in this folder
    #[arg(long, value_name = "DIR", global = true)]
    team_root: Option<PathBuf>,
    /// Override a setting
    #[arg(long = "config", value_name = "KEY=VALUE", global = true)]
    overrides: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Team(team::Command),
    #[command(flatten)]
    Work(work::Command),
    #[command(flatten)]
    Recall(recall::Command),
    #[command(flatten)]
    Memory(memory::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Github(github::Command),
    #[command(flatten)]
    Connect(connect::Command),
    #[command(flatten)]
    Agents(agents::Command),
    Completions(completions::Args),
}

/// The exit codes of the contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// An error, bad usage or a failed run.
    Failed = 1,
    /// A FAIL verdict from `review` or `check`.
    Rejected = 2,
    /// A run waits for approval.
    Waiting = 3,
}

pub fn main() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(cli) => run(cli),
        // Left to itself, clap exits 2, which here means a FAIL verdict.
        Err(usage) => {
            match help::for_squads_command(&usage) {
                Some(error) => ui::error(&error),
                None => drop(usage.print()),
            }
            if usage.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    };
    ExitCode::from(exit as u8)
}

fn run(Cli { global, command }: Cli) -> Exit {
    let location = Location {
        cwd: global.folder.unwrap_or_else(|| ".".into()),
        team_root: global.team_root,
        overrides: global.overrides,
    };
    let env = Env::current().with("SQUAD_EXE", std::env::current_exe().unwrap_or_default());
    let context = Context::new(env, location, global.json);
    let exit = command.map_or_else(|| help::greet(&context), |command| dispatch(command, &context));
    exit.unwrap_or_else(|error| {
        ui::error(&error);
        Exit::Failed
    })
}

fn dispatch(command: Command, cx: &Context) -> Result<Exit> {
    match command {
        Command::Team(command) => command.run(cx),
        Command::Work(command) => command.run(cx),
        Command::Recall(command) => {
            work_on_this_thread();
            command.run(cx)
        }
        Command::Memory(command) => command.run(cx),
        Command::Review(command) => command.run(cx),
        Command::Github(command) => command.run(cx),
        Command::Connect(command) => command.run(cx),
        Command::Agents(command) => command.run(cx),
        Command::Completions(args) => completions::run(args),
    }
}

/// Makes this thread one of Rayon's, for a command that starts no threads of its own. Otherwise it
/// sleeps through each parallel stage, and waking it takes about as long as a stage does.
fn work_on_this_thread() {
    // A team's files are too few to repay starting more.
    const MOST_THREADS: usize = 8;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    // It fails only if the pool has started already, which serves as well.
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global().ok();
}

/// Reads a flag's `KEY=VALUE`.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    pair.map(|(key, value)| (key.trim().to_owned(), value.to_owned()))
        .ok_or("write it as KEY=VALUE")
}
