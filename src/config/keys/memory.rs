//! Settings for the Scribe and nap.

use std::num::NonZeroU16;

super::settings! {
    /// The size in KiB that nap brings `decisions.md` to.
    DECISIONS_KIB: NonZeroU16 = "memory.decisionsKib", Anywhere, "20";
    /// The size in KiB that nap brings each `history.md` to.
    HISTORY_KIB: NonZeroU16 = "memory.historyKib", Anywhere, "12";
    /// How many days after a month ends nap rolls its logs up into one file.
    LOG_DAYS: u16 = "memory.logDays", Anywhere, "30";
}
