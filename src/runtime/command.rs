//! The user's own command as an agent: the prompt on stdin, the reply on stdout.

use super::fault::Tail;
use super::{Activity, Failure, Program, Reply, Runtime, Turn, Usage};
use crate::Error;
use crate::process::{Excerpt, Exit, Job, Stream};

pub struct AgentCommand(pub Program);

impl AgentCommand {
    pub const ID: &str = "command";
}

impl Runtime for AgentCommand {
    fn id(&self) -> &str {
        Self::ID
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let mut command = self.0.command(turn.workspace);
        command.envs(turn.model.map(|model| ("SQUAD_MODEL", model)));
        let (mut text, mut errors) = (Excerpt::new(Reply::MAX_BYTES), Tail::default());
        let exit = Job::spawn(command)?.stream(turn.prompt, turn.cancel, |stream, line| {
            match stream {
                Stream::Stdout => text.push_line(line),
                Stream::Stderr => errors.push(line),
            }
            if !line.trim().is_empty() {
                report(Activity::Said(line.to_owned()));
            }
        })?;
        report(Activity::Spent(Usage { unpriced: true, ..Usage::default() }));
        match exit {
            Exit::Cancelled => Err(Failure::Cancelled),
            _ if exit.success() => {
                Ok(Reply { text: text.finish().trim_end().to_owned(), conversation: None })
            }
            _ => Err(Error::new(errors.after(format_args!("the agent's command {exit}"))).into()),
        }
    }

    fn reports_progress(&self) -> bool {
        false
    }
}
