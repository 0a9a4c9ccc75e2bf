//! Settings for Ralph.

use std::num::{NonZeroU32, NonZeroUsize};

use crate::clock::Span;

super::settings! {
    /// The time between two rounds of `squad watch`.
    INTERVAL: Span = "watch.interval", Anywhere, r#""10m""#;
    /// How many issues one watcher works on at once.
    MAX_CONCURRENT: NonZeroUsize = "watch.maxConcurrent", Anywhere, "1";
    /// The longest that one run for an issue may take.
    TIMEOUT: Span = "watch.timeout", Anywhere, r#""30m""#;
    /// The runs that all watchers of a repository may start in one UTC day.
    DAILY_RUNS: usize = "watch.dailyRuns", Anywhere, "10";
    /// The US dollars that all watchers of a repository may spend in one UTC day.
    DAILY_COST: Option<f64> = "watch.dailyCost", Anywhere, "null";
    /// No new issue is started while this many of Ralph's pull requests are open.
    MAX_OPEN: usize = "watch.maxOpen", Anywhere, "5";
    /// How often CI failures and review comments go back to a member before a person is asked.
    REVISIONS: usize = "watch.revisions", Anywhere, "3";
    /// Local hours in which no run starts, such as `22:00-07:00`.
    QUIET_HOURS: Option<String> = "watch.quietHours", Anywhere, "null";
    /// The pipeline that an issue goes through. With none, its member does it in one step.
    PIPELINE: Option<String> = "watch.pipeline", Anywhere, "null";
    /// How many pending entries on the default branch bring a pull request from the Scribe.
    SCRIBE_AFTER: NonZeroU32 = "watch.scribeAfter", Anywhere, "20";
    /// How long a claim outlives a watcher that was killed.
    LEASE: Span = "watch.lease", Anywhere, r#""5m""#;
    /// Whether `watch --execute` may run gates where they cannot be confined.
    UNCONFINED_GATES: bool = "watch.unconfinedGates", UserOnly, "false";
    /// The Git remote that is the repository on GitHub.
    REMOTE: String = "github.remote", UserOnly, r#""origin""#;
    /// The least time between two writes to GitHub, and the first pause after a fault.
    PAUSE: Span = "github.pause", UserOnly, r#""1s""#;
    /// The repository that generated workflows install `squad` from.
    WORKFLOW_SOURCE: Option<String> = "workflow.source", UserOnly, "null";
}
