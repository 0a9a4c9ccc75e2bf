//! Starts a new pack, from scratch or from another.

use std::path::PathBuf;

use super::contents::Contents;
use super::{Catalog, MANIFEST, Pack, Place, check_name};
use crate::{Error, Result};

const STARTER_MANIFEST: &str = include_str!("../../../presets/packs/_starter/agent.yaml");
const STARTER_PROMPT: &str = include_str!("../../../presets/packs/_starter/system.md");

impl Catalog<'_> {
    /// Writes a pack that runs as it is, and returns its folder.
    pub fn create(&self, name: &str, from: Option<&Pack>, place: Place) -> Result<PathBuf> {
        check_name(name)?;
        let dir = self.shelf(place)?.join(name);
        if dir.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} exists already", dir.display())));
        }
        let (mut contents, manifest) = match from {
            Some(pack) => (pack.contents.clone(), pack.file(MANIFEST)?),
            None => {
                let mut contents = Contents::default();
                contents.insert("system.md", STARTER_PROMPT)?;
                (contents, STARTER_MANIFEST.to_owned())
            }
        };
        let renamed = manifest.lines().map(|line| match line.starts_with("name:") {
            true => format!("name: {name}\n"),
            false => format!("{line}\n"),
        });
        contents.insert(MANIFEST, renamed.collect::<String>())?;
        contents.write(&dir)?;
        Ok(dir)
    }
}
