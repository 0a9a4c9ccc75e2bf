use squad::Workspace;
use squad::plan::pack::{self, Planned, Request};
use squad::plan::{Access, Actor, Gate, OnFailure, Step};
use squad::team::packs::Catalog;
use squad::team::packs::manifest::Mode;

use super::{prompt, replying};
use crate::support::Project;

fn add(project: &Project, name: &str, manifest: &str) {
    project.write(format!(".squad/packs/{name}/agent.yaml"), manifest);
}

fn plan(
    project: &Project,
    name: &str,
    mode: Mode,
    vars: &[(&str, &str)],
) -> squad::Result<Planned> {
    let workspace = Workspace::at(&project.library_env(), &project.root)?;
    let vars = vars.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    pack::build(
        &workspace,
        &Catalog::new(&workspace).find(name)?,
        &Request { mode, vars, focus: String::new() },
    )
}

fn text(step: &Step) -> &str {
    let Actor::Guest { prompt, .. } = &step.actor else { panic!("{step:?}") };
    prompt
}

/// Each step as `id < needs`.
fn shape(planned: &Planned) -> Vec<String> {
    let line = |step: &Step| {
        step.needs.iter().fold(format!("{} <", step.id), |line, need| format!("{line} {need}"))
    };
    planned.plan.steps.iter().map(line).collect()
}

