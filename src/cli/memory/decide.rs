use serde_json::json;

use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::memory::{self, Decision};

/// Record a decision that the whole team must follow
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  squad decide --by lead --title \"Round prices late\" \"Round once, on the invoice total.\""
)]
pub struct Args {
    /// The member who decided; needed except inside a run
    #[arg(long, value_name = "MEMBER")]
    by: Option<String>,
    /// What was decided, in a few words
    #[arg(long, allow_hyphen_values = true)]
    title: String,
    /// Keep it in every brief and out of the archive
    #[arg(long)]
    pin: bool,
    /// The id of the entry that it replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
    #[command(flatten)]
    body: super::Words,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let decision = Decision {
        by: &super::author(workspace, args.by.as_deref())?,
        title: &args.title,
        body: &args.body.read("decision", cx)?,
        pin: args.pin,
        supersedes: args.supersedes.as_deref(),
    };
    let id = memory::decide(&workspace.store, &decision)?;
    cx.answer(&json!({ "id": id }), || format!("Recorded decision {}.", ui::code(id)))
}
