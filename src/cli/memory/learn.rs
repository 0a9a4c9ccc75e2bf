use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::{Result, memory};

/// Record something that one member should remember
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad learn --by tester \"The login tests need TZ=UTC.\"")]
pub struct Args {
    /// The member whose history it joins; needed except inside a run
    #[arg(long, value_name = "MEMBER")]
    by: Option<String>,
    #[command(flatten)]
    text: super::Words,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let member = super::author(workspace, args.by.as_deref())?;
    let id = memory::learn(&workspace.store, &member, &args.text.read("learning", cx)?)?;
    cx.answer(&json!({ "id": id }), || {
        format!("Recorded learning {} for {}.", ui::code(id), member.name)
    })
}
