use crate::Result;
use crate::cli::{Context, Exit};
use crate::team::preset::{self, Preset};
use crate::team::scan::Project;
use crate::team::{Team, cast};

/// Cast a team that fits this project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad init")]
pub struct Args {
    /// Start from a preset: its name, or a folder
    #[arg(long, default_value = preset::DEFAULT)]
    preset: String,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    if !store.has_team() {
        let project = Project::scan(store.project());
        let preset = Preset::find(workspace, &args.preset)?;
        let recruits = preset.recruits(&project)?;
        preset.add_pipelines(store)?;
        cast::found(store, &project, &recruits)?;
    }
    let team = Team::load(store)?;
    cx.answer(&serde_json::json!({"members": team.members}), || super::status::roster(&team))
}
