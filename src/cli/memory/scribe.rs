use super::Labelled;
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::memory::{self, ScribeReport};
use crate::store::Store;
use crate::text::count;

/// More entries than this are only counted.
const MOST_LISTED: usize = 20;

/// Fold pending entries into decisions.md and the histories, and resolve Git conflicts there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad scribe --watch")]
pub struct Args {
    /// Keep running, and fold each file as it appears
    #[arg(long)]
    watch: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = super::with_team(cx)?;
    let store = &workspace.store;
    if !args.watch {
        let report = memory::scribe(workspace)?;
        cx.answer(&Labelled(store, &report), || match report.changed_files() {
            true => describe(store, &report, Tense::Past),
            false if report.skipped.is_empty() => "Nothing is pending.".to_owned(),
            false => "Nothing was folded.".to_owned(),
        })?;
        warn(store, &report);
        return Ok(Exit::Done);
    }
    let cancel = cx.cancel()?;
    ui::note(format!("Watching {} for new entries. Ctrl-C stops.", store.label("")));
    memory::scribe_on_arrival(workspace, cancel, |round| {
        match round {
            Ok(report) if report.changed_files() => {
                cx.answer(&Labelled(store, &report), || describe(store, &report, Tense::Past))?;
                warn(store, &report);
            }
            Ok(_) => {}
            Err(error) => ui::error(&error),
        }
        Ok(())
    })?;
    Ok(Exit::Done)
}

/// Whether a report tells what happened, or what a dry run found would.
#[derive(Clone, Copy)]
pub enum Tense {
    Past,
    Conditional,
}

impl Tense {
    pub fn of(self, past: &'static str, conditional: &'static str) -> &'static str {
        match self {
            Self::Past => past,
            Self::Conditional => conditional,
        }
    }
}

/// What the Scribe changed, a line for each thing.
pub fn describe(store: &Store, report: &ScribeReport, tense: Tense) -> String {
    let mut text = String::new();
    for path in &report.resolved {
        let resolved = tense.of("Resolved", "Would resolve");
        text += &format!("{resolved} the conflict in {}.\n", store.label(path));
    }
    if !report.folded.is_empty() {
        let folded = tense.of("Folded", "Would fold");
        text += &format!("{folded} {}.\n", count(report.folded.len(), "entry"));
        let shown = report.folded.iter().filter(|_| report.folded.len() <= MOST_LISTED);
        text += &ui::table(shown.map(|entry| {
            let log = entry.member.as_ref().map_or("decisions", |member| member.as_str());
            [format!("  {}", ui::code(entry.id)), ui::dim(log), entry.title.clone()]
        }));
    }
    if !report.duplicates.is_empty() {
        let dropped = tense.of("Dropped", "Would drop");
        text += &format!("{dropped} {}.\n", count(report.duplicates.len(), "exact duplicate"));
    }
    text + &super::nap::describe_files(store, &report.napped, tense)
}

/// What a person should look at.
pub fn warn(store: &Store, report: &ScribeReport) {
    for skipped in &report.skipped {
        ui::warn(format!("{} was left as it is: {}", store.label(&skipped.path), skipped.reason));
    }
    for memory::Tension { newer, older } in &report.conflicts {
        ui::warn(format!(
            "{} \"{}\" may conflict with {} \"{}\"",
            newer.id, newer.title, older.id, older.title
        ));
    }
    if !report.conflicts.is_empty() {
        ui::hint("both stay; to end one, put `**Supersedes:** ID` under the other's heading");
    }
    for path in &report.secrets {
        ui::warn(format!(
            "{} gained what looks like a secret; run `squad scrub` before you commit",
            store.label(path)
        ));
    }
    if !report.resolved.is_empty() {
        ui::hint(
            "`git add` the resolved files and go on; after `squad init`, this clone merges them by itself",
        );
    }
}
