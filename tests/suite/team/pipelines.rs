use squad::team::preset::BUILT_IN;

use crate::support::{Outcome, Project};

/// Approves every checkpoint, and returns how many there were.
fn finish(project: &Project, mut outcome: Outcome) -> usize {
    let mut checkpoints = 0;
    while outcome.code == Some(3) && checkpoints < 5 {
        checkpoints += 1;
        project.squad(["status"]).success().says("squad approve");
        outcome = project.squad(["--json", "approve"]);
    }
    assert_eq!(outcome.success().json()["status"], "done");
    checkpoints
}

#[test]
fn every_preset_runs_to_its_end() {
    for (preset, checkpoints) in BUILT_IN.iter().zip([0, 1, 0, 1, 1]) {
        let project = Project::new();
        project.squad(["init", "--preset", preset.name]).success();
        assert!(super::agents(&project).len() >= 3);
        let agent = project.agent(
            "cat > /dev/null
             put() { mkdir -p $1; echo text > $1/$2.md; }
             case $SQUAD_STEP in
               spec) for file in proposal design tasks; do put openspec/changes/try-it $file; done ;;
               remedy) put incidents try-it ;;
               fundamentals | quant | macro | thesis) put analysis/try-it $SQUAD_STEP ;;
               build | code | backend | frontend) put src $SQUAD_STEP ;;
             esac
             echo 'VERDICT: PASS'",
        );
        let run = project.squad([
            "--json",
            "run",
            "--pipeline",
            preset.pipeline_name,
            "--agent-cmd",
            &agent,
            "Try it",
        ]);
        assert_eq!(finish(&project, run), checkpoints, "{}", preset.name);
    }
}

#[test]
fn a_built_in_pipeline_names_the_preset_that_brings_its_members() {
    let project = Project::with_team();
    project.squad(["pipeline", "show", "fix-loop"]).exits(1).says("squad preset apply fix-loop");
    assert_eq!(
        project.json(["preset", "apply", "fix-loop"])["members"].as_array().unwrap().len(),
        4
    );
    project.squad(["pipeline", "show", "fix-loop"]).success().says("a rejection goes back to fix");
    project.squad(["preset", "apply", "fix-loop"]).success().says("already");
}

#[test]
fn check_reports_every_broken_pipeline() {
    let project = Project::with_team();
    project.write(".squad/pipelines/a.yml", "steps:\n  - {id: a, member: tetser, task: x}\n");
    project.write(".squad/pipelines/b.yaml", "steps: [\n");
    let checked = project.squad(["pipeline", "check"]).exits(1);
    checked
        .says(".squad/pipelines/a.yml:2:21")
        .says(".squad/pipelines/b.yaml")
        .says("ok       feature");
    project.squad(["pipeline", "list"]).success().says("invalid");
}

#[test]
fn the_manuals_example_is_a_valid_pipeline() {
    let page = include_str!("../../../book/src/pipelines.md");
    let example = page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    let project = Project::with_team();
    project.write(".squad/pipelines/endpoint.yaml", example);
    let run =
        ["run", "--pipeline", "endpoint", "--param", "service=billing", "--prompt-only", "Refund"];
    project.squad(run).success().says("In billing, build the endpoint for: Refund");
}

#[test]
fn a_pipeline_that_uses_the_goal_needs_one() {
    let project = Project::with_team();
    let run = ["run", "--dry-run", "--pipeline"];
    project
        .squad(run.iter().chain(&["feature"]))
        .exits(1)
        .says("feature.yaml:")
        .says("needs a goal");
    project.write("tidy.yaml", "steps: [{id: tidy, member: lead, task: Tidy up}]");
    project.squad(run.iter().chain(&["tidy.yaml"])).success();
}

#[test]
fn a_saved_preset_with_no_description_is_listed_by_its_members() {
    let project = Project::with_team();
    project.squad(["preset", "save", "mine"]).success();
    project.squad(["preset", "list"]).success().says("Lead, Developer");
}

#[test]
fn a_folder_with_a_presets_name_is_not_passed_over_in_silence() {
    let project = Project::new();
    project.write("fix-loop/agents/poet/AGENTS.md", "Write verse.");
    project.squad(["preset", "show", "fix-loop"]).success().says("write ./fix-loop");
    project.squad(["preset", "apply", "./fix-loop"]).success();
    assert_eq!(super::agents(&project), ["poet"]);
    assert!(!project.squad(["status"]).stdout.contains("squad init"));
}
