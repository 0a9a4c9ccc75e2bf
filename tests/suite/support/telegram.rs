//! A fake Telegram Bot API on loopback, with an OpenAI-style transcription endpoint beside it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

use super::wait_for;

pub const TOKEN: &str = "4242:only-for-the-fake-bot-api";
const BOT: u64 = 4242;

#[derive(Default)]
pub struct State {
    /// Unconfirmed, as Telegram keeps them.
    updates: Vec<Value>,
    /// Each method that succeeded, with its parameters. An upload is `{"form": TEXT}`.
    pub calls: Vec<(String, Value)>,
    /// Status and body, for the next calls to `sendMessage`.
    pub refusals: VecDeque<(u16, Value)>,
    /// Delivers confirmed updates again, as after a confirmation that was lost.
    pub forgetful: bool,
    next_id: i64,
    /// How many calls [`Telegram::expect`] has gone past.
    read: usize,
}

pub struct Telegram {
    pub url: String,
    state: Arc<Mutex<State>>,
    server: Arc<Server>,
}

impl Telegram {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State { next_id: 100, ..State::default() }));
        let (listener, shared) = (Arc::clone(&server), Arc::clone(&state));
        std::thread::spawn(move || {
            for request in listener.incoming_requests() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || serve(request, &state));
            }
        });
        Self { url: format!("http://{}", server.server_addr()), state, server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn push(&self, kind: &str, content: Value) {
        let mut state = self.state();
        state.next_id += 1;
        let update = json!({"update_id": state.next_id, kind: content});
        state.updates.push(update);
    }

    /// A message with `fields`, such as `text`. A negative `chat` is a forum.
    pub fn message(&self, from: u64, chat: i64, fields: Value) {
        self.push("message", message(from, chat, fields));
    }

    pub fn say(&self, from: u64, chat: i64, text: &str) {
        self.message(from, chat, json!({"text": text}));
    }

    /// Presses a button under a message that [`Self::expect`] returned.
    pub fn press(&self, from: u64, sent: &Value, button: usize) {
        let data = &sent["reply_markup"]["inline_keyboard"][0][button]["callback_data"];
        assert!(data.as_str().is_some_and(|data| data.len() <= 64), "{sent}");
        let query = json!({"id": "1", "from": user(from), "chat_instance": "1", "data": data, "message": echo(sent)});
        self.push("callback_query", query);
    }

    /// Waits for the next message that holds `text`, and returns what it was sent with.
    #[track_caller]
    pub fn expect(&self, text: &str) -> Value {
        let mut found = Value::Null;
        wait_for(text, || {
            let mut state = self.state();
            let holds = |(_, sent): &(String, Value)| {
                sent["text"].as_str().is_some_and(|sent| sent.contains(text))
            };
            let Some(skipped) = state.calls[state.read..].iter().position(holds) else {
                return false;
            };
            found = state.calls[state.read + skipped].1.clone();
            state.read += skipped + 1;
            true
        });
        found
    }

    pub fn calls(&self, method: &str) -> Vec<Value> {
        self.state()
            .calls
            .iter()
            .filter(|(name, _)| name == method)
            .map(|(_, sent)| sent.clone())
            .collect()
    }
}

impl Drop for Telegram {
    #[expect(clippy::print_stderr, reason = "a failed test shows what was sent")]
    fn drop(&mut self) {
        self.server.unblock();
        if std::thread::panicking() {
            eprintln!("the bot sent {:#}", json!(self.calls("sendMessage")));
        }
    }
}

fn user(id: u64) -> Value {
    json!({"id": id, "is_bot": id == BOT, "first_name": "Ann", "username": "team_bot"})
}

fn message(from: u64, chat: i64, mut fields: Value) -> Value {
    let kind = if chat < 0 { "supergroup" } else { "private" };
    fields["chat"] = json!({"id": chat, "type": kind, "is_forum": chat < 0});
    fields["is_topic_message"] = json!(fields["message_thread_id"].is_number());
    (fields["message_id"], fields["date"], fields["from"]) =
        (json!(1), json!(1_800_000_000), user(from));
    fields
}

fn echo(sent: &Value) -> Value {
    let fields = json!({"text": sent["text"], "message_thread_id": sent["message_thread_id"]});
    message(BOT, sent["chat_id"].as_i64().unwrap_or(1), fields)
}

fn serve(mut request: Request, state: &Mutex<State>) {
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body).ok();
    let sent = serde_json::from_slice(&body)
        .unwrap_or_else(|_| json!({"form": String::from_utf8_lossy(&body)}));
    let url = request.url().to_owned();
    let (status, answer) = if let Some(method) = url.strip_prefix(&format!("/bot{TOKEN}/")) {
        let (status, answer) = call(method, sent, state);
        (status, answer.to_string())
    } else if let Some(file) = url.strip_prefix(&format!("/file/bot{TOKEN}/")) {
        if file == "gone" { (404, String::new()) } else { (200, format!("bytes of {file}")) }
    } else if url == "/v1/audio/transcriptions" {
        state.lock().unwrap().calls.push(("transcribe".into(), sent));
        (200, json!({"text": "what was spoken"}).to_string())
    } else {
        (401, json!({"ok": false, "error_code": 401, "description": "Unauthorized"}).to_string())
    };
    request.respond(Response::from_string(answer).with_status_code(status)).ok();
}

fn call(method: &str, sent: Value, state: &Mutex<State>) -> (u16, Value) {
    let mut state = state.lock().unwrap();
    let result = match method {
        "getUpdates" => {
            if !state.forgetful {
                state
                    .updates
                    .retain(|update| update["update_id"].as_i64() >= sent["offset"].as_i64());
            }
            let updates = json!({"ok": true, "result": state.updates});
            drop(state);
            // A long poll, cut short.
            std::thread::sleep(Duration::from_millis(40));
            return (200, updates);
        }
        "sendMessage" if !state.refusals.is_empty() => return state.refusals.pop_front().unwrap(),
        "sendMessage"
            if !(1..=4096)
                .contains(&sent["text"].as_str().unwrap_or_default().encode_utf16().count()) =>
        {
            return (
                400,
                json!({"ok": false, "error_code": 400, "description": "Bad Request: message is too long"}),
            );
        }
        "getMe" => user(BOT),
        "getFile" => {
            json!({"file_id": sent["file_id"], "file_unique_id": "u", "file_path": sent["file_id"]})
        }
        "createForumTopic" => {
            json!({"message_thread_id": 77, "name": sent["name"], "icon_color": 0})
        }
        "sendMessage" | "sendPhoto" | "editMessageReplyMarkup" => echo(&sent),
        _ => json!(true),
    };
    state.calls.push((method.to_owned(), sent));
    (200, json!({"ok": true, "result": result}))
}
