//! `squad skill`

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::memory::Memory;
use crate::team::skills::{self, Origin, Skill};
use crate::{Result, team, text};

/// List, show and write skills
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  squad skill list")]
pub enum Command {
    /// List the skills of the team and of other tools' skill folders
    #[command(after_help = "Example:\n  squad skill list")]
    List,
    /// Print a skill
    #[command(after_help = "Example:\n  squad skill show fixing-a-bug")]
    Show {
        /// The skill's name
        name: String,
    },
    /// Write a new skill, or make one from a learning
    #[command(
        after_help = "Examples:\n  squad skill new \"Adding a migration\" --description \"Use for any schema change\" - < notes.md\n  \
        squad skill new \"Seeding tests\" --from 3f9a1c"
    )]
    New {
        /// Its title, which also names its folder
        name: String,
        /// The skill's text, or `-` to read it from stdin
        #[arg(value_name = "TEXT", conflicts_with = "from")]
        body: Vec<String>,
        /// When to use it; briefs list skills by this
        #[arg(long, value_name = "TEXT", required_unless_present_any = ["from", "body"])]
        description: Option<String>,
        /// The id of the learning or decision to start from, as `squad search` prints it
        #[arg(long, value_name = "ID")]
        from: Option<String>,
    },
}

pub fn run(command: Command, cx: &Context) -> Result<Exit> {
    let store = &cx.workspace()?.store;
    match command {
        Command::List => {
            let skills = skills::list(store)?;
            if skills.is_empty() {
                ui::hint("there are no skills yet; `squad skill new` writes one");
            }
            let listed = skills.iter().map(|Skill { name, description, path, .. }| {
                json!({"name": name, "description": description, "path": path})
            });
            cx.answer(&json!({"skills": listed.collect::<Vec<_>>()}), || {
                ui::table(
                    skills.iter().map(|skill| {
                        [ui::code(&skill.name), text::headline(&skill.description, 100)]
                    }),
                )
            })
        }
        Command::Show { name } => {
            let skill = skills::find(store, &name)?;
            ui::note(ui::dim(&skill.path));
            cx.answer(&skill, || skill.body.clone())
        }
        Command::New { name, body, description, from } => {
            team::require(store)?;
            let skill = match from {
                Some(id) => {
                    let memory = Memory::load(store)?;
                    let entry = memory.find(&id)?;
                    let description = description.as_deref().unwrap_or(entry.title());
                    let body =
                        if entry.body().trim().is_empty() { entry.title() } else { entry.body() };
                    skills::create(store, &name, Some(description), body, Origin::Learning)?
                }
                None => {
                    let body =
                        if body.is_empty() { String::new() } else { cx.text("skill", &body)? };
                    skills::create(store, &name, description.as_deref(), &body, Origin::Written)?
                }
            };
            cx.answer(&skill, || format!("Wrote {}.", ui::code(&skill.path)))
        }
    }
}
