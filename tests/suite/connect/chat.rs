//! `squad chat` in the terminal.

use std::io::Write;
use std::process::Stdio;

use super::{BUILDER, branch, told, with_checkpoint};
use crate::support::{Outcome, Project};

#[track_caller]
fn chat(project: &Project, agent: &str, lines: &str) -> Outcome {
    try_chat(project, agent, lines).success()
}

fn try_chat(project: &Project, agent: &str, lines: &str) -> Outcome {
    let mut command = project.command("squad");
    command.args([
        "chat",
        "--config",
        "chat.historyTokens=100",
        "--agent-cmd",
        &project.agent(agent),
    ]);
    let mut chat = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    chat.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    Outcome::from(chat.wait_with_output().unwrap())
}

#[test]
fn a_question_reaches_the_member_and_leaves_nothing_behind() {
    let project = Project::with_team();
    let today = jiff::Timestamp::now().strftime("%F");
    project.write(format!(".squad/log/{today}-cart.md"), "# Built the cart\n");
    project.write(".squad/log/2020-01-01-old.md", "# Built the shed\n");
    project.commit();
    let agent = r#"cat > "$HOME/told-chat"; echo "$SQUAD_MEMBER here""#;
    chat(&project, agent, "What is new?\r\n/tester And you?\n")
        .says("Lead\nlead here")
        .says("Tester\ntester here");
    let told = told(&project, "chat");
    assert!(
        told.contains("What is new?") && told.contains("Built the cart") && !told.contains("shed"),
        "{told}"
    );
    assert_eq!(
        project.git(["status", "--porcelain"]) + &project.git(["branch", "--list", "squad/*"]),
        ""
    );
    try_chat(&project, agent, "/status\n/staus\n/approve\n/pipeline checked\n")
        .exits(1)
        .says("write it as /pipeline NAME TASK")
        .says("no runs yet")
        .says("did you mean `status`")
        .says("no step waits");
}

#[test]
fn older_turns_are_summarised() {
    let project = Project::with_team();
    let agent = r#"cat > "$HOME/told-$SQUAD_STEP"; echo "reply of $SQUAD_STEP""#;
    chat(&project, agent, &format!("{}\n", "The shed must be blue. ".repeat(30)));
    chat(&project, agent, "And then?\n");
    assert!(told(&project, "summary").contains("shed must be blue"));
    let told = told(&project, "chat");
    assert!(told.contains("reply of summary") && !told.contains("shed must be blue"), "{told}");
}

#[test]
fn a_member_can_start_work_and_pin_a_rule() {
    let project = Project::with_team();
    let reply = r#"[ "$SQUAD_STEP" != chat ] || { printf 'On it.\nRULE: Never use floats\nRUN: Test the cart\n'; exit; }"#;
    chat(&project, &format!("{reply}{BUILDER}"), "/tester Please test the cart\n")
        .says("On it.")
        .says("is done")
        .says("git merge squad/");
    assert!(project.git(["diff", "--name-only", "main", &branch(&project)]).contains(".txt"));
    project.squad(["brief", "lead", "anything"]).success().says("Never use floats");
}

#[test]
fn a_checkpoint_is_answered_in_a_later_chat() {
    let project = with_checkpoint();
    chat(&project, BUILDER, "/pipeline checked a cart\n")
        .says("Tester\n`build` waits for your approval, in run")
        .says("/approve or /reject");
    chat(&project, BUILDER, "/reject build it in blue\n")
        .says("was sent back")
        .says("waits for your approval");
    assert!(told(&project, "build").contains("build it in blue"));
    try_chat(&project, BUILDER, "/approve finish\n").exits(1).says("is not the step that waits");
    chat(&project, BUILDER, "/approve\n").says("I made finish.txt").says("is done");
}

#[test]
fn a_failure_is_told_and_the_run_can_be_resumed() {
    let project = with_checkpoint();
    let agent = format!("test -e \"$HOME/mended\"{BUILDER}");
    try_chat(&project, &agent, "/pipeline checked a cart\n")
        .exits(1)
        .says("has failed")
        .says("/resume");
    project.write(project.home.join("mended"), "");
    chat(&project, &agent, "/resume\n").says("waits for your approval");
}

#[test]
fn a_run_can_be_stopped() {
    let project = Project::with_team();
    chat(&project, "sleep 600", "/run Think\n/stop\n").says("is stopped");
}

#[test]
fn a_reason_that_is_no_longer_awaited_swallows_no_message() {
    let project = with_checkpoint();
    chat(&project, BUILDER, "/pipeline checked a cart\n");
    chat(&project, BUILDER, "/reject\n").says("What must change");
    project.squad(["approve"]).success();
    chat(&project, "echo All is well", "What is new?\n").says("All is well");
}
