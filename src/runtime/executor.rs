//! Runs asynchronous libraries on the calling thread.

use tokio::runtime::{Builder, Runtime};

use crate::{Result, ResultExt};

pub fn new() -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start the network")
}
