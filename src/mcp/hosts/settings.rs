//! Our entries in settings files that belong to the user. Everything else in those files stays as
//! it is, comments and layout included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::Host;
use crate::config::json_node;
use crate::{Error, Result, text};

const SERVER: &str = "squad";

pub struct Entry {
    /// Relative to the project.
    pub path: &'static str,
    shape: Shape,
}

enum Shape {
    /// `{section: {"squad": value}}`
    Server { section: &'static str, value: Value },
    /// An element of `hooks.SessionStart`.
    CompactHook,
    /// `[mcp_servers.squad]`
    TomlServer,
}

pub enum Edit {
    /// The new text. It is empty when nothing is left in the file.
    Changed(String),
    Unneeded,
    /// The user has an entry of their own in the place of ours.
    Theirs,
}

/// The command is a bare name because these files are committed, and used on other machines.
pub fn entries(host: Host) -> Vec<Entry> {
    let server = |path, section, value| Entry { path, shape: Shape::Server { section, value } };
    let launch = json!({"command": "squad", "args": ["mcp"]});
    match host {
        Host::Copilot => vec![server(".mcp.json", "mcpServers", launch)],
        Host::Claude => vec![
            server(".mcp.json", "mcpServers", launch),
            Entry { path: ".claude/settings.json", shape: Shape::CompactHook },
        ],
        Host::Codex => vec![Entry { path: ".codex/config.toml", shape: Shape::TomlServer }],
        Host::Opencode => vec![server(
            "opencode.json",
            "mcp",
            json!({"type": "local", "command": ["squad", "mcp"]}),
        )],
        Host::Gemini => vec![server(".gemini/settings.json", "mcpServers", launch)],
    }
}

impl Entry {
    /// Makes the entry present in `text`, or absent.
    pub fn edit(&self, text: &str, present: bool) -> Result<Edit> {
        // Writing the text back would replace the bytes that could not be decoded.
        if let Some(at) = text.find(char::REPLACEMENT_CHARACTER) {
            let error = Error::at(self.path, text::line_at(text, at), "this is not UTF-8");
            return Err(error.hint("save the file as UTF-8 and try again; nothing was changed"));
        }
        let edit = match &self.shape {
            Shape::Server { section, value } => {
                self.json(text, |root| server(root, section, value, present))
            }
            Shape::CompactHook => self.json(text, |root| hook(root, present)),
            Shape::TomlServer => self.toml(text, present),
        };
        edit.map_err(|error| error.hint("correct that file and try again; nothing was changed"))
    }

    fn json(&self, text: &str, change: impl FnOnce(&CstObject) -> Result<bool>) -> Result<Edit> {
        let source = if text.trim().is_empty() { "{}\n" } else { text };
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let document = CstRootNode::parse(source, &options)
            .map_err(|error| Error::at(self.path, error.line_display(), error.kind()))?;
        let root = document
            .object_value_or_create()
            .ok_or_else(|| Error::at(self.path, 1, "expected an object"))?;
        let before = document.to_string();
        if !change(&root).map_err(|error| error.during(self.path))? {
            return Ok(Edit::Theirs);
        }
        Ok(match document.to_string() {
            after if after == before => Edit::Unneeded,
            after if is_hollow(&after) => Edit::Changed(String::new()),
            after => Edit::Changed(after),
        })
    }

    fn toml(&self, text: &str, present: bool) -> Result<Edit> {
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let line = error.span().map_or(1, |span| text::line_at(text, span.start));
            Error::at(self.path, line, error.message())
        })?;
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit));
        let servers = servers
            .as_table_like_mut()
            .ok_or_else(|| misshapen("mcp_servers", "a table").during(self.path))?;
        match servers.get(SERVER) {
            Some(entry) if !is_our_table(entry) => return Ok(Edit::Theirs),
            Some(_) if !present => drop(servers.remove(SERVER)),
            None if present => {
                let mut ours = Table::new();
                ours.insert("command", toml_edit::value("squad"));
                ours.insert("args", toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
                servers.insert(SERVER, Item::Table(ours));
            }
            _ => return Ok(Edit::Unneeded),
        }
        // toml_edit writes LF.
        let after = document.to_string();
        Ok(Edit::Changed(if text.contains("\r\n") {
            text::unix_lines(&after).replace('\n', "\r\n")
        } else {
            after
        }))
    }
}

fn is_our_table(entry: &Item) -> bool {
    let args = entry.get("args").and_then(Item::as_array);
    entry.as_table_like().is_some_and(|table| table.len() == 2)
        && entry.get("command").and_then(Item::as_str) == Some("squad")
        && args.is_some_and(|args| args.iter().map(toml_edit::Value::as_str).eq([Some("mcp")]))
}

