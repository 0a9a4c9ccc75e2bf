//! Replaces a whole folder, such as a pack or a saved preset, so that nobody sees half of one.

use std::fs;
use std::path::Path;

use crate::{Result, ResultExt, files};

/// Swaps `dir` for a folder of these files, or for nothing if there are none. The new one is whole
/// before the old one moves.
pub fn replace_folder<P: AsRef<Path>, B: AsRef<[u8]>>(
    dir: &Path,
    contents: impl IntoIterator<Item = (P, B)>,
) -> Result<()> {
    let parent = dir.parent().unwrap_or(dir);
    files::create_dir(parent)?;
    let staging = tempfile::tempdir_in(parent).map_err(|error| std::io::Error::from(error.kind()));
    let staging = staging.on("write to", parent)?;
    let (fresh, old) = (staging.path().join("new"), staging.path().join("old"));
    contents.into_iter().try_for_each(|(path, bytes)| files::write(&fresh.join(path), bytes))?;
    match fs::rename(dir, &old) {
        Err(error) if !files::is_missing(&error) => return Err(error).on("replace", dir),
        _ if !fresh.exists() => return Ok(()),
        _ => {}
    }
    fs::rename(&fresh, dir).inspect_err(|_| drop(fs::rename(&old, dir))).on("write", dir)
}
