//! Tools that look at files.

use std::path::Path;

use globset::GlobBuilder;
use ignore::WalkBuilder;
use regex::Regex;

use crate::{Error, Result, ResultExt, files, text};

const MAX_LINE_CHARS: usize = 2_000;
const MAX_SEARCHED_BYTES: usize = 4 << 20;

/// The files under `folder` that Git does not ignore, as paths from `root`. No link is followed.
pub fn files_under<'a>(root: &'a Path, folder: &Path) -> impl Iterator<Item = String> + use<'a> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp);
    let found =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    found.map(move |entry| files::slashed(entry.path().strip_prefix(root).unwrap_or(entry.path())))
}

/// A file's text, unless it is binary, unreadable or larger than `max_bytes`.
pub fn small_text(path: &Path, max_bytes: usize) -> Option<String> {
    path.metadata().ok().filter(|file| file.len() <= max_bytes as u64)?;
    files::read(path).ok().filter(|content| !content.contains('\0'))
}

pub fn read(path: &Path, from_line: usize, max_bytes: usize) -> Result<String> {
    if !path.is_file() {
        return Err(Error::new("there is no such file; `glob` lists what there is"));
    }
    let content = files::read(path)?;
    if content.contains('\0') {
        return Err(Error::new("that is not a text file"));
    }
    let skipped = from_line.saturating_sub(1);
    let lines =
        content.lines().skip(skipped).map(|line| text::clip(line, MAX_LINE_CHARS).into_owned());
    Ok(first_lines(lines, max_bytes, |shown| format!("[more from line {}]", skipped + shown + 1)))
}

pub fn glob(root: &Path, pattern: &str, max_bytes: usize) -> Result<String> {
    // As in `.gitignore`, a pattern with no folder in it matches at any depth.
    let pattern = pattern.trim_start_matches("./");
    let glob = GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .context("bad glob")?
        .compile_matcher();
    let matches = |path: &String| {
        glob.is_match(path) || path.rsplit('/').next().is_some_and(|name| glob.is_match(name))
    };
    Ok(first_lines(files_under(root, root).filter(matches), max_bytes, narrow))
}

pub fn grep(root: &Path, under: &Path, pattern: &str, max_bytes: usize) -> Result<String> {
    let pattern = Regex::new(pattern).context("bad pattern")?;
    let hits = files_under(root, under).flat_map(|path| {
        let content = small_text(&root.join(&path), MAX_SEARCHED_BYTES).unwrap_or_default();
        let lines = content.lines().zip(1..).filter(|(line, _)| pattern.is_match(line));
        lines
            .map(|(line, number)| format!("{path}:{number}: {}", text::clip(line, 300)))
            .collect::<Vec<_>>()
    });
    Ok(first_lines(hits, max_bytes, narrow))
}

fn narrow(shown: usize) -> String {
    format!("[more than {shown} matches; narrow the search]")
}

/// As many lines as fit, and then what `more` says of the number shown, if any were left.
fn first_lines(
    lines: impl Iterator<Item = String>,
    max_bytes: usize,
    more: impl Fn(usize) -> String,
) -> String {
    let mut output = String::new();
    for (shown, line) in lines.enumerate() {
        if shown > 0 && output.len() + line.len() > max_bytes {
            return output + &more(shown);
        }
        output.extend([&line, "\n"]);
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_is_read_in_pages_that_meet() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        files::write(&path, "one\r\ntwo\r\nthree\r\n").unwrap();
        assert_eq!(read(&path, 1, 8).unwrap(), "one\ntwo\n[more from line 3]");
        assert_eq!(read(&path, 3, 8).unwrap(), "three\n");
    }

    #[cfg(unix)]
    #[test]
    fn searches_follow_no_link() {
        let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = inside.path();
        files::write(&root.join("src/a.rs"), "x\nneedle\n").unwrap();
        files::write(&outside.path().join("b.rs"), "needle\n").unwrap();
        std::os::unix::fs::symlink(outside.path(), root.join("folder")).unwrap();
        std::os::unix::fs::symlink(outside.path().join("b.rs"), root.join("file.rs")).unwrap();
        assert_eq!(grep(root, root, "ne+dle", 1_000).unwrap(), "src/a.rs:2: needle\n");
        assert_eq!(glob(root, "*.rs", 1_000).unwrap(), "src/a.rs\n");
    }
}