/// Returns false if the entry is the user's own.
fn server(root: &CstObject, section: &str, ours: &Value, present: bool) -> Result<bool> {
    let existing = root.object_value(section).and_then(|servers| servers.get(SERVER));
    match existing {
        Some(entry) if entry.to_serde_value().as_ref() != Some(ours) => return Ok(false),
        Some(entry) if !present => {
            entry.remove();
            prune(root, section);
        }
        None if present => {
            let servers = root
                .object_value_or_create(section)
                .ok_or_else(|| misshapen(section, "an object"))?;
            servers.append(SERVER, json_node(ours));
        }
        _ => {}
    }
    Ok(true)
}

/// Claude Code adds the output of this hook to the context that follows a compaction.
fn hook(root: &CstObject, present: bool) -> Result<bool> {
    const EVENT: &str = "SessionStart";
    const COMMAND: &str = "squad recap";
    let ours = json!({"matcher": "compact", "hooks": [{"type": "command", "command": COMMAND}]});
    let groups = root.object_value("hooks").and_then(|hooks| hooks.array_value(EVENT));
    let groups = groups.map(|groups| groups.elements()).unwrap_or_default();
    match groups.into_iter().find(|group: &CstNode| group.to_string().contains(COMMAND)) {
        Some(group) if group.to_serde_value().as_ref() != Some(&ours) => return Ok(false),
        Some(group) if !present => {
            group.remove();
            root.object_value("hooks").inspect(|hooks| prune(hooks, EVENT));
            prune(root, "hooks");
        }
        None if present => {
            let hooks = root
                .object_value_or_create("hooks")
                .ok_or_else(|| misshapen("hooks", "an object"))?;
            hooks
                .array_value_or_create(EVENT)
                .ok_or_else(|| misshapen(EVENT, "a list"))?
                .append(json_node(&ours));
        }
        _ => {}
    }
    Ok(true)
}

/// Removes a property that holds nothing, not even a comment.
fn prune(parent: &CstObject, name: &str) {
    if let Some(property) = parent.get(name)
        && property.value().is_some_and(|value| is_hollow(&value.to_string()))
    {
        property.remove();
    }
}

fn is_hollow(json: &str) -> bool {
    json.chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
}

fn misshapen(key: &str, expected: &str) -> Error {
    Error::new(format!("`{key}` is not {expected}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(entry: &Entry, text: &str, present: bool) -> String {
        match entry.edit(text, present).unwrap() {
            Edit::Changed(text) => text,
            _ => panic!("{} did not change", entry.path),
        }
    }

    #[test]
    fn adding_then_removing_gives_back_the_users_bytes() {
        let json = "{\n\t// mine\n\t\"mcpServers\": {\n\t\t\"db\": {\"args\": [1,2]}\n\t},\n\t\"n\": 1.50\n}\n";
        let toml = "# mine\nmodel   = 'm'\n\n[mcp_servers.db]\ncommand = \"db\" # local\n";
        for entry in Host::ALL.into_iter().flat_map(entries) {
            let theirs = if entry.path.ends_with(".toml") { toml } else { json };
            for theirs in [theirs.to_owned(), theirs.replace('\n', "\r\n"), String::new()] {
                let added = changed(&entry, &theirs, true);
                assert!(matches!(entry.edit(&added, true), Ok(Edit::Unneeded)));
                assert_eq!(changed(&entry, &added, false), theirs, "{}", entry.path);
            }
        }
    }

    #[test]
    fn an_entry_that_the_user_changed_is_neither_replaced_nor_removed() {
        for entry in Host::ALL.into_iter().flat_map(entries) {
            let edited = changed(&entry, "", true)
                .replace("\"mcp\"]", "\"mcp\", \"-v\"]")
                .replace("recap", "recap -v");
            for present in [true, false] {
                assert!(matches!(entry.edit(&edited, present), Ok(Edit::Theirs)), "{}", entry.path);
            }
        }
    }

    #[test]
    fn broken_settings_are_refused_by_file_and_line() {
        let refusal = |host, text| entries(host)[0].edit(text, true).err().unwrap().to_string();
        assert!(
            refusal(Host::Gemini, "{\n\"a\": 1\n\"b\": 2}")
                .starts_with(".gemini/settings.json:2: ")
        );
        assert_eq!(
            refusal(Host::Codex, "\n# caf\u{fffd}"),
            ".codex/config.toml:2: this is not UTF-8"
        );
        assert!(refusal(Host::Codex, "a = 1\nb = \n").starts_with(".codex/config.toml:2: "));
        assert_eq!(
            refusal(Host::Claude, r#"{"mcpServers": []}"#),
            ".mcp.json: `mcpServers` is not an object"
        );
    }
}
