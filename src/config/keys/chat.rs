//! Settings for chat and the dashboard.

super::settings! {}
