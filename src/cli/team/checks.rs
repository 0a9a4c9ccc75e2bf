//! The answer of `pipeline check` and `pack check`: a row for each thing that makes a plan.

use serde_json::{Value, json};

use crate::cli::{Context, Exit, ui};
use crate::{Error, Result, text};

#[derive(Default)]
pub struct Checks {
    results: Vec<Value>,
    rows: Vec<[String; 3]>,
    has_failed: bool,
}

impl Checks {
    /// `details` is an object of further fields for `--json`.
    pub fn passed(&mut self, name: &str, steps: usize, details: Value) {
        let mut result = json!({"name": name, "ok": true, "steps": steps});
        for (field, value) in details.as_object().into_iter().flatten() {
            result[field] = value.clone();
        }
        self.results.push(result);
        self.rows.push([ui::good("ok"), ui::code(name), text::count(steps, "step")]);
    }

    pub fn failed(&mut self, name: &str, error: &Error) {
        ui::error(error);
        let (message, hints) = (error.to_string(), error.hints());
        self.results.push(json!({"name": name, "ok": false, "error": message, "hints": hints}));
        self.rows.push([ui::bad("invalid"), ui::code(name), String::new()]);
        self.has_failed = true;
    }

    pub fn answer(self, cx: &Context, list: &str) -> Result<Exit> {
        cx.answer(&json!({list: self.results}), || ui::table(self.rows))?;
        Ok(if self.has_failed { Exit::Failed } else { Exit::Done })
    }
}
