//! Finds packs: the project's, then the user's, then those built in.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::contents::Contents;
use super::install::Origin;
use super::{MANIFEST, Pack, Place};
use crate::{Error, Result, ResultExt, Workspace, files};

const FOLDER: &str = "packs";

pub struct Catalog<'a> {
    pub(super) workspace: &'a Workspace,
}

/// A line of `squad pack list`.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub name: String,
    pub place: Place,
    pub version: Option<String>,
    pub description: String,
    pub languages: Vec<String>,
    pub origin: Option<Origin>,
    pub trusted: bool,
    /// Whether an earlier pack has the same name.
    pub hidden: bool,
    /// Why it cannot be read.
    pub error: Option<String>,
}

impl<'a> Catalog<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace }
    }

    /// The folder that holds the user's packs, or else the project's.
    pub(super) fn shelf(&self, place: Place) -> Result<PathBuf> {
        let shelf = match place {
            Place::User => self.workspace.env.config_dir()?.join(FOLDER),
            _ => self.workspace.project_store().path(FOLDER)?,
        };
        if shelf.exists() { files::real_path(&shelf) } else { Ok(shelf) }
    }

    pub(super) fn names_in(&self, place: Place) -> Result<Vec<String>> {
        if place == Place::BuiltIn {
            return Ok(Contents::built_in_names().map(str::to_owned).collect());
        }
        let shelf = self.shelf(place)?;
        let entries = match std::fs::read_dir(&shelf) {
            Err(error) if files::is_missing(&error) => return Ok(Vec::new()),
            entries => entries.on("list", &shelf)?,
        };
        let packs = entries.flatten().filter(|entry| entry.path().join(MANIFEST).is_file());
        let names = packs.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        Ok(names)
    }

    /// Every pack's place and name, the hidden ones included.
    pub fn names(&self) -> Result<Vec<(Place, String)>> {
        let mut all = Vec::new();
        for place in [Place::Project, Place::User, Place::BuiltIn] {
            all.extend(self.names_in(place)?.into_iter().map(|name| (place, name)));
        }
        Ok(all)
    }

    pub fn open(&self, place: Place, name: &str) -> Result<Pack> {
        if place == Place::BuiltIn {
            return Pack::new(name.to_owned(), place, None, Contents::built_in(name)?);
        }
        let shelf = self.shelf(place)?;
        Pack::read(&files::join_within(&shelf, name, &shelf)?, &shelf, place)
    }

    /// The pack that the user typed: a path, a name, or a language and a name such as `go-tests`.
    pub fn find(&self, typed: &str) -> Result<Pack> {
        if !typed.contains(['/', '\\']) && typed != "." {
            return self.named(typed);
        }
        let path = files::real_path(&self.workspace.cwd.join(typed))?;
        let dir = path.parent().filter(|_| path.ends_with(MANIFEST)).unwrap_or(&path);
        if !dir.join(MANIFEST).is_file() {
            return Err(Error::new(format!("{} has no {MANIFEST}", dir.display())));
        }
        Pack::read(dir, dir, Place::Folder)
    }

    /// The pack that another names. One in a plain folder looks beside itself first.
    pub fn find_for(&self, parent: &Pack, name: &str) -> Result<Pack> {
        super::check_name(name)?;
        let dir = parent.dir.as_deref().filter(|_| parent.place == Place::Folder);
        for around in dir
            .iter()
            .flat_map(|dir| [Some(dir.join("agents")), dir.parent().map(Path::to_owned)])
            .flatten()
        {
            if around.join(name).join(MANIFEST).is_file() {
                let dir = files::join_within(&around, name, &around)?;
                return Pack::read(&dir, &dir, Place::Folder);
            }
        }
        self.named(name)
    }

    fn named(&self, typed: &str) -> Result<Pack> {
        let names = self.names()?;
        let find = |typed: &str| names.iter().find(|(_, name)| name.eq_ignore_ascii_case(typed));
        if let Some((place, name)) = find(typed) {
            return self.open(*place, name);
        }
        if let Some((language, job)) = typed.split_once('-')
            && let Some((place, name)) = find(job)
            && let Ok(profile) = super::language::Profile::named(language)
        {
            return Ok(Pack { language: Some(profile.name), ..self.open(*place, name)? });
        }
        Err(Error::new(format!("there is no pack `{typed}`"))
            .suggest(typed, names.iter().map(|(_, name)| name.as_str()))
            .hint("`squad pack list` shows them all; for a folder, write ./NAME"))
    }

    /// A broken pack is listed with its error, and keeps no other from being listed.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let mut listed: Vec<Listed> = Vec::new();
        for (place, name) in self.names()? {
            let pack = self.open(place, &name);
            let manifest = pack.as_ref().map(|pack| pack.manifest.clone()).unwrap_or_default();
            let pack_is = pack.as_ref().ok();
            listed.push(Listed {
                hidden: listed.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(&name)),
                name,
                place,
                version: manifest.version,
                description: manifest.description.trim().to_owned(),
                languages: manifest.languages,
                origin: pack_is.and_then(|pack| Origin::of(pack.dir.as_deref()?).ok().flatten()),
                trusted: pack_is.is_some_and(|pack| pack.is_trusted(&self.workspace.env)),
                error: pack.err().map(|error| error.to_string()),
            });
        }
        Ok(listed)
    }
}
