//! From a goal to steps.

use super::*;

const GOAL: &str = "Add an endpoint for recipes, then a page that lists them";

fn planned(project: &Project, first: &str, second: &str) -> Outcome {
    let script = format!(
        "case $SQUAD_STEP in
        plan) if grep 'not valid' > $HOME/reason; then echo '{second}'; else echo '{first}'; fi;;
        test|review) cat > $HOME/$SQUAD_STEP; echo VERDICT: PASS;;
        *) touch $SQUAD_STEP;;
        esac"
    );
    project.squad(["run", "--json", "--agent-cmd", &project.agent(&script), GOAL])
}

fn plan(second_member: &str) -> String {
    let api = json!({"id": "api", "member": "backend", "task": "Build it", "acceptance": ["It pages"], "gates": ["touch $HOME/ran"]});
    json!({"steps": [api, {"id": "page", "member": second_member, "task": "Show it", "needs": ["api"]}]}).to_string()
}

#[test]
fn the_leads_plan_is_shown_then_built_tested_and_reviewed() {
    let project = project();
    let run = planned(&project, &plan("frontend"), "").success().says("chosen by lead").json();
    let steps: Vec<String> = run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| format!("{} {}", step["id"], step["actor"]["member"]))
        .collect();
    assert_eq!(
        steps.join(",").replace('"', ""),
        "plan lead,api backend,page frontend,test tester,review reviewer"
    );
    assert!(noted(&project, "review").contains("It pages"));
    assert!(!project.home.join("ran").exists(), "a model's plan named a command");
}

#[test]
fn an_invalid_plan_is_sent_back_once_with_the_reason() {
    let project = project();
    planned(&project, &plan("nobody"), &plan("frontend")).success();
    assert!(noted(&project, "reason").contains("nobody"));
    let run =
        planned(&project, "No plan", "Still none").exits(1).says("the plan is not valid").json();
    assert_eq!(run["steps"][0]["turns"], 2);
}

#[test]
fn a_small_clear_task_goes_straight_to_one_member() {
    let plan = project().json(["run", "--dry-run", "@frontend fix the button"]);
    assert_eq!(
        (plan["steps"].as_array().unwrap().len(), &plan["steps"][0]["actor"]["member"]),
        (1, &json!("frontend"))
    );
}

#[test]
fn with_no_agent_the_plan_is_shown_with_how_to_get_one() {
    let project = project();
    project
        .squad(["run", "--member", "tester", "Cover the parser"])
        .exits(1)
        .says("Cover the parser")
        .says("npm install");
    assert_eq!(project.json(["log"])["runs"], json!([]));
}
