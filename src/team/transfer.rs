//! A whole team as one JSON file.
//!
//! The file has Squad's fields, so that Squad can import it, and `files`, which holds every file
//! of the team's folder exactly. An import uses `files` where there is one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ROSTER, ROUTING, markdown, scripts, skills};
use crate::store::Store;
use crate::store::transaction::Saved;
use crate::{Error, Result, ResultExt, clock, files, secrets, text};

const VERSION: &str = "1.0";

/// Squad's working files, which are no part of a team.
const SCRATCH: [&str; 3] = [".cache", ".scratch", ".git"];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Export {
    version: String,
    exported_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    team_md: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decisions_md: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    routing_md: Option<String>,
    /// Older spellings of `team_md` and `decisions_md`.
    #[serde(skip_serializing)]
    team: Option<String>,
    #[serde(skip_serializing)]
    decisions: Option<String>,
    casting: BTreeMap<String, Value>,
    agents: BTreeMap<String, Agent>,
    /// From all five skill folders.
    skills: Vec<String>,
    files: BTreeMap<String, Content>,
    /// Those of `files` that can be run.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    scripts: BTreeSet<String>,
    /// Skills from outside the team's folder, by name.
    project_skills: BTreeMap<String, String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Agent {
    #[serde(skip_serializing_if = "Option::is_none")]
    charter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a file's text, or an object with `base64`")]
enum Content {
    Text(String),
    Bytes { base64: String },
}

#[derive(Debug, Serialize)]
pub struct Imported {
    pub files: usize,
    /// Files in which something that looked like a secret was replaced.
    pub redacted: Vec<String>,
    /// Where the team that was replaced is now.
    pub previous: Option<PathBuf>,
}

impl Export {
    pub fn of(store: &Store, now: Timestamp) -> Result<Self> {
        super::require(store)?;
        // The lock keeps a Scribe from moving an entry between two of these reads.
        let _lock = store.transaction().ok();
        let mut export = Self {
            version: VERSION.to_owned(),
            exported_at: now.to_string(),
            team_md: store.read(ROSTER)?,
            decisions_md: store.read("decisions.md")?,
            routing_md: store.read(ROUTING)?,
            files: all_files(store)?,
            ..Self::default()
        };
        let is_script = |path: &&String| scripts::is_runnable(&store.dir().join(path));
        export.scripts = export.files.keys().filter(is_script).cloned().collect();
        for name in ["registry", "policy", "history"] {
            let json = store
                .read(&format!("casting/{name}.json"))?
                .and_then(|text| serde_json::from_str(&text).ok());
            export.casting.extend(json.map(|json| (name.to_owned(), json)));
        }
        for folder in
            store.list("agents")?.iter().filter(|item| item.is_dir && !item.name().starts_with('_'))
        {
            let read = |file| store.read(&format!("{}/{file}.md", folder.path));
            export.agents.insert(
                folder.name().to_owned(),
                Agent { charter: read("charter")?, history: read("history")? },
            );
        }
        for skill in skills::list(store)? {
            let ours = skill.path.strip_prefix(&store.label(""));
            let text = files::read(
                &ours.map_or_else(|| store.project_path(&skill.path), |path| store.path(path))?,
            )?;
            // `files` does not go through a link to a folder, as `skills` often is.
            if ours.is_none_or(|path| !export.files.contains_key(path)) {
                export.project_skills.insert(skill.name, text.clone());
            }
            export.skills.push(text);
        }
        Ok(export)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read(path)?, path)
    }

    /// `source` names the text in errors.
    pub fn parse(json: &str, source: &Path) -> Result<Self> {
        let advice = "give a file from `squad export`";
        let export: Self = text::json(json, source).map_err(|error| error.hint(advice))?;
        // Many other files have a `version` too.
        let has_team = !export.files.is_empty()
            || !export.agents.is_empty()
            || export.team_md.is_some()
            || export.team.is_some();
        if export.version != VERSION || !has_team {
            let source = source.display();
            return Err(Error::new(format!("{source} is not a team export of version {VERSION}"))
                .hint(advice));
        }
        Ok(export)
    }

    pub fn file_count(&self) -> usize {
        self.files.len() + self.project_skills.len()
    }

    /// The files, and other folders' skills, that hold something which looks like a secret.
    pub fn files_with_secrets(&self) -> Vec<&str> {
        let ours = self.files.iter().filter_map(|(path, content)| match content {
            Content::Text(text) => Some((path, text)),
            Content::Bytes { .. } => None,
        });
        let texts = ours.chain(&self.project_skills);
        texts.filter(|(_, text)| !secrets::find(text).is_empty()).map(|(path, _)| &**path).collect()
    }

    /// Writes the team. With `replace`, a team that is there is first moved aside, whole.
    pub fn import(self, store: &Store, replace: bool, now: Timestamp) -> Result<Imported> {
        let runnable: Vec<String> =
            self.scripts.iter().filter(|path| self.files.contains_key(*path)).cloned().collect();
        let mut files = self.into_files()?;
        let redacted = files
            .iter_mut()
            .filter_map(|(path, bytes)| redact(bytes).then(|| store.label(path)))
            .collect();
        let mut change = store.transaction()?;
        let mut previous = None;
        if !store.list("")?.is_empty() {
            if !replace {
                let holds = if store.has_team() { "a team" } else { "other files" };
                return Err(Error::new(format!("{} holds {holds} already", store.dir().display()))
                    .hint("pass --force to move it aside and import in its place"));
            }
            let aside = store.dir().with_file_name(format!(
                ".squad-archive-{}-{}",
                clock::file_stamp(now),
                clock::nonce(4)
            ));
            std::fs::rename(store.dir(), &aside).on("move", store.dir())?;
            previous = Some(aside);
        }
        let count = files.len();
        let written =
            files.into_iter().try_for_each(|(path, bytes)| change.write_bytes(&path, bytes));
        match (written.and_then(|()| change.commit()), previous) {
            (Ok(()), previous) => {
                runnable.iter().try_for_each(|path| scripts::make_runnable(&store.path(path)?))?;
                Ok(Imported { files: count, redacted, previous })
            }
            (Err(error), Some(aside)) if !put_back(&aside, store.dir()) => {
                Err(error.hint(format!("the previous team is in {}", aside.display())))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn into_files(mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut files = BTreeMap::new();
        if self.files.is_empty() {
            files.extend(
                self.squads_files().into_iter().map(|(path, text)| (path, text.into_bytes())),
            );
        }
        let skills = std::mem::take(&mut self.project_skills).into_iter();
        files.extend(
            skills.map(|(name, text)| (format!("skills/{name}/SKILL.md"), text.into_bytes())),
        );
        for (path, content) in self.files {
            let bytes = match content {
                Content::Text(text) => text.into_bytes(),
                Content::Bytes { base64 } => BASE64_STANDARD.decode(base64).on("decode", &path)?,
            };
            files.insert(path, bytes);
        }
        let is_unfit = |path: &&String| {
            let bad_part = |part: &str| {
                ["", ".", "..", ".git"].contains(&part.to_lowercase().as_str()) || part.len() > 255
            };
            let is_under_a_file =
                path.match_indices('/').any(|(at, _)| files.contains_key(&path[..at]));
            path.split('/').any(bad_part) || path.contains(['\\', '\0']) || is_under_a_file
        };
        if let Some(path) = files.keys().find(is_unfit) {
            return Err(Error::new(format!(
                "the export names the file {path:?}, which cannot be in a team's folder"
            )));
        }
        if !files.contains_key(ROSTER) {
            return Err(Error::new("the export has no roster and no agents"));
        }
        Ok(files)
    }

    /// The files that Squad's own fields stand for.
    fn squads_files(&self) -> BTreeMap<String, String> {
        let filled = |texts: [&Option<String>; 2]| {
            texts.into_iter().flatten().find(|text| !text.trim().is_empty()).cloned()
        };
        // Some of Squad's releases export no roster. With no table, the charters stand for one.
        let roster = filled([&self.team_md, &self.team])
            .or_else(|| (!self.agents.is_empty()).then(|| "# Team\n".to_owned()));
        let mut files = vec![
            (ROSTER.to_owned(), roster),
            (ROUTING.to_owned(), self.routing_md.clone()),
            ("decisions.md".to_owned(), filled([&self.decisions_md, &self.decisions])),
        ];
        files.extend(
            self.casting
                .iter()
                .map(|(name, json)| (format!("casting/{name}.json"), Some(format!("{json:#}\n")))),
        );
        for (name, agent) in &self.agents {
            files.push((format!("agents/{name}/charter.md"), agent.charter.clone()));
            files.push((format!("agents/{name}/history.md"), agent.history.clone()));
        }
        let mut files: BTreeMap<_, _> =
            files.into_iter().filter_map(|(path, text)| Some((path, text?))).collect();
        for (number, skill) in self.skills.iter().enumerate() {
            let name = text::front_matter(skill).0.and_then(|front| markdown::field(front, "name"));
            let name = text::slug(&name.unwrap_or_else(|| text::headline(skill, 80)), 64);
            let is_free =
                !name.is_empty() && !files.contains_key(&format!("skills/{name}/SKILL.md"));
            let name = if is_free { name } else { format!("skill-{}", number + 1) };
            files.insert(format!("skills/{name}/SKILL.md"), skill.clone());
        }
        files
    }
}

/// Returns the team that was moved `aside` to `dir`, unless a file has appeared there.
fn put_back(aside: &Path, dir: &Path) -> bool {
    for left in walkdir::WalkDir::new(dir).contents_first(true).into_iter().flatten() {
        // This removes only a folder, and only an empty one.
        std::fs::remove_dir(left.path()).ok();
    }
    std::fs::rename(aside, dir).is_ok()
}

fn all_files(store: &Store) -> Result<BTreeMap<String, Content>> {
    let mut files = BTreeMap::new();
    let walk = walkdir::WalkDir::new(store.dir()).into_iter();
    for entry in walk.filter_entry(|entry| !SCRATCH.iter().any(|name| entry.file_name() == *name)) {
        let entry = entry.on("list", store.dir())?;
        if let Some(path) =
            entry.path().strip_prefix(store.dir()).ok().filter(|_| entry.path().is_file())
        {
            let path = files::slashed(path);
            let content = match String::from_utf8(store.read_bytes(&path)?.unwrap_or_default()) {
                Ok(text) => Content::Text(text),
                Err(error) => Content::Bytes { base64: BASE64_STANDARD.encode(error.into_bytes()) },
            };
            files.insert(path, content);
        }
    }
    Ok(files)
}

/// Replaces a file's secrets, in its own encoding, and says whether it had any.
fn redact(bytes: &mut Vec<u8>) -> bool {
    let Some((saved, text)) = Saved::decode(bytes.clone()) else { return false };
    let clean = secrets::redact(&text);
    if clean != text {
        *bytes = saved.encode(&clean);
    }
    clean != text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::team::Team;

    fn import(json: Value) -> Result<(tempfile::TempDir, Store)> {
        let (folder, store) = Store::sample(&[]);
        serde_json::from_value::<Export>(json).unwrap().import(
            &store,
            false,
            Timestamp::UNIX_EPOCH,
        )?;
        Ok((folder, store))
    }

    #[test]
    fn every_byte_survives_and_other_tools_skills_come_along() {
        let files = [
            ("log/.gitkeep", ""),
            ("a/b.md", "\u{feff}x\r\n\0"),
            ("../.github/skills/s/SKILL.md", "how"),
        ];
        let (_folder, store, _) = Team::sample(&[("Ada", "Lead")], &files);
        files::write(&store.dir().join("old.md"), b"caf\xe9").unwrap();
        let (_folder, copy) =
            import(json!(Export::of(&store, Timestamp::UNIX_EPOCH).unwrap())).unwrap();
        for path in [ROSTER, "log/.gitkeep", "a/b.md", "old.md"] {
            assert_eq!(copy.read_bytes(path).unwrap(), store.read_bytes(path).unwrap());
        }
        assert_eq!(skills::list(&copy).unwrap()[0].body, "how");
    }

    #[test]
    fn squads_export_is_read_even_with_an_empty_roster() {
        let skill = "---\nname: \"Retry Rules\"\n---\nWait";
        let export = json!({"team_md": "", "decisions": "old", "agents": {"otto": {"charter": "# Otto — Dev"}}, "skills": [skill, skill]});
        let (_folder, store) = import(export).unwrap();
        assert_eq!(Team::load(&store).unwrap().members[0].name, "Otto");
        assert_eq!(store.read("decisions.md").unwrap().unwrap(), "old");
        let names: Vec<String> =
            skills::list(&store).unwrap().into_iter().map(|skill| skill.name).collect();
        assert_eq!(names, ["retry-rules", "skill-2"]);
    }

    #[test]
    fn no_path_leaves_the_teams_folder() {
        for path in ["../README.md", "/etc/x", "a/.GIT/config", "team.md/x"] {
            assert!(import(json!({"files": {"team.md": "", path: "x"}})).is_err(), "{path}");
        }
    }

    #[test]
    fn another_file_with_the_same_version_is_no_export() {
        assert!(Export::parse(r#"{"name": "app", "version": "1.0"}"#, "a.json".as_ref()).is_err());
    }

    #[cfg(unix)]
    #[test]
    fn skills_behind_a_link_are_exported() {
        let files = [("../.github/skills/s/SKILL.md", "how")];
        let (_folder, store, _) = Team::sample(&[("Ada", "Lead")], &files);
        std::os::unix::fs::symlink("../.github/skills", store.dir().join("skills")).unwrap();
        let (_folder, copy) =
            import(json!(Export::of(&store, Timestamp::UNIX_EPOCH).unwrap())).unwrap();
        assert_eq!(skills::list(&copy).unwrap()[0].body, "how");
    }

    #[cfg(unix)]
    #[test]
    fn a_script_stays_runnable_and_no_other_file_becomes_so() {
        let files = [("skills/s/run.sh", "true"), ("../outside.sh", "true")];
        let (_folder, store, _) = Team::sample(&[("Ada", "Lead")], &files);
        let runnable = || {
            [files[0].0, files[1].0, ROSTER]
                .map(|path| store.dir().join(path))
                .map(|file| scripts::is_runnable(&file))
        };
        scripts::make_runnable(&store.dir().join(files[0].0)).unwrap();
        let json = json!(Export::of(&store, Timestamp::UNIX_EPOCH).unwrap());
        let mut export: Export = serde_json::from_value(json).unwrap();
        export.scripts.insert(files[1].0.into());
        export.import(&store, true, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(runnable(), [true, false, false]);
    }

    #[test]
    fn a_team_stays_in_place_when_its_replacement_cannot_be_written() {
        let (_folder, store, _) = Team::sample(&[("Ada", "Lead")], &[]);
        let too_long = format!("{}x", "folder/".repeat(5_000));
        let export = json!({"files": {"team.md": "new", too_long: ""}});
        let export: Export = serde_json::from_value(export).unwrap();
        assert!(export.import(&store, true, Timestamp::UNIX_EPOCH).is_err());
        assert_eq!(Team::load(&store).unwrap().members[0].name, "Ada");
    }
}
