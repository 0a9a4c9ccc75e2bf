//! Commands that record, compact and review memory.

mod check;
mod decide;
mod diff;
mod learn;
mod merge_driver;
mod nap;
mod paths;
mod pin;
mod scribe;
mod scrub;
mod summarize;
mod upgrade;
mod why;

use paths::Labelled;

use super::{Context, Exit};
use crate::team::{self, Member, Team};
use crate::{Error, Result, Workspace};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Decide(decide::Args),
    Learn(learn::Args),
    /// Keep an entry in every brief and out of the archive
    #[command(after_help = "Example:\n  squad pin 3f9a1c2b")]
    Pin(pin::Args),
    /// Let a pinned entry or a directive age like any other
    #[command(after_help = "Example:\n  squad unpin 3f9a1c2b")]
    Unpin(pin::Args),
    Scribe(scribe::Args),
    Nap(nap::Args),
    Diff(diff::Args),
    Why(why::Args),
    Check(check::Args),
    #[command(visible_alias = "scrub-emails")]
    Scrub(scrub::Args),
    Upgrade(upgrade::Args),
    #[command(hide = true)]
    MergeDriver(merge_driver::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::Decide(args) => decide::run(args, cx),
            Self::Learn(args) => learn::run(args, cx),
            Self::Pin(args) => pin::run(args, true, cx),
            Self::Unpin(args) => pin::run(args, false, cx),
            Self::Scribe(args) => scribe::run(args, cx),
            Self::Nap(args) => nap::run(args, cx),
            Self::Diff(args) => diff::run(args, cx),
            Self::Why(args) => why::run(args, cx),
            Self::Check(args) => check::run(args, cx),
            Self::Scrub(args) => scrub::run(args, cx),
            Self::Upgrade(args) => upgrade::run(args, cx),
            Self::MergeDriver(args) => merge_driver::run(args, cx),
        }
    }
}

/// An entry's text. Its first word is an argument of its own, so that it can be a bullet.
#[derive(clap::Args)]
struct Words {
    /// What to record, in one or more words, or `-` for stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[arg(hide = true)]
    more: Vec<String>,
}

impl Words {
    fn read(self, what: &str, cx: &Context) -> Result<String> {
        if self.text.len() > 1
            && self.text.starts_with('-')
            && !self.text.contains(char::is_whitespace)
        {
            return Err(Error::new(format!("there is no option `{}`", self.text))
                .hint("`--help` lists them"));
        }
        cx.text(what, &[vec![self.text], self.more].concat())
    }
}

/// The workspace, once it is certain that a team and its memory are there.
fn with_team(cx: &Context) -> Result<&Workspace> {
    let workspace = cx.workspace()?;
    team::require(&workspace.store)?;
    Ok(workspace)
}

/// The member that `--by` names, or else the one whose step this is.
fn author(workspace: &Workspace, by: Option<&str>) -> Result<Member> {
    let team = Team::load(&workspace.store)?;
    let working = workspace.inside_run.as_ref().and_then(|run| run.member.as_ref());
    let name = by.or(working.map(|member| member.as_str())).ok_or_else(|| {
        let ids: Vec<&str> = team.agents().map(|member| member.id.as_str()).collect();
        Error::new("an entry needs an author")
            .hint(format!("add `--by MEMBER`, one of: {}", ids.join(", ")))
    })?;
    team.member(name).cloned()
}

/// An entry's text less the line that `decide` begins it with, for output that names the author.
fn without_byline(text: &str) -> &str {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_byline = first.strip_prefix("**By:**").is_some_and(|name| !name.contains(':'));
    if is_byline { rest.trim_start() } else { text }
}
