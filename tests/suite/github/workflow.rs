use super::*;

const SOURCE: [&str; 2] = ["--source", "https://git.example.com/tools/squad"];

fn add(project: &Project, flags: &[&str]) -> Outcome {
    project.squad([&["workflow", "add"], flags, &SOURCE].concat())
}

fn all_workflows(project: &Project) -> [Value; 3] {
    add(project, &["triage", "workers", "check"]).success();
    ["triage", "workers", "check"].map(|name| {
        squad::text::yaml(&project.read(format!(".github/workflows/ralph-{name}.yml")), name)
            .unwrap()
    })
}

fn steps(workflow: &Value) -> impl Iterator<Item = &Value> {
    workflow["jobs"].as_object().unwrap().values().flat_map(|job| job["steps"].as_array().unwrap())
}

#[test]
fn workflows_are_pinned_keep_no_credentials_and_put_no_expression_in_a_shell() {
    for workflow in all_workflows(&team()) {
        assert_eq!(workflow["permissions"], serde_json::json!({}));
        let scripts: String = steps(&workflow).filter_map(|step| step["run"].as_str()).collect();
        assert!(scripts.contains(concat!("--tag v", env!("CARGO_PKG_VERSION"))));
        assert!(!scripts.contains("${{") && !workflow.to_string().contains('%'));
        let checkout = steps(&workflow).find(|step| step["uses"].to_string().contains("checkout"));
        assert_eq!(checkout.unwrap()["with"]["persist-credentials"], false);
    }
}

#[test]
fn the_commands_in_the_workflows_work() {
    let project = team();
    let github = GitHub::new(&project);
    project.link_program("copilot", project.home.join("bin/false"));
    let workflows = all_workflows(&project);
    project.commit();
    let project = github.project.with_env("GITHUB_STEP_SUMMARY", project.home.join("summary"));
    let scripts = workflows.iter().flat_map(steps).filter_map(|step| step["run"].as_str());
    let ours: Vec<&str> = scripts.filter(|script| script.contains("squad -C")).collect();
    assert_eq!(ours.len(), 4);
    for script in ours {
        Outcome::of(project.command("sh").args(["-ec", script])).success();
    }
}

#[test]
fn nothing_is_overwritten_and_no_source_is_made_up() {
    let project = team();
    if env!("CARGO_PKG_REPOSITORY").is_empty() {
        project.squad(["workflow", "add"]).exits(1).says("--source");
    }
    project
        .squad(["workflow", "add", "--source", "https://a.test/it's"])
        .exits(1)
        .says("plain https");
    add(&project, &["--rev", "main"]).exits(1).says("full id");
    project.write(".github/workflows/ralph-check.yml", "mine");
    add(&project, &[]).exits(1).says("--force");
    assert!(!project.exists(".github/workflows/ralph-triage.yml"));
    add(&project, &["--force"]).success();
    add(&project, &[]).success().says("up to date");
    assert!(!project.exists(".github/workflows/ralph-workers.yml"));
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let project = team();
    project.allow_program("actionlint");
    all_workflows(&project);
    for agent in ["copilot", "claude", "codex"] {
        add(&project, &["workers", "--force", "--runtime", agent]).success();
        Outcome::of(&mut project.command("actionlint")).success();
    }
}
