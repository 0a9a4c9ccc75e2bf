//! Settings for runs.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use crate::clock::Span;

super::settings! {
    /// Shell commands that must pass after a step changes the project, such as its tests.
    GATES: Vec<String> = "gates", Anywhere, "[]";
    /// A shell command that makes a new worktree ready to work in, such as `npm ci`.
    SETUP: Option<String> = "setup", Anywhere, "null";
    /// How many steps run at once.
    JOBS: NonZeroUsize = "jobs", Anywhere, "4";
    /// How many tries a member has to pass a step's gates.
    ATTEMPTS: NonZeroU32 = "attempts", Anywhere, "3";
    /// The longest that one turn of an agent, or one gate, may take.
    TIMEOUT: Span = "timeout", Anywhere, r#""30m""#;
    /// How long an agent may be silent before it is restarted.
    STALL_AFTER: Span = "stallAfter", Anywhere, r#""10m""#;
    /// The first pause after a provider's fault. It doubles with each retry.
    RETRY_PAUSE: Span = "retryPause", Anywhere, r#""5s""#;
    /// Whether rejected work is revised by someone other than its author.
    LOCKOUT: bool = "lockout", Anywhere, "true";
    /// The tokens that one run may use, not counting those read from a cache.
    MAX_TOKENS: Option<u64> = "maxTokens", Anywhere, "5000000";
    /// The US dollars that one run may cost, where prices are known.
    MAX_COST: Option<f64> = "maxCost", Anywhere, "null";
    /// Folders outside a repository that its `teamRoot` may name.
    TRUSTED_TEAM_ROOTS: Vec<PathBuf> = "trustedTeamRoots", UserOnly, "[]";
}
