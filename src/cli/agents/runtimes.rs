use rayon::prelude::*;
use serde::Serialize;

use crate::cli::{Context, Exit, ui};
use crate::config::keys::runtime::AGENT_CMD;
use crate::runtime::{self, AgentCommand, Backend, Mock, Preferences, Registry, Wants};
use crate::{Result, Workspace, text};

/// List the agents and model APIs, and which of them can be used here
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad runtimes")]
pub struct Args {}

#[derive(Default, Serialize)]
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
    // Each CLI takes up to a few seconds to start.
    let mut rows: Vec<Row<'_>> =
        registry.all().par_iter().map(|backend| row(backend, workspace)).collect();
    let ready = |id, kind, detail| Row { id, kind, detail, ready: true, ..Row::default() };
    let own = workspace.config.get(&AGENT_CMD)?;
    rows.extend(own.map(|command| ready(AgentCommand::ID, "command", command)));
    rows.push(ready(Mock::ID, "built-in", "rehearses with no model, when named".into()));

    let choices = runtime::choose(workspace, &Preferences::default(), &Wants::default());
    if let Ok(choices) = &choices {
        rows.iter_mut().for_each(|row| row.default = row.id == choices[0].runtime.id());
    }
    let exit = cx.answer(&serde_json::json!({"runtimes": rows}), || {
        let headings = ["Runtime", "Kind", "State", "Details"].map(ui::bold);
        ui::table([headings].into_iter().chain(rows.iter().map(cells)))
    });
    if let Err(error) = choices {
        ui::warn(format_args!("a run has no default agent: {error}"));
    }
    exit
}

fn cells(row: &Row<'_>) -> [String; 4] {
    let state = match (row.default, row.ready) {
        (true, _) => ui::good("default"),
        (_, true) => ui::good("ready"),
        _ => ui::dim("not set up"),
    };
    let mut detail = row.detail.clone();
    if !row.models.is_empty() {
        let (count, names) = (text::count(row.models.len(), "model"), row.models.join(" "));
        detail += &format!(", {count}: {}", text::clip(&names, 50));
    }
    [row.id.to_owned(), row.kind.to_owned(), state, detail]
}

fn row<'a>(backend: &'a Backend, workspace: &Workspace) -> Row<'a> {
    let (mut ready, mut models) = (backend.is_ready(), Vec::new());
    let (kind, detail) = match backend {
        Backend::Cli(cli, None) => ("cli", format!("run `{}`", cli.install())),
        Backend::Cli(cli, Some(path)) => match cli.version(path, workspace) {
            Ok(version) => {
                models = backend.models(workspace).unwrap_or_default();
                ("cli", format!("{} {version}", cli.name))
            }
            Err(error) => {
                ready = false;
                ("cli", text::headline(&error.to_string(), 80))
            }
        },
        Backend::Acp { command, .. } => ("acp", command.clone()),
        Backend::Api(provider) if ready => ("api", provider.url.to_string()),
        Backend::Api(provider) if provider.is_hosted() => ("api", provider.key_hint()),
        Backend::Api(provider) => {
            ("api", format!("run `squad providers add {} --model NAME`", provider.id))
        }
    };
    Row { id: backend.id(), kind, ready, default: false, detail, models }
}
