//! A watcher that is left running: its health, its log, and the ways to stop it.

use super::*;
use crate::support::wait_for;

fn has_had_a_round(project: &Project) -> bool {
    project.squad(["watch", "--health", "--json"]).json()["watchers"][0]["rounds"].as_u64()
        > Some(0)
}

#[test]
fn an_edit_of_the_routing_takes_effect_at_once_and_the_stop_file_ends_the_watch() {
    let github = github();
    let project = &github.project;
    project.squad(["watch", "--health"]).exits(1).says("no watcher");
    let watcher = Running::start(project, &["--interval", "1h", "--log-file", "../ralph.log"]);
    wait_for("a round", || has_had_a_round(project));
    project.squad(["watch", "--health"]).success().says("triages o/r");

    let issue = github.world().open(OWNER, "The refund ledger", "", &["squad"]);
    project.write(".squad/routing.md", ROUTING.replace("Bo", "Cy"));
    wait_for("triage", || github.world().issues[&issue].labels == ["squad", "squad:cy"]);

    project.write(".squad/ralph-stop", "");
    watcher.outcome().success().says(".squad/ralph-stop exists");
    assert!(project.read("../ralph.log").contains("#1 triaged: squad:cy"));
    project.squad(["watch", "--health"]).exits(1);
}

#[test]
fn removing_the_sentinel_ends_the_watch() {
    let github = github();
    let watcher = Running::start(&github.project, &["--sentinel-file", "running"]);
    wait_for("the sentinel", || github.project.exists("running"));
    std::fs::remove_file(github.project.root.join("running")).unwrap();
    watcher.outcome().success().says("was removed");
}

#[test]
fn sigterm_ends_the_agent_and_frees_the_issue() {
    let github = github();
    let issue = github.assigned("A");
    let agent = github.project.agent(SLOW_WORKER);
    let watcher = Running::start(&github.project, &["--execute", "--agent-cmd", &agent]);
    wait_for("the agent", || github.has_started());
    watcher.terminate().success();
    assert_eq!(github.world().comments_with(issue, "the watcher was stopped").len(), 1);
    assert!(github.world().issues[&issue].assignees.is_empty());
    assert_eq!(github.claims(), "");
    assert_eq!(github.project.git(["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_claim_keeps_others_away_until_its_watcher_is_killed_and_its_lease_ends() {
    let github = github();
    github.assigned("A");
    let agent = github.project.agent(SLOW_WORKER);
    let flags = ["--execute", "--agent-cmd", &agent, "--config", "watch.lease=6s"];
    let watcher = Running::start(&github.project, &flags);
    wait_for("the agent", || github.has_started());
    let first = github.claims();
    wait_for("a renewal", || github.claims() != first);
    github.execute(WORKER, &[]).success();
    assert_eq!(github.briefs(), "");

    drop(watcher);
    github.project.write(github.project.home.join("go"), "");
    github.project.squad(["watch", "--health"]).exits(1);
    wait_for("the lease to end", || {
        github.execute(WORKER, &[]).success().stderr.contains("#1 opened")
    });
    assert!(!github.project.git(["worktree", "list"]).contains("/watchers/"));
}
