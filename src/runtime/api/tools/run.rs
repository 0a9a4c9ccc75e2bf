//! The tool that runs commands.

use super::{Outcome, Rejection};
use crate::clock::Span;
use crate::config::keys::runtime::{COMMAND_TIMEOUT, SANDBOX_WRITABLE};
use crate::process::{self, Job, Sandbox};
use crate::runtime::Turn;
use crate::runtime::policy::{Confinement, Policy};
use crate::{Env, Result, secrets};

pub struct Shell<'a> {
    turn: &'a Turn<'a>,
    policy: &'a Policy,
    env: Env,
    /// Without one, the policy asks about more.
    sandbox: Option<Sandbox>,
    limit: Span,
}

impl<'a> Shell<'a> {
    pub fn new(turn: &'a Turn<'a>, policy: &'a Policy, key_variable: &str) -> Result<Self> {
        let workspace = turn.workspace;
        let env = workspace
            .env
            .clone()
            .without(|name| secrets::is_secret_name(name) || name == key_variable);
        let sandbox = match Sandbox::is_available() && !policy.allow_all {
            true => Some(
                Sandbox::with_users_packages(turn.worktree(), &env)?
                    .also_writing(workspace.config.get(&SANDBOX_WRITABLE)?),
            ),
            false => None,
        };
        Ok(Self { turn, policy, env, sandbox, limit: workspace.config.get(&COMMAND_TIMEOUT)? })
    }

    pub fn run(&self, line: &str, max_output: usize) -> Outcome {
        let confinement =
            if self.sandbox.is_some() { Confinement::Sandbox } else { Confinement::None };
        self.policy.permit(line, self.turn, confinement).map_err(Rejection::Refused)?;
        let folder = &self.turn.workspace.cwd;
        let job = match &self.sandbox {
            Some(sandbox) => sandbox.shell(line, folder)?,
            None => {
                let mut command = process::shell(&self.env, line);
                command.current_dir(folder);
                Job::spawn(command)?
            }
        };
        let limit = self.turn.cancel.with_timeout(self.limit.0);
        let captured = job.capture(&limit, max_output)?;
        let ending = match captured.exit {
            process::Exit::Cancelled if limit.timed_out() => {
                format!("was stopped after {}", self.limit)
            }
            exit => exit.to_string(),
        };
        Ok(format!("{}[the command {ending}]", secrets::redact(&captured.output)))
    }
}
