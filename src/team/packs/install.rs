//! Adds, updates and removes packs. Each is copied, with a note of the commit that it came from.
//!
//! Fetching changes nothing. It gives [`Arrival`]s, whose commands can be shown before they are
//! installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::contents::{Contents, is_visible};
use super::{Catalog, MANIFEST, Pack, Place, check_name};
use crate::git::Git;
use crate::{Error, Result, ResultExt, files, secrets, text};

const ORIGIN: &str = ".origin.json";
const MAX_SEARCH_DEPTH: usize = 5;

/// Where packs come from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Git {
        url: String,
        /// A branch, tag or commit. With none, the default branch.
        #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
        revision: Option<String>,
    },
    /// From the project's folder, if it lies within it.
    Folder(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    #[serde(flatten)]
    pub source: Source,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Of the files as they were installed.
    digest: String,
}

/// A pack that is fetched, and not yet installed.
#[derive(Debug)]
pub struct Arrival {
    pub pack: Pack,
    pub origin: Origin,
}

impl Origin {
    pub(super) fn of(dir: &Path) -> Result<Option<Self>> {
        let path = files::join_within(dir, ORIGIN, dir)?;
        files::read_optional(&path)?.map(|json| text::json(&json, &path)).transpose()
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.source {
            Source::Git { url, .. } => {
                write!(f, "{url} at {:.8}", self.commit.as_deref().unwrap_or("?"))
            }
            Source::Folder(path) => write!(f, "{}", path.display()),
        }
    }
}

