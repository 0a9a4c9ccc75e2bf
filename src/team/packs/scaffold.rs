//! Starts a new pack, from scratch or from another.

use std::path::PathBuf;

use super::contents::Contents;
use super::{Catalog, MANIFEST, Pack, Place, check_name, install};
use crate::{Error, Result};

const STARTER: [(&str, &str); 2] = [
    (MANIFEST, include_str!("../../../presets/packs/_starter/agent.yaml")),
    ("system.md", include_str!("../../../presets/packs/_starter/system.md")),
];

impl Catalog<'_> {
    /// Writes a pack that runs as it is, and returns its folder.
    pub fn create(&self, name: &str, from: Option<&Pack>, place: Place) -> Result<PathBuf> {
        check_name(name)?;
        let dir = self.shelf(place)?.join(name);
        if dir.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} exists already", dir.display())));
        }
        let mut contents = from.map(|pack| pack.contents.clone()).unwrap_or_default();
        let manifest = match from {
            Some(pack) => pack.file(MANIFEST)?,
            None => starter(&mut contents)?,
        };
        let renamed = manifest.lines().map(|line| match line.starts_with("name:") {
            true => format!("name: {name}\n"),
            false => format!("{line}\n"),
        });
        contents.insert(MANIFEST, renamed.collect::<String>())?;
        install::replace(&dir, Some(&contents))?;
        Ok(dir)
    }
}

/// Adds the starter's files, and returns its manifest.
fn starter(contents: &mut Contents) -> Result<String> {
    STARTER.iter().try_for_each(|(path, text)| contents.insert(path, *text))?;
    Ok(STARTER[0].1.to_owned())
}
