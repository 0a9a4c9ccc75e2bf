//! What the wording of a passage says about whether it states a rule, whatever the task is.
//!
//! The cues are English. A passage in another language has none, and is ranked by its match alone.

use super::passage::{Form, Passage, without_marker};
use crate::rank::terms::{Term, each_word};

/// Fields that say who, when and where, and nothing of what.
#[rustfmt::skip]
const METADATA: &[&str] = &[
    "agent", "author", "authors", "by", "date", "decided by", "deciders", "id", "participants",
    "pinned", "requested by", "status", "supersedes", "timestamp",
];
/// Statuses that say an entry's words are not to be followed.
const WITHDRAWALS: &[&str] =
    &["abandoned", "deprecated", "obsolete", "rejected", "reverted", "withdrawn"];
/// A longer value is a sentence, and may say something after all.
const LONGEST_METADATA: usize = 100;

/// Labels and headings under which an entry says what holds.
#[rustfmt::skip]
const RULINGS: &[&str] = &[
    "consequence", "constraint", "convention", "decision", "directive", "fix", "implication",
    "pattern", "policy", "resolution", "rule", "solution", "what",
];
/// Those under which it tells the story.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "alternative", "background", "context", "file", "next step", "option", "problem", "reference",
    "related", "status", "summary", "test result", "validation", "verification",
];
#[rustfmt::skip]
const SILENT: &[&str] = &[
    "consequences", "decision", "decisions", "details", "impact", "implementation", "implications",
    "learnings", "notes", "rationale", "summary", "what", "why",
];
const EXPLANATIONS: &[&str] = &["context", "impact", "problem", "rationale", "why"];
const REPORTS: &[&str] =
    &["added", "created", "fixed", "implemented", "merged", "ran", "updated", "verified", "wrote"];

/// The passage's terms, and the log-odds that it is a rule: roughly, above 0 for one and below it for
/// a report, a fragment or a listing. Cutting it into words is the dear part, so that is done once.
pub fn read(passage: &Passage) -> (Vec<Term>, f32) {
    let mut terms = Vec::with_capacity(passage.text.len() / 6);
    let (mut orders, mut limits) = (false, false);
    each_word(passage.text, |word, _| {
        terms.extend(Term::of(word));
        let mut buffer = [0; 8];
        let Some(lower) = buffer.get_mut(..word.len()) else { return };
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        orders |= is_order(lower);
        limits |= is_limit(lower);
    });
    let likeness = rule_likeness(passage, terms.len(), orders, limits);
    (terms, likeness)
}

fn rule_likeness(passage: &Passage, terms: usize, orders: bool, limits: bool) -> f32 {
    let item = without_marker(passage.text);
    let opening = opening_of(item);
    let is_labelled = item.bytes().take(32).any(|byte| byte == b':');
    let is_path = item
        .strip_prefix('`')
        .and_then(|rest| rest.split_once('`'))
        .is_some_and(|(code, _)| code.contains('/'));
    let is_prose = passage.form == Form::Prose;
    let cues = [
        (
            is_prose
                && (orders || ["Do not", "do not", "NOT"].iter().any(|order| item.contains(order))),
            1.2,
        ),
        (is_prose && limits, 0.7),
        (is_prose && item.contains('`'), 0.3),
        (is_labelled && opens_with(opening, RULINGS), 0.7),
        (opens_with(opening_of(passage.context), RULINGS), 0.3),
        (is_labelled && opens_with(opening, EXPLANATIONS), -0.8),
        (opens_with(opening, REPORTS), -1.0),
        (is_path, -1.0),
        (item.ends_with('?'), -1.0),
        (item.trim_end_matches('*').ends_with(':'), -0.5),
        (passage.aside, -1.3),
        (terms < 6, -1.5),
        (terms > 36, -1.0),
        (!is_prose, -2.0),
    ];
    cues.iter().filter(|(present, _)| *present).map(|(_, weight)| weight).sum()
}

fn is_order(word: &[u8]) -> bool {
    matches!(
        word,
        b"must" | b"never" | b"always" | b"should" | b"don" | b"avoid" | b"cannot" | b"prefer"
    )
}

#[rustfmt::skip]
fn is_limit(word: &[u8]) -> bool {
    matches!(
        word,
        b"all" | b"any" | b"every" | b"future" | b"if" | b"instead" | b"no" | b"not" | b"only" | b"rather"
            | b"require" | b"requires" | b"use" | b"when" | b"without"
    )
}

/// A line such as `**By:** Otto`.
pub fn is_metadata(line: &str) -> bool {
    let field = opening_of(line).split_once(':').filter(|_| line.len() <= LONGEST_METADATA);
    field.is_some_and(|(name, _)| {
        METADATA.iter().any(|known| name.trim_end_matches('*').eq_ignore_ascii_case(known))
    })
}

/// The status at the top of `body`, if it takes the entry back.
pub fn withdrawal(body: &str) -> Option<&'static str> {
    let field = body.lines().take(8).map(opening_of).find(|line| opens_with(line, &["status"]))?;
    let status = opening_of(field.split_once(':')?.1);
    WITHDRAWALS.iter().copied().find(|word| opens_with(status, &[word]))
}

pub fn is_aside(heading: &str) -> bool {
    opens_with(opening_of(heading), ASIDES)
}

/// Whether a passage reads the same without this heading or label above it.
pub fn is_silent_context(context: &str) -> bool {
    context.is_empty() || SILENT.iter().any(|word| context.eq_ignore_ascii_case(word))
}

fn opening_of(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphabetic())
}

/// Whether `text` opens with one of `words`, or with its plural.
fn opens_with(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| {
        text.split_at_checked(word.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(word)
                && !rest.strip_prefix('s').unwrap_or(rest).starts_with(char::is_alphanumeric)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::super::passage::split;
    use super::*;

    #[test]
    fn a_rule_outranks_a_remark_which_outranks_a_report() {
        let [rule, remark, report] = [
            "- Refunds must never exceed the charge",
            "- Refunds go through the ledger",
            "- Added refunds to the ledger",
        ]
        .map(|line| read(&split(&format!("{line} of card payments taken last week"))[0]).1);
        assert!(rule > remark && remark > report, "{rule} {remark} {report}");
    }

    #[test]
    fn metadata_is_known_in_each_spelling() {
        assert!(
            ["**By:** Otto", "- **Date**: 2026-03-04", "status: Accepted"]
                .into_iter()
                .all(is_metadata)
        );
        assert!(!is_metadata("**Bypass:** never"));
    }
}
