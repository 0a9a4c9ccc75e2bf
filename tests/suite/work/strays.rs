//! Work that a plain `git add` would miss, refuse or mangle.

use super::*;

fn left_out(project: &Project, run: &Value, path: &str) -> String {
    project.read(format!(".git/squad/runs/{}/left-out/work/{path}", run["id"].as_str().unwrap()))
}

#[test]
fn the_files_of_a_nested_repository_are_delivered() {
    let project = project();
    for commit in ["true", "git add f; git commit -qm inner"] {
        let script =
            format!("git init -q app; cd app; touch f; {commit}; git init -q in; touch in/g");
        let run = one_step(&project, &script, &[]).success().says("was a Git repository").json();
        assert_eq!(code_changes(&project, &run), ["app/f", "app/in/g"]);
    }
}

#[test]
fn an_agent_that_replaces_the_worktrees_repository_keeps_its_work() {
    let project = project();
    for script in ["rm .git; touch code", "rm .git; git init -q; touch code; git add -A"] {
        assert_eq!(
            code_changes(&project, &one_step(&project, script, &[]).success().json()),
            ["code"]
        );
    }
    let dies = "[ ! -f $HOME/once ] || exit 0; touch $HOME/once half; rm .git; kill -KILL $PPID";
    one_step(&project, dies, &[]);
    project.squad(["resume"]).success().says("without its unfinished changes");
}

#[test]
fn a_repository_behind_a_link_in_place_of_the_worktree_is_left_alone() {
    let project = project();
    project.git(["init", "-q", project.home.join("mine").to_str().unwrap()]);
    let script = "desk=$PWD; cd; mv $desk moved; ln -s $HOME/mine $desk";
    one_step(&project, script, &[]).exits(1).says("was replaced by a link");
    project.squad(["clean", "--force"]).success();
    assert!(project.home.join("mine/.git/HEAD").is_file());
}

#[test]
fn a_repository_behind_a_link_that_another_step_added_is_not_taken_for_a_submodule() {
    let project = project();
    project.write("vendor/lib", "a copy\n");
    project.commit();
    project.git(["init", "-q", project.home.join("src/lib").to_str().unwrap()]);
    let script = "if [ $SQUAD_STEP = link ]; then
            until [ -f $HOME/began ]; do sleep 0.05; done; rm -r vendor; ln -s $HOME/src vendor
        else
            touch $HOME/began code
            until squad log --json | grep -q '\"link\",\"status\":\"done'; do sleep 0.05; done
        fi";
    project.squad(pipeline(&project, json!([{"id": "link"}, {"id": "other"}]), script)).success();
    assert!(project.home.join("src/lib/.git/HEAD").is_file());
}

const CHECK_OUT: &str = "git submodule update -q --init";

