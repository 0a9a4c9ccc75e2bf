//! An agent of our own on a model's API, for people with a key or a local server and no CLI.

mod client;
mod conversation;
mod paste;
mod tools;
mod work;

use std::time::Duration;

use client::Client;
use conversation::Conversation;
use genai::chat::ChatRequest;
use work::Work;

use super::fault::{Cause, Fault};
use super::models::Prices;
use super::policy::Policy;
use super::provider::Provider;
use super::{Activity, Failure, Reply, Runtime, Turn};
use crate::process::Cancel;
use crate::{Error, Result, ResultExt, clock, files, secrets, text};

/// How long `squad models` and `squad providers test` wait. A local model may have to load first.
const QUESTION_LIMIT: Duration = Duration::from_secs(90);

pub struct Api {
    pub provider: Provider,
    pub policy: Policy,
    pub prices: Prices,
}

impl Runtime for Api {
    fn id(&self) -> &str {
        &self.provider.id
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let id = turn.conversation.map_or_else(|| clock::nonce(12), str::to_owned);
        let path = turn.scratch.join(format!("conversation-{}.json", text::slug(&id, 40)));
        let mut conversation = match turn.conversation {
            Some(_) => text::json(&files::read(&path)?, &path)?,
            None => Conversation::default(),
        };
        let text = Work::new(self, turn, report)?.answer(&mut conversation, turn.prompt, 0)?;
        let mut saved = serde_json::to_value(&conversation).on("write", &path)?;
        secrets::redact_json(&mut saved);
        files::write_private(&path, saved.to_string())?;
        Ok(Reply { text, conversation: Some(id) })
    }
}

pub fn models(provider: &Provider) -> Result<Vec<String>> {
    ask(provider, |client, limit| client.models(limit))
}

/// Makes the smallest real request, and returns the reply.
pub fn greet(provider: &Provider, model: &str) -> Result<String> {
    let request = ChatRequest::from_user("Reply with the one word OK.");
    let end = ask(provider, |client, limit| client.send(model, request, limit, || {}))?;
    Ok(end.captured_first_text().unwrap_or_default().to_owned())
}

fn ask<T>(
    provider: &Provider,
    call: impl FnOnce(&Client<'_>, &Cancel) -> Option<Result<T, Fault>>,
) -> Result<T> {
    provider.require_key()?;
    match call(&Client::new(provider)?, &Cancel::default().with_timeout(QUESTION_LIMIT)) {
        Some(Ok(answer)) => Ok(answer),
        Some(Err(fault)) => {
            let error = Error::new(format!("{}: {}", provider.id, fault.message));
            Err(match fault.cause {
                Cause::Login => error.hint(provider.key_hint()),
                Cause::RateLimit => error.hint("try again later"),
                _ => error.hint(format!(
                    "check that {} is right and that the server is running",
                    provider.url
                )),
            })
        }
        None => Err(Error::new(format!("{} did not answer in time", provider.url))),
    }
}
