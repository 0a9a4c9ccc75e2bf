//! Coding-agent CLIs. Four are driven through their JSON events, and Gemini through ACP, which is
//! the only way to give it an MCP server for one run.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::models::{Prices, Serves, Tiers};
use super::policy::Policy;
use super::transcript::Transcript;
use super::{Access, Activity, Failure, Program, Reply, Runtime, Turn};
use crate::process::{Cancel, Job, Stream};
use crate::{Error, Result, Workspace, clock, files, text};

/// The name under which every agent knows our MCP server.
pub const SERVER: &str = "squad";
/// How long a CLI may take to say its version or its models.
const QUESTION_LIMIT: Duration = Duration::from_secs(60);

/// The arguments that make a CLI list its models, and how to read the list.
type Listing = (&'static [&'static str], fn(&str) -> Vec<String>);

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
    open: fn(Setup) -> Arc<dyn Runtime>,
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

    pub(super) fn open(self, program: Program, policy: Policy, prices: Prices) -> Arc<dyn Runtime> {
        (self.open)(Setup { cli: self, program, policy, prices })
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
        let nowhere = tempfile::tempdir()
            .map_err(|cause| Error::new(format!("cannot make a folder: {cause}")))?;
        let env = workspace.env.clone().without_our_tokens();
        let mut command =
            program.command(&Workspace { env, cwd: nowhere.path().into(), ..workspace.clone() });
        command.args(args);
        let (mut output, mut errors) = (String::new(), super::fault::Tail::default());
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

/// An installed CLI and the user's rules for it.
struct Setup {
    cli: Cli,
    program: Program,
    policy: Policy,
    prices: Prices,
}

/// What an agent may do in one turn.
enum Permissions {
    ReadOnly,
    /// Edit files, and run the commands that start with these words.
    Edit(Vec<Vec<String>>),
    All,
}

impl Setup {
    fn permissions(&self, turn: &Turn<'_>) -> Permissions {
        match turn.access {
            Access::ReadOnly => Permissions::ReadOnly,
            Access::Edit if self.policy.allow_all => Permissions::All,
            Access::Edit => Permissions::Edit(self.policy.prefixes(turn.commands)),
        }
    }
}

/// How to start one CLI for a turn, and how to read its events. Unknown events are ignored.
trait Dialect: Default + 'static {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()>;

    fn event(&mut self, setup: &Setup, event: &Value, transcript: &mut Transcript<'_>);

    fn stderr(&mut self, _line: &str, _transcript: &mut Transcript<'_>) {}

    fn ended(&mut self, _setup: &Setup, _transcript: &mut Transcript<'_>) {}
}

struct Streaming<D> {
    setup: Setup,
    dialect: fn() -> D,
}

fn streaming<D: Dialect>(setup: Setup) -> Arc<dyn Runtime> {
    Arc::new(Streaming { setup, dialect: D::default })
}

impl<D: Dialect> Runtime for Streaming<D> {
    fn id(&self) -> &str {
        self.setup.cli.id
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let (setup, mut dialect) = (&self.setup, (self.dialect)());
        let mut command = setup.program.command(turn.workspace);
        dialect.prepare(setup, turn, &mut command)?;
        let mut transcript = Transcript::new(self.id(), turn, report)?;
        let stop = transcript.stop.clone();
        let exit =
            Job::spawn(command)?.stream(&as_message(turn.prompt), &stop, |stream, line| {
                transcript.report(Activity::Alive);
                match (stream, serde_json::from_str(line)) {
                    (Stream::Stdout, Ok(event)) => dialect.event(setup, &event, &mut transcript),
                    _ => {
                        transcript.stderr.push(line);
                        dialect.stderr(line, &mut transcript);
                    }
                }
            })?;
        dialect.ended(setup, &mut transcript);
        transcript.finish(Some(exit), setup.cli.login)
    }
}

/// Agents take a prompt that starts with `/`, `!` or `$` for a command of their own.
pub fn as_message(prompt: &str) -> Cow<'_, str> {
    match prompt.trim_start().starts_with(['/', '!', '$']) {
        true => format!("Your task:\n\n{prompt}").into(),
        false => prompt.into(),
    }
}

/// A new name in the turn's scratch folder, which parallel steps may share.
fn scratch_file(turn: &Turn<'_>, name: &str) -> Result<PathBuf> {
    files::create_dir(turn.scratch)?;
    Ok(turn.scratch.join(format!("{}-{name}", clock::nonce(8))))
}

fn server_env(turn: &Turn<'_>) -> Map<String, Value> {
    turn.tools.env.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
}

/// Writes our server in the common `mcpServers` form. JSON is hard to pass through a `.cmd` shim.
fn server_file(turn: &Turn<'_>) -> Result<PathBuf> {
    let (command, args) = (turn.tools.program.to_string_lossy(), &turn.tools.args);
    let server = json!({"type": "stdio", "command": command, "args": args, "env": server_env(turn), "tools": ["*"]});
    let path = scratch_file(turn, "mcp.json")?;
    files::write_private(&path, json!({"mcpServers": {SERVER: server}}).to_string())?;
    Ok(path)
}

/// The project's instructions for agents. We pass them on ourselves where keeping a repository's
/// hooks and endpoints out keeps these out too.
fn instructions(turn: &Turn<'_>, names: [&str; 2]) -> Vec<PathBuf> {
    let (cwd, root) = (&turn.workspace.cwd, turn.worktree());
    let in_folder = |folder: &Path| {
        names.iter().find_map(|name| {
            files::join_within(folder, name, root).ok().filter(|path| path.is_file())
        })
    };
    let mut found: Vec<_> = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(root))
        .filter_map(in_folder)
        .collect();
    found.reverse();
    found
}
