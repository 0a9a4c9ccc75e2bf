//! Times, spans and the random tails that make names unique without a counter.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// Squad's time stamp for file names. It has no colon, so it is valid on Windows.
pub fn file_stamp(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H-%M-%SZ").to_string()
}

/// `length` random lower-case letters and digits.
pub fn nonce(length: usize) -> String {
    std::iter::repeat_with(|| fastrand::digit(36)).take(length).collect()
}

/// A length of time as people write it: `90s`, `1h 30m`, or a bare number of minutes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

    pub fn between(start: Timestamp, end: Timestamp) -> Self {
        Self(end.duration_since(start).try_into().unwrap_or_default())
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let duration = match text.trim().parse::<f64>() {
            Ok(minutes) => Duration::try_from_secs_f64(minutes * 60.0).ok(),
            Err(_) => text.trim().parse::<SignedDuration>().ok().and_then(|d| d.try_into().ok()),
        };
        duration.filter(|d| !d.is_zero() && *d <= Self::LONGEST).map(Self).ok_or_else(|| {
            Error::new(format!(
                "{text:?} is not a length of time: write `90s`, `10m`, `2h` or a number of minutes"
            ))
        })
    }
}

/// Rounded for reading.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        f.pad(&match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (0, 0, 0) => format!("{}ms", self.0.as_millis()),
            (0, 0, s) => format!("{s}s"),
            (0, m, 0) => format!("{m}m"),
            (0, m, s) => format!("{m}m {s}s"),
            (h, 0, _) => format!("{h}h"),
            (h, m, _) => format!("{h}h {m}m"),
        })
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}s", self.0.as_secs_f64()))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_minutes_and_every_span_survives_json() {
        for (text, millis) in
            [("2", 120_000), ("90s", 90_000), ("1h 30m", 5_400_000), ("250ms", 250)]
        {
            let span: Span = text.parse().unwrap();
            assert_eq!(span.0.as_millis(), millis);
            assert_eq!(serde_json::from_value::<Span>(serde_json::json!(span)).unwrap(), span);
        }
    }

    #[test]
    fn empty_negative_and_endless_spans_are_refused() {
        for text in ["", "0", "-5", "-5m", "soon", "inf", "1e30"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }
}
