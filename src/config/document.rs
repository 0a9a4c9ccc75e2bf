//! One `config.json`. An edit changes its own key, and leaves the layout and all other keys alone.

use std::fmt;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{FILE, keys};
use crate::store::Store;
use crate::{Error, Result, ResultExt, text};

#[derive(Debug, Clone, Default)]
pub struct Document {
    label: String,
    text: String,
    root: Map<String, Value>,
}

impl Document {
    /// `label` names the file in errors. Blank text is an empty document.
    pub fn parse(text: &str, label: impl Into<String>) -> Result<Self> {
        let label = label.into();
        let root = match text.trim() {
            "" => Map::new(),
            _ => text::json(text, &label).map_err(|error| error.hint("fix the JSON there"))?,
        };
        Ok(Self { label, text: text.to_owned(), root })
    }

    /// The settings of the team in `store`.
    pub fn of(store: &Store) -> Result<Self> {
        Self::parse(&store.read(FILE)?.unwrap_or_default(), store.label(FILE))
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The value at a dotted name such as `watch.interval`, however the file spells it.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut parts = name.split('.');
        let top = entry(&self.root, parts.next()?)?.1;
        parts.try_fold(top, |value, part| Some(entry(value.as_object()?, part)?.1))
    }

    /// Sets the value at a dotted name, or removes it.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        self.set_at(&name.split('.').collect::<Vec<_>>(), value)
    }

    /// Like [`Self::set`], for keys that can hold a dot.
    pub fn set_at(&mut self, path: &[&str], value: Option<Value>) -> Result<()> {
        let mut known = Some(&self.root);
        let mut exists = false;
        let mut spelt = Vec::new();
        for part in path {
            let found = known.and_then(|object| entry(object, part));
            spelt.push(found.map_or(*part, |(key, _)| key));
            (known, exists) = (found.and_then(|(_, value)| value.as_object()), found.is_some());
        }
        let Some((last, parents)) = spelt.split_last().filter(|_| exists || value.is_some()) else {
            return Ok(());
        };
        let source = if self.text.trim().is_empty() { "{}\n" } else { &self.text };
        let tree = CstRootNode::parse(source, &ParseOptions::default()).context(&self.label)?;
        let mut object = tree.object_value_or_set();
        for parent in parents {
            let inner = match properties_named(&object, parent).pop() {
                Some(property) => property.object_value(),
                None => object.object_value_or_create(parent),
            };
            object = inner.ok_or_else(|| {
                Error::new(format!("{}: `{parent}` is not an object", self.label))
            })?;
        }
        let written = properties_named(&object, last);
        match (value, written.last()) {
            (Some(value), Some(property)) => property.set_value(json_node(&value)),
            (Some(value), None) => drop(object.append(last, json_node(&value))),
            (None, _) => written.into_iter().for_each(|property| property.remove()),
        }
        *self = Self::parse(&tree.to_string(), &self.label)?;
        Ok(())
    }

    /// Keys that are one slip away from a setting. Any other may well be Squad's, or a newer one's.
    pub fn misspelt(&self) -> Vec<Error> {
        let nested = self.root.iter().filter_map(|(key, value)| Some((key, value.as_object()?)));
        let nested =
            nested.flat_map(|(top, inner)| inner.keys().map(move |key| format!("{top}.{key}")));
        let fault = |key: String| {
            let meant = keys::near(&key)?.name;
            let error =
                Error::new(format!("{}: `{key}` is no setting, and has no effect", self.label));
            Some(error.hint(format!("did you mean `{meant}`?")))
        };
        self.root.keys().cloned().chain(nested).filter_map(fault).collect()
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn entry<'a>(object: &'a Map<String, Value>, name: &str) -> Option<(&'a String, &'a Value)> {
    object.get_key_value(name).or_else(|| object.iter().find(|(key, _)| keys::is_same(key, name)))
}

/// Of a key that is written twice, the last counts.
fn properties_named(object: &CstObject, key: &str) -> Vec<CstObjectProp> {
    let mut found = object.properties();
    found.retain(|property| {
        property.name().is_some_and(|name| name.decoded_value().is_ok_and(|name| name == key))
    });
    found
}

/// `value` as the editor of JSON text takes it.
pub fn json_node(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_node).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), json_node(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn document(text: &str) -> Document {
        Document::parse(text, FILE).unwrap()
    }

    #[test]
    fn an_edit_leaves_every_other_byte_alone() {
        let text = "{\r\n\t\"theirs\": [1.50, \"\\u00e9\"],\r\n\t\"Jobs\": 2\r\n}\r\n";
        let mut settings = document(text);
        settings.set("jobs", Some(json!(3))).unwrap();
        assert_eq!(settings.to_string(), text.replace(": 2", ": 3"));
        settings.set("watch.interval", None).unwrap();
        settings.set("setup", Some(json!("echo \"a\\b\"\n"))).unwrap();
        assert_eq!(settings.get("setup"), Some(&json!("echo \"a\\b\"\n")));
        settings.set("setup", None).unwrap();
        assert_eq!(settings.to_string(), text.replace(": 2", ": 3"));
    }

    #[test]
    fn a_key_that_is_written_twice_is_set_and_removed_for_good() {
        let mut settings = document(r#"{"jobs": 1, "jobs": 2}"#);
        settings.set("jobs", Some(json!(3))).unwrap();
        assert_eq!(settings.get("jobs"), Some(&json!(3)));
        settings.set("jobs", None).unwrap();
        assert_eq!(settings.get("jobs"), None);

        let mut settings = document(r#"{"watch": {"interval": 1}, "watch": {"interval": 2}}"#);
        settings.set("watch.interval", Some(json!(3))).unwrap();
        assert_eq!(settings.get("watch.interval"), Some(&json!(3)));
    }

    #[test]
    fn another_spelling_counts_and_a_slip_is_named() {
        let settings =
            document(r#"{"max_cost": 1, "gate": [], "version": 1, "watch": {"intreval": 5}}"#);
        assert_eq!(settings.get("maxCost"), Some(&json!(1)));
        let hints: Vec<_> =
            settings.misspelt().iter().map(|fault| fault.hints().concat()).collect();
        assert_eq!(hints, ["did you mean `gates`?", "did you mean `watch.interval`?"]);
    }
}
