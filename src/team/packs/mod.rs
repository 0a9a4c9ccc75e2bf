//! Packs: agents that come as a folder, with an `agent.yaml` in CowDogMoo's format and its prompts.
//!
//! A [`Pack`] is read whole into memory, with the shared files that it names, so built-in packs,
//! installed ones and plain folders are all alike from then on. [`crate::plan::pack`] makes a plan
//! of one. Installing copies it, so no run needs the network.

mod catalog;
mod contents;
mod go_template;
pub mod install;
pub mod language;
pub mod manifest;
mod prompt;
mod scaffold;
pub mod trust;

use std::fmt;
use std::path::{Path, PathBuf};

pub use catalog::{Catalog, Listed};
use contents::Contents;
use manifest::Manifest;
pub use prompt::Setting;
use serde::Serialize;

use crate::{Error, Result, text};

const MANIFEST: &str = "agent.yaml";

/// Where a pack was found. An earlier place hides a later one's pack of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// Named by its path.
    Folder,
    Project,
    User,
    BuiltIn,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Folder => "folder",
            Self::Project => "project",
            Self::User => "user",
            Self::BuiltIn => "built-in",
        })
    }
}

#[derive(Debug, Clone)]
pub struct Pack {
    /// The name of its folder, which is what people type.
    pub name: String,
    pub place: Place,
    pub manifest: Manifest,
    /// The language that a name such as `rust-review` chose.
    pub language: Option<String>,
    /// A built-in pack has none.
    dir: Option<PathBuf>,
    contents: Contents,
}

impl Pack {
    /// Reads the pack in `dir`. Its links may lead anywhere within `root`. Both are real paths.
    fn read(dir: &Path, root: &Path, place: Place) -> Result<Self> {
        let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::new(name, place, Some(dir.to_owned()), Contents::read(dir, root)?)
    }

    fn new(name: String, place: Place, dir: Option<PathBuf>, contents: Contents) -> Result<Self> {
        let manifest = Manifest::default();
        let mut pack = Self { name, place, manifest, language: None, dir, contents };
        pack.manifest = Manifest::parse(&pack.file(MANIFEST)?, &pack.label(MANIFEST))?;
        Ok(pack)
    }

    /// A file's name for a message.
    fn label(&self, path: &str) -> String {
        format!("{}/{path}", self.name)
    }

    fn file(&self, path: &str) -> Result<String> {
        let bytes = self.contents.get(path).ok_or_else(|| {
            Error::new(format!("the pack `{}` has no file {path}", self.name))
                .suggest(path, self.contents.paths())
                .hint("a pack can only use files in its own folder")
        })?;
        Ok(text::unix_lines(&text::decode(bytes)).into_owned())
    }

    /// What the manifest asks for that has no effect here, as one sentence.
    pub fn unsupported(&self) -> Option<String> {
        let keys = self.manifest.unsupported_keys();
        let file = self.label(MANIFEST);
        (!keys.is_empty())
            .then(|| format!("{file}: not supported, and left out: {}", keys.join(", ")))
    }
}

/// Refuses a name that is not safe as a folder on every system.
fn check_name(name: &str) -> Result<()> {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.chars().all(fits) {
        return Ok(());
    }
    Err(Error::new(format!("{:?} cannot be a pack's name", text::clip(name, 80)))
        .hint("use up to 64 letters, digits, `-` and `_`"))
}
