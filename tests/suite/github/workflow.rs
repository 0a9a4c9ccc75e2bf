use super::*;

const SOURCE: [&str; 2] = ["--source", "https://git.example.com/tools/squad"];
const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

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
        assert!(scripts.contains(&format!("{}/releases/download/{TAG}/install.sh", SOURCE[1])));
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
    for flags in [["--runtime", "claude"], ["--runtime", "codex"], ["--rev", COMMIT]] {
        add(&project, &[&["workers", "--force"], &flags[..]].concat()).success();
        Outcome::of(&mut project.command("actionlint")).success();
    }
}

#[test]
fn a_commit_is_built_in_place_of_a_release() {
    let project = team();
    add(&project, &["check", "--rev", COMMIT]).success();
    let workflow = project.read(".github/workflows/ralph-check.yml");
    assert!(workflow.contains(&format!("--git '{}' --rev {COMMIT}", SOURCE[1])), "{workflow}");
    assert!(!workflow.contains("install.sh") && !workflow.contains('%'), "{workflow}");
}

/// A folder stands for GitHub's releases, and a script for the binary.
#[test]
#[ignore = "needs curl, and the release workflow"]
#[cfg(target_os = "linux")]
fn a_workflow_installs_what_the_release_workflow_publishes() {
    let project = team();
    for tool in ["curl", "tar", "gzip", "sha256sum", "mktemp", "install"] {
        project.allow_program(tool);
    }
    let ours = |path: &str| project.read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
    let run = |project: &Project, script: &str| {
        Outcome::of(project.command("bash").args(["-ec", script])).success()
    };
    let script_with = |workflow: &Value, word: &str| {
        let mut scripts = steps(workflow).filter_map(|step| step["run"].as_str());
        scripts.find(|script| script.contains(word)).unwrap().to_owned()
    };
    let server = format!("file://{}", project.home.display());
    let dist = (project
        .in_folder(project.home.join(format!("tools/squad/releases/download/{TAG}"))))
    .with_env("GITHUB_SERVER_URL", &server)
    .with_env("GITHUB_REPOSITORY", "tools/squad")
    .with_env("GITHUB_REF_NAME", TAG);
    dist.write("../install.sh", ours("install.sh"));
    dist.write("squad", "#!/bin/sh\necho the released squad\n");
    dist.link_program("gh", project.home.join("bin/true"));
    run(&dist, "tar -czf squad-$(uname -m)-unknown-linux-gnu.tar.gz squad");
    let release = squad::text::yaml(&ours(".github/workflows/release.yml"), "release").unwrap();
    run(&dist, &script_with(&release, "gh release create"));

    let [triage, ..] = all_workflows(&project);
    let install = script_with(&triage, "install.sh").replace("https://git.example.com", &server);
    let runner = (project.with_env("RUNNER_TEMP", &project.home))
        .with_env("GITHUB_PATH", project.home.join("path"));
    run(&runner, &install);
    run(&runner, r#""$(cat "$GITHUB_PATH")/squad""#).says("the released squad");
}