/// A project with the submodule `lib`, and the repository that it comes from.
fn with_submodule() -> (Project, Project) {
    let project = project();
    project.git(["clone", "-q", ".", "../library"]);
    project.git(["config", "--global", "protocol.file.allow", "always"]);
    let library = project.in_folder("../library");
    project.git(["submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    project.commit();
    (project, library)
}

#[test]
fn changes_in_a_submodule_are_copied_out_and_reported() {
    let (project, _) = with_submodule();
    for script in [
        "echo mine > lib/README.md".to_owned(),
        format!("{CHECK_OUT}; echo mine > lib/README.md"),
        format!("{CHECK_OUT}; cd lib; echo mine > README.md; git commit -qam inner"),
    ] {
        let run = one_step(&project, &script, &[]).success().says("in the submodule lib").json();
        assert_eq!(left_out(&project, &run, "lib/README.md"), "mine\n");
        assert!(code_changes(&project, &run).is_empty());
    }
    assert!(!one_step(&project, CHECK_OUT, &[]).success().stderr.contains("in the submodule"));
}

#[test]
fn commits_in_a_submodule_can_be_pulled_from_a_bundle() {
    let (project, library) = with_submodule();
    let script = format!("{CHECK_OUT}; cd lib; git rm -q README.md; git commit -qm 'Drop it'");
    let run = one_step(&project, &script, &[]).success().json();
    let warning = run["warnings"][0].as_str().unwrap();
    let bundle = warning.split('`').nth(1).unwrap().strip_prefix("git pull ").unwrap();
    library.git(["pull", "-q", &shell_words::split(bundle).unwrap()[0]]);
    assert_eq!(library.git(["log", "-1", "--format=%s"]), "Drop it");
}

#[test]
fn a_link_moves_to_a_published_commit_and_another_desk_does_not_move_it_back() {
    let (project, library) = with_submodule();
    library.commit();
    let steps = json!([{"id": "bump"}, {"id": "other"}]);
    let script = format!(
        "[ -f both ] || {CHECK_OUT}
        if [ $SQUAD_STEP = bump ]; then git -C lib checkout -q origin/main; echo theirs > both
        elif [ -f both ]; then echo merged > both
        else until squad log --json | grep -q '\"bump\",\"status\":\"done'; do sleep 0.05; done; echo ours > both; fi"
    );
    let run = project.squad(pipeline(&project, steps, &script)).success().json();
    let link = project.git(["rev-parse", &format!("{}:lib", branch(&run))]);
    assert_eq!(link, library.git(["rev-parse", "HEAD"]));
}

#[test]
fn an_entry_in_a_folder_within_the_inbox_is_kept_and_folded() {
    let project = project();
    let script = "mkdir -p .squad/decisions/inbox/feat; printf '# Paging\\n\\nTen a page.\\n' > .squad/decisions/inbox/feat/a.md";
    assert!(!one_step(&project, script, &["--merge"]).success().stderr.contains("left out"));
    assert!(project.read(".squad/decisions.md").contains("Ten a page."));
}

#[test]
fn a_sparse_checkout_gets_files_outside_its_cone_and_loses_none() {
    let project = project();
    project.write("elsewhere/old", "");
    project.commit();
    project.git(["sparse-checkout", "set", ".squad"]);
    let run = one_step(&project, "mkdir docs; touch docs/new", &[]).success().json();
    assert_eq!(code_changes(&project, &run), ["docs/new"]);
}

#[test]
fn work_in_a_folder_that_setup_made_is_delivered() {
    let project = project();
    project.write(".squad/config.json", r#"{"setup": "mkdir out; touch fixture"}"#);
    let run = one_step(&project, "touch out/work", &[]).success().json();
    assert_eq!(code_changes(&project, &run), ["out/work"]);
}

#[test]
fn an_agent_that_dies_inside_git_keeps_its_work() {
    let project = project();
    let script = r#"touch half "$(git rev-parse --git-dir)/index.lock"; exit 9"#;
    assert_eq!(code_changes(&project, &one_step(&project, script, &[]).exits(1).json()), ["half"]);
}

#[test]
fn text_appended_to_a_utf16_history_becomes_an_entry() {
    let project = project();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for member in ["backend", "tester"] {
        project.write(format!(".squad/agents/{member}/history.md"), wide("\u{feff}# History\r\n"));
    }
    project.commit();
    std::fs::write(project.home.join("wide"), wide("- Ovens run hot.\r\n")).unwrap();
    let script = "cat $HOME/wide >> .squad/agents/backend/history.md
        echo '- Tins are small.' >> .squad/agents/tester/history.md";
    let outcome = one_step(&project, script, &[]).success();
    assert!(!outcome.stderr.contains("left out"), "{}", outcome.stderr);
    let patch = project.git(["diff", "main", branch(&outcome.json())]);
    assert!(patch.contains("+- Ovens run hot.") && patch.contains("+- Tins are small."), "{patch}");
}

#[test]
fn an_entry_that_is_not_utf8_keeps_its_bytes() {
    let project = project();
    let script = r"mkdir .squad/decisions .squad/decisions/inbox; printf '# Caf\351\n' > .squad/decisions/inbox/a.md";
    let run = one_step(&project, script, &[]).success().json();
    let entry = format!("{}:{}", branch(&run), &changes(&project, &run)[0][2..]);
    let shown = project.command("git").args(["show", &entry]).output().unwrap();
    assert_eq!(shown.stdout, b"# Caf\xe9\n");
}
