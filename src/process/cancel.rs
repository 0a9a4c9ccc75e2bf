//! A request to stop, which spreads from a parent to its children.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::TERM_SIGNALS;

use crate::{Result, ResultExt};

/// Clones share one state.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// How often waiting code looks for a request.
    pub const POLL: Duration = Duration::from_millis(20);

    /// Cancelled by Ctrl-C or SIGTERM. A second signal ends the process at once.
    pub fn on_signals() -> Result<Self> {
        let cancel = Self::default();
        for &signal in TERM_SIGNALS {
            let flag = || Arc::clone(&cancel.requested);
            signal_hook::flag::register_conditional_shutdown(signal, 1, flag())
                .and_then(|_| signal_hook::flag::register(signal, flag()))
                .context("cannot handle signals")?;
        }
        Ok(cancel)
    }

    /// Cancelled along with this one, or by itself.
    #[must_use]
    pub fn child(&self) -> Self {
        Self { parent: Some(Arc::new(self.clone())), ..Self::default() }
    }

    /// A child that also cancels itself after `limit`.
    #[must_use]
    pub fn with_timeout(&self, limit: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(limit), ..self.child() }
    }

    pub fn cancel(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
            || self.timed_out()
            || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }

    /// Whether this one's own time limit has passed.
    pub fn timed_out(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Sleeps for `duration`. Returns false if it was cancelled first.
    pub fn sleep(&self, duration: Duration) -> bool {
        let started = Instant::now();
        while !self.is_cancelled() {
            match duration.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(Self::POLL)),
                None => return true,
            }
        }
        false
    }

    /// Resolves once cancelled, for `tokio::select!`.
    pub async fn cancelled(&self) {
        while !self.is_cancelled() {
            tokio::time::sleep(Self::POLL).await;
        }
    }
}
