//! Ids that need no counter, so that branches never hand out the same one.

use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::{Error, Result, text};

/// Twelve hex digits.
///
/// An entry that stores no id is named by its text: four digits from its first line and eight from
/// all its lines. The first four rule out nearly every entry without hashing its body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(u64);

impl EntryId {
    pub const DIGITS: usize = 12;

    pub(crate) fn random() -> Self {
        Self(fastrand::u64(..1 << (4 * Self::DIGITS)))
    }

    pub(crate) fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut lines = lines.peekable();
        let prefix = Self::prefix_of(lines.peek().copied().unwrap_or_default());
        Self(u64::from(prefix) << 32 | digest(lines) >> 32)
    }

    pub(crate) fn prefix(self) -> u16 {
        (self.0 >> 32) as u16
    }

    pub(crate) fn prefix_of(first_line: &str) -> u16 {
        digest([first_line]) as u16
    }
}

/// An id that is worked out when first asked for, in half the room of a `OnceLock`. Zero means not yet.
#[derive(Debug, Default)]
pub(super) struct LazyId(AtomicU64);

impl LazyId {
    pub fn get_or(&self, work_out: impl FnOnce() -> EntryId) -> EntryId {
        if let known @ 1.. = self.0.load(Ordering::Relaxed) {
            return EntryId(known);
        }
        let id = work_out();
        self.0.store(id.0, Ordering::Relaxed);
        id
    }
}

impl Clone for LazyId {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

fn digest<'a>(lines: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = Sha256::new();
    for line in lines {
        match line.is_ascii() {
            true => hasher.update(line),
            false => line
                .split(crate::store::transaction::is_undecoded)
                .for_each(|part| hasher.update(part)),
        }
        hasher.update("\n");
    }
    hasher.finalize()[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:012x}", self.0))
    }
}

impl FromStr for EntryId {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let fits =
            typed.len() == Self::DIGITS && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
        u64::from_str_radix(typed, 16).ok().filter(|_| fits).map(Self).ok_or_else(|| {
            Error::new(format!("{:?} is not an entry's id", text::clip(typed, 40)))
                .hint("`squad search TEXT` shows ids")
        })
    }
}

impl Serialize for EntryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
