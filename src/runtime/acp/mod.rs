//! Any agent that speaks the Agent Client Protocol over stdio. One process serves one turn.

mod listener;
mod pipes;
mod session;

use std::io::{PipeReader, PipeWriter};
#[cfg(unix)]
use std::os::fd::OwnedFd as Handle;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Handle;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{RequestPermissionRequest, SessionNotification};
use agent_client_protocol::{
    Agent, ByteStreams, Client, ErrorCode, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
};
pub use listener::replay;
use pipes::Limited;
use session::{Incoming, Session};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use super::fault::{Fault, Tail};
use super::models::Prices;
use super::policy::Policy;
use super::transcript::Transcript;
use super::{Activity, Failure, Program, Reply, Runtime, Turn};
use crate::process::{Cancel, Job};
use crate::{Result, ResultExt};

pub struct AcpAgent {
    pub id: String,
    pub program: Program,
    pub policy: Policy,
    pub prices: Prices,
    /// How to sign in.
    pub login: &'static str,
    /// The option that picks a model, for an agent that cannot be told over the protocol.
    pub model_option: Option<&'static str>,
}

impl AcpAgent {
    pub fn new(id: &str, program: Program, policy: Policy, prices: Prices) -> Self {
        let login = "start the agent by itself once, and sign in";
        Self { id: id.to_owned(), program, policy, prices, login, model_option: None }
    }
}

impl Runtime for AcpAgent {
    fn id(&self) -> &str {
        &self.id
    }

    fn take_turn(
        &self,
        turn: &Turn<'_>,
        report: &mut dyn FnMut(Activity),
    ) -> Result<Reply, Failure> {
        let mut command = self.program.command(turn.workspace);
        command.args(
            self.model_option.zip(turn.model).map(|(option, model)| format!("{option}={model}")),
        );
        let executor = super::executor::new()?;
        let mut job = Job::spawn(command)?;
        let (stdin, stdout, stderr) = job.take_pipes().expect("a new job has its pipes");
        let (sender, incoming) = unbounded_channel();
        let last_errors = pipes::last_lines(stderr);

        let mut transcript = Transcript::new(&self.id, turn, report)?;
        let stop = transcript.stop.clone();
        let session = Session::new(self, &mut transcript, incoming);
        let outcome = executor.block_on(connect(session, stdin, stdout, sender, &stop))?;
        // Agents stay alive after their input closes.
        drop(job);
        transcript.stderr = last_errors();
        // An agent that has gone is one that did not finish, which the transcript reports.
        if let Some(error) = outcome.err().filter(|error| !is_incoming_transport_closed(error)) {
            transcript.failed(fault(error, &transcript.stderr));
        }
        transcript.finish(None, self.login)
    }
}

async fn connect(
    mut session: Session<'_, '_>,
    stdin: PipeWriter,
    stdout: PipeReader,
    sender: UnboundedSender<Incoming>,
    stop: &Cancel,
) -> Result<agent_client_protocol::Result<()>> {
    let stdin =
        ChildStdin::from_std(Handle::from(stdin).into()).context("cannot write to the agent")?;
    let stdout =
        ChildStdout::from_std(Handle::from(stdout).into()).context("cannot read from the agent")?;
    let (updates, requests) = (sender.clone(), sender);
    // A message that cannot be passed on has come after the turn's end.
    let connection = Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                updates.send(Incoming::Update(Box::new(notification.update))).ok();
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                requests.send(Incoming::Permission(Box::new((request, responder)))).ok();
                Ok(())
            },
            on_receive_request!(),
        )
        .connect_with(
            ByteStreams::new(stdin.compat_write(), Limited::new(stdout).compat()),
            async |agent: ConnectionTo<Agent>| session.take_turn(&agent).await,
        );
    Ok(tokio::select! {
        outcome = connection => outcome,
        () = stop.cancelled() => Ok(()),
    })
}

/// Why the connection ended early.
fn fault(error: agent_client_protocol::Error, stderr: &Tail) -> Fault {
    let status = match error.code {
        ErrorCode::AUTH_REQUIRED => Some(401),
        code => u64::try_from(code.value()).ok().filter(|status| (400..600).contains(status)),
    };
    let said = match error.data {
        Some(detail) if status.is_none() => {
            let detail = detail.as_str().map_or_else(|| detail.to_string(), str::to_owned);
            stderr.after(format_args!("{}: {detail}", error.message))
        }
        _ => error.message,
    };
    Fault::new(status, &said)
}
