//! Findings, and the reader of them in a reply or a record's body.

use std::fmt;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Serialize;

use super::Location;
use crate::engine::{Verdict, verdict};
use crate::team::markdown;
use crate::text;

const MAX_SUMMARY_CHARS: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Pass,
    Note,
    Concern,
    Fail,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    /// `F001` and up.
    pub id: String,
    pub severity: Severity,
    /// One line.
    pub summary: String,
    pub category: Option<String>,
    /// `None` if it gave none, or one that does not exist.
    pub location: Option<Location>,
    /// The id of the decision that is broken.
    pub decision: Option<String>,
    pub detail: String,
}

impl Severity {
    /// Our four words, in any case.
    pub fn named(word: &str) -> Option<Self> {
        match word.trim().to_lowercase().as_str() {
            "pass" => Some(Self::Pass),
            "note" => Some(Self::Note),
            "concern" | "concerns" => Some(Self::Concern),
            "fail" => Some(Self::Fail),
            _ => None,
        }
    }

    /// Also the words that models use in their place. Dropping such a finding could pass a review.
    fn bracketed(word: &str) -> Option<Self> {
        Self::named(word).or_else(|| match word.trim().to_lowercase().as_str() {
            "critical" | "blocker" | "error" | "high" => Some(Self::Fail),
            "warning" | "major" | "medium" => Some(Self::Concern),
            "minor" | "low" | "info" | "nit" | "suggestion" => Some(Self::Note),
            _ => None,
        })
    }

    /// The best verdict that a review with such a finding can have.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Pass | Self::Note => Verdict::Pass,
            Self::Concern => Verdict::Concerns,
            Self::Fail => Verdict::Fail,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

impl Finding {
    pub(super) fn new(severity: Severity, summary: &str) -> Self {
        let summary = text::headline(summary, MAX_SUMMARY_CHARS);
        let (id, detail) = Default::default();
        Self { id, severity, summary, category: None, location: None, decision: None, detail }
    }

    /// Whether it has to be dealt with.
    pub fn is_open(&self) -> bool {
        self.severity >= Severity::Concern
    }

    /// Its location, or `unverified`.
    pub fn place(&self) -> String {
        self.location.as_ref().map_or_else(|| "unverified".into(), Location::to_string)
    }

    pub(super) fn markdown(&self) -> String {
        let fields = [
            ("id", Some(self.id.clone())),
            ("location", Some(format!("`{}`", self.place()))),
            ("category", self.category.clone()),
            ("decision", self.decision.clone()),
        ];
        let fields =
            fields.into_iter().filter_map(|(name, value)| Some(format!("- {name}: {}\n", value?)));
        let Self { severity, summary, detail, .. } = self;
        format!("### [{severity}] {summary}\n\n{}\n{detail}", fields.collect::<String>())
            .trim_end()
            .into()
    }

    /// Takes in a line such as `location: a.rs:3`, and says whether it was one.
    fn take_field(&mut self, line: &str) -> bool {
        let arrow = line.strip_prefix("->").map(|value| ("location", value));
        let Some((name, value)) = arrow.or_else(|| line.split_once(':')) else { return false };
        let word =
            || Some(markdown::plain(value.trim_start_matches('*'))).filter(|word| !word.is_empty());
        match markdown::words(name).as_str() {
            "location" | "file" if self.location.is_none() => {
                self.location = Location::parse(value)
            }
            "category" if self.category.is_none() => self.category = word(),
            "decision"
                if self.decision.is_none() && !value.trim_matches([' ', '*']).contains(' ') =>
            {
                self.decision = word()
            }
            "id" if value.trim().starts_with('F') && value.trim().len() <= 6 => {}
            _ => return false,
        }
        true
    }
}

/// What a reviewer wrote.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    /// All that is in no finding, less its headings and verdict.
    pub summary: String,
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn parse(reply: &str) -> Self {
        // A finding behind a colour code or a no-break space must not be taken for prose.
        let reply = text::printable(&text::unix_lines(reply)).replace('\u{a0}', " ");
        let mut report = Self::default();
        // The heading level of the finding that is being read.
        let mut within: Option<usize> = None;
        for piece in pieces(&reply) {
            let line = if piece.is_code { "" } else { piece.text.trim() };
            let level = line.len() - line.trim_start_matches('#').len();
            let is_heading = level > 0 && line[level..].starts_with(' ');
            if let Some(finding) = opening(line, level) {
                report.findings.push(finding);
                within = Some(if is_heading { level } else { usize::MAX });
                continue;
            }
            if is_heading && within.is_none_or(|own| level <= own) {
                within = None;
                continue;
            }
            if line == "---" || is_only_a_verdict(line) {
                continue;
            }
            let text = match report.findings.last_mut().filter(|_| within.is_some()) {
                Some(finding) => {
                    if finding.take_field(line) {
                        continue;
                    }
                    &mut finding.detail
                }
                None => &mut report.summary,
            };
            text.push_str(&piece.text);
        }
        report.summary = report.summary.trim().to_owned();
        for finding in &mut report.findings {
            finding.detail = finding.detail.trim_start_matches('\n').trim_end().to_owned();
        }
        number(&mut report.findings);
        report
    }
}

