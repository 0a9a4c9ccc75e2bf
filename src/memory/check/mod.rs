//! What CI should catch in the team's folder.

mod citations;
mod private;
mod scrub;

use std::ops::Range;

use rayon::prelude::*;
pub use scrub::scrub;
use serde::Serialize;

use super::budget::Limits;
use super::load::Memory;
use super::place::DECISIONS;
use super::tidy::Held;
use super::{merge, recall};
use crate::config::keys;
use crate::store::{Item, Store};
use crate::{Result, Workspace, text};

/// Text whatever is in them: real logs hold NULs and other stray bytes.
const TEXT_ENDINGS: [&str; 7] = [".md", ".txt", ".log", ".json", ".jsonl", ".yml", ".yaml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Secret,
    Email,
    HomePath,
    Conflict,
    DeadRoute,
    RoutingExample,
    Budget,
    /// Over budget with text that nap may not move.
    Held,
    Pins,
    StaleCitation,
    FileName,
}

impl Rule {
    /// The others rest on judgement, so they only warn.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Held | Self::Pins | Self::StaleCitation | Self::FileName)
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Secret => "`squad scrub` removes secrets; revoke any that was ever pushed",
            Self::Email | Self::HomePath => "`squad scrub` removes e-mail addresses and home paths",
            Self::Conflict => {
                "`squad scribe` resolves conflicts in decisions and histories; edit other files by hand"
            }
            Self::DeadRoute | Self::RoutingExample => {
                "edit routing.md; `squad route TEXT` gives its reasons"
            }
            Self::Budget => "`squad nap` moves the oldest entries to the archive",
            Self::Held | Self::Pins => {
                "`squad unpin ID` frees a rule that no longer stands, and `squad nap --summarize` shortens a Core Context"
            }
            Self::StaleCitation => {
                "update the decision, or replace it with `squad decide --supersedes ID`"
            }
            Self::FileName => "rename files that Windows cannot check out",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    /// Relative to the team's folder.
    pub path: String,
    pub line: usize,
    pub rule: Rule,
    /// `error` or `warning`.
    pub level: &'static str,
    /// It never repeats the private text that it is about.
    pub message: String,
}

impl Finding {
    pub fn new(rule: Rule, path: &str, line: usize, message: impl Into<String>) -> Self {
        let level = if rule.is_error() { "error" } else { "warning" };
        Self { path: path.to_owned(), line, rule, level, message: message.into() }
    }
}

/// Every finding but those about routing, by file and line.
pub fn check(workspace: &Workspace) -> Result<Vec<Finding>> {
    let store = &workspace.store;
    let by_file: Vec<_> =
        store.walk("")?.par_iter().map(|file| check_file(store, file)).collect::<Result<_>>()?;
    let memory = Memory::load(store)?;
    let mut findings = by_file.concat();
    findings.extend(check_sizes(workspace, &memory)?);
    findings.extend(citations::stale(workspace, &memory)?);
    findings.sort();
    Ok(findings)
}

fn is_text(path: &str, bytes: &[u8]) -> bool {
    let path = path.to_lowercase();
    TEXT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0'))
}

fn check_file(store: &Store, file: &Item) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if file.path.contains([':', '<', '>', '"', '|', '?', '*', '\\']) {
        findings.push(Finding::new(
            Rule::FileName,
            &file.path,
            1,
            "its name is not valid on Windows",
        ));
    }
    if let Some(bytes) = store.read_bytes(&file.path)?.filter(|bytes| is_text(&file.path, bytes)) {
        let text = text::decode_owned(bytes);
        findings.extend(describe(&file.path, &text, &private::find(&text)));
        let conflicts = merge::conflict_lines(&text).into_iter();
        findings.extend(
            conflicts.map(|line| {
                Finding::new(Rule::Conflict, &file.path, line, "a Git conflict marker")
            }),
        );
    }
    Ok(findings)
}

fn describe(path: &str, text: &str, found: &[(Range<usize>, Rule)]) -> Vec<Finding> {
    let (mut line, mut counted) = (1, 0);
    let finding = |(at, rule): &(Range<usize>, Rule)| {
        line += text::line_at(&text[counted..], at.start - counted) - 1;
        counted = at.start;
        let what = match rule {
            Rule::Email => "an e-mail address",
            Rule::HomePath => "a path into somebody's home folder",
            _ => "a secret",
        };
        Finding::new(*rule, path, line, what)
    };
    found.iter().map(finding).collect()
}

fn check_sizes(workspace: &Workspace, memory: &Memory) -> Result<Vec<Finding>> {
    let limits = Limits::new(&workspace.config)?;
    let mut findings = Vec::new();
    for log in memory.documents() {
        let Some(limit) = limits.of(log.place()).filter(|limit| log.text().len() > *limit) else {
            continue;
        };
        let over =
            format!("{} is over the budget of {}", super::kib(log.text().len()), super::kib(limit));
        findings.push(match Held::of(log) {
            held if held.room(limit).is_some() => Finding::new(Rule::Budget, log.path(), 1, over),
            held => Finding::new(Rule::Held, log.path(), 1, format!("{over}, and {held}")),
        });
    }
    let pins = recall::pin_load(memory, workspace.config.get(&keys::recall::BRIEF_TOKENS)?);
    if pins.is_over() {
        let message = format!(
            "{} take about {} tokens and a brief has room for {}, so each brief holds only those nearest to its task",
            text::count(pins.rules, "pinned rule"),
            pins.tokens,
            pins.limit,
        );
        findings.push(Finding::new(Rule::Pins, DECISIONS, 1, message));
    }
    Ok(findings)
}
