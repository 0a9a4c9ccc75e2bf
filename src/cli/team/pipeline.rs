//! `squad pipeline`

use serde_json::json;

use super::Checks;
use crate::cli::{Context, Exit, ui};
use crate::plan::read::{self, Pipeline, Reading};
use crate::plan::{Access, Checkpoint, Gate, Step};
use crate::team::preset::BUILT_IN;
use crate::{Result, StepId, text};

/// List, show and check pipelines
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  squad pipeline show feature")]
pub enum Command {
    /// List the team's pipelines and the built-in ones
    #[command(after_help = "Example:\n  squad pipeline list")]
    List,
    /// Show who would do what, in which order
    #[command(
        after_help = "Example:\n  squad pipeline show feature --source > .squad/pipelines/mine.yaml"
    )]
    Show {
        /// A pipeline's name, or a file
        pipeline: String,
        /// Print the file itself
        #[arg(long)]
        source: bool,
    },
    /// Check pipelines without running anything; exits 1 if one is invalid
    #[command(after_help = "Example:\n  squad pipeline check")]
    Check {
        /// Names or files [default: all of the team's]
        #[arg(value_name = "PIPELINE")]
        pipelines: Vec<String>,
    },
}

pub fn run(command: Command, cx: &Context) -> Result<Exit> {
    match command {
        Command::List => list(cx),
        Command::Show { pipeline, source } => show(cx, &pipeline, source),
        Command::Check { pipelines } => check(cx, pipelines),
    }
}

fn list(cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let ours = read::names(&workspace.store)?;
    let built_in =
        BUILT_IN.iter().map(|preset| preset.pipeline_name).filter(|name| !ours.contains_key(*name));
    let (mut found, mut rows) = (Vec::new(), Vec::new());
    for name in ours.keys().map(String::as_str).chain(built_in) {
        let place = if ours.contains_key(name) { "project" } else { "built-in" };
        let about = match Pipeline::open(workspace, name) {
            Ok(pipeline) => {
                found.push(json!({
                    "name": name, "place": place, "description": pipeline.description,
                    "path": ours.contains_key(name).then(|| pipeline.path()),
                    "format": pipeline.format, "params": pipeline.params,
                }));
                text::headline(&pipeline.description, 80)
            }
            Err(error) => {
                found.push(json!({"name": name, "place": place, "error": error.to_string()}));
                ui::bad("invalid: see `squad pipeline check`")
            }
        };
        rows.push([ui::code(name), ui::dim(place), about]);
    }
    cx.answer(&json!({"pipelines": found}), || ui::table(rows))
}

fn show(cx: &Context, name: &str, source: bool) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let pipeline = Pipeline::open(workspace, name)?;
    if source {
        return cx.answer(&json!({"source": pipeline.text()}), || pipeline.text().to_owned());
    }
    let reading = pipeline.preview(workspace)?;
    reading.notes.iter().for_each(ui::warn);
    cx.answer(
        &json!({"pipeline": pipeline, "steps": reading.plan.steps, "notes": reading.notes}),
        || {
            let mut shown = format!("{} {}\n", ui::bold(&pipeline.name), ui::dim(pipeline.path()));
            if !pipeline.description.is_empty() {
                shown += &format!("{}\n", pipeline.description);
            }
            for param in &pipeline.params {
                let value = param
                    .default
                    .as_ref()
                    .map_or_else(|| "VALUE (required)".to_owned(), String::clone);
                shown += &format!("  --param {}={value}\n", param.name);
            }
            reading.plan.steps.iter().fold(shown, |shown, step| shown + "\n" + &describe(step))
        },
    )
}

fn describe(step: &Step) -> String {
    let listed = |ids: &[StepId]| ids.iter().map(StepId::as_str).collect::<Vec<_>>().join(", ");
    let traits = [
        (!step.needs.is_empty()).then(|| format!("after {}", listed(&step.needs))),
        step.after_failure.then(|| "after a failure".to_owned()),
        (step.access == Access::ReadOnly).then(|| "read-only".to_owned()),
        step.review().map(|review| match review.on_reject.as_slice() {
            [] => "review".to_owned(),
            back => format!("a rejection goes back to {}", listed(back)),
        }),
        (step.checkpoint != Checkpoint::Never).then(|| "checkpoint".to_owned()),
    ];
    let traits = traits.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let mut lines =
        vec![format!("{}  {}  {}", ui::bold(&step.id), ui::code(&step.actor), ui::dim(traits))];
    let opening = step.task.trim_start_matches('#').trim().split("\n\n").next().unwrap_or_default();
    let opening = opening.split_whitespace().collect::<Vec<_>>().join(" ");
    lines.extend(Some(text::headline(&opening, 96)).filter(|task| !task.is_empty()));
    lines.extend(
        step.probes.iter().map(|probe| format!("{} {}", ui::dim("before:"), probe.command)),
    );
    lines.extend(step.gates.iter().map(|gate| match gate {
        Gate::Prose(statement) => format!("{} {statement}", ui::dim("judge:")),
        Gate::Veto(statement) => format!("{} {statement}", ui::dim("veto:")),
        _ => format!("{} {gate}", ui::dim("gate:")),
    }));
    lines.join("\n  ") + "\n"
}

fn check(cx: &Context, mut names: Vec<String>) -> Result<Exit> {
    let workspace = cx.workspace()?;
    if names.is_empty() {
        crate::team::require(&workspace.store)?;
        names.extend(read::names(&workspace.store)?.into_keys());
    }
    if names.is_empty() {
        ui::hint(
            "the team has no pipeline of its own; `squad pipeline list` shows the built-in ones",
        );
    }
    let mut report = Checks::default();
    for name in &names {
        match Pipeline::open(workspace, name).and_then(|pipeline| pipeline.preview(workspace)) {
            Ok(Reading { plan, notes }) => {
                notes.iter().for_each(|note| ui::warn(format_args!("{name}: {note}")));
                report.passed(name, plan.steps.len(), json!({"warnings": notes}));
            }
            Err(error) => report.failed(name, &error),
        }
    }
    report.answer(cx, "pipelines")
}
