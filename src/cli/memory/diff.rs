use super::Labelled;
use crate::cli::{Context, Exit, ui};
use crate::memory::diff::{self, Change, Detail, TeamDiff};
use crate::store::Store;
use crate::{Result, text};

/// Of one entry or file. `--json` has them all.
const MOST_LINES: usize = 12;

/// Show what the team learned: pins and changed instructions first, then entry by entry
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad diff\n  squad diff origin/main --markdown")]
pub struct Args {
    /// Compare with where the history parted from this commit [default: the default branch, or HEAD on it]
    base: Option<String>,
    /// The commit to look at [default: the working tree]
    head: Option<String>,
    /// Print Markdown for a pull request
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let workspace = super::with_team(cx)?;
    let base = args.base.map_or_else(|| diff::default_base(workspace), Ok)?;
    let diff = diff::between(workspace, &base, args.head.as_deref())?;
    cx.answer(&Labelled(&workspace.store, &diff), || match args.markdown {
        true => diff.markdown(),
        false if diff.is_empty() => format!("The team has learned nothing new since {base}."),
        false => describe(&workspace.store, &diff),
    })
}

fn describe(store: &Store, diff: &TeamDiff) -> String {
    let mut sections = Vec::new();
    let heading = |name: &str, length: usize| format!("{} ({length})\n", ui::bold(name));
    if !diff.files.is_empty() {
        let files = diff.files.iter().map(|file| {
            format!(
                "  {} {}\n{}",
                store.label(&file.path),
                file.change,
                excerpt(&file.text, Detail::Lines)
            )
        });
        sections.push(heading("Instructions", diff.files.len()) + &files.collect::<String>());
    }
    for (name, changes, detail) in diff.sections() {
        sections.push(
            heading(name, changes.len())
                + &changes.iter().map(|change| item(change, detail)).collect::<String>(),
        );
    }
    sections.join("\n")
}

fn item(Change { entry, text, superseded_by }: &Change, detail: Detail) -> String {
    let mut about = entry
        .member
        .as_ref()
        .map_or("decision".to_owned(), |member| format!("learning of {member}"));
    about.extend(entry.author.as_ref().map(|author| format!(" by {author}")));
    about.extend(superseded_by.map(|id| format!(", superseded by {id}")));
    let shown = match detail {
        Detail::Lines => text,
        Detail::Text if *text != entry.title => super::without_byline(text),
        Detail::Text | Detail::Title => "",
    };
    format!(
        "  {} {} {}\n{}",
        ui::code(entry.id),
        entry.title,
        ui::dim(format!("({about})")),
        excerpt(shown, detail)
    )
}

fn excerpt(text: &str, detail: Detail) -> String {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let paint = |line: &&str| match detail {
        Detail::Lines if line.starts_with('+') => ui::good(line),
        Detail::Lines => ui::caution(line),
        Detail::Text | Detail::Title => ui::dim(line),
    };
    let rest = (lines.len() > MOST_LINES)
        .then(|| ui::dim(format!("… {}", text::count(lines.len() - MOST_LINES, "more line"))));
    lines
        .iter()
        .take(MOST_LINES)
        .map(paint)
        .chain(rest)
        .map(|line| format!("      {line}\n"))
        .collect()
}