impl Catalog<'_> {
    /// Reads what the user typed as a folder, or else as a Git address.
    pub fn source(&self, typed: &str, revision: Option<String>, place: Place) -> Result<Source> {
        let path = self.workspace.cwd.join(typed);
        if path.is_dir() && revision.is_none() && !typed.ends_with(".git") {
            let path = files::real_path(&path)?;
            let store = self.workspace.project_store();
            let within = path.strip_prefix(store.project()).ok().filter(|_| place != Place::User);
            return Ok(Source::Folder(
                within.map_or_else(|| path.clone(), |path| Path::new(".").join(path)),
            ));
        }
        if !path.is_dir() && !typed.contains(':') {
            return Err(Error::new(format!("{typed} is neither a folder nor a Git URL")));
        }
        let login =
            typed.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
        if login.is_some_and(|(login, _)| login.contains(':')) || !secrets::find(typed).is_empty() {
            return Err(Error::new(
                "the URL holds a password or token, and would be saved with the pack",
            )
            .hint("leave it out, and let Git's credential helper supply it"));
        }
        let url = if path.is_dir() {
            files::real_path(&path)?.display().to_string()
        } else {
            typed.into()
        };
        Ok(Source::Git { url, revision })
    }

    /// The packs in `source`, bound for `place`: those named in `only` and the missing ones that
    /// they run, or else all.
    pub fn fetch(&self, source: &Source, only: &[String], place: Place) -> Result<Vec<Arrival>> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (root, commit) = match source {
            Source::Folder(path) => (self.workspace.project_store().project().join(path), None),
            Source::Git { url, revision } => {
                let name = url.trim_end_matches('/').trim_end_matches(".git");
                let name = text::slug(name.rsplit(['/', ':', '\\']).next().unwrap_or(name), 64);
                let root = scratch.path().join(if name.is_empty() { "pack" } else { &name });
                let commit = self.check_out(url, revision.as_deref(), &root);
                (root, Some(commit.context(format_args!("cannot fetch {url}"))?))
            }
        };
        let root = files::real_path(&root)?;
        let mut found = packs_under(&root)?;
        if let Some(name) = only.iter().find(|name| !found.contains_key(*name)) {
            return Err(Error::new(format!("the source has no pack `{name}`"))
                .suggest(name, found.keys().map(String::as_str)));
        }
        let installed = self.names_in(place)?;
        let mut wanted =
            if only.is_empty() { found.keys().cloned().collect() } else { only.to_vec() };
        let mut arrivals = Vec::new();
        while let Some(name) = wanted.pop() {
            let Some(dir) = found.remove(&name) else { continue };
            let pack = check_name(&name).and_then(|()| Pack::read(&dir, &root, place));
            let pack = pack
                .map_err(|error| error.hint("--only NAME takes just some of a source's packs"))?;
            wanted
                .extend(pack.manifest.packs().into_iter().filter(|name| !installed.contains(name)));
            let (source, commit, digest) = (source.clone(), commit.clone(), pack.contents.digest());
            arrivals.push(Arrival { pack, origin: Origin { source, commit, digest } });
        }
        arrivals.sort_by(|a, b| a.pack.name.cmp(&b.pack.name));
        Ok(arrivals)
    }

    /// Fetches one commit into a new folder, and returns its id. No hook runs.
    fn check_out(&self, url: &str, revision: Option<&str>, into: &Path) -> Result<String> {
        let env = &self.workspace.env;
        Git::new(env, ["init", "--quiet", "--template="]).arg(into).run()?;
        let repo = crate::git::Repo::discover(into, env)?;
        let repo = repo.ok_or_else(|| Error::new("Git made no repository"))?.without_hooks();
        let fetch = ["fetch", "--quiet", "--depth=1", "--", url, revision.unwrap_or("HEAD")];
        (repo.git(fetch).env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh").run())
            .map_err(|error| error.hint("--ref takes a branch, a tag or a full commit id"))?;
        let commit = repo.resolve("FETCH_HEAD")?;
        repo.git(["checkout", "--quiet", "--detach", commit.as_str()]).run()?;
        Ok(commit.to_string())
    }

    /// The present state of the sources of the named packs, or else of all that have one.
    pub fn fetch_updates(
        &self,
        names: &[String],
        revision: Option<&str>,
        place: Place,
    ) -> Result<Vec<Arrival>> {
        let mut by_source: BTreeMap<Source, Vec<String>> = BTreeMap::new();
        for name in if names.is_empty() { self.names_in(place)? } else { names.to_vec() } {
            let source = Origin::of(&self.installed(&name, place)?)?.map(|origin| origin.source);
            let source = match (source, revision) {
                (Some(source), None) => source,
                (Some(Source::Git { url, .. }), Some(revision)) => {
                    Source::Git { url, revision: Some(revision.to_owned()) }
                }
                (Some(Source::Folder(_)), Some(_)) => {
                    return Err(Error::new(format!(
                        "`{name}` came from a folder, and has no --ref"
                    ))
                    .hint("add it again with `squad pack add SOURCE --ref REF --force`"));
                }
                (None, _) if names.is_empty() => continue,
                (None, _) => {
                    return Err(Error::new(format!(
                        "`{name}` was written here, and has no source"
                    )));
                }
            };
            by_source.entry(source).or_default().push(name);
        }
        let fetched = by_source.iter().map(|(source, names)| self.fetch(source, names, place));
        Ok(fetched.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Refuses an arrival that would replace another source's pack, or somebody's edits.
    pub fn check_room(&self, arrival: &Arrival) -> Result<()> {
        let dir = self.shelf(arrival.pack.place)?.join(&arrival.pack.name);
        if !dir.exists() {
            return Ok(());
        }
        match (self.unedited(&dir)?.source, &arrival.origin.source) {
            (Source::Git { url, .. }, Source::Git { url: new, .. }) if url == *new => Ok(()),
            (source, new) if source == *new => Ok(()),
            _ => Err(Error::new(format!(
                "a pack `{}` from another source is installed",
                arrival.pack.name
            ))
            .hint("--force replaces it")),
        }
    }

    /// Returns whether any of the pack's files changed.
    pub fn install(&self, Arrival { pack, origin }: &Arrival) -> Result<bool> {
        let shelf = self.shelf(pack.place)?;
        let dir = shelf.join(&pack.name);
        let same = Contents::read(&dir, &shelf).is_ok_and(|old| old.digest() == origin.digest);
        let mut contents = pack.contents.clone();
        contents.insert(ORIGIN, format!("{:#}\n", serde_json::json!(origin)))?;
        contents.write(&dir)?;
        Ok(!same)
    }

    /// Without `force`, refuses a pack that cannot be fetched again as it is.
    pub fn remove(&self, name: &str, place: Place, force: bool) -> Result<()> {
        let dir = self.installed(name, place)?;
        if !force {
            self.unedited(&dir)?;
        }
        Contents::default().write(&dir)
    }

    fn installed(&self, name: &str, place: Place) -> Result<PathBuf> {
        let names = self.names_in(place)?;
        if names.iter().any(|installed| installed == name) {
            return Ok(self.shelf(place)?.join(name));
        }
        if Contents::built_in_names().any(|built_in| built_in == name) {
            return Err(Error::new(format!("`{name}` is built in, and the {place} has no copy")));
        }
        Err(Error::new(format!("the {place} has no pack `{name}`"))
            .suggest(name, names.iter().map(String::as_str))
            .hint("`squad pack list` shows where each is; your own need --user"))
    }

    fn unedited(&self, dir: &Path) -> Result<Origin> {
        let digest = Contents::read(dir, dir)?.digest();
        Origin::of(dir)?.filter(|origin| origin.digest == digest).ok_or_else(|| {
            Error::new(format!("{} was written or edited here", dir.display()))
                .hint("--force discards it; `squad pack new NAME --from PACK` keeps a copy")
        })
    }
}

/// The folder of each pack under `root`, by name. Folders such as `_includes` hold only examples.
fn packs_under(root: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let walk = WalkDir::new(root).min_depth(1).max_depth(MAX_SEARCH_DEPTH).sort_by_file_name();
    let walk = walk.into_iter().filter_entry(|entry| {
        is_visible(entry) && !entry.file_name().to_string_lossy().starts_with('_')
    });
    let mut found = BTreeMap::new();
    for entry in walk {
        let entry = entry.on("list", root)?;
        let Some(dir) = entry.path().parent().filter(|_| entry.file_name() == MANIFEST) else {
            continue;
        };
        let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(twin) = found.insert(name.clone(), dir.to_owned()) {
            let [one, other] =
                [&twin, dir].map(|dir| dir.strip_prefix(root).unwrap_or(dir).display());
            return Err(Error::new(format!("two packs are called `{name}`: {one} and {other}")));
        }
    }
    if found.is_empty() {
        return Err(Error::new(format!("the source holds no {MANIFEST}")));
    }
    Ok(found)
}
