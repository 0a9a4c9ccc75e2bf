//! Coding-agent CLIs. Four are driven through their JSON events, and Gemini through ACP, which is
//! the only way to give it an MCP server for one run.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod handover;
mod opencode;
mod streaming;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use streaming::{Dialect, Setup, Streaming};

use super::acp::{self, AcpAgent};
use super::fault::Tail;
use super::models::{Prices, Serves, Tiers};
use super::policy::Policy;
use super::transcript::Transcript;
use super::{Activity, Failure, Program, Reply, Runtime, Turn};
use crate::process::{Cancel, Job, Stream};
use crate::{Error, Result, ResultExt, Workspace, text};

/// How long a CLI may take to say its version or its models.
const QUESTION_LIMIT: Duration = Duration::from_secs(60);

/// The arguments that make a CLI list its models, and how to read the list.
type Listing = (&'static [&'static str], fn(&str) -> Vec<String>);

#[derive(Debug, Clone, Copy)]
enum Protocol {
    Events(fn() -> Box<dyn Dialect>),
    /// With the arguments that make the CLI speak it.
    Acp(&'static [&'static str]),
}

/// A coding-agent CLI that we know how to drive.
#[derive(Debug, Clone, Copy)]
pub struct Cli {
    /// Also the program's name.
    pub id: &'static str,
    pub name: &'static str,
    package: &'static str,
    /// How to sign in.
    pub login: &'static str,
    pub serves: Serves,
    pub tiers: Tiers,
    listing: Option<Listing>,
    protocol: Protocol,
}

impl Cli {
    pub const ALL: [Self; 5] = [copilot::CLI, claude::CLI, codex::CLI, opencode::CLI, gemini::CLI];

    pub fn install(&self) -> String {
        format!("npm install -g {}", self.package)
    }

    pub(super) fn program(&self, path: Option<&Path>) -> Result<Program> {
        let path = path.ok_or_else(|| {
            Error::new(format!("{} is not installed: there is no `{}` on PATH", self.name, self.id))
                .hint(format!("install it with `{}`", self.install()))
        })?;
        Ok(Program { path: path.to_owned(), args: Vec::new() })
    }

    pub(super) fn open(
        self,
        mut program: Program,
        policy: Policy,
        prices: Prices,
    ) -> Arc<dyn Runtime> {
        match self.protocol {
            Protocol::Events(dialect) => {
                Arc::new(Streaming { cli: self, program, setup: Setup { policy, prices }, dialect })
            }
            Protocol::Acp(args) => {
                program.args.extend(args.iter().map(ToString::to_string));
                let agent = AcpAgent::new(self.id, program, policy, prices);
                Arc::new(AcpAgent { login: self.login, model_option: Some("--model"), ..agent })
            }
        }
    }

    /// What a turn comes to in which this CLI prints `output`, under the default settings.
    /// Nothing is started.
    pub fn replay(
        &self,
        output: &str,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let mut transcript = Transcript::new(self.id, turn, report)?;
        match self.protocol {
            Protocol::Events(dialect) => dialect().replay(output, &mut transcript),
            Protocol::Acp(_) => acp::replay(output, &mut transcript),
        }
        transcript.finish(None, self.login)
    }

    pub fn version(&self, path: &Path, workspace: &Workspace) -> Result<String> {
        let said = self.ask(&self.program(Some(path))?, &["--version"], workspace)?;
        let number =
            said.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        Ok(text::headline(number.unwrap_or(&said).trim_end_matches('.'), 40))
    }

    pub(super) fn models(&self, program: &Program, workspace: &Workspace) -> Result<Vec<String>> {
        self.listing
            .map_or(Ok(Vec::new()), |(args, read)| Ok(read(&self.ask(program, args, workspace)?)))
    }

    fn ask(&self, program: &Program, args: &[&str], workspace: &Workspace) -> Result<String> {
        // In the repository, an agent would load its plugins and hooks.
        let nowhere = tempfile::tempdir().context("cannot create a temporary folder")?;
        let env = workspace.env.clone().without_our_tokens();
        let mut command =
            program.command(&Workspace { env, cwd: nowhere.path().into(), ..workspace.clone() });
        command.args(args);
        let (mut output, mut errors) = (String::new(), Tail::default());
        let limit = Cancel::default().with_timeout(QUESTION_LIMIT);
        let exit = Job::spawn(command)?.stream("", &limit, |stream, line| match stream {
            Stream::Stdout => output.extend([line, "\n"]),
            Stream::Stderr => errors.push(line),
        })?;
        if !exit.success() {
            return Err(Error::new(errors.after(format_args!(
                "`{} {}` {exit}",
                self.id,
                args.join(" ")
            ))));
        }
        Ok(output)
    }
}
