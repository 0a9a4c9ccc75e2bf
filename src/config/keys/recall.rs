//! Settings for routing and briefs.

super::settings! {
    /// The most tokens that a member's brief may take, the task included.
    BRIEF_TOKENS: usize = "briefTokens", Anywhere, "8000";
}
