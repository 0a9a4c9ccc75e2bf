//! A preset as a folder, laid out as Squad saves one (`preset.json` and `agents/NAME/charter.md`)
//! or as AI Squad does (`agents/NAME/AGENTS.md` and `pipeline/`).

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{PIPELINES, Preset, is_built_in};
use crate::store::Store;
use crate::team::markdown::Document;
use crate::team::{ROUTING, Recruit, Team, name_key, replace_folder, roster};
use crate::{Env, Error, Result, Workspace, secrets, text};

const MANIFEST: &str = "preset.json";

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

pub(super) fn read(folder: &Path) -> Result<Preset> {
    let store =
        Store::new(folder.to_owned(), folder.to_owned(), folder.to_owned(), folder.to_owned());
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let Manifest { description, mut agents, .. } = match store.read(MANIFEST)? {
        Some(json) => text::json(&json, folder.join(MANIFEST))?,
        None => Manifest::default(),
    };
    if agents.is_empty() {
        for item in store.list("agents")? {
            if item.is_dir && !item.name().starts_with('_') {
                agents.push(ManifestAgent { name: item.name().to_owned(), ..Default::default() });
            }
        }
    }
    agents.retain(|agent| !roster::BUILT_INS.contains(&agent.name.to_lowercase().as_str()));
    let members: Vec<Recruit> =
        agents.into_iter().map(|agent| recruit(&store, agent)).collect::<Result<_>>()?;
    let mut pipelines = files_under(&store, PIPELINES)?;
    for (file, text) in files_under(&store, "pipeline")? {
        pipelines.insert(format!("{}/{file}", text::slug(&name, 64)), text);
    }
    if members.is_empty() && pipelines.is_empty() {
        return Err(Error::new(format!(
            "{} is no preset: it has no agents and no pipelines",
            folder.display()
        ))
        .hint("`squad preset list` shows the presets"));
    }
    Ok(Preset { name, description, members, pipelines })
}

fn recruit(
    store: &Store,
    ManifestAgent { name, role, keywords }: ManifestAgent,
) -> Result<Recruit> {
    let paths = [
        format!("agents/{}/charter.md", text::slug(&name, 64)),
        format!("agents/{name}/charter.md"),
        format!("agents/{name}/AGENTS.md"),
    ];
    let charter = paths.iter().find_map(|path| store.read(path).transpose()).transpose()?;
    let charter = charter.unwrap_or_default();
    let role = Some(role).filter(|role| !role.is_empty()).or(roster::identity(&charter).1);
    let role = role.unwrap_or_else(|| name.replace('-', " "));
    Ok(Recruit { name, role, charter, keywords, paths: Vec::new() })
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
    let target = workspace.env.config_dir()?.join("presets").join(name);
    if target.exists() && !replace {
        return Err(Error::new(format!("the preset `{name}` exists already"))
            .hint("pass --force to replace it"));
    }
    let routing = store.read(ROUTING)?.unwrap_or_default();
    let routing = Document::parse(&routing);
    let (mut contents, mut agents) = (Vec::new(), Vec::new());
    for member in team.agents() {
        let path = format!("agents/{}/charter.md", text::slug(&member.name, 64));
        contents.push((path, member.charter(store)?));
        let (name, role) = (member.name.clone(), member.role.clone());
        agents.push(ManifestAgent { keywords: keywords(&routing, &name), name, role });
    }
    let pipelines = files_under(store, PIPELINES)?.into_iter();
    contents.extend(pipelines.map(|(file, text)| (format!("{PIPELINES}/{file}"), text)));
    let manifest = Manifest {
        name: name.to_owned(),
        version: "1.0.0".to_owned(),
        description: description.to_owned(),
        agents,
    };
    contents.push((MANIFEST.to_owned(), format!("{:#}\n", serde_json::json!(manifest))));
    let redacted = contents.iter().map(|(path, text)| (path, secrets::redact(text).into_owned()));
    replace_folder(&target, redacted)?;
    Ok(target)
}

/// The examples of the routing rows that name this member alone.
fn keywords(routing: &Document, name: &str) -> Vec<String> {
    let mut keywords = Vec::new();
    for table in &routing.tables {
        let Some(examples) = table.column(&["examples", "keywords"]) else { continue };
        let rows = table.rows.iter().filter(|row| name_key(row.text(1)) == name_key(name));
        keywords.extend(
            rows.flat_map(|row| row.text(examples).split(','))
                .map(|phrase| phrase.trim().to_owned()),
        );
    }
    keywords.retain(|phrase| !phrase.is_empty());
    keywords
}

/// The presets that Squad has saved and those that we have, by name.
pub(super) fn saved(env: &Env) -> BTreeMap<String, PathBuf> {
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
