//! Runtimes under the engine, through `squad run`.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::model::{Model, Move};

const PIPELINE: &str =
    "name: look\nsteps:\n  - {id: look, member: tester, task: Settle the units, read_only: true}\n";

/// Runs a read-only step whose agent decides to weigh flour in grams.
pub fn records_a_decision(project: &Project, agent: &[&str]) {
    let pipeline = project.home.join("look.yaml");
    project.write(&pipeline, PIPELINE);
    let run = project
        .json(["run", "--pipeline", pipeline.to_str().unwrap(), "Units"].iter().chain(agent));
    let found = project.git([
        "grep",
        "-l",
        "Weigh flour in grams.",
        branch(&run),
        "--",
        ".squad/decisions/inbox",
    ]);
    assert!(found.lines().count() == 1 && found.contains("tester"), "{found}");
}

fn branch(run: &Value) -> &str {
    run["branch"].as_str().unwrap()
}

fn with_provider(model: &Model) -> Project {
    let project = Project::with_team().with_env("SQUAD_RETRY_PAUSE", "10ms");
    project.squad(["providers", "add", "fake", "--url", &model.url, "--model", "usual"]).success();
    project
}

fn models_asked(model: &Model) -> Vec<Value> {
    model.seen().iter().map(|seen| seen.body["model"].clone()).collect()
}

#[test]
fn a_direct_api_agent_has_memory_and_skills_in_a_read_only_step() {
    let model = Model::start([
        Move::call(
            "decide",
            json!({"title": "Units", "body": "Weigh flour in grams.", "supersedes": ""}),
        ),
        Move::call("learn", json!({"text": "Cups vary."})),
        Move::call("search_memory", json!({"query": "flour"})),
        Move::call("skill", json!({"name": "baking"})),
    ]);
    let project = with_provider(&model);
    project.write(
        ".squad/skills/baking/SKILL.md",
        "---\nname: baking\ndescription: Ovens\n---\nPreheat first.\n",
    );
    records_a_decision(&project, &[]);
    let told = model.last_request();
    assert_eq!(told.matches("Recorded as").count(), 2, "{told}");
    assert!(
        told.matches("Weigh flour in grams.").count() == 2 && told.contains("Preheat first."),
        "{told}"
    );
}

#[test]
fn a_rate_limit_moves_to_the_fallback_and_the_cost_is_the_users_price() {
    let model = Model::start([Move::fail(429, "Slow down.")]);
    let project = with_provider(&model)
        .with_env("SQUAD_FALLBACK_MODELS", "spare")
        .with_env("SQUAD_MODEL_PRICES", r#"{"fake/spare": {"input": 1000, "output": 5000}}"#);
    project
        .squad(["run", "--member", "tester", "Look"])
        .success()
        .says("fallbackModels")
        .says("$0.20");
    assert_eq!(models_asked(&model), ["usual", "spare"]);
}

#[test]
fn a_retired_model_in_the_teams_files_gives_way_to_the_default() {
    let model = Model::start([Move::fail(404, "The model does not exist.")]);
    let project = with_provider(&model).with_env("SQUAD_DEFAULT_MODEL", "retired");
    project.squad(["run", "--member", "tester", "Look"]).success().says("unknown");
    assert_eq!(models_asked(&model), ["retired", "usual"]);
}

#[test]
fn the_mock_carries_a_planned_run_to_its_end_and_says_what_it_is() {
    let project = Project::with_team();
    let goal = "Build a recipe API, then a page for it, and test and document both";
    project.squad(["run", "--runtime", "mock", goal]).success().says("mock");
    project.squad(["run", goal]).exits(1).says("no agent is installed");
}

#[test]
fn the_mock_follows_its_script() {
    let project = Project::with_team().with_env("SQUAD_RETRY_PAUSE", "10ms");
    let script = project.home.join("script.yaml");
    let run = |text: &str, more: &[&str]| {
        project.write(&script, text);
        let args = [
            "run",
            "--json",
            "--member",
            "tester",
            "--mock-script",
            script.to_str().unwrap(),
            "Try",
        ];
        project.squad(args.iter().chain(more))
    };
    let done =
        run("tester: [{outcome: retry}, {outcome: rate-limit}, {write: {a/b.txt: hi}}]", &[])
            .success()
            .json();
    assert_eq!(project.git(["show", &format!("{}:a/b.txt", branch(&done))]), "hi");
    run("'*': [{outcome: crash}]", &[]).exits(1).says("the mock crashed");
    run("'*': [{outcome: failure, say: No flour}]", &[]).exits(1).says("No flour");
    run("'*': [{outcome: timeout}]", &["--timeout", "1s"]).exits(1).says("1s");
    run("'*': [{write: {../out.txt: hi}}]", &[]).exits(1).says("leads outside");
    run("tester:\n  - outcome: explode\n", &[]).exits(1).says("script.yaml");
}

#[test]
fn an_agent_command_is_found_from_the_users_folder_and_its_failure_is_quoted() {
    let project = Project::with_team();
    std::os::unix::fs::symlink(which::which("sh").unwrap(), project.root.join("untracked-sh"))
        .unwrap();
    let run =
        |command: &str| project.squad(["run", "--member", "tester", "--agent-cmd", command, "Try"]);
    run("./untracked-sh -c 'echo No flour >&2; exit 7'")
        .exits(1)
        .says("exited with code 7")
        .says("No flour");
    run("no-such-agent").exits(1).says("there is no program `no-such-agent`");
    run("sh 'open").exits(1).says("cannot read the command");
}

#[test]
fn a_script_names_a_member_as_the_command_line_does() {
    let project = Project::with_team();
    project.squad(["member", "add", "Otto", "--role", "security"]).success();
    project.commit();
    let script = project.home.join("script.yaml");
    project.write(&script, "security: [{say: Audited.}]\n'*': [{outcome: crash}]\n");
    let run = ["run", "--member", "security", "--mock-script", script.to_str().unwrap(), "Audit"];
    project.squad(run).success().says("Audited.");
}
