//! `squad review list`.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::review::Saved;
use crate::{Result, text};

/// List the saved reviews, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review list")]
pub struct Args {}

pub fn run(Args {}: Args, cx: &Context) -> Result<Exit> {
    let reviews = Saved::list(cx.workspace()?)?;
    if reviews.is_empty() {
        ui::hint("there is no review yet: run `squad review code`");
    }
    let row = |Saved { id, record, .. }: &Saved| {
        let open = format!("{} to fix", record.open_findings().count());
        [id.clone(), super::output::verdict(record), open, text::headline(&record.subject, 80)]
    };
    cx.answer(&json!({"reviews": reviews}), || ui::table(reviews.iter().map(row)))
}
