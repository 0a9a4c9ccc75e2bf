//! Team files that would be read otherwise than their author means.

use std::io::Read;

use super::{ROSTER, ROUTING, roster};
use crate::store::Store;
use crate::{Error, Result, text};

/// How a file was saved shows in its first line, so this much of it is enough.
const HEAD_BYTES: u64 = 1024;

/// What the user should know before trusting an answer from this team. A file that cannot be
/// opened is for the command that needs it to report.
pub fn cautions(store: &Store) -> Vec<Error> {
    let folders = store.list("agents").unwrap_or_default().into_iter().filter(|item| item.is_dir);
    let personal = folders.flat_map(|folder| {
        ["charter.md", "history.md"].map(|name| format!("{}/{name}", folder.path))
    });
    let paths = [ROUTING, "decisions.md", "ceremonies.md"].map(String::from).into_iter();
    let misread =
        paths.chain(personal).filter_map(|path| check(store, &path, &head(store, &path)?).err());
    missing_table(store).into_iter().chain(misread).collect()
}

/// Fails if `text` was saved in a way that hides its lines or its words.
pub(super) fn check(store: &Store, path: &str, text: &str) -> Result<()> {
    let first_line = text.lines().next().unwrap_or_default().trim_end();
    // One stray character is an accident in an otherwise sound file.
    let has_several = |c: char| first_line.matches(c).nth(1).is_some();
    let (fault, remedy) = if has_several('\0') {
        ("seems to be UTF-16 with no byte-order mark", "as UTF-8")
    } else if has_several('\r') {
        ("ends its lines with CR alone, and so reads as one line", "with LF or CRLF line ends")
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{} {fault}", store.label(path))).hint(format!("save it {remedy}")))
}

fn head(store: &Store, path: &str) -> Option<String> {
    let path = store.path(path).ok().filter(|path| path.is_file())?;
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(text::decode(&bytes).into_owned())
}

fn missing_table(store: &Store) -> Option<Error> {
    let text = store.read(ROSTER).ok()??;
    let uses_folders = !roster::has_table(&text) && !roster::members(store, &text).ok()?.is_empty();
    uses_folders.then(|| {
        Error::new(format!(
            "{} has no table of members, so each folder in {} with a charter counts as one",
            store.label(ROSTER),
            store.label("agents/")
        ))
        .hint(roster::SHAPE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_would_be_misread_is_refused() {
        let (_folder, store) = Store::sample(&[]);
        for sound in ["", "# A\r\n\r\nb\r\n", "# A\r\r\nb", "# Use \r in it\nb\r\rc\n", "# A\n\0\0"]
        {
            assert!(check(&store, "a.md", sound).is_ok(), "{sound:?}");
        }
        for misread in ["# A\r\rb\r", "# A\r\rb\radded later\n", "#\0 \0A\0\n\0", "\0#\0 \0A"] {
            assert!(check(&store, "a.md", misread).is_err(), "{misread:?}");
        }
    }
}
