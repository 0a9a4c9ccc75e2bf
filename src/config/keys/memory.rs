//! Settings for the Scribe and nap.

super::settings! {}
