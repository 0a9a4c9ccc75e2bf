//! `nap --summarize`: a plan with one read-only step for each history.

use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, work};
use crate::engine::{Options, Run, StepStatus};
use crate::memory::{Memory, core_context};
use crate::plan::{Access, Actor, OnFailure, Plan, Step};
use crate::team::{Member, Team};
use crate::{Error, MemberId, Result, StepId};

#[derive(Default)]
pub struct Outcome {
    /// Those with a new Core Context, or who would get one.
    pub members: Vec<MemberId>,
    pub failures: Vec<Error>,
}

pub fn run(cx: &Context, names: &[String], agent: &RuntimeFlags, dry_run: bool) -> Result<Outcome> {
    let workspace = cx.workspace()?;
    let (team, memory) = (Team::load(&workspace.store)?, Memory::load(&workspace.store)?);
    let named: Vec<&Member> = names.iter().map(|name| team.agent(name)).collect::<Result<_>>()?;
    let wanted = team
        .agents()
        .filter(|member| named.is_empty() || named.iter().any(|other| other.id == member.id));
    let tasks: Vec<(&Member, String)> =
        wanted.filter_map(|member| Some((member, core_context::task(&memory, member)?))).collect();
    if dry_run || tasks.is_empty() {
        return Ok(Outcome {
            members: tasks.iter().map(|(member, _)| member.id.clone()).collect(),
            failures: Vec::new(),
        });
    }

    let steps: Vec<Step> =
        tasks.iter().enumerate().map(|(at, (member, task))| step(at, member, task)).collect();
    let ids: Vec<StepId> = steps.iter().map(|step| step.id.clone()).collect();
    let options = Options::for_replies(agent.preferences(cx)?);
    let run =
        Run::create(workspace, Plan::new("summarize", "Summarize the histories", steps), options)?;
    let state = work::carry_out(cx, &run)?;

    let mut outcome = Outcome::default();
    for ((member, _), id) in tasks.iter().zip(&ids) {
        let written = match state.step(id) {
            Some(step) if step.status == StepStatus::Done => {
                core_context::replace(&workspace.store, member, &step.reply)
            }
            step => {
                let cause = step.and_then(|step| step.cause.as_deref()).or(state.cause.as_deref());
                Err(Error::new(format!(
                    "no summary for {}: {}",
                    member.name,
                    cause.unwrap_or("the run was stopped")
                )))
            }
        };
        match written {
            Ok(()) => outcome.members.push(member.id.clone()),
            Err(error) => outcome.failures.push(error),
        }
    }
    Ok(outcome)
}

fn step(at: usize, member: &Member, task: &str) -> Step {
    let prompt =
        "You keep the notes of a software team, and you write them short and exact.".to_owned();
    let actor = Actor::Guest { name: "scribe".to_owned(), prompt };
    let id = StepId::slug(&format!("{} {}", at + 1, member.id));
    Step { access: Access::ReadOnly, on_failure: OnFailure::Continue, ..Step::new(id, actor, task) }
}
