//! `squad route`

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::route::{self, Candidate, Router};
use crate::store::Store;
use crate::team::{ROUTING, Team};
use crate::text::count;
use crate::{Error, Result};

/// Runners-up below this confidence are left off the screen.
const WORTH_SHOWING: f64 = 0.05;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad route \"Fix the flaky login test\"
  squad route --test")]
pub struct Args {
    /// The task, or `-` to read it from stdin
    #[arg(required_unless_present = "test")]
    task: Vec<String>,
    /// A label of the issue, such as `squad:otto`
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// Check the example tasks in routing.md
    #[arg(long, conflicts_with_all = ["task", "labels"])]
    test: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let store = &cx.workspace()?.store;
    let team = Team::load(store)?;
    if args.test {
        return test(cx, store, &team);
    }
    let candidates = Router::new(store, &team)?.route(&cx.text("task", &args.task)?, &args.labels);
    let is_sure = candidates.first().is_some_and(Candidate::is_sure);
    cx.answer(&json!({ "candidates": candidates, "sure": is_sure }), || {
        render(&team, &candidates)
    })?;
    if !is_sure && !cx.json {
        ui::hint(format_args!(
            "this is a guess, so `squad run` would ask the lead; a phrase or path in {} settles it",
            store.label(ROUTING)
        ));
    }
    Ok(Exit::Done)
}

fn render(team: &Team, candidates: &[Candidate]) -> String {
    let mut text = String::new();
    for (place, candidate) in candidates.iter().enumerate().take(3) {
        if place > 0 && candidate.confidence < WORTH_SHOWING {
            break;
        }
        let role = team.named(candidate.member.as_str()).map_or("", |member| &member.role);
        let percent = candidate.confidence * 100.0;
        text += &format!("{percent:3.0}%  {}  {}\n", ui::bold(&candidate.member), ui::dim(role));
        candidate.reasons.iter().for_each(|reason| text += &format!("      {reason}\n"));
    }
    text
}

fn test(cx: &Context, store: &Store, team: &Team) -> Result<Exit> {
    let (examples, dead) = (route::test_examples(store, team)?, route::dead_routes(store, team)?);
    let file = store.label(ROUTING);
    for route in &dead {
        ui::warn(format_args!("{}:{}: {}", store.label(route.path), route.line, route.message));
    }
    if examples.is_empty() {
        return Err(Error::new(format!("{file} has no example tasks to check"))
            .hint("add a table with the columns `Example task` and `Expected`"));
    }
    let failed: Vec<_> = examples.iter().filter(|example| !example.passed).collect();
    cx.answer(&json!({ "examples": examples, "dead_routes": dead }), || {
        let faults: String =
            failed.iter().map(|e| format!("{file}:{}: {}\n", e.line, e.message())).collect();
        let passed = examples.len() - failed.len();
        format!("{faults}{passed} of {} routed as expected", count(examples.len(), "example"))
    })?;
    Ok(if failed.is_empty() { Exit::Done } else { Exit::Failed })
}
