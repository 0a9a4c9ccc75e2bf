//! What ends up on a run's branch, and what stays out of it and out of the checkout.

use super::*;

#[test]
fn the_work_lands_on_a_branch_with_a_log_and_the_checkout_is_untouched() {
    let project = project();
    let run = one_step(&project, "echo hello > greeting", &[]).success().json();
    assert_eq!(delivered(&project, &run, "greeting"), "hello");
    assert!(changes(&project, &run)[0].starts_with("A\t.squad/log/"));
    assert_eq!(project.git(["status", "--porcelain"]), "");
    assert_eq!(project.git(["worktree", "list"]).lines().count(), 1);
}

#[test]
fn the_agent_gets_exactly_the_brief_and_none_of_our_tokens() {
    let project = project().with_env("GH_TOKEN", "not-for-agents");
    project.write(".squad/config.json", r#"{"gates": ["test -z \"$GH_TOKEN\""]}"#);
    one_step(&project, "cat > $HOME/prompt; env > $HOME/env", &["--fix-failing-gates"]).success();
    assert_eq!(
        noted(&project, "prompt"),
        project.squad(["brief", "backend", "Add a greeting"]).stdout
    );
    assert!(noted(&project, "env").contains("SQUAD_MEMBER=backend"));
    assert!(!noted(&project, "env").contains("not-for-agents"));
}

#[test]
fn entries_are_committed_where_git_ignores_the_inbox() {
    let project = project();
    project.write(".gitignore", ".squad/decisions/inbox/\n.squad/log/\n");
    project.commit();
    let script = "squad decide --by backend --title Welsh 'Greetings are in Welsh.'
        printf '# Tone\\n\\nGreetings are warm.\\n' > '.squad/decisions/inbox/my: tone.md'";
    let run = one_step(&project, script, &[]).success().json();
    let changes = changes(&project, &run);
    assert_eq!(
        changes.iter().filter(|line| line.starts_with("A\t.squad/decisions/inbox/")).count(),
        2,
        "{changes:?}"
    );
    assert!(changes.iter().all(|line| !line.contains(':')), "{changes:?}");
}

#[test]
fn two_runs_that_drop_the_same_file_and_append_to_the_same_history_merge() {
    let project = project();
    let script = "mkdir -p .squad/decisions/inbox; echo \"# Mine $SQUAD_RUN\" > .squad/decisions/inbox/backend.md
        echo \"- Learned in $SQUAD_RUN\" >> .squad/agents/backend/history.md";
    let runs = [(); 2].map(|()| one_step(&project, script, &[]).success().json());
    for run in &runs {
        assert!(changes(&project, run).iter().all(|line| line.starts_with('A')));
        project.git(["merge", "-q", "--no-edit", branch(run)]);
    }
    project.squad(["scribe"]).success();
    let history = project.read(".squad/agents/backend/history.md");
    assert!(runs.iter().all(|run| history.contains(run["id"].as_str().unwrap())), "{history}");
}

#[test]
fn other_edits_of_the_team_are_left_out_unless_allowed() {
    let project = project();
    let script =
        "echo mine > .squad/agents/backend/charter.md; rm .squad/decisions.md; echo x > code
        git add -A; git commit -qm 'by the agent'";
    let run = one_step(&project, script, &[]).success().says("were left out").json();
    assert_eq!(delivered(&project, &run, ".squad/agents/backend/charter.md"), "# backend");
    assert_eq!(delivered(&project, &run, ".squad/decisions.md"), "# Decisions");
    assert_eq!(code_changes(&project, &run), ["code"]);

    let run = one_step(&project, script, &["--allow-team-edits"]).success().json();
    assert_eq!(delivered(&project, &run, ".squad/agents/backend/charter.md"), "mine");
}

#[test]
fn no_secret_reaches_the_branch_the_journal_or_the_screen() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let project = project().with_env("SOME_VALUE", &token);
    let script = "echo $SOME_VALUE; mkdir -p .squad/decisions/inbox; echo \"# Use $SOME_VALUE\" > .squad/decisions/inbox/a.md";
    let outcome = one_step(&project, script, &[]).success();
    let run = outcome.json();
    let journal =
        project.read(format!(".git/squad/runs/{}/journal.jsonl", run["id"].as_str().unwrap()));
    for text in [project.git(["log", "-p", branch(&run)]), journal, outcome.stdout, outcome.stderr]
    {
        assert!(text.contains("[redacted]") && !text.contains(&token), "{text}");
    }
}

#[test]
fn a_run_works_straight_after_init() {
    let project = Project::new();
    project.squad(["init"]).success();
    let agent = project.agent("echo hi > greeting; squad learn --by lead 'Greetings are short.'");
    project.squad(["run", "--member", "lead", "--merge", "--agent-cmd", &agent, "Greet"]).success();
    assert_eq!(project.read("greeting"), "hi\n");
    assert!(project.read(".squad/agents/lead/history.md").contains("Greetings are short."));
}

#[test]
fn merge_folds_the_entries_and_leaves_the_checkout_clean() {
    let project = project();
    one_step(
        &project,
        "squad decide --by backend --title Welsh 'Greetings are in Welsh.'",
        &["--merge"],
    )
    .success();
    assert!(project.read(".squad/decisions.md").contains("Greetings are in Welsh."));
    assert_eq!(project.git(["status", "--porcelain"]), "");
}

