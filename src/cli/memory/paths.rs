//! Paths in JSON as the user would type them.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;

use crate::store::Store;

/// The fields in which the library's reports give paths, all from the team's folder.
const FIELDS: [&str; 4] = ["path", "archive", "resolved", "secrets"];

/// A report that serializes with `.squad/decisions.md` for `decisions.md`, as `search` has it.
pub struct Labelled<'a, T>(pub &'a Store, pub &'a T);

impl<T: Serialize> Serialize for Labelled<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut value = serde_json::to_value(self.1).map_err(S::Error::custom)?;
        label(self.0, &mut value, false);
        value.serialize(serializer)
    }
}

fn label(store: &Store, value: &mut Value, is_path: bool) {
    match value {
        Value::String(path) if is_path => *path = store.label(path),
        Value::Array(items) => items.iter_mut().for_each(|item| label(store, item, is_path)),
        Value::Object(fields) => {
            for (name, field) in fields {
                label(store, field, FIELDS.contains(&name.as_str()));
            }
        }
        _ => {}
    }
}
