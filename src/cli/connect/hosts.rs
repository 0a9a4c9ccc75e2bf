//! `squad init --for`

use serde_json::{Value, json};

use crate::cli::{Context, ui};
use crate::mcp::hosts::{self, Host};
use crate::team::Team;
use crate::{Result, files};

#[derive(clap::Args)]
pub struct ForFlags {
    /// Also write the files that bring the team into this agent's chat
    #[arg(long = "for", value_name = "AGENT", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Take out what --for wrote, but for files that you have edited
    #[arg(long, requires = "hosts")]
    remove: bool,
}

impl ForFlags {
    pub fn is_removal(&self) -> bool {
        self.remove
    }

    /// Does what the flags ask and says so on stderr. Returns the same for `--json`.
    pub fn apply(&self, cx: &Context) -> Result<Value> {
        if self.hosts.is_empty() {
            ui::hint(format!(
                "{} brings the team into the chat of copilot, claude, codex, opencode or gemini",
                ui::quoted("squad init --for AGENT")
            ));
            return Ok(Value::Null);
        }
        let store = &cx.workspace()?.store;
        let report = match self.remove {
            true => hosts::remove(store, &self.hosts)?,
            false => hosts::install(store, &Team::load(store)?, &self.hosts)?,
        };
        report.written.iter().for_each(|path| ui::note(format!("{} {path}", ui::good("wrote  "))));
        report.removed.iter().for_each(|path| ui::note(format!("{} {path}", ui::good("removed"))));
        report.kept.iter().for_each(|what| {
            ui::note(format!("{} {what}, which has your edits", ui::caution("kept   ")))
        });
        if report.written.is_empty() && report.removed.is_empty() {
            ui::note(if self.remove {
                "There is nothing to remove."
            } else {
                "The agent's files are up to date."
            });
        }
        report.start.iter().for_each(ui::hint);
        if !self.remove {
            warn_unless_on_path(cx);
        }
        Ok(json!(report))
    }
}

/// Squad's npm package installs a program of the same name.
fn warn_unless_on_path(cx: &Context) {
    let ours = cx.env.squad_program().ok().and_then(|path| files::real_path(&path).ok());
    match cx.env.which("squad") {
        None => ui::warn("these files start `squad`, which is not on your PATH"),
        Some(found) if files::real_path(&found).ok() != ours => {
            ui::warn(format!(
                "these files start `squad`, which on your PATH is another program: {}",
                found.display()
            ));
        }
        Some(_) => {}
    }
}
