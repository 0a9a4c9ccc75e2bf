//! The record of a review: one Markdown file, written once. Squadron's records read as ours do.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::finding::Report;
use super::{Finding, Location, Severity, front_matter};
use crate::engine::{Verdict, verdict};
use crate::runtime::Mock;
use crate::team::markdown;
use crate::text;

const LEFT_OUT: &str = "## Changed and not reviewed";
/// Squadron's records can go on to quote the prompt, with its sample findings.
const DEBUG: &str = "\n## Debug: Prompt & Response";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Record {
    pub template: String,
    /// What was reviewed, in a few words.
    pub subject: String,
    /// `None` is UNKNOWN.
    #[serde(serialize_with = "verdict_or_unknown")]
    pub verdict: Option<Verdict>,
    pub commit: Option<String>,
    /// The Git tree that was reviewed, if it had uncommitted changes.
    pub tree: Option<String>,
    pub model: Option<String>,
    pub created: Option<Timestamp>,
    pub left_out: Vec<String>,
    pub summary: String,
    pub findings: Vec<Finding>,
}

fn verdict_or_unknown<S: Serializer>(verdict: &Option<Verdict>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&label(*verdict))
}

fn label(verdict: Option<Verdict>) -> String {
    verdict.map_or_else(|| "UNKNOWN".into(), |verdict| verdict.to_string())
}

impl Record {
    pub fn verdict_label(&self) -> String {
        label(self.verdict)
    }

    /// Whether the mock runtime wrote it, and so no model read anything.
    pub fn is_rehearsal(&self) -> bool {
        self.model.as_deref() == Some(Mock::ID)
    }

    /// The findings that have to be dealt with.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_open())
    }

    /// The record for a reader, as it is posted on a pull request.
    pub fn markdown(&self) -> String {
        let mut sections = vec![
            format!("# Review: {} — {}", self.template, self.subject),
            format!("**Verdict:** {}", self.verdict_label()),
        ];
        if !self.summary.is_empty() {
            sections.push(format!("## Summary\n\n{}", self.summary));
        }
        if !self.findings.is_empty() {
            sections.push("## Findings".into());
            sections.extend(self.findings.iter().map(Finding::markdown));
        }
        if !self.left_out.is_empty() {
            sections.push(format!("{LEFT_OUT}\n\n{}", text::fenced("", &self.left_out.join("\n"))));
        }
        sections.join("\n\n") + "\n"
    }

    pub(super) fn file_text(&self) -> String {
        let finding = |finding: &Finding| {
            let Finding { id, severity, summary, category, decision, .. } = finding;
            json!({
                "id": id, "severity": severity, "category": category, "summary": summary,
                "location": finding.place(), "decision": decision,
            })
        };
        let fields = json!({
            "docType": "review",
            "reviewType": self.template,
            "subject": self.subject,
            "verdict": self.verdict_label(),
            "reviewedSha": self.commit,
            "reviewedTree": self.tree,
            "aiModel": self.model,
            "created": self.created,
            "findings": self.findings.iter().map(finding).collect::<Vec<_>>(),
        });
        front_matter::above(fields, &self.markdown())
    }

    /// Reads a review, or gives `None` for any other document. Where the front matter is missing a
    /// field or is not valid YAML, as some of Squadron's is not, the body supplies it.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text::unix_lines(text);
        let (yaml, body) = text::front_matter(&text);
        let yaml = yaml?;
        let field = |name: &str| front_matter::field(yaml, name);
        field("docType").filter(|kind| kind.eq_ignore_ascii_case("review"))?;
        let (body, left_out) = body.rsplit_once(&format!("\n{LEFT_OUT}")).unwrap_or((body, ""));
        let body = body.split(DEBUG).next().unwrap_or(body);
        let (report, outline) = (Report::parse(body), markdown::Document::parse(body));
        let summary = outline.section("summary").map_or("", |section| section.body);
        let listed =
            text::yaml::<Value>(yaml, "").ok().and_then(|fields| listed_findings(&fields, &report));
        let day = || {
            field("dateCreated")?
                .parse::<Date>()
                .ok()?
                .to_zoned_datetime(jiff::tz::TimeZone::UTC)
                .ok()
        };
        Some(Self {
            template: field("reviewType").unwrap_or_else(|| "review".into()),
            subject: ["subject", "sourceDocument", "slice"]
                .into_iter()
                .find_map(field)
                .or_else(|| Some(outline.headings.first()?.title.clone()))
                .unwrap_or_default(),
            verdict: match field("verdict") {
                Some(stated) => verdict::word(&stated),
                None => [markdown::field(body, "verdict"), Some(text::headline(summary, 80))]
                    .into_iter()
                    .find_map(|stated| verdict::parse(&format!("Verdict: {}", stated?))),
            },
            commit: field("reviewedSha"),
            tree: field("reviewedTree"),
            model: field("aiModel"),
            created: field("created")
                .and_then(|time| time.parse().ok())
                .or_else(|| Some(day()?.timestamp())),
            left_out: left_out
                .lines()
                .map(str::trim_end)
                .filter(|line| !line.is_empty() && !line.starts_with("```"))
                .map(String::from)
                .collect(),
            findings: listed.unwrap_or(report.findings),
            summary: Report::parse(summary).summary,
        })
    }
}