#[test]
fn a_pack_of_files_is_assembled_in_order_and_names_what_it_leaves_out() {
    let project = Project::new();
    project.write(
        "agents/lint/agent.yaml",
        "\u{feff}---\r\nname: lint\r\nversion: 1.10\r\nentrypoint: system.md\r\nwrapper: agent.md\r\ntask: task.md\r\n\
         references: [references/guide.md]\r\nmax_iterations: 30\r\nisolation: branch\r\nbudget: {scale_factor: files}\r\n\
         output: {format: json}\r\nskills: {allow: [retries]}\r\n\
         models:\r\n  - {model: big, provider: anthropic, base_url: 'http://localhost'}\r\n  - model: small\r\n",
    );
    project.write(
        "agents/lint/agent.md",
        r#"{{if eq .Mode "edit"}}Fix.{{end}}{{if eq .Mode "readonly"}}Look.{{end}}"#,
    );
    project.write(
        "agents/lint/system.md",
        "{{include \"rules/a.md\"}} Reach {{.Default \"GOAL\" \"75\"}}.\r\n",
    );
    project.write("agents/lint/task.md", r#"Keep {{"{{"}} item }}."#);
    project.write("agents/lint/references/guide.md", "{{ not a template }}");
    project.write("agents/_templates/rules/a.md", "\n{{ shared }}\n");
    project.write(
        ".squad/skills/retries/SKILL.md",
        "---\nname: retries\ndescription: When to retry\n---\nBack off.",
    );

    let planned =
        plan(&project, "agents/lint", Mode::Readonly, &[("GOAL", "90"), ("GAOL", "1")]).unwrap();

    let step = &planned.plan.steps[0];
    assert_eq!(
        text(step),
        "Look.\n\n{{ shared }} Reach 90.\n\n# Reference: references/guide.md\n\n{{ not a template }}\n\n\
         # Skill: retries\n\nBack off.\n\n# Standing instructions\n\nKeep {{ item }}.\n\n\
         # Output\n\nReply with one JSON object and nothing else."
    );
    assert_eq!((step.access, step.max_iterations), (Access::ReadOnly, Some(30)));
    assert_eq!(step.models, ["anthropic/big", "small"]);
    let warnings = planned.warnings.join("\n");
    assert!(
        warnings.contains("left out: budget.scale_factor, isolation, models[].base_url"),
        "{warnings}"
    );
    assert!(warnings.contains("reads no variable GAOL"), "{warnings}");
}

#[test]
fn a_prompt_with_front_matter_is_no_template() {
    let project = Project::new();
    add(&project, "claude", "entrypoint: system.md\nmodel: small\nprovider: openai");
    project.write(".squad/packs/claude/system.md", "---\nname: claude\n---\nWrite {{ item }}.");
    let step = plan(&project, "claude", Mode::Edit, &[]).unwrap().plan.steps.remove(0);
    assert_eq!((text(&step), &*step.models[0]), ("Write {{ item }}.", "openai/small"));
}

#[test]
fn stages_become_steps_with_their_needs_gates_and_caps() {
    let project = Project::new();
    add(&project, "a", "prompt: 'Aim for {{.Var \"GOAL\"}}'");
    add(&project, "b", "prompt: B");
    add(&project, "first", "prompt: First");
    add(
        &project,
        "all",
        "depends_on: [first]\nstages:\n\
         - {name: last, prompt: Sum up, mode: readonly, depends_on: [both]}\n\
         - {name: both, agents: [a, b], mode: edit, max_cost: 3, vars: {GOAL: 85}, pre_gates: [{command: ls, on_error: skip}]}\n\
         gates: [{after: both, command: make, on_failure: revert}]",
    );

    let planned = plan(&project, "all", Mode::Edit, &[]).unwrap();

    let expected = [
        "first <",
        "both-a < first",
        "both-b < first",
        "both-gates < both-a both-b",
        "last < both-gates",
    ];
    assert_eq!(shape(&planned), expected);
    let [_, a, _, joined, last] = planned.plan.steps.as_slice() else { unreachable!() };
    assert_eq!((text(a), a.max_cost, a.on_failure), ("Aim for 85", Some(1.5), OnFailure::Revert));
    assert_eq!(a.gates, [Gate::Project, Gate::Command("make".into())]);
    assert_eq!(
        (&*a.probes[0].command, &joined.actor, last.access),
        ("ls", &Actor::Nobody, Access::ReadOnly)
    );
    assert_eq!(Vec::from_iter(&planned.untrusted[0].commands), ["ls", "make"]);

    let steps = plan(&project, "all", Mode::Readonly, &[("GOAL", "60")]).unwrap().plan.steps;
    assert!(steps.iter().all(|step| step.access == Access::ReadOnly && step.gates.is_empty()));
    assert_eq!(text(&steps[1]), "Aim for 60");
}

#[test]
fn children_run_in_order_and_partitions_side_by_side() {
    let project = Project::new();
    add(&project, "a", "prompt: A");
    add(
        &project,
        "split",
        "stages: [{name: s, agent: a, partition: {by: files, glob: '**/*.go', max_per_partition: 2}}]",
    );
    add(
        &project,
        "boss",
        "prompt: Delegate\nbudget: {children: [a, {name: split, max_iterations: 9}]}",
    );
    ["x.go", "y/y.go", "z.go"].iter().for_each(|file| project.write(file, "package x"));

    let planned = plan(&project, "boss", Mode::Edit, &[]).unwrap();

    assert_eq!(shape(&planned), ["a <", "split-s < a", "split-s-2 < a"]);
    let last = &planned.plan.steps[2];
    assert!(last.task.ends_with("these files:\n- z.go") && last.max_iterations == Some(9));
}

#[test]
fn a_broken_pack_is_refused_with_its_cause() {
    let project = Project::new();
    project.write("secret.md", "private");
    for (manifest, cause) in [
        ("name: x", "exactly one of `entrypoint`, `prompt` and `stages`"),
        ("prompt: ' '", "bad/prompt is empty"),
        ("prompt: x\nmax_iterations: many", "line 2"),
        ("entrypoint: ../../../secret.md", "has no file ../../../secret.md"),
        ("prompt: '{{include \"../../../../secret.md\"}}'", "there is no include"),
        ("prompt: '{{.Env \"OPENAI_API_KEY\"}}'", "puts $OPENAI_API_KEY in its prompt"),
        ("stages: [{name: s, agent: bad}]", "bad -> bad"),
        ("stages: [{name: s, agent: gone}]", "`bad` needs `gone`"),
        ("stages: [{name: s, agnet: review}]", "stage `s` needs either"),
        (
            "stages: [{name: s, prompt: x, depends_on: [t]}, {name: t, prompt: x, depends_on: [s]}]",
            "wait for each other",
        ),
        ("prompt: x\ngates: [{after: test, command: make}]", "there is no stage `test`"),
        ("prompt: x\ngates: [{comand: make}]", "exactly one of `command` and `check`"),
        ("prompt: x\nskills: {allow: [gone]}", "there is no skill `gone`"),
    ] {
        add(&project, "bad", manifest);
        let error = plan(&project, "bad", Mode::Edit, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{manifest}: {error}");
    }
    add(&project, "bad", "entrypoint: link.md");
    std::os::unix::fs::symlink(
        project.root.join("secret.md"),
        project.root.join(".squad/packs/bad/link.md"),
    )
    .unwrap();
    project.squad(["pack", "check"]).exits(1).says("leads outside").says("ok       review");
    project.squad(["pack", "list"]).success().says("bad");
}

#[test]
fn our_packs_take_the_profile_of_the_projects_language() {
    let project = Project::new();
    assert_eq!(project.squad(["pack", "check"]).success().stderr, "");
    let error = plan(&project, "review", Mode::Edit, &[]).unwrap_err().with_hints();
    assert!(error.contains("--agent rust-review"), "{error}");
    project.write("go.mod", "module x");
    project.write("tool.py", "pass");

    let planned = plan(&project, "tests", Mode::Edit, &[("COVERAGE_TARGET", "90%")]).unwrap();
    let step = &planned.plan.steps[0];
    assert!(text(step).contains("## In Go") && !text(step).contains("Python"));
    assert!(step.gates.last().unwrap().to_string().contains("total < 90)"));
    assert_eq!(planned.missing[0].to_string(), "`tests` needs `go`, which is not on PATH");
    assert!(plan(&project, "tests", Mode::Edit, &[("COVERAGE_TARGET", "1; ls")]).is_err());

    let audit = plan(&project, "nodejs-security-audit", Mode::Readonly, &[]).unwrap();
    assert_eq!(shape(&audit), ["injection <", "resources <", "confirm < injection resources"]);
    assert!(text(&audit.plan.steps[0]).contains("CWE-1321"));
    assert!(plan(&project, "ansible-tests", Mode::Edit, &[]).is_err());

    project.write(".squad/config.json", r#"{"gates": ["make check"]}"#);
    let planned = plan(&project, "review", Mode::Edit, &[]).unwrap();
    assert_eq!(
        (planned.plan.steps[0].gates.as_slice(), planned.missing.len()),
        (&[Gate::Project][..], 0)
    );
}

#[test]
fn a_packs_commands_run_only_once_trusted_and_ask_again_when_they_change() {
    let project = Project::new();
    add(&project, "tidy", "prompt: Tidy up\ngates: [{command: 'touch \"$HOME/ran\"'}]");
    let run = [
        "run",
        "--agent",
        "tidy",
        "--agent-cmd",
        &project.agent("echo tidy > README.md; echo done"),
    ];

    project
        .squad(["run", "--agent", "tidy", "--print-bundle", "the docs"])
        .success()
        .says("Tidy up")
        .says("the docs");
    project.squad(run).exits(1).says("$ touch \"$HOME/ran\"").says("squad pack trust tidy");
    assert!(!project.home.join("ran").exists());
    project.squad(["pack", "trust", "tidy"]).success();
    let branch = project.json(run)["branch"].as_str().unwrap().to_owned();

    assert!(project.home.join("ran").exists());
    assert_eq!(project.git(["show", &format!("{branch}:README.md")]), "tidy");
    add(&project, "tidy", "prompt: Tidy up\ngates: [{command: ls}]");
    project.squad(run).exits(1).says("not trusted");
}

#[test]
fn a_new_pack_runs_read_only_on_uncommitted_work() {
    let project = Project::new();
    project.squad(["pack", "new", "todo"]).success();
    project.squad(["pack", "new", "todo"]).exits(1).says("exists already");
    project.write("README.md", "edited\n");
    let agent = replying(&project, "Two stale comments.");

    let args = [
        "run",
        "--agent",
        "todo",
        "--mode",
        "readonly",
        "--var",
        "SCOPE=src",
        "--agent-cmd",
        &agent,
    ];
    project.squad(args).success().says("Two stale comments.");

    assert!(prompt(&project, "todo").contains("TODO in src"));
    assert_eq!(project.git(["branch", "--format=%(refname:short)"]), "main");
}

#[test]
fn a_pack_joins_the_team_and_remembers() {
    let project = Project::with_team();
    project.squad(["pack", "join", "prose", "--name", "Editor"]).success().says("Editor joined");
    project.squad(["learn", "--by", "editor", "The README uses British spelling."]).success();

    project
        .squad(["brief", "editor", "Tighten the README"])
        .success()
        .says("busy reader")
        .says("British spelling");
    project.squad(["pack", "join", "rust-quality"]).exits(1).says("several agents");
}

#[test]
fn a_stage_that_edits_nothing_still_has_its_gates_checked() {
    let project = Project::new();
    let manifest =
        "stages: [{name: look, prompt: x, mode: readonly}]\ngates: [{after: look, command: make}]";
    add(&project, "audit", manifest);
    let planned = plan(&project, "audit", Mode::Edit, &[]).unwrap();
    assert_eq!(shape(&planned), ["look <", "look-gates < look"]);
    assert_eq!(planned.plan.steps[1].gates, [Gate::Command("make".into())]);
}

#[test]
fn the_teams_own_failing_gate_stops_the_quality_pack_before_any_agent() {
    let project = Project::new();
    project.write("go.mod", "module x");
    project.write(".squad/config.json", r#"{"gates": ["test -f built"]}"#);
    project.commit();
    project.squad(["run", "--agent", "review", "--print-bundle"]).success().says("$ test -f built");
    let agent = replying(&project, "done");
    project
        .squad(["run", "--agent", "quality", "--var", "LANGUAGE=python", "--agent-cmd", &agent])
        .exits(1)
        .says("test -f built");
    assert!(!project.home.join("prompt-review").exists());
}

#[test]
fn a_pack_past_a_limit_is_refused() {
    let project = Project::new();
    project.write(".squad/packs/big/part.md", "x".repeat(1 << 20));
    project.write(".squad/packs/big/more.md", "x".repeat(1 << 20));
    let stages = |count: usize, rest: &str| {
        (0..count)
            .fold("stages:".to_owned(), |yaml, at| format!("{yaml}\n- {{name: s{at}, {rest}}}"))
    };
    for (manifest, cause) in [
        ("prompt: x\nreferences: [part.md, more.md]".to_owned(), "limit of 2 MiB"),
        (stages(70, "prompt: x, references: [part.md, ./part.md]"), "more than 64 MiB"),
        (stages(1_001, "prompt: x"), "at most 1000"),
    ] {
        add(&project, "big", &manifest);
        let error = plan(&project, "big", Mode::Edit, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
