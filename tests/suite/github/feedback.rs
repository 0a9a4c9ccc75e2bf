//! What follows a pull request: CI, reviews and checkpoints.

use super::*;
use crate::support::wait_for;

#[test]
fn a_ci_failure_and_writers_reviews_go_back_to_the_member_once() {
    let github = github();
    let (_, pull) = github.delivered();
    github.world().review(pull, "stranger", "CHANGES_REQUESTED", "Words of a stranger");
    github.world().review(pull, OWNER, "APPROVED", "Looks good");
    github.execute(WORKER, &[]).success();
    assert_eq!(github.briefs(), "");

    github.world().check_run(pull, "failure");
    github.world().review(pull, "maintainer", "CHANGES_REQUESTED", "Round down");
    github.world().comment_on_line(pull, OWNER, "Name this better");
    github.execute(WORKER, &[]).success().says("#1 revised");
    let brief = github.briefs();
    for part in ["expected 2 but got 3", "Round down", "README.md:1\n\nName this better"] {
        assert!(brief.contains(part), "{part} is not in {brief}");
    }
    assert!(!brief.contains("Words of a stranger"));
    assert_eq!(github.remote().git(["rev-list", "--count", "main..squad/issue-1"]), "2");

    github.execute(WORKER, &[]).success();
    assert_eq!(github.briefs(), "");
}

#[test]
fn at_the_limit_of_revisions_it_asks_a_person_once() {
    let github = github();
    let (issue, pull) = github.delivered();
    let round = || github.execute(WORKER, &["--config", "watch.revisions=1"]).success();
    github.world().commit_status(pull, "failure");
    round().says("#1 revised");
    github.world().commit_status(pull, "failure");
    round().says("#1 asked");
    round().says("1 revision; give the squad label again");
    assert_eq!(github.world().comments_with(pull, "needs a person").len(), 1);
    github.world().relabel(issue, OWNER);
    round().says("#1 revised");
}

#[test]
fn a_commit_that_a_person_pushes_during_a_revision_is_kept() {
    let github = github();
    let (_, pull) = github.delivered();
    github.world().review(pull, OWNER, "COMMENTED", "Round down");
    let agent = github.project.agent(SLOW_WORKER);
    let watcher = Running::start(&github.project, &["--once", "--execute", "--agent-cmd", &agent]);
    wait_for("the agent", || github.has_started());
    let person = github.clone_as("person");
    person.git(["checkout", "-q", "squad/issue-1"]);
    person.commit();
    person.git(["push", "-q"]);
    person.write(person.home.join("go"), "");
    watcher.outcome().success().says("somebody pushed to the branch");

    github.execute(WORKER, &[]).success().says("#1 revised");
    assert_eq!(
        github.remote().git(["rev-parse", "squad/issue-1~1"]),
        person.git(["rev-parse", "HEAD"])
    );
}

#[test]
fn each_checkpoint_is_a_draft_that_a_writer_approves_by_marking_it_ready() {
    let project = team();
    let pipeline = "name: staged\nsteps:\n\
        - {id: design, member: ada, task: 'Design: {{ goal }}', checkpoint: true}\n\
        - {id: build, member: bo, needs: [design], task: 'Build: {{ goal }}', checkpoint: true}\n\
        - {id: test, member: cy, needs: [build], task: 'Test: {{ goal }}'}\n";
    project.write(".squad/pipelines/staged.yml", pipeline);
    project.write(".squad/config.json", r#"{"watch": {"pipeline": "staged"}}"#);
    project.commit();
    let github = GitHub::new(&project);
    github.assigned("A");
    let round = || {
        github.execute("echo $SQUAD_STEP >> steps.txt; echo Done", &[]).success();
        let is_draft = github.world().pull(2).draft;
        (github.remote().git(["show", "squad/issue-1:steps.txt"]), is_draft)
    };
    assert_eq!(round(), ("design".into(), true));
    github.world().mark_ready(2, "triager");
    assert_eq!(round(), ("design".into(), false));
    github.world().mark_ready(2, OWNER);
    assert_eq!(round(), ("design\nbuild".into(), true));
    github.world().mark_ready(2, OWNER);
    assert_eq!(round(), ("design\nbuild\ntest".into(), false));
    assert_eq!(round(), ("design\nbuild\ntest".into(), false));
}
