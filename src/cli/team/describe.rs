//! `squad init --describe`

use serde_json::json;

use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui, work};
use crate::engine::{Options, Run, RunStatus};
use crate::plan::{Access, Actor, Plan, Step, Tier};
use crate::team::draft;
use crate::team::preset::Preset;
use crate::team::scan::Project;
use crate::{Error, Result, StepId, files, secrets, text};

/// A valid team from a model, which is told once what was wrong with its first answer.
pub fn draft(
    cx: &Context,
    agent: &RuntimeFlags,
    description: &str,
    project: &Project,
) -> Result<Preset> {
    let reply = ask(cx, agent, draft::question(description, project, None))?;
    draft::read(&reply, description, project).or_else(|fault| {
        ui::warn(format_args!("asking again: {}", text::headline(&fault.to_string(), 160)));
        let reply = ask(cx, agent, draft::question(description, project, Some((&reply, &fault))))?;
        draft::read(&reply, description, project).map_err(|fault| {
            fault
                .during("the model drafted no usable team")
                .hint("try another --model, or plain `squad init`")
        })
    })
}

/// Each member with the charter that it would get.
pub fn show(preset: &Preset) -> String {
    let charters: String =
        preset.members.iter().map(|member| format!("{}\n", member.charter)).collect();
    format!(
        "{}{}\n{}",
        ui::dim(charters),
        ui::bold("The draft"),
        super::preset::recruits(&preset.members)
    )
}

/// Saves a draft that nobody has accepted, so that accepting it later costs no second call.
pub fn keep(cx: &Context, draft: &Preset) -> Result<Exit> {
    let path = cx.workspace()?.store.state_dir().join("draft.json");
    let json = json!(draft);
    files::write(&path, secrets::redact(&format!("{json:#}\n")).as_bytes())?;
    let accept = format!("squad init --preset {}", shell_words::quote(&path.to_string_lossy()));
    cx.answer(&json!({"draft": path, "members": draft.members}), || {
        format!("Nothing was written to the team. To accept the draft, run {}.", ui::quoted(accept))
    })?;
    Ok(Exit::Waiting)
}

fn ask(cx: &Context, agent: &RuntimeFlags, question: String) -> Result<String> {
    let actor = Actor::Guest { name: "casting".to_owned(), prompt: draft::ROLE.to_owned() };
    let step = Step {
        access: Access::ReadOnly,
        tier: Some(Tier::Powerful),
        ..Step::new(StepId::slug("draft"), actor, question)
    };
    let options = Options::for_replies(agent.preferences(cx)?);
    let run =
        Run::create(cx.workspace()?, Plan::new("describe", "Draft a team", vec![step]), options)?;
    let mut state = work::carry_out(cx, &run)?;
    // There is nothing in it to resume.
    run.remove()?;
    match state.steps.pop() {
        Some(step) if state.status == RunStatus::Done => Ok(step.reply),
        _ => Err(Error::new(state.cause.unwrap_or_else(|| "it was stopped".to_owned()))
            .during("no team was drafted")),
    }
}
