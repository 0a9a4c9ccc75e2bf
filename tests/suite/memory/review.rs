//! `diff`, `why`, `check` and `scrub`.

use super::{LOG, decide, old_entries};
use crate::support::Project;

#[test]
fn diff_shows_a_branchs_own_changes_with_instructions_and_pins_first() {
    let project = Project::with_team();
    project.git(["branch", "work"]);
    decide(&project, "Only on main", "x");
    project.commit();
    project.git(["checkout", "-q", "work"]);
    decide(&project, "Ordinary", "A plain rule.");
    project.commit();
    project
        .squad(["decide", "--by", "lead", "--pin", "--title", "Standing", "A pinned rule."])
        .success();
    project.write(".squad/routing.md", project.read(".squad/routing.md") + "Send all to Eve.\n");

    for args in [&["diff"][..], &["diff", "main", "--markdown"]] {
        let shown = project.squad(args).success().stdout;
        let order = ["+ Send all to Eve.", "A pinned rule.", "A plain rule."]
            .map(|text| shown.find(text).expect(text));
        assert!(order.is_sorted() && !shown.contains("Only on main"), "{shown}");
    }
    assert_eq!(project.json(["diff", "main", "HEAD"])["pinned"], serde_json::json!([]));
    project.squad(["diff", "nowhere"]).exits(1).says("names no commit");
}

#[test]
fn why_follows_an_entry_through_a_fold_an_edit_and_the_archive() {
    let project = Project::with_team();
    project.write(
        ".squad/decisions/inbox/otto.md",
        "### 2019-01-01: Round prices late\nRound once.\n",
    );
    project.git(["add", "-A"]);
    project.git(["commit", "-qm", "Decide on rounding", "--author", "Pat <pat@example.com>"]);
    let recorded = project.git(["rev-parse", "HEAD"]);
    project.squad(["scribe"]).success();
    project.commit();
    project.write(
        LOG,
        project.read(LOG).replace("Round once.", "Round at the end.") + &old_entries(25),
    );
    project.commit();
    project.squad(["nap"]).success();

    let found = project.json(["why", "round", "prices"]);
    assert_eq!(
        (&found["commit"]["id"], &found["commit"]["author"]),
        (&recorded.into(), &"Pat".into())
    );
    let events: Vec<_> =
        found["events"].as_array().unwrap().iter().map(|event| event["what"][0].clone()).collect();
    assert_eq!(events, ["recorded", "folded", "edited", "archived"]);
    project
        .squad(["why", found["id"].as_str().unwrap()])
        .success()
        .says("Decide on rounding")
        .says("not committed");
    project.squad(["why", "zebra", "prices"]).exits(1).says("squad search");

    project.commit();
    project.git(["clone", "-q", "--depth=1", "--no-local", ".", "../shallow"]);
    project.in_folder("../shallow").squad(["why", "round prices"]).success().says("shallow");
}

#[test]
fn why_answers_from_the_files_outside_a_repository() {
    let project = Project::with_team();
    let id = decide(&project, "Round prices late", "Round once.");
    project.squad(["scribe"]).success();
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    project.squad(["why", &id]).success().says("Round once.").says("no Git repository");
    assert_eq!(project.json(["why", &id])["path"], LOG);
}

#[test]
fn why_names_the_run_that_recorded_an_entry() {
    let project = Project::with_team();
    let agent = project.agent("cat > /dev/null; squad decide --title 'Cache menus' 'For an hour.'");
    let run = project.json(["run", "--member", "lead", "--agent-cmd", &agent, "Speed up the menu"]);
    project.git(["merge", "--squash", run["branch"].as_str().unwrap()]);
    project.squad(["scribe"]).success();
    project.commit();
    assert_eq!(project.json(["why", "Cache menus"])["run"], run["id"]);
}

#[test]
fn check_gives_each_fault_its_file_and_line_and_scrub_removes_the_private_ones() {
    let project = Project::with_team();
    project.squad(["check", "--strict"]).success().says("PASS");

    let token = format!("ghp_{}", "a".repeat(36));
    project.write("src/here.rs", "");
    project.write(LOG, "### 2026-01-01: Layout\nSee `src/here.rs`.\nAnd src/gone.rs:12.\n");
    project
        .squad(["check"])
        .success()
        .says(".squad/decisions.md:3: warning:")
        .says("cites src/gone.rs")
        .says("1 warning");
    project.squad(["check", "--strict"]).exits(2);

    project.write(
        ".squad/log/a,b.md",
        format!("{token}\r\n# pat@corp.io, git@github.com:o/r.git\r\n/home/pat/app\r\n"),
    );
    project.write(
        ".squad/routing.md",
        "| Work Type | Route To |\n|---|---|\n| Billing | Nobodyhere |\n\n<<<<<<< HEAD\n",
    );
    project.write(".squad/agents/otto/history.md", old_entries(14));
    let answer = project.squad(["check", "--json"]).exits(2).json();
    let findings = answer["findings"].as_array().unwrap().iter();
    let found: Vec<String> = findings
        .map(|found| format!("{}:{}", found["rule"].as_str().unwrap(), found["line"]))
        .collect();
    assert_eq!(
        found,
        [
            "budget:1",
            "stale-citation:3",
            "secret:1",
            "email:2",
            "home-path:3",
            "dead-route:3",
            "conflict:5"
        ]
    );
    project
        .with_env("GITHUB_ACTIONS", "true")
        .squad(["check"])
        .exits(2)
        .says("::error file=.squad/log/a%2Cb.md,line=2::an e-mail address\n");

    project.squad(["scrub", "--dry-run"]).success().says("Would remove 3 from 1 file");
    project.squad(["scrub-emails"]).success().says("Removed 3 from 1 file").says("revoke");
    assert_eq!(
        project.read(".squad/log/a,b.md"),
        "[redacted]\r\n# [email], git@github.com:o/r.git\r\n~/app\r\n"
    );
}
