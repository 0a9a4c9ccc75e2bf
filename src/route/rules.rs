//! `routing.md`, in each of the shapes that teams give it.

use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::team::markdown::{self, Document, Row, Table, words};
use crate::team::{Member, MemberKind, ROUTING, Team};
use crate::{MemberId, Result, text};

/// Where some teams keep the table instead.
const JSON_TABLE: &str = "routing-table.json";

const OWNER_COLUMNS: &[&str] = &[
    "route to",
    "routes to",
    "goes to",
    "primary",
    "agent",
    "owner",
    "assign",
    "member",
    "who",
    "spawn",
];
const BACKUP_COLUMNS: &[&str] = &["secondary", "backup", "fallback"];
const PHRASE_COLUMNS: &[&str] = &["example", "keyword", "signal", "pattern", "trigger"];
const PATH_COLUMNS: &[&str] = &["module", "path", "folder", "directory", "file"];

/// Words in an owner's cell that are not meant as the name of a member.
const NOT_NAMES: &[&str] = &[
    "all",
    "any",
    "anyone",
    "both",
    "coordinator",
    "copilot",
    "everyone",
    "human",
    "named",
    "none",
    "ralph",
    "relevant",
    "scribe",
    "squad",
    "team",
    "the",
    "user",
    "whoever",
];

#[derive(Debug, Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    pub examples: Vec<Example>,
    pub dead: Vec<DeadRoute>,
}

#[derive(Debug, Default)]
pub struct Rule {
    /// The file and line, for a reason.
    pub source: String,
    /// At least one.
    owners: Vec<MemberId>,
    /// What the rule calls the work. A rule for paths or labels has none.
    pub work_type: String,
    pub phrases: Vec<String>,
    pub paths: Vec<String>,
    /// GitHub labels other than the members' own.
    pub labels: Vec<String>,
    /// All that the rule says about the work.
    text: String,
}

#[derive(Debug)]
pub struct Example {
    pub line: usize,
    pub task: String,
    pub expected: Vec<MemberId>,
}

/// A rule whose owner cannot take work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DeadRoute {
    /// Within the team's folder.
    pub path: &'static str,
    pub line: usize,
    /// The owner as the rule has it.
    pub name: String,
    pub message: String,
}

impl Rules {
    pub fn read(store: &Store, team: &Team) -> Result<Self> {
        let mut reader = Reader { team, found: Self::default() };
        reader.markdown(&text::printable(&store.read(ROUTING)?.unwrap_or_default()));
        if let Some(json) = store.read(JSON_TABLE)? {
            reader.json(&json, text::json(&json, store.label(JSON_TABLE))?);
        }
        Ok(reader.found)
    }

    /// The words of every rule that names `member`.
    pub fn text_for(&self, member: &MemberId) -> String {
        let own = self.rules.iter().filter(|rule| rule.owners.contains(member));
        own.map(|rule| rule.text.as_str()).collect::<Vec<_>>().join("\n")
    }
}

impl Rule {
    /// The one that the work goes to.
    pub fn owner(&self) -> &MemberId {
        &self.owners[0]
    }

    /// Takes a cell of comma-separated phrases, as it is written.
    fn add(&mut self, cell: &str, holds_paths: bool) {
        let mut depth = 0_usize;
        let is_separator = |c: char| {
            depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
            depth == 0 && matches!(c, ',' | ';' | '，' | '、')
        };
        let items = cell.split(is_separator).flat_map(|item| item.split(" & "));
        for item in items.flat_map(|item| item.split(" / ")).map(str::trim) {
            let quoted: Vec<&str> = item.split('`').skip(1).step_by(2).collect();
            let before = self.paths.len();
            let is_owned = |path: &&str| is_path(path, holds_paths || !quoted.is_empty());
            let candidates = if quoted.is_empty() { &[item][..] } else { &quoted };
            self.paths.extend(candidates.iter().copied().filter(is_owned).map(str::to_owned));
            let phrase = markdown::plain(item);
            if self.paths.len() == before && phrase.contains(char::is_alphanumeric) {
                self.phrases.push(phrase);
            }
        }
    }
}

