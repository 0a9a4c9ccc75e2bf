//! Settings for reviews.

use std::num::NonZeroUsize;

super::settings! {
    /// A file of rules that every review applies, from the project's folder.
    DEFAULT_RULES: Option<String> = "defaultRules", Anywhere, "null";
    /// The tokens of diff or documents that one reviewer is given. A larger diff is split.
    REVIEW_TOKENS: NonZeroUsize = "reviewTokens", Anywhere, "40000";
}
