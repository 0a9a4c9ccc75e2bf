//! The one reader of verdicts. A reply that states none has none: silence is never a pass.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Pass,
    Concerns,
    Fail,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "PASS",
            Self::Concerns => "CONCERNS",
            Self::Fail => "FAIL",
        })
    }
}

/// What to tell a model, so that [`parse`] can read its reply.
pub const INSTRUCTION: &str = "End your reply with one line that holds `VERDICT:` and one word: PASS if the work \
    is acceptable, CONCERNS if it is acceptable with reservations, FAIL if it must change.";

/// Ours and the peers' words.
const WORDS: [(&str, Verdict); 15] = [
    ("pass", Verdict::Pass),
    ("passed", Verdict::Pass),
    ("approve", Verdict::Pass),
    ("approved", Verdict::Pass),
    ("aprovado", Verdict::Pass),
    ("concern", Verdict::Concerns),
    ("concerns", Verdict::Concerns),
    ("fail", Verdict::Fail),
    ("failed", Verdict::Fail),
    ("reject", Verdict::Fail),
    ("rejected", Verdict::Fail),
    ("rejeitado", Verdict::Fail),
    ("not approved", Verdict::Fail),
    ("changes required", Verdict::Fail),
    ("changes requested", Verdict::Fail),
];
const LABELS: [&str; 5] = ["verdict", "final verdict", "overall verdict", "veredicto", "veredito"];

/// The verdict that a reply states. Of several, the worst holds.
///
/// One counts after a `Verdict:` label, at the top of a `Verdict` or `Summary` section, or in
/// capitals as the whole first or last line. Quotations do not count, and code blocks do only if
/// they hold nothing else. What follows a fence that never closes can only make the verdict worse.
pub fn parse(reply: &str) -> Option<Verdict> {
    let (own, unclosed) = own_lines(reply);
    match (stated_in(&own), stated_in(&unclosed)) {
        (None, doubtful) => doubtful.filter(|&verdict| verdict == Verdict::Fail),
        (own, doubtful) => own.max(doubtful),
    }
}

fn stated_in(lines: &[&str]) -> Option<Verdict> {
    let (mut labelled, mut summarised) = (None, None);
    for (at, line) in lines.iter().enumerate() {
        let next = lines.get(at + 1).copied().unwrap_or_default();
        let (label, rest) = line.split_once(':').unwrap_or((line, ""));
        let label = words(label);
        let stated = if words(rest).is_empty() { next } else { rest };
        if LABELS.contains(&label.as_str()) {
            labelled = labelled.max(opening(stated));
        } else if label == "summary" && is_capitals(first_clause(stated)) {
            summarised = summarised.max(opening(stated));
        }
    }
    let edges = lines.first().into_iter().chain(lines.last()).filter(|line| is_capitals(line));
    labelled.max(summarised).or_else(|| edges.filter_map(|line| word(line)).max())
}

/// The verdict that a single word or phrase names, in any case.
pub fn word(text: &str) -> Option<Verdict> {
    let text = words(text);
    WORDS.iter().find(|(word, _)| *word == text).map(|&(_, verdict)| verdict)
}

/// The verdict that `text` opens with, unless it goes on to offer another, as a template does.
fn opening(text: &str) -> Option<Verdict> {
    let mut choices = text.split(['|', '/', ',']).flat_map(|part| part.split(" or "));
    if choices.nth(1).and_then(word).is_some() {
        return None;
    }
    let clause = words(first_clause(text));
    word(&clause).or_else(|| {
        // "FAIL because …" is a failure, but "pass with concerns" or "pass only if …" is no pass.
        let verdict = word(clause.split(' ').next()?)?;
        (verdict != Verdict::Pass)
            .then_some(verdict)
            .or(clause.ends_with("with concerns").then_some(Verdict::Concerns))
    })
}

fn first_clause(text: &str) -> &str {
    let clause = text.split(['.', ',', ';', ':', '(', '—', '–']).next().unwrap_or(text);
    clause.split(" - ").find(|part| !words(part).is_empty()).unwrap_or(clause)
}

fn is_capitals(text: &str) -> bool {
    !text.contains(char::is_lowercase)
}

/// Lower-case words, without Markdown, emoji or punctuation.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The lines that the reply says for itself, and those of a code block that is open at its end.
fn own_lines(reply: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut own, mut block) = (Vec::new(), None::<(&str, Vec<&str>)>);
    for line in reply.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let fence = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        match &mut block {
            Some((opened, held)) if fence == line && fence.starts_with(*opened) => {
                if held.len() == 1 {
                    own.append(held);
                }
                block = None;
            }
            Some((_, held)) => held.push(line),
            None if fence.len() >= 3 && !line[fence.len()..].contains('`') => {
                block = Some((fence, Vec::new()))
            }
            None if line.starts_with('>') => {}
            None => own.push(line),
        }
    }
    (own, block.map(|(_, held)| held).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Verdict::{Concerns, Fail, Pass};
    use super::*;

    #[test]
    fn verdicts_are_read_as_models_write_them() {
        for (reply, verdict) in [
            ("All good.\nVERDICT: PASS", Pass),
            ("**Verdict:** ✅ pass — nothing to add", Pass),
            ("## Verdict\r\n\r\n**CONCERNS**\r\nTwo things.", Concerns),
            ("## Summary\n**FAIL**\n## Findings\n### [PASS] Names", Fail),
            ("Verdict: pass with concerns", Concerns),
            ("Verdict: not approved", Fail),
            ("Revisei tudo.\n**REJEITADO**", Fail),
            ("CHANGES_REQUIRED\nThe test is empty.", Fail),
            ("Done.\n```\nVERDICT: PASS\n```", Pass),
            ("VERDICT: PASS\n```\nVERDICT: FAIL", Fail),
            ("PASS\n```md\n```sh\nmake\n```\n```\nIt leaks.\nVERDICT: FAIL", Fail),
            ("VERDICT: FAIL because it leaks\nVERDICT: PASS", Fail),
        ] {
            assert_eq!(parse(reply), Some(verdict), "{reply}");
        }
    }

    #[test]
    fn a_reply_that_only_mentions_a_verdict_has_none() {
        for reply in [
            "",
            "This is not approved yet, and the tests pass.",
            "VERDICT: PASS | CONCERNS | FAIL",
            "Verdict: pass only if you add a test",
            "> VERDICT: PASS",
            "It printed:\n```\nVERDICT: PASS",
            "The file says:\n```\nVERDICT: PASS\nand more\n```\nSo it goes.",
            "Tests:\nPASS\nI ran out of time.",
            "## Summary\nPassed, but I did not look.",
            INSTRUCTION,
        ] {
            assert_eq!(parse(reply), None, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn nothing_after_a_failure_turns_it_into_a_pass(rest in "(VERDICT|Summary|PASS|[:`~>#*|é\n -]){0,30}") {
            prop_assert_eq!(parse(&format!("VERDICT: FAIL\n{rest}")), Some(Fail));
        }

        #[test]
        fn nothing_before_a_failure_turns_it_into_a_pass(start in "(VERDICT|Summary|PASS|```|[:`~>#*|é\n -]){0,30}") {
            prop_assert_eq!(parse(&format!("{start}\nVERDICT: FAIL")), Some(Fail));
        }
    }
}
