use super::Labelled;
use crate::cli::{Context, Exit, ui};
use crate::{Result, memory};

#[derive(clap::Args)]
pub struct Args {
    /// The entry's id or its first digits, as `squad search` shows
    id: String,
}

pub fn run(args: Args, pinned: bool, cx: &Context) -> Result<Exit> {
    let store = &super::with_team(cx)?.store;
    let outcome = memory::pin(store, &args.id, pinned)?;
    let verb = match (outcome.changed, pinned) {
        (true, true) => "Pinned",
        (true, false) => "Unpinned",
        (false, true) => "Already pinned:",
        (false, false) => "Not pinned:",
    };
    let entry = &outcome.entry;
    cx.answer(&Labelled(store, &outcome), || {
        format!("{verb} {} {}", ui::code(entry.id), entry.title)
    })
}
