//! Pictures that go out to the person: the project's own, and those that a run made.

use std::path::Path;

use super::Photo;
use crate::engine::RunState;
use crate::{Error, Result, Workspace, files};

/// Telegram's limit.
const MAX_BYTES: usize = 10 << 20;
pub const MAX_PHOTOS: usize = 4;

fn is_picture(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    ["png", "jpg", "jpeg", "webp"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn from_project(workspace: &Workspace, path: &str) -> Result<Photo> {
    let bytes = if is_picture(path) {
        files::read_bytes(&workspace.store.project_path(path)?)?
    } else {
        None
    };
    let bytes = bytes.filter(|bytes| bytes.len() <= MAX_BYTES);
    bytes.map(|bytes| Photo { name: path.to_owned(), bytes }).ok_or_else(|| {
        Error::new(format!("{path} is not a PNG, JPEG or WebP file of up to 10 MiB"))
    })
}

/// The paths that a run has changed so far, without the team's own files.
pub fn changed_paths(workspace: &Workspace, state: &RunState) -> Result<Vec<String>> {
    let diff = ["diff", "--name-only", "-z", state.origin.base.as_str(), state.tip.as_str()];
    let mut paths = workspace.repo()?.git(diff).fields()?;
    let team = state.origin.project.join(&state.origin.team_folder);
    paths.retain(|path| !Path::new(path).starts_with(&team));
    Ok(paths)
}

/// The first few pictures among `changed`. One that the run deleted is passed over.
pub fn from_run(workspace: &Workspace, state: &RunState, changed: &[String]) -> Vec<Photo> {
    let read = |path: &String| {
        let bytes = workspace
            .repo()
            .ok()?
            .git(["cat-file", "blob", &format!("{}:{path}", state.tip.as_str())])
            .bytes()
            .ok()?;
        (bytes.len() <= MAX_BYTES).then(|| Photo { name: path.clone(), bytes })
    };
    changed.iter().filter(|path| is_picture(path)).filter_map(read).take(MAX_PHOTOS).collect()
}
