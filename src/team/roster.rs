//! Reads `team.md` in all the shapes that people and models have given it.
//!
//! A member is a row of a table with a name and a role. A file with no such table stands for
//! the folders under `agents/` that hold a charter.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::markdown::{self, Document, Row, Table, has_word, words};
use super::{Member, MemberKind, ROSTER, RoleKind, legibility, name_key};
use crate::store::Store;
use crate::{Error, Result, text};

const MAX_MEMBERS: usize = 1000;
pub(super) const BUILT_INS: [&str; 3] = ["scribe", "ralph", "copilot"];
pub(super) const SHAPE: &str =
    "members are rows of a table with the columns Name and Role, under `## Members`";
const INACTIVE: &str = "inactive dormant retired alumni paused disabled removed archived";

/// A table that lists members, and the places of its columns.
pub(super) struct MemberTable<'a> {
    pub table: &'a Table,
    pub name: usize,
    pub role: usize,
    pub charter: Option<usize>,
    pub status: Option<usize>,
    /// Whether its heading calls it the roster.
    is_titled: bool,
}

/// The member tables of a roster, the main one first.
pub(super) fn tables<'a>(document: &'a Document) -> Vec<MemberTable<'a>> {
    let mut tables: Vec<_> = document.tables.iter().filter_map(MemberTable::of).collect();
    tables.sort_by_key(|found| (!found.is_for_agents(), !found.is_titled));
    tables
}

impl<'a> MemberTable<'a> {
    /// False for the tables in which Squad lists people and `@copilot`.
    pub fn is_for_agents(&self) -> bool {
        !has_word(&self.table.heading, "human humans coding")
    }

    fn of(table: &'a Table) -> Option<Self> {
        if has_word(&table.heading, "coordinator former alumni retired")
            && !has_word(&table.heading, "roster")
        {
            return None;
        }
        let is_titled =
            has_word(&table.heading, "members member roster team agents squad crew cast");
        let name = table.column(&["name", "member", "agent"]);
        let role = table.column(&["role"]);
        // Under `## Members`, a translated header still starts with the name and the role.
        let by_place =
            (words(&table.heading) == "members" && table.header.cells.len() > 2).then_some((0, 1));
        let (name, role) =
            name.zip(role).or(by_place.filter(|_| table.rows.iter().any(names_a_charter)))?;
        Some(Self {
            table,
            name,
            role,
            charter: table.column(&["charter"]),
            status: table.column(&["status"]),
            is_titled,
        })
    }
}

fn names_a_charter(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.text.contains("charter"))
}

pub(super) fn has_table(text: &str) -> bool {
    !tables(&Document::parse(text)).is_empty()
}

pub(super) fn members(store: &Store, text: &str) -> Result<Vec<Member>> {
    legibility::check(store, ROSTER, text)?;
    let document = Document::parse(text);
    let folders = Folders::list(store)?;
    if tables(&document).is_empty() {
        return folders.with_charters(store);
    }
    let mut seen = HashSet::new();
    let members = rows(store, &document, &folders)?.into_iter().map(|(member, _)| member);
    Ok(members.filter(|member| seen.insert(member.id.clone())).collect())
}

/// Every row that names a member, with its place in the file.
pub(super) fn rows(
    store: &Store,
    document: &Document,
    folders: &Folders,
) -> Result<Vec<(Member, Range<usize>)>> {
    let mut found = Vec::new();
    for (index, table) in tables(document).iter().enumerate() {
        for row in &table.table.rows {
            let fault = |error: Error| {
                Error::at(store.label(ROSTER), row.line, error).hint("correct that row")
            };
            let Some(member) = member(document, table, row, folders).map_err(fault)? else {
                continue;
            };
            // Other tables have names and roles too, such as a product's personas.
            let belongs = index == 0 || table.is_titled || member.kind != MemberKind::Agent;
            if belongs || folders.find(&member.folder_name).is_some() {
                found.push((member, row.span.clone()));
            }
            if found.len() > MAX_MEMBERS {
                return Err(fault(too_many()));
            }
        }
    }
    Ok(found)
}

fn too_many() -> Error {
    Error::new(format!("a team has at most {MAX_MEMBERS} members"))
}

