//! Rate limits, faults, tokens and hosts.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use super::*;
use crate::support::github::Fault;

#[test]
fn an_idle_round_is_free_and_still_sees_a_page_after_a_full_one() {
    let github = github();
    for _ in 0..200 {
        github.assigned("Old");
    }
    for _ in 0..3 {
        github.watch(&[]).success();
    }
    github.world().exchanges.clear();
    github.watch(&[]).success().says("Assigned 200");
    assert_eq!(github.world().charged(), [""; 0]);

    github.world().open(OWNER, "New", "", &["squad"]);
    github.watch(&[]).success().says("#201 triaged");
}

#[test]
fn an_idle_round_with_execute_is_free_too() {
    let github = github();
    github.delivered();
    let edited = github.assigned("Edited");
    github.world().edit(edited, "stranger", "Changed");
    github.execute(WORKER, &[]).success();
    github.world().exchanges.clear();
    github.execute(WORKER, &[]).success();
    assert_eq!(github.world().charged(), [""; 0]);
}

#[test]
fn a_write_happens_once_however_its_first_try_fails() {
    let faults: [fn() -> Fault; 3] =
        [|| Fault::FailAfter, || Fault::BreakAfter, || Fault::Refuse(503, Vec::new())];
    for fault in faults {
        let github = github();
        let issue = github.world().open(OWNER, "A", "", &["squad"]);
        let mut seen = HashSet::new();
        github.world().saboteur = Box::new(move |line| seen.insert(line.to_owned()).then(fault));
        github.watch(&[]).success();
        let world = github.world();
        assert_eq!(
            (world.issues[&issue].labels.len(), world.issues[&issue].comments.len()),
            (2, 1)
        );
        assert!(world.writes().iter().all(|write| !write.line.starts_with("DELETE")));
    }
}

#[test]
fn it_sends_nothing_until_a_rate_limit_has_passed() {
    let limits: [fn() -> Fault; 2] = [
        || Fault::Refuse(429, vec![("Retry-After", "1".into())]),
        || {
            let reset = (Timestamp::now().as_second() + 1).to_string();
            Fault::Refuse(
                403,
                vec![("X-RateLimit-Remaining", "0".into()), ("X-RateLimit-Reset", reset)],
            )
        },
    ];
    for limit in limits {
        let github = github();
        let issue = github.world().open(OWNER, "A", "", &["squad"]);
        let mut limit = Some(limit);
        github.world().saboteur = Box::new(move |line| {
            limit.take_if(|_| line.ends_with("1/comments")).map(|limit| limit())
        });
        github.watch(&[]).success().says("for GitHub's rate limit");
        let world = github.world();
        let refused = world.exchanges.iter().position(|it| matches!(it.status, 403 | 429)).unwrap();
        assert!(
            world.exchanges[refused + 1].at - world.exchanges[refused].at >= Duration::from_secs(1)
        );
        assert_eq!(world.issues[&issue].comments.len(), 1);
    }
}

#[test]
fn writes_are_a_pause_apart() {
    let github = github();
    github.watch(&["--config", "github.pause=200ms"]).success();
    let world = github.world();
    let writes = world.writes();
    assert_eq!(writes.len(), 5);
    assert!(writes.windows(2).all(|pair| pair[1].at - pair[0].at >= Duration::from_millis(200)));
}

#[test]
fn a_bad_token_ends_even_a_watcher_that_is_running() {
    let github = github();
    let project = github.project.with_env("GH_TOKEN", "an-expired-token");
    let outcome = project.squad(["watch"]).exits(1).says("rejected the token from GH_TOKEN");
    assert!(!outcome.stderr.contains("an-expired-token"));
    assert_eq!(github.world().exchanges.len(), 1);

    let watcher = Running::start(&github.project, &["--interval", "100ms"]);
    crate::support::wait_for("a round", || !github.world().labels.is_empty());
    github.world().saboteur = Box::new(|_| Some(Fault::Refuse(401, Vec::new())));
    watcher.outcome().exits(1).says("rejected the token");
}

#[test]
fn a_watcher_outlasts_an_outage() {
    let github = github();
    let watcher = Running::start(&github.project, &["--interval", "100ms"]);
    crate::support::wait_for("a round", || !github.world().labels.is_empty());
    github.world().saboteur = Box::new(|_| Some(Fault::Refuse(500, Vec::new())));
    crate::support::wait_for("a fault", || watcher.said().contains("GitHub answered 500"));
    let issue = github.world().open(OWNER, "A", "", &["squad"]);
    github.world().saboteur = Box::new(|_| None);
    crate::support::wait_for("triage", || github.world().issues[&issue].labels.len() == 2);
    watcher.terminate().success();
}

