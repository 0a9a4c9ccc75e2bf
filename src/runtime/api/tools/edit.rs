//! Tools that change files.

use std::path::Path;

use crate::{Error, Result, ResultExt, files, text};

pub fn write(path: &Path, content: &str) -> Result<String> {
    files::write(path, content)?;
    Ok("Written.".into())
}

pub fn delete(path: &Path) -> Result<String> {
    std::fs::remove_file(path).on("delete", path)?;
    Ok("Deleted.".into())
}

pub fn replace(path: &Path, old: &str, new: &str, all: bool) -> Result<String> {
    let bytes = files::read_bytes(path)?.ok_or_else(|| Error::new("there is no such file"))?;
    let content = String::from_utf8(bytes)
        .map_err(|_| Error::new("the file is not UTF-8, so it is left as it is"))?;
    files::write(path, replaced(&content, old, new, all)?)?;
    Ok("Edited.".into())
}

fn replaced(content: &str, old: &str, new: &str, all: bool) -> Result<String> {
    // The model is shown lines without their carriage returns.
    let crlf = |part: &str| text::unix_lines(part).replace('\n', "\r\n");
    let (old, new) = match content.contains("\r\n") && content.contains(&crlf(old)) {
        true => (crlf(old), crlf(new)),
        false => (old.to_owned(), new.to_owned()),
    };
    match content.matches(&old).count() {
        _ if old.is_empty() => Err(Error::new("`old` is empty; use `write` for a new file")),
        0 => Err(Error::new("`old` is not in the file; read it again and copy the text exactly")),
        times @ 2.. if !all => {
            Err(Error::new(format!("`old` occurs {times} times; quote more, or set `all`")))
        }
        _ => Ok(content.replace(&old, &new)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_windows_line_ends_and_a_byte_order_mark() {
        assert_eq!(
            replaced("\u{feff}a\r\nb\r\n", "a\nb", "a\nx\nb", false).unwrap(),
            "\u{feff}a\r\nx\r\nb\r\n"
        );
    }

    #[test]
    fn an_edit_must_be_unambiguous() {
        assert!(replaced("a a", "a", "b", false).unwrap_err().to_string().contains("2 times"));
        assert_eq!(replaced("a a", "a", "b", true).unwrap(), "b b");
        assert!(replaced("a", "", "b", true).is_err() && replaced("a", "z", "b", true).is_err());
    }
}
