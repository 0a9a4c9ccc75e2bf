//! The text of the lower panes: events, a step's details and its diff.

use super::theme::Tone;
use super::widgets::{Row, fit, wrap};
use crate::clock::Span;
use crate::engine::{
    Control, Event, EventKind, GateResult, RunState, RunStatus, StepState, StepStatus,
};
use crate::plan::Step;
use crate::{StepId, text};

const MAX_DIFF_LINES: usize = 20_000;
const MAX_TEXT_BYTES: usize = 32 << 10;

pub fn step_tone(status: StepStatus) -> Tone {
    match status {
        StepStatus::Pending | StepStatus::Skipped => Tone::Faint,
        StepStatus::Running => Tone::Accent,
        StepStatus::Waiting | StepStatus::Stopped => Tone::Caution,
        StepStatus::Done => Tone::Good,
        StepStatus::Failed => Tone::Bad,
    }
}

pub fn run_tone(status: RunStatus) -> Tone {
    match status {
        RunStatus::Running => Tone::Accent,
        RunStatus::Waiting | RunStatus::Stopped => Tone::Caution,
        RunStatus::Done => Tone::Good,
        RunStatus::Failed => Tone::Bad,
    }
}

fn gate_tone(result: GateResult) -> Tone {
    match result {
        GateResult::Passed => Tone::Good,
        GateResult::Failed => Tone::Bad,
        GateResult::FailedBefore => Tone::Caution,
    }
}

/// The width of a column of step names.
pub fn name_width(state: &RunState) -> usize {
    state.steps.iter().map(|step| step.id.as_str().len()).max().unwrap_or(0).clamp(6, 14)
}

pub fn event(event: &Event, state: &RunState, name_width: usize) -> Option<Row> {
    let tone = match &event.kind {
        EventKind::Did { .. } | EventKind::TurnStarted { .. } | EventKind::Created(_) => {
            Tone::Faint
        }
        EventKind::Warning { .. } => Tone::Caution,
        EventKind::GateChecked { result, .. } => gate_tone(*result),
        EventKind::StepEnded(ending) => step_tone(ending.status),
        EventKind::Ended { status, .. } => run_tone(*status),
        EventKind::Controlled { control, .. } if !matches!(control, Control::Progress { .. }) => {
            Tone::Accent
        }
        _ => Tone::Plain,
    };
    let seconds = Span::between(state.created, event.at).0.as_secs();
    let step = fit(event.kind.step().map_or("", StepId::as_str), name_width);
    Some((
        tone,
        format!("{:>2}:{:02} {step} {}", seconds / 60, seconds % 60, event.kind.describe()?),
    ))
}

pub fn details(step: &Step, state: &StepState, width: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut section = |title: &str, tone: Tone, body: &str| {
        let lines = wrap(&text::abridge(body.trim(), MAX_TEXT_BYTES), width.saturating_sub(9));
        let labels = std::iter::once(title).chain(std::iter::repeat(""));
        rows.extend(labels.zip(lines).map(|(label, line)| (tone, format!("{label:9}{line}"))));
    };
    let agent = [state.runtime.as_deref(), state.model.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    let needs: Vec<&str> = step.needs.iter().map(StepId::as_str).collect();
    section("Cause", Tone::Bad, state.cause.as_deref().unwrap_or_default());
    section(
        "Verdict",
        Tone::Strong,
        &state.verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
    );
    section("Reply", Tone::Plain, &state.reply);
    for (gate, result) in &state.gates {
        let outcome = match result {
            GateResult::Passed => "passed",
            GateResult::Failed => "failed",
            GateResult::FailedBefore => "failed before this run too",
        };
        section("Gate", gate_tone(*result), &format!("{gate}: {outcome}"));
    }
    section("Feedback", Tone::Caution, state.feedback.as_deref().unwrap_or_default());
    section("Task", Tone::Plain, &step.task);
    section("Must", Tone::Plain, &step.acceptance.join("\n"));
    section("Needs", Tone::Faint, &needs.join(", "));
    section(
        "Member",
        Tone::Faint,
        format!("{}: {}", state.actor, state.why).trim_end_matches(": "),
    );
    if state.turns > 0 {
        section(
            "Agent",
            Tone::Faint,
            &format!("{agent}, {}, {}", text::count(state.turns as usize, "turn"), state.usage),
        );
    }
    rows
}

pub fn diff(diff: &str) -> Vec<Row> {
    let mut lines = diff.lines();
    let mut in_hunk = false;
    let mut row = |line: &str| {
        in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
        let tone = match line.bytes().next() {
            Some(b'd') if line.starts_with("diff ") => Tone::Strong,
            _ if !in_hunk => Tone::Faint,
            Some(b'@') => Tone::Accent,
            Some(b'+') => Tone::Good,
            Some(b'-') => Tone::Bad,
            _ => Tone::Plain,
        };
        (tone, text::clip(line, 1_000).into_owned())
    };
    let mut rows: Vec<Row> = lines.by_ref().take(MAX_DIFF_LINES).map(&mut row).collect();
    match lines.count() {
        0 if rows.is_empty() => {
            rows.push((Tone::Faint, "No changes. A step's diff appears when it ends.".into()))
        }
        0 => {}
        more => rows.push((
            Tone::Caution,
            format!("… and {}: see the run's branch", text::count(more, "more line")),
        )),
    }
    rows
}
