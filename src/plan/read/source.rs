//! Finds a pipeline's text: in the team's `pipelines/`, at a path, or in the binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::Location;

use crate::store::Store;
use crate::team::preset::{BUILT_IN, PIPELINES};
use crate::{Error, Result, Workspace, files, text};

/// Where AI Squad keeps the pipeline within a folder.
const WITHIN_FOLDER: [&str; 2] = ["pipeline.yaml", "pipeline/pipeline.yaml"];

#[derive(Debug, Serialize)]
pub(super) struct Source {
    /// For messages.
    pub path: String,
    /// What it is called where it does not say.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub text: String,
    /// The file's folder, and the folder that its references must stay within.
    #[serde(skip)]
    place: Option<(PathBuf, PathBuf)>,
}

/// The names of the team's pipelines, each with its path in the team's folder. Where two would
/// have the same name, the earlier is known by its path within `pipelines/`.
pub fn names(store: &Store) -> Result<BTreeMap<String, String>> {
    let mut names = BTreeMap::new();
    for item in store.list(PIPELINES)? {
        let found = if item.is_dir {
            let mut paths = WITHIN_FOLDER.iter().map(|file| format!("{}/{file}", item.path));
            let path = paths.find(|path| store.path(path).is_ok_and(|path| path.is_file()));
            path.map(|path| (item.name(), path))
        } else {
            let is_yaml = |ending: &str| ["yaml", "yml"].contains(&ending.to_lowercase().as_str());
            let name = item.name().rsplit_once('.').filter(|(_, ending)| is_yaml(ending));
            name.map(|(name, _)| (name, item.path.clone()))
        };
        if let Some(hidden) = found.and_then(|(name, path)| names.insert(name.to_owned(), path)) {
            names.insert(within_pipelines(&hidden).to_owned(), hidden);
        }
    }
    Ok(names)
}

fn within_pipelines(path: &str) -> &str {
    &path[PIPELINES.len() + 1..]
}

impl Source {
    pub fn find(workspace: &Workspace, typed: &str) -> Result<Self> {
        let store = &workspace.store;
        let ours = names(store)?;
        let is_meant = |name: &str, path: &str| {
            name.eq_ignore_ascii_case(typed) || within_pipelines(path) == typed
        };
        let file = workspace.cwd.join(typed);
        if let Some((name, path)) = ours
            .iter()
            .find(|(name, path)| is_meant(name, path) && !(typed.contains('.') && file.is_file()))
        {
            return Self::file(workspace, &store.path(path)?, store.label(path), name);
        }
        if let Some(inner) = WITHIN_FOLDER.iter().find(|inner| file.join(inner).is_file()) {
            return Self::file(
                workspace,
                &file.join(inner),
                files::slashed(&Path::new(typed).join(inner)),
                typed,
            );
        }
        if file.is_file() {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            return Self::file(workspace, &file, typed.to_owned(), &name);
        }
        let built_in =
            BUILT_IN.iter().find(|preset| preset.pipeline_name.eq_ignore_ascii_case(typed));
        built_in
            .map(|preset| {
                Self::inline(format!("built-in {}", preset.pipeline_name), preset.pipeline)
            })
            .ok_or_else(|| {
                let known = ours
                    .keys()
                    .map(String::as_str)
                    .chain(BUILT_IN.iter().map(|preset| preset.pipeline_name));
                Error::new(format!("there is no pipeline or file `{typed}`"))
                    .suggest(typed, known)
                    .hint("`squad pipeline list` shows the pipelines")
            })
    }

    pub fn inline(path: String, text: &str) -> Self {
        Self { name: path.clone(), path, text: text.to_owned(), place: None }
    }

    fn file(workspace: &Workspace, file: &Path, path: String, name: &str) -> Result<Self> {
        let folder = files::real_path(file.parent().unwrap_or(file))?;
        let root = workspace.repo.as_ref().map_or(workspace.store.project(), |repo| repo.root());
        let boundary =
            if folder.starts_with(root) { root } else { folder.parent().unwrap_or(&folder) }
                .to_owned();
        // A link that the repository holds must not bring in a file from outside it.
        let file = files::join_within(&folder, file.file_name().unwrap_or_default(), &boundary)?;
        Ok(Self {
            path,
            name: name.to_owned(),
            text: files::read(&file)?,
            place: Some((folder, boundary)),
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let opens_with_placeholder = |line: &str| {
            let value = line.split_once(": ").map_or(line, |(_, value)| value);
            value.trim_start_matches([' ', '-', '[']).starts_with("{{")
        };
        text::yaml(&self.text, &self.path).map_err(|error| {
            match self.text.lines().any(opens_with_placeholder) {
                true => error.hint("put quotes around a value that starts with `{{`"),
                false => error,
            }
        })
    }

    /// A file that the pipeline refers to, by a path from its own folder.
    pub fn sibling(&self, relative: &str) -> Result<Option<String>> {
        let Some((folder, boundary)) = &self.place else { return Ok(None) };
        let text = files::read_optional(&files::join_within(folder, relative, boundary)?)?;
        Ok(text.map(|text| text::unix_lines(&text).into_owned()))
    }

    /// `error`, said to be at this place in the file.
    pub fn at(&self, place: Location, error: Error) -> Error {
        error.during(format_args!("{}:{}:{}", self.path, place.line(), place.column()))
    }

    /// The preset that brings the members which this pipeline names, if it is a built-in one.
    pub fn preset(&self) -> Option<&'static str> {
        let preset =
            BUILT_IN.iter().find(|preset| self.place.is_none() && preset.pipeline == self.text);
        preset.map(|preset| preset.name)
    }
}
