//! The description of one setting, and the macro that declares them.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Error, Result, secrets};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    /// Endpoints, keys, agent commands and trust: a repository's files cannot set these.
    UserOnly,
}

#[derive(Debug)]
pub struct Setting {
    pub name: &'static str,
    pub scope: Scope,
    about: &'static str,
    default_json: &'static str,
    accepts: fn(&Value) -> serde_json::Result<()>,
}

/// A setting whose values are of type `T`.
pub struct Key<T> {
    pub setting: Setting,
    value: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Key<T> {
    pub const fn new(
        name: &'static str,
        scope: Scope,
        about: &'static str,
        default_json: &'static str,
    ) -> Self {
        let accepts = |value: &Value| T::deserialize(value).map(drop);
        Self { setting: Setting { name, scope, about, default_json, accepts }, value: PhantomData }
    }
}

impl Setting {
    pub fn about(&self) -> &'static str {
        self.about.trim()
    }

    pub fn default_value(&self) -> Value {
        serde_json::from_str(self.default_json).expect("the defaults are tested")
    }

    /// `watch.maxConcurrent` is `SQUAD_WATCH_MAX_CONCURRENT`.
    pub fn variable(&self) -> String {
        let mut variable = String::from("SQUAD_");
        for c in self.name.chars() {
            if c == '.' || c.is_ascii_uppercase() {
                variable.push('_');
            }
            if c != '.' {
                variable.push(c.to_ascii_uppercase());
            }
        }
        variable
    }

    /// `value` as it may be shown: a key or a token is not.
    pub fn masked(&self, value: Value) -> Value {
        let is_secret = value.is_string() && secrets::is_secret_name(&self.variable());
        if is_secret { secrets::REDACTED.into() } else { value }
    }

    pub fn check(&self, value: Value) -> Result<Value> {
        match (self.accepts)(&value) {
            Ok(()) => Ok(value),
            Err(cause) => Err(Error::new(format!(
                "`{}` cannot be {value}: {}",
                self.name,
                in_plain_words(&cause)
            ))
            .hint(format!("{}: {}", self.name, self.about()))),
        }
    }

    /// Reads typed text as JSON, as a string or as a list of one, whichever the setting takes.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let literal = serde_json::from_str::<Value>(text).ok();
        let readings = match &literal {
            // As a list of one, nothing would be a gate that always passes.
            _ if matches!(text.trim(), "" | "null") => vec![Value::Null, json!([]), json!({})],
            Some(value) => vec![value.clone(), json!(text), json!([value]), json!([text])],
            None => vec![json!(text), json!([text])],
        };
        let fit = readings.into_iter().find(|value| (self.accepts)(value).is_ok());
        self.check(fit.or(literal).unwrap_or_else(|| json!(text)))
    }
}

/// Serde names Rust's types, which mean nothing to somebody who edits JSON.
fn in_plain_words(cause: &serde_json::Error) -> String {
    let cause = cause.to_string();
    let Some((_, expected)) = cause.split_once("expected ") else { return cause };
    let expected = match expected {
        "usize" | "u32" | "u64" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        "a boolean" => "true or false",
        number if number.starts_with("a nonzero") => "a whole number above 0",
        other => other,
    };
    format!("it takes {expected}")
}

/// Declares typed keys, and `ALL` to list them. The doc comment is the setting's help.
macro_rules! settings {
    ($($(#[doc = $about:literal])+ $key:ident: $type:ty = $name:literal, $scope:ident, $default:literal;)*) => {
        $(
            $(#[doc = $about])+
            pub static $key: $crate::config::Key<$type> = $crate::config::Key::new(
                $name,
                $crate::config::Scope::$scope,
                concat!($($about),+),
                $default,
            );
        )*
        pub static ALL: &[&$crate::config::Setting] = &[$(&$key.setting),*];
    };
}
pub(super) use settings;
