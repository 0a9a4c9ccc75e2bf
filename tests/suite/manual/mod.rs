//! The manual is true of the program.

use std::path::Path;

use crate::support::{Outcome, Project};

/// Its examples run as written, with the mock in place of the reader's agent.
#[test]
fn the_first_run_works() {
    let project = Project::new().with_env("SQUAD_RUNTIME", "mock");
    let blocks: Vec<&str> = include_str!("../../../book/src/first-run.md")
        .split("```")
        .filter_map(|part| part.strip_prefix("sh\n"))
        .collect();
    assert!(blocks.len() > 3);
    for block in blocks {
        Outcome::of(project.command("sh").args(["-ec", block])).success();
    }
    assert_eq!(project.git(["branch", "--list", "squad/*"]).lines().count(), 2);
}

#[test]
fn imports_point_down_the_architecture_table() {
    let rows = include_str!("../../../book/src/architecture.md")
        .split("## ")
        .find(|part| part.starts_with("Modules"))
        .unwrap();
    let cells = rows.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let layers: Vec<Vec<&str>> = cells.map(|cell| cell.split("` `").collect()).collect();
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex::Regex::new(r"crate::([a-z_]+)|use crate::\{([^;]+);").unwrap();

    let mut upward = Vec::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|end| end == "rs"))
    {
        let path = file.path().strip_prefix(&source).unwrap();
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let own = layer_of(module).unwrap_or_else(|| panic!("`{module}` is not in the table"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text
            .split("#[cfg(test)]\nmod tests")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for names in import.captures_iter(&code.collect::<Vec<_>>().join("\n")) {
            let names = names
                .get(1)
                .or(names.get(2))
                .unwrap()
                .as_str()
                .split(|c: char| !c.is_alphanumeric());
            upward.extend(
                names
                    .filter(|name| layer_of(name).is_some_and(|layer| layer < own))
                    .map(|name| format!("{} uses {name}", path.display())),
            );
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn squad_alone_says_what_to_do_next() {
    Project::new().squad([""; 0]).success().says("squad init");
    Project::with_team().squad([""; 0]).success().says("tester");
}

#[test]
fn bad_usage_exits_1_and_completions_know_the_commands() {
    let project = Project::new();
    project.squad(["run", "--no-such-flag"]).exits(1);
    project.squad(["completions", "bash"]).success().says("--agent-cmd");
}

#[test]
fn a_key_in_the_settings_is_never_shown() {
    let project = Project::with_team();
    for words in [
        &["set", "transcription.apiKey", "hunter2"][..],
        &["get", "transcription.apiKey"],
        &["list", "--json"],
    ] {
        let shown = project.squad(["config"].iter().chain(words)).success().says("[redacted]");
        assert!(!shown.stdout.contains("hunter2"), "{}", shown.stdout);
    }
}
