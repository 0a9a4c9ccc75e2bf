//! The dashboard, in a real terminal. `.ci/checks/mcp.sh` installs tmux and runs these.

use super::{BUILDER, branch, told, with_checkpoint};
use crate::support::{Outcome, Project, wait_for};

/// A tmux server of this test's own, with one shell in it.
struct Tmux(Project);

impl Tmux {
    fn start(project: &Project) -> Self {
        project.allow_program("tmux");
        let tmux = Self(project.clone());
        tmux.send(&["new-session", "-d", "-x", "80", "-y", "24", "sh"]);
        tmux
    }

    fn try_send(&self, args: &[&str]) -> Outcome {
        let socket = self.0.home.join("tmux");
        Outcome::of(
            self.0.command("tmux").args(["-u", "-f", "/dev/null", "-S"]).arg(socket).args(args),
        )
    }

    fn send(&self, args: &[&str]) -> String {
        self.try_send(args).success().stdout
    }

    fn keys(&self, keys: &[&str]) {
        self.send(&[&["send-keys"], keys].concat());
    }

    /// Waits for `text`, and returns the screen with its styles.
    #[track_caller]
    fn shows(&self, text: &str) -> String {
        wait_for(text, || self.send(&["capture-pane", "-p"]).contains(text));
        self.send(&["capture-pane", "-p", "-e"])
    }

    fn is_restored(&self) -> bool {
        self.send(&["display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"])
            == "0 0 1\n"
    }
}

impl Drop for Tmux {
    #[expect(clippy::print_stderr, reason = "a failed test shows the screen")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.try_send(&["capture-pane", "-p"]).stdout);
        }
        self.try_send(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_waiting_run_is_looked_at_rejected_and_approved() {
    let project = with_checkpoint();
    project
        .squad(["run", "--pipeline", "checked", "--agent-cmd", &project.agent(BUILDER), "a cart"])
        .exits(3);
    let tmux = Tmux::start(&project);
    tmux.keys(&["squad dashboard", "Enter"]);
    assert!(!tmux.shows("a approve").contains("\x1b[33m"), "NO_COLOR is set");
    tmux.keys(&["d"]);
    tmux.shows("+made");
    tmux.send(&["resize-window", "-x", "120", "-y", "30"]);
    tmux.shows("last action");

    tmux.keys(&["e", "r", "Make it blue", "Enter"]);
    wait_for("the revision", || {
        project.git(["show", &format!("{}:build.txt", branch(&project))]) == "made\nmade"
    });
    assert!(told(&project, "build").contains("Make it blue"));
    tmux.shows("rejected by Test");
    tmux.shows("a approve");
    tmux.keys(&["a"]);
    tmux.shows("run done");
    tmux.keys(&["q"]);
    tmux.shows("is done after");
    assert!(tmux.is_restored());
}

#[test]
#[ignore = "needs tmux"]
fn ctrl_c_stops_a_run_that_was_started_here() {
    let project = Project::with_team().with_env("AGENT", "sh -c 'echo thinking; sleep 600'");
    let tmux = Tmux::start(&project);
    tmux.keys(&[
        r#"squad run --member tester --agent-cmd "$AGENT" Think; echo "exit $?""#,
        "Enter",
    ]);
    tmux.shows("● running");
    tmux.keys(&["C-c"]);
    assert!(tmux.shows("exit 1").contains("stopped"));
    assert!(tmux.is_restored());
}
