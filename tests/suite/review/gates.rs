//! The gates of built-in packs whose tools are optional, with those tools.

use serde_json::Value;

use super::prompt;
use super::quality::with_tools;
use crate::support::{Outcome, Project};

fn run(project: &Project, pack: &str, script: &str) -> Outcome {
    let agent = project.agent(&format!("cat >\"$HOME/prompt-{pack}\"\n{script}\necho done"));
    project.squad([
        "run",
        "--json",
        "--agent",
        pack,
        "--config",
        "attempts=1",
        "--agent-cmd",
        &agent,
    ])
}

fn changed(project: &Project, run: &Value) -> String {
    let branch = run["branch"].as_str().unwrap();
    project.git(["diff", "--name-only", "main", branch, "--", ":!.squad"])
}

#[test]
#[ignore = "needs cargo-llvm-cov, llvm-cov and llvm-profdata"]
fn rust_coverage_must_reach_the_target() {
    let project = with_tools(&["cargo", "rustc", "rustdoc", "cc", "ld", "cargo-llvm-cov"])
        .with_env("LLVM_COV", which::which("llvm-cov").unwrap())
        .with_env("LLVM_PROFDATA", which::which("llvm-profdata").unwrap());
    project.write(
        "Cargo.toml",
        "[package]\nname = \"sum\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    );
    project.write(".gitignore", "/target\nCargo.lock\n");
    project.write("src/lib.rs", "pub fn one() -> i32 { 1 }\npub fn two() -> i32 { 2 }\n");
    project.write("tests/old.rs", "#[test] fn one() { assert_eq!(sum::one(), 1) }\n");
    project.commit();
    let tests = |check: &str| format!("echo '#[test] fn t() {{ {check} }}' > tests/t.rs");

    run(&project, "tests", &tests("assert_eq!(sum::one(), 1)"))
        .exits(1)
        .says("--fail-under-lines 75` exited");
    assert!(prompt(&project, "tests").contains("Uncovered Lines"));
    let passed = run(&project, "tests", &tests("assert!(sum::one() < sum::two())")).success();
    assert_eq!(changed(&project, &passed.json()), "tests/t.rs");
}

#[test]
#[ignore = "needs molecule and ansible-lint"]
fn a_molecule_scenario_must_exist_and_pass_and_a_failing_one_is_kept() {
    let ansible =
        ["ansible", "ansible-config", "ansible-doc", "ansible-galaxy", "ansible-playbook"];
    let project = with_tools(&[&ansible[..], &["ansible-lint", "molecule", "python3"]].concat())
        .with_env("ANSIBLE_LINT_NODEPS", "1")
        .with_env("ANSIBLE_LINT_SKIP_SCHEMA_UPDATE", "1");
    project.write("roles/greet/tasks/main.yml", "- name: Greet\n  ansible.builtin.debug:\n");
    project.commit();
    let scenario = |folder: &str, claim: &str| {
        format!(
            "mkdir -p {folder}/molecule/default; cd {folder}/molecule/default
             echo '{{prerun: false, scenario: {{test_sequence: [converge]}}}}' > molecule.yml
             echo '- {{hosts: localhost, connection: local, gather_facts: false,
               tasks: [{{ansible.builtin.assert: {{that: {claim}}}}}]}}' > converge.yml"
        )
    };

    run(&project, "molecule", "echo none > NOTES").exits(1).says("there is no scenario");
    run(&project, "molecule", &scenario("roles/greet", "1 == 1")).success();
    let failed = run(&project, "molecule", &scenario("extensions", "1 == 2")).exits(1);
    let failed = failed.says("exited with code 2").json();
    assert!(changed(&project, &failed).contains("converge.yml"));
}
