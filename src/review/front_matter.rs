//! The front matter of reviews and resolutions.

use serde_json::{Map, Value};

use crate::text;

/// A top-level field as text. It is read from its own line, since the rest may not be valid YAML,
/// and YAML would take an id such as 1234e56 for a number.
pub fn field(yaml: &str, name: &str) -> Option<String> {
    let (_, value) = yaml.lines().find_map(|line| {
        line.split_once(':').filter(|(key, _)| key.trim_end().eq_ignore_ascii_case(name))
    })?;
    text::yaml::<Option<String>>(value, name).ok()?.filter(|value| !value.is_empty())
}

/// `body` under front matter of scalars and lists of flat objects. Nulls are left out.
///
/// Values are written as JSON, which is YAML that keeps each on one line whatever it holds.
pub fn above(fields: Value, body: &str) -> String {
    fn lines(fields: Option<&Map<String, Value>>) -> Vec<String> {
        let set = fields.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let line = |(name, value): (&String, &Value)| match value {
            Value::Array(items) if !items.is_empty() => {
                let items = items.iter().map(|item| lines(item.as_object()).join("\n    "));
                format!("{name}:\n  - {}", items.collect::<Vec<_>>().join("\n  - "))
            }
            // Words such as `review` and `PASS` stay bare, for people and for grep.
            Value::String(word) if BARE.contains(&name.as_str()) => format!("{name}: {word}"),
            _ => format!("{name}: {value}"),
        };
        set.map(line).collect()
    }
    const BARE: [&str; 6] =
        ["docType", "verdict", "reviewVerdict", "resolution", "severity", "status"];
    format!("---\n{}\n---\n\n{body}", lines(fields.as_object()).join("\n"))
}
