//! `squad review list`.

use serde::Serialize;
use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::review::{self, Resolution, Saved};
use crate::{Result, text};

/// List the saved reviews, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad review list")]
pub struct Args {}

pub fn run(Args {}: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let reviews = Saved::list(workspace)?;
    if reviews.is_empty() {
        ui::hint("there is no review yet: run `squad review code`");
    }
    let resolutions = review::resolutions(workspace)?;
    let listed =
        reviews.iter().map(|saved| Listed { saved, resolution: resolutions.get(&saved.id) });
    let listed: Vec<Listed> = listed.collect();
    cx.answer(&json!({"reviews": listed}), || ui::table(listed.iter().map(row)))
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    saved: &'a Saved,
    /// What `review resolve` last said of it.
    resolution: Option<&'a Resolution>,
}

fn row(Listed { saved: Saved { id, record, .. }, resolution }: &Listed) -> [String; 4] {
    let state = match resolution {
        Some(Resolution::Addressed) => ui::good("addressed"),
        _ => format!("{} to fix", record.open_findings().count()),
    };
    [id.clone(), super::output::verdict(record), state, text::headline(&record.subject, 80)]
}
