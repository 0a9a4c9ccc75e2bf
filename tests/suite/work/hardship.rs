//! Repositories in awkward states: a clear message, and nothing lost.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use super::*;

fn hook(project: &Project, name: &str, script: &str) {
    let path = format!(".git/hooks/{name}");
    project.write(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(project.root.join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn delivers(project: &Project) {
    let run = one_step(project, "echo hello > greeting", &[]).success().json();
    assert_eq!(delivered(project, &run, "greeting"), "hello");
}

#[test]
fn with_no_commit_it_says_what_to_commit() {
    let project = Project::empty();
    project.squad(["init"]).success();
    project
        .squad(["run", "--member", "lead", "--runtime", "mock", "Start"])
        .exits(1)
        .says("no commit yet")
        .says("git add");
}

#[test]
fn with_no_identity_it_refuses_before_any_agent_starts() {
    let project = project();
    std::fs::write(project.home.join(".gitconfig"), "[user]\nuseConfigOnly = true\n").unwrap();
    one_step(&project, "touch $HOME/started", &[]).exits(1).says("user.email");
    assert!(!project.home.join("started").exists());
}

#[test]
fn in_a_repository_that_git_distrusts_it_says_how_to_trust_it() {
    let project = project().with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    project.squad(["init"]).exits(1).says("dubious ownership").says("safe.directory");
    one_step(&project, "touch $HOME/started", &[]).exits(1).says("safe.directory");
    assert!(!project.home.join("started").exists());
}

#[test]
fn a_detached_head_a_shallow_clone_and_a_linked_worktree_all_work() {
    let project = project();
    let url = format!("file://{}", project.root.display());
    project.git(["clone", "-q", "--depth=1", &url, "../shallow"]);
    delivers(&project.in_folder("../shallow"));
    project.git(["worktree", "add", "-q", "../linked"]);
    delivers(&project.in_folder("../linked"));
    project.git(["checkout", "-q", "--detach"]);
    delivers(&project);
    one_step(&project, "true", &["--merge"]).exits(1).says("no branch to merge into");
    project.squad(["resume", "--merge"]).exits(1).says("no branch to merge into");
}

#[test]
fn a_rebase_in_progress_is_left_as_it_is() {
    let project = project();
    for name in ["one", "two"] {
        project.git(["checkout", "-q", "-b", name, "main"]);
        project.write("README.md", name);
        project.commit();
    }
    Outcome::of(project.command("git").args(["rebase", "one"])).exits(1);
    let status = project.git(["status"]);
    one_step(&project, "true", &[]).exits(1).says("uncommitted changes to README.md");
    one_step(&project, "touch a", &["--from", "main"]).success();
    assert_eq!(project.git(["status"]), status);
}

#[test]
fn a_commit_hooks_complaint_goes_to_the_member_and_the_work_is_kept_either_way() {
    let project = project();
    hook(&project, "pre-commit", "test -f tidy || { echo UNTIDY; exit 1; }");
    one_step(&project, "touch code; if grep -q UNTIDY; then touch tidy; fi", &[]).success();
    let run = one_step(&project, "touch code", &[]).exits(1).says("UNTIDY").json();
    assert_eq!(held(&project, &run), "code");
}

/// The files in the work of a run's first step that the hooks did not pass.
fn held(project: &Project, run: &Value) -> String {
    assert!(code_changes(project, run).is_empty());
    project.git(["show", "--format=", "--name-only", run["steps"][0]["held"].as_str().unwrap()])
}

#[test]
fn work_that_a_hook_refused_reaches_the_branch_only_once_the_hook_passes_it() {
    let project = project();
    hook(&project, "pre-commit", "! git diff --cached | grep FORBIDDEN");
    let first = "[ -f $HOME/once ] || { touch $HOME/once good; echo FORBIDDEN > bad; }";
    one_step(&project, first, &[]).exits(1);
    let run = project.squad(["resume", "--json"]).exits(1).says("FORBIDDEN").json();
    assert_eq!(held(&project, &run), "bad\ngood");

    let run = project.json(["resume", "--agent-cmd", "rm bad"]);
    assert_eq!(code_changes(&project, &run), ["good"]);
    assert_eq!(project.git(["log", "--format=%h", branch(&run), "--", "bad"]), "");
    assert_eq!(project.git(["for-each-ref", "refs/squad/aside"]), "");
    assert_eq!(run["warnings"], json!([]));
}

#[test]
fn work_that_a_hook_refused_is_still_held_after_a_fault_of_git() {
    let project = project();
    hook(&project, "pre-commit", "false");
    one_step(&project, "touch code", &[]).exits(1);
    // Git cannot record a worktree while a file has the place of this folder.
    let records = project.root.join(".git/worktrees");
    std::fs::remove_dir(&records).ok();
    std::fs::write(&records, "").unwrap();
    let run = project.squad(["resume", "--json"]).exits(1).says("git worktree").json();
    assert_eq!(held(&project, &run), "code");
}

#[test]
fn the_unfinished_work_of_a_failed_step_does_not_get_past_a_hook() {
    let project = project();
    hook(&project, "pre-commit", "test ! -f bad");
    let run = one_step(&project, "touch bad; exit 1", &[]).exits(1).json();
    assert_eq!(held(&project, &run), "bad");
}

#[test]
fn what_a_hook_writes_is_not_blamed_on_the_next_step() {
    let project = project();
    hook(&project, "pre-commit", "echo tidied >> README.md; touch report");
    let steps = json!([{"id": "edit"}, {"id": "look", "needs": ["edit"], "read_only": true}]);
    let run = project.squad(pipeline(&project, steps, "touch code")).success().json();
    assert_eq!(code_changes(&project, &run), ["code"]);
}

#[test]
fn commits_follow_a_repositorys_conventional_subjects() {
    let project = project();
    for subject in ["feat(ui): a", "fix: b", "chore: c"] {
        project.git(["commit", "-q", "--allow-empty", "-m", subject]);
    }
    hook(&project, "commit-msg", "grep -q '^chore: add a greeting$' \"$1\"");
    delivers(&project);
}

#[test]
fn an_agent_that_crashes_or_is_missing_fails_with_the_cause() {
    let project = project();
    let run = one_step(&project, "touch half; echo out of memory >&2; exit 7", &[])
        .exits(1)
        .says("code 7")
        .says("out of memory")
        .json();
    assert_eq!(code_changes(&project, &run), ["half"]);
    project
        .squad(["run", "--member", "backend", "--agent-cmd", "no-such-agent", "Go"])
        .exits(1)
        .says("no-such-agent");
}

#[test]
fn a_task_is_text_and_an_agents_escape_sequences_do_not_reach_the_terminal() {
    let project = project();
    let task = "$(touch $HOME/ran) `touch $HOME/ran` {{ 7*7 }} --force";
    let agent = project.agent("cat > $HOME/prompt; printf '\\033[2Jdone\\033]0;x\\007'");
    let outcome =
        project.squad(["run", "--member", "backend", "--agent-cmd", &agent, task]).success();
    assert!(noted(&project, "prompt").contains(task) && !project.home.join("ran").exists());
    assert!(!(outcome.stdout + &outcome.stderr).contains(['\x1b', '\x07']));
}

#[test]
fn a_hook_that_hangs_is_ended_and_the_work_is_kept() {
    let project = project();
    hook(&project, "pre-commit", "kill -TERM $(cat $HOME/squad); sleep 600");
    let run = one_step(&project, "touch code; echo $PPID > $HOME/squad", &[]).exits(1).json();
    assert_eq!(run["status"], "stopped");
    assert_eq!(held(&project, &run), "code");
}

#[test]
fn a_ctrl_c_that_also_hits_git_stops_the_run_and_keeps_the_work() {
    let project = project();
    // The filter runs inside `git add`, and signals its process group once, as a terminal does.
    let filter = "if [ ! -f $HOME/once ]; then touch $HOME/once; kill -INT 0; fi; cat";
    project.git(["config", "filter.interrupt.clean", filter]);
    project.write(".git/info/attributes", "code filter=interrupt\n");
    let words = pipeline(&project, json!([{"id": "a", "on_failure": "revert"}]), "echo x > code");
    let run = Outcome::of(project.command("squad").args(words).process_group(0)).exits(1).json();
    assert_eq!(run["status"], "stopped");
    assert_eq!(code_changes(&project, &run), ["code"]);
}
