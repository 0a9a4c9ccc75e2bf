//! Settings for Ralph.

super::settings! {}
