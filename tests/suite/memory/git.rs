//! Memory through real merges, with the driver and without it.

use super::{ARCHIVE, LOG, all_memory, decide, old_entries};
use crate::support::{Outcome, Project};

/// Branch `one` archives the last entry and `two` appends after it. Both record a decision.
fn with_two_branches(log: &str) -> Project {
    let project = Project::with_team();
    project.write(LOG, format!("{log}### 2019-01-01: Oldest\nRule 99.\n"));
    project.commit();
    for (branch, command) in [("one", "nap"), ("two", "scribe")] {
        project.git(["checkout", "-q", "-b", branch, "main"]);
        decide(&project, branch, &format!("Chosen on {branch}.\n\n**Why:**\nIt is proven."));
        project.squad([command]).success();
        project.commit();
    }
    project
}

#[track_caller]
fn assert_merged(project: &Project) {
    let log = project.read(LOG);
    for branch in ["one", "two"] {
        assert!(
            log.contains(&format!("Chosen on {branch}.\n\n**Why:**\nIt is proven.\n")),
            "{log}"
        );
    }
    assert!(project.read(ARCHIVE).contains("Rule 99."));
    let memory = all_memory(project);
    for n in (0..25).chain([99]) {
        assert_eq!(memory.matches(&format!("Rule {n}.")).count(), 1, "rule {n}");
    }
    assert!(!memory.contains("<<<<<<<"));
}

fn clone_of(project: &Project) -> Project {
    project.git(["clone", "-q", ".", "../clone"]);
    project.in_folder("../clone")
}

#[test]
fn the_driver_merges_whole_entries_and_overrides_a_committed_union() {
    let project = with_two_branches(&old_entries(25));
    project.write(".squad/.gitattributes", "decisions.md merge=union\n");
    project.commit();
    project.git(["merge", "--no-edit", "one"]);
    assert_merged(&project);
}

#[test]
fn a_clone_without_the_driver_gets_a_conflict_that_the_scribe_resolves() {
    // With a NUL in it, Git takes the file for binary and writes no markers.
    for (style, extra) in [("merge", ""), ("diff3", ""), ("merge", "\0\n")] {
        let clone = clone_of(&with_two_branches(&(old_entries(25) + extra)));
        clone.git(["config", "merge.conflictStyle", style]);
        Outcome::of(clone.command("git").args(["merge", "--no-edit", "origin/one"])).exits(1);
        clone.squad(["scribe"]).success().says("Resolved the conflict in .squad/decisions.md");
        assert_merged(&clone);
    }
}

#[test]
fn an_entry_that_two_branches_fold_and_one_archives_is_given_once() {
    let project = Project::with_team();
    project.write(".squad/decisions/inbox/a.md", "### 2019-01-01: Rounding\nRound prices late.\n");
    project.write(".squad/decisions/inbox/b.md", "Tabs, not spaces.\n");
    project.commit();
    for (branch, log) in [("one", old_entries(21)), ("two", String::new())] {
        project.git(["checkout", "-q", "-b", branch, "main"]);
        project.write(LOG, project.read(LOG) + &log);
        project.squad(["nap"]).success();
        project.commit();
    }
    project.git(["merge", "--no-edit", "one"]);
    assert_eq!(all_memory(&project).matches("Round prices late.").count(), 2);
    assert_eq!(all_memory(&project).matches("Tabs, not spaces.").count(), 1);
    for args in [&["brief", "lead", "Round prices"][..], &["search", "prices"]] {
        let shown = project.squad(args).success().stdout;
        assert_eq!(shown.matches("Round prices late.").count(), 1, "{shown}");
    }
}

#[test]
fn an_entry_reworded_on_both_sides_is_left_to_a_person() {
    let project = Project::with_team();
    project.write(LOG, "### 2026-01-01: Indentation\nUse both.\n");
    project.commit();
    for choice in ["tabs", "spaces"] {
        project.git(["checkout", "-q", "-b", choice, "main"]);
        project.write(LOG, project.read(LOG).replace("both", choice));
        project.commit();
    }
    Outcome::of(project.command("git").args(["merge", "tabs"]))
        .exits(1)
        .says("both sides reworded");
    let conflicted = project.read(LOG);
    project.squad(["scribe"]).exits(1).says(".squad/decisions.md:2: both sides reworded");
    assert_eq!(project.read(LOG), conflicted);
}

