use crate::cli::{Context, Exit, ui};
use crate::{Result, memory};

#[derive(clap::Args)]
pub struct Args {
    /// The entry's id or its first digits, as `squad search` shows
    id: String,
}

pub fn run(args: Args, pinned: bool, cx: &Context) -> Result<Exit> {
    let outcome = memory::pin(&super::with_team(cx)?.store, &args.id, pinned)?;
    let verb = match (outcome.changed, pinned) {
        (true, true) => "Pinned",
        (true, false) => "Unpinned",
        (false, true) => "Already pinned:",
        (false, false) => "Not pinned:",
    };
    cx.answer(&outcome, || format!("{verb} {} {}", ui::code(outcome.entry.id), outcome.entry.title))
}
