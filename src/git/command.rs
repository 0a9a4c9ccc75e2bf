//! Runs the `git` program.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{Commit, Repo};
use crate::process::{Cancel, Captured, Exit, Job};
use crate::{Env, Error, Result, ResultExt, text};

/// How much of what Git said goes into an error.
const ERROR_BYTES: usize = 4_000;

/// One call of `git`, not yet made.
#[must_use]
pub struct Git {
    command: Command,
    verb: String,
    input: Option<Vec<u8>>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Repo {
    /// A Git command in this checkout's root.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let options: &[&str] = match self.hooks {
            true => &[],
            false => &["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"],
        };
        let mut git = Git::with_options(&self.env, options, args);
        git.command.current_dir(&self.root);
        if !self.hooks {
            // A worktree's `.git` file can be rewritten to name a repository with any settings.
            git = git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        }
        git
    }
}

impl Git {
    /// A command that needs no checkout, such as `clone`.
    pub fn new<S: AsRef<OsStr>>(env: &Env, args: impl IntoIterator<Item = S>) -> Self {
        Self::with_options(env, &[], args)
    }

    fn with_options<S: AsRef<OsStr>>(
        env: &Env,
        options: &[&str],
        args: impl IntoIterator<Item = S>,
    ) -> Self {
        let args: Vec<S> = args.into_iter().collect();
        let verb = args.first().map(|verb| verb.as_ref().to_string_lossy().into_owned());
        let mut command = env.clone().without(Self::points_elsewhere).command("git");
        // We read some of Git's messages, and nobody is there to answer its questions.
        command
            .env("LANGUAGE", "en")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_OPTIONAL_LOCKS", "0");
        command.args(["-c", "core.quotePath=false"]).args(options).args(args);
        Self { command, verb: verb.unwrap_or_default(), input: None }
    }

    /// Variables that a calling hook sets, and that would aim Git at that hook's checkout.
    pub fn points_elsewhere(name: &str) -> bool {
        matches!(
            name,
            "GIT_DIR" | "GIT_WORK_TREE" | "GIT_INDEX_FILE" | "GIT_COMMON_DIR" | "GIT_PREFIX"
        )
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Runs it away from the terminal, and ends it and its hooks if `cancel` comes first.
    pub(super) fn capture(self, cancel: &Cancel, limit: usize) -> Result<Captured> {
        Job::spawn_sparing_daemons(self.command)?.capture(cancel, limit)
    }

    /// Runs it away from the terminal, until `cancel` at the latest. A failure is an error.
    pub fn run_until(self, cancel: &Cancel) -> Result<()> {
        let verb = self.verb.clone();
        let captured = self.capture(cancel, ERROR_BYTES)?;
        let outcome = match captured.exit {
            exit if exit.success() => return Ok(()),
            Exit::Cancelled if cancel.timed_out() => "timed out",
            _ => "failed",
        };
        Err(Error::new(format!("`git {verb}` {outcome}: {}", captured.output.trim())))
    }

    /// Runs it, whatever its exit code.
    pub fn output(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let spawned =
            self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = (spawned.context("cannot start `git`"))
            .map_err(|error| error.hint("install Git and put it on PATH"))?;
        let output = std::thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (child.stdin.take(), &self.input) {
                // If Git stops reading, its exit code says why.
                scope.spawn(move || stdin.write_all(input).ok());
            }
            child.wait_with_output()
        });
        let output = output.context(format_args!("cannot run `git {}`", self.verb))?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Output { code: output.status.code(), stdout: output.stdout, stderr })
    }

    /// Stdout, byte for byte. A failure is an error.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let verb = self.verb.clone();
        let output = self.output()?;
        if output.code == Some(0) { Ok(output.stdout) } else { Err(output.into_error(&verb)) }
    }

    /// Stdout without its last line end. A failure is an error.
    pub fn run(self) -> Result<String> {
        self.bytes().map(|stdout| chomp(&stdout))
    }

    /// The commit whose id it prints.
    pub fn commit(self) -> Result<Commit> {
        self.run().map(Commit)
    }

    /// The fields of `-z` output.
    pub fn fields(self) -> Result<Vec<String>> {
        Ok(self.run()?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// For commands that say "no" or "none" with exit code 1.
    pub fn optional(self) -> Result<Option<String>> {
        let verb = self.verb.clone();
        let output = self.output()?;
        match output.code {
            Some(0) => Ok(Some(chomp(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(output.into_error(&verb)),
        }
    }
}

impl Output {
    pub fn into_error(self, verb: &str) -> Error {
        let said = format!("{}\n{}", self.stderr.trim(), String::from_utf8_lossy(&self.stdout));
        let said = text::abridge(said.trim().trim_start_matches("fatal: "), ERROR_BYTES);
        Error::new(format!("`git {verb}` failed: {said}"))
    }
}

fn chomp(stdout: &[u8]) -> String {
    String::from_utf8_lossy(stdout.strip_suffix(b"\n").unwrap_or(stdout)).into_owned()
}
