//! Cancels a turn that has gone silent.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::process::Cancel;
use crate::sync::lock;

pub(super) struct Watch<'a> {
    last_sign: Mutex<Instant>,
    cancel: &'a Cancel,
}

impl<'a> Watch<'a> {
    pub fn new(cancel: &'a Cancel) -> Self {
        Self { last_sign: Mutex::new(Instant::now()), cancel }
    }

    pub fn sign_of_life(&self) {
        *lock(&self.last_sign) = Instant::now();
    }

    /// Runs `turn`, and says whether it was cancelled for a silence longer than `patience`.
    pub fn during<T>(&self, patience: Option<Duration>, turn: impl FnOnce() -> T) -> (T, bool) {
        let Some(patience) = patience else { return (turn(), false) };
        let (running, over) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let watcher = scope.spawn(move || {
                loop {
                    let Some(left) = patience.checked_sub(lock(&self.last_sign).elapsed()) else {
                        self.cancel.cancel();
                        return true;
                    };
                    if over.recv_timeout(left) != Err(RecvTimeoutError::Timeout) {
                        return false;
                    }
                }
            });
            let outcome = turn();
            drop(running);
            (outcome, watcher.join().unwrap_or_default())
        })
    }

    /// Time spent waiting for the user is no silence of the agent's.
    pub fn while_paused<T>(&self, wait: impl FnOnce() -> T) -> T {
        let mut last_sign = lock(&self.last_sign);
        let outcome = wait();
        *last_sign = Instant::now();
        outcome
    }
}