#[test]
fn a_merge_that_conflicts_is_undone_and_fails() {
    let project = project();
    let project = project.with_env("CHECKOUT", &project.root);
    let script =
        "echo agent > README.md; cd \"$CHECKOUT\"; echo user > README.md; git commit -qam user";
    one_step(&project, script, &["--merge"]).exits(1).says("was not merged");
    assert_eq!(
        (project.git(["status", "--porcelain"]), project.read("README.md")),
        ("".into(), "user\n".into())
    );
}

#[test]
fn uncommitted_changes_are_refused_with_the_ways_around_them() {
    let project = project();
    project.write("notes.txt", "untracked");
    one_step(&project, "true", &[]).success().says("will not see these untracked files: notes.txt");
    project.write("README.md", "edited\n");
    one_step(&project, "true", &[])
        .exits(1)
        .says("README.md")
        .says("--from HEAD")
        .says("--in-place");

    let run = one_step(&project, "cp README.md seen", &["--from", "HEAD"]).success().json();
    assert_eq!(delivered(&project, &run, "seen"), "# A recipe site");
    let run = one_step(&project, "cp README.md seen", &["--in-place"]).success().json();
    assert_eq!((project.read("seen"), &run["branch"]), ("edited\n".into(), &Value::Null));
    assert_eq!(project.git(["diff", "--cached", "--name-only"]), "");
}

fn with_ignored_team() -> Project {
    let project = project();
    project.git(["rm", "-rq", "--cached", ".squad"]);
    project.write(".gitignore", ".squad/\n");
    project.commit();
    project
}

#[test]
fn an_ignored_team_and_later_steps_get_the_entries_of_all_but_a_reverted_step() {
    let project = with_ignored_team();
    let steps = json!([
        {"id": "kept"},
        {"id": "undone", "needs": ["kept"], "gates": ["false"], "attempts": 1, "on_failure": "continue"},
        {"id": "last", "needs": ["undone"]},
    ]);
    let script = "cat > $HOME/prompt; squad decide --by backend --title $SQUAD_STEP \"Chosen in $SQUAD_STEP.\"";
    project.squad(pipeline(&project, steps, script)).success().says("were reverted");
    let inbox = std::fs::read_dir(project.root.join(".squad/decisions/inbox")).unwrap();
    assert_eq!(inbox.count(), 2);
    for text in [project.squad(["search", "chosen"]).stdout, noted(&project, "prompt")] {
        assert!(text.contains("Chosen in kept.") && !text.contains("Chosen in undone."), "{text}");
    }
    let aside = project.git(["for-each-ref", "--format=%(refname)", "refs/squad/aside"]);
    assert!(project.git(["show", &aside]).contains("Chosen in undone."));
}

#[test]
fn a_team_that_git_ignores_gets_its_entries_and_stays_out_of_commits() {
    let project = with_ignored_team();
    let run = one_step(&project, "echo x > code; squad learn --by backend 'Ours alone.'", &[])
        .success()
        .json();
    assert_eq!(changes(&project, &run), ["A\tcode"]);
    project.squad(["search", "ours alone"]).says("Ours alone.");
}

#[test]
fn a_monorepos_team_works_in_its_own_folder() {
    let project = Project::new();
    let part = project.in_folder("apps/web");
    part.write("index.html", "");
    part.squad(["init"]).success();
    project.commit();
    let agent = part.agent("echo x > page; squad learn --by lead 'Pages are here.'");
    let run = part.json(["run", "--member", "lead", "--agent-cmd", &agent, "Add a page"]);
    let changes = changes(&project, &run);
    assert!(
        changes.len() == 3 && changes.iter().all(|line| line.starts_with("A\tapps/web/")),
        "{changes:?}"
    );
}

#[test]
fn clean_removes_merged_runs_and_keeps_the_rest() {
    let project = project();
    let [merged, unmerged] = ["a", "b"]
        .map(|name| one_step(&project, &format!("echo x > {name}"), &[]).success().json());
    project.git(["merge", "-q", branch(&merged)]);
    assert_eq!(project.json(["clean"])["removed"], json!([merged["id"]]));
    assert_eq!(project.git(["branch", "--list", "squad/*"]).trim(), branch(&unmerged));
    project.squad(["clean", "--force"]).success();
    assert_eq!(project.json(["log"])["runs"], json!([]));
}

#[test]
fn a_branch_names_its_own_run_and_no_other() {
    let project = project();
    let run = one_step(&project, "touch code", &[]).success().json();
    assert_eq!(project.json(["report", branch(&run)])["run"]["id"], run["id"]);
    project.squad(["clean", "--force", "squad/issue-2"]).exits(1).says("there is no run");
}

#[test]
fn a_follow_up_builds_on_the_same_branch_with_the_earlier_reply() {
    let project = project();
    let first = one_step(&project, "cat > $HOME/prompt; echo x >> lines; echo I chose Welsh.", &[])
        .success()
        .json();
    let second = project.json(["run", "--continue", "Make it longer"]);
    assert_eq!(branch(&first), branch(&second));
    assert_eq!(delivered(&project, &second, "lines"), "x\nx");
    assert!(
        ["Make it longer", "I chose Welsh.", "Add a greeting"]
            .iter()
            .all(|text| noted(&project, "prompt").contains(text))
    );
}
