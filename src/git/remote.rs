//! Fetching from and pushing to a remote.
//!
//! Commits are fetched by id and stored under no name, so the user's refs stay as they are and
//! several processes can share a clone. No hook runs.

use std::collections::BTreeMap;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use super::{Commit, Git, Repo};
use crate::process::{Cancel, Captured};
use crate::{Error, Result, text};

/// A connection that hangs must not hang its caller for good.
const TIMEOUT: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone)]
pub struct Remote {
    repo: Repo,
    name: String,
    /// A URL prefix, and a header for requests under it.
    header: Option<(String, SecretString)>,
}

/// One change to a ref on the remote. There is no way to force one.
#[derive(Debug, Clone, Copy)]
pub enum Update<'a> {
    /// Creates a branch, or moves it forward.
    Advance { branch: &'a str, to: &'a Commit },
    /// Moves a ref only if it is at `from`. `None` stands for no such ref.
    Swap { name: &'a str, from: Option<&'a Commit>, to: Option<&'a Commit> },
}

impl Remote {
    pub fn new(repo: &Repo, name: &str) -> Self {
        Self { repo: repo.clone().without_hooks(), name: name.to_owned(), header: None }
    }

    /// Sends `header` with HTTP requests under `prefix`. It is in no file and no command line.
    #[must_use]
    pub fn with_header(self, prefix: String, header: SecretString) -> Self {
        Self { header: Some((prefix, header)), ..self }
    }

    /// The local repository, with hooks off.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Its address as configured, or `None` if there is no such remote.
    pub fn url(&self) -> Result<Option<String>> {
        self.repo.git(["config", &format!("remote.{}.url", self.name)]).optional()
    }

    /// The refs that match `pattern`, by full name.
    pub fn refs(&self, pattern: &str) -> Result<BTreeMap<String, Commit>> {
        let listing = self.call("ls-remote", ["--refs", "--", &self.name, pattern])?;
        let lines = listing.lines().filter_map(|line| line.split_once('\t'));
        let refs = lines.filter(|(id, _)| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Ok(refs.map(|(id, name)| (name.to_owned(), Commit(id.to_owned()))).collect())
    }

    /// Where the ref with this full name is now.
    pub fn find(&self, name: &str) -> Result<Option<Commit>> {
        Ok(self.refs(name)?.remove(name))
    }

    /// Fetches a branch as it is now.
    pub fn fetch_branch(&self, branch: &str) -> Result<Option<Commit>> {
        let tip = self.find(&format!("refs/heads/{branch}"))?;
        tip.as_ref().map(|tip| self.fetch(tip)).transpose()?;
        Ok(tip)
    }

    /// Makes `commit` and its history available here.
    pub fn fetch(&self, commit: &Commit) -> Result<()> {
        // Git does not call the remote for a commit that is here whole.
        let quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"];
        let what = ["--no-recurse-submodules", "--", &self.name, commit.as_str()];
        self.call("fetch", quietly.into_iter().chain(what)).map(drop)
    }

    /// Makes all of `updates` or none. After an error, only the remote's refs can tell which.
    pub fn push(&self, updates: &[Update<'_>]) -> Result<()> {
        let id = |commit: Option<&Commit>| commit.map(Commit::to_string).unwrap_or_default();
        let options = ["--atomic", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];
        let mut options = Vec::from(options.map(String::from));
        let mut targets = vec!["--".to_owned(), self.name.clone()];
        for update in updates {
            match *update {
                Update::Advance { branch, to } => targets.push(format!("{to}:refs/heads/{branch}")),
                Update::Swap { name, from, to } => {
                    options.push(format!("--force-with-lease={name}:{}", id(from)));
                    targets.push(format!("{}:{name}", id(to)));
                }
            }
        }
        self.call("push", options.iter().chain(&targets).map(String::as_str)).map(drop)
    }

    fn call<'a>(&self, verb: &'a str, args: impl IntoIterator<Item = &'a str>) -> Result<String> {
        let git = self.signed_in(self.repo.git([verb]).args(args));
        let limit = Cancel::default().with_timeout(TIMEOUT);
        let Captured { exit, output } = git.capture(&limit, 16 << 20)?;
        if exit.success() {
            return Ok(output);
        }
        Err(Error::new(format!("`git {verb}` {exit}: {}", text::abridge(output.trim(), 2000))))
    }

    fn signed_in(&self, git: Git) -> Git {
        let Some((prefix, header)) = &self.header else { return git };
        let key = format!("http.{prefix}.extraHeader");
        let given: usize =
            self.repo.env.get("GIT_CONFIG_COUNT").and_then(|n| n.parse().ok()).unwrap_or(0);
        // The empty value drops a header that a workflow's checkout left, as two are an error.
        let values = (given..).zip(["", header.expose_secret()]);
        values.fold(git, |git, (n, value)| {
            git.env(&format!("GIT_CONFIG_KEY_{n}"), &key)
                .env(&format!("GIT_CONFIG_VALUE_{n}"), value)
                .env("GIT_CONFIG_COUNT", (n + 1).to_string())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Env;

    #[test]
    fn the_header_goes_to_its_own_host_only_and_the_users_settings_stay() {
        let folder = tempfile::tempdir().unwrap();
        let env = (Env::default().with("PATH", std::env::var_os("PATH").unwrap()))
            .with("GIT_CONFIG_COUNT", "1")
            .with("GIT_CONFIG_KEY_0", "user.name")
            .with("GIT_CONFIG_VALUE_0", "Ann");
        Git::new(&env, ["init"]).arg(folder.path()).run().unwrap();
        let repo = Repo::discover(folder.path(), &env).unwrap().unwrap();
        let remote =
            Remote::new(&repo, "origin").with_header("https://a.test/".into(), "X: y".into());
        let config =
            |args: &[&str]| remote.signed_in(repo.git(["config"]).args(args)).optional().unwrap();
        let header = |url| config(&["--get-urlmatch", "http.extraHeader", url]);
        assert_eq!(header("https://a.test/o/r.git").as_deref(), Some("X: y"));
        assert_eq!(header("https://b.test/o/r.git"), None);
        assert_eq!(config(&["user.name"]).as_deref(), Some("Ann"));
    }
}
