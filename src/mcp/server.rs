//! The protocol, over stdin and stdout.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::tools::{self, Audience, Call, Tool};
use crate::process::Cancel;
use crate::runtime::Preferences;
use crate::{Env, Location, Result, ResultExt, Workspace, secrets, text};

/// Which tools are listed. Calls to Squad's are answered either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolNames {
    Ours,
    /// Squad's coordinator stops unless it sees its own.
    OursAndSquads,
}

#[derive(Clone)]
pub struct Server {
    pub env: Env,
    pub location: Location,
    /// For the runs that the `run` tool starts.
    pub agent: Preferences,
    pub names: ToolNames,
}

impl Server {
    /// Serves one client, until it closes stdin.
    pub fn serve(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let runtime = runtime.context("cannot start the MCP server")?;
        let served = runtime.block_on(async {
            let handler = Handler { server: Arc::new(self), tools: tools::all() };
            match handler.serve(rmcp::transport::stdio()).await {
                Ok(service) => service.waiting().await.map(drop).context("the MCP server failed"),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error).context("the MCP client did not start properly"),
            }
        });
        // A `status` call may still be waiting for a run, with nobody left to tell.
        runtime.shutdown_background();
        served
    }

    /// Opened for each call, so that a long chat obeys files that were edited meanwhile.
    fn workspace(&self) -> Result<Workspace> {
        Workspace::open(&self.env, &self.location)
    }
}

struct Handler {
    server: Arc<Server>,
    tools: Vec<Tool>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("squad", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let inside_run =
            self.server.workspace().is_ok_and(|workspace| workspace.inside_run.is_some());
        let listed = self.tools.iter().filter(|tool| match tool.audience {
            Audience::Squad => self.server.names == ToolNames::OursAndSquads,
            audience => audience.refusal(inside_run).is_none(),
        });
        Ok(ListToolsResult::with_all_items(listed.map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name).copied() else {
            let name = text::headline(&request.name, 80);
            return Err(ErrorData::invalid_params(format!("there is no tool `{name}`"), None));
        };
        let (server, cancel) = (Arc::clone(&self.server), Cancel::default());
        let abandoned = cancel.clone();
        let work = tokio::task::spawn_blocking(move || {
            let call =
                Call { workspace: &server.workspace()?, agent: &server.agent, cancel: &cancel };
            tool.call(&call, request.arguments.unwrap_or_default())
        });
        let Some(answer) = context.ct.run_until_cancelled(work).await else {
            abandoned.cancel();
            return Err(ErrorData::internal_error("the call was cancelled", None));
        };
        // A failure is a result too, so that the model reads the cause and can correct its call.
        let content = |text: &str| vec![ContentBlock::text(secrets::redact(text))];
        Ok(match answer.map_err(|crash| ErrorData::internal_error(crash.to_string(), None))? {
            Ok(text) => CallToolResult::success(content(&text)).into(),
            Err(error) => CallToolResult::error(content(&error.with_hints())).into(),
        })
    }
}