/// The front matter's findings, with what the body adds to each. `None` if any is unreadable.
fn listed_findings(fields: &Value, body: &Report) -> Option<Vec<Finding>> {
    let listed = fields.get("findings")?.as_array().filter(|listed| !listed.is_empty())?;
    let finding = |(at, fields): (usize, &Value)| {
        let field = |name: &str| fields.get(name)?.as_str().map(str::to_owned);
        let written = body.findings.get(at).filter(|_| body.findings.len() == listed.len());
        let location = field("location")
            .map_or_else(|| written?.location.clone(), |place| Location::parse(&place));
        Some(Finding {
            id: field("id")?,
            category: field("category"),
            decision: field("decision"),
            location,
            detail: written.map(|finding| finding.detail.clone()).unwrap_or_default(),
            ..Finding::new(Severity::named(&field("severity")?)?, &field("summary")?)
        })
    };
    listed.iter().enumerate().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn squadrons_record_reads_from_its_body_when_its_yaml_is_invalid() {
        let text = "---\ndocType: review\nreviewType: slice\nverdict: CONCERNS\nsourceDocument: \nslice: cache\n\
            dateCreated: 20260403\nreviewedSha: 1234e56\nfindings:\n  - id: F001\n    summary: \"A \"quoted\" word\"\n---\n\n\
            **Verdict:** CONCERNS\n\n## Findings\n\n### [CONCERN] A \"quoted\" word\n\nWhy.\n\n-> src/a.py:10\n\n---\n\n\
            ## Debug: Prompt & Response \n\n### [FAIL] Finding title\n";
        let record = Record::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!((record.verdict, record.subject.as_str()), (Some(Verdict::Concerns), "cache"));
        assert_eq!(record.commit.as_deref(), Some("1234e56"));
        assert_eq!(record.created.unwrap().to_string(), "2026-04-03T00:00:00Z");
        let [finding] = record.findings.as_slice() else { panic!("{record:?}") };
        assert_eq!((finding.place().as_str(), finding.detail.as_str()), ("src/a.py:10", "Why."));
    }

    #[test]
    fn a_stated_unknown_holds_and_a_missing_verdict_comes_from_the_summary() {
        let verdict = |fields: &str| {
            let text = format!(
                "---\ndocType: review\n{fields}---\nOf two commits.\n## Summary\n**PASS with CONCERNS**\n\n**Verdict**: PASS with edits\n"
            );
            Record::parse(&text).unwrap().verdict
        };
        assert_eq!(verdict("verdict: UNKNOWN\n"), None);
        assert_eq!(verdict(""), Some(Verdict::Concerns));
        assert_eq!(Record::parse("---\ndocType: review-resolution\n---\n"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_record_reads_back_whatever_the_reviewer_wrote(
            title in r#"[a-z][a-z"':#\\{é -]{0,20}[a-z]"#,
            detail in r"(---|```|verdict: PASS|## x|[a\n:]){0,12}",
        ) {
            let report = Report::parse(&format!("Fine.\n### [FAIL] {title}\nlocation: a b.rs:3\n\n{detail}"));
            let record = Record {
                template: "code".into(),
                subject: title,
                verdict: Some(Verdict::Fail),
                commit: Some("0123".into()),
                tree: None,
                model: None,
                created: Some(Timestamp::UNIX_EPOCH),
                left_out: vec!["Cargo.lock".into()],
                summary: "Fine.".into(),
                findings: report.findings,
            };
            prop_assert_eq!(Record::parse(&record.file_text()), Some(record));
        }
    }
}
