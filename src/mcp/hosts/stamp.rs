//! The last line of a generated file holds a digest of the rest. That tells our untouched files
//! from edited and foreign ones in any clone, with no list to keep in step.

use sha2::{Digest, Sha256};

use crate::text;

const MARK: &str = "Written by `squad init --for`, which leaves an edited file alone. Digest: ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Us,
    UsThenEdited,
    Other,
}

/// `body` with a stamp, as a comment in the language of the file at `path`.
pub fn stamped(path: &str, body: &str) -> String {
    let (open, close) = if path.ends_with(".toml") { ("# ", "") } else { ("<!-- ", " -->") };
    format!("{}\n\n{open}{MARK}{}{close}\n", body.trim_end(), digest(body))
}

pub fn author(content: &str) -> Author {
    let content = text::unix_lines(content);
    let Some((before, after)) = content.rsplit_once(MARK) else {
        return Author::Other;
    };
    let body = before.rsplit_once('\n').map_or("", |(body, _)| body);
    match after.trim_end().trim_end_matches(" -->") == digest(body) {
        true => Author::Us,
        false => Author::UsThenEdited,
    }
}

fn digest(body: &str) -> String {
    format!("{:x}", Sha256::digest(body.trim_end()))[..12].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_with_crlf_is_no_edit() {
        for path in ["a.md", "a.toml"] {
            assert_eq!(author(&stamped(path, "one\ntwo\n").replace('\n', "\r\n")), Author::Us);
        }
    }

    #[test]
    fn text_before_or_after_the_stamp_is_an_edit() {
        let ours = stamped("a.md", "one\n");
        assert_eq!(author(&format!("mine\n{ours}")), Author::UsThenEdited);
        assert_eq!(author(&format!("{ours}mine\n")), Author::UsThenEdited);
        assert_eq!(author("one\n"), Author::Other);
    }
}
