//! `squad review show`.

use super::output::OutputFlags;
use crate::Result;
use crate::cli::{Context, Exit};
use crate::review::Saved;

/// Show, convert or post a saved review
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review show -v")]
pub struct Args {
    /// Its id, a part of the id, or its file [default: the newest]
    review: Option<String>,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let saved = Saved::find(cx.workspace()?, args.review.as_deref())?;
    args.output.open(cx)?.deliver(cx, &saved.record, Some(&saved))?;
    Ok(Exit::Done)
}
