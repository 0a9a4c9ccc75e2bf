//! `squad export`

use std::path::PathBuf;

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::transfer::Export;
use crate::{Error, Result, ResultExt, files, text};

/// Write the whole team, memory included, to one JSON file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad export --output team.json")]
pub struct Args {
    /// The file to write, or `-` for stdout
    // Squad spells it `--out`.
    #[arg(long, short, alias = "out", value_name = "FILE", default_value = "squad-export.json")]
    output: PathBuf,
    /// Replace a file that is not an earlier export
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let export = Export::of(&cx.workspace()?.store, jiff::Timestamp::now())?;
    let out = cx.path(&args.output);
    let is_piped = args.output.as_os_str() == "-";
    let is_filled = !is_piped && out.metadata().is_ok_and(|file| file.len() > 0);
    if is_filled && !args.force && Export::read(&out).is_err() {
        return Err(Error::new(format!("{} exists, and is not an export", out.display()))
            .hint("pass --force to replace it"));
    }
    let json = serde_json::to_string_pretty(&export).on("write", &out)? + "\n";
    if json.len() as u64 > files::MAX_FILE_BYTES {
        return Err(Error::new("this team is over the limit of 64 MiB for an export")
            .hint("copy its folder instead"));
    }
    for path in export.files_with_secrets() {
        ui::warn(format_args!(
            "{path} seems to hold a secret, and so does the export; `squad scrub` removes it"
        ));
    }
    if is_piped {
        return ui::raw(json).map(|()| Exit::Done);
    }
    files::write(&out, json)?;
    cx.answer(&json!({"path": out, "files": export.file_count()}), || {
        format!("Exported {} to {}.", text::count(export.file_count(), "file"), out.display())
    })
}
