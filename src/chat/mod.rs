//! A conversation with the lead.
