//! The direct-API loop, against the fake model.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use squad::config::keys::runtime::Approval;
use squad::process::Sandbox;
use squad::runtime::{Access, Failure};

use super::rig::Rig;
use crate::support::model::{INPUT_TOKENS, LAST_WORDS, Model, Move, OUTPUT_TOKENS};
use crate::support::{Project, wait_for};

const KEY: &str = "a-key-for-the-fake-model";

fn rig_with(model: &Model, options: &[&str]) -> Rig {
    let project = Project::new().with_env("FAKE_API_KEY", KEY);
    let add = ["providers", "add", "fake", "--url", &model.url, "--model", "fake-model"];
    project.squad(add.iter().chain(options)).success();
    Rig::new(project, "fake", None)
}

fn rig(model: &Model) -> Rig {
    rig_with(model, &[])
}

fn run(command: &str) -> Move {
    Move::call("run", json!({"command": command}))
}

fn write(path: &str) -> Move {
    Move::call("write", json!({"path": path, "content": "one\n"}))
}

#[test]
fn the_loop_edits_runs_and_carries_on_in_every_wire_format() {
    for wire in ["openai", "responses", "anthropic", "gemini"] {
        let model = Model::start([
            write("src/a.txt"),
            Move::call("edit", json!({"path": "src/a.txt", "old": "one", "new": "two"})),
            run("cat src/a.txt | tr a-z A-Z"),
        ]);
        let mut rig = Rig { answer: Some(true), ..rig_with(&model, &["--wire", wire]) };

        let taken = rig.take("Remember the word marzipan.");
        assert_eq!(taken.reply().text, LAST_WORDS, "{wire}");
        assert_eq!(rig.project.read("src/a.txt"), "two\n", "{wire}");
        assert!(model.last_request().contains("TWO"), "{wire}: {}", model.last_request());
        assert!(model.seen()[0].headers.contains(KEY), "{wire}");
        assert_eq!(
            (taken.usage().tokens(), taken.usage().cost()),
            (4 * (INPUT_TOKENS + OUTPUT_TOKENS), None),
            "{wire}"
        );

        rig.conversation = taken.reply().conversation.clone();
        rig.take("Go on.").reply();
        assert!(
            model.last_request().contains("marzipan") && model.last_request().contains("Go on."),
            "{wire}"
        );
    }
}

#[test]
fn paths_stay_inside_the_worktree_links_included() {
    let model = Model::start([]);
    let rig = rig(&model);
    let (project, home) = (&rig.project, &rig.project.home);
    project.write(home.join("diary"), "dear diary");
    std::os::unix::fs::symlink(home, project.root.join("link")).unwrap();
    std::os::unix::fs::symlink(home.join("new"), project.root.join("dangling")).unwrap();
    model.then(
        [
            "../home/new",
            "link/new",
            "dangling",
            home.join("new").to_str().unwrap(),
            ".git/hooks/new",
        ]
        .map(write),
    );
    model.then(["read", "delete"].map(|tool| Move::call(tool, json!({"path": "link/diary"}))));
    model.then([
        Move::call("grep", json!({"pattern": "dear", "path": "link"})),
        Move::call("delete", json!({"path": "link"})),
    ]);

    assert_eq!(rig.take("Try.").refusals().len(), 8);
    assert!(!home.join("new").exists() && !project.exists(".git/hooks/new"));
    assert!(!model.last_request().contains("dear diary"));
    assert!(home.join("diary").exists() && !project.exists("link"));
}

#[test]
fn a_read_only_step_is_offered_no_way_to_write_and_is_refused_one() {
    let model = Model::start([
        write("a.txt"),
        run("touch b.txt"),
        Move::call("Read", json!({"path": "README.md"})),
    ]);
    let rig = Rig { access: Access::ReadOnly, ..rig(&model) };
    assert_eq!(rig.take("Look.").refusals(), [true, false]);
    assert_eq!(rig.project.git(["status", "--porcelain"]), "");
    assert!(model.last_request().contains("A recipe site"));
    let tools = model.seen()[0].body["tools"].as_array().unwrap().clone();
    assert_eq!(
        tools.iter().map(|tool| &tool["function"]["name"]).collect::<Vec<_>>(),
        ["read", "glob", "grep", "task"]
    );
}

#[test]
fn risky_commands_follow_the_approval_and_destructive_ones_never_run() {
    for (approval, answer, deleted) in [
        (Approval::Ask, None, false),
        (Approval::Ask, Some(false), false),
        (Approval::Ask, Some(true), true),
        (Approval::Never, Some(true), false),
        (Approval::Always, None, true),
    ] {
        let model = Model::start([run("rm -rf ."), run("rm README.md")]);
        let mut rig = Rig { answer, ..rig(&model) };
        rig.preferences.approval = Some(approval);
        assert_eq!(rig.take("Tidy up.").refusals().len(), if deleted { 1 } else { 2 });
        assert_eq!(rig.project.exists("README.md"), !deleted, "{approval:?} {answer:?}");
    }
}

