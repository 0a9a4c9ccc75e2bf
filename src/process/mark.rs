//! Finds the processes that a command started, wherever they went.
//!
//! Agents put their shell commands in sessions of their own, which no signal to a group reaches and
//! which have no parent once the agent has gone. They still inherit its environment, and Linux
//! shows that. Where there is no `/proc`, a mark finds nothing.

use std::time::Duration;

use super::Cancel;
use crate::Env;

/// The time that a process has to tidy up, and then again to die.
pub(super) const GRACE: Duration = Duration::from_secs(2);

/// An environment variable that no other process can have. Marks add up, as each has its own name.
#[derive(Debug, Clone)]
pub struct Mark(String);

impl Mark {
    pub(super) const VALUE: &str = "1";

    /// `owner` must name one thing on this machine, in letters, digits and `-`.
    pub fn of(owner: &str) -> Self {
        Self(format!("SQUAD_MARK_{}", owner.replace('-', "_")))
    }

    pub(super) fn unique() -> Self {
        Self::of(&format!("{}-{}", std::process::id(), fastrand::u64(..)))
    }

    pub(super) fn name(&self) -> &str {
        &self.0
    }

    #[must_use]
    pub fn put_on(&self, env: Env) -> Env {
        env.with(&self.0, Self::VALUE)
    }

    /// Kills every process that has the mark, with its descendants, and waits for them to go.
    pub fn kill_all(&self) {
        let patience = Cancel::default().with_timeout(GRACE);
        // One of them may start another between the look and the signal.
        while self.kill_some() && patience.sleep(Duration::from_millis(2)) {}
    }

    #[cfg(unix)]
    pub(super) fn variable(&self) -> String {
        format!("{}={}", self.0, Self::VALUE)
    }

    #[cfg(unix)]
    fn kill_some(&self) -> bool {
        let found = super::procfs::families(super::procfs::with_variable(&self.variable()));
        found.iter().for_each(|process| process.signal(rustix::process::Signal::KILL));
        !found.is_empty()
    }

    /// No process can leave its job object.
    #[cfg(windows)]
    fn kill_some(&self) -> bool {
        false
    }
}
