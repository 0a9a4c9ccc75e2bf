//! From a goal to steps. A small, clear task goes straight to one member. Anything else goes to
//! the lead, whose plan for building it is checked here and followed by a test and a review.

use serde::Deserialize;

use super::session::Session;
use super::{RunState, StepStatus};
use crate::plan::{self, Access, Actor, Duty, Gate, Plan, Review, Step, Tier};
use crate::route::Router;
use crate::team::scan::Project;
use crate::team::{Member, RoleKind, Team};
use crate::{Error, Result, ResultExt, StepId, Workspace, text};

const MAX_PLANNED_STEPS: usize = 20;
const SMALL_TASK_WORDS: usize = 40;

/// The plan for `squad run`. It calls no model: planning is the first step of the run.
pub fn plan_for(ws: &Workspace, goal: &str, member: Option<&str>) -> Result<Plan> {
    let team = Team::load(&ws.store)?;
    let step = match member {
        Some(name) => {
            Step { why: "named by you".into(), ..task_for(team.agent(name)?, "work", goal) }
        }
        None => route_or_plan(ws, &team, goal)?,
    };
    Ok(Plan::new(if step.duty == Duty::Plan { "goal" } else { "task" }, goal, vec![step]))
}

/// A step that changes the project, and so must pass its gates.
fn task_for(member: &Member, id: &str, task: &str) -> Step {
    Step {
        gates: vec![Gate::Project],
        ..Step::new(StepId::slug(id), Actor::Member(member.id.clone()), task)
    }
}

fn route_or_plan(ws: &Workspace, team: &Team, goal: &str) -> Result<Step> {
    let candidates = Router::new(&ws.store, team)?.route(goal, &[]);
    let best = candidates.first().filter(|best| best.is_sure());
    let why = match best.and_then(|best| Some((best, team.agent(best.member.as_str()).ok()?))) {
        Some((best, member)) if is_small(goal) => {
            return Ok(Step { why: best.reasons.join("; "), ..task_for(member, "work", goal) });
        }
        _ if is_small(goal) => "it is not clear whose task this is, so the lead decides",
        _ => "the goal has several parts, so the lead plans it",
    };
    let task = request(team, &Project::scan(ws.store.project()).summary(), goal);
    Ok(Step {
        why: why.into(),
        duty: Duty::Plan,
        access: Access::ReadOnly,
        tier: Some(Tier::Powerful),
        ..Step::new(StepId::slug("plan"), Actor::Member(team.lead()?.id.clone()), task)
    })
}

/// Whether a goal reads as one piece of work: short, with no list and few joins.
fn is_small(goal: &str) -> bool {
    let words: Vec<String> = goal.split_whitespace().map(str::to_lowercase).collect();
    let joins = words.iter().filter(|word| {
        ["and", "also", "plus"].contains(&word.as_str()) || word.ends_with([',', ';'])
    });
    let lines = goal.lines().filter(|line| !line.trim().is_empty());
    words.len() <= SMALL_TASK_WORDS
        && joins.count() < 2
        && lines.count() < 3
        && !words.iter().any(|word| word == "then")
}

fn request(team: &Team, project: &str, goal: &str) -> String {
    let members: String =
        team.agents().map(|member| format!("\n- `{}`: {}", member.id, member.role)).collect();
    format!(
        "Plan how the team builds this goal:\n\n{goal}\n\nThe members are:{members}\n\nThe project:\n\n{}\n\n\
         Use as few steps as will do, and one if the goal is small. Steps run side by side unless one `needs` another, \
         so give those that do separate files. Each task must stand alone. A test and a review follow by themselves, so \
         plan neither. End your reply with the plan in this form:\n\n```json\n\
         {{\"steps\": [{{\"id\": \"short-name\", \"member\": \"id\", \"task\": \"what to do\", \"needs\": [], \
         \"acceptance\": [\"something that can be checked\"]}}]}}\n```",
        text::fenced("text", project)
    )
}

#[derive(Deserialize)]
struct Draft {
    steps: Vec<DraftStep>,
}

/// A model's plan cannot name a command, so other keys are passed over.
#[derive(Deserialize)]
struct DraftStep {
    id: String,
    member: String,
    task: String,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(default)]
    acceptance: Vec<String>,
}

/// The last plan in a reply, whatever words or fences surround it.
fn draft_in(reply: &str) -> Result<Draft> {
    let opens_plan = |at: &usize| reply[at + 1..].trim_start().starts_with("\"steps\"");
    let objects = || reply.match_indices('{').map(|(at, _)| at);
    let start = objects().rfind(opens_plan).or(objects().next());
    let start = start.ok_or_else(|| Error::new("the reply holds no JSON object"))?;
    Draft::deserialize(&mut serde_json::Deserializer::from_str(&reply[start..]))
        .context("its JSON is wrong")
}

