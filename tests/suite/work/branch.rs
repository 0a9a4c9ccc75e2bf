//! A person at work on a run's branch while the run goes on.

use super::*;

/// Defines `person COMMAND`, which runs it on the run's branch in the checkout and commits.
const PERSON: &str = r#"person() (
    cd "$CHECKOUT"; git switch -q $(git branch --list 'squad/*' --format='%(refname:short)')
    sh -c "$1"; git add -A; git commit -qm 'By a person'; git switch -q main
)"#;

fn shared_project() -> Project {
    let project = project();
    project.with_env("CHECKOUT", &project.root)
}

#[test]
fn a_commit_made_while_a_step_runs_is_built_on() {
    let project = shared_project();
    let run = one_step(&project, &format!("{PERSON}; touch ours; person 'touch theirs'"), &[]);
    assert_eq!(code_changes(&project, &run.success().json()), ["ours", "theirs"]);
}

#[test]
fn a_step_that_conflicts_to_the_last_undoes_nobodys_work() {
    let project = shared_project();
    let script = format!("{PERSON}; echo ours > both; person \"echo $$ > both; touch theirs-$$\"");
    let run = one_step(&project, &script, &[]).exits(1).says("conflict with the branch").json();
    assert_eq!(code_changes(&project, &run).len(), 5);
    assert_ne!(delivered(&project, &run, "both"), "ours");
}

#[test]
fn the_branch_does_not_move_under_a_checkout_and_clean_leaves_it() {
    let project = shared_project();
    let script = r#"touch ours; [ ! -f $HOME/once ] || exit 0; touch $HOME/once; cd "$CHECKOUT"
        git switch -q $(git branch --list 'squad/*' --format='%(refname:short)')"#;
    one_step(&project, script, &[]).exits(1).says("is checked out in");
    assert_eq!(project.git(["status", "--porcelain"]), "");
    project.squad(["clean", "--force"]).success().says("its branch is checked out");
    project.git(["switch", "-q", "main"]);
    assert_eq!(code_changes(&project, &project.json(["resume"])), ["ours"]);
}
