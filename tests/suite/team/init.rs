use serde_json::json;

use super::agents;
use crate::support::Project;

#[test]
fn an_empty_repository_gets_a_working_team_and_no_gate() {
    let project = Project::empty();
    project.squad(["init"]).success().says("git add").says("squad run");
    assert_eq!(agents(&project), ["lead", "developer", "tester", "reviewer"]);
    assert_eq!(project.json(["config", "get", "gates"])["value"], json!([]));
    assert!(!project.exists(".github"));
}

#[test]
fn the_cast_its_paths_and_its_commands_follow_the_project() {
    let project = Project::new();
    project.write("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
    for file in
        ["package-lock.json", "client/App.tsx", "server/index.ts", "docs/a.md", "Dockerfile"]
    {
        project.write(file, "");
    }
    project.squad(["init"]).success().says("npm test");
    assert_eq!(
        agents(&project),
        ["lead", "backend", "frontend", "tester", "reviewer", "docs", "devops"]
    );
    assert!(project.read(".squad/routing.md").contains("| `client/` | Frontend | — |"));
    assert_eq!(project.json(["config", "get", "setup"])["value"], "npm ci");
}

#[test]
fn a_second_init_changes_nothing() {
    let project = Project::with_team();
    project.write(".squad/agents/lead/charter.md", "mine");
    project.squad(["member", "remove", "reviewer"]).success();
    project.commit();
    project.squad(["init"]).success().says("already");
    assert_eq!(project.git(["status", "--porcelain"]), "");
}

#[test]
fn a_part_of_a_monorepo_gets_its_own_team() {
    let root = Project::new();
    let part = root.in_folder("services/pay");
    part.write("go.mod", "module pay\n");
    part.squad(["init"]).success().says("go test ./...");
    assert!(!root.exists(".squad") && !part.exists(".git"));
    assert_eq!(agents(&part.in_folder("internal")).len(), 4);
}

#[test]
fn squads_uncast_team_is_filled_in() {
    let project = Project::new();
    project.write(
        ".squad/team.md",
        "# Ours\n\n## Members\n\n| Name | Role | Charter | Status |\n|-|-|-|-|\n\n## Notes\n",
    );
    project.write(".squad/config.json", r#"{"version": 1}"#);
    project.write("go.mod", "");
    project.squad(["status"]).exits(1).says("lists no active agent");
    project.squad(["init"]).success().says("go test ./...");
    assert_eq!(agents(&project).len(), 4);
    assert!(project.read(".squad/team.md").ends_with("✅ Active |\n\n## Notes\n"));
}

#[test]
fn an_unknown_preset_writes_nothing() {
    let project = Project::new();
    project.squad(["init", "--preset", "fixloop"]).exits(1).says("did you mean `fix-loop`?");
    assert!(!project.exists(".squad"));
}

#[test]
fn a_drafted_team_is_corrected_once_and_written_only_when_accepted() {
    let project = Project::new();
    let model = project.agent(
        "if grep -q 'was refused'; then
           echo 'members: [{role: lead}, {role: tester}, {name: Chef, role: Recipe Critic, charter: Taste it.}]'
         else echo 'members: [{role: lead}]'; fi",
    );
    let shown = project
        .squad(["--json", "init", "--describe", "Check recipes", "--agent-cmd", &model])
        .exits(3);
    assert!(!project.exists(".squad"));
    project.squad(["init", "--preset", shown.json()["draft"].as_str().unwrap()]).success();
    assert_eq!(agents(&project), ["lead", "tester", "chef"]);
    assert!(project.read(".squad/agents/chef/charter.md").ends_with("Taste it.\n"));
}

#[test]
fn init_in_a_new_clone_says_what_it_set_up() {
    let project = Project::with_team();
    project.git(["config", "--remove-section", "merge.squad"]);
    project.squad(["init"]).success().says("now merges");
    assert!(!project.squad(["init"]).success().stdout.contains("now merges"));
}
