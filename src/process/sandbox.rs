//! Confines a command's use of files, with Landlock on Linux. It does not limit the network.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::Job;
use crate::{Env, Error, Result, ResultExt, secrets};

/// Under the home folder: what build tools must write to. No folder of programs is among them.
const CACHES: [&str; 11] = [
    ".cache",
    ".npm",
    ".cargo/registry",
    ".cargo/git",
    ".cargo/.package-cache",
    ".cargo/.package-cache-mutate",
    ".local/share/pnpm/store",
    "go/pkg",
    ".m2/repository",
    ".gradle/caches",
    ".nuget/packages",
];

/// Under the home folder: where credentials are kept.
const CREDENTIALS: [&str; 15] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".git-credentials",
    ".config/gh",
    ".config/gcloud",
    ".claude",
    ".codex",
    ".copilot",
    ".gemini",
    ".local/share/opencode",
];

/// Its commands can write only to one worktree, a temporary folder and build caches. They cannot
/// read the user's credentials, and have no keys in their environment. It must outlive its jobs.
#[derive(Debug)]
pub struct Sandbox {
    env: Env,
    writable: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
    temporary: TempDir,
}

impl Sandbox {
    /// An error where the system cannot enforce it.
    pub fn around(worktree: &Path, env: &Env) -> Result<Self> {
        if !Self::is_available() {
            return Err(Error::new(
                "commands cannot be confined here: that needs Linux 6.2 or newer, with Landlock",
            ));
        }
        let at_home =
            |names: &'static [&str]| names.iter().filter_map(|name| Some(env.home()?.join(name)));
        let ours = env.config_dir().map(|dir| dir.join("keys.json"));
        Ok(Self {
            env: env.clone().without_our_tokens().without(secrets::is_secret_name),
            writable: at_home(&CACHES).chain([worktree.to_owned()]).collect(),
            hidden: at_home(&CREDENTIALS).chain(ours).collect(),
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
