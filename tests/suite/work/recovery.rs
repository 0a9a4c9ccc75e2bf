//! Ctrl-C, `stop`, the background, and `kill -9` at every point.

use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, getpid, kill_process, test_kill_process};
use squad::engine::{Control, Driver, EventKind, Options, Run, RunStatus};
use squad::process::Cancel;

use super::*;
use crate::support::wait_for;

/// Leaves half its work and a child, and hangs, but only the first time.
const HANGS: &str = "[ ! -f $HOME/child ] || exit 0; touch half; sleep 600 & echo $! > $HOME/pid; mv $HOME/pid $HOME/child; wait";

/// Leaves a child that has no parent, a session of its own and no ear for SIGTERM.
#[cfg(target_os = "linux")]
const ESCAPES: &str = r#"(setsid sh -c 'trap "" TERM; echo $$ > $HOME/pid; mv $HOME/pid $HOME/child; exec sleep 600' &) > /dev/null 2>&1
    until [ -f $HOME/child ]; do sleep 0.02; done"#;

fn start_hanging(project: &Project) -> Child {
    start(project, HANGS)
}

fn kill_mid_step(project: &Project) {
    let mut process = start_hanging(project);
    process.kill().and_then(|()| process.wait()).unwrap();
}

fn start(project: &Project, script: &str) -> Child {
    let words = pipeline(project, json!([{"id": "slow"}]), script);
    let run = project
        .command("squad")
        .args(words)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_for("the agent to start", || project.home.join("child").exists());
    run
}

fn wait_for_no_agent(project: &Project) {
    let pid = Pid::from_raw(noted(project, "child").trim().parse().unwrap()).unwrap();
    let is_zombie = || {
        std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_pid()))
            .is_ok_and(|line| line.is_empty())
    };
    wait_for("the agent's child to end", || test_kill_process(pid).is_err() || is_zombie());
}

#[test]
fn ctrl_c_ends_the_agents_tree_and_keeps_its_partial_work() {
    let project = project();
    let process = start_hanging(&project);
    kill_process(Pid::from_child(&process), Signal::INT).unwrap();
    let run = Outcome::from(process.wait_with_output().unwrap()).exits(1).json();
    assert_eq!(
        (&run["status"], code_changes(&project, &run)),
        (&json!("stopped"), vec!["half".into()])
    );
    wait_for_no_agent(&project);
    project.squad(["resume"]).success();
}

