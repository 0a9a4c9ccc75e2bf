//! Sorts what a provider or an agent says went wrong by what can be done about it.

use std::collections::VecDeque;
use std::fmt::Display;
use std::time::Duration;

use serde_json::Value;

use super::Failure;
use crate::{Error, secrets, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Login,
    RateLimit,
    UnknownModel,
    TooLong,
    NoTools,
    /// A server's error or a lost connection.
    Outage,
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
    pub retry_after: Option<Duration>,
}

const LOGIN: &[&str] =
    &["authenticat", "unauthorized", "not logged in", "api key", "api_key", "/login"];
const RATE_LIMIT: &[&str] = &[
    "rate limit",
    "rate_limit",
    "too many requests",
    "resource_exhausted",
    "usage limit",
    "hit your",
    "quota",
];
const TOO_LONG: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "too long",
    "too many tokens",
];
const NO_TOOLS: &[&str] = &[
    "not support tool",
    "support tool use",
    "tools param requires",
    "tool choice requires",
    "calling is not",
];
const NO_SUCH: &[&str] =
    &["not found", "not_found", "not available", "not exist", "not supported", "unknown"];
const OUTAGE: &[&str] = &["overloaded", "connect", "timed out", "unavailable", "fetch failed"];

impl Fault {
    /// `said` may be prose or an API's JSON. Some agents give the HTTP status only inside it.
    pub fn new(status: Option<u64>, said: &str) -> Self {
        let lower = said.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let status = status.or_else(|| status_in(&lower));
        let cause = match status {
            Some(401) => Cause::Login,
            Some(429) => Cause::RateLimit,
            _ if says(NO_TOOLS) => Cause::NoTools,
            _ if says(TOO_LONG) => Cause::TooLong,
            Some(413) => Cause::TooLong,
            // Gemini CLI gives this status to every error that has lost its own.
            Some(500) if says(&["model"]) && says(&["not found", "not exist"]) => {
                Cause::UnknownModel
            }
            Some(408 | 500..) => Cause::Outage,
            _ if says(RATE_LIMIT) => Cause::RateLimit,
            _ if says(LOGIN) => Cause::Login,
            _ if says(&["model"]) && (says(NO_SUCH) || status == Some(404)) => Cause::UnknownModel,
            Some(403) => Cause::Login,
            None if says(OUTAGE) => Cause::Outage,
            _ => Cause::Other,
        };
        let message = text::abridge(&secrets::redact(&message_in(said)), 1_000).into_owned();
        let message = match status.map(|status| status.to_string()) {
            Some(status) if !message.contains(&status) => format!("HTTP {status}: {message}"),
            _ => message,
        };
        Self { cause, message, retry_after: None }
    }

    /// For a fault that is known to be worth another try, whatever its words.
    #[must_use]
    pub fn passing(mut self) -> Self {
        if self.cause == Cause::Other {
            self.cause = Cause::Outage;
        }
        self
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.cause, Cause::RateLimit | Cause::Outage)
    }

    /// `login` tells the user how to give `runtime` a valid key.
    pub fn into_failure(self, runtime: &str, login: &str) -> Failure {
        let Self { cause, message, retry_after } = self;
        match cause {
            Cause::RateLimit => Failure::RateLimited { message, retry_after },
            Cause::Outage => Failure::Provider(message),
            Cause::Login => {
                Error::new(format!("{runtime} could not sign in: {message}")).hint(login).into()
            }
            Cause::UnknownModel => Failure::Unavailable(
                Error::new(format!("{runtime} cannot use that model: {message}"))
                    .hint(format!("`squad models {runtime}` lists its models")),
            ),
            Cause::TooLong => {
                Error::new(format!("the prompt is too long for the model: {message}"))
                    .hint(
                        "choose a model with a larger context, or lower the `briefTokens` setting",
                    )
                    .into()
            }
            Cause::NoTools | Cause::Other => {
                Error::new(format!("{runtime} failed: {message}")).into()
            }
        }
    }
}

/// An error status that follows a word such as "status" or "HTTP".
fn status_in(lower: &str) -> Option<u64> {
    let words =
        || lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words()
        .zip(words().skip(1))
        .filter(|(label, _)| matches!(*label, "status" | "statuscode" | "http" | "code" | "error"))
        .find_map(|(_, number)| number.parse().ok().filter(|status| (400..600).contains(status)))
}

/// The sentence inside an API's JSON error, or else all that was said.
fn message_in(said: &str) -> String {
    let body: Value = serde_json::from_str(said).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/message", "/error", "/detail"];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or(said).trim().to_owned()
}

/// The last lines that a program wrote to stderr, which usually say why it failed.
#[derive(Debug, Default)]
pub struct Tail(VecDeque<String>);

impl Tail {
    const LINES: usize = 12;

    pub fn push(&mut self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        if self.0.len() == Self::LINES {
            self.0.pop_front();
        }
        self.0.push_back(text::headline(&secrets::redact(line), 400));
    }

    /// `heading`, and these lines under it.
    pub fn after(&self, heading: impl Display) -> String {
        self.0.iter().fold(heading.to_string(), |text, line| format!("{text}\n  {line}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn faults_are_sorted_by_status_and_by_words() {
        for (status, said, cause) in [
            (Some(401), "no", Cause::Login),
            (None, "Reconnecting... 1/5 (unexpected status 401 Unauthorized: no)", Cause::Login),
            (None, "Not logged in · Please run /login", Cause::Login),
            (Some(400), "API key not valid", Cause::Login),
            (None, "exceeded retry limit, last status: 429 Too Many Requests", Cause::RateLimit),
            (None, r#"[Retry 1/10] {"error":{"code":429}}"#, Cause::RateLimit),
            (None, "You've hit your limit - resets 11am. /login to switch", Cause::RateLimit),
            (Some(529), "Overloaded", Cause::Outage),
            (Some(404), r#"{"error":{"message":"model: claude-1"}}"#, Cause::UnknownModel),
            (None, "Model \"x\" from --model flag is not available.", Cause::UnknownModel),
            (Some(400), "the request exceeds the available context size", Cause::TooLong),
            (Some(400), "gemma:2b does not support tools", Cause::NoTools),
            (None, "the test on line 429 failed", Cause::Other),
        ] {
            assert_eq!(Fault::new(status, said).cause, cause, "{said}");
        }
    }

    #[test]
    fn the_message_is_the_sentence_in_the_json_with_its_status() {
        let fault =
            Fault::new(Some(500), r#"{"error": {"type": "api_error", "message": "It broke."}}"#);
        assert_eq!(fault.message, "HTTP 500: It broke.");
    }

    proptest! {
        #[test]
        fn any_text_makes_a_short_message(said in ".{0,3000}") {
            prop_assert!(Fault::new(None, &said).message.len() < 1_200);
        }
    }
}
