//! A scratch repository with its own home folder, `PATH` and nothing else in its environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

/// The only programs on a test's `PATH`, so that no agent or `gh` on this machine can be reached.
const TOOLS: &str = "git sh bash awk basename cat chmod cp cut date dirname echo env false find grep head kill ln ls \
    mkdir mv printf rm sed seq sleep sort tail tee test touch tr true uname wc xargs";

#[derive(Clone)]
pub struct Project {
    /// Where commands run. It has a space and an accent in it, as people's folders do.
    pub root: PathBuf,
    /// `HOME`, and a place for files that are not the project's.
    pub home: PathBuf,
    pub env: BTreeMap<String, OsString>,
    _scratch: Arc<TempDir>,
}

impl Project {
    /// A repository with no commit.
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let (root, home) = (base.join("my café"), base.join("home"));
        fs::create_dir_all(&root).unwrap();
        fs::create_dir_all(home.join("bin")).unwrap();
        let identity =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        let env = [
            ("HOME", home.clone().into_os_string()),
            ("PATH", home.join("bin").into()),
            ("LANG", "C.UTF-8".into()),
            ("NO_COLOR", "1".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let project = Self { root, home, env, _scratch: Arc::new(scratch) };
        project.link_program("squad", env!("CARGO_BIN_EXE_squad"));
        TOOLS.split_whitespace().for_each(|tool| project.allow_program(tool));
        project.git(["init", "-q"]);
        project
    }

    /// A repository with one commit and no team.
    pub fn new() -> Self {
        let project = Self::empty();
        project.write("README.md", "# A recipe site\n");
        project.commit();
        project
    }

    /// A repository whose team, from `squad init`, is committed.
    pub fn with_team() -> Self {
        let project = Self::new();
        project.squad(["init"]).success();
        project.commit();
        project
    }

    /// The same home and environment, in another folder, given from the root.
    pub fn in_folder(&self, folder: impl AsRef<Path>) -> Self {
        fs::create_dir_all(self.root.join(&folder)).unwrap();
        Self { root: self.root.join(folder).canonicalize().unwrap(), ..self.clone() }
    }

    pub fn with_env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut project = self.clone();
        project.env.insert(name.to_owned(), value.into());
        project
    }

    /// Puts one more of this machine's programs on the `PATH`.
    pub fn allow_program(&self, name: &str) {
        self.link_program(
            name,
            which::which(name).unwrap_or_else(|_| panic!("the tests need `{name}`")),
        );
    }

    pub fn link_program(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.home.join("bin").join(name)).unwrap();
    }

    /// The same environment, for calls into the library.
    pub fn library_env(&self) -> squad::Env {
        self.env.iter().fold(squad::Env::default(), |env, (name, value)| env.with(name, value))
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn squad<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Outcome {
        Outcome::of(self.command("squad").args(args))
    }

    /// The `--json` answer of a command that must succeed.
    #[track_caller]
    pub fn json<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Value {
        Outcome::of(self.command("squad").arg("--json").args(args)).success().json()
    }

    /// The output of a Git command that must succeed, without its last line end.
    #[track_caller]
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> String {
        Outcome::of(self.command("git").args(args)).success().stdout.trim_end().to_owned()
    }

    pub fn commit(&self) {
        self.git(["add", "-A"]);
        self.git(["commit", "-q", "--allow-empty", "-m", "work"]);
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).exists()
    }

    /// An `--agent-cmd` that runs `script` with `sh -e`. The brief is on its stdin.
    pub fn agent(&self, script: &str) -> String {
        let (_, path) = NamedTempFile::new_in(&self.home).unwrap().keep().unwrap();
        fs::write(&path, script).unwrap();
        shell_words::join(["sh", "-e", path.to_str().unwrap()])
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n--- stdout\n{}--- stderr\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr);
        assert!(said.contains(text), "{text:?} is not in\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Waits until `happened` holds. The limit is only there to end a test that would hang.
#[track_caller]
pub fn wait_for(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
