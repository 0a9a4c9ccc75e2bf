//! Times every command as a whole process, the same calls through MCP, a run's overhead and
//! triage, on generated projects of three sizes.
//!
//! `cargo bench` prints a Markdown table, and `cargo bench -- WORD` only the rows that hold WORD.
//! Peak memory needs GNU `time`.
#![allow(clippy::print_stdout)]

mod fixture;
mod measure;

/// The tests' scratch projects and fake GitHub.
#[allow(dead_code, unused_imports)]
#[path = "../../tests/suite/support"]
mod support {
    pub mod github;
    mod project;
    pub use project::{Outcome, Project};
}

use fixture::{Fixture, SIZES};
use measure::{Mcp, Sample};
use serde_json::json;
use support::github::{GitHub, OWNER};

const TASK: &str = "Retry the invoice webhook when the queue times out";

const READING: &[&[&str]] = &[
    &["--version"],
    &["status"],
    &["status", "--tokens"],
    &["route", TASK],
    &["brief", "backend", TASK],
    &["search", TASK],
    &["nap", "--dry-run"],
    &["check"],
    &["diff", "HEAD~1"],
    &["why", "integer cents"],
    &["scrub", "--dry-run"],
    &["upgrade", "--dry-run"],
    &["member", "list"],
    &["skill", "list"],
    &["pipeline", "check"],
    &["preset", "list"],
    &["pack", "list"],
    &["config", "list"],
    &["runtimes"],
    &["providers", "list"],
    &["models"],
    &["completions", "bash"],
    &["run", "--dry-run", TASK],
];

const WRITING: &[&[&str]] = &[
    &["init"],
    &["decide", "--by", "backend", "--title", "Retries", "Webhooks are retried three times."],
    &["learn", "--by", "backend", "The queue drops a job after a minute."],
    &["scribe"],
    &["nap"],
    &["export"],
    &["member", "add", "security"],
    &["run", "--member", "backend", "--agent-cmd", "touch changed", TASK],
    &["review", "code", "--runtime", "mock", "--diff", "HEAD~1"],
];

/// These read the runs that the rows before them left.
const AFTER_RUNS: &[&[&str]] = &[&["log"], &["report"], &["cost"], &["clean", "--dry-run"]];

struct Table {
    fixtures: Vec<Fixture>,
    filter: Option<String>,
}

impl Table {
    fn row(&self, name: &str, measure: impl Fn(&Fixture) -> Sample) {
        if self.filter.as_ref().is_none_or(|word| name.contains(word)) {
            let cells: Vec<String> =
                self.fixtures.iter().map(|fixture| measure(fixture).to_string()).collect();
            println!("| {name} | {} |", cells.join(" | "));
        }
    }

    fn commands(&self, commands: &[&[&str]], before_each: fn(&Fixture)) {
        for words in commands {
            let name: Vec<&str> = words
                .iter()
                .take(2)
                .take_while(|word| !word.contains(' ') && **word != "--by")
                .copied()
                .collect();
            self.row(&format!("`{}`", name.join(" ")), |fixture| {
                measure::command(&fixture.project, words, || before_each(fixture))
            });
        }
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| word != "--bench");
    let table = Table { fixtures: SIZES.iter().map(Fixture::generate).collect(), filter };
    println!("| | {} |\n|---|---|---|---|", SIZES.map(|size| size.name).join(" | "));

    table.commands(READING, |_| {});
    table.commands(WRITING, Fixture::reset);
    table.row("`pin`", |fixture| {
        fixture.reset();
        let found = fixture.project.json(["search", "integer cents"]);
        let id = found["hits"][0]["id"].as_str().unwrap();
        measure::command(&fixture.project, &["pin", id], || fixture.reset())
    });
    table.fixtures.iter().for_each(Fixture::reset);
    for (tool, arguments) in [
        ("route", json!({"task": TASK})),
        ("brief", json!({"member": "backend", "task": TASK})),
        ("search", json!({"query": TASK})),
        ("decide", json!({"by": "backend", "title": "Retries", "body": "Webhooks are retried."})),
        ("learn", json!({"by": "backend", "text": "The queue drops jobs."})),
    ] {
        table.row(&format!("MCP `{tool}`"), |fixture| {
            Mcp::start(&fixture.project).time(tool, &arguments)
        });
    }
    table.fixtures.iter().for_each(Fixture::reset);
    table.row("`run`, each step of a pipeline", |fixture| {
        let words = [
            "run",
            "--pipeline",
            "long",
            "--agent-cmd",
            &fixture.project.agent("echo x > $SQUAD_STEP"),
            TASK,
        ];
        measure::command(&fixture.project, &words, || {}).per(fixture.size.steps)
    });
    table.commands(AFTER_RUNS, |_| {});
    table.row("`watch --once`, all issues", triage);
}

fn triage(fixture: &Fixture) -> Sample {
    let github = GitHub::new(&fixture.project);
    for task in fixture::tasks().take(fixture.size.issues) {
        github.world().open(OWNER, &task, &task, &["squad"]);
    }
    measure::once(&github.project, &["watch", "--once"])
}
