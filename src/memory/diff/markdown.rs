//! A diff for a pull request. All that an entry says goes in code, where it cannot mention a
//! person, close an issue or hide the lines after it.

use super::{Change, Detail, TeamDiff};
use crate::{secrets, text};

/// With this much written, the rest is only counted. A GitHub comment holds 65,536 characters.
const LONGEST: usize = 40_000;
const LONGEST_TEXT: usize = 1_200;
const MOST_ARCHIVED: usize = 10;

impl TeamDiff {
    pub fn markdown(&self) -> String {
        let mut page = String::from("## What the team learned\n");
        if self.is_empty() {
            return page + "\nNothing in its memory or its instructions changed.\n";
        }
        if !self.files.is_empty() {
            let item = |file: &super::FileChange| {
                format!("- {} {}\n{}", span(&file.path), file.change, block("diff", &file.text))
            };
            // Pins come next, and must not be crowded out.
            section(&mut page, "Instructions", self.files.iter().map(item), LONGEST / 2);
        }
        for (name, changes, detail) in self.sections() {
            let room = if name == "Archived" {
                LONGEST.min(page.len() + MOST_ARCHIVED * 100)
            } else {
                LONGEST
            };
            section(&mut page, name, changes.iter().map(|change| item(change, detail)), room);
        }
        secrets::redact(&text::printable(&page)).into_owned()
    }
}

fn section(
    page: &mut String,
    name: &str,
    mut items: impl ExactSizeIterator<Item = String>,
    room: usize,
) {
    page.push_str(&format!("\n### {name} ({})\n\n", items.len()));
    while page.len() < room
        && let Some(item) = items.next()
    {
        page.push_str(&item);
    }
    if items.len() > 0 {
        page.push_str(&format!("- and {} more; `squad diff` lists them\n", items.len()));
    }
}

fn item(change: &Change, detail: Detail) -> String {
    let entry = &change.entry;
    let kind = entry
        .member
        .as_ref()
        .map_or("decision".to_owned(), |member| format!("learning of {}", span(member.as_str())));
    let successor =
        change.superseded_by.map(|id| format!(", superseded by `{id}`")).unwrap_or_default();
    let text = match detail {
        Detail::Text if change.text != entry.title => block("text", &change.text),
        Detail::Lines => block("diff", &change.text),
        Detail::Title | Detail::Text => String::new(),
    };
    format!("- {} ({kind}, `{}`{successor})\n{text}", span(&entry.title), entry.id)
}

fn span(text: &str) -> String {
    format!("`{}`", text::headline(text, 200).replace('`', "'"))
}

/// A code block within a list item.
fn block(language: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    // A secret that is cut in two would no longer be found.
    let clean = secrets::redact(&text::printable(text)).into_owned();
    let fenced = text::fenced(language, &text::abridge(&clean, LONGEST_TEXT));
    fenced.lines().map(|line| format!("  {line}\n")).collect()
}
