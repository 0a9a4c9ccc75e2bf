//! A plan as instructions for somebody who follows it by hand, such as an agent in a chat.

use std::collections::HashSet;

use crate::plan::{Access, Actor, Checkpoint, Duty, Exhausted, Gate, OnFailure, Plan, Step};
use crate::{StepId, text};

/// The steps as Markdown, in an order in which each follows those that it needs.
pub fn as_prompt(plan: &Plan) -> String {
    let mut parts = vec![
        format!("# {}", plan.name),
        format!("Goal: {}", plan.goal),
        "Do these steps in order. Finish a step's checks before you start the next, and stop if they cannot pass.".to_owned(),
    ];
    for (number, step) in in_order(plan).into_iter().enumerate() {
        parts.push(format!("## {}. {}", number + 1, step.id));
        parts.extend(instructions(step));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn in_order(plan: &Plan) -> Vec<&Step> {
    let (mut ordered, mut done) = (Vec::new(), HashSet::new());
    let mut waiting: Vec<&Step> = plan.steps.iter().collect();
    waiting.sort_by_key(|step| step.after_failure);
    while let Some(at) =
        waiting.iter().position(|step| step.needs.iter().all(|need| done.contains(need)))
    {
        let step = waiting.remove(at);
        done.insert(&step.id);
        ordered.push(step);
    }
    ordered
}

fn instructions(step: &Step) -> Vec<String> {
    let mut parts = Vec::new();
    if step.after_failure {
        parts.push("Do this only if a step has failed.".to_owned());
    }
    match &step.actor {
        Actor::Member(id) => {
            let id = shell_words::quote(id.as_str());
            parts.push(format!("Act as {id}. `squad brief {id} \"<this task>\"` prints that member's charter and memory."));
        }
        Actor::Guest { name, prompt } => {
            parts.push(format!("Act as {name}:\n\n{}", text::fenced("markdown", prompt)))
        }
        Actor::Nobody => {}
    }
    if !step.needs.is_empty() {
        parts.push(format!("Build on the results of {}.", listed(&step.needs)));
    }
    parts.push(bullets(
        "First run, and read the output of:",
        step.probes.iter().map(|probe| format!("`{}`", probe.command)),
    ));
    // A task can have headings of its own, which would read as further steps.
    let has_headings = step.task.lines().any(|line| line.starts_with('#'));
    parts.push(if has_headings { text::fenced("markdown", &step.task) } else { step.task.clone() });
    if step.access == Access::ReadOnly {
        parts.push("Change no file.".to_owned());
    }
    parts.push(bullets(
        "Check:",
        step.acceptance.iter().cloned().chain(step.gates.iter().map(check)),
    ));
    match step.on_failure {
        OnFailure::Stop => {}
        OnFailure::Revert => {
            parts.push("If this step fails, undo its changes and stop.".to_owned())
        }
        OnFailure::Continue => {
            parts.push("If this step fails, undo its changes and go on.".to_owned())
        }
    }
    parts.extend(duty(&step.duty));
    let when = match step.checkpoint {
        Checkpoint::Never => return parts,
        Checkpoint::Always => "Then",
        Checkpoint::OnConcerns => "Unless the verdict is PASS,",
        Checkpoint::OnFail => "If the verdict is FAIL,",
    };
    parts.push(format!("{when} show the result to the user and wait for approval."));
    parts
}

fn duty(duty: &Duty) -> Option<String> {
    let review = match duty {
        Duty::Work => return None,
        Duty::Plan => {
            return Some(
                "Then do each step of that plan as its member. Last, test the whole as the tester, \
                 fix what fails, and review it as the reviewer.".to_owned(),
            );
        }
        Duty::Review(review) => review,
    };
    let rejection = if review.strict { "CONCERNS or FAIL" } else { "FAIL" };
    let last = match review.exhausted {
        Exhausted::Fail => "stop",
        Exhausted::Checkpoint => "ask the user",
        Exhausted::Continue => "go on",
    };
    let next = match review.on_reject.as_slice() {
        [] => last.to_owned(),
        back => format!(
            "go back to {} with the findings; after {}, {last}",
            listed(back),
            text::count(review.max_cycles as usize, "rejection")
        ),
    };
    Some(format!("Give a verdict of PASS, CONCERNS or FAIL. On {rejection}, {next}."))
}

fn check(gate: &Gate) -> String {
    match gate {
        Gate::Project => "The commands that `squad config get gates` prints succeed.".to_owned(),
        Gate::Command(command) => format!("`{command}` succeeds."),
        Gate::File { glob, min_bytes, contains } => {
            let size = (*min_bytes > 0).then(|| format!(", has at least {min_bytes} bytes"));
            let more: String = size
                .into_iter()
                .chain(contains.iter().map(|text| format!(", contains {text:?}")))
                .collect();
            format!("`{glob}` exists{more}.")
        }
        Gate::Prose(statement) => statement.clone(),
        Gate::Veto(statement) => format!("This is not the case: {statement}"),
    }
}

fn listed(ids: &[StepId]) -> String {
    ids.iter().map(|id| format!("`{id}`")).collect::<Vec<_>>().join(", ")
}

fn bullets(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("\n- {item}")).collect();
    if items.is_empty() { items } else { format!("{title}{items}") }
}
