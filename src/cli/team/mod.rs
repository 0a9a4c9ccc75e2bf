//! Commands that set up and show the team.

mod checks;
mod config;
mod describe;
mod export;
mod import;
mod init;
mod member;
mod pipeline;
mod preset;
mod skill;
mod status;

pub use checks::Checks;

use super::{Context, Exit, ui};
use crate::Result;
use crate::team::{Member, MemberKind};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Init(init::Args),
    Status(status::Args),
    #[command(subcommand)]
    Member(member::Command),
    #[command(subcommand)]
    Skill(skill::Command),
    #[command(subcommand)]
    Pipeline(pipeline::Command),
    #[command(subcommand)]
    Preset(preset::Command),
    #[command(subcommand)]
    Config(config::Command),
    Export(export::Args),
    Import(import::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(args, cx),
            Self::Status(args) => status::run(args, cx),
            Self::Member(command) => member::run(command, cx),
            Self::Skill(command) => skill::run(command, cx),
            Self::Pipeline(command) => pipeline::run(command, cx),
            Self::Preset(command) => preset::run(command, cx),
            Self::Config(command) => config::run(command, cx),
            Self::Export(args) => export::run(args, cx),
            Self::Import(args) => import::run(args, cx),
        }
    }
}

/// A member's cells in a listing: the id, and the role after any name that the id does not spell.
fn member_cells(member: &Member) -> Vec<String> {
    let remark = match member.kind {
        MemberKind::Human => " (human)",
        MemberKind::System => " (built in)",
        MemberKind::Agent if !member.active => " (inactive)",
        MemberKind::Agent => "",
    };
    let is_spelt = member.name.to_lowercase() == member.id.as_str();
    let name = if is_spelt { String::new() } else { format!("{}, ", member.name) };
    vec![format!("  {}", ui::code(&member.id)), format!("{name}{}{}", member.role, ui::dim(remark))]
}

fn roster(members: &[Member]) -> String {
    ui::table(in_order(members).map(member_cells))
}

/// Those who take work come first, wherever the roster has them.
fn in_order(members: &[Member]) -> impl Iterator<Item = &Member> {
    let others = members.iter().filter(|member| !member.takes_work());
    members.iter().filter(|member| member.takes_work()).chain(others)
}
