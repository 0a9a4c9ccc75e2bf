//! A review as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;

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
                    "rules": rules.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
                }},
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
            "message": {"text": format!("{}\n\n{}", finding.summary, finding.detail).trim_end()},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": path},
                "region": {"startLine": first, "endLine": last},
            }}],
            "properties": {"id": finding.id, "location": finding.place(), "decision": finding.decision},
        })
    }
}

fn uri(path: &str) -> String {
    let encoded = path.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    encoded.collect()
}
