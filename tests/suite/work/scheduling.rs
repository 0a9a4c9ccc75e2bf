//! Parallel steps, conflicts, caps and a provider's faults.

use super::*;

/// Ends only once both `a` and `b` have started.
const MEET: &str = "touch $HOME/$SQUAD_STEP.started; until [ -f $HOME/a.started -a -f $HOME/b.started ]; do sleep 0.02; done";

#[test]
fn steps_run_side_by_side_and_the_next_sees_their_files_replies_and_decisions() {
    let project = project();
    let steps = json!([{"id": "a"}, {"id": "b"}, {"id": "join", "needs": ["a", "b"]}]);
    let script = format!(
        "{MEET}; cat > $HOME/prompt; touch $SQUAD_STEP; echo Reply of $SQUAD_STEP.; ls > $HOME/files
        squad decide --by backend --title \"Rule $SQUAD_STEP\" \"Chosen in $SQUAD_STEP.\""
    );
    project.squad(pipeline(&project, steps, &script)).success();
    let prompt = noted(&project, "prompt");
    assert!(
        ["Reply of a.", "Reply of b.", "Chosen in a.", "Chosen in b."]
            .iter()
            .all(|text| prompt.contains(text)),
        "{prompt}"
    );
    assert_eq!(noted(&project, "files"), "README.md\na\nb\njoin\n");
}

#[test]
fn jobs_limits_how_many_run_at_once() {
    let project = project().with_env("SQUAD_JOBS", "1");
    let script = "mkdir $HOME/busy; sleep 0.1; rm -r $HOME/busy";
    let run = project
        .squad(pipeline(&project, json!([{"id": "a"}, {"id": "b"}, {"id": "c"}]), script))
        .success()
        .json();
    assert_eq!(run["status"], "done");
}

#[test]
fn a_conflict_goes_back_to_a_member() {
    let project = project();
    let script = format!(
        "{MEET}; if grep -q 'conflict marker'; then grep '^[ab]$' same | sort > $HOME/both; cp $HOME/both same; else echo $SQUAD_STEP > same; fi"
    );
    let run = project
        .squad(pipeline(&project, json!([{"id": "a"}, {"id": "b"}]), &script))
        .success()
        .json();
    assert_eq!(delivered(&project, &run, "same"), "a\nb");
}

#[test]
fn conflict_markers_never_land() {
    let project = project();
    let script = format!("{MEET}; test -f same || echo $SQUAD_STEP > same");
    let run = project
        .squad(pipeline(&project, json!([{"id": "a"}, {"id": "b"}]), &script))
        .exits(1)
        .says("conflicts")
        .json();
    assert_eq!(delivered(&project, &run, "same").len(), 1);
}

#[test]
fn a_failed_step_can_be_skipped_and_a_done_one_run_again() {
    let project = project();
    let steps =
        json!([{"id": "a"}, {"id": "broken", "needs": ["a"]}, {"id": "c", "needs": ["broken"]}]);
    let run = project
        .squad(pipeline(&project, steps, "[ $SQUAD_STEP != broken ]; echo x >> $SQUAD_STEP"))
        .exits(1)
        .json();
    project.squad(["skip", "broken"]).success();
    project.squad(["rerun", "a"]).success();
    assert_eq!([delivered(&project, &run, "a"), delivered(&project, &run, "c")], ["x\nx", "x\nx"]);
}

fn mocked(project: &Project, script: &str, flags: &[&str]) -> Outcome {
    let mut words =
        pipeline(project, json!([{"id": "a", "attempts": 1}, {"id": "b", "needs": ["a"]}]), "");
    let path = project.home.join("mock.yaml");
    std::fs::write(&path, script).unwrap();
    words.splice(4..6, ["--mock-script".to_owned(), path.to_str().unwrap().to_owned()]);
    project
        .with_env("SQUAD_RETRY_PAUSE", "1ms")
        .squad(words.iter().map(String::as_str).chain(flags.iter().copied()))
}

#[test]
fn a_providers_fault_is_retried_without_using_an_attempt_and_named_as_the_providers() {
    let project = project();
    let run = mocked(&project, "a: [{outcome: retry}, {outcome: rate-limit}, {say: Done}]", &[])
        .success()
        .json();
    assert_eq!((&run["steps"][0]["turns"], &run["mock"]), (&json!(3), &json!(true)));
    mocked(&project, "a: [{outcome: retry}]", &[]).exits(1).says("the provider failed");
}

#[test]
fn a_stalled_agent_is_restarted_and_a_slow_one_times_out() {
    let project = project();
    mocked(&project, "a: [{outcome: timeout}, {say: Done}]", &["--config", "stallAfter=500ms"])
        .success()
        .says("restarted");
    let run =
        mocked(&project, "a: [{write: {half: x}, outcome: timeout}]", &["--timeout", "200ms"])
            .exits(1)
            .says("timed out")
            .json();
    assert_eq!(code_changes(&project, &run), ["half"]);
}

#[test]
fn a_cap_stops_the_run_until_it_is_raised() {
    let project = project();
    for cap in ["--max-tokens", "--max-cost"] {
        let run = mocked(&project, "'*': [{tokens: 10, cost: 10}]", &[cap, "5"]).exits(1).json();
        assert_eq!(
            (&run["status"], &run["steps"][1]["status"]),
            (&json!("stopped"), &json!("pending"))
        );
        project.squad(["resume", cap, "100"]).success();
    }
}

#[test]
fn an_unknown_price_is_not_zero() {
    let project = project();
    one_step(&project, "true", &[]).success();
    assert_eq!(project.json(["cost"])["total"]["cost"], Value::Null);
    project.squad(["cost"]).says("unknown");
}

#[test]
fn a_cost_cap_that_cannot_count_an_agent_says_so() {
    one_step(&project(), "true", &["--max-cost", "1"]).success().says("no cost cap counts");
}

/// How many Git processes a chain of steps starts, and how many of those make a checkout.
fn git_calls(steps: usize) -> (usize, usize) {
    let project = project();
    let chain = (0..steps).map(|at| {
        json!({"id": format!("s{at}"), "needs": Vec::from_iter(at.checked_sub(1).map(|at| format!("s{at}")))})
    });
    let words = pipeline(&project, chain.collect(), "touch $SQUAD_STEP");
    project.with_env("GIT_TRACE", project.home.join("trace")).squad(words).success();
    let trace = noted(&project, "trace");
    (trace.matches("built-in: git").count(), trace.matches("built-in: git worktree add").count())
}

#[test]
fn a_chain_of_steps_has_one_checkout_and_each_step_costs_the_same() {
    let [(one, _), (two, _), (eight, checkouts)] = [1, 2, 8].map(git_calls);
    assert_eq!((eight - one, checkouts), (7 * (two - one), 1));
}
