//! Finds secrets in text, by their shape or because this process was given them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::text;

pub const REDACTED: &str = "[redacted]";

/// Anything shorter is too likely to be an ordinary word.
const SHORTEST_KNOWN: usize = 12;

/// A secret stays one for the life of the process, whichever part of it does the printing.
static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// A token's shape, behind a literal that it must contain. Most text has none of the literals, so
/// most commands compile no pattern.
struct Shape {
    marks: &'static [&'static str],
    pattern: LazyLock<Regex>,
}

macro_rules! shapes {
    ($($marks:expr => $pattern:expr,)*) => {
        static SHAPES: [Shape; [$($pattern),*].len()] =
            [$(Shape { marks: &$marks, pattern: LazyLock::new(|| compile($pattern)) }),*];
    };
}

// Where a pattern has a group, only that is the secret.
shapes! {
    ["ghp_", "gho_", "ghu_", "ghs_", "ghr_"] => r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    ["github_pat_"] => r"\bgithub_pat_\w{40,}",
    ["glpat-"] => r"\bglpat-[\w-]{20,}",
    ["sk-"] => r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    ["k_live_"] => r"\b[sr]k_live_[A-Za-z0-9]{16,}",
    ["gsk_", "xai-", "hf_", "npm_"] => r"\b(?:gsk_|xai-|hf_|npm_)[A-Za-z0-9]{30,}",
    ["pypi-AgE"] => r"\bpypi-AgE[\w-]{40,}",
    ["AKIA", "ASIA"] => r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ["aws_secret", "AWS_SECRET"] => r#"(?i)aws_secret_access_key["' ]*[=:]["' ]*([a-z0-9/+]{40})"#,
    ["AIza"] => r"\bAIza[\w-]{35}",
    ["xox"] => r"\bxox[abeprs]-[A-Za-z0-9-]{16,}",
    [":AA"] => r"\d{8,10}:AA[\w-]{32,}",
    ["eyJ"] => r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    ["Bearer "] => r"\bBearer ([\w.~+/-]{32,}=*)",
    ["AccountKey=", "AccessKey="] => r"(?:Account|Access)Key=([A-Za-z0-9+/]{30,}=*)",
    ["://"] => r"://[\w.%+-]*:([\w.%+!~=-]{8,})@",
    ["PRIVATE KEY-----"] => r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,-]{40,}?-----END [A-Z ]*PRIVATE KEY-----",
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the patterns are tested")
}

/// Whether an environment variable of this name usually holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    let last_word = name.rsplit('_').next().unwrap_or(name);
    ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PAT"]
        .iter()
        .any(|word| last_word.eq_ignore_ascii_case(word))
}

/// Has `secret` redacted from now on, whatever its shape.
pub fn remember(secret: &str) {
    let secret = secret.trim();
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    if secret.len() >= SHORTEST_KNOWN && !known.iter().any(|other| other == secret) {
        known.push(secret.to_owned());
    }
}

/// The byte ranges of the secrets in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for secret in KNOWN.read().unwrap_or_else(PoisonError::into_inner).iter() {
        found.extend(text.match_indices(secret.as_str()).map(|(at, _)| at..at + secret.len()));
    }
    for shape in SHAPES.iter().filter(|shape| shape.marks.iter().any(|mark| text.contains(mark))) {
        let matches = shape.pattern.captures_iter(text.as_bytes());
        let ranges = matches.map(|groups| groups.get(1).unwrap_or(groups.get_match()).range());
        found.extend(ranges.filter(|range| !is_placeholder(&text[range.clone()])));
    }
    let mut found = found.into_iter().map(|range| (range, ())).collect();
    text::join_overlaps(&mut found);
    found.into_iter().map(|(range, ())| range).collect()
}

/// What documentation writes in a secret's place, as in `user:YOUR_PASSWORD@host`.
fn is_placeholder(value: &str) -> bool {
    let is_name = value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    ["password", "postgres", "changeme"].contains(&value)
        || (is_name && !value.starts_with("AKIA") && !value.starts_with("ASIA"))
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return text.into();
    }
    text::spliced(text, found.into_iter().map(|secret| (secret, REDACTED))).into()
}

/// Redacts every string in a JSON value.
pub fn redact_json(value: &mut serde_json::Value) {
    use serde_json::Value;
    match value {
        Value::String(text) => {
            if let Cow::Owned(clean) = redact(text) {
                *text = clean;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(fields) => fields.values_mut().for_each(redact_json),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert!(SHAPES.iter().all(|shape| !shape.pattern.is_match(b"plain words")));
    }

    #[test]
    fn tokens_go_and_the_words_around_them_stay() {
        let tail = "a1B2".repeat(9);
        for prefix in ["ghp_", "sk-", "sk-ant-api03-", "glpat-", "123456789:AA"] {
            assert_eq!(redact(&format!("é {prefix}{tail}, ok")), "é [redacted], ok", "{prefix}");
        }
        assert_eq!(redact("postgres://app:hunter2hunter2@db/x"), "postgres://app:[redacted]@db/x");
    }

    #[test]
    fn ordinary_names_are_not_secrets() {
        let text = "task-list-with-a-long-hyphenated-name, sk-learn-is-a-library-of-sorts, http://a:8080/@me";
        assert_eq!(redact(text), text);
        assert!(find("db://u:password@a db://u:YOUR_PASSWORD@b").is_empty());
    }

    #[test]
    fn a_remembered_value_goes_whatever_its_shape() {
        remember("correct horse battery");
        assert_eq!(redact("key: correct horse battery."), "key: [redacted].");
    }
}
