//! What a run tells the person who started it.

use serde_json::json;

use super::{one_step, pipeline, project};

#[test]
fn a_run_that_changed_nothing_offers_nothing_to_merge() {
    let project = project();
    let run = |agent| project.squad(["run", "--member", "backend", "--agent-cmd", agent, "Look"]);
    assert!(!run("true").success().says("No step changed a file").stderr.contains("git merge"));
    run("touch code").success().says("The work is on").says("git merge");
    project.squad(["clean", "--dry-run"]).success().says("Would remove 1 run: ");
    run("false").exits(1).says("No step changed a file");
    run("sh -c 'touch half; false'").exits(1).says("The work is on");
}

#[test]
fn each_of_several_final_replies_says_whose_it_is() {
    let project = project();
    let steps = json!([{"id": "api"}, {"id": "page", "member": "frontend"}]);
    let mut words = pipeline(&project, steps, "echo Built $SQUAD_STEP.");
    words.retain(|word| word != "--json");
    project
        .squad(words)
        .success()
        .says("api (backend):\nBuilt api.\n\npage (frontend):\nBuilt page.");
}

#[test]
fn unseen_files_are_named_once_and_before_the_work() {
    let project = project();
    project.write("notes.txt", "mine");
    let said = one_step(&project, "touch code", &[]).success().stderr;
    assert!(said.starts_with("warning: agents will not see"), "{said}");
    assert_eq!(said.matches("notes.txt").count(), 1, "{said}");
}

#[test]
fn a_waiting_run_stays_in_the_status_and_can_be_approved_into_the_checkout() {
    let project = project();
    let steps = json!([{"id": "build", "checkpoint": true}]);
    project.squad(pipeline(&project, steps, "touch code")).exits(3);
    one_step(&project, "touch other", &[]).success();
    project.squad(["status"]).success().says("\"The goal\" waits for approval");
    project.squad(["dashboard"]).success().says("is waiting after").says("squad approve");
    project.squad(["approve", "--merge"]).success().says("Merged into main");
    assert!(project.exists("code"));
}

#[test]
fn with_no_runs_each_command_says_so() {
    let project = project();
    project.squad(["cost"]).success().says("No agent has been called yet");
    project.squad(["clean"]).success().says("Nothing to remove");
    project.squad(["run"]).exits(1).says("say what to do");
    project.squad(["run", "--jobs", "0", "Look"]).exits(1).says("a whole number from 1");
}

#[test]
fn a_rehearsed_review_is_marked_wherever_it_is_shown() {
    let project = project();
    project.write("code.rs", "fn main() {}\n");
    project.squad(["review", "code", "--runtime", "mock"]).success();
    project.squad(["review", "list"]).success().says("PASS (mock)");
    project.squad(["review", "show"]).success().says("PASS (mock)");
}

#[test]
fn an_error_names_no_run_that_the_user_did_not() {
    let project = project();
    let run = one_step(&project, "touch code", &[]).success().json();
    let id = run["id"].as_str().unwrap();
    for command in ["stop", "approve"] {
        assert!(!project.squad([command]).exits(1).says("nothing").stderr.contains(id));
        project.squad([command, id]).exits(1).says("is done");
    }
}

#[test]
fn a_review_that_cannot_be_written_out_still_says_where_it_is_saved() {
    let project = project();
    project.write("code.rs", "fn main() {}\n");
    let review = ["review", "code", "--runtime", "mock", "--output", "code.rs/review.md"];
    project.squad(review).exits(1).says("Saved as");
    project.squad(["review", "show", "nope"]).exits(1).says("there is no review `nope`");
}

#[test]
fn a_resolution_with_no_judge_to_ask_says_how_to_get_one() {
    let project = project();
    project.write("code.rs", "fn main() {}\n");
    project.squad(["review", "code", "--agent-cmd", "echo VERDICT: FAIL"]).exits(2);
    project.write("code.rs", "fn main() { run() }\n");
    project.squad(["review", "resolve"]).exits(1).says("the judge failed").says("hint: install");
}

#[test]
fn the_status_follows_a_run_in_the_background() {
    let project = project();
    one_step(&project, "sleep 600", &["--detach"]).success();
    let running = project.squad(["status"]);
    project.squad(["stop"]).success();
    running.says("squad dashboard");
    project.squad(["status"]).says("squad resume");
}