fn member(
    document: &Document,
    table: &MemberTable,
    row: &Row,
    folders: &Folders,
) -> Result<Option<Member>> {
    let written = row.text(table.name);
    let name = bare(written);
    let role = bare(row.text(table.role));
    let is_header = [table.name, table.role]
        .into_iter()
        .all(|column| row.text(column).eq_ignore_ascii_case(table.table.header.text(column)));
    let is_coordinator = name.eq_ignore_ascii_case("squad") && has_word(&role, "coordinator");
    if !name.contains(char::is_alphanumeric)
        || written.starts_with('{')
        || is_header
        || is_coordinator
    {
        return Ok(None);
    }
    let linked = || {
        row.cells.iter().find_map(|cell| {
            document.source(cell).split("agents/").nth(1)?.split(['/', '`', ')']).next()
        })
    };
    let on_disk = folders.find(&name).or_else(|| folders.find(linked()?));
    let status = table.status.map_or("", |column| row.text(column));
    let is_human = has_word(&table.table.heading, "human humans")
        || row.cells.iter().any(|cell| cell.text.contains('👤'))
        || has_word(status, "human")
        || (on_disk.is_none() && has_word(&role, "human") && !has_word(&role, "factors"));
    // "Ada the Owl" lives in `ada/`.
    let on_disk = on_disk.or_else(|| folders.find(name.split(' ').next().filter(|_| !is_human)?));
    let folder = on_disk.map_or_else(|| text::slug(&name, 64), str::to_owned);
    let mut member = new_member(if folder.is_empty() { name.clone() } else { folder }, name, role)?;
    if is_human {
        member.kind = MemberKind::Human;
        member.emoji = "👤".to_owned();
    } else if let Some(emoji) = [row.text(table.role), written].into_iter().find_map(leading_emoji)
    {
        member.emoji = emoji.to_owned();
    }
    member.active =
        !(has_word(status, INACTIVE) || status.contains('💤') || written.starts_with("~~"));
    Ok(Some(member))
}

fn new_member(folder_name: String, name: String, role: String) -> Result<Member> {
    let is_built_in =
        [&folder_name, &name].iter().any(|name| BUILT_INS.contains(&name.to_lowercase().as_str()));
    let role_kind = if is_built_in { RoleKind::Other } else { RoleKind::of(&role) };
    Ok(Member {
        id: folder_name.parse()?,
        kind: if is_built_in { MemberKind::System } else { MemberKind::Agent },
        emoji: role_kind.emoji().to_owned(),
        active: true,
        name,
        role,
        role_kind,
        folder_name,
    })
}

/// A name or role without the emoji and marks around it.
fn bare(cell: &str) -> String {
    let cell = text::headline(cell, 120);
    let start = cell.trim_start_matches(|c: char| !c.is_alphanumeric() && !"(.".contains(c));
    start.trim_end_matches(|c: char| !c.is_alphanumeric() && !").+#".contains(c)).to_owned()
}

fn leading_emoji(cell: &str) -> Option<&str> {
    let first = cell.split_whitespace().next()?;
    let is_symbol = |c: char| c >= '\u{2190}' && !c.is_alphanumeric() || c == '\u{200d}';
    (first.len() <= 32 && first.chars().all(is_symbol)).then_some(first)
}

/// The folders under `agents/`, found by any spelling of their names.
pub(super) struct Folders {
    names: Vec<String>,
    by_key: HashMap<String, usize>,
}

impl Folders {
    pub fn list(store: &Store) -> Result<Self> {
        let items = store.list("agents")?;
        let folders = items.iter().filter(|item| item.is_dir && !item.name().starts_with('_'));
        let names: Vec<String> = folders.map(|item| item.name().to_owned()).collect();
        let by_key = names.iter().enumerate().map(|(at, name)| (name_key(name), at)).collect();
        Ok(Self { names, by_key })
    }

    fn find(&self, name: &str) -> Option<&str> {
        let exact = self.names.binary_search(&name.to_lowercase()).ok();
        Some(&self.names[exact.or_else(|| self.by_key.get(&name_key(name)).copied())?])
    }

    fn with_charters(&self, store: &Store) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for folder in &self.names {
            if let Some(charter) = store.read(&format!("agents/{folder}/charter.md"))? {
                let (name, role) = identity(&charter);
                members.push(new_member(
                    folder.clone(),
                    name.unwrap_or_else(|| folder.clone()),
                    role.unwrap_or_default(),
                )?);
            }
            if members.len() > MAX_MEMBERS {
                return Err(too_many().during(store.label("agents/")));
            }
        }
        Ok(members)
    }
}

/// The name and role in the last row that lists a member.
pub(super) fn last_row(text: &str) -> Option<(String, String)> {
    let document = Document::parse(text);
    let found = document.tables.iter().rev().find_map(MemberTable::of)?;
    let row = found.table.rows.last()?;
    Some((bare(row.text(found.name)), bare(row.text(found.role))))
}

