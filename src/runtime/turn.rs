//! One turn of an agent: what it is given, what it reports, and how it ends.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Usage;
use crate::process::Cancel;
use crate::{Error, Result, Workspace, files};

/// The name under which every agent knows our MCP server.
pub const SERVER: &str = "squad";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    #[default]
    Edit,
    /// It can still search and record memory.
    ReadOnly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Fast,
    Powerful,
}

/// The form that the reply must have. The prompt says so too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expects {
    Anything,
    /// A line `VERDICT: PASS`, `VERDICT: CONCERNS` or `VERDICT: FAIL`.
    Verdict,
    /// A JSON block: `{"steps": [{"id", "member", "task", "needs", "acceptance"}]}`.
    Plan,
}

/// How to start our MCP server for this turn.
#[derive(Debug, Clone)]
pub struct ToolServer {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Some agents pass their servers no variable that is not listed.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub prompt: &'a str,
    /// The step's view. `cwd` is where the agent works, `env` is its whole environment, `store`
    /// adds entries to its worktree, and `inside_run` names the run, step and member.
    pub workspace: &'a Workspace,
    /// A folder for the runtime's own files, outside the worktree. It lasts as long as the run.
    pub scratch: &'a Path,
    pub access: Access,
    pub expects: Expects,
    pub model: Option<&'a str>,
    /// From an earlier [`Reply`] of this runtime in this folder. The prompt is then a follow-up.
    pub conversation: Option<&'a str>,
    /// How many turns this step has had before, in any process.
    pub turns_before: u32,
    /// Shell commands that the agent may run without asking: the step's gates.
    pub commands: &'a [String],
    pub tools: &'a ToolServer,
    pub max_iterations: Option<u32>,
    /// Puts a yes-or-no question to the user, if one is at a terminal.
    pub ask: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
    pub cancel: &'a Cancel,
}

impl Turn<'_> {
    /// The root of the checkout. In a monorepo the agent works below it.
    pub(super) fn worktree(&self) -> &Path {
        self.workspace.inside_run.as_ref().map_or(&self.workspace.cwd, |run| &run.worktree)
    }

    /// A path that an agent gave, unless it or a link in it leads out of the worktree or into `.git`.
    pub(super) fn path(&self, given: &Path) -> Result<PathBuf> {
        let root = self.worktree();
        match given.strip_prefix(root) {
            Ok(from_root) => files::join_within(root, from_root, root),
            Err(_) => files::join_within(&self.workspace.cwd, given, root),
        }
    }

    /// The prompt, for agents that take one starting with `/`, `!` or `$` for a command of their own.
    pub(super) fn message(&self) -> Cow<'_, str> {
        match self.prompt.trim_start().starts_with(['/', '!', '$']) {
            true => format!("Your task:\n\n{}", self.prompt).into(),
            false => self.prompt.into(),
        }
    }
}

/// Something that happened during a turn.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    /// A whole message or line, not a fragment.
    Said(String),
    /// A tool call in a few words, such as "edit src/main.rs".
    Did(String),
    /// A tool call that was not allowed. A step whose write was refused and that changed nothing fails.
    Refused { action: String, write: bool },
    /// Something that the user should know, such as a retry.
    Notice(String),
    /// What was used since the last such report.
    Spent(Usage),
    /// A sign of life, with nothing to show.
    Alive,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// The agent's last message.
    pub text: String,
    /// Lets a later turn carry this conversation on.
    pub conversation: Option<String>,
}

impl Reply {
    /// Of a longer text, only the start and the end are kept.
    pub const MAX_BYTES: usize = 1 << 20;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    /// The next model in the chain is tried, and after the last, the first again after a pause.
    RateLimited {
        message: String,
        retry_after: Option<Duration>,
    },
    /// The provider's fault, such as a 5xx or a lost connection. It is retried after a pause.
    Provider(String),
    /// The model does not exist here. The next in the chain is tried.
    Unavailable(Error),
    /// Trying again cannot help: a bad key, a crash.
    Fatal(Error),
    Cancelled,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RateLimited { message, .. } => {
                write!(f, "the provider is limiting requests: {message}")
            }
            Self::Provider(message) => write!(f, "the provider failed: {message}"),
            Self::Unavailable(error) | Self::Fatal(error) => f.write_str(&error.with_hints()),
            Self::Cancelled => f.write_str("it was stopped"),
        }
    }
}
