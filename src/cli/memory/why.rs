use super::Labelled;
use crate::cli::{Context, Exit, ui};
use crate::memory::{self, Event, Provenance};
use crate::store::Store;
use crate::{Result, secrets, text};

const LONGEST_TEXT: usize = 1_500;

/// Show the commit, author and run behind an entry, however often it has moved
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad why 3f9a1c2b\n  squad why round prices")]
pub struct Args {
    /// The entry's id, or words from it
    #[arg(required = true, value_name = "ID|TEXT")]
    entry: Vec<String>,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = super::with_team(cx)?;
    let found = memory::why(workspace, &cx.text("id or text", &args.entry)?)?;
    if found.is_cut_short {
        ui::warn(
            "this clone is shallow, so the entry may be older; `git fetch --unshallow` gets the rest",
        );
    }
    if found.events.is_empty() {
        ui::warn("the team is in no Git repository, so this is only what its files say");
    }
    cx.answer(&Labelled(&workspace.store, &found), || describe(&workspace.store, &found))
}

fn describe(store: &Store, found: &Provenance) -> String {
    let entry = &found.entry;
    let supersedes: Vec<String> = found.supersedes.iter().map(ToString::to_string).collect();
    let facts = [
        ("In", Some(format!("{}:{}", store.label(&entry.path), entry.line))),
        ("By", entry.author.clone().or(entry.member.as_ref().map(ToString::to_string))),
        ("Date", entry.date.map(|date| date.to_string())),
        ("Run", found.run.as_ref().map(ToString::to_string)),
        ("Pinned", entry.pinned.then(|| "yes".to_owned())),
        ("Supersedes", Some(supersedes.join(", ")).filter(|ids| !ids.is_empty())),
        (
            "Superseded by",
            found.superseded_by.as_ref().map(|other| format!("{} {}", other.id, other.title)),
        ),
    ];
    let facts =
        ui::table(facts.into_iter().filter_map(|(name, value)| Some([ui::dim(name), value?])));
    let text = secrets::redact(super::without_byline(&found.text));
    let text = text::abridge(&text, LONGEST_TEXT);
    let events = ui::table(found.events.iter().map(event));
    format!("{} {}\n{facts}\n{text}\n\n{events}", ui::code(entry.id), ui::bold(&entry.title))
}

fn event(event: &Event) -> Vec<String> {
    let commit = match &event.commit {
        Some(commit) => vec![
            ui::code(commit.id.short()),
            commit.date.strftime("%Y-%m-%d").to_string(),
            commit.author.clone(),
            text::headline(&commit.subject, 72),
        ],
        None => vec![ui::dim("not committed")],
    };
    std::iter::once(event.what.join(", ")).chain(commit).collect()
}
