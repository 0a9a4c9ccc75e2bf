//! Times every command as a whole process, every MCP tool, a run's overhead and triage, on
//! generated projects of three sizes.
//!
//! `cargo bench` prints a Markdown table. After `--`, `small`, `usual` or `ten` picks a size, and
//! any other word picks the rows that hold it. `SQUAD_BIN` names another binary to time. Peak
//! memory needs Linux and GNU `time`.
//!
//! It fails if a command has no row. `cargo test --bench commands` checks only that.
#![allow(clippy::print_stdout)]

mod fixture;
mod mcp;
mod measure;
mod scenes;

/// The tests' scratch projects and fake servers.
#[allow(dead_code, unused_imports)]
#[path = "../../tests/suite/support"]
mod support {
    pub mod github;
    pub mod model;
    mod project;
    pub use project::{Outcome, Project, wait_for};
}

use fixture::{Fixture, SIZES, Size};
use measure::Sample;
use scenes::{Call, SCENES, TRIAGE};
use support::github::{GitHub, OWNER};

struct Table {
    fixtures: Vec<Fixture>,
    /// With none, every row is wanted.
    wanted: Vec<String>,
}

impl Table {
    /// Prints the rows that `measure` fills together, if any of them is wanted.
    fn rows(&self, names: &[String], measure: impl Fn(&Fixture) -> Vec<Sample>) {
        let is_wanted = |name: &String| self.wanted.iter().any(|word| name.contains(word));
        if self.wanted.is_empty() || names.iter().any(is_wanted) {
            let columns: Vec<_> = self.fixtures.iter().map(measure).collect();
            for (row, name) in names.iter().enumerate() {
                print_row(name, columns.iter().map(|column| column[row].to_string()));
            }
        }
    }
}

fn print_row(name: &str, cells: impl Iterator<Item = impl AsRef<str>>) {
    println!(
        "{}",
        cells.fold(format!("| {name} |"), |row, cell| format!("{row} {} |", cell.as_ref()))
    );
}

fn main() {
    let untimed = scenes::untimed();
    assert!(untimed.is_empty(), "these commands have no row in scenes.rs: {untimed:?}");
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    if words.extract_if(.., |word| word == "--bench").count() == 0 {
        return;
    }

    let is_named =
        |size: &Size, word: &str| size.name.to_lowercase().split(' ').next() == Some(word);
    let (named, wanted): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| SIZES.iter().any(|size| is_named(size, word)));
    let sizes = SIZES
        .iter()
        .filter(|size| named.is_empty() || named.iter().any(|word| is_named(size, word)));
    let table = Table { fixtures: sizes.map(Fixture::generate).collect(), wanted };
    let untimed = mcp::untimed(&table.fixtures[0]);
    assert!(untimed.is_empty(), "these MCP tools have no row in scenes.rs: {untimed:?}");

    print_row("", table.fixtures.iter().map(|fixture| fixture.size.name));
    print_row("---", table.fixtures.iter().map(|_| "---"));
    for calls in SCENES {
        let names: Vec<String> = calls.iter().map(Call::name).collect();
        table.rows(&names, |fixture| measure::scene(fixture, calls));
    }
    let tool_row = |tool: &str| format!("MCP `{tool}`");
    for (tool, arguments) in scenes::tools() {
        table.rows(&[tool_row(tool)], |fixture| vec![mcp::tool(fixture, tool, &arguments)]);
    }
    table.rows(&mcp::RUN_TOOLS.map(tool_row), mcp::run_tools);
    table.rows(&[format!("{}, all issues", TRIAGE.name())], |fixture| vec![triage(fixture)]);
}

fn triage(fixture: &Fixture) -> Sample {
    let github = GitHub::new(&fixture.project);
    for task in fixture::tasks().take(fixture.size.issues) {
        github.world().open(OWNER, &task, &task, &["squad"]);
    }
    measure::once(&github.project, &TRIAGE, &fixture.words(&TRIAGE))
}