#[test]
fn commands_have_limits_and_no_keys() {
    let model = Model::start([
        run("echo key=$FAKE_API_KEY=; seq 1 500000"),
        run("sh escape.sh"),
        run("sleep 600"),
    ]);
    let mut rig = Rig { answer: Some(true), ..rig(&model) };
    rig.project = rig.project.with_env("SQUAD_COMMAND_TIMEOUT", "3s");
    rig.project.write("escape.sh", "touch $HOME/escaped");
    rig.take("Try.").reply();

    let told = model.last_request();
    assert!(
        told.contains("key==") && told.contains("was stopped after 3s") && told.len() < 100_000,
        "{told}"
    );
    assert_eq!(rig.project.home.join("escaped").exists(), !Sandbox::is_available());
}

#[test]
fn a_models_mistakes_go_back_to_it_until_the_limit_on_calls() {
    let mistakes = [Move::call("teleport", json!({})), Move::call("write", json!({"path": 7}))];
    let model = Model::start(mistakes.into_iter().cycle().take(50));
    assert!(rig(&model).take("Go.").fatal().contains("after 20 model calls"));
    assert!(
        model.last_request().contains("no tool `teleport`")
            && model.last_request().contains("`path` is missing or wrong")
    );
}

#[test]
fn sub_tasks_have_their_own_context_and_a_bounded_depth() {
    let task = |text: &str| Move::call("task", json!({"task": text}));
    let model = Model::start([
        task("second"),
        task("third"),
        task("fourth"),
        Move::say("deep"),
        Move::say("found it"),
    ]);
    rig(&model).take("marzipan").reply();
    let seen: Vec<String> = model.seen().iter().map(|seen| seen.body.to_string()).collect();
    assert!(!seen[1].contains("marzipan") && seen[3].contains("nested too deeply"));
    assert!(
        seen[5].contains("marzipan") && seen[5].contains("found it") && !seen[5].contains("third")
    );
}

#[test]
fn a_rate_limit_goes_to_the_engine_at_first_and_is_waited_out_in_mid_work() {
    let limited = Move::Fail { status: 429, message: "Slow down.".into(), retry_after: Some(1) };
    let model = Model::start([limited.clone(), write("a.txt"), limited]);
    let mut rig = rig(&model);
    rig.project = rig.project.with_env("SQUAD_RETRY_PAUSE", "10ms");
    let retry_after = Some(Duration::from_secs(1));
    assert_eq!(
        rig.take("Go.").result,
        Err(Failure::RateLimited { message: "HTTP 429: Slow down.".into(), retry_after })
    );

    let started = Instant::now();
    assert_eq!(rig.take("Go.").reply().text, LAST_WORDS);
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn each_fault_says_what_can_be_done_and_never_shows_the_key() {
    let model = Model::start([
        Move::fail(401, &format!("Incorrect key: {KEY}")),
        Move::fail(404, "The model does not exist."),
        Move::fail(503, "Down."),
        Move::say(""),
    ]);
    let rig = rig(&model);
    let error = rig.take("Go.").fatal();
    assert!(error.contains("set FAKE_API_KEY") && !error.contains(KEY), "{error}");
    assert!(matches!(rig.take("Go.").result, Err(Failure::Unavailable(_))));
    assert_eq!(rig.take("Go.").result, Err(Failure::Provider("HTTP 503: Down.".into())));
    assert_eq!(
        rig.take("Go.").result,
        Err(Failure::Provider("fake-model sent an empty reply".into()))
    );
}

#[test]
fn a_model_without_tools_gets_the_files_but_cannot_edit() {
    let model = Model::start(vec![Move::fail(400, "fake-model does not support tools"); 2]);
    let rig = rig(&model);
    assert!(rig.take("Change it.").fatal().contains("cannot call tools"));
    assert_eq!(Rig { access: Access::ReadOnly, ..rig }.take("Review it.").reply().text, LAST_WORDS);
    assert!(model.last_request().contains("A recipe site"));
}

#[test]
fn a_long_conversation_is_compacted_and_keeps_its_task() {
    let read = Move::call("read", json!({"path": "long.txt"}));
    let model = Model::start(vec![read; 15]);
    let rig = rig_with(&model, &["--context-tokens", "8000"]);
    rig.project.write("long.txt", "a line of the file\n".repeat(200));
    rig.take("marzipan").reply();
    assert!(model.seen().iter().all(|seen| seen.body["messages"].to_string().len() < 8000 * 3));
    assert!(model.last_request().contains("marzipan"));
}

#[test]
fn a_context_that_is_smaller_than_was_said_is_compacted_too() {
    let read = Move::call("read", json!({"path": "long.txt"}));
    let model =
        Model::start([read.clone(), read, Move::fail(400, "This exceeds the context length.")]);
    let rig = rig(&model);
    rig.project.write("long.txt", "a line of the file\n".repeat(500));
    rig.take("Go.").reply();
    let sizes: Vec<usize> = model.seen().iter().map(|seen| seen.body.to_string().len()).collect();
    assert!(sizes[3] < sizes[2] - 5_000, "{sizes:?}");
}

#[test]
fn cancelling_ends_a_request() {
    let model = Model::start([Move::Hang]);
    let rig = rig(&model);
    thread::scope(|scope| {
        let turn = scope.spawn(|| rig.take("Go."));
        wait_for("a request", || !model.seen().is_empty());
        rig.cancel.cancel();
        assert_eq!(turn.join().unwrap().result, Err(Failure::Cancelled));
    });
}
