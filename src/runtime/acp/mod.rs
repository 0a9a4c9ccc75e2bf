//! Any agent that speaks the Agent Client Protocol over stdio. One process serves one turn.

mod session;

use std::io::{BufRead, BufReader, PipeReader, PipeWriter};
#[cfg(unix)]
use std::os::fd::OwnedFd as Handle;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Handle;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{RequestPermissionRequest, SessionNotification};
use agent_client_protocol::{
    Agent, ByteStreams, Client, on_receive_notification, on_receive_request,
};
use session::{Incoming, Session};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use super::models::Prices;
use super::policy::Policy;
use super::transcript::Transcript;
use super::{Activity, Failure, Program, Reply, Runtime, Turn};
use crate::process::Job;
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
        forward_errors(stderr, sender.clone());

        let mut session = Session::new(self, Transcript::new(&self.id, turn, report)?, incoming);
        let outcome = executor.block_on(connect(&mut session, stdin, stdout, sender));
        // Agents stay alive after their input closes.
        drop(job);
        session.finish(outcome?).finish(None, self.login)
    }
}

async fn connect(
    session: &mut Session<'_>,
    stdin: PipeWriter,
    stdout: PipeReader,
    sender: UnboundedSender<Incoming>,
) -> Result<agent_client_protocol::Result<()>> {
    let stdin =
        ChildStdin::from_std(Handle::from(stdin).into()).context("cannot write to the agent")?;
    let stdout =
        ChildStdout::from_std(Handle::from(stdout).into()).context("cannot read from the agent")?;
    let (updates, requests, stop) = (sender.clone(), sender, session.transcript.stop.clone());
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
            ByteStreams::new(stdin.compat_write(), stdout.compat()),
            async |agent: ConnectionTo<Agent>| session.take_turn(&agent).await,
        );
    Ok(tokio::select! {
        outcome = connection => outcome,
        () = stop.cancelled() => Ok(()),
    })
}

fn forward_errors(stderr: PipeReader, sender: UnboundedSender<Incoming>) {
    std::thread::spawn(move || {
        for line in BufReader::new(stderr).split(b'\n').map_while(std::io::Result::ok) {
            if sender.send(Incoming::Stderr(String::from_utf8_lossy(&line).into_owned())).is_err() {
                break;
            }
        }
    });
}
