//! Presets: a team with its pipelines.
//!
//! Five are built in. Any other is a folder, laid out as Squad saves one (`preset.json` and
//! `agents/NAME/charter.md`) or as AI Squad does (`agents/NAME/AGENTS.md` and `pipeline/`).

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::scan::Project;
use super::{Recruit, Team, cast, roster};
use crate::store::Store;
use crate::{Env, Error, Result, ResultExt, Workspace, files, secrets, text};

pub const DEFAULT: &str = "default";
pub const PIPELINES: &str = "pipelines";
const MANIFEST: &str = "preset.json";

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
            team: include_str!(concat!("../../presets/teams/", $name, ".yaml")),
            pipeline_name: $pipeline,
            pipeline: include_str!(concat!("../../presets/pipelines/", $pipeline, ".yaml")),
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

/// Squad's `preset.json`. The keywords are our addition.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    version: String,
    description: String,
    agents: Vec<ManifestAgent>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ManifestAgent {
    name: String,
    role: String,
    keywords: Vec<String>,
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
        let saved = saved(&workspace.env);
        let typed = workspace.cwd.join(name);
        match saved.get(name).or(Some(&typed).filter(|folder| folder.is_dir())) {
            Some(folder) => Self::read(&files::real_path(folder)?),
            None if typed.is_file() => text::yaml(&files::read(&typed)?, name),
            None => Err(Error::new(format!("there is no preset `{name}`"))
                .suggest(name, Self::names(&workspace.env).iter().map(String::as_str))
                .hint("`squad preset list` shows them all")),
        }
    }

    /// The built-in presets, then the user's.
    pub fn names(env: &Env) -> Vec<String> {
        let built_in = BUILT_IN.iter().map(|preset| preset.name.to_owned());
        built_in.chain(saved(env).into_keys().filter(|name| !is_built_in(name))).collect()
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
            super::add_missing(store, &recruits)?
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

    fn read(folder: &Path) -> Result<Self> {
        let store =
            Store::new(folder.to_owned(), folder.to_owned(), folder.to_owned(), folder.to_owned());
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut manifest = match store.read(MANIFEST)? {
            Some(json) => text::json(&json, folder.join(MANIFEST))?,
            None => Manifest::default(),
        };
        if manifest.agents.is_empty() {
            let folders = store
                .list("agents")?
                .into_iter()
                .filter(|item| item.is_dir && !item.name().starts_with('_'));
            manifest.agents.extend(
                folders.map(|item| ManifestAgent {
                    name: item.name().to_owned(),
                    ..Default::default()
                }),
            );
        }
        let mut members = Vec::new();
        for ManifestAgent { name, role, keywords } in manifest.agents {
            let paths = [
                format!("agents/{}/charter.md", text::slug(&name, 64)),
                format!("agents/{name}/charter.md"),
                format!("agents/{name}/AGENTS.md"),
            ];
            let charter = paths
                .iter()
                .find_map(|path| store.read(path).transpose())
                .transpose()?
                .unwrap_or_default();
            let role = Some(role).filter(|role| !role.is_empty()).or(roster::identity(&charter).1);
            let role = role.unwrap_or_else(|| name.replace('-', " "));
            if !roster::BUILT_INS.contains(&name.to_lowercase().as_str()) {
                members.push(Recruit { name, role, charter, keywords, paths: Vec::new() });
            }
        }
        let mut pipelines = files_under(&store, PIPELINES)?;
        let foreign = files_under(&store, "pipeline")?.into_iter();
        pipelines.extend(
            foreign.map(|(file, text)| (format!("{}/{file}", text::slug(&name, 64)), text)),
        );
        if members.is_empty() && pipelines.is_empty() {
            return Err(Error::new(format!(
                "{} is no preset: it has no agents and no pipelines",
                folder.display()
            ))
            .hint("`squad preset list` shows the presets"));
        }
        Ok(Self { name, description: manifest.description, members, pipelines })
    }
}

/// Saves the team's agents, charters and pipelines, without its memory, for the user's other projects.
pub fn save(
    workspace: &Workspace,
    name: &str,
    description: &str,
    replace: bool,
) -> Result<PathBuf> {
    let store = &workspace.store;
    let team = Team::load(store)?;
    if name.is_empty() || text::slug(name, 64) != name || is_built_in(name) {
        return Err(Error::new(format!("{name:?} cannot name a preset"))
            .hint("use lower-case letters, digits and hyphens, and no built-in preset's name"));
    }
    let parent = workspace.env.config_dir()?.join("presets");
    let target = parent.join(name);
    if target.exists() && !replace {
        return Err(Error::new(format!("the preset `{name}` exists already"))
            .hint("pass --force to replace it"));
    }
    files::create_dir(&parent)?;
    let draft = tempfile::tempdir_in(&parent).on("write", &parent)?;
    let write = |path: String, text: &str| {
        files::write(&draft.path().join(path), secrets::redact(text).as_bytes())
    };
    let routing = store.read(super::ROUTING)?.unwrap_or_default();
    let mut agents = Vec::new();
    for member in team.agents() {
        write(
            format!("agents/{}/charter.md", text::slug(&member.name, 64)),
            &member.charter(store)?,
        )?;
        let keywords = keywords(&routing, &member.name);
        agents.push(ManifestAgent {
            name: member.name.clone(),
            role: member.role.clone(),
            keywords,
        });
    }
    for (file, text) in files_under(store, PIPELINES)? {
        write(format!("{PIPELINES}/{file}"), &text)?;
    }
    let manifest = Manifest {
        name: name.to_owned(),
        version: "1.0.0".to_owned(),
        description: description.to_owned(),
        agents,
    };
    write(
        MANIFEST.to_owned(),
        &(serde_json::to_string_pretty(&manifest).context(MANIFEST)? + "\n"),
    )?;
    files::remove_dir(&target)?;
    std::fs::rename(draft.path(), &target).on("write", &target)?;
    Ok(target)
}

/// The examples of the routing rows that name this member alone.
fn keywords(routing: &str, name: &str) -> Vec<String> {
    let mut keywords = Vec::new();
    for table in super::markdown::Document::parse(routing).tables {
        let Some(examples) = table.column(&["examples", "keywords"]) else { continue };
        let rows =
            table.rows.iter().filter(|row| super::name_key(row.text(1)) == super::name_key(name));
        keywords.extend(
            rows.flat_map(|row| row.text(examples).split(','))
                .map(|phrase| phrase.trim().to_owned()),
        );
    }
    keywords.retain(|phrase| !phrase.is_empty());
    keywords
}

fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|preset| preset.name == name)
}

/// The presets that Squad has saved and those that we have, by name.
fn saved(env: &Env) -> BTreeMap<String, PathBuf> {
    let squads = env.path("SQUAD_HOME").or_else(|| Some(env.home()?.join(".squad")));
    let homes = squads.into_iter().chain(env.config_dir());
    let entries = homes.filter_map(|home| home.join("presets").read_dir().ok()).flatten().flatten();
    let presets = entries.filter(|entry| entry.path().join(MANIFEST).is_file());
    presets
        .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
        .collect()
}

fn files_under(store: &Store, folder: &str) -> Result<BTreeMap<String, String>> {
    let read = |path: &str| {
        Ok((path[folder.len() + 1..].to_owned(), store.read(path)?.unwrap_or_default()))
    };
    store.walk(folder)?.iter().map(|item| read(&item.path)).collect()
}
