use super::agents;
use crate::support::{Outcome, Project};

#[test]
fn an_export_restores_the_same_tree_and_replaces_a_team_only_by_force() {
    let (old, new) = (Project::with_team(), Project::new());
    old.write(".squad/decisions/inbox/a.md", "### Use cents\r\n");
    old.commit();
    let file = old.home.join("team.json").display().to_string();
    old.squad(["export", "--out", &file]).success();
    new.squad(["import", &file]).success();
    new.commit();
    assert_eq!(new.git(["rev-parse", "HEAD:.squad"]), old.git(["rev-parse", "HEAD:.squad"]));

    new.write(".squad/mine.md", "keep");
    new.squad(["import", &file]).exits(1).says("--force");
    let previous = new.json(["import", "--force", &file])["previous"].as_str().unwrap().to_owned();
    assert_eq!(new.read(format!("{previous}/mine.md")), "keep");
    old.squad(["export", "--out", "README.md"]).exits(1).says("is not an export");
}

#[test]
fn a_saved_preset_starts_another_project_without_the_memory() {
    let project = Project::with_team();
    project.squad(["member", "add", "Zoë", "--role", "Poet", "--keywords", "sonnet"]).success();
    project.write(".squad/agents/zoe/history.md", "a private memory");
    project.squad(["preset", "save", "poets"]).success();
    let other = project.in_folder("../other");
    other.git(["init", "-q"]);
    other.squad(["init", "--preset", "poets"]).success();
    assert_eq!(agents(&other), agents(&project));
    assert!(other.read(".squad/routing.md").contains("| Poet | Zoë | sonnet |"));
    assert!(!other.read(".squad/agents/zoe/history.md").contains("private"));
}

#[test]
fn a_learning_becomes_a_skill_that_briefs_list() {
    let project = Project::with_team();
    let learnt =
        project.json(["learn", "--by", "tester", "Seed the database before the API tests"]);
    project.squad(["skill", "new", "Seeding", "--from", learnt["id"].as_str().unwrap()]).success();
    project.squad(["skill", "show", "seeding"]).success().says("Seed the database before");
    project.squad(["brief", "developer", "Add a test"]).success().says("seeding");
}

#[test]
fn an_export_can_go_through_a_pipe() {
    let (old, new) = (Project::with_team(), Project::new());
    let pipe = "squad export --output - | squad -C \"$0\" import -";
    Outcome::of(old.command("sh").args(["-c", pipe]).arg(&new.root)).success();
    assert_eq!(agents(&new), agents(&old));
    assert!(!old.exists("-"));
}
