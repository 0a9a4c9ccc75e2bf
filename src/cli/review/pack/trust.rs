//! `squad pack trust`, and the question that other commands ask in its place.

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::team::packs::Catalog;
use crate::team::packs::trust::Powers;
use crate::{Error, Result, plan, text};

/// Allow the commands of a pack, and of the packs that it uses, until they change
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  squad pack check release-notes\n  squad pack trust release-notes"
)]
pub struct Args {
    /// A pack's name or folder
    pack: String,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let pack = Catalog::new(workspace).find(&args.pack)?;
    let untrusted = plan::pack::check(workspace, &pack)?.untrusted;
    ask(cx, &untrusted, true, "")?;
    cx.answer(&json!({"trusted": untrusted}), || format!("{} is trusted.", ui::code(&pack.name)))
}

/// Shows what the packs would do, and records consent if it was `given` or the user now gives it.
pub fn ask(cx: &Context, powers: &[Powers], given: bool, advice: &str) -> Result<()> {
    let new: Vec<&Powers> = powers.iter().filter(|powers| !powers.are_granted(&cx.env)).collect();
    if new.is_empty() {
        return Ok(());
    }
    new.iter().for_each(|powers| ui::note(describe(powers)));
    if !given && !cx.confirm("Allow this?") {
        let names: Vec<&str> = new.iter().map(|powers| powers.pack.as_str()).collect();
        return Err(Error::new(format!("not trusted: {}", names.join(", "))).hint(advice));
    }
    new.iter().try_for_each(|powers| powers.grant(&cx.env))
}

pub fn describe(powers: &Powers) -> String {
    // Characters that a terminal acts on are spelled out, so that what is shown is what would run.
    let spelled = |c: char| match c {
        '\n' => "\n    ".into(),
        _ if c.is_control() || text::printable(&c.to_string()).is_empty() => {
            c.escape_default().to_string()
        }
        _ => c.to_string(),
    };
    let spelled = |line: &String| line.trim_end().chars().map(spelled).collect::<String>();
    let commands = powers.commands.iter().map(|line| format!("\n  $ {}", spelled(line)));
    let reads = powers.reads.iter().map(|name| format!("\n  put ${} in its prompt", spelled(name)));
    format!("`{}` would:{}", powers.pack, commands.chain(reads).collect::<String>())
}
