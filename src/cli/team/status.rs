use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::team::Team;

/// Show the roster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad status")]
pub struct Args {}

pub fn run(_: Args, cx: &Context) -> Result<Exit> {
    let team = Team::load(&cx.workspace()?.store)?;
    cx.answer(&serde_json::json!({"members": team.members}), || roster(&team))
}

pub fn roster(team: &Team) -> String {
    ui::table(team.members.iter().map(|member| [ui::code(&member.id), member.role.clone()]))
}
