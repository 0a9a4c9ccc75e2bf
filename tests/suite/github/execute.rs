//! From an issue to a pull request.

use super::*;
use crate::support::wait_for;

#[test]
fn an_issue_becomes_a_pull_request_from_the_fresh_default_branch() {
    let github = github();
    let colleague = github.clone_as("colleague");
    colleague.write(".squad/config.json", r#"{"gates": ["test -e work.txt"]}"#);
    colleague.write(".squad/agents/bo/charter.md", "# Bo\n\nThe charter on the remote.\n");
    colleague.commit();
    colleague.git(["push", "-q"]);
    let project = &github.project;
    project.write("README.md", "Half-finished work of the user's\n");
    let checkout = || {
        ["status --short", "worktree list", "for-each-ref refs/heads"]
            .map(|it| project.git(it.split(' ')))
    };
    let before = checkout();

    let issue = github.assigned("Add refunds");
    let script =
        format!("{WORKER}; squad decide --by bo --title 'Refunds are in cents' 'Never floats.'");
    github.execute(&script, &[]).success().says("#1 opened: https://github.test/o/r/pull/2");

    assert!(github.briefs().contains("The charter on the remote."));
    assert_eq!(
        github.remote().git(["rev-parse", "squad/issue-1~1"]),
        colleague.git(["rev-parse", "HEAD"])
    );
    let changed = github.remote().git(["diff", "--name-only", "main", "squad/issue-1"]);
    assert!(
        changed.contains("work.txt") && changed.contains(".squad/decisions/inbox/"),
        "{changed}"
    );
    let body = github.world().issues[&2].body.clone();
    for part in
        ["Closes #1", "It is done.", "test -e work.txt: passed", "Cost", "Refunds are in cents"]
    {
        assert!(body.contains(part), "{part} is not in {body}");
    }
    assert_eq!(github.world().issues[&issue].assignees, [OWNER]);
    assert_eq!((checkout(), github.claims()), (before, String::new()));

    github.world().exchanges.clear();
    github.execute(WORKER, &[]).success();
    assert!(github.world().writes().is_empty());
}

#[test]
fn after_two_failures_it_waits_until_the_label_is_given_again() {
    let github = github();
    let issue = github.assigned("A");
    github.execute("echo 'out of ideas' >&2; exit 1", &[]).exits(1).says("#1 failed");
    github.execute("echo 'Nothing needs doing.'", &[]).exits(1).says("changed no file");
    assert_eq!(github.world().comments_with(issue, "waits for a person").len(), 1);
    assert!(github.world().issues[&issue].assignees.is_empty());

    github.execute(WORKER, &[]).success().says("two runs failed");
    assert!(github.world().pulls().is_empty());
    github.world().relabel(issue, "maintainer");
    github.execute(WORKER, &[]).success().says("#1 opened");
}

#[test]
fn after_a_pull_request_is_closed_it_waits_and_then_leaves_that_branch_alone() {
    let github = github();
    let (issue, pull) = github.delivered();
    let first = github.remote().git(["rev-parse", "squad/issue-1"]);
    github.world().close(pull);
    github.execute(WORKER, &[]).success().says("pull request #2 was closed");
    github.world().relabel(issue, OWNER);
    github.execute(WORKER, &[]).success();
    assert_eq!(github.world().pull(3).branch, "squad/issue-1-2");
    assert_eq!(github.remote().git(["rev-parse", "squad/issue-1"]), first);
}

#[test]
fn work_that_was_pushed_is_delivered_without_a_second_run() {
    use crate::support::github::Fault;
    let github = github();
    github.assigned("A");
    github.world().saboteur =
        Box::new(|line| (line == "POST /repos/o/r/pulls").then(|| Fault::Refuse(500, Vec::new())));
    github.execute(WORKER, &[]).exits(1);
    github.briefs();
    github.world().saboteur = Box::new(|_| None);
    github.execute(WORKER, &[]).success().says("#1 opened");
    assert!(github.world().issues[&2].body.contains("It is done."));
    assert_eq!(github.briefs(), "");
}

#[test]
fn closing_an_issue_stops_the_work_on_it() {
    let github = github();
    let issue = github.assigned("A");
    let agent = github.project.agent(SLOW_WORKER);
    let watcher = Running::start(
        &github.project,
        &["--interval", "200ms", "--execute", "--agent-cmd", &agent],
    );
    wait_for("the agent", || github.has_started());
    assert!(github.claims().contains("refs/squad/claims/issue-1"));
    github.world().close(issue);
    wait_for("the stop", || !github.world().comments_with(issue, "it was closed").is_empty());
    watcher.terminate().success();
    assert!(github.world().pulls().is_empty());
}

#[test]
fn a_run_that_takes_too_long_fails() {
    let github = github();
    github.assigned("A");
    github.execute(SLOW_WORKER, &["--timeout", "1s"]).exits(1).says("it took more than 1s");
}

#[test]
fn the_limits_count_what_other_machines_did() {
    let github = github();
    let [_, _, urgent] = ["A", "B", "C"].map(|title| github.assigned(title));
    github.world().label(urgent, OWNER, "priority:p0");
    github
        .execute(WORKER, &["--max-open", "1", "--max-concurrent", "3"])
        .success()
        .says("watch.maxOpen");
    assert_eq!(github.world().pull(4).branch, "squad/issue-3");

    let other = github.clone_as("other");
    let agent = other.agent(WORKER);
    let run = |flags: &[&str]| {
        other.squad([&["watch", "--once", "--execute", "--agent-cmd", &agent], flags].concat())
    };
    run(&["--daily-runs", "2"]).success().says("2 runs today is the limit");
    let record = &mut github.world().issue(urgent).comments[0].text.clone();
    github.world().issue(urgent).comments[0].text =
        record.replace(r#""cost":0.0"#, r#""cost":3.5"#);
    run(&["--daily-cost", "3"]).success().says("$3.50 today is the limit");
    let hour = jiff::ZonedDateTime::now().hour();
    let hours = format!("{}-{}", (hour + 23) % 24, (hour + 22) % 24);
    run(&["--quiet-hours", &hours]).success().says("quiet hours");
    assert_eq!(github.world().pulls().len(), 2);
}

#[test]
fn a_team_that_is_not_on_the_default_branch_costs_no_attempt() {
    let github = GitHub::new(&Project::new().with_env("SQUAD_WATCH_UNCONFINED_GATES", "true"));
    github.project.write(".squad/team.md", ROSTER);
    let issue = github.assigned("A");
    github.execute(WORKER, &[]).exits(1).says("commit .squad and push it");
    assert!(github.world().issues[&issue].comments.is_empty());
}

#[test]
fn pending_entries_bring_one_pull_request_from_the_scribe() {
    let project = team();
    for title in ["Use cents", "Use UTC"] {
        project.squad(["decide", "--by", "bo", "--title", title, "Always."]).success();
    }
    project.commit();
    let github = GitHub::new(&project);
    let round = |after: &str| {
        drop(github.execute(WORKER, &["--config", &format!("watch.scribeAfter={after}")]).success())
    };
    round("3");
    assert!(github.world().pulls().is_empty());
    round("2");
    round("2");
    let branch = github.world().pull(1).branch.clone();
    assert!(
        github.remote().git(["show", &format!("{branch}:.squad/decisions.md")]).contains("Use UTC")
    );
    assert!(!github.remote().git(["ls-tree", "-r", &branch]).contains("inbox/"));
    github.world().close(1);
    round("2");
    assert_eq!(github.world().pulls(), [1]);
    assert_eq!(project.git(["status", "--short"]), "");
}

#[test]
fn runs_on_several_machines_are_given_no_more_than_the_day_has_left() {
    let github = github();
    let [_, second, _] = ["A", "B", "C"].map(|title| github.assigned(title));
    let slow = github.project.agent(SLOW_WORKER);
    let capped = ["--execute", "--daily-cost", "10", "--config", "maxCost=7", "--agent-cmd", &slow];
    let _first = Running::start(&github.project, &capped);
    wait_for("the agent", || github.has_started());
    let _second = Running::start(&github.clone_as("other"), &capped);
    wait_for("the second run", || !github.world().issues[&second].assignees.is_empty());
    assert_eq!(github.world().comments_with(second, r#""cap":3.0"#).len(), 1);
    github.execute(WORKER, &["--daily-cost", "10"]).success().says("with $10.00 set aside");
}

#[test]
fn a_run_is_stopped_once_it_has_spent_what_the_day_had_left() {
    let github = github();
    github.assigned("A");
    let script = github.project.home.join("mock.yaml");
    github.project.write(&script, "'*': [{write: {a: x}, cost: 4, wait: 10m}]");
    let flags = ["--execute", "--daily-cost", "3", "--mock-script", script.to_str().unwrap()];
    github.watch(&flags).exits(1).says("it spent $4.00, and maxCost and watch.dailyCost allowed");
    github.watch(&flags).success().says("$4.00 today is the limit");
}
