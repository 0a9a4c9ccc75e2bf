//! API keys, in a file that only the user can read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};

use crate::process::KEY_FILE;
use crate::{Env, Error, Result, ResultExt, files, secrets};

#[derive(Debug, Clone)]
pub struct Key {
    secret: SecretString,
    /// The variable that holds it, if it is not from the file.
    variable: Option<String>,
}

impl Key {
    pub(super) fn new(secret: &str, variable: Option<&str>) -> Self {
        secrets::remember(secret);
        Self { secret: secret.trim().into(), variable: variable.map(str::to_owned) }
    }

    pub fn expose(&self) -> &str {
        self.secret.expose_secret()
    }
}

/// Where the key is, and no part of it.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.variable {
            Some(variable) => write!(f, "**** from {variable}"),
            None => f.write_str("**** saved"),
        }
    }
}

pub fn file(env: &Env) -> Result<PathBuf> {
    Ok(env.config_dir()?.join(KEY_FILE))
}

pub(super) fn load(env: &Env) -> Result<BTreeMap<String, String>> {
    // With no home folder there are no saved keys.
    let Ok(path) = file(env) else { return Ok(BTreeMap::new()) };
    let text = files::read_optional(&path)?.filter(|text| !text.trim().is_empty());
    // The parser's own message can quote a key.
    let keys: BTreeMap<String, String> = serde_json::from_str(text.as_deref().unwrap_or("{}"))
        .map_err(|cause| {
            Error::at(&path, cause.line(), r#"this is not JSON of the form {"provider": "key"}"#)
                .hint("fix the file, or delete it and run `squad providers set-key` again")
        })?;
    keys.values().for_each(|key| secrets::remember(key));
    Ok(keys)
}

pub fn save(env: &Env, provider: &str, key: &str) -> Result<()> {
    let key = key.trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new("a key is one word of printable ASCII")
            .hint("copy it again, with nothing around it"));
    }
    edit(env, |keys| drop(keys.insert(provider.to_owned(), key.to_owned())))
}

/// Returns whether the provider had a key.
pub(super) fn forget(env: &Env, provider: &str) -> Result<bool> {
    let had_one = load(env)?.contains_key(provider);
    if had_one {
        edit(env, |keys| drop(keys.remove(provider)))?;
    }
    Ok(had_one)
}

fn edit(env: &Env, change: impl FnOnce(&mut BTreeMap<String, String>)) -> Result<()> {
    let path = file(env)?;
    let lock = files::lock_file(&path.with_extension("lock"))?;
    lock.lock().on("lock", &path)?;
    let mut keys = load(env)?;
    change(&mut keys);
    files::write_private(&path, format!("{:#}\n", serde_json::json!(keys)))
}
