//! Any text as Markdown with tables, and as `team.md`.
#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use squad::Workspace;
use squad::team::markdown::Document;
use squad::team::{ROSTER, Team};
use squad_fuzz::{accepted, either_line_end, project, write};

static PROJECT: LazyLock<Workspace> = LazyLock::new(|| project("roster"));

libfuzzer_sys::fuzz_target!(|text: &str| {
    either_line_end(text, tables);
    let members = either_line_end(text, |text| {
        write(&PROJECT.store.dir().join(ROSTER), text);
        accepted(Team::read(&PROJECT.store), text).map(|team| team.members)
    });
    let mut ids = HashSet::new();
    for member in members.iter().flatten() {
        assert!(ids.insert(&member.id), "two members are {}", member.id);
        assert!(!member.name.contains(char::is_control), "a name is one plain line");
        let folder = member.folder();
        assert!(folder.split(['/', '\\']).count() == 2 && !folder.ends_with('.'), "{folder:?}");
    }
});

/// Each row's line and cells. An edit replaces a row's bytes, so they must be that row's alone.
fn tables(text: &str) -> Vec<(usize, Vec<String>)> {
    let document = Document::parse(text);
    let rows =
        document.tables.iter().flat_map(|table| [&table.header].into_iter().chain(&table.rows));
    let rows = rows.map(|row| {
        assert_eq!(text[row.span.clone()].lines().count(), 1, "a row is one line");
        assert_eq!(text[..row.span.start].matches('\n').count() + 1, row.line);
        for cell in &row.cells {
            let is_inside = row.span.start <= cell.span.start && cell.span.end <= row.span.end;
            assert!(is_inside && text.get(cell.span.clone()).is_some(), "a cell is in its row");
        }
        (row.line, row.cells.iter().map(|cell| cell.text.clone()).collect())
    });
    rows.collect()
}