pub(super) fn number(findings: &mut [Finding]) {
    for (finding, number) in findings.iter_mut().zip(1..) {
        finding.id = format!("F{number:03}");
    }
}

/// A line, or a whole fenced block.
struct Piece {
    text: String,
    is_code: bool,
}

/// Blocks are fenced anew, so that one which was left open cannot swallow what a record puts after it.
fn pieces(reply: &str) -> Vec<Piece> {
    let lines = |prose: &str| -> Vec<Piece> {
        prose.lines().map(|line| Piece { text: format!("{line}\n"), is_code: false }).collect()
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    let mut events = Parser::new(reply).into_offset_iter();
    while let Some((event, span)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { continue };
        let code: String =
            (events.by_ref())
                .map_while(|(event, _)| {
                    if let Event::Text(text) = event { Some(text.into_string()) } else { None }
                })
                .collect();
        pieces.extend(lines(reply[done..span.start].trim_end_matches(' ')));
        pieces.push(Piece {
            text: text::fenced(&language.replace('`', ""), &code) + "\n",
            is_code: true,
        });
        done = span.end + usize::from(reply[span.end..].starts_with('\n'));
    }
    pieces.extend(lines(&reply[done..]));
    pieces
}

/// `### [SEV] title`, `### SEV: title`, `### SEV title`, `**[SEV]** title` or `- [SEV] title`.
fn opening(line: &str, level: usize) -> Option<Finding> {
    let is_marker = |c: char| c.is_ascii_digit() || matches!(c, '#' | '*' | '-' | '.' | ' ');
    let rest = line.trim_start_matches(is_marker);
    let (severity, title) = match rest.strip_prefix('[') {
        Some(rest) => {
            let (word, title) =
                rest.split_once(']').filter(|(_, title)| !title.starts_with('('))?;
            (Severity::bracketed(word)?, title)
        }
        None if level >= 3 => {
            let (word, title) = rest.split_once([':', ' ', '*'])?;
            (Severity::named(word)?, title)
        }
        None => return None,
    };
    let title = title.trim_matches(['*', ' ']).trim_start_matches([':', '—', '–', ' ']);
    let title = title.trim_start_matches("- ");
    (!title.is_empty()).then(|| Finding::new(severity, title))
}

fn is_only_a_verdict(line: &str) -> bool {
    let stated = line.split_once(':').filter(|(label, _)| markdown::words(label) == "verdict");
    verdict::word(stated.map_or(line, |(_, word)| word)).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_form_of_opening_is_a_finding() {
        let reply = "### [FAIL] a\n### concern b\n### NOTE: c\n**[Pass]** d\n- [CONCERN] e\n\
            ### 6. **[High] f**\n## Concerns\n- [ ] a task\n- [note](a-link)\n### [PASS|FAIL] title";
        let found = Report::parse(reply).findings;
        let found: Vec<_> =
            found.iter().map(|f| format!("{} {} {}", f.id, f.severity, f.summary)).collect();
        assert_eq!(
            found,
            [
                "F001 FAIL a",
                "F002 CONCERN b",
                "F003 NOTE c",
                "F004 PASS d",
                "F005 CONCERN e",
                "F006 FAIL f"
            ]
        );
    }

    #[test]
    fn fields_leave_the_detail_and_code_stays_code() {
        let reply = "## Summary\r\n**FAIL**\r\nIt leaks.\r\n\r\n## Findings\r\n### [FAIL] Leak\r\n\
            **Location:** `a.rs:3`\r\ncategory: io\r\nSee:\r\n```md\r\n### [FAIL] quoted\r\n```\r\n\
            #### Fix\r\nClose it.\r\n### [NOTE] Name\r\n-> b.rs\r\n\r\nVERDICT: FAIL";
        let Report { summary, findings } = Report::parse(reply);
        assert_eq!(summary, "It leaks.");
        assert_eq!(findings.iter().map(Finding::place).collect::<Vec<_>>(), ["a.rs:3", "b.rs"]);
        assert_eq!(findings[0].category.as_deref(), Some("io"));
        assert_eq!(findings[0].detail, "See:\n```md\n### [FAIL] quoted\n```\n#### Fix\nClose it.");
        assert_eq!(findings[1].detail, "");
    }

    #[test]
    fn colours_and_no_break_spaces_hide_no_finding() {
        let findings = Report::parse("\x1b[1m### [FAIL] a\x1b[0m\n###\u{a0}[FAIL] b").findings;
        assert_eq!(findings.iter().map(|one| &one.summary).collect::<Vec<_>>(), ["a", "b"]);
    }

    #[test]
    fn a_block_that_is_left_open_is_closed() {
        let findings = Report::parse("### [FAIL] Leak\n```\nopen(").findings;
        assert_eq!(findings[0].detail, "```\nopen(\n```");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_reply_panics(reply in r"(###|\[FAIL\]|NOTE|location:|->|```|~~~|[ \n\r*#:é1>-]){0,30}") {
            Report::parse(&reply);
        }
    }
}