#[test]
fn a_kill_leaves_no_agent_and_its_work_is_set_aside() {
    let project = project();
    kill_mid_step(&project);
    wait_for_no_agent(&project);
    assert_eq!(project.json(["log"])["runs"][0]["status"], "stopped");
    project.squad(["resume"]).success().says("without its unfinished changes");
    let aside = project.git(["for-each-ref", "--format=%(refname)", "refs/squad/aside"]);
    assert_eq!(project.git(["show", "--format=", "--name-only", &aside]), "half");
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_left_the_agents_group_ends_however_the_agent_does() {
    let hangs = format!("{ESCAPES}; sleep 600");
    for ending in ["exit", "stop", "kill"] {
        let project = project();
        project.allow_program("setsid");
        let mut process = start(&project, if ending == "exit" { ESCAPES } else { &hangs });
        match ending {
            "stop" => drop(project.squad(["stop"]).success()),
            "kill" => process.kill().unwrap(),
            _ => {}
        }
        process.wait().unwrap();
        wait_for_no_agent(&project);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn resume_ends_what_outlived_its_guardian_and_nothing_else() {
    let project = project();
    project.allow_program("setsid");
    let script = format!(
        "[ ! -f $HOME/child ] || exit 0; cut -d' ' -f5 /proc/$$/stat > $HOME/group; {ESCAPES}; sleep 600"
    );
    let mut process = start(&project, &script);
    let group = Pid::from_raw(noted(&project, "group").trim().parse().unwrap()).unwrap();
    // Stopped, it cannot see that its agent and the guardian have gone.
    kill_process(Pid::from_child(&process), Signal::STOP).unwrap();
    rustix::process::kill_process_group(group, Signal::KILL).unwrap();
    process.kill().and_then(|()| process.wait()).unwrap();

    let id = project.json(["log"])["runs"][0]["id"].as_str().unwrap().to_owned();
    let mut bystander =
        project.with_env("SQUAD_RUN", id).command("sleep").arg("600").spawn().unwrap();
    project.squad(["resume"]).success();
    assert_eq!(bystander.try_wait().unwrap(), None);
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    wait_for_no_agent(&project);
}

#[test]
fn a_stop_that_comes_while_a_run_is_being_taken_on_is_obeyed_once() {
    let project = project();
    let failed = one_step(&project, "echo x >> $HOME/turns; test -f $HOME/mended", &[]).json();
    std::fs::write(project.home.join("mended"), "").unwrap();
    // A branch that has moved is noted before the run is marked as driven.
    project.git([
        "branch",
        "-f",
        branch(&failed),
        &project.git(["commit-tree", "HEAD^{tree}", "-m", "x"]),
    ]);
    let ws = squad::Workspace::at(&project.library_env(), &project.root).unwrap();
    let run = Run::find(&ws, Some(branch(&failed))).unwrap();
    let (once, cancel) = (std::sync::Once::new(), Cancel::default());
    let driver = Driver {
        on_event: &|_, _| once.call_once(|| run.control("Test", Control::Stop).unwrap()),
        ..Driver::quiet(&cancel)
    };
    assert_eq!(run.drive(&driver).unwrap().status, RunStatus::Stopped);
    assert_eq!(noted(&project, "turns"), "x\n");
    project.squad(["resume"]).success();
}

#[test]
fn skipping_a_step_that_was_killed_keeps_its_work_too() {
    let project = project();
    kill_mid_step(&project);
    wait_for_no_agent(&project);
    project.squad(["skip", "other"]).exits(1).says("its steps are slow");
    project.squad(["skip", "slow"]).success().says("without its unfinished changes");
}

#[test]
fn clean_names_a_worktree_whose_journal_is_gone_and_leaves_it() {
    let project = project();
    kill_mid_step(&project);
    std::fs::remove_dir_all(project.root.join(".git/squad/runs")).unwrap();
    project.squad(["clean", "--force"]).success().says("its journal is gone");
    assert_eq!(project.git(["worktree", "list"]).lines().count(), 2);
}

#[test]
fn an_order_that_comes_while_the_owner_is_leaving_is_obeyed() {
    let project = project();
    let words = pipeline(&project, json!([{"id": "a"}]), "echo x >> $HOME/turns");
    let ws = squad::Workspace::at(&project.library_env(), &project.root).unwrap();
    let plan = squad::plan::read::load(&ws, &words[3], "The goal", &Default::default()).unwrap();
    let mut options = Options::default();
    options.agent.agent_cmd = Some(words[5].clone());
    let run = Run::create(&ws, plan, options).unwrap();
    let (once, cancel) = (std::sync::Once::new(), Cancel::default());
    let driver = Driver {
        // The log is committed after the scheduler's last look at the journal.
        on_event: &|event, state| {
            if matches!(event.kind, EventKind::BranchMoved { .. }) {
                let step = state.steps[0].id.clone();
                once.call_once(|| run.control("Test", Control::Rerun { step }).unwrap());
            }
        },
        ..Driver::quiet(&cancel)
    };
    assert_eq!(run.drive(&driver).unwrap().status, RunStatus::Done);
    assert_eq!(noted(&project, "turns"), "x\nx\n");
}

#[test]
fn a_detached_run_goes_on_until_it_is_stopped() {
    let project = project();
    assert_eq!(one_step(&project, HANGS, &["--detach"]).success().json()["status"], "running");
    wait_for("the agent to start", || project.home.join("child").exists());
    assert_eq!(project.json(["stop"])["status"], "stopped");
    wait_for_no_agent(&project);
    project.squad(["log", "--follow"]).success().says("Test stopped it");
}

#[test]
fn half_a_line_at_the_end_of_a_journal_is_dropped() {
    let project = project();
    let run = project
        .squad(pipeline(&project, json!([{"id": "a", "checkpoint": true}]), "true"))
        .exits(3)
        .json();
    let journal = format!(".git/squad/runs/{}/journal.jsonl", run["id"].as_str().unwrap());
    project.write(&journal, project.read(&journal) + r#"{"at":"20"#);
    project.squad(["approve"]).success();
    project.squad(["report"]).success().says("done");
}

/// The sweep below runs this in a child, which kills itself as soon as a given event is on disk.
#[test]
fn a_run_killed_at_any_event_resumes_to_the_same_tree() {
    if let Ok(event) = std::env::var("KILL_AT") {
        return run_and_die(event.parse().unwrap());
    }
    let project = project();
    let steps = json!([
        {"id": "a"},
        {"id": "b", "gates": ["test $(wc -l < b) = 2"]},
        {"id": "review", "member": "reviewer", "needs": ["a", "b"], "on_reject": "a"},
    ]);
    let script =
        "echo $SQUAD_STEP >> $HOME/turns; if [ $SQUAD_STEP != review ]; then echo x >> $SQUAD_STEP
        elif [ $(wc -l < a) = 1 ]; then echo VERDICT: FAIL; else echo VERDICT: PASS; fi";
    let words = pipeline(&project, steps, script);
    let project = project.with_env("PIPELINE", &words[3]).with_env("AGENT", &words[5]);
    for event in 1.. {
        let mut child = project
            .with_env("KILL_AT", event.to_string())
            .command(std::env::current_exe().unwrap());
        let survived = child.arg("a_run_killed_at_any_event").output().unwrap().status.success();
        let before = project.json(["log"])["runs"][0].clone();
        std::fs::write(project.home.join("turns"), "").unwrap();

        let run = project.json(["resume"]);
        assert_eq!(
            [delivered(&project, &run, "a"), delivered(&project, &run, "b")],
            ["x\nx", "x\nx"],
            "at event {event}"
        );
        assert_eq!(changes(&project, &run).len(), 3, "at event {event}");
        assert!(
            before["steps"][1]["status"] != "done" || !noted(&project, "turns").contains('b'),
            "at event {event}"
        );
        assert_eq!(project.git(["worktree", "list"]).lines().count(), 1, "at event {event}");
        if survived {
            assert!(event > 20, "the run had only {event} events");
            break;
        }
    }
}

fn run_and_die(fatal_event: usize) {
    let env = squad::Env::current();
    let ws = squad::Workspace::at(&env, ".".as_ref()).unwrap();
    let plan =
        squad::plan::read::load(&ws, env.get("PIPELINE").unwrap(), "The goal", &Default::default())
            .unwrap();
    let mut options = Options::default();
    options.agent.agent_cmd = env.get("AGENT").map(String::from);
    let (seen, cancel) = (AtomicUsize::new(1), Cancel::default());
    let driver = Driver {
        on_event: &|_, _| {
            if seen.fetch_add(1, Ordering::SeqCst) == fatal_event {
                kill_process(getpid(), Signal::KILL).unwrap();
            }
        },
        ..Driver::quiet(&cancel)
    };
    Run::create(&ws, plan, options).unwrap().drive(&driver).unwrap();
}
