//! Runtimes, providers and models.

mod acp;
mod api;
mod choosing;
mod commands;
mod events;
mod real;
mod rig;
mod runs;
