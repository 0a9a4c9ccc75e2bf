//! A child and its descendants as one process group.
//!
//! The group is led by a guardian: a shell that waits on a pipe from us. However this process
//! ends, `kill -9` included, the pipe closes and the guardian ends its group, so no agent is left
//! running. As it is reaped last, the group's id cannot be reused while we may still signal it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::Cancel;
use crate::Env;

const SHELL: &str = "/bin/sh";
const GUARDIAN: &str = "trap '' TERM INT HUP; read _; kill -TERM 0; sleep 1; kill -KILL 0";
/// The time that a cancelled child has to tidy up.
const GRACE: Duration = Duration::from_secs(2);

pub fn shell(env: &Env, line: &str) -> Command {
    let mut command = env.command(SHELL);
    command.args(["-c", line]);
    command
}

pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub struct Tree {
    child: Child,
    guardian: Option<Child>,
}

impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut guardian = shell(&Env::default().with("PATH", "/usr/bin:/bin"), GUARDIAN)
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(Pid::from_child(&guardian).as_raw_pid()).spawn() {
            Ok(child) => Ok(Self { child, guardian: Some(guardian) }),
            Err(error) => guardian.kill().and_then(|()| guardian.wait()).and(Err(error)),
        }
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Errors are dropped: each means that the process has gone already.
    pub fn end(&mut self) {
        let Some(mut guardian) = self.guardian.take() else { return };
        let group = Pid::from_child(&guardian);
        if let Ok(None) = self.child.try_wait() {
            let family = descendants(Pid::from_child(&self.child));
            kill_process_group(group, Signal::TERM).ok();
            let grace = Cancel::default().with_timeout(GRACE);
            while matches!(self.child.try_wait(), Ok(None)) && grace.sleep(Cancel::POLL) {}
            for pid in family {
                kill_process(pid, Signal::KILL).ok();
            }
            self.child.kill().ok();
        }
        kill_process_group(group, Signal::KILL).ok();
        self.child.wait().ok();
        guardian.wait().ok();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}

/// Agents start their shell commands in groups of their own. Linux can still tell whose they are.
fn descendants(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()));
    let lists = threads.into_iter().flatten().flatten();
    let children: String = lists
        .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    (children.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)))
        .flat_map(|child| std::iter::once(child).chain(descendants(child)))
        .collect()
}
