//! A review as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Finding, Location, Record, Severity};
use crate::text;

impl Record {
    pub fn sarif(&self) -> Value {
        let findings = || self.findings.iter().filter(|finding| finding.severity != Severity::Pass);
        let rules: BTreeSet<String> = findings().map(|finding| self.rule(finding)).collect();
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "squad",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.iter().map(|id| described(id)).collect::<Vec<_>>(),
                }},
                // Code scanning closes the alerts that the last run with this id had and this one lacks.
                "automationDetails": {"id": format!("squad/{}/", text::slug(&self.template, 40))},
                "invocations": [{"executionSuccessful": self.verdict.is_some()}],
                "properties": {"verdict": self.verdict_label(), "commit": self.commit},
                "results": findings().map(|finding| self.result(finding)).collect::<Vec<_>>(),
            }],
        })
    }

    fn rule(&self, finding: &Finding) -> String {
        let category = text::slug(finding.category.as_deref().unwrap_or_default(), 40);
        format!("{}/{category}", text::slug(&self.template, 40)).trim_end_matches('/').to_owned()
    }

    fn result(&self, finding: &Finding) -> Value {
        let level = match finding.severity {
            Severity::Fail => "error",
            Severity::Concern => "warning",
            Severity::Note | Severity::Pass => "note",
        };
        // GitHub refuses a whole file for one result with no location, so those go on the root.
        let (path, lines) = match &finding.location {
            Some(Location { path, lines, .. }) => (uri(path), *lines),
            None => (".".into(), None),
        };
        let (first, last) = lines.unwrap_or((1, 1));
        json!({
            "ruleId": self.rule(finding),
            "level": level,
            "message": {"text": message(finding)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": path},
                "region": {"startLine": first, "endLine": last},
            }}],
            "properties": {"id": finding.id, "location": finding.place(), "decision": finding.decision},
        })
    }
}

/// A rule with the three texts that GitHub asks for.
fn described(id: &str) -> Value {
    let title = match id.split_once('/') {
        Some((template, category)) => format!("Review of {template}: {category}"),
        None => format!("Review of {id}"),
    };
    json!({
        "id": id,
        "shortDescription": {"text": title},
        "fullDescription": {"text": format!("{title}. A model reported this, and its place was checked.")},
        "help": {"text": "Fix it, and run `squad review resolve` to have the fix judged."},
    })
}

/// SARIF reads `{0}` as a placeholder and `[text](1)` as a link to a location.
fn message(finding: &Finding) -> String {
    let text = format!("{}\n\n{}", finding.summary, finding.detail);
    text.trim_end().replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

/// A path from the repository's root is a relative reference. A document can also lie elsewhere.
fn uri(path: &str) -> String {
    let scheme = match Path::new(path).is_absolute() {
        true if path.starts_with('/') => "file://",
        true => "file:///",
        false => "",
    };
    let encoded = path.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    std::iter::once(scheme.to_owned()).chain(encoded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reviewers_words_and_paths_stay_text() {
        assert_eq!(message(&Finding::new(Severity::Fail, "f[i](0) in {0}")), "f[i] (0) in {{0}}");
        assert_eq!(uri("a:b/é #.rs"), "a%3Ab/%C3%A9%20%23.rs");
        #[cfg(unix)]
        assert_eq!(uri("/docs/a.md"), "file:///docs/a.md");
    }
}