/// `src/pay/` and `*.bicep` are paths anywhere. `CI/CD` and `Node.js` look like paths too, so
/// without such a mark the cell has to say that it holds one.
fn is_path(text: &str, is_marked: bool) -> bool {
    let is_plain = text.ends_with('/') || text.contains("*.") || text.contains("/*");
    let is_file = text.split_once('/').is_some_and(|(_, rest)| rest.contains('.'));
    (!text.contains(char::is_whitespace) || (is_marked && is_plain))
        && text.contains(char::is_alphanumeric)
        && (is_plain || is_file || (is_marked && text.contains(['/', '.'])))
}

struct Reader<'a> {
    team: &'a Team,
    found: Rules,
}

impl<'a> Reader<'a> {
    fn markdown(&mut self, text: &str) {
        let document = Document::parse(text);
        for table in &document.tables {
            self.table(&document, table);
        }
        self.arrows(&document);
    }

    fn table(&mut self, document: &Document, table: &Table) {
        let Some(owner) = table.column(&["expect"]).or_else(|| table.column(OWNER_COLUMNS)) else {
            return;
        };
        let topic = usize::from(owner == 0);
        let topic_is = |names: &[&str]| {
            names.iter().any(|name| words(table.header.text(topic)).contains(name))
        };
        let holds_examples = table.column(&["expect"]).is_some()
            || topic_is(&["example task", "sample task"])
            || (topic_is(&["task"]) && is_about_examples(&table.heading));
        // As in "Route to Wren".
        let named_in_header = self.members_in(table.header.text(owner)).into_iter().next();
        let named_in_header =
            named_in_header.filter(|_| words(table.header.text(owner)).starts_with("route to "));
        let (backup, phrases) = (table.column(BACKUP_COLUMNS), table.column(PHRASE_COLUMNS));
        let source = |row: &Row, column: usize| {
            row.cells.get(column).map_or("", |cell| document.source(cell))
        };

        for row in table.rows.iter().filter(|row| !row.text(topic).is_empty()) {
            if topic_is(&["label"]) && row.text(topic).starts_with("squad") {
                continue;
            }
            let mut owners = match named_in_header {
                Some(member) => vec![member.id.clone()],
                None => self.owners(row.text(owner), ROUTING, row.line),
            };
            if holds_examples {
                let task = row.text(topic).trim_matches(['"', '“', '”']).to_owned();
                self.found.examples.push(Example { line: row.line, task, expected: owners });
                continue;
            }
            if let Some(backup) = backup.filter(|_| owners.is_empty()) {
                owners = self.owners(row.text(backup), ROUTING, row.line);
            }
            let said = (0..row.cells.len()).filter(|&at| at != owner && Some(at) != backup);
            let mut rule = Rule {
                source: format!("{ROUTING}:{}", row.line),
                text: said.map(|at| row.text(at)).collect::<Vec<_>>().join(", "),
                owners,
                ..Rule::default()
            };
            if topic_is(&["label"]) {
                rule.labels =
                    row.text(topic).split(',').map(|label| label.trim().to_owned()).collect();
            } else {
                rule.add(source(row, topic), topic_is(PATH_COLUMNS));
                rule.work_type = rule.phrases.join(", ");
                phrases
                    .filter(|&at| at != topic)
                    .into_iter()
                    .for_each(|at| rule.add(source(row, at), false));
            }
            self.keep(rule);
        }
    }

    /// List items such as `- invoices, refunds → Otto`.
    fn arrows(&mut self, document: &Document) {
        for (line, text) in (1..).zip(document.text.lines()) {
            let Some(item) = text.strip_prefix("- ").or_else(|| text.strip_prefix("* ")) else {
                continue;
            };
            let Some((work, name)) = item.rsplit_once('→').or_else(|| item.rsplit_once("->"))
            else {
                continue;
            };
            let Some(member) = self.team.named(&markdown::plain(name)).filter(|m| m.takes_work())
            else {
                continue;
            };
            let above = document.headings.partition_point(|heading| heading.line < line);
            let owners = vec![member.id.clone()];
            if document.headings[..above]
                .last()
                .is_some_and(|heading| is_about_examples(&heading.title))
            {
                let task = markdown::plain(work).trim_matches(['"', '“', '”']).to_owned();
                self.found.examples.push(Example { line, task, expected: owners });
            } else {
                let mut rule = Rule {
                    source: format!("{ROUTING}:{line}"),
                    owners,
                    text: work.into(),
                    ..Rule::default()
                };
                rule.add(work, false);
                rule.work_type = rule.phrases.join(", ");
                self.keep(rule);
            }
        }
    }

