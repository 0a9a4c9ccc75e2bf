//! Runs.

mod branch;
mod delivery;
mod gates;
mod hardship;
mod planning;
mod recovery;
mod reviews;
mod scheduling;
mod strays;
mod wording;

use serde_json::{Value, json};

use crate::support::{Outcome, Project};

/// A project with a team of five, whose files do not depend on what `init` casts.
fn project() -> Project {
    let project = Project::new();
    let mut roster = "# Team\n\n## Members\n\n| Name | Role |\n|---|---|\n".to_owned();
    for name in ["lead", "backend", "frontend", "tester", "reviewer"] {
        roster += &format!("| {name} | {name} |\n");
        project.write(format!(".squad/agents/{name}/charter.md"), format!("# {name}\n"));
        project.write(format!(".squad/agents/{name}/history.md"), "# History\n\n## Learnings\n");
    }
    project.write(".squad/team.md", roster);
    project.write(".squad/decisions.md", "# Decisions\n");
    project.commit();
    project
}

/// Arguments that run `steps`, each by default a task for the backend member, with `script` as the agent.
fn pipeline(project: &Project, steps: Value, script: &str) -> Vec<String> {
    let filled = steps.as_array().unwrap().iter().map(|step| {
        let mut full = json!({"member": "backend", "task": "Do it"});
        full.as_object_mut().unwrap().extend(step.as_object().unwrap().clone());
        full
    });
    let path = project.home.join("pipeline.yaml");
    std::fs::write(&path, json!({"name": "test", "steps": filled.collect::<Vec<_>>()}).to_string())
        .unwrap();
    let words = [
        "run",
        "--json",
        "--pipeline",
        path.to_str().unwrap(),
        "--agent-cmd",
        &project.agent(script),
        "The goal",
    ];
    words.map(String::from).to_vec()
}

fn one_step(project: &Project, script: &str, flags: &[&str]) -> Outcome {
    let words = [
        "run",
        "--json",
        "--member",
        "backend",
        "--agent-cmd",
        &project.agent(script),
        "Add a greeting",
    ];
    project.squad(words.iter().chain(flags))
}

fn branch(run: &Value) -> &str {
    run["branch"].as_str().unwrap()
}

/// A file on a run's branch.
fn delivered(project: &Project, run: &Value, path: &str) -> String {
    project.git(["show", &format!("{}:{path}", branch(run))])
}

/// What a run's branch changes, as `A\tpath` lines.
fn changes(project: &Project, run: &Value) -> Vec<String> {
    project
        .git(["diff", "--name-status", &format!("main...{}", branch(run))])
        .lines()
        .map(String::from)
        .collect()
}

/// The paths outside `.squad/` that a run's branch changes.
fn code_changes(project: &Project, run: &Value) -> Vec<String> {
    changes(project, run)
        .iter()
        .map(|line| line[2..].to_owned())
        .filter(|path| !path.starts_with(".squad/"))
        .collect()
}

/// A file that an agent wrote to `$HOME`, or nothing.
fn noted(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.home.join(name)).unwrap_or_default()
}
