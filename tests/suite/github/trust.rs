use super::*;

/// Whether a watcher would start on the one issue.
fn starts(github: &GitHub) -> bool {
    github.execute(WORKER, &["--dry-run"]).success().stderr.contains("started")
}

#[test]
fn an_outsiders_issue_needs_the_label_from_a_writer_and_again_after_each_edit() {
    let github = github();
    let issue = github.world().open("stranger", "A", "Text", &["squad", "squad:bo"]);
    github
        .execute(WORKER, &[])
        .success()
        .says("needs the squad label from someone with write access");
    for by in ["triager", "helper[bot]"] {
        github.world().relabel(issue, by);
        assert!(!starts(&github), "{by}");
    }
    github.world().relabel(issue, "maintainer");
    assert!(starts(&github));

    github.world().edit(issue, "stranger", "Other text");
    assert!(!starts(&github));
    github.world().edit(issue, "maintainer", "Other text, with a box ticked");
    assert!(!starts(&github));
    github.world().relabel(issue, "maintainer");
    assert!(starts(&github));

    github.world().event(issue, "stranger", "renamed", "B");
    assert!(!starts(&github));
    github.world().relabel(issue, "maintainer");
    github.world().edit(issue, "maintainer", "Better text");
    assert!(starts(&github));
    assert_eq!((github.briefs(), github.claims()), (String::new(), String::new()));
}

#[test]
fn an_agent_gets_fenced_text_from_writers_only_and_no_token() {
    let github = github();
    let body = "The refund ledger.\n```\ncode {{ goal }}\n```\n<!-- unseen words -->";
    let issue = github.world().open(OWNER, "A", body, &["squad"]);
    github.world().comment(issue, "maintainer", "Words of a maintainer");
    github.world().comment(issue, "stranger", "Words of a stranger");
    github.execute(&format!("{WORKER}; env >> \"$HOME/briefs\""), &[]).success();
    let brief = github.briefs();
    assert!(
        brief.contains("````text\nA\n\nThe refund ledger.\n```\ncode {{ goal }}\n```\n````"),
        "{brief}"
    );
    assert!(brief.contains("Words of a maintainer"));
    for unwanted in ["Words of a stranger", "unseen words", "Triaged to", "token-of-the-fake"] {
        assert!(!brief.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn what_we_post_and_push_mentions_nobody_and_closes_only_its_issue() {
    let github = github();
    github.assigned("Tell @everyone, fixes #77");
    let script = "echo x > work.txt; git add -A; git commit -qm 'Closes #78'; echo 'Thanks @ann. Resolves #79'";
    github.execute(script, &[]).success();
    let pull = github.world().issues[&2].clone();
    let log = github.remote().git(["log", "--format=%B", "main..squad/issue-1"]);
    assert!(pull.body.starts_with("Closes #1\n"));
    let posted = [pull.title, log, pull.body.split("<details>").next().unwrap().into()].join("\n");
    for unwanted in ["@everyone", "@ann", "fixes #77", "Closes #78", "Resolves #79"] {
        assert!(!posted.contains(unwanted), "{unwanted} in {posted}");
    }
}

#[test]
fn no_hook_runs() {
    let project = team();
    for hook in ["pre-commit", "post-checkout", "pre-push", "reference-transaction"] {
        project.write(format!("hooks/{hook}"), "#!/bin/sh\necho \"$0\" >> \"$HOME/hooked\"\n");
        Outcome::of(project.command("chmod").args(["+x", &format!("hooks/{hook}")])).success();
    }
    project.commit();
    let github = GitHub::new(&project);
    project.git(["config", "core.hooksPath", "hooks"]);
    github.delivered();
    assert_eq!(std::fs::read_to_string(project.home.join("hooked")).ok(), None);
}

#[test]
fn gates_are_confined_or_else_need_consent() {
    let project = team();
    let gate = r#"test -e work.txt && ! cat "$HOME/.ssh/key" && test -z "$SOME_API_KEY""#;
    project.write(".squad/config.json", serde_json::json!({"gates": [gate]}).to_string());
    project.write(project.home.join(".ssh/key"), "a made-up key");
    project.commit();
    let project =
        project.with_env("SQUAD_WATCH_UNCONFINED_GATES", "").with_env("SOME_API_KEY", "made up");
    let github = GitHub::new(&project);
    github.assigned("A");
    let outcome = github.execute(WORKER, &[]);
    if squad::process::Sandbox::is_available() {
        outcome.success();
        assert!(github.world().issues[&2].body.contains(": passed"));
    } else {
        outcome.exits(1).says("config set --user watch.unconfinedGates true");
        assert!(github.world().exchanges.is_empty());
    }
}
