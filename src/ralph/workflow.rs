//! Workflows for GitHub Actions, which are written only on request.
//!
//! Every value that is filled in is checked to be a plain word, and no text of an event reaches a
//! shell.

use std::num::NonZeroU8;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::config::keys::watch::WORKFLOW_SOURCE;
use crate::{Error, Result, Workspace, files, text};

/// Where this build says that it comes from: `repository` in its manifest, which may be empty.
const OWN_SOURCE: &str = env!("CARGO_PKG_REPOSITORY");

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
    /// The Git address of `squad`, in place of the `workflow.source` setting.
    pub source: Option<String>,
    /// The commit of `squad` to install, in place of this version's tag.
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
        return Err(Error::new(
            "this build of squad does not say where a workflow can install it from",
        )
        .hint("pass --source with the https address of a Git repository that holds squad"));
    }
    if !source.starts_with("https://") || !is_plain(&source, "-_./:~") {
        return Err(Error::new(format!("{source:?} is not a plain https address"))
            .hint("write it as https://HOST/OWNER/NAME, with no login in it"));
    }
    let pin = match &recipe.commit {
        None => format!("--tag v{}", env!("CARGO_PKG_VERSION")),
        Some(id) if id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            format!("--rev {id}")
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
        ("%INSTALL%\n", include_str!("workflows/install.yml").to_owned()),
        ("%KEY%", format!("{:x}", Sha256::digest(format!("{source} {pin}")))[..16].to_owned()),
        ("%RUST%", env!("CARGO_PKG_RUST_VERSION").to_owned()),
        ("%SOURCE%", source),
        ("%PIN%", pin),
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