    fn json(&mut self, json: &str, value: serde_json::Value) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct JsonRule {
            work_type: String,
            route_to: String,
            #[serde(default)]
            examples: Vec<String>,
        }
        let lists =
            value.as_object().into_iter().flat_map(|object| object.values()).chain([&value]);
        let rows = lists.filter_map(|list| list.as_array()).flatten();
        let (mut at, mut line) = (0, 1);
        for row in rows.filter_map(|row| JsonRule::deserialize(row).ok()) {
            let ahead = json[at..].find(&row.work_type).unwrap_or(0);
            (line, at) = (line + text::line_at(&json[at..], ahead) - 1, at + ahead);
            let text = format!("{}, {}", row.work_type, row.examples.join(", "));
            let owners = self.owners(&row.route_to, JSON_TABLE, line);
            let mut rule =
                Rule { source: format!("{JSON_TABLE}:{line}"), owners, ..Rule::default() };
            rule.add(&text, false);
            self.keep(Rule { text, work_type: row.work_type, ..rule });
        }
    }

    fn keep(&mut self, rule: Rule) {
        if !rule.owners.is_empty() {
            self.found.rules.push(rule);
        }
    }

    /// The agents in a cell such as `Otto (server) + Wren`. Whoever cannot take work is noted.
    fn owners(&mut self, cell: &str, path: &'static str, line: usize) -> Vec<MemberId> {
        let outside_brackets: Vec<&str> = cell.split(['(', ')']).step_by(2).collect();
        let cell =
            outside_brackets.concat().replace(" or ", ",").replace(" and ", ",").replace("->", ",");
        let mut owners = Vec::new();
        for part in cell.split([',', '+', '/', '→', '&', ';']).map(str::trim) {
            let mut members = self.members_in(part);
            if members.is_empty() {
                members.extend(self.team.member(&words(part)).ok());
            }
            let mut dead = |name: &str, fault: &str| {
                let message = format!("routes to {}, who {fault}", text::clip(name, 60));
                self.found.dead.push(DeadRoute { path, line, name: name.to_owned(), message });
            };
            if members.is_empty() && is_meant_as_name(part) {
                dead(part, "is not on the team");
            }
            for member in members.into_iter().filter(|member| member.kind == MemberKind::Agent) {
                match member.active {
                    true => owners.push(member.id.clone()),
                    false => dead(&member.name, "is inactive"),
                }
            }
        }
        owners
    }

    /// The members whose whole name is in `text`, in the order in which they appear.
    fn members_in(&self, text: &str) -> Vec<&'a Member> {
        if let Some(member) = self.team.named(text) {
            return vec![member];
        }
        let text = format!(" {} ", words(text));
        let place = |member: &'a Member| {
            let names = [words(&member.name), words(member.id.as_str())];
            Some((names.iter().find_map(|name| text.find(&format!(" {name} ")))?, member))
        };
        let mut found: Vec<_> = self.team.members.iter().filter_map(place).collect();
        found.sort_by_key(|(at, _)| *at);
        found.into_iter().map(|(_, member)| member).collect()
    }
}

fn is_about_examples(heading: &str) -> bool {
    let heading = words(heading);
    heading.contains("example")
        || ["tests", "routing tests", "test cases"].contains(&heading.as_str())
}

fn is_meant_as_name(part: &str) -> bool {
    let said = words(part);
    let count = said.split_whitespace().count();
    let is_capitalised = part.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_uppercase);
    (count == 1 || (count == 2 && is_capitalised))
        && !said.split(' ').any(|word| NOT_NAMES.contains(&word))
}
