//! Settings for reviews and packs.

super::settings! {}
