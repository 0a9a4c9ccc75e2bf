//! The requests that we make of an ACP agent in one turn.

use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    ContentBlock, EnvVariable, InitializeRequest, LoadSessionRequest, McpServer, McpServerStdio,
    NewSessionRequest, PromptRequest, RequestPermissionRequest, RequestPermissionResponse,
    SessionConfigOption, SessionConfigOptionCategory, SessionId, SessionUpdate,
    SetSessionConfigOptionRequest,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Agent, Error, ErrorCode, Result, UntypedMessage};
use tokio::sync::mpsc::UnboundedReceiver;

use super::AcpAgent;
use super::listener::Listener;
use crate::runtime::Activity;
use crate::runtime::transcript::Transcript;
use crate::runtime::turn::SERVER;

/// How long an agent must be silent before we take its replay of a conversation to be over.
const REPLAY_PAUSE: Duration = Duration::from_millis(500);

pub enum Incoming {
    Update(Box<SessionUpdate>),
    Permission(Box<(RequestPermissionRequest, Responder<RequestPermissionResponse>)>),
}

pub struct Session<'a, 'turn> {
    agent: &'a AcpAgent,
    listener: Listener<'a, 'turn>,
    incoming: UnboundedReceiver<Incoming>,
    /// Until the prompt is sent, updates replay earlier turns.
    is_live: bool,
}

impl<'a, 'turn> Session<'a, 'turn> {
    pub fn new(
        agent: &'a AcpAgent,
        transcript: &'a mut Transcript<'turn>,
        incoming: UnboundedReceiver<Incoming>,
    ) -> Self {
        let listener = Listener::new(transcript, &agent.policy, &agent.prices);
        Self { agent, listener, incoming, is_live: false }
    }

    pub async fn take_turn(&mut self, peer: &ConnectionTo<Agent>) -> Result<()> {
        let turn = self.listener.transcript.turn;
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
        self.listener.transcript.conversation =
            hello.agent_capabilities.load_session.then(|| id.to_string());
        if let Some(model) = turn.model.filter(|_| self.agent.model_option.is_none()) {
            self.choose_model(peer, &id, options.unwrap_or_default(), model).await?;
        }

        self.is_live = true;
        // The typed response leaves out token usage, which is not yet a stable part of the protocol.
        let prompt = UntypedMessage::new(
            "session/prompt",
            PromptRequest::new(id, vec![ContentBlock::from(turn.message().into_owned())]),
        )?;
        let end = self.serve_until(peer.send_request(prompt).block_task()).await?;
        self.listener.end_turn(&end);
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
        self.listener.transcript.report(Activity::Alive);
        match message {
            Incoming::Update(update) if self.is_live => self.listener.update(*update),
            Incoming::Update(_) => {}
            Incoming::Permission(asked) => {
                let (request, responder) = *asked;
                responder.respond(RequestPermissionResponse::new(self.listener.decide(request)))?;
            }
        }
        Ok(())
    }
}
