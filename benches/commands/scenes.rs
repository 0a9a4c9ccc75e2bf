//! What is timed. A scene is a list of calls in order, each of which may prepare the next.
//!
//! In arguments, `{task}` is a task, `{id}` a decision's id, `{agent}` a command that changes one
//! file at once, and `{model}` the address of a fake model.

use serde_json::{Value, json};

pub const TASK: &str = "Retry the invoice webhook when the queue times out";

/// A test holds this page to the real commands.
const REFERENCE: &str = include_str!("../../book/src/commands.md");

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It can be repeated as it stands.
    Reads,
    /// To repeat it, its scene starts again.
    Writes,
    /// As `Writes`, with its time divided by the steps of the long pipeline.
    EachStep,
}

pub struct Call {
    /// The start of the command line, which names the row.
    pub command: &'static str,
    pub arguments: &'static str,
    pub stdin: &'static str,
    pub kind: Kind,
    /// Whether it may exit 1, so long as it prints a result.
    pub may_fail: bool,
}

const fn reads(command: &'static str, arguments: &'static str) -> Call {
    Call { command, arguments, stdin: "", kind: Kind::Reads, may_fail: false }
}

const fn writes(command: &'static str, arguments: &'static str) -> Call {
    Call { kind: Kind::Writes, ..reads(command, arguments) }
}

pub const SCENES: &[&[Call]] = &[
    &[reads("--version", "")],
    &[reads("status", "")],
    &[reads("status --tokens", "")],
    &[reads("route", "{task}")],
    &[reads("brief", "backend {task}")],
    &[reads("search", "{task}")],
    &[reads("why", "'integer cents'")],
    &[reads("nap --dry-run", "")],
    &[reads("run --dry-run", "{task}")],
    &[reads("check", "")],
    &[reads("diff", "HEAD~1")],
    &[reads("runtimes", "")],
    &[reads("completions", "bash")],
    &[reads("mcp", "").given(crate::mcp::HELLO)],
    &[writes("init", "")],
    &[writes("decide", "--by backend --title Retries 'Webhooks are retried three times.'")],
    &[writes("learn", "--by backend 'The queue drops a job after a minute.'")],
    &[writes("pin", "{id}"), writes("unpin", "{id}")],
    &[writes("scribe", "")],
    &[writes("nap", "")],
    &[writes("scrub", ""), writes("upgrade", "")],
    &[writes("export", ""), writes("import", "--force squad-export.json")],
    &[
        reads("member list", ""),
        writes("member add", "security"),
        writes("member remove", "tester"),
    ],
    &[
        reads("skill list", ""),
        reads("skill show", "fixing-a-bug"),
        writes("skill new", "Money --from {id}"),
    ],
    &[reads("pipeline list", ""), reads("pipeline show", "long"), reads("pipeline check", "")],
    &[
        reads("preset list", ""),
        reads("preset show", "fix-loop"),
        writes("preset apply", "fix-loop"),
        writes("preset save", "mine --force"),
    ],
    &[
        reads("pack list", ""),
        writes("pack new", "mine --from review"),
        reads("pack check", "mine"),
        writes("pack trust", "mine"),
        writes("pack add", "--user ./.squad/packs/mine"),
        writes("pack update", "--user"),
        writes("pack remove", "--user mine"),
        writes("pack join", "prose"),
    ],
    &[
        reads("config list", ""),
        writes("config set", "briefTokens 6000"),
        reads("config get", "briefTokens"),
        writes("config reset", "briefTokens"),
    ],
    &[
        writes("providers add", "local --url {model} --model fake"),
        writes("providers set-key", "local").given("a-key-for-the-fake-model"),
        reads("providers list", ""),
        reads("providers test", "local"),
        reads("models", ""),
        reads("doctor", ""),
        writes("providers remove", "local"),
    ],
    &[writes("workflow add", "--source https://example.com/squad.git")],
    &[writes("run --member", "backend --agent-cmd {agent} {task}")],
    &[writes("chat", "--runtime mock").given("How do we store money?\n")],
    &[
        writes("run --detach", "--member backend --agent-cmd 'sleep 600' {task}"),
        writes("stop", ""),
    ],
    &[
        writes("run --pipeline", "gated --agent-cmd {agent} {task}"),
        writes("reject", "--reason Again"),
        writes("resume", ""),
        writes("skip", "second"),
        writes("approve", ""),
        writes("rerun", "second"),
    ],
    &[
        reads("review templates", ""),
        writes("review code", "--diff HEAD~1 --mock-script finding.yaml"),
        reads("review list", ""),
        reads("review show", ""),
        // The mock judges nothing to be fixed.
        Call { may_fail: true, ..writes("review resolve", "--since HEAD~1 --runtime mock") },
    ],
    &[writes("review design", "README.md --against server/money.go --runtime mock")],
    &[writes("review tasks", "README.md --against server/money.go --runtime mock")],
    &[writes("review run", "code --diff HEAD~1 --runtime mock")],
    &[
        Call {
            kind: Kind::EachStep,
            ..writes("run", "--pipeline long --agent-cmd {agent} {task}")
        },
        reads("dashboard --plain", ""),
        reads("log", ""),
        reads("report", ""),
        reads("cost", ""),
        writes("clean", ""),
    ],
];

/// It needs a GitHub, and leaves the project with a remote, so it is timed apart and last.
pub const TRIAGE: Call = writes("watch --once", "");

/// The MCP tools that can be called again and again. The other two start a run and approve it.
pub fn tools() -> [(&'static str, Value); 6] {
    [
        ("status", json!({})),
        ("route", json!({"task": TASK})),
        ("brief", json!({"member": "backend", "task": TASK})),
        ("search", json!({"query": TASK})),
        ("decide", json!({"by": "backend", "title": "Retries", "body": "Webhooks are retried."})),
        ("learn", json!({"by": "backend", "text": "The queue drops jobs."})),
    ]
}

impl Call {
    const fn given(self, stdin: &'static str) -> Self {
        Self { stdin, ..self }
    }

    pub fn name(&self) -> String {
        let note = if self.kind == Kind::EachStep { ", each step of a pipeline" } else { "" };
        format!("`{}`{note}", self.command)
    }
}

/// The commands that have no row.
pub fn untimed() -> Vec<String> {
    let usages = REFERENCE.lines().filter_map(|line| line.strip_prefix("Usage: squad "));
    let commands: Vec<String> =
        usages.filter(|usage| !usage.contains("COMMAND")).map(path).collect();
    assert!(commands.contains(&"member add".to_owned()), "the reference has changed its form");
    let calls = SCENES.iter().copied().flatten().chain([&TRIAGE]);
    let timed: Vec<String> = calls.map(|call| path(call.command)).collect();
    commands.into_iter().filter(|command| !timed.contains(command)).collect()
}

/// The command and subcommand that a line starts with.
fn path(line: &str) -> String {
    let words = line.split(' ').take_while(|word| word.starts_with(char::is_lowercase));
    words.collect::<Vec<_>>().join(" ")
}
