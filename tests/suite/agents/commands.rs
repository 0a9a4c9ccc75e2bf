//! `providers`, `models`, `runtimes` and `doctor`.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use crate::support::model::{LAST_WORDS, Model};
use crate::support::{Outcome, Project};

const KEY: &str = "a-key-that-must-not-be-shown";
const KEY_FILE: &str = ".config/squad/keys.json";

fn set_key(project: &Project, provider: &str, key: &str) -> Outcome {
    project.write(project.home.join("key"), key);
    let stdin = File::open(project.home.join("key")).unwrap();
    Outcome::of(project.command("squad").args(["providers", "set-key", provider]).stdin(stdin))
}

#[test]
fn a_provider_is_added_given_a_key_tested_and_removed() {
    let (project, model) = (Project::new(), Model::start([]));
    project.squad(["providers", "add", "local", "--url", &model.url]).success();
    project.squad(["providers", "test", "local"]).exits(1).says("no default model");
    project.squad(["providers", "add", "local", "--model", "fake-model"]).success();
    set_key(&project, "local", &format!("\u{feff}{KEY}\r\n")).success();
    assert_eq!(project.home.join(KEY_FILE).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    project.squad(["providers", "test", "local"]).success().says(LAST_WORDS);
    assert!(model.seen()[0].headers.contains(&format!("Bearer {KEY}\n")));
    assert_eq!(project.squad(["models", "local"]).success().stdout, "fake-model\n");
    let listed = project.squad(["providers", "list"]).success().says("**** saved");
    assert!(
        !listed.stdout.contains(&KEY[..8])
            && !project.json(["providers"]).to_string().contains(&KEY[..8])
    );

    project.squad(["providers", "remove", "local.url"]).exits(1).says("nothing is saved");
    let aliased = project.with_env("SQUAD_MODEL_ALIASES", r#"{"fast": "small-model"}"#);
    assert_eq!(
        aliased.json(["providers", "test", "local", "--model", "fast"])["model"],
        "small-model"
    );

    project.squad(["providers", "remove", "LOCAL"]).success();
    assert!(!project.read(project.home.join(KEY_FILE)).contains(KEY));
    project.squad(["providers", "test", "local"]).exits(1).says("there is no provider `local`");
}

#[test]
fn bad_providers_and_keys_are_refused_and_change_nothing() {
    let project = Project::new();
    project.squad(["providers", "add", "antropic"]).exits(1).says("did you mean `anthropic`?");
    project
        .squad(["providers", "add", "claude", "--url", "http://localhost:1"])
        .exits(1)
        .says("cannot be a provider's id");
    project
        .squad(["providers", "add", "x", "--url", "localhost:1"])
        .exits(1)
        .says("http://localhost:8080/v1");
    project.squad(["providers", "add", "openai", "--key-env", KEY]).exits(1).says("not a key");
    project.squad(["providers", "add", "openai", "--key-env", ""]).exits(1).says("not a key");
    project.squad(["providers", "remove", "openai"]).exits(1).says("nothing is saved");
    set_key(&project, "openai", "two words").exits(1).says("one word");
    assert!(
        !project.home.join(".config/squad/config.json").exists()
            && !project.home.join(KEY_FILE).exists()
    );

    project.write(project.home.join(KEY_FILE), format!("\n\"{KEY}\""));
    assert!(!project.squad(["providers"]).exits(1).says("keys.json:2").stderr.contains(KEY));
}

#[test]
fn runtimes_and_models_say_what_would_be_used() {
    let project = Project::with_team();
    project
        .squad(["runtimes"])
        .success()
        .says("npm install -g @openai/codex")
        .says("set GROQ_API_KEY");
    let project = project
        .with_env("ANTHROPIC_API_KEY", KEY)
        .with_env("SQUAD_MODEL_ALIASES", r#"{"mine": "new-model"}"#);
    let models = project.json(["models"]);
    assert_eq!(models["members"][0]["model"], "claude-sonnet-5-5");
    assert_eq!(models["tiers"]["anthropic"]["fast"], "claude-haiku-5-5");
    let text = project.squad(["models"]).success().stdout;
    assert!(
        text.lines().any(|line| line.starts_with("mine") && line.ends_with("unknown")),
        "{text}"
    );
}

#[test]
fn runtimes_marks_whichever_a_run_would_get() {
    let project = Project::new();
    for (setting, value, id) in
        [("SQUAD_RUNTIME", "mock", "mock"), ("SQUAD_AGENT_CMD", "cat", "command")]
    {
        let listed = project.with_env(setting, value).json(["runtimes"]);
        let default =
            listed["runtimes"].as_array().unwrap().iter().find(|row| row["default"] == true);
        assert_eq!(default.unwrap()["id"], id);
    }
    project
        .with_env("SQUAD_RUNTIME", "clod")
        .squad(["runtimes"])
        .success()
        .says("no runtime `clod`");
}

#[test]
fn the_mock_drafts_a_team() {
    let project = Project::new();
    project
        .squad(["init", "--describe", "A recipe site", "--runtime", "mock"])
        .exits(3)
        .says("Tester");
}

#[test]
fn doctor_gives_a_fix_for_each_fault_and_exits_1() {
    let project = Project::new();
    set_key(&project, "groq", KEY).success();
    project.squad(["providers", "remove", "groq"]).success();
    fs::set_permissions(project.home.join(KEY_FILE), fs::Permissions::from_mode(0o644)).unwrap();
    let doctor = project.squad(["doctor", "--offline"]).exits(1);
    doctor
        .says("squad init")
        .says("no agent is installed")
        .says("npm install -g")
        .says("chmod 600");
}

#[test]
fn doctor_passes_a_sound_project_and_warns_of_squad_itself() {
    let (project, model) = (Project::with_team(), Model::start([]));
    project.squad(["providers", "add", "local", "--url", &model.url, "--model", "m"]).success();
    project.write(".github/workflows/squad-triage.yml", "on: issues\n");
    let other = project.home.join("npm/squad");
    project.write(&other, "#!/bin/sh\n");
    fs::set_permissions(&other, fs::Permissions::from_mode(0o755)).unwrap();
    let path = std::env::join_paths([project.home.join("bin"), project.home.join("npm")]).unwrap();

    let doctor = project.with_env("PATH", path).squad(["doctor"]).success();
    doctor.says("offers 1 model").says("another `squad` is later on PATH").says("squad-triage.yml");
}
