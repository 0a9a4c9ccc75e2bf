//! What every command is given.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

use super::{Exit, ui};
use crate::process::Cancel;
use crate::{Env, Error, Location, Result, ResultExt, Workspace, files, secrets, team, text};

pub struct Context {
    pub env: Env,
    pub location: Location,
    pub json: bool,
    workspace: OnceLock<Result<Workspace>>,
    cancel: OnceLock<Result<Cancel>>,
}

impl Context {
    pub fn new(env: Env, location: Location, json: bool) -> Self {
        Self { env, location, json, workspace: OnceLock::new(), cancel: OnceLock::new() }
    }

    /// Opened on first use, so that a command which needs no team is not stopped by a broken one.
    pub fn workspace(&self) -> Result<&Workspace> {
        let opened = self.workspace.get_or_init(|| {
            let workspace = Workspace::open(&self.env, &self.location)?;
            team::cautions(&workspace.store).iter().for_each(ui::warning);
            Ok(workspace)
        });
        opened.as_ref().map_err(Error::clone)
    }

    /// From the first call on, Ctrl-C and SIGTERM cancel this in place of ending the process.
    pub fn cancel(&self) -> Result<&Cancel> {
        self.cancel.get_or_init(Cancel::on_signals).as_ref().map_err(Error::clone)
    }

    /// A path that the user typed, taken from the `-C` folder.
    pub fn path(&self, typed: impl AsRef<Path>) -> PathBuf {
        self.location.cwd.join(typed).components().filter(|part| part.as_os_str() != ".").collect()
    }

    /// Whether somebody is there to answer a question.
    pub fn is_interactive(&self) -> bool {
        !self.json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Asks a yes-or-no question. With nobody to ask, the answer is no.
    pub fn confirm(&self, question: &str) -> bool {
        let question = text::printable(question);
        self.is_interactive()
            && inquire::Confirm::new(&question).with_default(false).prompt().unwrap_or(false)
    }

    /// Words from the command line as one text, or stdin for a lone `-`. It is never blank.
    pub fn text(&self, what: &str, words: &[String]) -> Result<String> {
        let mut text = words.join(" ");
        if text == "-" {
            let mut bytes = Vec::new();
            let mut stdin = std::io::stdin().take(files::MAX_FILE_BYTES + 1);
            if stdin.read_to_end(&mut bytes).context("cannot read stdin")? as u64
                > files::MAX_FILE_BYTES
            {
                return Err(Error::new("stdin is over the limit of 64 MiB"));
            }
            text = text::unix_lines(&text::decode(&bytes)).into_owned();
        }
        match text.trim() {
            "" => Err(Error::new(format!("the {what} is empty"))),
            text => Ok(text.to_owned()),
        }
    }

    /// Prints a command's result: `value` with `--json`, and otherwise what `render` returns.
    pub fn answer(&self, value: &impl Serialize, render: impl FnOnce() -> String) -> Result<Exit> {
        if self.json {
            let mut value = serde_json::to_value(value).context("cannot write JSON")?;
            secrets::redact_json(&mut value);
            ui::raw(format!("{value}\n"))?;
        } else {
            ui::out(render())?;
        }
        Ok(Exit::Done)
    }
}
