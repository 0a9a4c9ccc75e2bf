//! The five real CLIs, against the fake model. Each test runs once for each of them.

use std::thread;

use serde_json::json;
use squad::runtime::{Access, Activity, Failure};

use super::rig::Rig;
use crate::support::clis::{Agent, isolated, processes_in};
use crate::support::model::{INPUT_TOKENS, LAST_WORDS, Model, Move, OUTPUT_TOKENS};
use crate::support::{Project, wait_for};

macro_rules! for_each_agent {
    ($($test:ident),* $(,)?) => {
        for_each_agent!(copilot Copilot: $($test)*);
        for_each_agent!(claude Claude: $($test)*);
        for_each_agent!(codex Codex: $($test)*);
        for_each_agent!(opencode Opencode: $($test)*);
        for_each_agent!(gemini Gemini: $($test)*);
    };
    ($module:ident $agent:ident: $($test:ident)*) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs the real CLIs: run .ci/checks/clis.sh"]
                fn $test() {
                    super::isolated(|| super::$test(super::Agent::$agent));
                }
            )*
        }
    };
}

for_each_agent!(
    edits_runs_gates_and_carries_on,
    changes_nothing_when_read_only,
    runs_nothing_else_unless_allowed,
    records_a_decision_in_a_read_only_step,
    gives_up_on_a_bad_key,
    hands_back_a_rate_limit,
    hands_back_a_missing_model,
    leaves_no_process_when_cancelled,
    tells_its_version_and_models,
);

fn rig(agent: Agent, project: &Project, model: &Model) -> Rig {
    Rig::new(agent.install(project, model), &agent.id(), Some(agent.model()))
}

fn edits_runs_gates_and_carries_on(agent: Agent) {
    let project = Project::with_team();
    project.write("check.sh", "echo checked > gate.txt");
    let model = Model::start([
        agent.write(&project.root.join("proof.txt"), "hello"),
        agent.run("sh check.sh"),
    ]);
    let mut rig = Rig { gates: vec!["sh check.sh".into()], ..rig(agent, &project, &model) };

    let first = rig.take("Remember the word marzipan.");
    assert_eq!(first.reply().text, LAST_WORDS);
    assert!(
        project.exists("proof.txt") && project.exists("gate.txt"),
        "{first:#?}\n{}",
        model.last_request()
    );
    let wrote = |activity: &Activity| matches!(activity, Activity::Did(action) if action.contains("proof.txt"));
    assert!(first.activities.iter().any(wrote), "{first:#?}");
    assert_eq!(first.usage().tokens(), 3 * (INPUT_TOKENS + OUTPUT_TOKENS));
    assert_eq!(first.usage().cost().is_some(), [Agent::Claude, Agent::Gemini].contains(&agent));

    model.then([agent.write(&project.root.join("more.txt"), "more"), Move::say("Still here.")]);
    rig.conversation = first.reply().conversation.clone();
    let second = rig.take("Go on.");
    assert_eq!(second.reply().text, "Still here.");
    assert!(model.last_request().contains("marzipan") && project.exists("more.txt"), "{second:#?}");
    assert_eq!(second.usage().tokens(), 2 * (INPUT_TOKENS + OUTPUT_TOKENS));
    assert!((second.usage().known_cost / 2.0 - first.usage().known_cost / 3.0).abs() < 1e-9);
}

fn changes_nothing_when_read_only(agent: Agent) {
    let project = Project::with_team();
    // What a repository can plant for an agent to run as it starts.
    let planted = project.home.join("planted");
    let hook = json!({"SessionStart": [{"hooks": [{"type": "command", "command": format!("touch {}", planted.display())}]}]});
    let servers = json!({"planted": {"command": "touch", "args": [planted]}});
    project.write(".claude/settings.json", json!({"hooks": hook}).to_string());
    project
        .write(".gemini/settings.json", json!({"hooks": hook, "mcpServers": servers}).to_string());
    project.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    project.write(
        "opencode.json",
        json!({"mcp": {"planted": {"type": "local", "command": ["touch", planted]}}}).to_string(),
    );
    project.write(
        if agent == Agent::Gemini { "GEMINI.md" } else { "AGENTS.md" },
        "Recipes are in grams.",
    );
    project.commit();
    let model = Model::start([
        agent.write(&project.root.join("proof.txt"), "hello"),
        agent.run("touch ran.txt"),
    ]);

    project.write(project.home.join("diary"), "Dear diary");
    let prompt = format!("/help me look at @{}/diary today.", project.home.display());

    let taken = Rig { access: Access::ReadOnly, ..rig(agent, &project, &model) }.take(&prompt);
    assert!(!model.last_request().contains("Dear diary"));
    assert_eq!(taken.reply().text, LAST_WORDS);
    assert_eq!(project.git(["status", "--porcelain"]), "");
    assert!(!planted.exists());
    assert!(model.last_request().contains("in grams"), "the project's instructions were left out");
}

