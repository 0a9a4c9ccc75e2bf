//! The files of one pack, in memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::MANIFEST;
use crate::team::{replace_folder, scripts};
use crate::{Error, Result, ResultExt, files, text};

pub const INCLUDES: &str = "_includes/";
const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 2_000;

macro_rules! embed {
    ($($path:literal)*) => {
        &[$(($path, include_str!(concat!("../../../presets/packs/", $path)))),*]
    };
}

const BUILT_IN: &[(&str, &str)] = embed! {
    "_includes/conduct.md" "_includes/report.md"
    "doc-comments/agent.yaml" "doc-comments/system.md"
    "molecule/agent.yaml" "molecule/system.md"
    "prose/agent.yaml" "prose/system.md"
    "quality/agent.yaml"
    "review/agent.yaml" "review/system.md"
    "security-audit/agent.yaml" "security-audit/audit.md" "security-audit/confirm.md"
    "tests/agent.yaml" "tests/system.md"
};

/// `include "a/b.md"` in a template, and `Skill("name")` in prose.
static SHARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"include +"([^"\n]+)"|Skill\((?:name *[=:] *)?["']?([a-z0-9-]+)"#)
        .expect("the pattern is tested")
});

/// Bytes by path within the pack's folder.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
    /// The files that can be run.
    scripts: Vec<String>,
}

impl Contents {
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().filter_map(|(path, _)| path.strip_suffix(MANIFEST)?.strip_suffix('/'))
    }

    pub fn built_in(name: &str) -> Result<Self> {
        let mut contents = Self::default();
        for (path, text) in BUILT_IN {
            if let Some(path) = path.strip_prefix(name).and_then(|path| path.strip_prefix('/')) {
                contents.insert(path, *text)?;
            }
        }
        contents.add_shared(&[])?;
        Ok(contents)
    }

    /// The files in `dir`, and those that it shares with the packs beside it.
    pub fn read(dir: &Path, root: &Path) -> Result<Self> {
        let mut contents = Self::default();
        let is_own = |entry: &DirEntry| is_visible(entry) && !entry.path().join(MANIFEST).exists();
        for entry in WalkDir::new(dir).min_depth(1).into_iter().filter_entry(is_own) {
            let entry = entry.on("list", dir)?;
            let path = entry.path().strip_prefix(dir).unwrap_or(entry.path());
            let real = files::join_within(dir, path, root)?;
            if real.is_file() {
                let bytes = files::read_bytes(&real)?.unwrap_or_default();
                contents.insert(&files::slashed(path), bytes).on("read the pack in", dir)?;
                if scripts::is_runnable(&real) {
                    contents.scripts.push(files::slashed(path));
                }
            }
        }
        let is_near = |above: &&Path| above.starts_with(root) || Some(*above) == dir.parent();
        contents.add_shared(&dir.ancestors().take_while(is_near).collect::<Vec<_>>())?;
        Ok(contents)
    }

    /// Takes in each include and skill that a file names, from the first of `folders` that has it.
    fn add_shared(&mut self, folders: &[&Path]) -> Result<()> {
        let mut wanted = Vec::new();
        for text in self.texts() {
            wanted.extend(SHARED.captures_iter(&text).map(|named| match named.get(1) {
                Some(include) => format!("{INCLUDES}{}", include.as_str()),
                None => format!("skills/{}/SKILL.md", &named[2]),
            }));
        }
        wanted.sort();
        wanted.dedup();
        for path in wanted.iter().filter(|path| !path.contains("..")) {
            if self.get(path).is_none()
                && let Some(bytes) = find_shared(path, folders)?
            {
                self.insert(path, bytes)?;
            }
        }
        Ok(())
    }

    pub fn insert(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let bytes = bytes.into();
        self.bytes += bytes.len();
        self.files.insert(path.to_owned(), bytes);
        if self.bytes > MAX_BYTES || self.files.len() > MAX_FILES {
            return Err(Error::new(format!("a pack holds at most {MAX_FILES} files and 16 MiB"))
                .hint("give the pack a folder of its own"));
        }
        Ok(())
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path.trim_start_matches("./")).map(Vec::as_slice)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn texts(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.files.values().map(|bytes| text::decode(bytes))
    }

    /// Tells whether a copy was edited. Line ends do not count, since Git may change them.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new();
        for (path, text) in self.paths().zip(self.texts()) {
            digest.update(format!("{path}\0{}\0", text::unix_lines(&text)));
        }
        format!("{:x}", digest.finalize())
    }

    /// Makes `dir` hold these files and no others, or removes it if there are none.
    pub fn write(&self, dir: &Path) -> Result<()> {
        replace_folder(dir, &self.files)?;
        self.scripts.iter().try_for_each(|path| scripts::make_runnable(&dir.join(path)))
    }
}

pub fn is_visible(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.') && name != "node_modules"
}

fn find_shared(path: &str, folders: &[&Path]) -> Result<Option<Vec<u8>>> {
    let older = path.replacen(INCLUDES, "_templates/", 1);
    for folder in folders {
        for path in [path, &older] {
            let file = files::join_within(folder, path, folder)?;
            if file.is_file() {
                return files::read_bytes(&file);
            }
        }
    }
    Ok(BUILT_IN.iter().find(|(ours, _)| *ours == path).map(|(_, text)| text.as_bytes().to_vec()))
}