/// The steps that the reply of `planning` adds to the run.
pub(super) fn read(session: &Session<'_>, planning: &Step, reply: &str) -> Result<Vec<Step>> {
    let (team, draft) = (session.team()?, draft_in(reply)?);
    if !(1..=MAX_PLANNED_STEPS).contains(&draft.steps.len()) {
        return Err(Error::new(format!("it must have 1 to {MAX_PLANNED_STEPS} steps")));
    }
    let mut whole = session.state(|state| state.plan().clone());
    let known = whole.steps.len();
    let id_for = |name: &str| unused_id(&whole, name);
    let mut steps = Vec::new();
    for step in draft.steps {
        let member = team.agent(&step.member)?;
        if step.task.trim().is_empty() {
            return Err(Error::new(format!("step `{}` has no task", step.id)));
        }
        steps.push(Step {
            id: id_for(&step.id),
            why: format!("chosen by {}", planning.actor),
            needs: step.needs.iter().map(|need| id_for(need)).collect(),
            acceptance: step.acceptance,
            ..task_for(member, &step.id, &step.task)
        });
    }
    let mut added = Plan::new("", &whole.goal, steps);
    if added.steps.len() > 1 || !is_small(&whole.goal) {
        add_checks(team, &whole, &mut added)?;
        plan::read::ceremonies(&session.ws.store, team, &mut added)?;
    }
    let first = added.steps.iter_mut().filter(|step| step.needs.is_empty() && !step.after_failure);
    first.for_each(|step| step.needs.push(planning.id.clone()));
    whole.steps.extend(added.steps);
    whole.validate()?;
    Ok(whole.steps.split_off(known))
}

/// Follows the building steps with a test and a review, each of which can send them back.
fn add_checks(team: &Team, earlier: &Plan, plan: &mut Plan) -> Result<()> {
    let builders: Vec<StepId> = plan.steps.iter().map(|step| step.id.clone()).collect();
    let criteria = plan
        .steps
        .iter()
        .flat_map(|step| step.acceptance.iter().map(|point| format!("\n- {}: {point}", step.id)));
    let goal = format!("{}\n{}", plan.goal, criteria.collect::<String>());
    let mut add = |member: &Member, name: &str, task: String, access: Access| {
        let all = Plan {
            steps: earlier.steps.iter().chain(&plan.steps).cloned().collect(),
            ..earlier.clone()
        };
        let needs = plan.steps.iter().map(|step| step.id.clone()).collect();
        let step = task_for(member, name, task.trim_end());
        plan.steps.push(Step {
            id: unused_id(&all, name),
            why: format!("the team's {}", member.role),
            duty: Duty::Review(Review { on_reject: builders.clone(), ..Review::default() }),
            gates: if access == Access::Edit { step.gates.clone() } else { Vec::new() },
            needs,
            access,
            ..step
        });
    };
    if let Some(tester) = team.with_role(RoleKind::Tester).next() {
        let task = format!(
            "Test that the work meets its goal. Add the tests that are missing, and report defects without fixing them.\n\nThe goal: {goal}"
        );
        add(tester, "test", task, Access::Edit);
    }
    let reviewer = team.with_role(RoleKind::Reviewer).next().map_or_else(|| team.lead(), Ok)?;
    add(
        reviewer,
        "review",
        format!("Review the work against its goal and the team's decisions.\n\nThe goal: {goal}"),
        Access::ReadOnly,
    );
    Ok(())
}

fn unused_id(plan: &Plan, name: &str) -> StepId {
    let name = text::slug(name, 56);
    let numbered = (2..).map(|number| StepId::slug(&format!("{name}-{number}")));
    let mut ids = std::iter::once(StepId::slug(&name)).chain(numbered);
    ids.find(|id| plan.step(id).is_none()).expect("there are more numbers than steps")
}

/// A step that carries on from what `member`, or whoever last changed files, did in a finished run.
pub(super) fn follow_up(
    ws: &Workspace,
    state: &RunState,
    task: &str,
    member: Option<&str>,
) -> Result<Step> {
    if !state.is_complete() {
        return Err(Error::new(format!("run {} has steps that are not done", state.origin.id))
            .hint("finish it first, with `squad resume`, `approve`, `reject --reason` or `skip`"));
    }
    let team = Team::load(&ws.store)?;
    let named = member.map(|name| team.agent(name)).transpose()?;
    let done = || state.with_status(StepStatus::Done).filter(|step| step.actor.member().is_some());
    let own = done()
        .filter(|step| named.is_some_and(|member| step.actor.member() == Some(&member.id)))
        .last();
    let previous = own.or(done().max_by_key(|step| (!step.commits.is_empty(), step.ended)));
    let member = match (named, previous.and_then(|step| step.actor.member())) {
        (Some(member), _) => member,
        (None, Some(id)) => team.member(id.as_str())?,
        (None, None) => {
            return Err(Error::new("no member worked in that run").hint("name one with --member"));
        }
    };
    Ok(Step {
        id: unused_id(state.plan(), "follow-up"),
        why: "a follow-up".into(),
        needs: previous.map(|step| step.id.clone()).into_iter().collect(),
        ..task_for(member, "", task)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_piece_of_work_is_small_and_a_sequence_is_not() {
        assert!(is_small("Fix the crash when the name and address are empty"));
        assert!(!is_small("Add the endpoint, then build its page"));
        assert!(!is_small("Add sign-up, log-in and password reset"));
    }

    #[test]
    fn the_last_plan_in_a_reply_counts() {
        let plan = |id: &str| {
            format!(r#"{{ "steps": [{{"id": "{id}", "member": "m", "task": "use {{braces}}"}}]}}"#)
        };
        let reply =
            format!("A {{draft}}: {}\nBetter:\n```json\n{}\n```\nDone.", plan("old"), plan("new"));
        assert_eq!(draft_in(&reply).unwrap().steps[0].id, "new");
        assert!(draft_in("I would start with the API.").is_err());
    }
}
