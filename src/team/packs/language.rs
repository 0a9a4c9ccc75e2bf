//! Language profiles: what one charter needs to know of each language, and its real commands.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::{Error, Result, files, text};

static PROFILES: LazyLock<[Profile; 5]> = LazyLock::new(|| {
    let files = [
        include_str!("../../../presets/packs/languages/rust.yaml"),
        include_str!("../../../presets/packs/languages/go.yaml"),
        include_str!("../../../presets/packs/languages/python.yaml"),
        include_str!("../../../presets/packs/languages/node.yaml"),
        include_str!("../../../presets/packs/languages/ansible.yaml"),
    ];
    files.map(|yaml| text::yaml(yaml, "profile").expect("the profiles are tested"))
});

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub title: String,
    /// Files that show that a project uses the language.
    markers: Vec<String>,
    /// Files that show it when no language has a marker.
    sources: Option<String>,
    pub checks: BTreeMap<Check, Command>,
    /// Advice by topic.
    pub(super) notes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Build,
    Test,
    Coverage,
    Molecule,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// A shell line. `{target}` stands for the coverage target.
    pub command: String,
    /// The program that it calls.
    pub needs: String,
    /// Whether a run can go ahead without it.
    #[serde(default)]
    pub optional: bool,
}

impl Profile {
    pub fn named(name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let name = name.strip_suffix("js").unwrap_or(&name);
        PROFILES.iter().find(|profile| profile.name == name).cloned().ok_or_else(|| {
            let names: Vec<&str> = PROFILES.iter().map(|profile| profile.name.as_str()).collect();
            Error::new(format!("there is no profile for `{name}`"))
                .hint(format!("the languages are {}", names.join(", ")))
        })
    }

    /// Those of `candidates` that a project with these files uses.
    pub fn detect(candidates: &[Self], files: &[String]) -> Vec<Self> {
        let has = |pattern: &String| {
            glob(pattern).is_ok_and(|glob| files.iter().any(|file| glob.is_match(file)))
        };
        let marked = candidates.iter().filter(|profile| profile.markers.iter().any(has));
        let marked: Vec<Self> = marked.cloned().collect();
        if !marked.is_empty() {
            return marked;
        }
        candidates.iter().filter(|profile| profile.sources.iter().any(has)).cloned().collect()
    }
}

/// A pattern whose `*` stays within one folder.
pub fn glob(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().map_err(Error::new)?;
    Ok(glob.compile_matcher())
}

/// The files under `project` that are neither hidden nor ignored, in order.
pub fn project_files(project: &Path) -> Vec<String> {
    let entries = ignore::WalkBuilder::new(project).sort_by_file_name(Ord::cmp).build().flatten();
    let found = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    found.filter_map(|file| file.path().strip_prefix(project).ok().map(files::slashed)).collect()
}
