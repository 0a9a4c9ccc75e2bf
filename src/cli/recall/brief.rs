//! `squad brief`

use crate::cli::{Context, Exit, ui};
use crate::config::keys::recall::BRIEF_TOKENS;
use crate::memory::recall::{self, Brief, BriefRequest};
use crate::team::Team;
use crate::{Error, Result, Workspace, engine, text};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  squad brief backend \"Add refunds to the billing API\"
  squad brief backend \"Add refunds\" --explain
  squad brief reviewer --for-diff main")]
pub struct Args {
    /// A member's name or role
    member: String,
    /// The task, or `-` to read it from stdin
    #[arg(required_unless_present = "for_diff")]
    task: Vec<String>,
    /// Show what was chosen and why, in place of the brief
    #[arg(long)]
    explain: bool,
    /// Choose memory by what has changed since this branch or commit
    #[arg(long, value_name = "REF")]
    for_diff: Option<String>,
    /// The most tokens that the brief may take [default: the setting `briefTokens`]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = cx.workspace()?;
    let team = Team::load(&workspace.store)?;
    let member = team.member(&args.member)?;
    let task = match &args.for_diff {
        Some(base) if args.task.is_empty() => format!("Review the changes since {base}."),
        _ => cx.text("task", &args.task)?,
    };
    let diff = args.for_diff.as_deref().map(|base| changes_since(workspace, base)).transpose()?;
    let budget = workspace.config.or(args.budget, &BRIEF_TOKENS)?;
    let task = engine::task_with_gates(workspace, &task)?;
    let request = BriefRequest { member, task: &task, rank_by: diff.as_deref(), budget };
    let brief = recall::brief(&workspace.store, &team, &request)?;
    cx.answer(&brief, || if args.explain { explain(&brief) } else { brief.text.clone() })
}

/// The working tree against the commit where it left `base`, as a pull request would show it.
fn changes_since(workspace: &Workspace, base: &str) -> Result<String> {
    let repo = workspace.repo()?;
    let fork = repo.fork_point(&repo.resolve(base)?, &repo.resolve("HEAD")?)?;
    let diff = repo.diff(fork.as_ref().map_or(base, |fork| fork.as_str()), None)?;
    if diff.is_empty() {
        return Err(Error::new(format!("nothing has changed since `{base}`"))
            .hint("name an earlier commit, or leave out --for-diff"));
    }
    Ok(diff)
}

fn explain(brief: &Brief) -> String {
    let sections = brief
        .sections
        .iter()
        .map(|section| [format!("{:>6}", section.tokens), section.title.to_owned()]);
    let quotes = brief.quotes.iter().map(|quote| {
        [
            quote.score.map_or_else(String::new, |score| format!("{score:>6.1}")),
            ui::code(text::clip(&quote.source.id, 24)),
            text::clip(&quote.source.title, 44).into_owned(),
            ui::dim(&quote.why),
        ]
    });
    let pins = if brief.pins_ranked {
        " The pinned rules are over their share, and were ranked."
    } else {
        ""
    };
    format!(
        "{}\n{}\n{}\n{}\nAbout {} of {} tokens. {} quoted, {} left out.{pins}",
        ui::bold("Tokens  Section"),
        ui::table(sections),
        ui::bold(" Score  Entry, passages taken and strongest signals"),
        ui::table(quotes),
        brief.tokens,
        brief.budget,
        text::count(brief.quotes.len(), "entry"),
        brief.left_out,
    )
}