/// The name and role that a charter gives, in its fields or as `# Name — Role`.
pub(super) fn identity(charter: &str) -> (Option<String>, Option<String>) {
    let document = Document::parse(charter);
    let title = document.headings.first().map_or("", |heading| &heading.title);
    let (name, role) = ["—", "–", " - "].iter().find_map(|dash| title.split_once(dash)).unzip();
    let pick = |field, titled: Option<&str>| {
        markdown::field(charter, field).as_deref().or(titled).map(bare)
    };
    (pick("Name", name), pick("Role", role))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use MemberKind::*;

    fn read(roster: &str, charters: &[(&str, &str)]) -> Vec<Member> {
        let (_folder, store) = Store::sample(charters);
        members(&store, roster).unwrap()
    }

    fn ids(members: &[Member]) -> Vec<(&str, MemberKind)> {
        members.iter().map(|member| (member.id.as_str(), member.kind)).collect()
    }

    #[test]
    fn people_and_built_ins_are_told_from_agents_and_other_tables_are_passed_over() {
        let roster = "## Coordinator\n| Name | Role |\n|-|-|\n| Squad | Coordinator |\n\n\
            ## Members\n| Role | Name | Status |\n|-|-|-|\n| UX / Human Factors | **Wren** | ✅ |\n\
            | Owner | Pat Doe | 👤 Human |\n| Logger | Scribe | |\n| {Role} | {Name} | |\n\n\
            ## Personas\n| Name | Role |\n|-|-|\n| Shopper | Buys |\n\n\
            ## Coding Agent\n| Name | Role |\n|-|-|\n| @copilot | Coding Agent |\n";
        let expected =
            [("wren", Agent), ("pat-doe", Human), ("scribe", System), ("copilot", System)];
        assert_eq!(ids(&read(roster, &[])), expected);
    }

    #[test]
    fn a_folder_is_found_by_spelling_by_link_or_by_first_name() {
        let roster = "| Name | Role | Charter |\n|-|-|-|\n| Zoë | 🔧 API Dev | — |\n| Ada the Owl | QA | |\n\
            | Checker | QA | [charter](.squad/agents/Facts/charter.md) |\n";
        let folders = ["agents/zoe/charter.md", "agents/ada/charter.md", "agents/Facts/charter.md"];
        let members = read(roster, &folders.map(|path| (path, "")));
        assert_eq!(ids(&members), [("zoe", Agent), ("ada", Agent), ("facts", Agent)]);
        assert_eq!((members[0].role.as_str(), members[0].emoji.as_str()), ("API Dev", "🔧"));
        assert_eq!(members[2].folder(), "agents/Facts");
    }

    #[test]
    fn marks_alone_are_no_name() {
        assert!(read("|Name|Role|\n|-|-|\n|(.|Dev|\n", &[]).is_empty());
    }

    #[test]
    fn a_dormant_member_is_listed_and_takes_no_work() {
        let members = read("| Name | Role | Status |\n|-|-|-|\n| Otto | Dev | 💤 Dormant |\n", &[]);
        assert!(!members[0].takes_work());
    }

    #[test]
    fn with_no_table_the_charters_are_the_roster() {
        let charters =
            [("agents/neo/charter.md", "# Neo — Tester\n"), ("agents/_alumni/old/charter.md", "")];
        let members = read("## Checker\n- 역할: 점검\n", &charters);
        assert_eq!(ids(&members), [("neo", Agent)]);
        assert_eq!(members[0].role_kind, RoleKind::Tester);
    }

    #[test]
    fn a_roster_over_the_limit_is_refused() {
        let (_folder, store) = Store::sample(&[]);
        let rows: String = (0..=MAX_MEMBERS).map(|at| format!("| M{at} | Dev |\n")).collect();
        let error = members(&store, &format!("| Name | Role |\n|-|-|\n{rows}")).unwrap_err();
        assert!(error.to_string().ends_with("at most 1000 members"), "{error}");
    }

    proptest! {
        #[test]
        fn no_row_yields_a_folder_outside_agents(cells in "[a|./\\\\ é👤`)@~]{0,24}(agents/)?[a./]{0,6}") {
            let (_folder, store) = Store::sample(&[]);
            for member in members(&store, &format!("| Name | Role |\n|-|-|\n|{cells}|\n")).unwrap_or_default() {
                prop_assert!(!member.folder_name.contains(['/', '\\']) && !member.folder_name.starts_with('.'));
            }
        }
    }
}
