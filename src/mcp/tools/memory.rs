//! Tools for what the team knows, and who does what.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{Arguments, Call, given, required};
use crate::config::keys::recall::BRIEF_TOKENS;
use crate::memory::recall::{self, BriefRequest, Hit};
use crate::memory::{self, Decision};
use crate::route::Router;
use crate::team::{Member, Team};
use crate::{Result, engine, text};

const HITS: usize = 6;
const HIT_BYTES: usize = 1_500;

/// Inside a run that is the step's member, whatever the call says. Outside, it is by default the lead.
pub(super) fn author<'a>(
    call: &Call<'_>,
    team: &'a Team,
    named: Option<&str>,
) -> Result<&'a Member> {
    let of_step = call.workspace.inside_run.as_ref().and_then(|run| run.member.as_ref());
    of_step.map(|id| id.as_str()).or(named).map_or_else(|| team.lead(), |name| team.member(name))
}

/// Search the team's decisions and learnings, archives included. Use it before a choice that may
/// have been made already.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// A few words, or an entry's id.
    query: String,
}

impl Arguments for Search {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let hits = recall::search(&call.workspace.store, required("query", &self.query)?, HITS)?;
        let hits: Vec<String> = hits.iter().map(cited).collect();
        Ok(if hits.is_empty() { "Nothing matches.".into() } else { hits.join("\n\n") })
    }
}

fn cited(Hit { source, text, .. }: &Hit) -> String {
    let state = match (source.superseded, source.pinned) {
        (true, _) => ", superseded: do not follow it",
        (false, true) => ", pinned",
        (false, false) => "",
    };
    let text = text::abridge(text.trim(), HIT_BYTES);
    format!("[{}] {} ({}:{}{state})\n{text}", source.id, source.title, source.path, source.line)
}

/// Record a decision that later work must follow. Not for progress reports.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    title: String,
    /// What was decided, and why.
    body: String,
    /// A standing rule, which every brief then holds.
    pin: Option<bool>,
    /// The id of the decision that this replaces.
    supersedes: Option<String>,
    /// The member who decided, if not you.
    by: Option<String>,
}

impl Arguments for Decide {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let team = Team::load(store)?;
        let decision = Decision {
            by: author(call, &team, given(&self.by))?,
            title: &self.title,
            body: &self.body,
            pin: self.pin.unwrap_or_default(),
            supersedes: given(&self.supersedes),
        };
        Ok(format!("Recorded as {}.", memory::decide(store, &decision)?))
    }
}

/// Record a fact about the project that a member should remember in later tasks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Learn {
    text: String,
    /// The member who should remember it, if not you.
    by: Option<String>,
}

impl Arguments for Learn {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let team = Team::load(store)?;
        let member = author(call, &team, given(&self.by))?;
        Ok(format!("Recorded for {} as {}.", member.id, memory::learn(store, member, &self.text)?))
    }
}

/// Find the members who best fit a task, with reasons.
#[derive(Deserialize, JsonSchema)]
pub struct Route {
    task: String,
}

impl Arguments for Route {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let team = Team::load(store)?;
        let candidates = Router::new(store, &team)?.route(required("task", &self.task)?, &[]);
        let lines = candidates.iter().take(3).map(|fit| {
            format!("{} ({:.0}%): {}", fit.member, fit.confidence * 100.0, fit.reasons.join("; "))
        });
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }
}

/// Get what a member must know for a task: its charter, the pinned rules, and the decisions and
/// learnings that bear on it.
#[derive(Deserialize, JsonSchema)]
pub struct Brief {
    member: String,
    task: String,
}

impl Arguments for Brief {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let team = Team::load(store)?;
        let budget = call.workspace.config.get(&BRIEF_TOKENS)?;
        let member = team.member(&self.member)?;
        let task = engine::task_with_gates(call.workspace, required("task", &self.task)?)?;
        let request = BriefRequest { member, task: &task, rank_by: None, budget };
        Ok(recall::brief(store, &team, &request)?.text)
    }
}
