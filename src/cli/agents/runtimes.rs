use rayon::prelude::*;
use serde::Serialize;

use crate::cli::{Context, Exit, ui};
use crate::runtime::{self, Backend, Preferences, Registry, Wants};
use crate::{Result, Workspace, text};

/// List the agents and model APIs, and which of them can be used here
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad runtimes")]
pub struct Args {}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    kind: &'static str,
    ready: bool,
    default: bool,
    /// A version or an address, or else how to get it.
    detail: String,
    /// Those of an installed CLI that tells them.
    models: Vec<String>,
}

pub fn run(_: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let registry = Registry::load(workspace)?;
    let choices = runtime::choose(workspace, &Preferences::default(), &Wants::default());
    let default = choices.ok().map(|choices| choices[0].runtime.id().to_owned());
    // Each CLI takes up to a few seconds to start.
    let rows: Vec<Row<'_>> = registry
        .all()
        .par_iter()
        .map(|backend| row(backend, workspace, default.as_deref()))
        .collect();
    cx.answer(&serde_json::json!({"runtimes": rows}), || {
        let line = |row: &Row<'_>| {
            let state = match (row.default, row.ready) {
                (true, _) => ui::good("default"),
                (_, true) => ui::good("ready"),
                _ => ui::dim("absent"),
            };
            let models = match &row.models[..] {
                [] => String::new(),
                all => format!(
                    ", {}: {}",
                    text::count(all.len(), "model"),
                    text::clip(&all.join(" "), 50)
                ),
            };
            [ui::bold(row.id), row.kind.to_owned(), state, format!("{}{models}", row.detail)]
        };
        let mock = [
            ui::bold("mock"),
            "built-in".into(),
            ui::good("ready"),
            "rehearses with no model, when named".into(),
        ];
        ui::table(rows.iter().map(line).chain([mock]))
    })
}

fn row<'a>(backend: &'a Backend, workspace: &Workspace, default: Option<&str>) -> Row<'a> {
    let (mut ready, mut models) = (backend.is_ready(), Vec::new());
    let (kind, detail) = match backend {
        Backend::Cli(cli, None) => ("cli", cli.install()),
        Backend::Cli(cli, Some(path)) => {
            let version = cli.version(path, workspace);
            ready = version.is_ok();
            models = backend.models(workspace).unwrap_or_default();
            (
                "cli",
                version.map_or_else(
                    |error| text::headline(&error.to_string(), 80),
                    |v| format!("{} {v}", cli.name),
                ),
            )
        }
        Backend::Acp { command, .. } => ("acp", command.clone()),
        Backend::Api(provider) if ready => ("api", provider.url.to_string()),
        Backend::Api(provider) if provider.is_hosted() => ("api", provider.key_hint()),
        Backend::Api(provider) => {
            ("api", format!("squad providers add {} --model NAME", provider.id))
        }
    };
    Row { id: backend.id(), kind, ready, default: default == Some(backend.id()), detail, models }
}
