//! One test for each row of the rules.

use std::cell::RefCell;

use squad::plan::Plan;
use squad::review::{self, Answer, Resolution, Saved, Settled, Status};
use squad::{Error, Workspace};

use super::{prompt, replying};
use crate::support::Project;

const TWO: &str =
    "### [FAIL] Leak\nlocation: a.py:1\n### [CONCERN] Slow\nlocation: b.py\n### [NOTE] Name\n";
const BOTH_FIXED: &str = "F001: ADDRESSED closed\nF002: ADDRESSED cached";

/// A project with a review of its last commit, in Squadron's form.
fn reviewed(verdict: &str, findings: &str) -> Project {
    let project = Project::new();
    project.write("a.py", "open(path)\n");
    project.write("b.py", "slow()\n");
    project.commit();
    let commit = project.git(["rev-parse", "HEAD"]);
    let front = format!("docType: review\nverdict: {verdict}\nreviewedSha: {commit}");
    project.write(".squad/reviews/7-review.code.io.md", format!("---\n{front}\n---\n{findings}"));
    project
}

fn edit(project: Project, files: &[&str]) -> Project {
    files.iter().for_each(|file| project.write(file, "better()\n"));
    project
}

fn settle(project: &Project, since: Option<&str>, judge: Option<review::Judge<'_>>) -> Settled {
    let workspace = Workspace::at(&project.library_env(), &project.root).unwrap();
    review::resolve(&workspace, &Saved::find(&workspace, None).unwrap(), since, judge).unwrap()
}

fn judged(project: &Project, reply: &str) -> (Resolution, Vec<Status>) {
    let settled = settle(project, None, Some(&|_| Ok(Answer { reply: reply.into(), model: None })));
    (settled.resolution, settled.findings.iter().map(|finding| finding.status).collect())
}

#[track_caller]
fn without_a_model(project: &Project, since: Option<&str>, resolution: Resolution, reason: &str) {
    let settled = settle(project, since, Some(&|_| panic!("the judge was called")));
    assert_eq!(settled.resolution, resolution);
    assert!(settled.reason.contains(reason), "{}", settled.reason);
}

#[test]
fn a_pass_with_nothing_to_fix_is_addressed() {
    without_a_model(&reviewed("PASS", "### [NOTE] Name\n"), None, Resolution::Addressed, "passed");
}

#[test]
fn any_other_verdict_with_nothing_to_fix_is_unknown() {
    for verdict in ["FAIL", "UNKNOWN"] {
        without_a_model(&reviewed(verdict, ""), None, Resolution::Unknown, "no finding");
    }
}

#[test]
fn nothing_to_compare_with_is_unknown() {
    let project = reviewed("FAIL", TWO);
    without_a_model(&project, Some("gone"), Resolution::Unknown, "does not have `gone`");
    project
        .write(".squad/reviews/7-review.code.io.md", format!("---\ndocType: review\n---\n{TWO}"));
    without_a_model(&project, None, Resolution::Unknown, "--since");
}

#[test]
fn no_change_is_unaddressed_and_records_are_no_change() {
    let project = reviewed("FAIL", TWO);
    without_a_model(&project, None, Resolution::Unaddressed, "no file has changed");
    project.commit();
    without_a_model(&project, None, Resolution::Unaddressed, "no file has changed");
}

#[test]
fn since_replaces_the_reviewed_commit() {
    let project = edit(reviewed("FAIL", TWO), &["a.py"]);
    project.commit();
    without_a_model(&project, Some("HEAD"), Resolution::Unaddressed, "no file has changed");
}

#[test]
fn a_change_without_a_judge_is_unknown() {
    let settled = settle(&edit(reviewed("FAIL", TWO), &["a.py", "b.py"]), None, None);
    assert_eq!(settled.resolution, Resolution::Unknown);
    assert!(settled.findings.iter().all(|finding| finding.status == Status::Unknown));
}

#[test]
fn a_diff_too_large_for_the_judge_is_unknown() {
    let project = edit(reviewed("FAIL", TWO), &["a.py"]).with_env("SQUAD_REVIEW_TOKENS", "5");
    without_a_model(&project, None, Resolution::Unknown, "reviewTokens");
}

