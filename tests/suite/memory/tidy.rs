//! Entries on their way from `decide` to the archive.

use std::process::Stdio;

use super::{ARCHIVE, LOG, all_memory, decide, old_entries};
use crate::support::{Outcome, Project, wait_for};

#[test]
fn a_decision_is_folded_pinned_and_superseded_under_one_id() {
    let project = Project::with_team();
    let id = decide(&project, "Indent with tabs", "They are narrower.");
    project.squad(["scribe"]).success().says("Folded 1 entry").says(&id);
    project.squad(["pin", &id[..6]]).success().says("Pinned").says("Indent with tabs");
    project.squad(["unpin", &id]).success().says("Unpinned");
    project
        .squad([
            "decide",
            "--by",
            "lead",
            "--title",
            "Indent with spaces",
            "--supersedes",
            &id,
            "So.",
        ])
        .success();
    project.squad(["nap"]).success().says("archived 1 entry (1 superseded)");
    assert!(project.read(ARCHIVE).contains("They are narrower."));
    project.squad(["pin", &id]).exits(1).says("is superseded");
}

#[test]
fn bad_input_names_its_cause_and_records_nothing() {
    let project = Project::with_team();
    project.squad(["learn", "--by", "lead", "--pin", "x"]).exits(1).says("no option `--pin`");
    project.squad(["learn", "x"]).exits(1).says("add `--by MEMBER`");
    project.squad(["learn", "--by", "nobody", "x"]).exits(1).says("no member `nobody`");
    project.squad(["decide", "--by", "lead", "--title", " ", "x"]).exits(1).says("title");
    project
        .squad(["decide", "--by", "lead", "--title", "T", "--supersedes", "beef", "x"])
        .exits(1)
        .says("no entry has the id");
    assert_eq!(project.git(["status", "--porcelain"]), "");
    Project::new().squad(["nap"]).exits(1).says("squad init");
}

#[test]
fn nap_refuses_an_archive_that_git_would_ignore() {
    let project = Project::with_team();
    project.write(LOG, old_entries(30));
    project.write(".gitignore", "*-archive.md\n");
    project.commit();
    for args in [&["nap", "--dry-run"][..], &["nap"]] {
        project.squad(args).exits(1).says("Git ignores .squad/decisions-archive.md");
    }
    assert_eq!(project.git(["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn the_scribe_moves_a_secret_unchanged_and_says_so() {
    let project = Project::with_team();
    let token = format!("ghp_{}", "a".repeat(36));
    project.write(".squad/decisions/inbox/a.md", format!("# Deploy\nUse {token}\n"));
    project.squad(["scribe"]).success().says("run `squad scrub`");
    assert!(project.read(LOG).contains(&token));
}

#[test]
fn a_watching_scribe_folds_files_as_they_appear() {
    let project = Project::with_team();
    decide(&project, "Before", "Was waiting.");
    let mut command = project.command("squad");
    let watcher = command
        .args(["scribe", "--watch"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_for("the first fold", || project.read(LOG).contains("Was waiting."));
    project.write(".squad/agents/newcomer/inbox/a.md", "Came later.\n");
    wait_for("a fold from a new inbox", || project.exists(".squad/agents/newcomer/history.md"));
    Outcome::of(project.command("kill").args(["-INT", &watcher.id().to_string()])).success();
    Outcome::from(watcher.wait_with_output().unwrap()).success().says("Before");
    assert_eq!(all_memory(&project).matches("Came later.").count(), 1);
}

#[test]
fn a_model_writes_the_core_context_and_the_entries_stay() {
    let project = Project::with_team();
    project.squad(["learn", "--by", "lead", "- Retries need jitter.", "--json"]).success();
    project
        .squad(["nap", "--summarize", "--agent-cmd", &project.agent("exit 1")])
        .exits(1)
        .says("no summary for");

    let agent = project.agent("grep -q 'Retries need jitter' && echo '- Always add jitter.'");
    let answer = project.json(["nap", "--summarize", "--agent-cmd", &agent]);
    let member = answer["summarized"][0].as_str().unwrap();
    let history = project.read(format!(".squad/agents/{member}/history.md"));
    assert!(
        history.contains("## Core Context\n\n- Always add jitter.\n")
            && history.contains("Retries need jitter.")
    );
    assert_eq!(project.git(["branch", "--list", "squad/*"]), "");
}
