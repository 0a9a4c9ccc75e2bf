//! `squad search`

use std::num::NonZeroUsize;

use serde_json::json;

use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::memory::recall::{self, Hit};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad search retry policy
  squad search 3f9a1c2b7d40")]
pub struct Args {
    /// Words to look for, or an entry's id
    #[arg(required = true)]
    query: Vec<String>,
    /// The most hits to show
    #[arg(short = 'n', long, value_name = "N", default_value = "10")]
    limit: NonZeroUsize,
    /// Show each hit's text, not only its best line
    #[arg(long)]
    full: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let query = cx.text("query", &args.query)?;
    let hits = recall::search(&cx.workspace()?.store, &query, args.limit.get())?;
    if hits.is_empty() && !cx.json {
        ui::note("Nothing in the decisions, histories or skills matches.");
    }
    cx.answer(&json!({ "hits": hits }), || {
        let shown = hits.iter().map(|hit| render(hit, args.full || query.contains(&hit.source.id)));
        shown.collect::<Vec<_>>().join("\n")
    })
}

fn render(Hit { source, text, excerpt, .. }: &Hit, in_full: bool) -> String {
    let mark = match (source.superseded, source.pinned) {
        (true, _) => ui::caution(" (superseded)"),
        (_, true) => ui::good(" (pinned)"),
        _ => String::new(),
    };
    let place = ui::dim(format_args!("{}:{}", source.path, source.line));
    let text = if in_full { text } else { excerpt };
    let text: String = text.lines().map(|line| format!("  {line}\n")).collect();
    format!("{}{mark}\n  {}  {place}\n{text}", ui::bold(&source.title), ui::code(&source.id))
}
