//! The real agent CLIs, cut off from every network but loopback.
