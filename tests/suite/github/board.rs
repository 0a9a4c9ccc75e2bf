use super::*;
use crate::support::github::World;

#[test]
fn a_pull_request_is_ready_only_if_its_checks_ran_and_passed() {
    type Change = fn(&mut World, u64);
    let cases: [(&str, Change); 11] = [
        ("ci_not_run", |_, _| {}),
        ("ready", |world, pull| world.check_run(pull, "success")),
        ("ready", |world, pull| world.commit_status(pull, "success")),
        ("in_progress", |world, pull| world.check_run(pull, "in_progress")),
        ("draft", |world, pull| world.pull(pull).draft = true),
        ("ci_failing", |world, pull| {
            world.review(pull, OWNER, "APPROVED", "");
            world.check_run(pull, "success");
            world.commit_status(pull, "failure");
        }),
        ("ci_not_run", |world, pull| {
            world.commit_status(pull, "success");
            world.check_suite(pull, "action_required");
        }),
        ("changes_requested", |world, pull| {
            world.check_run(pull, "success");
            world.review(pull, OWNER, "CHANGES_REQUESTED", "No");
            world.review(pull, OWNER, "COMMENTED", "Still no");
        }),
        ("ready", |world, pull| {
            world.check_run(pull, "success");
            world.review(pull, OWNER, "CHANGES_REQUESTED", "No");
            world.review(pull, OWNER, "APPROVED", "");
        }),
        ("absent", |world, pull| world.pull(pull).from_fork = true),
        ("absent", |world, pull| world.close(pull)),
    ];
    let github = github();
    for (at, (_, change)) in cases.iter().enumerate() {
        let branch = format!("squad/case{at}");
        github.project.git(["commit", "-q", "--allow-empty", "-m", &branch]);
        github.project.git(["push", "-q", "origin", &format!("HEAD:refs/heads/{branch}")]);
        let mut world = github.world();
        let pull = world.open_pull(OWNER, "A change", "", &branch);
        change(&mut world, pull);
    }
    let answer = github.watch(&["--json"]).success().json();
    let states: Vec<_> = (1..=cases.len() as u64).map(|pull| state_of(&answer, pull)).collect();
    assert_eq!(states, cases.map(|(state, _)| state));
}

#[test]
fn the_board_shows_issues_by_state() {
    let github = github();
    github.world().open(OWNER, "New \x1b[31midea", "", &["squad"]);
    let [_, held, waiting, taken] =
        ["Next", "Later", "After", "Taken"].map(|title| github.assigned(title));
    github.world().label(held, OWNER, "status:on-hold");
    github.world().issue(waiting).blocked_by = 2;
    github.world().issue(taken).assignees.push("maintainer".into());
    insta::assert_snapshot!(github.watch(&["--dry-run"]).success().stdout, @r"
    o/r: Untriaged 1, Assigned 1, Blocked 2, In progress 1

    Untriaged
      #1  New idea

    Assigned
      #2  Next  bo

    Blocked
      #3  Later  bo  labelled status:on-hold
      #4  After  bo  waits for 2 issues

    In progress
      #5  Taken  bo  with maintainer
    ");
    github.world().close(1);
    github.execute(WORKER, &[]).success();
    assert_eq!(github.briefs().matches("Resolve issue").count(), 1);
}
