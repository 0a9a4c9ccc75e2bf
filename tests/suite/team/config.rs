use serde_json::json;

use crate::support::Project;

fn jobs(project: &Project) -> serde_json::Value {
    let shown = project.json(["config", "get", "jobs"]);
    json!([shown["value"], shown["source"]])
}

#[test]
fn each_layer_hides_the_next_until_it_is_reset() {
    let project = Project::with_team();
    project.squad(["config", "set", "--user", "jobs", "2"]).success();
    project.squad(["config", "set", "jobs", "3"]).success();
    assert_eq!(jobs(&project.with_env("SQUAD_JOBS", "5")), json!([5, "environment"]));
    assert_eq!(jobs(&project), json!([3, "project"]));
    project.squad(["config", "reset", "jobs"]).success();
    assert_eq!(jobs(&project), json!([2, "user"]));
    project.squad(["config", "reset", "--user", "jobs"]).success();
    assert_eq!(jobs(&project)[1], "default");
    assert_eq!(project.git(["status", "--porcelain"]), "");
}

#[test]
fn several_values_make_a_list_and_a_bad_one_changes_nothing() {
    let project = Project::with_team();
    project.squad(["config", "set", "jobs", "-1"]).exits(1).says("`jobs` cannot be -1");
    project.squad(["config", "set", "job", "1"]).exits(1).says("did you mean `jobs`?");
    assert_eq!(project.git(["status", "--porcelain"]), "");
    project.squad(["config", "set", "gates", "npm test", "npm run lint"]).success();
    assert_eq!(project.squad(["config", "get", "gates"]).stdout, "npm test\nnpm run lint\n");
}

#[test]
fn a_team_root_outside_the_repository_opens_once_it_is_trusted() {
    let (shared, project) = (Project::with_team(), Project::new());
    let root = shared.root.to_str().unwrap();
    project.write(".squad/config.json", json!({"teamRoot": root}).to_string());
    project.squad(["status"]).exits(1).says("outside this repository");
    project.squad(["config", "set", "trustedTeamRoots", root]).success();
    assert_eq!(super::agents(&project).len(), 4);
}

#[test]
fn a_misspelt_setting_is_named_and_resetting_an_unset_one_writes_nothing() {
    let project = Project::with_team();
    project.write(".squad/config.json", r#"{"gate": "npm test"}"#);
    project.squad(["route", "Add a test"]).success().says("did you mean `gates`?");
    project.squad(["config", "reset", "jobs"]).success().says("is not set");
    assert_eq!(project.read(".squad/config.json"), r#"{"gate": "npm test"}"#);
}
