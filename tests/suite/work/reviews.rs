//! Review loops and checkpoints.

use super::*;

fn reviewed() -> Value {
    json!([{"id": "build"}, {"id": "review", "member": "reviewer", "needs": ["build"], "on_reject": "build"}])
}

const REJECTS_ONCE: &str =
    "if [ $SQUAD_STEP = build ]; then cat > $HOME/build; echo $SQUAD_MEMBER >> authors
    elif cat > $HOME/review; [ $(wc -l < authors) = 1 ]; then echo Too terse.; echo VERDICT: FAIL
    else echo VERDICT: PASS; fi";

#[test]
fn rejected_work_is_revised_by_another_member_who_sees_why() {
    let project = project();
    let run = project
        .squad(pipeline(&project, reviewed(), REJECTS_ONCE))
        .success()
        .says("backend is locked out")
        .json();
    let authors = delivered(&project, &run, "authors");
    assert!(["backend\nfrontend", "backend\nlead"].contains(&authors.as_str()), "{authors}");
    assert!(noted(&project, "build").contains("Too terse."));
    assert!(noted(&project, "review").contains("+backend"), "the reviewer sees the diff");
}

#[test]
fn without_lockout_the_author_revises() {
    let project = project().with_env("SQUAD_LOCKOUT", "false");
    let run = project.squad(pipeline(&project, reviewed(), REJECTS_ONCE)).success().json();
    assert_eq!(delivered(&project, &run, "authors"), "backend\nbackend");
}

#[test]
fn the_loop_ends_at_its_limit() {
    let project = project();
    let run = project
        .squad(pipeline(&project, reviewed(), "echo VERDICT: FAIL"))
        .exits(1)
        .says("rejected the work 3 times")
        .json();
    assert_eq!(run["steps"][0]["turns"], 3);
}

#[test]
fn a_review_with_no_verdict_is_asked_once_more_and_then_fails() {
    let project = project();
    let run = project
        .squad(pipeline(&project, reviewed(), "echo It is not approved yet"))
        .exits(1)
        .says("no verdict")
        .json();
    assert_eq!(run["steps"][1]["turns"], 2);
}

#[test]
fn a_reviewer_can_name_the_steps_to_revise() {
    let project = project();
    let steps = json!([{"id": "api"}, {"id": "ui"}, {"id": "review", "member": "reviewer", "needs": ["api", "ui"], "on_reject": ["api", "ui"]}]);
    let script = "if [ $SQUAD_STEP != review ]; then echo x >> $SQUAD_STEP
        elif [ $(wc -l < ui) = 1 ]; then echo REVISE: ui; echo VERDICT: FAIL; else echo VERDICT: PASS; fi";
    let run = project.squad(pipeline(&project, steps, script)).success().json();
    assert_eq!([delivered(&project, &run, "api"), delivered(&project, &run, "ui")], ["x", "x\nx"]);
}

fn with_checkpoint(project: &Project, script: &str) -> Value {
    let steps = json!([{"id": "spec", "checkpoint": true}, {"id": "build", "needs": ["spec"]}]);
    project.squad(pipeline(project, steps, script)).exits(3).json()
}

#[test]
fn a_checkpoint_waits_through_a_rejection_until_it_is_approved() {
    let project = project();
    let run = with_checkpoint(&project, "cat > $HOME/$SQUAD_STEP; echo x >> $SQUAD_STEP");
    project.squad(["resume"]).exits(3);
    project.squad(["reject", "--reason", "Cover refunds"]).exits(3);
    assert!(noted(&project, "spec").contains("Cover refunds"));
    assert_eq!(code_changes(&project, &run), ["spec"]);

    project.squad(["approve"]).success();
    assert_eq!(
        [delivered(&project, &run, "spec"), delivered(&project, &run, "build")],
        ["x\nx", "x"]
    );
    project.squad(["report"]).says("approved by Test").says("```mermaid");
    project.squad(["approve"]).exits(1).says("nothing waits");
}

#[test]
fn a_persons_commit_at_a_checkpoint_is_built_on() {
    let project = project();
    let run = with_checkpoint(&project, "echo x >> lines");
    project.git(["checkout", "-q", branch(&run)]);
    project.write("lines", "by hand\n");
    project.commit();
    project.squad(["approve"]).exits(1).says("is checked out in");
    project.git(["checkout", "-q", "main"]);
    project.squad(["resume"]).success();
    assert_eq!(delivered(&project, &run, "lines"), "by hand\nx");
}

#[test]
fn a_member_cannot_approve_a_checkpoint() {
    let project = project();
    with_checkpoint(&project, "true");
    one_step(&project, "squad approve 2> $HOME/answer || true", &[]).success();
    assert!(noted(&project, "answer").contains("inside a run cannot"));
}

#[test]
fn a_checkpoint_with_no_agent_needs_no_verdict_and_sends_work_back_where_it_says() {
    let project = project();
    let steps = "steps:
  - {id: draft, agent: backend}
  - {id: polish, agent: frontend}
  - {id: look, type: checkpoint, on_reject: draft}";
    project.write("flow.yaml", steps);
    let agent = project.agent("echo $SQUAD_STEP >> $HOME/turns");
    project.squad(["run", "--pipeline", "flow.yaml", "--agent-cmd", &agent, "Go"]).exits(3);
    project.squad(["reject", "--reason", "Again"]).exits(3);
    assert_eq!(noted(&project, "turns"), "draft\npolish\ndraft\npolish\n");
    project.squad(["approve"]).success();
}
