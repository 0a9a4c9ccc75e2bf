//! Gates, `setup` and read-only steps.

use super::*;

fn with_config(config: Value) -> Project {
    let project = project();
    project.write(".squad/config.json", config.to_string());
    project.commit();
    project
}

#[test]
fn a_gates_output_goes_back_to_the_member_and_its_files_do_not_land() {
    let project = project();
    let steps = json!([{"id": "fix", "gates": ["touch litter; test -f fixed || { echo NEEDS-$((6*7)); exit 1; }"]}]);
    let run = project
        .squad(pipeline(&project, steps, "if grep -q NEEDS-42; then touch fixed; fi"))
        .success()
        .json();
    assert_eq!(
        (code_changes(&project, &run), &run["steps"][0]["turns"]),
        (vec!["fixed".into()], &json!(2))
    );
}

#[test]
fn a_gate_that_never_passes_keeps_or_reverts_the_work() {
    let project = project();
    for (on_failure, kept) in [("stop", vec!["draft", "good"]), ("revert", vec!["good"])] {
        let steps = json!([{"id": "good"}, {"id": "draft", "needs": ["good"], "gates": ["false"], "on_failure": on_failure}]);
        let run = project.squad(pipeline(&project, steps, "touch $SQUAD_STEP")).exits(1).json();
        assert_eq!(code_changes(&project, &run), kept);
        assert_eq!(run["steps"][1]["turns"], 3);
    }
}

#[test]
fn a_project_gate_that_was_failing_already_costs_no_fix_round() {
    let project = with_config(json!({"gates": ["false"]}));
    let run =
        one_step(&project, "touch code", &[]).success().says("was failing before this run").json();
    assert_eq!(run["steps"][0]["turns"], 1);
    one_step(&project, "touch code", &["--fix-failing-gates"]).exits(1);
}

#[test]
fn a_project_gate_that_the_agent_broke_or_that_cannot_run_fails_the_run() {
    let project = with_config(json!({"gates": ["test -f README.md"]}));
    one_step(&project, "rm -f README.md; echo {} > .squad/config.json", &["--allow-team-edits"])
        .exits(1)
        .says("test -f README.md");
    one_step(&project, "true", &["--config", "gates=no-such-tool"]).exits(1).says("code 127");
}

#[test]
fn setup_runs_once_for_a_chain_of_steps_and_its_files_stay_out() {
    let project = with_config(
        json!({"setup": "mkdir deps; touch deps/a; echo x >> $HOME/setups", "gates": ["test -f deps/a"]}),
    );
    let steps = json!([{"id": "a"}, {"id": "b", "needs": ["a"]}]);
    let run = project
        .squad(pipeline(&project, steps, "test -f deps/a; touch $SQUAD_STEP"))
        .success()
        .json();
    assert_eq!(
        (code_changes(&project, &run), noted(&project, "setups")),
        (vec!["a".into(), "b".into()], "x\n".into())
    );
    one_step(&project, "true", &["--config", "setup=echo no registry; false"])
        .exits(1)
        .says("no registry");
}

#[test]
fn a_read_only_step_that_changes_a_file_fails_and_lands_nothing() {
    let project = project();
    let steps = json!([{"id": "look", "read_only": true}]);
    let run = project
        .squad(pipeline(&project, steps.clone(), "touch stray"))
        .exits(1)
        .says("read-only, and changed stray")
        .json();
    assert!(code_changes(&project, &run).is_empty());
    project
        .squad(pipeline(&project, steps, "squad learn --by backend 'Reading is enough.'"))
        .success();
}

#[test]
fn a_file_gate_says_what_it_missed() {
    let project = project();
    let steps =
        json!([{"id": "spec", "gates": [{"file": "specs/*.md", "contains": ["## Scope"]}]}]);
    let script = "mkdir -p specs; if grep -q 'did not find'; then echo '## SCOPE'; fi > specs/a.md";
    assert_eq!(
        project.squad(pipeline(&project, steps, script)).success().json()["steps"][0]["turns"],
        2
    );
}

#[test]
fn a_file_that_passes_its_gate_and_cannot_land_is_named() {
    let project = project();
    project.write(".git/info/exclude", "*.pdf\n");
    let steps = json!([{"id": "print", "gates": [{"file": "*.pdf"}]}]);
    project.squad(pipeline(&project, steps, "touch a.pdf")).success().says("Git ignores a.pdf");
}

#[test]
fn prose_is_judged_and_a_judge_with_no_verdict_is_a_failure() {
    let project = project();
    let steps = json!([{"id": "spec", "gates": [{"judge": "It names a price"}]}]);
    let script = "case $(cat) in
        'You judge'*) if test -f price; then echo VERDICT: PASS; else echo No price. ; echo VERDICT: FAIL; fi;;
        *'No price.'*) touch price;;
        esac";
    let run = project.squad(pipeline(&project, steps.clone(), script)).success().json();
    assert_eq!(code_changes(&project, &run), ["price"]);
    project
        .squad(pipeline(&project, steps, "echo Looks fine"))
        .exits(1)
        .says("the judge gave no verdict");
}

#[test]
fn a_project_gate_that_could_never_start_uses_one_attempt() {
    let project = with_config(json!({"gates": ["no-such-tool"]}));
    one_step(&project, "echo x >> $HOME/turns", &[]).exits(1).says("on the base commit either");
    assert_eq!(noted(&project, "turns"), "x\n");
}
