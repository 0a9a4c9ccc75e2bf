//! A large backlog, and a bad night. `.ci/checks/github.sh` runs these.

use std::time::{Duration, Instant};

use super::*;
use crate::support::github::Fault;

/// Like `wait_for`, for something that takes minutes and shows its progress.
fn wait_for_count(what: &str, wanted: usize, mut count: impl FnMut() -> usize) {
    let mut reached = 0;
    while reached < wanted {
        let before = reached;
        crate::support::wait_for(&format!("more than {before} {what}"), || {
            reached = count();
            reached > before
        });
    }
}

#[test]
#[ignore = "takes minutes"]
#[cfg(target_os = "linux")]
#[expect(clippy::print_stdout, reason = "it reports its figures")]
fn five_thousand_issues_are_triaged_in_flat_memory() {
    let github = github();
    let body = format!("The refund ledger is off. {}", "Here is a long log line. ".repeat(160));
    for n in 0..5000 {
        github.world().open("stranger", &format!("Problem {n}"), &body, &["squad"]);
    }
    let (watcher, started) = (Running::start(&github.project, &[]), Instant::now());
    let kib_after = |issues: usize| {
        let mut done = 0;
        wait_for_count("triaged", issues, || {
            let world = github.world();
            done += world
                .issues
                .range(done as u64 + 1..)
                .take_while(|(_, it)| it.labels.len() == 2)
                .count();
            done
        });
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", watcher.child.id())).unwrap();
        // Not the peak, in which the pages of the program itself would hide growth.
        let held = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        held.trim_end_matches("kB").trim().parse::<u64>().unwrap()
    };
    let (early, late) = (kib_after(500), kib_after(5000));
    println!(
        "anonymous memory: {early} KiB after 500 issues, {late} KiB after 5,000, in {:?}",
        started.elapsed()
    );
    // The other 4,500 bodies come to 18 MB.
    assert!(late < early + 2048);
    watcher.terminate().success();
    assert!(
        github
            .world()
            .issues
            .values()
            .all(|it| it.comments.len() == 1 && it.labels[1] == "squad:bo")
    );
}

#[test]
#[ignore = "takes minutes"]
#[expect(clippy::print_stdout, reason = "it reports its figures")]
fn four_watchers_that_are_killed_and_failed_leave_one_mergeable_pull_request_an_issue() {
    const ISSUES: usize = 40;
    let project = team();
    project.write(".gitignore", ".squad/decisions/inbox/\n");
    project.commit();
    let github = GitHub::new(&project);
    for n in 0..ISSUES {
        github.world().open(OWNER, &format!("Problem {n}"), "The refund ledger.", &["squad"]);
    }
    let mut dice = fastrand::Rng::with_seed(6);
    github.world().saboteur = Box::new(move |_| match dice.u8(..15) {
        0 => Some(Fault::Refuse(503, Vec::new())),
        1 => Some(Fault::FailAfter),
        2 => Some(Fault::BreakAfter),
        _ => None,
    });
    // Every run records the same words, in every way that there is.
    let agent = project.agent(
        "issue=$(grep -o 'Resolve issue [0-9]*' | head -1 | tr -dc 0-9)
         echo done > \"issue-$issue.txt\"
         squad decide --by bo --title 'Use cents' \"Found in issue $issue.\"
         squad learn --by bo \"Issue $issue was about rounding.\"
         printf '\\n### 2026-01-01: Round down\\n**By:** Bo\\nSince issue %s.\\n' $issue >> .squad/decisions.md",
    );
    let flags = [
        "--execute",
        "--agent-cmd",
        &agent,
        "--interval",
        "1s",
        "--daily-runs",
        "999",
        "--max-open",
        "99",
    ];
    let machines =
        ["a", "b", "c", "d"].map(|name| github.clone_as(name).with_env("SQUAD_WATCH_LEASE", "15s"));
    let mut watchers = machines.each_ref().map(|machine| Running::start(machine, &flags));

    // A kill follows each so many writes, so kills fall all through triage and work.
    let (mut dice, mut kills, mut next_kill) = (fastrand::Rng::with_seed(7), 0, 30);
    let started = Instant::now();
    wait_for_count("pull requests", ISSUES, || {
        if github.world().writes().len() >= next_kill {
            let victim = dice.usize(..watchers.len());
            std::thread::sleep(Duration::from_millis(dice.u64(..300)));
            watchers[victim] = Running::start(&machines[victim], &flags);
            (kills, next_kill) = (kills + 1, github.world().writes().len() + dice.usize(10..40));
        }
        github.world().pulls().len()
    });
    // Whatever might still write a second of anything has the chance to.
    for watcher in watchers {
        watcher.terminate();
    }
    github.world().saboteur = Box::new(|_| None);
    machines[0].squad([&["watch", "--once"], &flags[..]].concat()).success();

    let world = github.world();
    let runs: usize =
        (1..=ISSUES as u64).map(|issue| world.comments_with(issue, r#"{"attempt""#).len()).sum();
    println!(
        "{kills} kills, {runs} runs, {} requests, in {:?}",
        world.exchanges.len(),
        started.elapsed()
    );
    assert!(kills >= 5);
    assert_eq!(world.pulls().len(), ISSUES);
    for issue in 1..=ISSUES as u64 {
        let closes =
            |pull: &&u64| world.issues[pull].body.starts_with(&format!("Closes #{issue}\n"));
        assert_eq!(world.pulls().iter().filter(closes).count(), 1, "#{issue}");
        assert_eq!(world.comments_with(issue, "Triaged to").len(), 1, "#{issue}");
    }
    drop(world);

    // A plain clone has no merge driver, as GitHub has none.
    let merger = github.clone_as("merger");
    let mut order: Vec<usize> = (1..=ISSUES).collect();
    let trees = [(); 3].map(|()| {
        dice.shuffle(&mut order);
        merger.git(["reset", "-q", "--hard", "origin/main"]);
        for issue in &order {
            let branch = format!("origin/squad/issue-{issue}");
            // Files that are only added, each under its own name, cannot conflict in any order.
            let changes = merger.git(["diff", "--name-status", "origin/main", &branch]);
            assert!(changes.lines().all(|change| change.starts_with('A')), "{changes}");
            merger.git(["merge", "-q", "--no-edit", &branch]);
        }
        merger.git(["rev-parse", "HEAD^{tree}"])
    });
    assert!(trees.iter().all(|tree| *tree == trees[0]));
    merger.squad(["scribe"]).success();
    let decisions = merger.read(".squad/decisions.md");
    for issue in order {
        assert!(
            decisions.contains(&format!("Found in issue {issue}."))
                && decisions.contains(&format!("Since issue {issue}."))
        );
    }
}
