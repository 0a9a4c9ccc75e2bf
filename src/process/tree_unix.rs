//! A child and its descendants: one process group, and those with its [`Mark`] that left the group.
//!
//! The group is led by a guardian: a shell that waits on a pipe from us. However this process
//! ends, `kill -9` included, the pipe closes and the guardian ends them all, so no agent is left
//! running. As it is reaped last, the group's id cannot be reused while we may still signal it.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use super::mark::GRACE;
use super::{Cancel, Mark, procfs};
use crate::Env;

const SHELL: &str = "/bin/sh";
/// `$1` is the mark, if there is one. A process may start another between the look and the signal.
const GUARDIAN: &str = r#"trap '' TERM INT HUP; read _; kill -TERM 0; sleep 1
[ -n "$1" ] && for look in 1 2 3; do
    for file in $(grep -lszxF "$1" /proc/[0-9]*/environ); do
        file=${file%/*}; kill -KILL "${file##*/}"
    done
done
kill -KILL 0"#;

pub fn shell(env: &Env, line: &str) -> Command {
    let mut command = env.command(SHELL);
    command.args(["-c", line]);
    command
}

/// A script of our own, which must not depend on the user's `PATH` or hold on to any folder.
fn script(text: &str) -> Command {
    let env = Env::default().with("PATH", "/usr/bin:/bin:/run/current-system/sw/bin");
    let mut command = shell(&env, text);
    command.arg("sh").current_dir("/").stdout(Stdio::null()).stderr(Stdio::null());
    command
}

pub fn folder_remover(folder: &Path) -> Command {
    // Some tools, such as Go, leave folders that not even their owner may write to.
    let mut command = script(
        r#"rm -rf -- "$1" || { find "$1" -type d -exec chmod u+rwx {} ';'; rm -rf -- "$1"; }"#,
    );
    command.arg(folder);
    command
}

pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub struct Tree {
    child: Child,
    guardian: Option<Child>,
    mark: Option<Mark>,
}

impl Tree {
    pub fn spawn(mut command: Command, mark: Option<Mark>) -> io::Result<Self> {
        let mut guardian = script(GUARDIAN)
            .args(mark.as_ref().map(Mark::variable))
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()?;
        match command.process_group(Pid::from_child(&guardian).as_raw_pid()).spawn() {
            Ok(child) => Ok(Self { child, guardian: Some(guardian), mark }),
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
        self.ask_to_end(group);
        self.child.kill().ok();
        kill_process_group(group, Signal::KILL).ok();
        self.mark.iter().for_each(Mark::kill_all);
        self.child.wait().ok();
        guardian.wait().ok();
    }

    fn ask_to_end(&mut self, group: Pid) {
        let marked = self.mark.iter().flat_map(|mark| procfs::with_variable(&mark.variable()));
        let mut roots: Vec<_> = marked.collect();
        roots.extend(self.is_running().then(|| Pid::from_child(&self.child)));
        let family = procfs::families(roots);
        kill_process_group(group, Signal::TERM).ok();
        // To many programs a second signal means "do not tidy up".
        let outside = family.iter().filter(|process| !process.is_in(group));
        outside.for_each(|process| process.signal(Signal::TERM));
        let grace = Cancel::default().with_timeout(GRACE);
        while (self.is_running() || family.iter().any(|process| process.is_alive()))
            && grace.sleep(Cancel::POLL)
        {}
        // One that cleared its environment, and whose parent has now gone, cannot be found again.
        family.iter().for_each(|process| process.signal(Signal::KILL));
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.end();
    }
}
