use std::collections::BTreeSet;

use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::memory::check::{self, Finding, Rule};
use crate::team::{self, Team};
use crate::text::count;
use crate::{Result, Workspace, files, route};

/// Check the team's files, for CI: secrets, addresses, conflicts, routes, budgets and stale paths
#[derive(clap::Args)]
#[command(after_help = "Exits 2 if it finds an error.\n\nExample:\n  squad check --strict")]
pub struct Args {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print GitHub annotations, as it does by itself in GitHub Actions
    #[arg(long)]
    github: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = super::with_team(cx)?;
    let mut findings = check::check(workspace)?;
    findings.extend(routing(workspace)?);
    findings.sort();
    let errors = findings.iter().filter(|finding| finding.rule.is_error()).count();
    let warnings = findings.len() - errors;
    let passed = errors == 0 && !(args.strict && warnings > 0);

    let findings = from_root(workspace, findings);
    let annotates = args.github || cx.env.get("GITHUB_ACTIONS") == Some("true");
    let verdict = if passed { "PASS" } else { "FAIL" };
    cx.answer(&json!({ "verdict": verdict, "findings": findings }), || {
        // Errors go last, where many warnings cannot push them off the screen.
        let (faults, doubts): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.rule.is_error());
        let lines: String = doubts
            .into_iter()
            .chain(faults)
            .map(if annotates { annotation } else { line })
            .collect();
        let verdict = if passed { ui::good(verdict) } else { ui::bad(verdict) };
        format!("{lines}{verdict}: {}, {}", count(errors, "error"), count(warnings, "warning"))
    })?;
    let remedies: BTreeSet<_> = findings.iter().map(|finding| finding.rule.remedy()).collect();
    remedies.into_iter().for_each(ui::hint);
    Ok(if passed { Exit::Done } else { Exit::Rejected })
}

fn routing(workspace: &Workspace) -> Result<Vec<Finding>> {
    let team = Team::read(&workspace.store)?;
    let dead = route::dead_routes(&workspace.store, &team)?.into_iter();
    let examples = route::test_examples(&workspace.store, &team)?.into_iter();
    let failed = examples.filter(|example| !example.passed);
    Ok(dead
        .map(|route| Finding::new(Rule::DeadRoute, route.path, route.line, route.message))
        .chain(failed.map(|example| {
            Finding::new(Rule::RoutingExample, team::ROUTING, example.line, example.message())
        }))
        .collect())
}

/// With paths from the repository's root, which is where GitHub looks for them.
pub fn from_root(workspace: &Workspace, mut findings: Vec<Finding>) -> Vec<Finding> {
    let store = &workspace.store;
    let folder =
        workspace.repo.as_ref().and_then(|repo| store.dir().strip_prefix(repo.root()).ok());
    for finding in &mut findings {
        finding.path = folder.map_or_else(
            || store.label(&finding.path),
            |folder| files::slashed(&folder.join(&finding.path)),
        );
    }
    findings
}

fn line(finding: &Finding) -> String {
    let level =
        if finding.rule.is_error() { ui::bad(finding.level) } else { ui::caution(finding.level) };
    format!("{}:{}: {level}: {}\n", finding.path, finding.line, finding.message)
}

/// A workflow command. A line end or a comma in a file's name must not end it.
fn annotation(finding: &Finding) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = escape(&finding.path).replace(':', "%3A").replace(',', "%2C");
    format!("::{} file={file},line={}::{}\n", finding.level, finding.line, escape(&finding.message))
}
