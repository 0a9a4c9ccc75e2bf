//! `squad member`

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::{self, Recruit, RoleKind, Team};
use crate::{Error, Result, Workspace, files};

/// Add, retire and list members
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  squad member add Wren --role tester")]
pub enum Command {
    /// List everybody on the roster
    #[command(after_help = "Example:\n  squad member list")]
    List,
    /// Add an agent, or bring a retired one back
    #[command(after_help = "Examples:\n  squad member add security\n  \
        squad member add Otto --role \"Billing Dev\" --keywords invoice,refund --owns src/billing/")]
    Add {
        /// A name, or a built-in role: lead, backend, frontend, fullstack, tester, reviewer, docs,
        /// devops, security or data
        name: String,
        /// A built-in role, or any title
        #[arg(long)]
        role: Option<String>,
        /// Phrases that route a task to this member, with commas between them
        #[arg(long, value_name = "PHRASE", value_delimiter = ',')]
        keywords: Vec<String>,
        /// A folder, file or glob that this member owns; can be repeated
        #[arg(long, value_name = "PATH")]
        owns: Vec<String>,
    },
    /// Retire a member to agents/_alumni/, with charter, history and routes
    #[command(visible_alias = "retire", after_help = "Example:\n  squad member remove otto")]
    Remove {
        /// The member's id or name
        name: String,
    },
}

pub fn run(command: Command, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    match command {
        Command::List => {
            let team = Team::load(store)?;
            cx.answer(&json!({"members": team.members}), || super::roster(&team.members))
        }
        Command::Add { name, role, keywords, owns } => {
            let recruit = match role {
                Some(role) => Recruit::new(name, role),
                None => match team::alumnus(store, &name)? {
                    Some(alumnus) => alumnus,
                    None if RoleKind::named(&name).is_some() => Recruit::new("", name),
                    None => {
                        let roles = RoleKind::KNOWN.map(RoleKind::as_str).join(", ");
                        return Err(Error::new(format!("`{name}` needs a role"))
                            .hint(format!("pass --role with any title, or one of {roles}")));
                    }
                },
            };
            let paths = owns.into_iter().map(|typed| from_project(workspace, typed)).collect();
            let member = team::add_member(store, Recruit { keywords, paths, ..recruit })?;
            let charter = store.label(&format!("{}/charter.md", member.folder()));
            cx.answer(&json!({"member": member, "charter": charter}), || {
                format!(
                    "Added {} as {}. Say how they work in {}.",
                    ui::bold(&member.name),
                    member.role,
                    ui::code(&charter)
                )
            })
        }
        Command::Remove { name } => {
            let retired = team::retire(store, &name)?;
            for mention in &retired.mentions {
                ui::warn(format_args!("{mention} still names {}", retired.member.name));
            }
            cx.answer(&retired, || {
                format!("Retired {} to {}.", ui::bold(&retired.member.name), retired.folder)
            })
        }
    }
}

/// A typed path as routing names it: from the project's root, and with a `/` after a folder.
fn from_project(workspace: &Workspace, typed: String) -> String {
    let project = workspace.store.project();
    let real = files::real_path(&workspace.cwd.join(&typed)).ok();
    match real.as_deref().and_then(|real| real.strip_prefix(project).ok()) {
        Some(inside) if inside.as_os_str().is_empty() => typed,
        Some(inside) if project.join(inside).is_dir() => files::slashed(inside) + "/",
        Some(inside) => files::slashed(inside),
        None => typed.trim_start_matches("./").to_owned(),
    }
}
