//! Retires members and brings them back. Their files and routes wait under `agents/_alumni/`.

use serde::Serialize;

use super::markdown::{self, Document, Row, Table, has_word};
use super::{Member, ROSTER, ROUTING, Recruit, Team, name_key, preset, roster};
use crate::store::Store;
use crate::store::transaction::Transaction;
use crate::{Error, Result, config, text};

const ALUMNI: &str = "agents/_alumni";
const REGISTRY: &str = "casting/registry.json";
/// In a retired member's folder: the rows that were cut from the roster, and from `routing.md`.
const ROSTER_ROWS: &str = "rows.md";
const ROUTES: &str = "routes.md";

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
        let team = Team::within(change)?;
        // A role is too loose a way to say who should go.
        let member = team.named(name).ok_or_else(|| team.unknown(name))?.clone();
        if matches!(member.id.as_str(), "scribe" | "ralph") {
            return Err(Error::new(format!("{} is built in, and cannot retire", member.name)));
        }
        if team.agents().all(|agent| agent.id == member.id) {
            return Err(Error::new(format!("{} is the team's last agent", member.name))
                .hint("add another first, with `squad member add`"));
        }
        let folder = vacant_alumni_folder(store, &member)?;
        if store.path(&member.folder())?.is_dir() {
            change.rename(&member.folder(), &folder)?;
        }
        cut_routes(change, &team, &member, &folder)?;
        cut_roster_rows(change, &member, &folder)?;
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

fn cut_roster_rows(change: &mut Transaction, member: &Member, folder: &str) -> Result<()> {
    let (store, roster) = (change.store(), change.read(ROSTER)?.unwrap_or_default());
    let listed = roster::rows(store, &Document::parse(&roster), &roster::Folders::list(store)?)?;
    let is_theirs =
        |row: &Row| listed.iter().any(|(listed, span)| listed.id == member.id && *span == row.span);
    move_rows(change, ROSTER, &format!("{folder}/{ROSTER_ROWS}"), is_theirs)
}

/// Cuts the routing rows that name nobody else.
fn cut_routes(change: &mut Transaction, team: &Team, member: &Member, folder: &str) -> Result<()> {
    let name = name_key(&member.name);
    let is_backup = |other: &Member| other.takes_work() && other.id != member.id;
    let is_only_theirs = |row: &Row| {
        name_key(row.text(1)) == name && !team.named(row.text(2)).is_some_and(is_backup)
    };
    move_rows(change, ROUTING, &format!("{folder}/{ROUTES}"), is_only_theirs)
}

/// Moves the `chosen` rows of one file to the end of another, under their headers.
fn move_rows(
    change: &mut Transaction,
    from: &str,
    to: &str,
    chosen: impl Fn(&Row) -> bool,
) -> Result<()> {
    let text = change.read(from)?.unwrap_or_default();
    let (mut kept, mut cuts) = (change.read(to)?.unwrap_or_default(), Vec::new());
    for table in &Document::parse(&text).tables {
        let rows: Vec<&Row> = table.rows.iter().filter(|row| chosen(row)).collect();
        if !rows.is_empty() {
            kept += &format!("{}{}\n", header(table), lines(&text, rows.iter().copied()));
            cuts.extend(rows.iter().map(|row| (row.span.clone(), "")));
        }
    }
    if cuts.is_empty() {
        return Ok(());
    }
    change.write_moved(to, &kept)?;
    text::join_overlaps(&mut cuts);
    change.write_moved(from, &text::spliced(&text, cuts))
}

/// Brings back the files of the retired member whose name `recruit` has, if there is one.
/// Returns whether routing rows came back with them.
pub(super) fn recall(change: &mut Transaction, recruit: &Recruit) -> Result<bool> {
    let store = change.store();
    let Some(folder) = retired_folder(store, &recruit.name)? else { return Ok(false) };
    let home = format!("agents/{}", recruit.folder_name());
    if store.path(&home)?.exists() {
        return Ok(false);
    }
    change.rename(&folder, &home)?;
    set_registry_status(change, &recruit.name, "active")?;
    let record = format!("{home}/{ROUTES}");
    let kept = change.read(&record)?.unwrap_or_default();
    let tables = Document::parse(&kept).tables;
    if tables.is_empty() {
        return Ok(false);
    }
    let mut routing = change.read(ROUTING)?.unwrap_or_default();
    for table in &tables {
        let (rows, header) = (lines(&kept, &table.rows), header(table));
        let present = Document::parse(&routing).tables;
        routing = match present.iter().find(|present| self::header(present) == header) {
            Some(present) => markdown::insert(&routing, present.span.end, &rows),
            None => markdown::insert(&routing, routing.len(), &format!("\n{header}{rows}")),
        };
    }
    change.write_moved(ROUTING, &routing)?;
    change.remove(&record)?;
    Ok(true)
}

