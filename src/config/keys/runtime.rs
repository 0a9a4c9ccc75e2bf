//! Settings for agents and models.

super::settings! {}
