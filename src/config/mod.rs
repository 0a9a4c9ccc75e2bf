//! Settings. The first of these that has a value wins: a `--config` flag, the environment, the
//! project's `config.json`, the user's `config.json`, the default.

mod document;
pub mod keys;
mod setting;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

pub use document::{Document, json_node};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use setting::{Key, Scope, Setting};

use crate::store::Store;
use crate::{Env, Error, Result, ResultExt, files};

pub const FILE: &str = "config.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Flag,
    Environment,
    Project,
    User,
    Default,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, Default)]
pub struct Config {
    flags: BTreeMap<&'static str, Value>,
    env: Env,
    project: Document,
    user: Document,
}

impl Config {
    /// The user's layers, which are known before the team is found. `flags` are `KEY=VALUE`.
    pub fn for_user(env: &Env, flags: &[String]) -> Result<Self> {
        let mut config = Self { env: env.clone(), ..Self::default() };
        // With no home folder there are no user settings.
        if let Ok(path) = Self::user_file(env) {
            let text = files::read_optional(&path)?.unwrap_or_default();
            config.user = Document::parse(&text, path.display().to_string())?;
        }
        for flag in flags {
            let (name, value) = (flag.split_once('='))
                .ok_or_else(|| Error::new(format!("--config takes KEY=VALUE, not {flag:?}")))?;
            let setting = keys::find(name)?;
            config.flags.insert(setting.name, setting.parse(value)?);
        }
        Ok(config)
    }

    /// These settings, with the project's layer read from `store`.
    pub fn with_project(&self, store: &Store) -> Result<Self> {
        Ok(Self { project: Document::of(store)?, ..self.clone() })
    }

    /// The `--config` flags, in a form that [`Self::for_user`] reads.
    pub fn overrides(&self) -> Vec<String> {
        self.flags.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    pub fn user_file(env: &Env) -> Result<PathBuf> {
        Ok(env.config_dir()?.join(FILE))
    }

    /// The project's file as written, Squad's own keys included.
    pub fn project(&self) -> &Document {
        &self.project
    }

    pub fn user(&self) -> &Document {
        &self.user
    }

    /// Changes the user's file, under a lock so that two changes both hold.
    pub fn edit_user(env: &Env, edit: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let path = Self::user_file(env)?;
        let lock = files::lock_file(&path.with_extension("lock"))?;
        lock.lock().on("lock", &path)?;
        let mut document = Self::for_user(env, &[])?.user;
        let before = document.to_string();
        edit(&mut document)?;
        if document.to_string() == before {
            return Ok(());
        }
        // People link this file into a repository of their settings.
        files::write_private(&files::real_path(&path).unwrap_or(path), document.to_string())
    }

    /// Changes the project's file. `edit` runs again if somebody else writes the file meanwhile.
    pub fn edit_project(
        store: &Store,
        mut edit: impl FnMut(&mut Document) -> Result<()>,
    ) -> Result<()> {
        store.transact(|change| {
            let before = change.read(FILE)?.unwrap_or_default();
            let mut document = Document::parse(&before, store.label(FILE))?;
            edit(&mut document)?;
            let after = document.to_string();
            if after == before { Ok(()) } else { change.write(FILE, &after) }
        })
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key<T>) -> Result<T> {
        serde_json::from_value(self.lookup(&key.setting)?.0).context(key.setting.name)
    }

    /// A command's own flag if it was given, and otherwise the setting.
    pub fn or<T: DeserializeOwned>(&self, flag: Option<T>, key: &Key<T>) -> Result<T> {
        flag.map_or_else(|| self.get(key), Ok)
    }

    /// A setting's checked value and where it came from.
    pub fn lookup(&self, setting: &Setting) -> Result<(Value, Source)> {
        if let Some(value) = self.flags.get(setting.name) {
            return Ok((value.clone(), Source::Flag));
        }
        let variable = setting.variable();
        if let Some(text) = self.env.get(&variable) {
            return Ok((setting.parse(text).context(variable)?, Source::Environment));
        }
        let project =
            (setting.scope == Scope::Anywhere).then_some((&self.project, Source::Project));
        for (document, source) in project.into_iter().chain([(&self.user, Source::User)]) {
            match document.get(setting.name) {
                None => {}
                Some(Value::String(text)) => {
                    return Ok((setting.parse(text).context(document.label())?, source));
                }
                Some(value) => {
                    return Ok((setting.check(value.clone()).context(document.label())?, source));
                }
            }
        }
        Ok((setting.default_value(), Source::Default))
    }

    /// Settings that the project's file holds and that only the user may set.
    pub fn ignored(&self) -> impl Iterator<Item = &'static Setting> {
        keys::all().filter(|s| s.scope == Scope::UserOnly && self.project.get(s.name).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::keys::run::{GATES, JOBS, TRUSTED_TEAM_ROOTS};

    fn config(env: &Env, flags: &[&str], project: &str) -> Result<Config> {
        let flags: Vec<String> = flags.iter().map(|flag| flag.to_string()).collect();
        Config::for_user(env, &flags)?.with_project(&Store::sample(&[(FILE, project)]).1)
    }

    fn from_project(project: &str) -> Config {
        let (_folder, store) = Store::sample(&[(FILE, project)]);
        Config::default().with_project(&store).unwrap()
    }

    #[test]
    fn a_flag_beats_the_environment() {
        let env = Env::default().with("SQUAD_JOBS", "2");
        assert_eq!(config(&env, &[], "").unwrap().get(&JOBS).unwrap().get(), 2);
        assert_eq!(config(&env, &["jobs=3"], "").unwrap().get(&JOBS).unwrap().get(), 3);
    }

    #[test]
    fn one_text_stands_for_a_list_of_one() {
        assert_eq!(from_project(r#"{"gates": "npm test"}"#).get(&GATES).unwrap(), ["npm test"]);
    }

    #[test]
    fn nothing_is_an_empty_list() {
        for flag in ["gates=", "gates=null"] {
            assert!(config(&Env::default(), &[flag], "").unwrap().get(&GATES).unwrap().is_empty());
        }
    }

    #[test]
    fn a_project_cannot_set_what_is_the_users() {
        let config = from_project(r#"{"trustedTeamRoots": ["/"]}"#);
        assert!(config.get(&TRUSTED_TEAM_ROOTS).unwrap().is_empty());
        assert_eq!(config.ignored().count(), 1);
    }

    #[test]
    fn a_bad_value_names_its_file_and_key() {
        let error = from_project(r#"{"jobs": -1}"#).get(&JOBS).unwrap_err().to_string();
        assert!(error.starts_with(".squad/config.json: `jobs` cannot be -1"), "{error}");
    }

    #[test]
    fn every_default_is_valid_and_every_name_unique() {
        for setting in keys::all() {
            setting.check(setting.default_value()).unwrap();
            assert_eq!(
                keys::all().filter(|other| other.variable() == setting.variable()).count(),
                1
            );
        }
    }
}
