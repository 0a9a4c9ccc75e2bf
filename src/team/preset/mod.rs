//! Presets: a team with its pipelines.
//!
//! Five are built in. Any other is a YAML file of members, or a folder.

mod folder;

use std::collections::{BTreeMap, HashSet};

pub use folder::save;
use serde::{Deserialize, Serialize};

use super::scan::Project;
use super::{Recruit, Team, cast, joining};
use crate::store::Store;
use crate::{Env, Error, Result, Workspace, files, text};

pub const DEFAULT: &str = "default";
pub const PIPELINES: &str = "pipelines";

/// A preset that is part of the binary.
pub struct BuiltIn {
    pub name: &'static str,
    team: &'static str,
    pub pipeline_name: &'static str,
    pub pipeline: &'static str,
}

macro_rules! built_in {
    ($name:literal, $pipeline:literal) => {
        BuiltIn {
            name: $name,
            team: include_str!(concat!("../../../presets/teams/", $name, ".yaml")),
            pipeline_name: $pipeline,
            pipeline: include_str!(concat!("../../../presets/pipelines/", $pipeline, ".yaml")),
        }
    };
}

pub const BUILT_IN: [BuiltIn; 5] = [
    built_in!("default", "feature"),
    built_in!("dev-openspec", "dev-openspec"),
    built_in!("fix-loop", "fix-loop"),
    built_in!("infra-monitor", "infra-monitor"),
    built_in!("investment-analysis", "investment-analysis"),
];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// Where there are none, the team is cast from the project.
    #[serde(default)]
    pub members: Vec<Recruit>,
    /// Files by their path under `pipelines/`.
    #[serde(skip_deserializing, skip_serializing_if = "BTreeMap::is_empty")]
    pub pipelines: BTreeMap<String, String>,
}

/// What a preset added to a team.
#[derive(Debug, Default, Serialize)]
pub struct Applied {
    pub members: Vec<String>,
    pub pipelines: Vec<String>,
}

impl Preset {
    /// The built-in or saved preset of this name, or the one in this folder or YAML file.
    pub fn find(workspace: &Workspace, name: &str) -> Result<Self> {
        if let Some(built_in) =
            BUILT_IN.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
        {
            let mut preset: Self = text::yaml(built_in.team, built_in.name)?;
            preset.name = built_in.name.to_owned();
            preset
                .pipelines
                .insert(format!("{}.yaml", built_in.pipeline_name), built_in.pipeline.to_owned());
            return Ok(preset);
        }
        let saved = folder::saved(&workspace.env);
        let typed = workspace.cwd.join(name);
        match saved.get(name).or(Some(&typed).filter(|folder| folder.is_dir())) {
            Some(path) => folder::read(&files::real_path(path)?),
            None if typed.is_file() => {
                let mut preset: Self = text::yaml(&files::read(&typed)?, name)?;
                if preset.members.is_empty() {
                    return Err(Error::new(format!("{name} is no preset: it lists no `members`")));
                }
                if preset.name.is_empty() {
                    preset.name = typed.file_stem().unwrap_or_default().to_string_lossy().into();
                }
                Ok(preset)
            }
            None => Err(Error::new(format!("there is no preset `{name}`"))
                .suggest(name, Self::names(&workspace.env).iter().map(String::as_str))
                .hint("`squad preset list` shows them all")),
        }
    }

    /// The built-in presets, then the user's.
    pub fn names(env: &Env) -> Vec<String> {
        let built_in = BUILT_IN.iter().map(|preset| preset.name.to_owned());
        built_in.chain(folder::saved(env).into_keys().filter(|name| !is_built_in(name))).collect()
    }

    /// The preset's members for this project, checked and complete.
    pub fn recruits(&self, project: &Project) -> Result<Vec<Recruit>> {
        let mut recruits = match self.members.is_empty() {
            true => cast::for_project(project)?,
            false => self.members.iter().cloned().map(Recruit::completed).collect::<Result<_>>()?,
        };
        let mut seen = HashSet::new();
        if let Some(twin) = recruits.iter().find(|recruit| !seen.insert(recruit.folder_name())) {
            return Err(Error::new(format!("two members are named {}", twin.name)));
        }
        cast::assign_paths(&mut recruits, project);
        Ok(recruits)
    }

    /// Founds a team from this preset, or adds what an existing team lacks. It overwrites nothing.
    pub fn apply(&self, store: &Store, project: &Project) -> Result<Applied> {
        let recruits = self.recruits(project)?;
        let members = if store.has_team() {
            // Squad writes a roster first, and casts its members later.
            if Team::read(store)?.agents().next().is_none() {
                cast::furnish(store, project)?;
            }
            joining::add_missing(store, &recruits)?
        } else {
            cast::found(store, project, &recruits)?;
            recruits.into_iter().map(|recruit| recruit.name).collect()
        };
        Ok(Applied { members, pipelines: self.add_pipelines(store)? })
    }

    fn add_pipelines(&self, store: &Store) -> Result<Vec<String>> {
        let mut added = Vec::new();
        for (file, text) in &self.pipelines {
            let path = format!("{PIPELINES}/{file}");
            if store.create(&path, text)? {
                added.push(store.label(&path));
            }
        }
        Ok(added)
    }
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|preset| preset.name.eq_ignore_ascii_case(name))
}
