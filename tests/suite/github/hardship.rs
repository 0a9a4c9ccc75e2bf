//! `--execute` from a clone that is in an awkward state.

use super::*;

fn execute_in(project: &Project) -> Outcome {
    project.squad(["watch", "--once", "--execute", "--agent-cmd", &project.agent(WORKER)])
}

#[test]
fn a_shallow_clone_in_the_middle_of_a_rebase_and_its_linked_worktree_deliver() {
    let github = github();
    let url = format!("file://{}", github.remote().root.display());
    let clone = github.project.in_folder(github.project.home.join("shallow é"));
    clone.git(["clone", "-q", "--depth", "1", &url, "."]);
    clone.git(["worktree", "add", "-q", "--detach", "../linked"]);
    clone.commit();
    Outcome::of(clone.command("git").args(["rebase", "--exec", "false", "HEAD~1"])).exits(1);
    let before = clone.git(["status"]);
    for project in [&clone, &clone.in_folder("../linked")] {
        let issue = github.assigned("A");
        execute_in(project).success().says(&format!("#{issue} opened"));
    }
    assert_eq!(clone.git(["status"]), before);
}

#[test]
fn with_no_git_identity_no_agent_is_paid_and_no_attempt_is_counted() {
    let github = github();
    let issue = github.assigned("A");
    github.project.write(github.project.home.join(".gitconfig"), "[user]\nuseConfigOnly = true\n");
    execute_in(&github.project).exits(1).says("user.name");
    assert_eq!((github.briefs(), github.claims()), (String::new(), String::new()));
    assert!(github.world().issues[&issue].comments.is_empty());
}

#[test]
fn a_remote_that_refuses_claims_says_why_and_costs_no_attempt() {
    let github = github();
    let issue = github.assigned("A");
    github.remote().git(["config", "receive.hideRefs", "refs/squad"]);
    execute_in(&github.project).exits(1).says("hidden ref");
    assert!(github.world().issues[&issue].comments.is_empty());
}
