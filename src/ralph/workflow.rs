//! Workflows for GitHub Actions, which are written only on request.
//!
//! Every value that is filled in is checked to be a plain word, and no text of an event reaches a
//! shell.

use std::num::NonZeroU8;

use serde::Serialize;

use crate::config::keys::watch::WORKFLOW_SOURCE;
use crate::{Error, Result, Workspace, files, text};

/// Where this build says that it comes from: `repository` in its manifest, which may be empty.
const OWN_SOURCE: &str = env!("CARGO_PKG_REPOSITORY");

/// The steps that install this version's release, and those that build a commit.
const DOWNLOAD: &str = include_str!("workflows/download.yml");
const BUILD: &str = include_str!("workflows/build.yml");

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Triage on issue events
    Triage,
    /// A matrix of workers that take issues to pull requests
    Workers,
    /// `squad check` and `squad diff` on pull requests
    Check,
}

impl Kind {
    /// Its file's name, which is none that Squad uses, and its text.
    fn template(self) -> (&'static str, &'static str) {
        match self {
            Self::Triage => ("ralph-triage.yml", include_str!("workflows/triage.yml")),
            Self::Workers => ("ralph-workers.yml", include_str!("workflows/workers.yml")),
            Self::Check => ("ralph-check.yml", include_str!("workflows/check.yml")),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Copilot,
    Claude,
    Codex,
}

impl Agent {
    /// Its runtime, its npm package, and the variable that holds its key.
    fn parts(self) -> [&'static str; 3] {
        match self {
            Self::Copilot => ["copilot", "@github/copilot@1.0.102", "COPILOT_GITHUB_TOKEN"],
            Self::Claude => ["claude", "@anthropic-ai/claude-code@2.1.358", "ANTHROPIC_API_KEY"],
            Self::Codex => ["codex", "@openai/codex@0.177.4", "CODEX_API_KEY"],
        }
    }
}

#[derive(Debug, Clone)]
pub struct Recipe {
    /// The address of `squad`'s own repository, in place of the `workflow.source` setting.
    pub source: Option<String>,
    /// The commit of `squad` to build, in place of this version's release.
    pub commit: Option<String>,
    pub workers: NonZeroU8,
    pub agent: Agent,
    /// Replaces a file that differs.
    pub force: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Added {
    /// From the repository's root.
    pub path: String,
    /// False if the file was already as it should be.
    pub written: bool,
}

/// Writes the workflows, all or none.
pub fn add(ws: &Workspace, kinds: &[Kind], recipe: &Recipe) -> Result<Vec<Added>> {
    let root = ws.repo()?.root();
    let values = values(ws, recipe)?;
    let mut planned = Vec::new();
    for kind in kinds {
        let (name, template) = kind.template();
        let text = values
            .iter()
            .fold(template.to_owned(), |text, (slot, value)| text.replace(slot, value));
        let path = format!(".github/workflows/{name}");
        let file = files::join_within(root, &path, root)?;
        let is_same = files::read_optional(&file)?.map(|found| text::unix_lines(&found) == text);
        if is_same == Some(false) && !recipe.force {
            return Err(
                Error::new(format!("{path} exists, and differs")).hint("--force replaces it")
            );
        }
        planned.push((file, text, Added { path, written: is_same != Some(true) }));
    }
    for (file, text, _) in planned.iter().filter(|(.., added)| added.written) {
        files::write(file, text)?;
    }
    Ok(planned.into_iter().map(|(.., added)| added).collect())
}

/// The slots of the templates, in the order in which they are filled.
fn values(ws: &Workspace, recipe: &Recipe) -> Result<Vec<(&'static str, String)>> {
    let source = ws.config.or(recipe.source.clone().map(Some), &WORKFLOW_SOURCE)?;
    let source = source.unwrap_or_else(|| OWN_SOURCE.to_owned());
    if source.is_empty() {
        return Err(Error::new("a workflow must install squad, and this build names no source")
            .hint("pass `--source https://HOST/OWNER/NAME`, the repository of squad itself")
            .hint("if it has no release of this version, pass `--rev COMMIT` too"));
    }
    if !source.starts_with("https://") || !is_plain(&source, "-_./:~") {
        return Err(Error::new(format!("{source:?} is not a plain https address"))
            .hint("write it as https://HOST/OWNER/NAME, with no login in it"));
    }
    let (install, source) = match &recipe.commit {
        None => (DOWNLOAD, source.trim_end_matches('/').trim_end_matches(".git").to_owned()),
        Some(id) if id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            (BUILD, source)
        }
        Some(id) => return Err(Error::new(format!("{id:?} is not the full id of a commit"))),
    };
    let project = ws.store.project().strip_prefix(ws.repo()?.root()).map(files::slashed);
    let project = format!("./{}", project.unwrap_or_default());
    if !is_plain(&project, "-_./ @+") {
        return Err(Error::new(format!("the folder {project} cannot be named in a workflow"))
            .hint("its name may hold letters, digits, spaces and - _ . @ +"));
    }
    let workers: Vec<String> = (1..=recipe.workers.get()).map(|n| n.to_string()).collect();
    let [agent, package, key] = recipe.agent.parts().map(String::from);
    Ok(vec![
        ("%INSTALL%\n", install.to_owned()),
        ("%VERSION%", env!("CARGO_PKG_VERSION").to_owned()),
        ("%RUST%", env!("CARGO_PKG_RUST_VERSION").to_owned()),
        ("%SOURCE%", source),
        ("%COMMIT%", recipe.commit.clone().unwrap_or_default()),
        ("%PROJECT%", project),
        ("%WORKERS%", workers.join(", ")),
        ("%AGENT%", agent),
        ("%AGENT_PACKAGE%", package),
        ("%AGENT_KEY%", key),
    ])
}

fn is_plain(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || punctuation.contains(c))
}
