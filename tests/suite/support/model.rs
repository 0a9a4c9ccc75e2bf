//! A scripted model server on loopback. It streams OpenAI's two formats, Anthropic's and Gemini's.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response, Server};

/// The reply once the script has run out.
pub const LAST_WORDS: &str = "All done.";
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;

/// The answer to one request.
#[derive(Debug, Clone)]
pub enum Move {
    Say(String),
    /// A name such as `mcp__squad/decide` is a tool in a namespace of the Responses format.
    Call(String, Value),
    Fail {
        status: u16,
        message: String,
        retry_after: Option<u32>,
    },
    /// Never answers.
    Hang,
}

impl Move {
    pub fn say(text: &str) -> Self {
        Self::Say(text.to_owned())
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Call(tool.to_owned(), arguments)
    }

    pub fn fail(status: u16, message: &str) -> Self {
        Self::Fail { status, message: message.to_owned(), retry_after: None }
    }
}

#[derive(Debug, Clone)]
pub struct Seen {
    pub headers: String,
    pub body: Value,
}

#[derive(Default)]
struct State {
    script: VecDeque<Move>,
    seen: Vec<Seen>,
    unanswered: Vec<Request>,
}

pub struct Model {
    /// With no path.
    pub url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Model {
    /// Only a request that offers tools takes a move: agents also ask for titles and the like.
    pub fn start(script: impl IntoIterator<Item = Move>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model =
            Self { url: format!("http://{}", server.server_addr()), server, state: Arc::default() };
        model.then(script);
        let (server, state) = (model.server.clone(), model.state.clone());
        thread::spawn(move || {
            server.incoming_requests().for_each(|request| answer(request, &state))
        });
        model
    }

    pub fn then(&self, script: impl IntoIterator<Item = Move>) {
        self.state.lock().unwrap().script.extend(script);
    }

    /// The requests for a reply so far.
    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().unwrap().seen.clone()
    }

    /// The newest request's body, as text to search.
    pub fn last_request(&self) -> String {
        self.seen().last().expect("the model was never asked").body.to_string()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut request: Request, state: &Mutex<State>) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let path = request.url().to_owned();
    let respond = |request: Request, status: u16, text: String, headers: &[String]| {
        let headers = headers.iter().map(|header| header.parse::<Header>().unwrap());
        let response = Response::from_data(text).with_status_code(status);
        // An agent that was stopped no longer listens.
        request.respond(headers.fold(response, Response::with_header)).ok();
    };
    let mut headers = vec!["content-type: application/json".to_owned()];
    if *request.method() != Method::Post
        || path.to_lowercase().replace('_', "").contains("counttokens")
    {
        let facts = json!({"data": [{"id": "fake-model"}], "models": [], "input_tokens": 1, "totalTokens": 1});
        return respond(request, 200, facts.to_string(), &headers);
    }

    let mut state = state.lock().unwrap();
    let offers_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty())
        || body["input"]
            .as_array()
            .is_some_and(|items| items.iter().any(|item| item["type"] == "additional_tools"));
    let next =
        offers_tools.then(|| state.script.pop_front()).flatten().unwrap_or(Move::say(LAST_WORDS));
    state.seen.push(Seen {
        headers: request.headers().iter().map(|header| format!("{header}\n")).collect(),
        body,
    });
    let id = format!("call_{}", state.seen.len());
    let part = match &next {
        Move::Say(text) => Part::Text(text),
        Move::Call(name, arguments) => Part::Call { id: &id, name, arguments },
        Move::Hang => return state.unanswered.push(request),
        Move::Fail { status, message, retry_after } => {
            headers.extend(retry_after.map(|seconds| format!("retry-after: {seconds}")));
            let error = json!({"type": "error", "error": {"type": "api_error", "code": status, "message": message}});
            return respond(request, *status, error.to_string(), &headers);
        }
    };
    let stream = match path.as_str() {
        path if path.contains("/chat/completions") => events(chat(&id, part)) + "data: [DONE]\n\n",
        path if path.contains("/responses") => events(responses(&id, part)),
        path if path.contains("/messages") => events(anthropic(&id, part)),
        _ => events(gemini(part)),
    };
    respond(request, 200, stream, &["content-type: text/event-stream".to_owned()]);
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Text(&'a str),
    Call { id: &'a str, name: &'a str, arguments: &'a Value },
}

fn events(events: Vec<Value>) -> String {
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}

fn chat(id: &str, part: Part<'_>) -> Vec<Value> {
    let (delta, reason) = match part {
        Part::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Part::Call { id, name, arguments } => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let chunk = |choices: Value, usage: Value| json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "fake-model", "choices": choices, "usage": usage});
    let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS});
    vec![
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null),
        chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}]), Value::Null),
        chunk(json!([]), usage),
    ]
}

fn responses(id: &str, part: Part<'_>) -> Vec<Value> {
    let (item, delta) = match part {
        Part::Text(text) => (
            json!({"type": "message", "id": id, "role": "assistant", "status": "completed",
                   "content": [{"type": "output_text", "text": text, "annotations": []}]}),
            json!({"type": "response.output_text.delta", "item_id": id, "output_index": 0, "content_index": 0, "delta": text}),
        ),
        Part::Call { id, name, arguments } => {
            let (namespace, name) =
                name.split_once('/').map_or((None, name), |(space, name)| (Some(space), name));
            let arguments = arguments.to_string();
            (
                json!({"type": "function_call", "id": id, "call_id": id, "namespace": namespace, "name": name,
                       "arguments": arguments, "status": "completed"}),
                json!({"type": "response.function_call_arguments.delta", "item_id": id, "output_index": 0, "delta": arguments}),
            )
        }
    };
    let mut opening = item.clone();
    (opening["content"], opening["arguments"]) = (json!([]), json!(""));
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS});
    let response = json!({"id": id, "object": "response", "model": "fake-model", "status": "completed", "output": [item], "usage": usage});
    vec![
        json!({"type": "response.output_item.added", "output_index": 0, "item": opening}),
        delta,
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn anthropic(id: &str, part: Part<'_>) -> Vec<Value> {
    let (block, delta, reason) = match part {
        Part::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Part::Call { id, name, arguments } => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": 0});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-sonnet-5-5", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ]
}

fn gemini(part: Part<'_>) -> Vec<Value> {
    let part = match part {
        Part::Text(text) => json!({"text": text}),
        Part::Call { name, arguments, .. } => {
            json!({"functionCall": {"name": name, "args": arguments}})
        }
    };
    let usage = json!({"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS});
    let candidate =
        json!({"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": [part]}});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
