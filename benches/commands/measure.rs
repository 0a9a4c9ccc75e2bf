//! Wall time and peak memory.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Outcome, Project};

const ROUNDS: usize = 9;
/// A slow command gets fewer rounds.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Sample {
    time: Duration,
    peak_kib: Option<u64>,
}

impl Sample {
    pub fn per(self, parts: usize) -> Self {
        Self { time: self.time / parts as u32, ..self }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.time.as_secs_f64() {
            seconds @ 1.0.. => write!(f, "{seconds:.1} s")?,
            seconds @ 0.01.. => write!(f, "{:.0} ms", seconds * 1e3)?,
            seconds => write!(f, "{:.1} ms", seconds * 1e3)?,
        }
        self.peak_kib.map_or(Ok(()), |kib| write!(f, ", {} MiB", kib.div_ceil(1024)))
    }
}

fn timed(command: &mut Command) -> Duration {
    let started = Instant::now();
    let outcome = Outcome::of(command);
    // `check` exits 2 on a team that is over its budgets.
    assert!(matches!(outcome.code, Some(0 | 2)), "{command:?}: {}", outcome.stderr);
    started.elapsed()
}

fn median(mut round: impl FnMut() -> Duration) -> Duration {
    let started = Instant::now();
    let mut times: Vec<Duration> = (0..ROUNDS)
        .take_while(|&n| n == 0 || started.elapsed() < PATIENCE)
        .map(|_| round())
        .collect();
    times.sort();
    times[times.len() / 2]
}

/// One run, under GNU `time` if there is one.
pub fn once(project: &Project, words: &[&str]) -> Sample {
    let report = project.home.join("peak");
    let Ok(time) = which::which("time") else {
        return Sample { time: timed(project.command("squad").args(words)), peak_kib: None };
    };
    let time =
        timed(project.command(time).args(["-f", "%M", "-o"]).arg(&report).arg("squad").args(words));
    Sample { time, peak_kib: project.read(report).lines().last().and_then(|kib| kib.parse().ok()) }
}

/// The median time, after a first run that warms the file cache and gives the memory.
pub fn command(project: &Project, words: &[&str], before_each: impl Fn()) -> Sample {
    before_each();
    let first = once(project, words);
    if first.time > PATIENCE {
        return first;
    }
    let time = median(|| {
        before_each();
        timed(project.command("squad").args(words))
    });
    Sample { time, ..first }
}

/// A client of one `squad mcp`.
pub struct Mcp {
    server: Child,
    answers: BufReader<ChildStdout>,
    calls: u64,
}

impl Mcp {
    pub fn start(project: &Project) -> Self {
        let mut server = project
            .command("squad")
            .arg("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client =
            Self { answers: BufReader::new(server.stdout.take().unwrap()), server, calls: 0 };
        let about = json!({"name": "bench", "version": "0"});
        client.call(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}),
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn call(&mut self, method: &str, params: Value) -> Duration {
        let (started, mut line) = (Instant::now(), String::new());
        self.calls += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}));
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
        started.elapsed()
    }

    pub fn time(mut self, tool: &str, arguments: &Value) -> Sample {
        let time =
            median(|| self.call("tools/call", json!({"name": tool, "arguments": arguments})));
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
        Sample { time, peak_kib: None }
    }
}
