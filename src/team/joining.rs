//! Adds members. Only their own rows change in `team.md` and `routing.md`.

use super::markdown::{self, Document, Table, has_word};
use super::recruit::{MEMBERS_HEADER, PATHS_HEADER, WORK_HEADER};
use super::{Member, ROSTER, ROUTING, Recruit, RoleKind, Team, alumni, cast, roster};
use crate::store::Store;
use crate::store::transaction::Transaction;
use crate::{Error, Result};

/// Adds a member, with a charter, a history and routing rows. Files that are there already
/// stay, and a retired member of that name returns with all three.
pub fn add_member(store: &Store, recruit: Recruit) -> Result<Member> {
    let has_own_phrases = !recruit.keywords.is_empty();
    let recruit = recruit.completed()?;
    super::state::require_roster(store)?;
    store.transact(|change| {
        let team = Team::within(change)?;
        if let Some(member) = namesake(&team, &recruit) {
            return Err(Error::new(format!(
                "{} is on the team already, as {}",
                member.name, member.role
            ))
            .hint("give the new member another name, as in `squad member add NAME --role ROLE`"));
        }
        let has_routes = alumni::recall(change, &recruit)?;
        // A role's stock phrases stay with whoever has that role already.
        let is_taken = team.with_role(RoleKind::of(&recruit.role)).next().is_some();
        let mut recruit = recruit.clone();
        if !has_own_phrases && (is_taken || has_routes) {
            recruit.keywords.clear();
        }
        enlist(change, &recruit, has_routes)
    })?;
    Team::read(store)?.member(&recruit.name).cloned()
}

/// Adds those of a preset's recruits whose place the team has not filled, and returns their names.
pub(super) fn add_missing(store: &Store, recruits: &[Recruit]) -> Result<Vec<String>> {
    store.transact(|change| {
        let team = Team::within(change)?;
        // "Tester" is only a role's name, and a team with its own tester needs no second.
        let is_filled = |recruit: &Recruit| match RoleKind::named(&recruit.name) {
            _ if namesake(&team, recruit).is_some() => true,
            Some(RoleKind::Fullstack) => team.for_role(RoleKind::Fullstack).is_some(),
            kind => kind.is_some_and(|kind| team.with_role(kind).next().is_some()),
        };
        let mut added = Vec::new();
        for mut recruit in recruits.iter().filter(|recruit| !is_filled(recruit)).cloned() {
            let has_routes = alumni::recall(change, &recruit)?;
            if has_routes {
                (recruit.keywords, recruit.paths) = Default::default();
            }
            enlist(change, &recruit, has_routes)?;
            added.push(recruit.name);
        }
        Ok(added)
    })
}

/// The member who has the recruit's name, or its folder, as "Ada the Owl" has `ada/`.
fn namesake<'a>(team: &'a Team, recruit: &Recruit) -> Option<&'a Member> {
    team.named(&recruit.name).or_else(|| team.named(&recruit.folder_name()))
}

fn enlist(change: &mut Transaction, recruit: &Recruit, has_routes: bool) -> Result<()> {
    let roster =
        with_roster_row(change.store(), &change.read(ROSTER)?.unwrap_or_default(), recruit)?;
    for (path, text) in recruit.files() {
        if change.read(&path)?.is_none() {
            change.write(&path, &text)?;
        }
    }
    let mut routing = change.read(ROUTING)?.unwrap_or_else(|| "# Routing\n".to_owned());
    if !has_routes || !recruit.keywords.is_empty() {
        let columns = ["work type", "agent route", "examples keywords"];
        routing = with_routing_row(&routing, WORK_HEADER, &recruit.work_row(), columns);
    }
    for row in recruit.path_rows() {
        routing =
            with_routing_row(&routing, PATHS_HEADER, &row, ["module path", "primary", "secondary"]);
    }
    change.write(ROUTING, &routing)?;
    change.write(ROSTER, &roster)
}

fn with_roster_row(store: &Store, text: &str, recruit: &Recruit) -> Result<String> {
    let [name, role, charter, status] =
        cast::roster_cells(store, &recruit.name, &recruit.role, &recruit.folder_name());
    let document = Document::parse(text);
    let tables = roster::tables(&document);
    let Some(found) = tables.iter().find(|found| found.is_for_agents()) else {
        // With no table at all the folders were the roster, so the new one has to list them too.
        let known = roster::members(store, text)?.into_iter().filter(|_| tables.is_empty());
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
    fn a_roster_with_no_table_keeps_its_members_when_it_gains_one() {
        let (_folder, store) =
            Store::sample(&[(ROSTER, "# Us"), ("agents/neo/charter.md", "# Neo — Lead")]);
        add_member(&store, Recruit::new("", "tester")).unwrap();
        let names: Vec<String> =
            Team::load(&store).unwrap().members.into_iter().map(|member| member.name).collect();
        assert_eq!(names, ["Neo", "Tester"]);
    }

    #[test]
    fn a_folder_that_is_somebodys_takes_no_second_member() {
        let roster = "| Name | Role |\n|-|-|\n| Ada the Owl | Lead |\n";
        let (_folder, store) = Store::sample(&[(ROSTER, roster), ("agents/ada/charter.md", "")]);
        let error = add_member(&store, Recruit::new("Adá", "docs")).unwrap_err();
        assert!(error.to_string().starts_with("Ada the Owl is on the team"), "{error}");
        assert_eq!(read(&store, ROSTER), roster);
    }

    #[test]
    fn an_agent_joins_no_table_of_people_and_may_be_named_as_a_column_is() {
        let people = "## Human Members\n\n| Name | Role |\n|-|-|\n| Pat | Owner |\n";
        let (_folder, store) = Store::sample(&[(ROSTER, people)]);
        assert!(add_member(&store, Recruit::new("Name", "docs")).unwrap().takes_work());
        assert_eq!(Team::load(&store).unwrap().agents().count(), 1);
    }
}
