//! `squad cost`.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::steer;
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::runtime::Usage;

/// Add up the tokens and cost of this clone's runs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad cost\n  squad cost 042k7f --by model")]
pub struct Args {
    /// Only this run
    run: Option<String>,
    /// What each row stands for
    #[arg(long, value_enum, default_value_t = Group::Member)]
    by: Group,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Group {
    Member,
    Model,
    Run,
    Day,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let runs = steer::one_or_all(cx, args.run.as_deref())?;
    let mut rows: BTreeMap<String, Usage> = BTreeMap::new();
    for run in runs {
        for charge in run.charges().inspect_err(|error| ui::warn(error)).unwrap_or_default() {
            let name = match args.by {
                Group::Member => charge.actor,
                Group::Model => charge.agent,
                Group::Run => run.id().to_string(),
                Group::Day => {
                    charge.at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d").to_string()
                }
            };
            *rows.entry(name).or_default() += charge.usage;
        }
    }
    let total: Usage = rows.values().copied().sum();
    let value =
        |name: &str, usage: &Usage| json!({ "name": name, "usage": usage, "cost": usage.cost() });
    let values: Vec<Value> = rows.iter().map(|(name, usage)| value(name, usage)).collect();
    cx.answer(&json!({ "rows": values, "total": value("total", &total) }), || {
        if rows.is_empty() {
            return "No agent has been called yet.".to_owned();
        }
        let row = |name: String, usage: &Usage| {
            let [input, output, cached] =
                [usage.input_tokens, usage.output_tokens, usage.cached_tokens]
                    .map(|n| n.to_string());
            [name, input, output, cached, usage.cost_label()]
        };
        let heading = ["", "in", "out", "cached", "cost"].map(ui::dim);
        let body = rows.iter().map(|(name, usage)| row(name.clone(), usage));
        ui::table([heading].into_iter().chain(body).chain([row(ui::bold("total"), &total)]))
    })
}
