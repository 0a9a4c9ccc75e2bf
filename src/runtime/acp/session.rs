//! Our side of one ACP conversation: the requests that we make, and the answers that we give.

use std::collections::HashMap;
use std::mem::take;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    ContentBlock, EnvVariable, InitializeRequest, LoadSessionRequest, McpServer, McpServerStdio,
    NewSessionRequest, PermissionOptionKind, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
    SessionConfigOption, SessionConfigOptionCategory, SessionId, SessionUpdate,
    SetSessionConfigOptionRequest, ToolCall, ToolKind,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Agent, Error, ErrorCode, Result, UntypedMessage};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::AcpAgent;
use crate::runtime::agent::{SERVER, as_message};
use crate::runtime::fault::Fault;
use crate::runtime::models::Tokens;
use crate::runtime::policy::Confinement;
use crate::runtime::transcript::{Transcript, count_of, text_of};
use crate::runtime::{Access, Activity};
use crate::text;

/// How long an agent must be silent before we take its replay of a conversation to be over.
const REPLAY_PAUSE: Duration = Duration::from_millis(500);

pub enum Incoming {
    Update(Box<SessionUpdate>),
    Permission(Box<(RequestPermissionRequest, Responder<RequestPermissionResponse>)>),
    Stderr(String),
}

pub struct Session<'a> {
    agent: &'a AcpAgent,
    pub transcript: Transcript<'a>,
    incoming: UnboundedReceiver<Incoming>,
    /// Until the prompt is sent, updates replay earlier turns.
    is_live: bool,
    /// The chunks of the message that is being written.
    message: String,
    calls: HashMap<String, ToolCall>,
}

impl<'a> Session<'a> {
    pub fn new(
        agent: &'a AcpAgent,
        transcript: Transcript<'a>,
        incoming: UnboundedReceiver<Incoming>,
    ) -> Self {
        Self {
            agent,
            transcript,
            incoming,
            is_live: false,
            message: String::new(),
            calls: HashMap::new(),
        }
    }

    pub async fn take_turn(&mut self, peer: &ConnectionTo<Agent>) -> Result<()> {
        let turn = self.transcript.turn;
        let hello = self
            .serve_until(
                peer.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task(),
            )
            .await?;
        let env =
            turn.tools.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
        let server =
            McpServerStdio::new(SERVER, &turn.tools.program).args(turn.tools.args.clone()).env(env);
        let servers = vec![McpServer::Stdio(server)];

        let (id, options) = if let Some(id) = turn.conversation.map(SessionId::new) {
            let load =
                LoadSessionRequest::new(id.clone(), &turn.workspace.cwd).mcp_servers(servers);
            let loaded = self.serve_until(peer.send_request(load).block_task()).await?;
            // The replay should end before the answer. Gemini's runs on after it.
            while let Ok(Some(message)) =
                tokio::time::timeout(REPLAY_PAUSE, self.incoming.recv()).await
            {
                self.receive(message)?;
            }
            (id, loaded.config_options)
        } else {
            let new = NewSessionRequest::new(&turn.workspace.cwd).mcp_servers(servers);
            let made = self.serve_until(peer.send_request(new).block_task()).await?;
            (made.session_id, made.config_options)
        };
        self.transcript.conversation =
            hello.agent_capabilities.load_session.then(|| id.to_string());
        if let Some(model) = turn.model.filter(|_| self.agent.model_option.is_none()) {
            self.choose_model(peer, &id, options.unwrap_or_default(), model).await?;
        }

        self.is_live = true;
        // The typed response leaves out token usage, which is not yet a stable part of the protocol.
        let prompt = UntypedMessage::new(
            "session/prompt",
            PromptRequest::new(id, vec![ContentBlock::from(as_message(turn.prompt).into_owned())]),
        )?;
        let end = self.serve_until(peer.send_request(prompt).block_task()).await?;
        self.end_turn(&end);
        Ok(())
    }

