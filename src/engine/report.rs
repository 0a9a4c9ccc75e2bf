//! A run as its readers want it: a summary for programs, and Markdown for people.

use jiff::Timestamp;
use serde::Serialize;

use super::{GateResult, RunState, RunStatus, StepState};
use crate::clock::Span;
use crate::runtime::{Mock, Usage};
use crate::{Env, RunId, StepId, text};

const REPLY_BYTES: usize = 2_000;

#[derive(Debug, Serialize)]
pub struct Summary<'a> {
    pub id: &'a RunId,
    pub status: RunStatus,
    pub branch: Option<&'a str>,
    pub goal: &'a str,
    pub cause: Option<&'a str>,
    pub merged_into: Option<&'a str>,
    pub created: Timestamp,
    pub usage: Usage,
    /// `null` unless all of it is known.
    pub cost: Option<f64>,
    /// Whether the mock runtime stood in for an agent.
    pub mock: bool,
    pub warnings: &'a [String],
    pub steps: &'a [StepState],
}

impl StepState {
    /// Whether the mock runtime stood in for an agent.
    pub fn is_rehearsal(&self) -> bool {
        self.runtime.as_deref() == Some(Mock::ID)
    }

    /// `copilot` or `copilot/gpt-5`. Empty before the first turn.
    pub fn agent_label(&self) -> String {
        self.runtime.iter().chain(&self.model).map(String::as_str).collect::<Vec<_>>().join("/")
    }

    pub fn duration(&self) -> Option<Span> {
        self.started.zip(self.ended).map(|(start, end)| Span::between(start, end))
    }
}

impl RunState {
    pub fn summary(&self) -> Summary<'_> {
        Summary {
            id: &self.origin.id,
            status: self.status,
            branch: self.origin.branch.as_deref(),
            goal: &self.plan().goal,
            cause: self.cause.as_deref(),
            merged_into: self.merged_into.as_deref(),
            created: self.created,
            usage: self.usage(),
            cost: self.usage().cost(),
            mock: self.steps.iter().any(StepState::is_rehearsal),
            warnings: &self.warnings,
            steps: &self.steps,
        }
    }

    /// The goal in one line, or the plan's name if there is none.
    pub fn title(&self) -> String {
        let plan = self.plan();
        text::headline(if plan.goal.trim().is_empty() { &plan.name } else { &plan.goal }, 72)
    }

    /// The run's log, in Markdown.
    pub fn report(&self) -> String {
        let mut facts = vec![
            format!("- **Run:** {}, {}", self.origin.id, self.status),
            format!(
                "- **Started:** {}, from {}",
                self.created.strftime("%Y-%m-%d %H:%M UTC"),
                self.origin.base.short()
            ),
            format!("- **Used:** {}", self.usage()),
        ];
        facts.extend(self.origin.branch.as_ref().map(|branch| format!("- **Branch:** `{branch}`")));
        facts.extend(self.cause.as_ref().map(|cause| format!("- **Cause:** {}", inline(cause))));
        facts.extend(
            self.summary()
                .mock
                .then(|| "- **Rehearsal:** the mock runtime ran, and no model did any work".into()),
        );
        facts.extend(
            self.warnings.iter().map(|warning| format!("- **Warning:** {}", inline(warning))),
        );

        let mut parts =
            vec![format!("# {}", inline(&self.title())), facts.join("\n"), self.step_table()];
        parts.extend((self.steps.len() > 1).then(|| self.graph()));
        parts.extend(self.steps.iter().filter(|step| step.started.is_some()).map(step_section));
        parts.join("\n\n") + "\n"
    }

    /// Agents and gates print where they worked, which is nobody else's business.
    pub fn without_local_paths(&self, env: &Env, text: &str) -> String {
        let home = env.home().filter(|home| home.parent().is_some());
        let places = [
            (Some(&self.origin.desks), "<worktrees>"),
            (Some(&self.origin.checkout), "."),
            (home.as_ref(), "~"),
        ];
        let known = places.into_iter().filter_map(|(path, name)| Some((path?.to_str()?, name)));
        known.fold(text.to_owned(), |text, (path, name)| {
            text.replace(&format!("{path}/"), &format!("{name}/"))
        })
    }

    fn step_table(&self) -> String {
        let row = |step: &StepState| {
            let verdict = step.verdict.map(|verdict| format!(" ({verdict})")).unwrap_or_default();
            let cells = [
                step.id.to_string(),
                inline(&step.actor.to_string()),
                format!("{}{verdict}", step.status),
                inline(&step.agent_label()),
                step.duration().map(|span| span.to_string()).unwrap_or_default(),
                step.usage.tokens_label(),
                step.usage.cost_label(),
            ];
            format!("\n| {} |", cells.join(" | "))
        };
        let rows: String = self.steps.iter().map(row).collect();
        format!(
            "| Step | Member | Status | Agent | Time | Tokens | Cost |\n|---|---|---|---|---|---|---|{rows}"
        )
    }

    /// Nodes are numbered, as a step's id may be one of Mermaid's keywords.
    fn graph(&self) -> String {
        let node = |id: &StepId| format!("s{}", self.places.get(id).unwrap_or(&0));
        let mut lines = vec!["flowchart LR".to_owned()];
        for (step, state) in self.planned() {
            lines.push(format!("  {}[\"{}: {}\"]", node(&step.id), step.id, state.status));
            lines.extend(
                step.needs.iter().map(|need| format!("  {} --> {}", node(need), node(&step.id))),
            );
            let revised = step.review().into_iter().flat_map(|review| &review.on_reject);
            lines.extend(
                revised
                    .map(|target| format!("  {} -. rejects .-> {}", node(&step.id), node(target))),
            );
        }
        text::fenced("mermaid", &lines.join("\n"))
    }
}

fn step_section(step: &StepState) -> String {
    let why = (!step.why.is_empty())
        .then(|| format!("- **Why {}:** {}", inline(&step.actor.to_string()), inline(&step.why)));
    let model = (!step.model_why.is_empty())
        .then(|| format!("- **Why {}:** {}", inline(&step.agent_label()), inline(&step.model_why)));
    let gates = step.gates.iter().map(|(gate, result)| {
        let result = match result {
            GateResult::Passed => "passed",
            GateResult::Failed => "failed",
            GateResult::FailedBefore => "failed, as it did before the run",
        };
        format!("- **Gate** {}: {result}", inline(gate))
    });
    let answer =
        step.answered.as_ref().map(|answer| format!("- **Checkpoint:** {}", inline(answer)));
    let facts: Vec<String> = why.into_iter().chain(model).chain(gates).chain(answer).collect();
    let reply = (!step.reply.trim().is_empty())
        .then(|| text::fenced("text", &text::abridge(&text::printable(&step.reply), REPLY_BYTES)));
    let parts = [
        Some(format!("## {}", step.id)),
        Some(facts.join("\n")).filter(|facts| !facts.is_empty()),
        reply,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// One line that cannot break out of its table cell, or become HTML or a link.
fn inline(text: &str) -> String {
    text::headline(text, 300).replace('|', "\\|").replace('<', "\\<").replace("](", "]\\(")
}

/// The first few names, and how many more there are.
pub(super) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
