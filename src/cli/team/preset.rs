//! `squad preset`

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::Recruit;
use crate::team::preset::{self, Applied, Preset};
use crate::team::scan::Project;
use crate::{Result, Workspace, memory, text};

/// List, show, apply and save teams with their pipelines
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  squad preset apply fix-loop")]
pub enum Command {
    /// List the built-in presets and yours
    #[command(after_help = "Example:\n  squad preset list")]
    List,
    /// Show a preset's members and pipelines
    #[command(after_help = "Example:\n  squad preset show dev-openspec")]
    Show {
        /// A preset's name, folder or YAML file
        preset: String,
    },
    /// Add the members and pipelines that the team lacks; nothing is overwritten
    #[command(after_help = "Example:\n  squad preset apply fix-loop")]
    Apply {
        /// A preset's name, folder or YAML file
        preset: String,
    },
    /// Save this team's charters and pipelines, without its memory, for your other projects
    #[command(after_help = "Example:\n  squad preset save my-web-team")]
    Save {
        /// The new preset's name
        name: String,
        /// One line for `preset list`
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        description: String,
        /// Replace a preset of that name
        #[arg(long)]
        force: bool,
    },
}

pub fn run(command: Command, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    match command {
        Command::List => list(cx, workspace),
        Command::Show { preset } => {
            let mut preset = find(workspace, &preset)?;
            preset.members = preset.recruits(&Project::scan(store.project()))?;
            cx.answer(&preset, || {
                let pipelines: String = preset
                    .pipelines
                    .keys()
                    .map(|file| format!("\n  {}/{file}", preset::PIPELINES))
                    .collect();
                format!(
                    "{}  {}\n\n{}{pipelines}",
                    ui::bold(&preset.name),
                    preset.description,
                    recruits(&preset.members)
                )
            })
        }
        Command::Apply { preset } => {
            let is_new = !store.has_team();
            let applied =
                find(workspace, &preset)?.apply(store, &Project::scan(store.project()))?;
            if is_new {
                memory::git_setup::install(workspace)?;
            }
            cx.answer(&applied, || additions(&applied))
        }
        Command::Save { name, description, force } => {
            let folder = preset::save(workspace, &name, &description, force)?;
            cx.answer(&json!({"name": name, "path": folder}), || {
                format!(
                    "Saved to {}. Use it with {}.",
                    folder.display(),
                    ui::quoted(format_args!("squad init --preset {name}"))
                )
            })
        }
    }
}

/// The preset that the user typed, with a warning if a folder of that name was passed over.
pub fn find(workspace: &Workspace, typed: &str) -> Result<Preset> {
    let is_name = Preset::names(&workspace.env).iter().any(|name| name == typed);
    if is_name && workspace.cwd.join(typed).is_dir() {
        ui::warn(format_args!(
            "this is the preset named `{typed}`; for the folder, write ./{typed}"
        ));
    }
    Preset::find(workspace, typed)
}

fn list(cx: &Context, workspace: &Workspace) -> Result<Exit> {
    let (mut presets, mut rows) = (Vec::new(), Vec::new());
    for name in Preset::names(&cx.env) {
        let place = if preset::is_built_in(&name) { "built-in" } else { "user" };
        let found = Preset::find(workspace, &name).map(summary).map_err(|error| error.to_string());
        let about = match &found {
            Ok(description) => text::headline(description, 100),
            Err(error) => ui::bad(text::headline(error, 100)),
        };
        rows.push([ui::code(&name), ui::dim(place), about]);
        let (description, error) = (found.as_ref().ok(), found.as_ref().err());
        presets.push(
            json!({"name": name, "place": place, "description": description, "error": error}),
        );
    }
    cx.answer(&json!({"presets": presets}), || ui::table(rows))
}

/// Its description, or else who is in it.
fn summary(preset: Preset) -> String {
    if !preset.description.is_empty() {
        return preset.description;
    }
    preset.members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn recruits(recruits: &[Recruit]) -> String {
    ui::table(recruits.iter().map(|recruit| {
        [
            format!("  {}", ui::code(&recruit.name)),
            recruit.role.clone(),
            ui::dim(recruit.keywords.join(", ")),
        ]
    }))
}

pub fn additions(applied: &Applied) -> String {
    if applied.members.is_empty() && applied.pipelines.is_empty() {
        return "The team has all of this preset already.".to_owned();
    }
    let members = applied.members.iter().map(|name| ["added".to_owned(), ui::bold(name)]);
    let files = applied.pipelines.iter().map(|path| ["wrote".to_owned(), path.clone()]);
    ui::table(members.chain(files))
}
