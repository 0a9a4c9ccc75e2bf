//! Drives a CLI that takes its prompt on stdin and prints one JSON event a line.

use std::process::Command;

use serde_json::Value;

use super::Cli;
use crate::Result;
use crate::process::{Job, Stream};
use crate::runtime::models::Prices;
use crate::runtime::policy::Policy;
use crate::runtime::transcript::Transcript;
use crate::runtime::{Access, Activity, Failure, Program, Reply, Runtime, Turn};

/// The user's rules for a CLI.
#[derive(Default)]
pub struct Setup {
    pub policy: Policy,
    pub prices: Prices,
}

/// What an agent may do in one turn.
pub enum Permissions {
    ReadOnly,
    /// Edit files, and run the commands that start with these words.
    Edit(Vec<Vec<String>>),
    All,
}

impl Setup {
    pub fn permissions(&self, turn: &Turn<'_>) -> Permissions {
        match turn.access {
            Access::ReadOnly => Permissions::ReadOnly,
            Access::Edit if self.policy.allow_all => Permissions::All,
            Access::Edit => Permissions::Edit(self.policy.prefixes(turn.commands)),
        }
    }
}

/// How to start one CLI for a turn, and how to read its events. Unknown events are ignored.
pub trait Dialect {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()>;

    fn event(&mut self, setup: &Setup, event: &Value, transcript: &mut Transcript<'_>);

    /// A line that is no event.
    fn log(&mut self, _line: &str, _transcript: &mut Transcript<'_>) {}

    fn ended(&mut self, _setup: &Setup, _transcript: &mut Transcript<'_>) {}
}

impl dyn Dialect {
    fn hear(&mut self, setup: &Setup, stream: Stream, line: &str, transcript: &mut Transcript<'_>) {
        transcript.report(Activity::Alive);
        if stream == Stream::Stdout
            && let Ok(event) = serde_json::from_str(line)
        {
            self.event(setup, &event, transcript);
        } else {
            transcript.stderr.push(line);
            self.log(line, transcript);
        }
    }

    /// Reads what the CLI printed in a turn that is over.
    pub fn replay(&mut self, output: &str, transcript: &mut Transcript<'_>) {
        let setup = Setup::default();
        output.lines().for_each(|line| self.hear(&setup, Stream::Stdout, line, transcript));
    }
}

pub struct Streaming {
    pub cli: Cli,
    pub program: Program,
    pub setup: Setup,
    pub dialect: fn() -> Box<dyn Dialect>,
}

impl Runtime for Streaming {
    fn id(&self) -> &str {
        self.cli.id
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let (setup, mut dialect) = (&self.setup, (self.dialect)());
        let mut command = self.program.command(turn.workspace);
        dialect.prepare(setup, turn, &mut command)?;
        let mut transcript = Transcript::new(self.id(), turn, report)?;
        let stop = transcript.stop.clone();
        let exit = Job::spawn(command)?.stream(&turn.message(), &stop, |stream, line| {
            dialect.hear(setup, stream, line, &mut transcript)
        })?;
        dialect.ended(setup, &mut transcript);
        transcript.finish(Some(exit), self.cli.login)
    }
}
