//! `squad workflow`

use std::num::NonZeroU8;

use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::ralph::workflow::{self, Added, Agent, Kind, Recipe};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write workflows to .github/workflows
    Add(Args),
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad workflow add triage check --source URL
  squad workflow add workers --workers 4 --runtime claude --source URL --rev COMMIT")]
pub struct Args {
    /// Which ones. Workers spend money, so they are written only when named
    #[arg(value_name = "WORKFLOW", default_values = ["triage", "check"])]
    kinds: Vec<Kind>,
    /// The repository of squad itself, whose release the workflows install [setting: workflow.source]
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// Build this commit of squad, in place of downloading this version's release
    #[arg(long, value_name = "COMMIT")]
    rev: Option<String>,
    /// How many workers run side by side
    #[arg(long, value_name = "N", default_value = "2")]
    workers: NonZeroU8,
    /// The agent that workers install
    #[arg(long, value_name = "ID", default_value = "copilot")]
    runtime: Agent,
    /// Replace a workflow that has been changed
    #[arg(long)]
    force: bool,
}

pub fn add(args: Args, cx: &Context) -> Result<Exit> {
    let Args { kinds, source, rev: commit, workers, runtime: agent, force } = args;
    let recipe = Recipe { source, commit, workers, agent, force };
    let added = workflow::add(cx.workspace()?, &kinds, &recipe)?;
    let line = |added: &Added| match added.written {
        true => format!("wrote {}\n", added.path),
        false => format!("{} is up to date\n", added.path),
    };
    let exit =
        cx.answer(&serde_json::json!({"workflows": added}), || added.iter().map(line).collect())?;
    if kinds.contains(&Kind::Workers) {
        ui::hint("set the secrets that the top of ralph-workers.yml names");
    }
    ui::hint("they take effect once they are on the default branch");
    Ok(exit)
}