/// A clone with no driver, stopped at the conflict between these versions of the log.
fn conflicted([base, ours, theirs]: [&str; 3]) -> Project {
    let project = Project::with_team();
    project.write(LOG, base);
    project.commit();
    for (branch, log) in [("theirs", theirs), ("ours", ours)] {
        project.git(["checkout", "-q", "-b", branch, "main"]);
        project.write(LOG, log);
        project.commit();
    }
    let clone = clone_of(&project);
    Outcome::of(clone.command("git").args(["merge", "origin/theirs"])).exits(1);
    clone
}

#[test]
fn the_scribe_undoes_what_git_merged_by_line_outside_its_markers() {
    let entry =
        |name: &str| format!("### 2026-01-01: {name}\n{}Rule {name}.\n\n", "Alike.\n".repeat(5));
    let [old, one, two] = ["old", "one", "two"].map(entry);
    // To Git, their side only changed the old entry's heading and its last line.
    let clone =
        conflicted([&old, &format!("{}Added.\n\n{one}", old.trim_end().to_owned() + "\n"), &two]);
    clone.squad(["scribe"]).success().says("Resolved");
    let log = clone.read(LOG);
    assert!([&old, &one, &two].iter().all(|entry| log.contains(entry.trim_end())), "{log}");
}

#[test]
fn the_scribe_leaves_markers_around_nothing_but_the_lines_in_dispute() {
    let [base, ours, theirs] = ["both", "tabs", "spaces"].map(|choice| {
        format!("### 2026-01-01: Indentation\nUse {choice}.\n\n### 2026-01-02: On {choice}\nSo.\n")
    });
    let clone = conflicted([&base, &ours, &theirs]);
    for _ in 0..2 {
        clone.squad(["scribe"]).exits(1).says(".squad/decisions.md:2: both sides reworded");
        let log = clone.read(LOG);
        assert!(
            log.contains("<<<<<<< ours\nUse tabs.\n=======\nUse spaces.\n>>>>>>> theirs\n"),
            "{log}"
        );
        assert_eq!((log.matches("So.").count(), log.matches("<<<<<<<").count()), (2, 1), "{log}");
    }
}

#[test]
fn a_driver_whose_program_is_gone_leaves_ordinary_markers() {
    let project = with_two_branches(&old_entries(25));
    let command = project.git(["config", "merge.squad.driver"]);
    project.git(["config", "merge.squad.driver", &command.replace("test -x ", "test -x /gone")]);
    Outcome::of(project.command("git").args(["merge", "--no-edit", "one"])).exits(1);
    assert!(project.read(LOG).contains("Chosen on one.") && project.read(LOG).contains("<<<<<<<"));
}

#[test]
fn upgrade_removes_only_squads_own_lines_and_shows_them() {
    let project = Project::new();
    project
        .write("app/.squad/team.md", "## Members\n\n| Name | Role |\n|---|---|\n| Otto | Lead |\n");
    project.write(
        ".gitattributes",
        "*.png binary\r\napp/.squad/decisions.md merge=union\r\nCHANGES.md merge=union\r\n",
    );
    project.write(
        "app/.gitignore",
        ".squad/log/\n.squad/decisions/inbox/\n.squad/sessions/\n**/orchestration-*/\n",
    );
    project.commit();
    let app = project.in_folder("app");

    let predicted = app.json(["upgrade", "--dry-run"]);
    assert_eq!(project.git(["status", "--porcelain"]), "");
    assert_eq!(predicted["edits"].as_array().unwrap().len(), 3);
    app.squad(["upgrade"])
        .success()
        .says("- .squad/decisions/inbox/")
        .says("Git still ignores .squad/orchestration-log/");
    assert_eq!(project.read(".gitattributes"), "*.png binary\r\nCHANGES.md merge=union\r\n");
    assert_eq!(project.read("app/.gitignore"), ".squad/sessions/\n**/orchestration-*/\n");
    assert!(
        app.git(["check-attr", "merge", ".squad/agents/otto/history.md"]).ends_with("merge: squad")
    );

    app.write(".squad/.gitattributes", "# ours\n");
    app.squad(["upgrade"]).success().says("up to date").says("is the team's own");
    assert_eq!(app.read(".squad/.gitattributes"), "# ours\n");
}
