//! Keeps a script runnable when its bytes are copied. Only Unix has a mark for that.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Result;

#[cfg(unix)]
pub fn is_runnable(file: &Path) -> bool {
    file.metadata().is_ok_and(|data| data.permissions().mode() & 0o100 != 0)
}

/// Whoever may read the file may then run it.
#[cfg(unix)]
pub fn make_runnable(file: &Path) -> Result<()> {
    use crate::ResultExt;

    let mode = file.metadata().on("read", file)?.permissions().mode();
    let runnable = PermissionsExt::from_mode(mode | (mode & 0o444) >> 2);
    std::fs::set_permissions(file, runnable).on("write", file)
}

#[cfg(not(unix))]
pub fn is_runnable(_: &Path) -> bool {
    false
}

#[cfg(not(unix))]
pub fn make_runnable(_: &Path) -> Result<()> {
    Ok(())
}
