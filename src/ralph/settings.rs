//! What a watcher is asked to do, and within which limits.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::civil::Time;

use crate::clock::Span;
use crate::runtime::Preferences;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct Settings {
    /// `OWNER/NAME`, in place of the remote's.
    pub repo: Option<String>,
    /// Takes issues without the `squad` label too.
    pub all: bool,
    /// Reports what it would do, and writes nothing.
    pub dry_run: bool,
    /// With none, the watcher ends once it has nothing left to do.
    pub interval: Option<Span>,
    /// The watcher creates this file, and stops when it is removed.
    pub sentinel: Option<PathBuf>,
    /// With none, it only triages.
    pub execution: Option<Execution>,
}

#[derive(Debug, Clone)]
pub struct Execution {
    pub agent: Preferences,
    /// In place of the default branch's `watch.pipeline`.
    pub pipeline: Option<String>,
    pub confine_gates: bool,
    pub max_concurrent: NonZeroUsize,
    /// The most runs that this watcher starts.
    pub take: Option<usize>,
    pub timeout: Span,
    pub daily_runs: usize,
    pub daily_cost: Option<f64>,
    pub max_open: usize,
    pub quiet_hours: Option<QuietHours>,
}

/// A stretch of each day, which may cross midnight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct QuietHours {
    from: Time,
    until: Time,
}

impl QuietHours {
    pub fn contains(self, time: Time) -> bool {
        match self.from < self.until {
            true => self.from <= time && time < self.until,
            false => self.from <= time || time < self.until,
        }
    }
}

impl FromStr for QuietHours {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let time = |text: &str| {
            let (hour, minute) = text.trim().split_once(':').unwrap_or((text.trim(), "0"));
            match (hour.parse().ok()?, minute.parse().ok()?) {
                (24, 0) => Some(Time::midnight()),
                (hour, minute) => Time::new(hour, minute, 0, 0).ok(),
            }
        };
        match text.split_once(['-', '–']).and_then(|(from, until)| time(from).zip(time(until))) {
            Some((from, until)) if from != until => Ok(Self { from, until }),
            _ => Err(Error::new(format!(
                "{text:?} is not a range of hours: write two different times, as in `22:00-07:00`"
            ))),
        }
    }
}

impl fmt::Display for QuietHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.from.strftime("%H:%M"), self.until.strftime("%H:%M"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_may_cross_midnight() {
        let quiet = |range: &str| {
            let hours: QuietHours = range.parse().unwrap();
            [0, 7, 12, 22].map(|hour| hours.contains(Time::constant(hour, 0, 0, 0)))
        };
        assert_eq!(quiet("22:00-07:00"), [true, false, false, true]);
        assert_eq!(quiet("7 – 12:30"), [false, true, true, false]);
        assert_eq!(quiet("12-24"), [false, false, true, true]);
    }

    #[test]
    fn a_bad_range_is_refused() {
        for text in ["", "22:00", "9-9", "25-3", "1:60-2", "night", "-", "1-2-3"] {
            assert!(text.parse::<QuietHours>().is_err(), "{text}");
        }
    }
}
