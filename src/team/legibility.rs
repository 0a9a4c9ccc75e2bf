//! Team files that would be read otherwise than their author means.

use std::io::Read;

use super::{ROSTER, ROUTING, roster};
use crate::config::Document;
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
    let misspelt = Document::of(store).map(|settings| settings.misspelt()).unwrap_or_default();
    missing_table(store).into_iter().chain(misread).chain(misspelt).collect()
}

/// Fails if `text` was saved in a way that hides its words.
pub(super) fn check(store: &Store, path: &str, text: &str) -> Result<()> {
    // One stray character is an accident in an otherwise sound file.
    if text.lines().next().unwrap_or_default().matches('\0').nth(1).is_none() {
        return Ok(());
    }
    Err(Error::new(format!("{} seems to be UTF-16 with no byte-order mark", store.label(path)))
        .hint("save it as UTF-8"))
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
        for sound in ["", "# A\r\n\r\nb\r\n", "# A\0\nb", "# A\n\0\0"] {
            assert!(check(&store, "a.md", sound).is_ok(), "{sound:?}");
        }
        for misread in ["#\0 \0A\0\n\0", "\0#\0 \0A"] {
            assert!(check(&store, "a.md", misread).is_err(), "{misread:?}");
        }
    }
}
