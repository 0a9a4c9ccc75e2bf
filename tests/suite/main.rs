//! Tests through the binary, with real Git and real processes. They form one test program, as
//! linking is the slow part.
#![cfg(unix)]

mod agents;
mod connect;
mod github;
mod manual;
mod memory;
mod recall;
mod review;
mod support;
mod team;
mod work;