#[test]
fn an_enterprise_server_and_an_apps_token_work() {
    let github = GitHub::under(&team(), "/api/v3");
    github.world().viewer = "squad[bot]";
    let (issue, _) = github.delivered();
    assert_eq!(github.world().issues[&issue].assignees, [OWNER]);
    github.execute(WORKER, &[]).success();
    assert_eq!(github.world().pulls().len(), 1);
}

#[test]
fn what_is_missing_is_named_with_the_next_step() {
    let github = github();
    let once = |project: Project| project.squad(["watch", "--once"]).exits(1);
    once(github.project.with_env("GH_TOKEN", "")).says("gh auth login");
    once(github.project.with_env("GITHUB_REPOSITORY", "")).says("--repo OWNER/NAME");
    github.watch(&["--repo", "o/typo"]).exits(1).says("check the repository's name");
    github.watch(&["--repo", "https://github.com/o/r"]).success();
    github.watch(&["--repo", "o/../r"]).exits(1).says("write OWNER/NAME");
    github.project.squad(["watch", "--dashboard"]).exits(1).says("needs a terminal");
    github.watch(&["--wave-dispatch"]).exits(1).says("unexpected argument");
    github.execute(WORKER, &["--quiet-hours", "night"]).exits(1).says("22:00-07:00");
}

#[test]
fn a_limit_that_graphql_reports_with_status_200_is_waited_for() {
    let github = github();
    github.assigned("A");
    let mut limit = Some(Fault::Answer(
        vec![("Retry-After", "1".into())],
        br#"{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}"#.into(),
    ));
    github.world().saboteur = Box::new(move |line| limit.take_if(|_| line.ends_with("/graphql")));
    github.execute(WORKER, &["--dry-run"]).success().says("rate limit").says("#1 started");
}

#[test]
fn an_answer_or_a_list_with_no_end_is_refused() {
    let github = github();
    let answer_issues = |fault: fn() -> Fault| {
        github.world().saboteur = Box::new(move |line| line.ends_with("/issues").then(fault));
        github.watch(&["--dry-run"]).exits(1)
    };
    answer_issues(|| Fault::Answer(Vec::new(), vec![b' '; 65 << 20])).says("limit of 64 MiB");
    // The link names another host, as it does behind a proxy, and only its query is taken.
    answer_issues(|| {
        let link = r#"<http://github.invalid/issues?after=x>; rel="next""#;
        Fault::Answer(vec![("Link", link.into())], b"[]".into())
    })
    .says("limit of 1000 pages");
}

#[test]
fn the_end_of_a_long_log_that_is_not_text_reaches_the_member() {
    let github = github();
    let (_, pull) = github.delivered();
    github.world().check_run(pull, "failure");
    let log = || [&b"noise \xff\n".repeat(400_000)[..], b"the \xff last words\n"].concat();
    github.world().saboteur =
        Box::new(move |line| line.ends_with("/log-storage").then(|| Fault::Answer(vec![], log())));
    github.execute(WORKER, &[]).success();
    assert!(github.briefs().contains("last words"));
}

#[test]
fn a_dry_run_needs_to_write_nothing_here_either() {
    let github = github();
    github.assigned("A");
    github.assigned("B");
    github.project.write(".git/squad", "A file, so that nothing can be made under it.");
    let outcome = github.execute(WORKER, &["--dry-run", "--sentinel-file", "on"]).success();
    assert!(!outcome.says("#1 started").stderr.contains("#2 started"), "one runs at a time");
    assert!(!github.project.exists("on"));
}

#[test]
fn a_repository_that_has_moved_is_watched_under_its_new_name() {
    let github = github();
    let (_, pull) = github.delivered();
    github.world().check_run(pull, "failure");
    let moved = || Fault::Refuse(301, vec![("Location", "/repos/o/r".into())]);
    github.world().saboteur = Box::new(move |line| (line == "GET /repos/old/r").then(moved));
    github.execute(WORKER, &["--repo", "old/r"]).success().says("#1 revised").says("o/r: ");
}

#[test]
fn a_run_that_github_kept_from_starting_holds_none_of_the_days_money() {
    let github = github();
    github.assigned("A");
    github.world().saboteur =
        Box::new(|line| line.ends_with("/assignees").then(|| Fault::Refuse(400, Vec::new())));
    github.execute(WORKER, &["--daily-cost", "5"]).says("GitHub answered 400");
    github.world().saboteur = Box::new(|_| None);
    github.execute(WORKER, &["--daily-cost", "5"]).success();
    assert!(github.project.home.join("briefs").exists());
}
