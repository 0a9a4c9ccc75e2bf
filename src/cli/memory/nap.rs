use super::scribe::Tense;
use super::{Labelled, scribe, summarize};
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui};
use crate::memory::{self, Compaction, NapOptions, NapReport, kib};
use crate::store::Store;
use crate::text::count;
use crate::{MemberId, Result};

/// Run the Scribe, then move old entries to the archives until each file is within its budget
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squad nap --dry-run\n  squad nap --summarize --member backend"
)]
pub struct Args {
    /// Halve the budgets
    #[arg(long)]
    deep: bool,
    /// Report what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Count tokens exactly, which takes a moment longer than the estimate
    #[arg(long)]
    tokens: bool,
    /// First have a model rewrite each history's Core Context; the old one goes to the archive
    #[arg(long)]
    summarize: bool,
    /// Summarize only this member's history
    #[arg(long, requires = "summarize")]
    member: Vec<String>,
    #[command(flatten)]
    agent: RuntimeFlags,
}

#[derive(serde::Serialize)]
struct Answer {
    #[serde(flatten)]
    report: NapReport,
    summarized: Vec<MemberId>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    crate::cli::work_on_this_thread();
    let workspace = super::with_team(cx)?;
    let store = &workspace.store;
    let options = NapOptions { deep: args.deep, dry_run: args.dry_run, exact_tokens: args.tokens };
    let mut summaries = summarize::Outcome::default();
    if args.summarize {
        // Whatever would stop the nap should do so before a model is paid.
        memory::nap(workspace, NapOptions { dry_run: true, ..options })?;
        summaries = summarize::run(cx, &args.member, &args.agent, args.dry_run)?;
    }
    let answer = Answer { report: memory::nap(workspace, options)?, summarized: summaries.members };
    let tense = if args.dry_run { Tense::Conditional } else { Tense::Past };
    cx.answer(&Labelled(store, &answer), || describe(store, &answer, tense, args.tokens))?;
    scribe::warn(store, &answer.report.scribe);
    for file in &answer.report.files {
        if let Some(held) = file.held {
            ui::warn(format!(
                "{} stays over its budget of {}: {held}",
                store.label(&file.path),
                kib(file.limit)
            ));
        }
    }
    if args.dry_run {
        ui::note("This was a dry run: nothing changed.");
    }
    summaries.failures.iter().for_each(ui::error);
    Ok(if summaries.failures.is_empty() { Exit::Done } else { Exit::Failed })
}

fn describe(
    store: &Store,
    Answer { report, summarized }: &Answer,
    tense: Tense,
    is_exact: bool,
) -> String {
    let rewrote = tense.of("Rewrote", "Would rewrite");
    let mut text: String = summarized
        .iter()
        .map(|member| format!("{rewrote} the Core Context of {member}.\n"))
        .collect();
    text += &scribe::describe(store, &report.scribe, tense);
    text += &describe_files(store, &report.files, tense);
    let before: usize = report.files.iter().map(|file| file.tokens_before).sum();
    let after: usize = report.files.iter().map(|file| file.tokens_after).sum();
    if after < before {
        let about = if is_exact { "" } else { "about " };
        let went = tense.of("went", "would go");
        text += &format!(
            "These files {went} from {about}{before} tokens to {after}. `squad search` still finds every entry.\n"
        );
    }
    if !report.logs.is_empty() {
        let logs = count(report.logs.iter().map(|month| month.logs).sum(), "old log");
        let rolled = tense.of("Rolled", "Would roll");
        text += &format!("{rolled} {logs} up into {}.\n", count(report.logs.len(), "monthly file"));
    }
    if text.is_empty() { "Nothing to archive.".to_owned() } else { text }
}

pub fn describe_files(store: &Store, files: &[Compaction], tense: Tense) -> String {
    let archived = tense.of("archived", "would archive");
    ui::table(files.iter().filter(|file| file.archived > 0).map(|file| {
        let superseded = if file.superseded > 0 {
            format!(" ({} superseded)", file.superseded)
        } else {
            String::new()
        };
        [
            store.label(&file.path),
            format!("{} -> {}", kib(file.bytes_before), kib(file.bytes_after)),
            format!("{archived} {}{superseded}", count(file.archived, "entry")),
        ]
    }))
}
