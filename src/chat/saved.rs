//! What the chat remembers between starts. It is local to the clone and in no commit.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, ResultExt, Workspace, files, text};

pub fn folder(workspace: &Workspace, channel: &str) -> PathBuf {
    workspace.store.state_dir().join("chat").join(channel)
}

pub fn load<T: DeserializeOwned + Default>(file: &Path) -> Result<T> {
    let parse = |json: String| {
        text::json(&json, file).map_err(|error| error.hint("delete that file to start afresh"))
    };
    files::read_optional(file)?.map_or_else(|| Ok(T::default()), parse)
}

pub fn save(file: &Path, value: &impl Serialize) -> Result<()> {
    files::write_private(file, serde_json::to_vec(value).on("write", file)?)
}
