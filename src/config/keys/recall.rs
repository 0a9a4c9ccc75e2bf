//! Settings for routing and briefs.

super::settings! {}
