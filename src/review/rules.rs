//! What a reviewer judges by. It goes into the prompt, since not every runtime reads these files.

use std::collections::BTreeSet;
use std::path::Path;

use super::subject::from_root;
use crate::config::{Source, keys};
use crate::{Error, Result, Workspace, files, text};

const CONVENTION_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_BYTES: usize = 256 << 10;

/// The convention files of the project and of each folder above `paths`, the `defaultRules` setting
/// and the user's `extra` file, as Markdown. Files with the same text come once.
pub fn gather(workspace: &Workspace, paths: &[String], extra: Option<&Path>) -> Result<String> {
    let root = workspace.repo()?.root();
    let project = from_root(workspace, workspace.store.project());
    let inner =
        paths.iter().filter_map(|path| Path::new(path).parent()).chain([Path::new(&project)]);
    let folders: BTreeSet<&Path> =
        inner.filter(|path| path.is_relative()).flat_map(Path::ancestors).collect();
    let mut found = Vec::new();
    for file in folders.iter().flat_map(|folder| CONVENTION_FILES.map(|name| folder.join(name))) {
        // A link to the user's own notes is common, and is not the project's to read.
        found.extend(files::join_within(root, file, root).ok().filter(|path| path.is_file()));
    }
    found.extend(default_rules(workspace)?);
    found.extend(extra.map(Path::to_owned));

    let (mut seen, mut rules) = (BTreeSet::new(), String::new());
    for path in found {
        let text = text::unix_lines(files::read(&path)?.trim()).into_owned();
        let name = from_root(workspace, &path);
        if !text.is_empty() && !seen.contains(&text) {
            rules += &format!("## {name}\n\n{}\n\n", text::fenced("markdown", &text));
            seen.insert(text);
        }
        if rules.len() > MAX_BYTES {
            return Err(Error::new(format!(
                "with {name}, the review's rules are over the limit of 256 KiB"
            ))
            .hint("shorten it, or link to the long parts"));
        }
    }
    Ok(rules)
}

fn default_rules(workspace: &Workspace) -> Result<Option<std::path::PathBuf>> {
    let key = &keys::review::DEFAULT_RULES;
    let Some(file) = workspace.config.get(key)? else { return Ok(None) };
    let path = match workspace.config.lookup(&key.setting)?.1 {
        Source::Project => workspace.store.project_path(&file)?,
        _ => workspace.store.project().join(&file),
    };
    if !path.is_file() {
        return Err(Error::new(format!("`defaultRules` is {file}, and there is no such file"))
            .hint("correct it with `squad config set defaultRules FILE`"));
    }
    Ok(Some(path))
}
