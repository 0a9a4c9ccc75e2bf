//! `watch` and `workflow`, against the fake GitHub.

mod api;
mod board;
mod execute;
mod feedback;
mod hardship;
mod lifecycle;
mod scale;
mod triage;
mod trust;
mod workflow;

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::github::{GitHub, OWNER};
use crate::support::{Outcome, Project};

const ROSTER: &str = "# Team\n\n## Members\n\n| Name | Role | Status |\n|---|---|---|\n\
    | Ada | Lead | Active |\n| Bo | Backend Dev | Active |\n| Cy | Tester | Active |\n\
    | @dee | Product Owner | 👤 Human |\n";
const ROUTING: &str = "# Routing\n\n| Work Type | Route To | Examples |\n|---|---|---|\n\
    | Billing | Bo | refund ledger, invoices |\n";

/// An agent that changes a file, and adds the brief that it was given to `~/briefs`.
const WORKER: &str = "cat >> \"$HOME/briefs\"; echo \"$SQUAD_RUN\" >> work.txt; echo 'It is done.'";

/// An agent that says that it has started, and then works until `~/go` exists.
const SLOW_WORKER: &str =
    "touch \"$HOME/started\"; until test -e \"$HOME/go\"; do sleep 0.1; done; echo x >> work.txt";

fn team() -> Project {
    let project = Project::new();
    project.write(".squad/team.md", ROSTER);
    project.write(".squad/routing.md", ROUTING);
    project.write(".squad/decisions.md", "# Decisions\n");
    project.commit();
    project.with_env("SQUAD_WATCH_UNCONFINED_GATES", "true")
}

fn github() -> GitHub {
    GitHub::new(&team())
}

impl GitHub {
    /// An issue by the owner that is assigned to Bo.
    fn assigned(&self, title: &str) -> u64 {
        self.world().open(OWNER, title, "Make it so.", &["squad", "squad:bo"])
    }

    fn watch(&self, flags: &[&str]) -> Outcome {
        self.project.squad(["watch", "--once"].iter().chain(flags))
    }

    fn execute(&self, script: &str, flags: &[&str]) -> Outcome {
        self.watch(&[&["--execute", "--agent-cmd", &self.project.agent(script)], flags].concat())
    }

    /// An issue, and the pull request that a run opened for it.
    fn delivered(&self) -> (u64, u64) {
        let issue = self.assigned("Add refunds");
        self.execute(WORKER, &[]).success();
        self.briefs();
        let pull = *self.world().pulls().last().unwrap();
        (issue, pull)
    }

    /// What agents were told since the last call.
    fn briefs(&self) -> String {
        let path = self.project.home.join("briefs");
        let briefs = std::fs::read_to_string(&path).unwrap_or_default();
        std::fs::write(path, "").unwrap();
        briefs
    }

    fn claims(&self) -> String {
        self.remote().git(["for-each-ref", "refs/squad"])
    }

    fn has_started(&self) -> bool {
        self.project.home.join("started").exists()
    }
}

/// The state of a card on the board in `watch --json`.
fn state_of(answer: &Value, number: u64) -> &str {
    let mut columns = answer["board"]["columns"].as_array().unwrap().iter();
    let holds = |column: &&Value| {
        column["cards"].as_array().unwrap().iter().any(|card| card["number"] == number)
    };
    columns.find(holds).map_or("absent", |column| column["state"].as_str().unwrap())
}

/// A `squad watch` in the background. It is killed if the test ends first.
struct Running {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Running {
    fn start(project: &Project, flags: &[&str]) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = project.command("squad");
        command.arg("watch").args(flags).stdout(Stdio::null()).stderr(log.reopen().unwrap());
        Self { child: command.spawn().unwrap(), log }
    }

    fn said(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    fn terminate(self) -> Outcome {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        self.outcome()
    }

    fn outcome(mut self) -> Outcome {
        crate::support::wait_for("the watcher to end", || self.child.try_wait().unwrap().is_some());
        Outcome {
            code: self.child.wait().unwrap().code(),
            stdout: String::new(),
            stderr: self.said(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
