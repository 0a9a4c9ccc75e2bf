//! What the words of a heading say about the text under it.

use super::Date;

/// Words that name a part of an entry: "Context", "Alternatives considered", "Files changed".
/// Sorted, for binary search.
#[rustfmt::skip]
const PART_WORDS: &[&str] = &[
    "acceptance", "action", "actions", "affected", "alternatives", "analysis", "and", "approach",
    "assessment", "background", "benefits", "cause", "change", "changed", "changes", "conclusion",
    "cons", "consequences", "considered", "constraints", "context", "convention", "coverage",
    "created", "criteria", "current", "date", "decided", "decision", "decisions", "deliverables",
    "description", "design", "details", "directive", "evidence", "example", "examples", "executive",
    "files", "finding", "findings", "fix", "follow", "for", "forward", "future", "going", "how",
    "impact", "implementation", "implications", "items", "key", "learnings", "location", "made",
    "matters", "mitigations", "modified", "motivation", "negative", "next", "note", "notes",
    "observations", "of", "off", "offs", "open", "options", "out", "outcome", "outcomes", "overview",
    "points", "positive", "problem", "proposal", "proposed", "pros", "purpose", "questions",
    "rationale", "reason", "reasoning", "recommendation", "recommendations", "recommended",
    "references", "rejected", "related", "required", "resolution", "result", "results", "risk",
    "risks", "root", "scope", "sign", "solution", "state", "statement", "status", "steps", "success",
    "summary", "supersedes", "team", "test", "testing", "tests", "the", "this", "timeline", "trade",
    "tradeoffs", "up", "update", "ups", "validation", "verdict", "verification", "was", "we", "what",
    "why", "work",
];
const SEPARATORS: [char; 8] = [' ', ':', '-', '—', '–', '|', '·', ','];

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_any(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name))
}

/// `text` after the words `opening`, in any letter case.
pub fn after<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(opening.len())?;
    (head.eq_ignore_ascii_case(opening) && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// Without the emoji, bullet and emphasis that come first.
pub fn undecorated(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
}

pub fn names_a_part(heading: &str) -> bool {
    let name = heading.split('(').next().unwrap_or(heading);
    let is_part_word = |word: &str| {
        let lower = || word.bytes().map(|byte| byte.to_ascii_lowercase());
        PART_WORDS.binary_search_by(|known| known.bytes().cmp(lower())).is_ok()
    };
    let mut words = words(name).filter(|word| !word.bytes().all(|b| b.is_ascii_digit())).peekable();
    words.peek().is_some() && words.all(is_part_word)
}

/// The title in `Decision: title`.
pub fn after_decision(heading: &str) -> Option<&str> {
    let rest = after(heading, "decision")?.trim_start();
    let title = rest.trim_start_matches(SEPARATORS);
    (title.len() < rest.len() && !title.is_empty()).then_some(title)
}

/// `ADR-007: …`, `D12 — …` or `Session 4`.
pub fn is_numbered(heading: &str) -> bool {
    let letters = heading.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (series, rest) = heading.split_at(letters);
    is_any(series, &["adr", "d", "dec", "ud", "session"])
        && rest.trim_start_matches(['-', ' ']).starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a title calls itself a directive, unlike "Move the tooltip directive to core".
pub fn is_directive(title: &str) -> bool {
    const WORD: &str = "directive";
    memchr::memchr2_iter(b'v', b'V', title.as_bytes()).any(|v| {
        let start = v.checked_sub(WORD.len() - 2);
        let Some((before, rest)) = start.and_then(|start| title.split_at_checked(start)) else {
            return false;
        };
        let Some(rest) = after(rest, WORD).or_else(|| after(rest, "directives")) else {
            return false;
        };
        let previous = words(before).next_back().unwrap_or_default();
        let opens = !before.trim_end().ends_with(char::is_alphabetic);
        let closes = !rest.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '`');
        let is_label = title[before.len()..].starts_with('D') && !rest.trim().is_empty();
        is_any(previous, &["user", "owner", "human", "copilot", "standing"])
            || (closes && (opens || is_label || rest.starts_with(')')))
    })
}

/// `~~Title~~`, `Title (superseded)` or `SUPERSEDED: Title`.
pub fn is_superseded(title: &str) -> bool {
    title.starts_with("~~")
        || memchr::memchr3_iter(b'(', b'[', b'S', title.as_bytes()).any(|at| {
            let rest = &title[at..];
            rest.starts_with("SUPERSEDED") || after(&rest[1..], "superseded").is_some()
        })
}

/// A heading that holds entries and is none itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    CoreContext,
    /// Its own text is about the file: a title, `Governance`, `Project Context`.
    Preface,
    /// Its own text is a run of notes: `Learnings`, `Active Decisions`.
    List,
}

