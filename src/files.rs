//! Reading and writing single files anywhere on disk. Team files go through [`crate::store`].

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result, ResultExt, text};

pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// How the name of a file begins until it is written whole.
pub(crate) const DRAFT_PREFIX: &str = ".squad-tmp-";

/// A file's bytes, or `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) if is_missing(&error) => return Ok(None),
        Err(error) => return Err(error).on("read", path),
    };
    let size = file.metadata().on("read", path)?.len();
    let mut bytes = Vec::new();
    if size <= MAX_FILE_BYTES {
        bytes.reserve_exact(size as usize);
        // A pipe or a device has no size to go by.
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).on("read", path)?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(Error::new(format!("{} is over the limit of 64 MiB", path.display()))
            .hint("split it into smaller files"));
    }
    Ok(Some(bytes))
}

/// A file's text, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path)?.map(text::decode_owned))
}

pub fn read(path: &Path) -> Result<String> {
    read_optional(path)?.ok_or_else(|| missing(path))
}

pub fn missing(path: &Path) -> Error {
    Error::new(format!("{} does not exist", path.display()))
}

pub fn is_missing(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).on("create", path)
}

/// Removes a folder and all in it. A missing one is no error.
pub fn remove_dir(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if !is_missing(&error) => Err(error).on("remove", path),
        _ => Ok(()),
    }
}

/// Replaces or creates a file, whole or not at all. An existing file keeps its permissions.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_if(path, bytes.as_ref(), || Ok(true)).map(drop)
}

/// Like [`write`], unless `may` says no. It is asked at the last moment, once the slow part is done.
pub(crate) fn write_if(
    path: &Path,
    bytes: &[u8],
    may: impl FnOnce() -> Result<bool>,
) -> Result<bool> {
    let draft = draft(path, bytes, 0o666)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions()).on("write", path)?;
    }
    if !may()? {
        return Ok(false);
    }
    draft.persist(path).map(|_| true).map_err(|failed| failed.error).on("write", path)
}

/// Like [`write`], for a file that only its owner may read.
pub fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let draft = draft(path, bytes.as_ref(), 0o600)?;
    draft.persist(path).map(drop).map_err(|failed| failed.error).on("write", path)
}

/// Creates a file, whole or not at all. Returns false, and changes nothing, if it exists.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    // Asking first lets a command that has nothing to add work in a read-only folder.
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    match draft(path, bytes.as_ref(), 0o666)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(failed.error).on("write", path),
    }
}

/// A synced dot-file beside `path`, which readers of the folder pass over.
fn draft(path: &Path, bytes: &[u8], _mode: u32) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_dir(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(_mode));
    // The error's own text would name the temporary file.
    let draft = builder.prefix(DRAFT_PREFIX).tempfile_in(folder);
    let mut draft = draft.map_err(|error| std::io::Error::from(error.kind())).on("write", path)?;
    let file = draft.as_file_mut();
    file.write_all(bytes).and_then(|()| file.sync_data()).on("write", path)?;
    Ok(draft)
}

/// Makes `link` another name for `program`.
pub fn link_program(program: &Path, link: &Path) -> Result<()> {
    link.parent().map_or(Ok(()), create_dir)?;
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(program, link);
    // Links need a privilege there.
    #[cfg(windows)]
    let linked = fs::copy(program, link).map(drop);
    linked.on("create", link)
}

/// Opens a file to lock. The lock ends with the handle, and so with a process that is killed.
pub fn lock_file(path: &Path) -> Result<File> {
    path.parent().map_or(Ok(()), create_dir)?;
    File::options().create(true).read(true).append(true).open(path).on("open", path)
}

/// The absolute path with no links in it, in the form that other programs accept.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).on("find", path)
}

/// `base/relative`, refused if `..` or a link leads out of `boundary` or into `.git`. Both `base`
/// and `boundary` are real paths. The file need not exist.
pub fn join_within(base: &Path, relative: impl AsRef<Path>, boundary: &Path) -> Result<PathBuf> {
    let relative = relative.as_ref();
    let escapes = || {
        let (path, boundary) = (base.join(relative), boundary.display());
        Error::new(format!("{} leads outside the files of {boundary}", path.display()))
            .hint("replace the link or path with one that stays inside")
    };
    let mut path = base.to_owned();
    for component in relative.components() {
        match component {
            Component::CurDir => continue,
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => path.push(name),
            Component::ParentDir if path != boundary => drop(path.pop()),
            _ => return Err(escapes()),
        }
        if path.is_symlink() {
            path = real_path(&path)?;
            let inside = path.strip_prefix(boundary).map_err(|_| escapes())?;
            if inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
                return Err(escapes());
            }
        }
    }
    Ok(path)
}

/// `path` with `/` between its parts, as Git and Markdown write it.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn create_never_overwrites() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a/b.md");
        assert!(create(&path, "first").unwrap());
        assert!(!create(&path, "second").unwrap());
        assert_eq!(read(&path).unwrap(), "first");
    }

    #[cfg(unix)]
    #[test]
    fn neither_dots_nor_links_lead_outside() {
        let folder = tempfile::tempdir().unwrap();
        let outside = real_path(folder.path()).unwrap();
        let root = outside.join("root");
        create_dir(&root.join("docs")).unwrap();
        std::os::unix::fs::symlink(&outside, root.join("out")).unwrap();
        std::os::unix::fs::symlink("docs", root.join("in")).unwrap();
        for path in ["../x", "docs/../../x", "out/x", "/x", ".git/config"] {
            assert!(join_within(&root, path, &root).is_err(), "{path}");
        }
        assert_eq!(join_within(&root, "in/x", &root).unwrap(), root.join("docs/x"));
    }
}
