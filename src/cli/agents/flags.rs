//! The flags that choose an agent, for every command that starts one.

use std::path::PathBuf;

use crate::cli::{Context, ui};
use crate::config::Config;
use crate::config::keys::runtime::{AGENT_CMD, Approval, RUNTIME};
use crate::runtime::{Backend, Mock, Preferences, Program, Registry};
use crate::{Error, Result, ResultExt, files};

#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Agent options")]
pub struct RuntimeFlags {
    /// The agent: copilot, claude, codex, opencode, gemini, mock or a provider's id
    #[arg(long, value_name = "ID")]
    runtime: Option<String>,
    /// The model for every step: a name, an alias, `fast`, `powerful` or RUNTIME/NAME
    #[arg(long)]
    model: Option<String>,
    /// Run your own command as the agent, unconfined, with the brief on its stdin
    #[arg(long, value_name = "CMD", conflicts_with_all = ["runtime", "acp_cmd", "mock_script"])]
    agent_cmd: Option<String>,
    /// Run an agent that speaks the Agent Client Protocol
    #[arg(long, value_name = "CMD", conflicts_with_all = ["runtime", "mock_script"], hide_short_help = true)]
    acp_cmd: Option<String>,
    /// Rehearse with the mock runtime, which follows this script
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    mock_script: Option<PathBuf>,
    /// More arguments for the Copilot CLI, split into words with no shell
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, hide_short_help = true)]
    copilot_flags: Option<String>,
    /// What to do when a direct-API or ACP agent wants to run a risky command
    #[arg(long, value_name = "WHEN", hide_short_help = true)]
    approval: Option<Approval>,
    /// Let an agent that may edit run any command, with no sandbox
    #[arg(long, conflicts_with = "approval", hide_short_help = true)]
    allow_all: bool,
}

impl RuntimeFlags {
    /// They mean the same from any folder, since a run may be resumed from another.
    pub fn preferences(&self, cx: &Context) -> Result<Preferences> {
        let workspace = cx.workspace()?;
        let resolved = |line: &Option<String>| {
            line.as_ref()
                .map(|line| Program::parse(line, workspace).map(|program| program.to_string()))
                .transpose()
        };
        let mut preferences = Preferences {
            runtime: self.runtime.clone(),
            model: self.model.clone(),
            agent_cmd: resolved(&self.agent_cmd)?,
            acp_cmd: resolved(&self.acp_cmd)?,
            mock_script: self
                .mock_script
                .as_ref()
                .map(|path| files::real_path(&cx.path(path)))
                .transpose()?,
            copilot_flags: shell_words::split(self.copilot_flags.as_deref().unwrap_or_default())
                .context("cannot read --copilot-flags")?,
            approval: self.approval,
            allow_all: self.allow_all,
        };
        if self.mock_script.is_some()
            && preferences.runtime.get_or_insert(Mock::ID.into()) != Mock::ID
        {
            return Err(
                Error::new("--mock-script is for the mock runtime").hint("leave out --runtime")
            );
        }
        let named = [&preferences.runtime, &self.model, &self.agent_cmd, &self.acp_cmd];
        if cx.is_interactive() && named.iter().all(|flag| flag.is_none()) {
            preferences.runtime = ask_once(cx)?;
        }
        Ok(preferences)
    }
}

/// Asks which agent to use if there are several and the user has never said, and saves the answer.
fn ask_once(cx: &Context) -> Result<Option<String>> {
    let workspace = cx.workspace()?;
    let registry = Registry::load(workspace)?;
    let ids: Vec<&str> = registry.ready().map(Backend::id).collect();
    if ids.len() < 2
        || workspace.config.get(&RUNTIME)?.or(workspace.config.get(&AGENT_CMD)?).is_some()
    {
        return Ok(None);
    }
    let id = inquire::Select::new("Which agent should do the work?", ids)
        .prompt()
        .context("no agent was chosen")?;
    Config::edit_user(&cx.env, |settings| settings.set(RUNTIME.setting.name, Some(id.into())))?;
    ui::hint("that is saved; `squad config set --user runtime ID` changes it");
    Ok(Some(id.to_owned()))
}
