//! `squad preset`

use serde_json::json;

use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::team::Recruit;
use crate::team::preset::{self, Applied, Preset};
use crate::team::scan::Project;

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
        name: String,
        /// One line for `preset list`
        #[arg(long, default_value = "", hide_default_value = true)]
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
        Command::List => {
            let about = |name: &str| {
                Preset::find(workspace, name).map_or_else(|error| error.to_string(), summary)
            };
            let presets: Vec<_> =
                Preset::names(&cx.env).into_iter().map(|name| (about(&name), name)).collect();
            let listed: Vec<_> = presets
                .iter()
                .map(|(about, name)| json!({"name": name, "description": about}))
                .collect();
            cx.answer(&json!({"presets": listed}), || {
                ui::table(
                    presets
                        .iter()
                        .map(|(about, name)| [ui::code(name), crate::text::headline(about, 100)]),
                )
            })
        }
        Command::Show { preset } => {
            let mut preset = Preset::find(workspace, &preset)?;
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
            let applied =
                Preset::find(workspace, &preset)?.apply(store, &Project::scan(store.project()))?;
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
    let added: Vec<String> = applied
        .members
        .iter()
        .chain(&applied.pipelines)
        .map(|name| format!("Added {name}\n"))
        .collect();
    if added.is_empty() {
        "The team has all of this preset already.\n".to_owned()
    } else {
        added.concat()
    }
}
