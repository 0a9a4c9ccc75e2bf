//! Follows another program's turn: passes on what it does, and works out how it ended.

use std::path::PathBuf;

use serde_json::Value;

use super::fault::{Cause, Fault, Tail};
use super::{Activity, Failure, Reply, Turn, Usage};
use crate::process::{Cancel, Exit};
use crate::{Error, Result, ResultExt, files, secrets, text};

/// Agents retry a failing request for minutes. After this many failures with no work to lose, the
/// engine takes over, as it has other models to try.
const RETRIES: u32 = 3;

pub struct Transcript<'a> {
    pub turn: &'a Turn<'a>,
    runtime: &'a str,
    report: &'a mut dyn FnMut(Activity),
    /// Cancelled with the turn, or once waiting longer cannot help.
    pub stop: Cancel,
    pub conversation: Option<String>,
    pub stderr: Tail,
    answer: String,
    fault: Option<Fault>,
    retries: u32,
    has_worked: bool,
    is_complete: bool,
    /// All that has been reported for this conversation, in earlier turns too.
    spent: Usage,
    /// Whether tokens were reported whose cost is still to come.
    owes_cost: bool,
}

impl<'a> Transcript<'a> {
    pub fn new(
        runtime: &'a str,
        turn: &'a Turn<'a>,
        report: &'a mut dyn FnMut(Activity),
    ) -> Result<Self> {
        let mut transcript = Self {
            turn,
            runtime,
            report,
            stop: turn.cancel.child(),
            conversation: turn.conversation.map(str::to_owned),
            stderr: Tail::default(),
            answer: String::new(),
            fault: None,
            retries: 0,
            has_worked: false,
            is_complete: false,
            spent: Usage::default(),
            owes_cost: false,
        };
        if let Some(path) = transcript.ledger()
            && let Some(earlier) = files::read_optional(&path)?
        {
            transcript.spent = text::json(&earlier, &path)?;
        }
        Ok(transcript)
    }

    fn ledger(&self) -> Option<PathBuf> {
        let conversation = text::slug(self.conversation.as_ref()?, 80);
        Some(self.turn.scratch.join(format!("usage-{conversation}.json")))
    }

    pub fn report(&mut self, activity: Activity) {
        (self.report)(activity);
    }

    /// Takes the conversation's id from `id`, if that can be passed back as a CLI's argument.
    pub fn identify(&mut self, id: &Value) {
        let is_argument = |id: &&str| {
            id.starts_with(char::is_alphanumeric)
                && id.len() <= 200
                && !id.contains(char::is_control)
        };
        if let Some(id) = id.as_str().filter(is_argument) {
            self.conversation = Some(id.to_owned());
        }
    }

    pub fn said(&mut self, message: &str) {
        if !message.trim().is_empty() {
            self.progress();
            message.trim().clone_into(&mut self.answer);
            self.report(Activity::Said(self.answer.clone()));
        }
    }

    pub fn did(&mut self, action: String) {
        self.progress();
        self.report(Activity::Did(action));
    }

    /// An agent that goes on has got over its fault.
    fn progress(&mut self) {
        self.has_worked = true;
        self.fault.take_if(|_| !self.stop.is_cancelled());
    }

    /// A tool call in a few words.
    pub fn describe(&self, tool: &str, arguments: &Value) -> String {
        describe(tool, arguments, self.turn)
    }

    pub fn spent(&mut self, more: Usage) {
        self.spent += more;
        self.report(Activity::Spent(more));
    }

    /// Tokens now, so that caps hold during a turn. Their cost comes with [`Self::spent_in_all`].
    pub fn spent_before_cost(&mut self, more: Usage) {
        self.owes_cost = true;
        self.spent(Usage { unpriced: false, ..more });
    }

    /// For agents that count from the start of the conversation, and not of the turn.
    pub fn spent_in_all(&mut self, total: Usage) {
        self.owes_cost = false;
        self.spent(Usage {
            input_tokens: total.input_tokens.saturating_sub(self.spent.input_tokens),
            output_tokens: total.output_tokens.saturating_sub(self.spent.output_tokens),
            cached_tokens: total.cached_tokens.saturating_sub(self.spent.cached_tokens),
            known_cost: (total.known_cost - self.spent.known_cost).max(0.0),
            unpriced: total.unpriced,
        });
    }

    /// The agent says that a request failed, and that it will try again.
    pub fn retrying(&mut self, fault: Fault) {
        self.retries += 1;
        if fault.cause == Cause::Login || self.retries >= RETRIES && !self.has_worked {
            self.failed(fault.passing());
            self.stop.cancel();
        } else {
            self.report(Activity::Notice(format!(
                "{} is retrying: {}",
                self.runtime, fault.message
            )));
        }
    }

    pub fn failed(&mut self, fault: Fault) {
        // What an agent says after we have stopped it is about being stopped.
        if !self.stop.is_cancelled() {
            self.fault = Some(fault);
        }
    }

    /// The agent says that its turn ended well. An exit code of 0 does not.
    pub fn complete(&mut self) {
        self.is_complete = true;
    }

    /// `exit` is `None` for an agent that outlives its turn. `login` says how to sign in to it.
    pub fn finish(mut self, exit: Option<Exit>, login: &str) -> Result<Reply, Failure> {
        let is_unaccounted = !self.answer.is_empty() && self.spent == Usage::default();
        if self.owes_cost || is_unaccounted || self.turn.cancel.is_cancelled() && !self.is_complete
        {
            self.report(Activity::Spent(Usage { unpriced: true, ..Usage::default() }));
        }
        if let Some(path) = self.ledger() {
            files::write(&path, serde_json::to_vec(&self.spent).on("write", &path)?)?;
        }
        if self.turn.cancel.is_cancelled() {
            return Err(Failure::Cancelled);
        }
        if let Some(fault) = self.fault {
            return Err(fault.into_failure(self.runtime, login));
        }
        if self.is_complete && exit.is_none_or(Exit::success) {
            return Ok(Reply { text: self.answer, conversation: self.conversation });
        }
        let ended = exit.map_or("stopped".to_owned(), |exit| exit.to_string());
        let said =
            self.stderr.after(format_args!("{} {ended} before it finished its turn", self.runtime));
        let fault = Fault::new(None, &said);
        Err(match fault.cause {
            Cause::Login | Cause::UnknownModel | Cause::RateLimit => {
                fault.into_failure(self.runtime, login)
            }
            _ => {
                Error::new(said).hint("`squad doctor` checks the agents and their versions").into()
            }
        })
    }
}

/// A tool call in a few words, such as "edit src/main.rs".
pub fn describe(tool: &str, arguments: &Value, turn: &Turn<'_>) -> String {
    const SUBJECTS: [&str; 9] =
        ["command", "pattern", "file_path", "filePath", "path", "title", "query", "name", "task"];
    let subject = SUBJECTS.iter().find_map(|name| arguments[name].as_str()).unwrap_or_default();
    let subject = subject
        .replace(&format!("{}{}", turn.workspace.cwd.display(), std::path::MAIN_SEPARATOR), "");
    let tool = tool.trim_start_matches("mcp__").replace("__", " ").to_lowercase();
    in_brief(&format!("{tool} {subject}"))
}

/// One short line. Secrets go first, as a key that is cut short is no longer recognised.
pub fn in_brief(action: &str) -> String {
    text::headline(&secrets::redact(action), 120)
}

/// The text at a place in an event, or nothing. Agents add and drop fields between versions.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
