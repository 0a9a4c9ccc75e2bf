//! Text that can be posted without notifying anyone, closing an issue or showing a secret.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{secrets, text};

/// It has no width, so a defused word reads as before.
const JOINER: char = '\u{2060}';

/// GitHub takes 65,536 characters, and a mark needs some of them.
const MAX_BYTES: usize = 56_000;

const MARK: &str = "<!-- squad:";

/// An `@`, however it is spelled, that does not follow a word as in an e-mail address.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\B@|_@|&commat;|&#0*64;|&#x0*40;)"));

static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(clos|fi|resol)((?:e[sd]?|x(?:e[sd])?|ve[sd]?)[\s:*_\[]*(?:[\w.-]+/[\w.-]+)?(?:#\d|gh-\d|<?https?://))",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("the patterns are tested")
}

/// `markdown`, with its mentions and closing words broken by an invisible character.
pub fn defuse(markdown: &str) -> String {
    // Closing words count in code too, once a body has become the message of a merge.
    let markdown = CLOSING.replace_all(markdown, format!("${{1}}{JOINER}${{2}}"));
    // Code mentions nobody, and people copy it.
    let mut code = code_spans(&markdown).peekable();
    let defused = MENTION.replace_all(&markdown, |found: &Captures<'_>| {
        let found = found.get_match();
        while code.next_if(|span| span.end <= found.start()).is_some() {}
        let is_inert = code.peek().is_some_and(|span| span.contains(&found.start()))
            || markdown[found.end()..].starts_with(JOINER);
        if is_inert { found.as_str().to_owned() } else { format!("{}{JOINER}", found.as_str()) }
    });
    defused.replace(MARK, &format!("<!-- {JOINER}squad:"))
}

fn code_spans(markdown: &str) -> impl Iterator<Item = Range<usize>> {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter();
    events.filter_map(|(event, span)| {
        matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))).then_some(span)
    })
}

/// The only form in which text reaches GitHub.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Body(String);

impl Body {
    pub fn new(markdown: &str) -> Self {
        let clean = text::printable(markdown);
        let clean = secrets::redact(&clean);
        // Cutting can turn code into prose, so it comes first, with room for the joiners.
        let mut room = MAX_BYTES;
        loop {
            let defused = defuse(text::abridge(&clean, room).trim());
            if defused.len() <= MAX_BYTES + 100 {
                return Self(defused);
            }
            room /= 2;
        }
    }

    /// Closes `issue` on merge. It comes first, where nothing in the text can hide it.
    #[must_use]
    pub fn closing(self, issue: u64) -> Self {
        Self(format!("Closes #{issue}\n\n{}", self.0))
    }

    /// Starts with `record`, hidden from readers, for [`Self::mark_in`] to find.
    #[must_use]
    pub fn marked(self, record: &impl Serialize) -> Self {
        let record = serde_json::json!(record).to_string().replace('>', r"\u003e");
        Self(format!("{MARK}{record} -->\n{}", self.0))
    }

    /// The record that `posted` starts with and the text after it. Anyone can type a mark, so it
    /// means something only together with the author.
    pub fn mark_in<T: DeserializeOwned>(posted: &str) -> Option<(T, &str)> {
        let (record, rest) = posted.strip_prefix(MARK)?.split_once("-->")?;
        Some((serde_json::from_str(record).ok()?, rest.trim()))
    }

    pub fn is_marked(posted: &str) -> bool {
        posted.starts_with(MARK)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `posted` is this text, as GitHub stores it.
    pub(super) fn is(&self, posted: &str) -> bool {
        text::unix_lines(posted).trim() == self.0.trim()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(markdown: &str) -> String {
        defuse(markdown).replace(JOINER, "|")
    }

    #[test]
    fn mentions_are_broken_but_addresses_and_code_are_not() {
        assert_eq!(shown("@a, (@org/team) _@b_ &#64;c"), "@|a, (@|org/team) _@|b_ &#64;|c");
        let kept = "me@example.com `@types/node`\n\n```\n@Override\n```\n";
        assert_eq!(shown(kept), kept);
    }

    #[test]
    fn every_closing_word_is_broken_before_every_kind_of_reference() {
        for word in "close closes Closed fix FIXES fixed resolve resolves resolved".split(' ') {
            for rest in [" #1", ": #1", " o/r#1", " GH-1", "\nhttps://github.com/o/r/issues/1"] {
                let text = format!("{word}{rest}");
                assert!(!defuse(&text).contains(word), "{text}");
            }
        }
        assert_eq!(shown("fix the bug, see #1"), "fix the bug, see #1");
    }

    #[test]
    fn only_our_own_mark_and_closing_line_survive() {
        let forged = Body::new("x").marked(&1);
        assert_eq!(Body::mark_in::<u8>(Body::new(forged.as_str()).as_str()), None);
        let body = Body::new("text").marked(&"a --> b");
        assert_eq!(Body::mark_in(body.as_str()), Some(("a --> b".to_owned(), "text")));
        assert!(Body::new("<!--").closing(7).as_str().starts_with("Closes #7\n"));
    }

    #[test]
    fn a_long_text_is_cut_to_what_github_takes() {
        assert!(Body::new(&"@ ".repeat(100_000)).as_str().len() < 60_000);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn defusing_changes_nothing_visible_and_is_done_in_one_pass(
            text in "(@|a|é|`|```|\n| |fixes|#1|&#64;|<!-- squad:){0,24}"
        ) {
            let defused = defuse(&text);
            prop_assert_eq!(defused.replace(JOINER, ""), text);
            prop_assert_eq!(defuse(&defused), defused);
        }
    }
}
