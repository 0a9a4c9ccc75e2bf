//! Adds and retires members. Only their own rows change in `team.md` and `routing.md`.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;

use super::markdown::{self, Document, Row, Table, has_word};
use super::recruit::{MEMBERS_HEADER, PATHS_HEADER, WORK_HEADER};
use super::{Member, ROSTER, ROUTING, Recruit, RoleKind, Team, cast, name_key, preset, roster};
use crate::store::Store;
use crate::store::transaction::Transaction;
use crate::{Error, Result, text};

const ALUMNI: &str = "agents/_alumni";
const REGISTRY: &str = "casting/registry.json";

/// Adds a member, with a charter, a history and routing rows. Files that are there already
/// stay, and a retired member of that name returns with both.
pub fn add_member(store: &Store, recruit: Recruit) -> Result<Member> {
    let has_own_phrases = !recruit.keywords.is_empty();
    let mut recruit = recruit.completed()?;
    super::state::require_roster(store)?;
    store.transact(|change| {
        let team = current(change)?;
        if let Some(member) = team.named(&recruit.name) {
            return Err(Error::new(format!(
                "{} is on the team already, as {}",
                member.name, member.role
            ))
            .hint("give the new member another name"));
        }
        // A role's stock phrases stay with whoever has that role already.
        if !has_own_phrases && team.with_role(RoleKind::of(&recruit.role)).next().is_some() {
            recruit.keywords.clear();
        }
        enlist(change, &recruit)
    })?;
    Team::read(store)?.member(&recruit.name).cloned()
}

/// The retired member of this name, with the name and role that its charter gives.
pub fn alumnus(store: &Store, name: &str) -> Result<Option<Recruit>> {
    let folder = text::slug(name, 64);
    if folder.is_empty() {
        return Ok(None);
    }
    let charter = store.read(&format!("{ALUMNI}/{folder}/charter.md"))?.unwrap_or_default();
    let (written, role) = roster::identity(&charter);
    let written = written.filter(|written| text::slug(written, 64) == folder);
    Ok(role.map(|role| Recruit::new(written.as_deref().unwrap_or(name), role)))
}

/// Adds those of a preset's recruits whose place the team has not filled, and returns their names.
pub fn add_missing(store: &Store, recruits: &[Recruit]) -> Result<Vec<String>> {
    store.transact(|change| {
        let team = current(change)?;
        // "Tester" is only a role's name, and a team with its own tester needs no second.
        let is_filled = |name: &str| match RoleKind::named(name) {
            _ if team.named(name).is_some() => true,
            Some(RoleKind::Fullstack) => team.for_role(RoleKind::Fullstack).is_some(),
            kind => kind.is_some_and(|kind| team.with_role(kind).next().is_some()),
        };
        let missing = recruits.iter().filter(|recruit| !is_filled(&recruit.name));
        missing.map(|recruit| enlist(change, recruit).map(|()| recruit.name.clone())).collect()
    })
}

fn current(change: &Transaction) -> Result<Team> {
    Ok(Team {
        members: roster::members(change.store(), &change.read(ROSTER)?.unwrap_or_default())?,
    })
}

fn enlist(change: &mut Transaction, recruit: &Recruit) -> Result<()> {
    let store = change.store().clone();
    let folder = recruit.folder_name();
    let with_row = with_roster_row(&store, &change.read(ROSTER)?.unwrap_or_default(), recruit)?;
    let (home, retired) = (format!("agents/{folder}"), format!("{ALUMNI}/{folder}"));
    if store.path(&retired)?.is_dir() && !store.path(&home)?.exists() {
        change.rename(&retired, &home)?;
        set_registry_status(change, &recruit.name, "active")?;
    }
    for (path, text) in recruit.files() {
        if change.read(&path)?.is_none() {
            change.write(&path, &text)?;
        }
    }
    let routing = change.read(ROUTING)?.unwrap_or_else(|| "# Routing\n".to_owned());
    let mut routing = with_routing_row(
        &routing,
        WORK_HEADER,
        &recruit.work_row(),
        ["work type", "agent route", "examples keywords"],
    );
    for row in recruit.path_rows() {
        routing =
            with_routing_row(&routing, PATHS_HEADER, &row, ["module path", "primary", "secondary"]);
    }
    change.write(ROUTING, &routing)?;
    change.write(ROSTER, &with_row)
}