pub fn container(heading: &str, level: u8, in_history: bool, is_dated: bool) -> Option<Container> {
    let heading = undecorated(heading);
    if in_history && after(heading, "core context").is_some() {
        return Some(Container::CoreContext);
    }
    if is_dated {
        return None;
    }
    let is_short = words(heading).nth(3).is_none();
    let first_is = |names: &[&str]| words(heading).next().is_some_and(|word| is_any(word, names));
    let last_is =
        |names: &[&str]| words(heading).next_back().is_some_and(|word| is_any(word, names));
    let (is_preface, is_list) = match in_history {
        true => (
            after(heading, "project context").is_some()
                || (level == 1
                    && words(heading).any(|word| is_any(word, &["history", "learnings"]))),
            is_short && (first_is(&["learnings", "recent"]) || last_is(&["learnings", "updates"])),
        ),
        false => (
            heading.eq_ignore_ascii_case("governance")
                || (level == 1 && is_short && last_is(&["decisions", "log", "archive"])),
            is_short
                && first_is(&["active", "archived", "deferred", "recent"])
                && last_is(&["decisions"]),
        ),
    };
    is_preface.then_some(Container::Preface).or(is_list.then_some(Container::List))
}

/// "UI Decisions" or "Standing Directives": with nothing of its own under it, it heads a group.
pub fn is_plural(heading: &str) -> bool {
    let name = heading.split('(').next().unwrap_or(heading);
    words(name).next_back().is_some_and(|word| is_any(word, &["decisions", "directives"]))
}

/// A title without the date and the `Decision:` around it.
pub fn bare(heading: &str) -> &str {
    let title = match Date::find(heading) {
        Some((_, at)) if undecorated(&heading[..at.start]).is_empty() => heading[at.end..]
            .trim_start_matches([')', ']', '*'])
            .trim_start_matches(SEPARATORS)
            .trim_start_matches("** "),
        Some((_, at)) if heading[..at.start].ends_with('(') && &heading[at.end..] == ")" => {
            heading[..at.start - 1].trim_end()
        }
        Some((_, at)) if at.end == heading.len() => {
            heading[..at.start].trim_end_matches(SEPARATORS)
        }
        _ => heading,
    };
    after_decision(title).unwrap_or(title)
}

/// Like [`bare`], for a line that may be a bullet or all in bold.
pub fn bare_line(line: &str) -> &str {
    let line = line.trim_start();
    let line =
        ["- ", "* ", "+ "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
    let bold = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    bare(
        bold.filter(|words| !words.contains("**"))
            .map_or(line, |words| words.trim_end_matches(':')),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn part_words_are_sorted() {
        assert!(PART_WORDS.is_sorted());
    }

    #[test]
    fn only_a_title_that_calls_itself_a_directive_is_one() {
        for title in [
            "2026-03-04: User directive",
            "USER DIRECTIVES (Pat)",
            "Directive: no force pushes",
            "2026-03-04: Directive 2 — small commits",
            "Lint Directive — no warnings",
            "Tag every release (Pat directive)",
            "copilot-directive-1772615700",
        ] {
            assert!(is_directive(title), "{title}");
        }
        for title in [
            "Move the tooltip directive to core",
            "Tighten CSP directives",
            "Directive parsing",
            "év",
        ] {
            assert!(!is_directive(title), "{title}");
        }
    }

    #[test]
    fn a_bare_title_has_no_date_or_prefix() {
        for heading in [
            "2026-03-04T09:15Z: Round late",
            "2026-03-04 — Decision: Round late",
            "Round late (2026-03-04)",
            "Round late — 2026-03-04",
            "**2026-03-04:** Round late",
            "- **Round late (2026-03-04):**",
        ] {
            assert_eq!(bare_line(heading), "Round late", "{heading}");
        }
    }
}
