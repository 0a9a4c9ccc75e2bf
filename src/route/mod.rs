//! Who should do a task, decided with no model.
//!
//! What a person has said comes first: a label, a name, an owned path or a rule's phrase
//! ([`order`]). Where nobody has said anything, or several members are meant, the [`evidence`] in
//! the team's files decides.

mod craft;
mod evidence;
mod field;
mod order;
mod phrase;
mod rules;

use rayon::prelude::*;
use serde::Serialize;

use self::evidence::Profile;
pub use self::evidence::Signals;
pub use self::rules::DeadRoute;
use self::rules::Rules;
use crate::store::Store;
use crate::team::Team;
use crate::{MemberId, Result};

/// From here up, the first choice is right about six times in seven on real teams.
const SURE: f64 = 0.7;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Candidate {
    pub member: MemberId,
    /// The chance that this is the member whom the team's coordinator would choose.
    pub confidence: f64,
    /// Strongest first. Only the first candidate is certain to have one.
    pub reasons: Vec<String>,
    pub signals: Signals,
}

impl Candidate {
    /// Whether to hand over the task without asking the lead.
    pub fn is_sure(&self) -> bool {
        self.confidence >= SURE
    }
}

/// A team's files, read once for any number of tasks.
pub struct Router {
    team: Team,
    rules: Rules,
    profiles: Vec<Profile>,
}

impl Router {
    pub fn new(store: &Store, team: &Team) -> Result<Self> {
        Self::with_rules(store, team, Rules::read(store, team)?)
    }

    fn with_rules(store: &Store, team: &Team, rules: Rules) -> Result<Self> {
        let profiles = Profile::read_all(store, team, &rules)?;
        Ok(Self { team: team.clone(), rules, profiles })
    }

    /// For a backlog. It costs as much as a few tasks, and after it a task takes no longer for the
    /// team's history being long. The answers are the same.
    pub fn indexed(mut self) -> Self {
        self.profiles.par_iter_mut().for_each(Profile::index);
        self
    }

    /// Every active agent, best first. The confidences add up to 1.
    pub fn route(&self, text: &str, labels: &[String]) -> Vec<Candidate> {
        let mut candidates = evidence::weigh(&self.profiles, text);
        // The sort is stable, so the lead wins a tie.
        let lead = self.team.lead().ok().map(|lead| &lead.id);
        candidates.sort_by_key(|candidate| Some(&candidate.member) != lead);
        candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        if let Some(order) = order::find(&self.team, &self.rules, &self.profiles, text, labels) {
            order.apply(&mut candidates);
        }
        if let Some(first) = candidates.first_mut().filter(|first| first.reasons.is_empty()) {
            first.reasons.push("nothing in the task points to anyone else".into());
        }
        candidates
    }
}

/// One of the example tasks in `routing.md`, and where it goes now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ExampleResult {
    pub line: usize,
    pub task: String,
    /// Any of these is right. It is empty where the row names nobody on the team.
    pub expected: Vec<MemberId>,
    pub actual: Option<MemberId>,
    pub passed: bool,
}

/// Routes the example tasks that the team keeps in `routing.md`.
pub fn test_examples(store: &Store, team: &Team) -> Result<Vec<ExampleResult>> {
    let rules = Rules::read(store, team)?;
    if rules.examples.is_empty() {
        return Ok(Vec::new());
    }
    let router = Router::with_rules(store, team, rules)?.indexed();
    let test = |example: &rules::Example| {
        let actual = router.route(&example.task, &[]).into_iter().next().map(|first| first.member);
        ExampleResult {
            line: example.line,
            task: example.task.clone(),
            expected: example.expected.clone(),
            passed: actual.as_ref().is_some_and(|actual| example.expected.contains(actual)),
            actual,
        }
    };
    Ok(router.rules.examples.iter().map(test).collect())
}

impl ExampleResult {
    /// What is wrong, for an example that did not pass.
    pub fn message(&self) -> String {
        let task = crate::text::headline(&self.task, 80);
        let expected: Vec<&str> = self.expected.iter().map(MemberId::as_str).collect();
        match &self.actual {
            Some(actual) if !expected.is_empty() => {
                format!("\"{task}\" goes to {actual}, not to {}", expected.join(" or "))
            }
            _ => format!("\"{task}\" is expected to go to somebody who is not an active agent"),
        }
    }
}

/// The rules that send work to somebody who cannot take it.
pub fn dead_routes(store: &Store, team: &Team) -> Result<Vec<DeadRoute>> {
    Ok(Rules::read(store, team)?.dead)
}

#[cfg(test)]
mod tests;