fn with_roster_row(store: &Store, text: &str, recruit: &Recruit) -> Result<String> {
    let [name, role, charter, status] =
        cast::roster_cells(store, &recruit.name, &recruit.role, &recruit.folder_name());
    let document = Document::parse(text);
    let Some(found) = roster::tables(&document).into_iter().next() else {
        // Until now the folders were the roster, so the new table has to list them too.
        let known = roster::members(store, text)?.into_iter();
        let known = known.map(|member| {
            cast::roster_cells(store, &member.name, &member.role, &member.folder_name)
        });
        let rows: String = known
            .chain([[name, role, charter, status]])
            .map(|cells| markdown::row(&cells) + "\n")
            .collect();
        return Ok(markdown::insert(text, text.len(), &format!("\n{MEMBERS_HEADER}{rows}")));
    };
    let mut cells = vec!["—".to_owned(); found.table.header.cells.len()];
    for (column, value) in [
        (found.charter, charter),
        (found.status, status),
        (Some(found.role), role),
        (Some(found.name), name),
    ] {
        if let Some(column) = column {
            cells[column] = value;
        }
    }
    Ok(markdown::insert(text, found.table.span.end, &markdown::row(&cells)))
}

/// Appends `row` to the last table whose three columns have these words, or starts such a table.
fn with_routing_row(text: &str, header: &str, row: &str, columns: [&str; 3]) -> String {
    let fits = |table: &&Table| {
        let cells = &table.header.cells;
        cells.len() == 3
            && cells.iter().zip(columns).all(|(cell, words)| has_word(&cell.text, words))
    };
    match Document::parse(text).tables.iter().rfind(fits) {
        Some(table) => markdown::insert(text, table.span.end, row),
        None => markdown::insert(text, text.len(), &format!("\n{header}{row}")),
    }
}

#[derive(Debug, Serialize)]
pub struct Retirement {
    pub member: Member,
    /// Where the member's charter, history and removed rows are now.
    pub folder: String,
    /// Lines that still name the member and need a person's decision, as `file:line`.
    pub mentions: Vec<String>,
}

/// Takes a member off the roster and moves the member's folder to `_alumni/`.
pub fn retire(store: &Store, name: &str) -> Result<Retirement> {
    super::state::require_roster(store)?;
    let (member, folder) = store.transact(|change| {
        let team = current(change)?;
        // A role is too loose a way to say who should go.
        let member = team.named(name).ok_or_else(|| team.unknown(name))?.clone();
        if team.agents().all(|agent| agent.id == member.id) {
            return Err(Error::new(format!("{} is the team's last agent", member.name))
                .hint("add another first, with `squad member add`"));
        }
        let folder = vacant_alumni_folder(store, &member)?;
        if store.path(&member.folder())?.is_dir() {
            change.rename(&member.folder(), &folder)?;
        }
        remove_rows(change, &member, &folder)?;
        set_registry_status(change, &member.name, "retired")?;
        Ok((member, folder))
    })?;
    Ok(Retirement { mentions: mentions(store, &member)?, folder: store.label(&folder), member })
}

fn vacant_alumni_folder(store: &Store, member: &Member) -> Result<String> {
    let mut folder = format!("{ALUMNI}/{}", member.folder_name);
    for number in 2.. {
        if !store.path(&folder)?.exists() {
            break;
        }
        folder = format!("{ALUMNI}/{}-{number}", member.folder_name);
    }
    Ok(folder)
}

/// Cuts the member's roster row and the routing rows that name nobody else, and keeps a copy.
fn remove_rows(change: &mut Transaction, member: &Member, folder: &str) -> Result<()> {
    let team = current(change)?;
    let roster = change.read(ROSTER)?.unwrap_or_default();
    let listed = roster::rows(
        change.store(),
        &Document::parse(&roster),
        &roster::Folders::list(change.store())?,
    )?;
    let roster_rows =
        listed.into_iter().filter(|(listed, _)| listed.id == member.id).map(|(_, span)| span);

    let routing = change.read(ROUTING)?.unwrap_or_default();
    let document = Document::parse(&routing);
    let is_only_theirs = |row: &&Row| {
        let has_second = team
            .agents()
            .any(|other| other.id != member.id && name_key(row.text(2)) == name_key(&other.name));
        name_key(row.text(1)) == name_key(&member.name) && !has_second
    };
    let routing_rows = document
        .tables
        .iter()
        .flat_map(|table| &table.rows)
        .filter(is_only_theirs)
        .map(|row| row.span.clone());

    let record = format!("{folder}/rows.md");
    let mut kept = change.read(&record)?.unwrap_or_default();
    let mut edits = Vec::new();
    for (path, text, spans) in [
        (ROSTER, &roster, roster_rows.collect::<Vec<_>>()),
        (ROUTING, &routing, routing_rows.collect()),
    ] {
        if !spans.is_empty() {
            let (rest, cut) = split_out(text, spans);
            kept += &format!(
                "Removed from {path}:\n\n{}\n\n",
                text::fenced("markdown", &text::unix_lines(&cut))
            );
            edits.push((path, rest));
        }
    }
    if !edits.is_empty() {
        change.write_moved(&record, &kept)?;
    }
    edits.iter().try_for_each(|(path, rest)| change.write_moved(path, rest))
}

