//! `squad import`

use std::path::PathBuf;

use crate::cli::{Context, Exit, ui};
use crate::config::keys::run::{GATES, SETUP};
use crate::team::transfer::Export;
use crate::{Result, text};

/// Restore a team from an export, ours or Squad's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad import team.json")]
pub struct Args {
    /// The export, or `-` to read it from stdin
    file: PathBuf,
    /// Move an existing team to .squad-archive-TIME first
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let store = &workspace.store;
    let export = match args.file.as_os_str() == "-" {
        true => Export::parse(&cx.text("export", &["-".to_owned()])?, "stdin".as_ref())?,
        false => Export::read(&cx.path(&args.file))?,
    };
    let imported = export.import(store, args.force, jiff::Timestamp::now())?;
    for path in &imported.redacted {
        ui::warn(format_args!("a secret in {path} was redacted"));
    }
    if let Some(previous) = &imported.previous {
        ui::note(format_args!("The previous team is in {}.", previous.display()));
    }
    let config = workspace.config.with_project(store)?;
    for command in config.get(&SETUP)?.into_iter().chain(config.get(&GATES)?) {
        ui::note(format_args!("Runs of this team will execute {}.", ui::quoted(command)));
    }
    cx.answer(&imported, || {
        format!("Imported {} into {}.", text::count(imported.files, "file"), store.label(""))
    })
}
