use crate::support::{Outcome, Project};

/// A repository of packs, and its URL.
fn source(project: &Project) -> (Project, String) {
    let source = project.in_folder("../agents");
    source.git(["init", "-q"]);
    source.write("lint/agent.yaml", "description: Lints\nentrypoint: system.md");
    source.write("lint/system.md", "{{include \"tone.md\"}} Call Skill(\"retries\").");
    source.write("_includes/tone.md", "Be brief.");
    source.write("_includes/example/agent.yaml", "not a pack");
    source.write("skills/retries/SKILL.md", "Back off.");
    source.write("build/agent.yaml", "prompt: Build\ngates: [{command: make all}]");
    source.commit();
    let url = format!("file://{}", source.root.display());
    (source, url)
}

fn bundle(project: &Project, pack: &str) -> String {
    project.squad(["run", "--agent", pack, "--print-bundle"]).success().stdout
}

#[test]
fn commands_are_shown_and_nothing_is_installed_without_consent() {
    let project = Project::new();
    let (_, url) = source(&project);
    project.squad(["pack", "add", &url]).exits(1).says("$ make all").says("--trust");
    assert!(!project.exists(".squad"));

    project.squad(["pack", "add", &url, "--trust"]).success().says("$ make all");
    assert_eq!(project.json(["pack", "list"])["packs"][0]["trusted"], true);
    let colleague = project.with_env("XDG_CONFIG_HOME", project.home.join("other"));
    assert_eq!(colleague.json(["pack", "list"])["packs"][0]["trusted"], false);
}

#[test]
fn a_pack_is_pinned_until_updated_and_edits_are_not_lost() {
    let project = Project::new();
    let (source, url) = source(&project);
    let first = source.git(["rev-parse", "HEAD"]);
    assert_eq!(
        project.json(["pack", "add", &url, "--only", "lint"])["packs"][0]["origin"]["commit"],
        first
    );
    source.write("_includes/tone.md", "Be kind.");
    source.commit();
    assert!(
        bundle(&project, "lint").contains("Be brief.")
            && bundle(&project, "lint").contains("Back off.")
    );

    project.squad(["pack", "update"]).success().says("installed");
    assert!(bundle(&project, "lint").contains("Be kind."));
    project.squad(["pack", "update", "lint", "--ref", &first]).success();
    project.squad(["pack", "update"]).success().says("unchanged");
    assert!(bundle(&project, "lint").contains("Be brief."));

    project.write(".squad/packs/lint/system.md", "Ours now.");
    project.squad(["pack", "update"]).exits(1).says("edited here");
    project.squad(["pack", "remove", "lint"]).exits(1).says("edited here");
    assert!(bundle(&project, "lint").contains("Ours now."));
    project.squad(["pack", "remove", "lint", "--force"]).success();
    assert_eq!(project.root.join(".squad/packs").read_dir().unwrap().count(), 0);
}

#[test]
fn a_folder_installs_for_the_user_and_the_projects_pack_goes_first() {
    let project = Project::new();
    source(&project);
    project.squad(["pack", "add", "../agents/lint", "--user"]).success();
    assert!(!project.exists(".squad") && bundle(&project, "lint").contains("Be brief."));

    project.squad(["pack", "new", "lint", "--from", "prose"]).success();
    assert!(bundle(&project, "lint").contains("busy reader"));
    project.squad(["pack", "list"]).success().says("hidden by");
    project.squad(["pack", "remove", "lint", "--user"]).success();
}

#[test]
fn a_bad_source_is_refused_with_its_cause() {
    let project = Project::new();
    let (_, url) = source(&project);
    for (args, cause) in [
        (&["nowhere"][..], "neither a folder nor a Git URL"),
        (&["."], "holds no agent.yaml"),
        (&[&url, "--ref", "v9"], "v9"),
        (&[&url, "--only", "lnit"], "has no pack `lnit`"),
        (&["file://me:hunter2@/packs"], "holds a password"),
    ] {
        project.squad([&["pack", "add"], args].concat()).exits(1).says(cause);
    }
}

#[test]
fn a_pack_arrives_with_the_packs_that_it_runs_and_with_runnable_scripts() {
    let project = Project::new();
    let (source, url) = source(&project);
    source.write("all/agent.yaml", "stages: [{name: first, agent: lint}]");
    source.write("all/count.sh", "#!/bin/sh\necho counted");
    Outcome::of(source.command("chmod").args(["+x", "all/count.sh"])).success();
    source.commit();

    project.squad(["pack", "add", &url, "--only", "all"]).success();

    assert!(bundle(&project, "all").contains("Be brief.") && !project.exists(".squad/packs/build"));
    let script = project.root.join(".squad/packs/all/count.sh");
    Outcome::of(&mut project.command(script)).success().says("counted");
}