/// `text` without these spans, and the spans' text.
fn split_out(text: &str, mut spans: Vec<Range<usize>>) -> (String, String) {
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    let (mut rest, mut cut, mut done) = (String::new(), String::new(), 0);
    for span in spans {
        rest += &text[done..span.start];
        done = span.end;
        cut += &text[span];
    }
    (rest + &text[done..], cut)
}

/// Keeps Squad's casting registry true, where the team has one that lists this name.
fn set_registry_status(change: &mut Transaction, name: &str, status: &str) -> Result<()> {
    let Some(mut registry) =
        change.read(REGISTRY)?.and_then(|text| serde_json::from_str::<Value>(&text).ok())
    else {
        return Ok(());
    };
    let entries = registry
        .get_mut("agents")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|agents| agents.values_mut());
    let Some(entry) = entries
        .into_iter()
        .find(|entry| entry["persistent_name"].as_str().map(name_key) == Some(name_key(name)))
    else {
        return Ok(());
    };
    entry["status"] = status.into();
    change.write_moved(REGISTRY, &format!("{registry:#}\n"))
}

fn mentions(store: &Store, member: &Member) -> Result<Vec<String>> {
    let name = format!(" {} ", markdown::words(&member.name));
    let pipelines =
        store.walk(preset::PIPELINES)?.into_iter().map(|item| (item.path, "member agent agents"));
    let mut mentions = Vec::new();
    for (path, keys) in [(ROUTING.to_owned(), ""), ("ceremonies.md".to_owned(), "facilitator")]
        .into_iter()
        .chain(pipelines)
    {
        for (at, line) in store.read(&path)?.unwrap_or_default().lines().enumerate() {
            if format!(" {} ", markdown::words(line)).contains(&name)
                && (keys.is_empty() || has_word(line, keys))
            {
                mentions.push(format!("{}:{}", store.label(&path), at + 1));
            }
        }
    }
    Ok(mentions)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEAM: &str = "# Crew\r\n\r\n| Role | Name | Badge |\r\n|-|-|-|\r\n| Lead | Ada | x |\r\n| Dev | Otto | y |\r\n\r\nNotes\r\n";
    const RULES: &str = "| Work Type | Route To | Examples |\n|-|-|-|\n| API | Otto 🔧 | a |\n| Both | Otto + Ada | b |\n";

    fn read(store: &Store, path: &str) -> String {
        store.read(path).unwrap().unwrap()
    }

    #[test]
    fn a_new_row_follows_the_tables_columns_and_line_ends() {
        let (_folder, store) = Store::sample(&[(ROSTER, TEAM), (ROUTING, RULES)]);
        add_member(&store, Recruit { keywords: vec!["fuzz".into()], ..Recruit::new("Zoë", "QA") })
            .unwrap();
        assert_eq!(
            read(&store, ROSTER),
            TEAM.replace("y |\r\n", "y |\r\n| Tester | Zoë | — |\r\n")
        );
        assert_eq!(read(&store, ROUTING), format!("{RULES}| Tester | Zoë | fuzz |\n"));
        assert!(add_member(&store, Recruit::new("zoe", "docs")).is_err());
    }

    #[test]
    fn a_retired_member_loses_nothing_and_can_return() {
        let (_folder, store) = Store::sample(&[
            (ROSTER, TEAM),
            (ROUTING, RULES),
            ("agents/otto/history.md", "learnt"),
        ]);
        assert_eq!(retire(&store, "otto").unwrap().mentions, [".squad/routing.md:3"]);
        assert_eq!(read(&store, ROSTER), TEAM.replace("| Dev | Otto | y |\r\n", ""));
        assert!(read(&store, "agents/_alumni/otto/rows.md").contains("| API | Otto 🔧 | a |"));
        assert!(retire(&store, "ada").unwrap_err().to_string().contains("last agent"));

        add_member(&store, Recruit::new("Otto", "backend")).unwrap();
        assert_eq!(read(&store, "agents/otto/history.md"), "learnt");
    }

    #[test]
    fn a_roster_with_no_table_keeps_its_members_when_it_gains_one() {
        let (_folder, store) =
            Store::sample(&[(ROSTER, "# Us"), ("agents/neo/charter.md", "# Neo — Lead")]);
        add_member(&store, Recruit::new("", "tester")).unwrap();
        let names: Vec<String> =
            Team::load(&store).unwrap().members.into_iter().map(|member| member.name).collect();
        assert_eq!(names, ["Neo", "Tester"]);
    }
}