    async fn choose_model(
        &mut self,
        peer: &ConnectionTo<Agent>,
        id: &SessionId,
        options: Vec<SessionConfigOption>,
        model: &str,
    ) -> Result<()> {
        let option = options
            .into_iter()
            .find(|option| option.category == Some(SessionConfigOptionCategory::Model));
        let option = option.ok_or_else(|| {
            Error::new(ErrorCode::INVALID_PARAMS.value(), "choosing a model is not supported")
        })?;
        let request = SetSessionConfigOptionRequest::new(id.clone(), option.id, model);
        self.serve_until(peer.send_request(request).block_task()).await.map(drop)
    }

    /// Deals with all that the agent sends before `answer`.
    async fn serve_until<T>(&mut self, answer: impl Future<Output = Result<T>>) -> Result<T> {
        let mut answer = std::pin::pin!(answer);
        loop {
            tokio::select! {
                biased;
                Some(message) = self.incoming.recv() => self.receive(message)?,
                answer = &mut answer => return answer,
            }
        }
    }

    fn receive(&mut self, message: Incoming) -> Result<()> {
        self.transcript.report(Activity::Alive);
        match message {
            Incoming::Stderr(line) => self.transcript.stderr.push(&line),
            Incoming::Update(update) if self.is_live => self.update(*update),
            Incoming::Update(_) => {}
            Incoming::Permission(asked) => {
                let (request, responder) = *asked;
                responder.respond(RequestPermissionResponse::new(self.decide(request)))?;
            }
        }
        Ok(())
    }

    fn update(&mut self, update: SessionUpdate) {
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
                self.transcript.did(text::headline(&call.title, 120));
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

    fn decide(&mut self, request: RequestPermissionRequest) -> RequestPermissionOutcome {
        let id = request.tool_call.tool_call_id;
        let mut call = self.calls.remove(&id.to_string()).unwrap_or_else(|| ToolCall::new(id, ""));
        call.update(request.tool_call.fields);
        call.meta = request.tool_call.meta.or(call.meta);
        let writes = matches!(call.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
        let wanted = match self.permit(&call, writes) {
            Ok(()) => PermissionOptionKind::AllowOnce,
            Err(why) => {
                let action = format!("{} ({why})", text::headline(&call.title, 120));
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
        let (turn, policy) = (self.transcript.turn, &self.agent.policy);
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

    fn end_turn(&mut self, end: &Value) {
        self.transcript.said(&take(&mut self.message));
        let names = ["inputTokens", "cachedReadTokens", "cachedWriteTokens", "outputTokens"];
        let [input, cache_read, cache_write, output] =
            names.map(|name| count_of(&end["usage"][name]));
        let model = self.transcript.turn.model.filter(|_| end["usage"].is_object());
        let price = model.and_then(|model| self.agent.prices.at_maker(model));
        self.transcript.spent(Tokens { input, cache_read, cache_write, output }.at(price));
        match text_of(&end["stopReason"]) {
            "end_turn" => self.transcript.complete(),
            other => {
                self.transcript.failed(Fault::new(None, &format!("its turn ended with `{other}`")))
            }
        }
    }

    /// Takes in the last of stderr, once the agent has gone, and how the connection ended.
    pub fn finish(mut self, outcome: Result<()>) -> Transcript<'a> {
        while let Ok(message) = self.incoming.try_recv() {
            if let Incoming::Stderr(line) = message {
                self.transcript.stderr.push(&line);
            }
        }
        if let Err(error) = outcome {
            let status = match error.code {
                ErrorCode::AUTH_REQUIRED => Some(401),
                code => {
                    u64::try_from(code.value()).ok().filter(|status| (400..600).contains(status))
                }
            };
            let said = match error.data {
                Some(detail) if status.is_none() => {
                    self.transcript.stderr.after(format_args!("{}: {detail}", error.message))
                }
                _ => error.message,
            };
            self.transcript.failed(Fault::new(status, &said));
        }
        self.transcript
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
