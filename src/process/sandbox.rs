//! Confines a command's use of files, with Landlock on Linux. It does not limit the network.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::Job;
use crate::{Env, Error, Result, ResultExt, files, secrets};

/// In the user's settings folder: the keys that `squad providers set-key` saves.
pub const KEY_FILE: &str = "keys.json";

/// What a confined command put in the user's caches would later run unconfined. These variables
/// send build tools to caches that only confined commands use.
const CACHES: [&str; 6] = [
    "npm_config_cache",
    "YARN_CACHE_FOLDER",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "GOCACHE",
    "CCACHE_DIR",
];
/// The same for the folders in which a project's packages are installed.
const PACKAGE_STORES: [&str; 5] =
    ["CARGO_HOME", "GOMODCACHE", "GRADLE_USER_HOME", "NUGET_PACKAGES", "npm_config_store_dir"];

/// Under the home folder: where credentials are kept.
const CREDENTIALS: [&str; 18] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".pypirc",
    ".cargo/credentials.toml",
    ".claude.json",
    ".git-credentials",
    ".config/gh",
    ".config/gcloud",
    ".claude",
    ".codex",
    ".copilot",
    ".gemini",
    ".local/share/opencode",
];

/// Its commands can write only to one worktree, a temporary folder and caches of their own. They cannot
/// read the user's credentials, and have no keys in their environment. It must outlive its jobs.
#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can enforce it"))]
pub struct Sandbox {
    env: Env,
    writable: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
    temporary: TempDir,
}

impl Sandbox {
    /// For commands that install their own packages. An error where it cannot be enforced.
    pub fn around(worktree: &Path, env: &Env) -> Result<Self> {
        Self::new(worktree, env, CACHES.iter().chain(&PACKAGE_STORES))
    }

    /// Like [`Self::around`], for commands that read the packages which the user has installed.
    pub fn with_users_packages(worktree: &Path, env: &Env) -> Result<Self> {
        Self::new(worktree, env, CACHES.iter())
    }

    fn new<'a>(
        worktree: &Path,
        env: &Env,
        moved: impl Iterator<Item = &'a &'a str>,
    ) -> Result<Self> {
        if !Self::is_available() {
            return Err(Error::new(
                "commands cannot be confined here: that needs Linux 6.2 or newer, with Landlock",
            ));
        }
        let caches = env.state_dir()?.join("sandbox-cache");
        files::create_dir(&caches)?;
        let credentials = CREDENTIALS.iter().filter_map(|name| Some(env.home()?.join(name)));
        let hidden = credentials.chain([env.config_dir()?.join(KEY_FILE)]).collect();
        let env =
            env.clone().without(|name| secrets::is_secret_name(name) || name == "SSH_AUTH_SOCK");
        Ok(Self {
            env: moved.fold(env, |env, name| env.with(name, caches.join(name.to_lowercase()))),
            writable: vec![worktree.to_owned(), caches],
            hidden,
            temporary: tempfile::tempdir().context("cannot make a temporary folder")?,
        })
    }

    #[must_use]
    pub fn also_writing(mut self, folders: Vec<PathBuf>) -> Self {
        self.writable.extend(folders);
        self
    }

    /// Starts a shell line in `dir`, confined or not at all.
    pub fn shell(&self, line: &str, dir: &Path) -> Result<Job> {
        let mut command = super::shell(&self.env, line);
        command.current_dir(dir).env("TMPDIR", self.temporary.path());
        self.spawn(command)
    }
}

#[cfg(not(target_os = "linux"))]
impl Sandbox {
    pub fn is_available() -> bool {
        false
    }

    fn spawn(&self, _command: Command) -> Result<Job> {
        Err(Error::new("commands can be confined only on Linux"))
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::path::Path;
    use std::{fs, panic, thread};

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, Scope, path_beneath_rules,
    };

    use super::{Command, Job, PathBuf, Result, Sandbox};
    use crate::ResultExt;

    /// The first version that can stop a file from being truncated.
    const OLDEST: ABI = ABI::V3;
    const DEVICES: [&str; 6] =
        ["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", "/dev/shm"];

    fn ruleset() -> Result<Ruleset, RulesetError> {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(OLDEST) | AccessFs::ReadFile)?
            .set_compatibility(CompatLevel::BestEffort)
            .scope(Scope::Signal)
    }

    impl Sandbox {
        /// Whether this kernel enforces a sandbox.
        pub fn is_available() -> bool {
            ruleset().is_ok()
        }

        pub(super) fn spawn(&self, command: Command) -> Result<Job> {
            // Landlock binds a thread and its children for good, so a thread is spent on it.
            let confined = || {
                self.confine_this_thread().context("cannot confine the command")?;
                Job::spawn(command)
            };
            thread::scope(|scope| {
                scope.spawn(confined).join().unwrap_or_else(|e| panic::resume_unwind(e))
            })
        }

        fn confine_this_thread(&self) -> Result<(), RulesetError> {
            let hidden: Vec<PathBuf> =
                self.hidden.iter().filter_map(|path| path.canonicalize().ok()).collect();
            let writable = self
                .writable
                .iter()
                .map(PathBuf::as_path)
                .chain(DEVICES.map(Path::new))
                .chain([self.temporary.path()]);
            ruleset()?
                .create()?
                .add_rules(path_beneath_rules(
                    all_but(Path::new("/"), &hidden),
                    AccessFs::ReadFile,
                ))?
                .add_rules(path_beneath_rules(writable, AccessFs::from_write(OLDEST)))?
                .restrict_self()
                .map(drop)
        }
    }

    /// Landlock can only allow, so a path is hidden by allowing everything around it.
    fn all_but(path: &Path, hidden: &[PathBuf]) -> Vec<PathBuf> {
        if hidden.iter().any(|secret| secret == path) || path.is_symlink() {
            Vec::new()
        } else if hidden.iter().any(|secret| secret.starts_with(path)) {
            let children = fs::read_dir(path).into_iter().flatten().flatten();
            children.flat_map(|child| all_but(&child.path(), hidden)).collect()
        } else {
            vec![path.to_owned()]
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;
        use crate::Env;
        use crate::process::Cancel;

        #[test]
        fn a_command_writes_only_in_its_worktree_and_sees_no_credentials() {
            let home = tempfile::tempdir().unwrap();
            let at = |name: &str| home.path().join(name);
            fs::create_dir(at("work")).unwrap();
            fs::write(at("open"), "open to all\n").unwrap();
            fs::write(at(".netrc"), "private\n").unwrap();
            std::os::unix::fs::symlink(at(".netrc"), at("link")).unwrap();
            let env = Env::default()
                .with("PATH", "/usr/bin:/bin")
                .with("HOME", home.path())
                .with("A_KEY", "private");
            let Ok(sandbox) = Sandbox::around(&at("work"), &env) else {
                return assert!(!Sandbox::is_available());
            };

            let script = "cat open .netrc link; echo $A_KEY; echo a > work/in; echo b > out; true > open; \
                echo scratch > $TMPDIR/t; cat $TMPDIR/t";
            let job = sandbox.shell(script, home.path()).unwrap();
            let output = job.capture(&Cancel::default(), 10_000).unwrap().output;
            assert!(output.contains("open to all") && output.contains("scratch\n"), "{output}");
            assert!(!output.contains("private"), "{output}");
            assert!(at("work/in").exists() && !at("out").exists());
            assert_eq!(fs::read_to_string(at("open")).unwrap(), "open to all\n");
            fs::write(at("after"), "this thread is still free").unwrap();
        }
    }
}
