//! Times calls to one `squad mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::measure::{Sample, median, rounds};
use crate::scenes::{TASK, tools};
use crate::support::wait_for;

/// How a client opens a session.
pub const HELLO: &str = concat!(
    r#"{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "#,
    r#""capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}}"#,
    "\n",
    r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#,
    "\n",
);

pub const RUN_TOOLS: [&str; 2] = ["run", "control"];

pub fn tool(fixture: &Fixture, name: &str, arguments: &Value) -> Sample {
    let mut client = Client::start(fixture);
    let time = median(rounds(|| client.call(name, arguments).0));
    let sample = Sample { time, peak_kib: client.peak_kib() };
    fixture.reset();
    sample
}

/// Starts a run, which goes on in a process of its own, and approves it at its checkpoint.
pub fn run_tools(fixture: &Fixture) -> Vec<Sample> {
    let mut client = Client::start(fixture);
    let times = rounds(|| {
        let (starting, answer) = client.call("run", &json!({"goal": TASK, "pipeline": "gated"}));
        let mut words = answer.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let run = words.find(|word| word.starts_with("20") && word.contains('-')).expect(&answer);
        let reaches = |status: &str| {
            wait_for(status, || fixture.project.json(["report", run])["run"]["status"] == status);
        };
        reaches("waiting");
        let approving = client.call("control", &json!({"run": run, "action": "approve"})).0;
        reaches("done");
        [starting, approving]
    });
    let sample = |at: usize| Sample {
        time: median(times.iter().map(|round| round[at]).collect()),
        peak_kib: client.peak_kib(),
    };
    vec![sample(0), sample(1)]
}

/// The tools that the server offers and that have no row.
pub fn untimed(fixture: &Fixture) -> Vec<String> {
    let listed = Client::start(fixture).request("tools/list", json!({}));
    let names =
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    let is_timed =
        |name: &str| RUN_TOOLS.contains(&name) || tools().iter().any(|(tool, _)| *tool == name);
    names.filter(|name| !is_timed(name)).map(str::to_owned).collect()
}

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    requests: u64,
}

impl Client {
    fn start(fixture: &Fixture) -> Self {
        let mut command = fixture.project.command("squad");
        command.args(["mcp", "--agent-cmd", &fixture.agent]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, requests: 0 };
        client.exchange(HELLO);
        client
    }

    fn exchange(&mut self, lines: &str) -> Value {
        self.server.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
        answer["result"].take()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params});
        self.exchange(&format!("{request}\n"))
    }

    /// How long the tool took, and what it said.
    fn call(&mut self, tool: &str, arguments: &Value) -> (Duration, String) {
        let started = Instant::now();
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        (started.elapsed(), result["content"][0]["text"].as_str().unwrap().to_owned())
    }

    /// Only Linux tells this of a running process.
    fn peak_kib(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id())).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        self.server.wait().ok();
    }
}
