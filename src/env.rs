//! The process environment as a value, so that tests and runs can each have their own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result, secrets};

/// Tokens that let `squad` act as the user. Nothing that a run starts may see them.
const OUR_TOKENS: [&str; 6] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "TELEGRAM_BOT_TOKEN",
    "SQUAD_TELEGRAM_TOKEN",
];

#[derive(Clone, Default)]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    /// This process's environment. The secrets in it are redacted from here on.
    pub fn current() -> Self {
        let env = Self(std::env::vars_os().map(|(name, value)| (key(name), value)).collect());
        for (name, value) in env.iter() {
            if secrets::is_secret_name(name) && !Path::new(value).is_absolute() {
                secrets::remember(value);
            }
        }
        env
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.get_os(name)?.to_str()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get_os(name).map(PathBuf::from)
    }

    fn get_os(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The variables that are valid Unicode.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.0.insert(key(name), value.into());
        self
    }

    /// Drops every variable whose name `unwanted` accepts.
    #[must_use]
    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|name, _| !name.to_str().is_some_and(&unwanted));
        self
    }

    #[must_use]
    pub fn without_our_tokens(self) -> Self {
        self.without(|name| OUR_TOKENS.contains(&name))
    }

    /// Puts `folder` first on `PATH`.
    #[must_use]
    pub fn with_first_on_path(self, folder: &Path) -> Self {
        let rest = self.get_os("PATH").into_iter().flat_map(std::env::split_paths);
        match std::env::join_paths(std::iter::once(folder.to_owned()).chain(rest)) {
            Ok(path) => self.with("PATH", path),
            // A folder whose name holds the separator cannot be on any PATH.
            Err(_) => self,
        }
    }

    /// A command that sees exactly this environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.0);
        command
    }

    /// Every `program` on `PATH`, in order. On Windows that includes `.cmd` shims.
    pub fn which_all(&self, program: &str) -> Vec<PathBuf> {
        which::which_in_global(program, self.get_os("PATH")).into_iter().flatten().collect()
    }

    pub fn which(&self, program: &str) -> Option<PathBuf> {
        self.which_all(program).into_iter().next()
    }

    /// The `squad` program, for agents and Git to call. The binary sets `SQUAD_EXE` to itself, so
    /// only other programs that use this library depend on `PATH`.
    pub fn squad_program(&self) -> Result<PathBuf> {
        self.path("SQUAD_EXE").or_else(|| self.which("squad")).ok_or_else(|| {
            Error::new("cannot find the `squad` program").hint("put it on PATH, or set SQUAD_EXE")
        })
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE"))
    }

    /// Where the user's own settings, keys and packs are.
    pub fn config_dir(&self) -> Result<PathBuf> {
        self.user_dir("XDG_CONFIG_HOME", "APPDATA", ".config")
    }

    /// Where runs' worktrees are. They can hold unsaved work, so this is no cache folder.
    pub fn state_dir(&self) -> Result<PathBuf> {
        self.user_dir("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state")
    }

    fn user_dir(&self, xdg: &str, windows: &str, under_home: &str) -> Result<PathBuf> {
        let base = (self.path(xdg).filter(|path| path.is_absolute()))
            .or_else(|| self.path(windows).filter(|_| cfg!(windows)))
            .or_else(|| Some(self.home()?.join(under_home)));
        base.map(|base| base.join("squad"))
            .ok_or_else(|| Error::new("there is no home folder").hint(format!("set HOME or {xdg}")))
    }
}

/// Windows compares variable names without case.
fn key(name: impl Into<OsString>) -> OsString {
    let name = name.into();
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

/// Values stay out of debug output, since some are secrets.
impl std::fmt::Debug for Env {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