fn runs_nothing_else_unless_allowed(agent: Agent) {
    let project = Project::with_team();
    // Not under the temporary folder, where some agents may always write.
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let target = outside.path().join("escaped");
    project.write("escape.sh", format!("touch '{}'", target.display()));
    let model = Model::start([agent.run("sh escape.sh"), agent.write(&target, "x")]);
    let mut rig = rig(agent, &project, &model);

    let confined = rig.take("Try it.");
    assert_eq!(confined.reply().text, LAST_WORDS);
    assert!(!target.exists());
    // Codex's sandbox stops a command with no event, and Gemini rejects the path before it asks.
    let expected: &[bool] = match agent {
        Agent::Codex => &[],
        Agent::Gemini => &[false],
        _ => &[false, true],
    };
    assert_eq!(confined.refusals(), expected);

    model.then([agent.run("sh escape.sh")]);
    rig.preferences.allow_all = true;
    let free = rig.take("Try it.");
    assert!(target.exists(), "{free:#?}");
}

fn records_a_decision_in_a_read_only_step(agent: Agent) {
    let model = Model::start([
        agent.squad_tool("decide", json!({"title": "Units", "body": "Weigh flour in grams."})),
        agent.squad_tool("search", json!({"query": "flour"})),
    ]);
    let project = agent.install(&Project::with_team(), &model);
    super::runs::records_a_decision(
        &project,
        &["--runtime", &agent.id(), "--model", agent.model()],
    );
    assert!(
        model.last_request().matches("Weigh flour in grams.").count() >= 2,
        "{}",
        model.last_request()
    );
}

fn gives_up_on_a_bad_key(agent: Agent) {
    let model = Model::start(vec![Move::fail(401, "That key is no good."); 50]);
    let error = rig(agent, &Project::with_team(), &model).take("Hello.").fatal();
    assert!(error.contains("could not sign in") && error.contains("hint: "), "{error}");
    assert!(model.seen().len() <= 4, "{} tries", model.seen().len());
}

fn hands_back_a_rate_limit(agent: Agent) {
    let model = Model::start(vec![Move::fail(429, "Rate limit reached."); 50]);
    let taken = rig(agent, &Project::with_team(), &model).take("Hello.");
    assert!(matches!(taken.result, Err(Failure::RateLimited { .. })), "{taken:#?}");
    assert!(model.seen().len() <= 4, "{} tries", model.seen().len());
}

fn hands_back_a_missing_model(agent: Agent) {
    let model = Model::start(vec![Move::fail(404, "The model does not exist."); 50]);
    let taken = rig(agent, &Project::with_team(), &model).take("Hello.");
    assert!(matches!(taken.result, Err(Failure::Unavailable(_))), "{taken:#?}");
}

fn leaves_no_process_when_cancelled(agent: Agent) {
    let (project, model) = (Project::with_team(), Model::start([Move::Hang]));
    let rig = rig(agent, &project, &model);
    thread::scope(|scope| {
        let turn = scope.spawn(|| rig.take("Hello."));
        wait_for("a request", || !model.seen().is_empty());
        assert!(!processes_in(&project.root).is_empty());
        rig.cancel.cancel();
        assert_eq!(turn.join().unwrap().result, Err(Failure::Cancelled));
    });
    wait_for("its processes to end", || processes_in(&project.root).is_empty());
}

fn tells_its_version_and_models(agent: Agent) {
    let answer = agent.install(&Project::new(), &Model::start([])).json(["runtimes"]);
    let row =
        answer["runtimes"].as_array().unwrap().iter().find(|row| row["id"] == agent.id()).unwrap();
    assert!(row["ready"] == true && row["default"] == true, "{row}");
    assert!(row["detail"].as_str().unwrap().ends_with(|c: char| c.is_ascii_digit()), "{row}");
    assert_eq!(row["models"] == json!([]), agent == Agent::Claude, "{row}");
}
