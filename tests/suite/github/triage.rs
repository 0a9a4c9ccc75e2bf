use super::*;

const BILLING: &str = "The refund ledger is off by one.";

#[test]
fn an_issue_gets_one_label_and_one_comment_by_its_body() {
    let github = github();
    let issue = github.world().open("stranger", "Crash", BILLING, &["squad"]);
    let unlabelled = github.world().open(OWNER, "Other", BILLING, &[]);

    github.watch(&["--dry-run"]).success().says("dry run: #1 triaged: squad:bo");
    assert!(github.world().writes().is_empty());

    github.watch(&[]).success();
    github.watch(&[]).success();
    let world = github.world();
    assert_eq!(world.issues[&issue].labels, ["squad", "squad:bo"]);
    assert_eq!(world.comments_with(issue, "").len(), 1);
    assert_eq!(world.comments_with(issue, "refund ledger").len(), 1);
    assert!(world.issues[&unlabelled].labels.is_empty());
    assert_eq!(world.labels, ["squad", "squad:ada", "squad:bo", "squad:cy", "squad:dee"]);
}

#[test]
fn all_takes_other_issues_and_never_adds_the_squad_label() {
    let github = github();
    let issue = github.world().open("stranger", "Crash", BILLING, &[]);
    github.watch(&["--all"]).success();
    assert_eq!(github.world().issues[&issue].labels, ["squad:bo"]);
}

#[test]
fn a_doubtful_issue_goes_to_the_lead_and_says_so() {
    let github = github();
    let issue = github.world().open(OWNER, "Hmm", "", &["squad"]);
    github.watch(&[]).success();
    assert_eq!(github.world().issues[&issue].labels, ["squad", "squad:ada"]);
    assert_eq!(github.world().comments_with(issue, "so it goes to the lead").len(), 1);
}

#[test]
fn a_label_that_a_person_set_or_removed_stays_so() {
    let github = github();
    let set = github.world().open(OWNER, "A", BILLING, &["squad", "Squad:CY"]);
    let removed = github.world().open(OWNER, "B", BILLING, &["squad"]);
    github.watch(&[]).success();
    github.world().unlabel(removed, OWNER, "squad:bo");
    github.world().exchanges.clear();
    github.watch(&[]).success();
    assert!(github.world().writes().is_empty());
    assert!(github.world().comments_with(set, "").is_empty());
}

#[test]
fn the_oldest_triage_comment_stands_unless_an_outsider_wrote_it() {
    let github = github();
    let mark = r#"<!-- squad:{"triage":"cy"} -->"#;
    let [ours, forged] = [OWNER, "stranger"].map(|by| {
        let issue = github.world().open("stranger", "A", BILLING, &["squad"]);
        github.world().comment(issue, by, mark);
        issue
    });
    github.watch(&[]).success();
    let world = github.world();
    assert_eq!(
        (&*world.issues[&ours].labels[1], world.issues[&ours].comments.len()),
        ("squad:cy", 1)
    );
    assert_eq!(
        (&*world.issues[&forged].labels[1], world.issues[&forged].comments.len()),
        ("squad:bo", 2)
    );
}

#[test]
fn watchers_that_race_leave_one_comment_on_each_issue() {
    let github = github();
    for _ in 0..20 {
        github.world().open(OWNER, "A", BILLING, &["squad"]);
    }
    let racers = [(); 3].map(|()| Running::start(&github.project, &["--once"]));
    racers.into_iter().for_each(|racer| drop(racer.outcome().success()));
    for issue in github.world().issues.values() {
        assert_eq!((issue.labels.len(), issue.comments.len()), (2, 1));
    }
}

#[test]
fn people_and_copilot_are_assigned_and_not_run() {
    let github = github();
    let person = github.world().open("stranger", "A", "", &["squad", "squad:dee"]);
    let trusted = github.world().open(OWNER, "B", "", &["squad", "squad:copilot"]);
    let untrusted = github.world().open("stranger", "C", "", &["squad", "squad:copilot"]);
    let answer = github.execute(WORKER, &["--json"]).success().json();
    assert_eq!(github.world().issues[&person].assignees, ["dee"]);
    assert_eq!(github.world().issues[&trusted].assignees, ["copilot-swe-agent[bot]"]);
    assert!(github.world().issues[&untrusted].assignees.is_empty());
    assert_eq!(state_of(&answer, untrusted), "blocked");
    assert_eq!(github.briefs(), "");
}

#[test]
fn a_roster_can_keep_copilot_from_being_assigned() {
    let github = github();
    github
        .project
        .write(".squad/team.md", format!("{ROSTER}\n<!-- copilot-auto-assign: false -->\n"));
    let issue = github.world().open(OWNER, "B", "", &["squad", "squad:copilot"]);
    github.watch(&[]).success();
    assert!(github.world().issues[&issue].assignees.is_empty());
}

#[test]
fn a_person_who_cannot_be_assigned_holds_up_no_other_issue() {
    let github = github();
    github.project.write(".squad/team.md", ROSTER.replace("@dee", "@stranger"));
    for _ in 0..4 {
        github.world().open(OWNER, "A", "", &["squad", "squad:stranger"]);
    }
    let last = github.world().open(OWNER, "B", BILLING, &["squad"]);
    github.watch(&[]).exits(1).says("GitHub would not assign stranger");
    let world = github.world();
    assert_eq!(world.issues[&last].labels, ["squad", "squad:bo"]);
    assert_eq!(world.writes().iter().filter(|write| write.line.ends_with("assignees")).count(), 1);
}

#[test]
fn an_issue_that_a_person_labels_while_its_page_grows_old_is_left_alone() {
    let github = github();
    github.watch(&[]).success();
    let [first, _, last] = [(); 3].map(|()| github.world().open(OWNER, "A", BILLING, &["squad"]));
    let watcher = Running::start(&github.project, &["--once", "--config", "github.pause=1s"]);
    crate::support::wait_for("a comment", || !github.world().issues[&first].comments.is_empty());
    github.world().label(last, OWNER, "squad:cy");
    watcher.outcome().success();
    let world = github.world();
    assert_eq!((world.issues[&last].labels.len(), world.issues[&last].comments.len()), (2, 0));
}
