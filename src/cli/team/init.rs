//! `squad init`

use serde_json::json;

use super::describe;
use crate::cli::agents::RuntimeFlags;
use crate::cli::connect::ForFlags;
use crate::cli::{Context, Exit, ui};
use crate::config::keys::run::{GATES, SETUP};
use crate::team::Team;
use crate::team::preset::{self, Applied, Preset};
use crate::team::scan::Project;
use crate::{Error, Result, Workspace, files, memory};

/// Cast a team that fits this project
///
/// It reads file names and manifests, asks nothing and overwrites nothing. Where there is a team
/// already, it only sets this clone up to merge the team's memory.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squad init\n  squad init --preset fix-loop\n  squad init --describe \"A team that translates our docs\"\n  squad init --for claude"
)]
pub struct Args {
    /// Start from a preset: its name, folder or YAML file
    #[arg(long)]
    preset: Option<String>,
    /// Have a model draft the team from a description; the draft is shown first
    #[arg(long, value_name = "TEXT", conflicts_with = "preset")]
    describe: Option<String>,
    /// Accept the draft without asking
    #[arg(long, short, requires = "describe")]
    yes: bool,
    #[command(flatten)]
    hosts: ForFlags,
    #[command(flatten)]
    agent: RuntimeFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    if args.hosts.is_removal() {
        return cx.answer(&json!({"hosts": args.hosts.apply(cx)?}), String::new);
    }
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    let is_new = !store.has_team() || Team::read(store)?.agents().next().is_none();
    if args.describe.is_none() && args.agent != Default::default() {
        return Err(Error::new("`init` uses an agent only with --describe")
            .hint("to choose the agent for runs, use `squad config set --user runtime ID`"));
    }
    let mut added = Applied::default();
    let is_asked = args.preset.is_some() || args.describe.is_some();
    if is_new || is_asked {
        let project = Project::scan(store.project());
        let preset = match args.describe {
            Some(description) => {
                let draft = describe::draft(
                    cx,
                    &args.agent,
                    &cx.text("description", &[description])?,
                    &project,
                )?;
                ui::note(describe::show(&draft));
                if !args.yes && !cx.confirm("Write this team?") {
                    return describe::keep(cx, &draft);
                }
                draft
            }
            None => match &args.preset {
                Some(name) => super::preset::find(workspace, name)?,
                None => Preset::find(workspace, preset::DEFAULT)?,
            },
        };
        added = preset.apply(store, &project)?;
    }
    let had_driver = memory::git_setup::has_driver(workspace)?;
    memory::git_setup::install(workspace)?;
    let gained_driver = !had_driver && memory::git_setup::has_driver(workspace)?;
    let team = Team::load(store)?;
    let config = workspace.config.with_project(store)?;
    let (gates, setup) = (config.get(&GATES)?, config.get(&SETUP)?);
    if !cx.json {
        ui::out(match is_new {
            true => welcome(workspace, &team, &gates, setup.as_deref())?,
            false if is_asked => super::preset::additions(&added),
            false => already(workspace, gained_driver),
        })?;
    }
    let hosts = args.hosts.apply(cx)?;
    let result = json!({
        "folder": store.dir(), "created": is_new, "members": team.members, "added": added,
        "gates": gates, "setup": setup, "hosts": hosts,
    });
    cx.answer(&result, String::new)
}

fn welcome(
    workspace: &Workspace,
    team: &Team,
    gates: &[String],
    setup: Option<&str>,
) -> Result<String> {
    let dir = workspace.store.dir();
    let folder = files::slashed(dir.strip_prefix(&workspace.cwd).unwrap_or(dir));
    let mut found: Vec<String> = gates
        .iter()
        .map(|gate| format!("Every change must pass {}.\n", ui::quoted(gate)))
        .collect();
    if gates.is_empty() {
        found.push(format!(
            "No test command was found. Name one with {}.\n",
            ui::quoted("squad config set gates \"COMMAND\"")
        ));
    }
    found.extend(
        setup.map(|setup| format!("Each new worktree starts with {}.\n", ui::quoted(setup))),
    );
    let commit = match &workspace.repo {
        None => "git init && git add -A && git commit -m \"Start with a team\"".to_owned(),
        Some(repo) if repo.find("HEAD")?.is_none() => {
            "git add -A && git commit -m \"Start with a team\"".to_owned()
        }
        Some(_) => {
            format!("git add {} && git commit -m \"Add a team\"", shell_words::quote(&folder))
        }
    };
    let next = [&commit, "squad route \"Add tests for the login page\"", "squad run \"TASK\""];
    Ok(format!(
        "{}\n{}\n{}\n{}\n{}",
        ui::bold(format_args!("Cast a team in {folder}/")),
        super::roster(&team.members),
        found.concat(),
        ui::bold("Next"),
        next.map(|command| format!("  {}\n", ui::code(command))).concat(),
    ))
}

fn already(workspace: &Workspace, gained_driver: bool) -> String {
    let store = &workspace.store;
    let mut said = format!(
        "There is a team in {} already; {} shows it.",
        store.dir().display(),
        ui::quoted("squad status")
    );
    if gained_driver {
        said += "\nThis clone now merges its memory entry by entry.";
    }
    if store.project() != workspace.cwd {
        said += &format!(
            "\nTo give this folder its own, run {}.",
            ui::quoted("squad init --team-root .")
        );
    }
    said
}