#[test]
fn a_judge_that_fails_is_unknown_and_saw_untracked_files() {
    let plan: RefCell<Option<Plan>> = RefCell::default();
    let judge = |asked| {
        plan.replace(Some(asked));
        Err(Error::new("no credit"))
    };
    let settled = settle(&edit(reviewed("FAIL", TWO), &["new.py"]), None, Some(&judge));
    assert_eq!(
        (settled.resolution, &*settled.reason),
        (Resolution::Unknown, "the judge failed: no credit")
    );
    let task = plan.take().unwrap().steps.remove(0).task;
    assert!(task.contains("+++ b/new.py") && task.contains("Leak") && !task.contains("[NOTE]"));
}

#[test]
fn a_claimed_fix_in_an_untouched_file_is_disputed() {
    let outcome = judged(&edit(reviewed("FAIL", TWO), &["a.py"]), BOTH_FIXED);
    assert_eq!(outcome, (Resolution::Unknown, vec![Status::Addressed, Status::Disputed]));
}

#[test]
fn a_skipped_or_moved_finding_is_disputed_which_outweighs_unaddressed() {
    let project = edit(reviewed("FAIL", TWO), &["a.py", "b.py"]);
    for reply in ["F001: UNADDRESSED", "F001: UNADDRESSED\nF002: MOVED to c.py"] {
        assert_eq!(
            judged(&project, reply),
            (Resolution::Unknown, vec![Status::Unaddressed, Status::Disputed])
        );
    }
}

#[test]
fn an_unverified_location_escapes_the_file_check() {
    let project =
        edit(reviewed("FAIL", "### [FAIL] Untested\nlocation: unverified\n"), &["test_a.py"]);
    assert_eq!(judged(&project, "F001: ADDRESSED").0, Resolution::Addressed);
}

#[test]
fn one_unaddressed_finding_is_unaddressed() {
    let project = edit(reviewed("FAIL", TWO), &["a.py"]);
    assert_eq!(judged(&project, "F001: ADDRESSED\nF002: UNADDRESSED").0, Resolution::Unaddressed);
}

#[test]
fn all_fixed_is_addressed_and_deleting_a_file_changes_it() {
    let project = edit(reviewed("FAIL", TWO), &["a.py"]);
    project.git(["rm", "-q", "b.py"]);
    assert_eq!(judged(&project, BOTH_FIXED), (Resolution::Addressed, vec![Status::Addressed; 2]));
}

#[test]
fn the_reviewed_uncommitted_change_is_no_fix_and_only_addressed_exits_0() {
    let project = edit(Project::new(), &["a.py"]);
    let reviewer = replying(&project, "### [CONCERN] Leak\nlocation: a.py:1\nVERDICT: CONCERNS");
    let review = project.json(["review", "code", "--agent-cmd", &reviewer]);
    let path = review["path"].as_str().unwrap();
    let (record, judge) = (project.read(path), replying(&project, "F001: ADDRESSED it is closed"));

    project.squad(["review", "resolve", "--agent-cmd", &judge]).exits(1).says("UNADDRESSED");
    project.write("a.py", "with better(): pass\n");
    project.squad(["review", "resolve", "--no-judge"]).exits(1).says("UNKNOWN");
    let id = review["id"].as_str().unwrap();
    project.squad(["review", "resolve", id, "--agent-cmd", &judge]).success().says("it is closed");

    assert!(prompt(&project, "judge").contains("-better()\n+with better(): pass"));
    assert_eq!(project.read(path), record);
    project.squad(["review", "list"]).success().says("CONCERNS  addressed");
    assert_eq!(project.root.join(".squad/reviews").read_dir().unwrap().count(), 4);
}

#[test]
fn a_rehearsal_that_passed_settles_nothing() {
    let project = edit(reviewed("FAIL", TWO), &["a.py"]);
    project.squad(["review", "code", "--runtime", "mock"]).success();
    without_a_model(&project, None, Resolution::Unknown, "rehearsal");
}

#[test]
fn a_changed_lock_file_does_not_crowd_out_the_fix() {
    let project = edit(reviewed("FAIL\nreviewType: code", TWO), &["a.py", "b.py"]);
    project.write("Cargo.lock", "a line of a lock file\n".repeat(500));
    let project = project.with_env("SQUAD_REVIEW_TOKENS", "500");
    assert_eq!(judged(&project, BOTH_FIXED).0, Resolution::Addressed);
}