/// The folder under `_alumni/` for a name, however it is spelt on disk.
fn retired_folder(store: &Store, name: &str) -> Result<Option<String>> {
    let key = name_key(name);
    let mut folders = store.list(ALUMNI)?.into_iter().filter(|item| item.is_dir);
    Ok(folders.find(|item| !key.is_empty() && name_key(item.name()) == key).map(|item| item.path))
}

/// What tells a table from the others: its heading and its columns.
fn header(table: &Table) -> String {
    let cells: Vec<&str> = table.header.cells.iter().map(|cell| cell.text.as_str()).collect();
    let heading = format!("## {}", table.heading);
    format!(
        "{}\n\n{}\n|{}\n",
        heading.trim_end(),
        markdown::row(&cells),
        "---|".repeat(cells.len())
    )
}

fn lines<'a>(text: &str, rows: impl IntoIterator<Item = &'a Row>) -> String {
    rows.into_iter().map(|row| format!("{}\n", text[row.span.clone()].trim_end())).collect()
}

/// Keeps Squad's casting registry true, where the team has one that lists this name.
fn set_registry_status(change: &mut Transaction, name: &str, status: &str) -> Result<()> {
    let text = change.read(REGISTRY)?.unwrap_or_default();
    // It is Squad's file, and for Squad to say that it is damaged.
    let Ok(mut registry) = config::Document::parse(&text, REGISTRY) else { return Ok(()) };
    let mut agents = registry.get("agents").and_then(|all| all.as_object()).into_iter().flatten();
    let listed = agents
        .find(|(_, agent)| agent["persistent_name"].as_str().map(name_key) == Some(name_key(name)));
    let Some(key) = listed.map(|(key, _)| key.clone()) else { return Ok(()) };
    registry.set_at(&["agents", &key, "status"], Some(status.into()))?;
    change.write_moved(REGISTRY, &registry.to_string())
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

/// The retired member of this name, as its last roster row has it. Squad keeps no row, and there
/// the charter says.
pub fn alumnus(store: &Store, name: &str) -> Result<Option<Recruit>> {
    let Some(folder) = retired_folder(store, name)? else { return Ok(None) };
    let read = |file: &str| store.read(&format!("{folder}/{file}")).map(Option::unwrap_or_default);
    let (written, role) = match roster::last_row(&read(ROSTER_ROWS)?) {
        Some((name, role)) => (Some(name), Some(role)),
        None => roster::identity(&read("charter.md")?),
    };
    let written = written.filter(|written| name_key(written) == name_key(name));
    Ok(role.map(|role| Recruit::new(written.as_deref().unwrap_or(name), role)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::team::add_member;

    const TEAM: &str = "| Role | Name | Badge |\r\n|-|-|-|\r\n| Lead | Ada | x |\r\n| Dev | Otto | y |\r\n| Logger | Scribe | |\r\n";
    const RULES: &str = "| Work Type | Route To | Examples |\r\n|-|-|-|\r\n| Both | Otto + Ada | b |\r\n| API | Otto 🔧 | a |\r\n\r\n\
        ## Paths\r\n\r\n| Module | Primary |\r\n|-|-|\r\n| `src/pay/` | Otto |\r\n";
    const CAST: &str = "{\r\n\t\"agents\": {\"a.b\": {\"persistent_name\": \"Otto\", \"status\": \"active\"}}\r\n}";

    #[test]
    fn a_retired_member_loses_nothing_and_returns_with_it_all() {
        let (_folder, store) = Store::sample(&[
            (ROSTER, TEAM),
            (ROUTING, RULES),
            (REGISTRY, CAST),
            ("agents/Otto/history.md", "learnt"),
        ]);
        let read = |path: &str| store.read(path).unwrap().unwrap();
        assert_eq!(retire(&store, "otto").unwrap().mentions, [".squad/routing.md:3"]);
        assert_eq!(read(ROSTER), TEAM.replace("| Dev | Otto | y |\r\n", ""));
        assert_eq!(read(REGISTRY), CAST.replace("active", "retired"));
        assert!(read("agents/_alumni/Otto/rows.md").contains("| Dev | Otto | y |"));
        assert!(!read(ROUTING).contains("src/pay/"));

        assert_eq!(alumnus(&store, "otto").unwrap(), Some(Recruit::new("Otto", "Dev")));
        add_member(&store, Recruit::new("Otto", "backend")).unwrap();
        assert_eq!([read(ROUTING), read(REGISTRY)], [RULES, CAST]);
        assert_eq!(read("agents/otto/history.md"), "learnt");
        assert_eq!(store.read("agents/otto/routes.md").unwrap(), None);
    }

    #[test]
    fn the_last_agent_and_the_built_ins_stay() {
        let (_folder, store, _) = Team::sample(&[("Ada", "Lead"), ("Scribe", "Logger")], &[]);
        assert!(retire(&store, "ada").unwrap_err().to_string().contains("last agent"));
        assert!(retire(&store, "scribe").unwrap_err().to_string().contains("built in"));
    }
}
