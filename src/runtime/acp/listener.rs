//! What an ACP agent's messages mean for a turn, and the answers to its requests for permission.

use std::collections::HashMap;
use std::mem::take;

use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SelectedPermissionOutcome, SessionUpdate, ToolCall, ToolKind,
};
use serde::Deserialize;
use serde_json::Value;

use crate::runtime::fault::Fault;
use crate::runtime::models::{Prices, Tokens};
use crate::runtime::policy::{Confinement, Policy};
use crate::runtime::transcript::{Transcript, count_of, in_brief, text_of};
use crate::runtime::turn::SERVER;
use crate::runtime::{Access, Activity};

pub struct Listener<'a, 'turn> {
    pub transcript: &'a mut Transcript<'turn>,
    policy: &'a Policy,
    prices: &'a Prices,
    /// The chunks of the message that is being written.
    message: String,
    calls: HashMap<String, ToolCall>,
}

impl<'a, 'turn> Listener<'a, 'turn> {
    pub fn new(
        transcript: &'a mut Transcript<'turn>,
        policy: &'a Policy,
        prices: &'a Prices,
    ) -> Self {
        Self { transcript, policy, prices, message: String::new(), calls: HashMap::new() }
    }

    pub fn update(&mut self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.message += words(&chunk.content),
            // That is how Gemini tells of a failed request.
            SessionUpdate::AgentThoughtChunk(chunk)
                if words(&chunk.content).starts_with("[Retry ") =>
            {
                let said = words(&chunk.content).split_once("] ").map_or("", |(_, said)| said);
                self.transcript.retrying(Fault::new(None, said));
            }
            SessionUpdate::ToolCall(call) => {
                self.transcript.said(&take(&mut self.message));
                self.transcript.did(in_brief(&call.title));
                self.calls.insert(call.tool_call_id.to_string(), call);
            }
            SessionUpdate::ToolCallUpdate(change) => {
                if let Some(call) = self.calls.get_mut(&change.tool_call_id.to_string()) {
                    call.update(change.fields);
                }
            }
            _ => {}
        }
    }

    pub fn decide(&mut self, request: RequestPermissionRequest) -> RequestPermissionOutcome {
        let id = request.tool_call.tool_call_id;
        let mut call = self.calls.remove(&id.to_string()).unwrap_or_else(|| ToolCall::new(id, ""));
        call.update(request.tool_call.fields);
        call.meta = request.tool_call.meta.or(call.meta);
        let writes = matches!(call.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
        let wanted = match self.permit(&call, writes) {
            Ok(()) => PermissionOptionKind::AllowOnce,
            Err(why) => {
                let action = format!("{} ({why})", in_brief(&call.title));
                self.transcript.report(Activity::Refused { action, write: writes });
                PermissionOptionKind::RejectOnce
            }
        };
        match request.options.into_iter().find(|option| option.kind == wanted) {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id))
            }
            None => RequestPermissionOutcome::Cancelled,
        }
    }

    fn permit(&self, call: &ToolCall, writes: bool) -> Result<(), String> {
        let (turn, policy) = (self.transcript.turn, self.policy);
        let is_inside = call.locations.iter().all(|place| turn.path(&place.path).is_ok());
        match call.kind {
            ToolKind::Other if is_ours(call) => Ok(()),
            ToolKind::Read | ToolKind::Search | ToolKind::Think if is_inside => Ok(()),
            _ if turn.access == Access::ReadOnly => Err("this step is read-only".into()),
            _ if writes && is_inside && !call.locations.is_empty() => Ok(()),
            _ if writes && !is_inside && !policy.allow_all => {
                Err("it is outside the worktree".into())
            }
            ToolKind::Execute => {
                let command = call.raw_input.as_ref().and_then(|input| input["command"].as_str());
                policy.permit(command.unwrap_or(&call.title), turn, Confinement::None)
            }
            _ => policy.approve(
                &format!("use `{}`", call.title),
                "may reach beyond the worktree",
                turn,
            ),
        }
    }

    pub fn end_turn(&mut self, end: &Value) {
        self.transcript.said(&take(&mut self.message));
        let names = ["inputTokens", "cachedReadTokens", "cachedWriteTokens", "outputTokens"];
        let [input, cache_read, cache_write, output] =
            names.map(|name| count_of(&end["usage"][name]));
        let model = self.transcript.turn.model.filter(|_| end["usage"].is_object());
        let price = model.and_then(|model| self.prices.at_maker(model));
        self.transcript.spent(Tokens { input, cache_read, cache_write, output }.at(price));
        match text_of(&end["stopReason"]) {
            "end_turn" => self.transcript.complete(),
            other => {
                self.transcript.failed(Fault::new(None, &format!("its turn ended with `{other}`")))
            }
        }
    }
}

/// Reads what an agent printed from the prompt on, in a turn that is over.
pub fn replay(output: &str, transcript: &mut Transcript<'_>) {
    let (policy, prices) = (Policy::default(), Prices::default());
    let mut listener = Listener::new(transcript, &policy, &prices);
    for message in output.lines().filter_map(|line| line.parse::<Value>().ok()) {
        if let Ok(update) = SessionUpdate::deserialize(&message["params"]["update"]) {
            listener.update(update);
        } else if let Ok(request) = RequestPermissionRequest::deserialize(&message["params"]) {
            listener.decide(request);
        } else if let Some(end) = message.get("result") {
            return listener.end_turn(end);
        }
    }
}

fn words(content: &ContentBlock) -> &str {
    match content {
        ContentBlock::Text(text) => &text.text,
        _ => "",
    }
}

/// Whether a call goes to our MCP server. The protocol has no field for that, so it goes by name.
fn is_ours(call: &ToolCall) -> bool {
    let id = call.tool_call_id.to_string();
    [call.name.as_deref().unwrap_or_default(), &call.title, &id].iter().any(|name| {
        let mut parts = name.split(['_', '.', '/']).filter(|part| !["", "mcp"].contains(part));
        parts.next() == Some(SERVER)
    })
}
