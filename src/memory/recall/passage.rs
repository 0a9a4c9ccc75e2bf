//! An entry cut into the smallest pieces that can be quoted alone: a list item, a paragraph, a
//! table row or a block of code.
//!
//! This reads lines and is no Markdown parser. Entries are often not valid Markdown, and a fence
//! that never closes must not swallow the rules after it.

use std::borrow::Cow;

use super::cues;
use crate::rank::tokens::hundredths;

/// A longer paragraph is cut between sentences, so that one rule does not cost a page.
const LONGEST_PARAGRAPH: usize = 800;
/// A longer block is too dear to quote, and is often prose between two stray fences.
const LONGEST_CODE: usize = 4000;
/// Up to this length, a line that ends in a colon only names what follows it.
const LONGEST_LABEL: usize = 48;
const LONGEST_CONTEXT: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Prose,
    Row,
    Code,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Passage<'a> {
    pub text: &'a str,
    pub form: Form,
    /// The heading or label above it, or its table's first row. Without this, a rejected option
    /// would read as an order.
    pub context: &'a str,
    /// Counts the headings before it.
    pub section: usize,
    /// Whether it is under a heading such as "Background" or "Alternatives".
    pub aside: bool,
}

impl Passage<'_> {
    /// On one line and without the markup of a bold label, which costs tokens and says nothing.
    pub fn compact(&self) -> Cow<'_, str> {
        if self.form == Form::Code {
            return self.text.into();
        }
        let line = self.text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let item = without_marker(&line);
        match item.strip_prefix("**").and_then(|rest| rest.split_once("**")) {
            Some((label, rest)) if label.starts_with(char::is_alphanumeric) => {
                format!("{}{label}{rest}", &line[..line.len() - item.len()]).into()
            }
            _ => line.into(),
        }
    }
}

/// Passages of one entry, a line each, under as much context as they need.
pub fn quote<'a>(passages: impl IntoIterator<Item = &'a Passage<'a>>) -> String {
    let mut text = String::new();
    let mut above = None;
    for passage in passages.into_iter().filter(|passage| !passage.text.is_empty()) {
        text.extend([&context_line(above, passage), &*passage.compact(), "\n"]);
        above = Some(passage);
    }
    text
}

/// In hundredths of a token, what `passage` adds to a quotation, less its context.
pub fn own_cost(passage: &Passage) -> usize {
    hundredths(&format!("{}\n", passage.compact()))
}

/// With its context, between these neighbours.
pub fn added_cost<'a>(
    above: Option<&Passage<'a>>,
    passage: &Passage<'a>,
    below: Option<&Passage<'a>>,
    own_cost: usize,
) -> usize {
    let context = |above, passage| hundredths(&context_line(above, passage));
    let (before, after) =
        below.map_or((0, 0), |below| (context(above, below), context(Some(passage), below)));
    (context(above, passage) + own_cost + after).saturating_sub(before)
}

fn context_line<'a>(above: Option<&Passage<'a>>, passage: &Passage<'a>) -> String {
    let shown =
        |context: &'a str| Some(context).filter(|context| !cues::is_silent_context(context));
    let last = above.and_then(|above| shown(above.context));
    match shown(passage.context) {
        own if own == last => String::new(),
        Some(own) if above.is_some_and(|above| above.text == own) => String::new(),
        // A blank line ends the context above.
        None => "\n".to_owned(),
        Some(head) if passage.form == Form::Row => format!("{head}\n"),
        Some(own) => {
            // Of a long sentence, it is the end that leads in to the list.
            let end = &own[own.ceil_char_boundary(own.len().saturating_sub(LONGEST_CONTEXT))..];
            let words: Vec<_> =
                end.split_whitespace().skip(usize::from(end.len() < own.len())).collect();
            let cut = if end.len() < own.len() { "… " } else { "" };
            format!("{cut}{}:\n", words.join(" ").trim_end_matches([':', '*']))
        }
    }
}

/// The passages of an entry's body, without its metadata.
pub fn split(body: &str) -> Vec<Passage<'_>> {
    let mut splitter = Splitter { body, ..Splitter::default() };
    let mut at = 0;
    while let Some(line) = body[at..].split_inclusive('\n').next() {
        at = splitter.take(at, line);
    }
    splitter.end_paragraph(at);
    splitter.passages
}

/// A line that ends in a colon, and so governs what follows it.
#[derive(Clone, Copy)]
struct Label<'a> {
    text: &'a str,
    /// Its indent if it is a list item, in which case it governs only the items inside it.
    item_indent: Option<usize>,
    is_used: bool,
}

impl<'a> Label<'a> {
    fn new(text: &'a str, line: &str) -> Self {
        Self { text, item_indent: is_item(line).then(|| indent(line)), is_used: false }
    }

    fn governs(&self, line: &str) -> bool {
        match self.item_indent {
            Some(own) => indent(line) > own,
            None => is_item(line) || !self.is_used,
        }
    }
}

#[derive(Default)]
struct Splitter<'a> {
    body: &'a str,
    passages: Vec<Passage<'a>>,
    paragraph: Option<usize>,
    heading: &'a str,
    label: Option<Label<'a>>,
    table_head: Option<&'a str>,
    section: usize,
    /// The level of the heading that began an aside.
    aside: Option<usize>,
    /// Once a fence has been left open, there is no telling which of the later ones open or close.
    fences_broken: bool,
}

impl<'a> Splitter<'a> {
    /// Reads the line at `at`, and returns where the next one to read begins.
    fn take(&mut self, at: usize, indented: &'a str) -> usize {
        let next = at + indented.len();
        let line = indented.trim();
        if self.paragraph.is_some() && continues_paragraph(line) {
            return next;
        }
        self.end_paragraph(at);
        if !line.starts_with('|') {
            self.table_head = None;
        }

        if let Some(fence) = fence_of(line) {
            let Some(end) = self.end_of_code(fence, next) else { return next };
            self.push(self.body[at..end].trim(), Form::Code);
            return end;
        } else if let Some((level, heading)) = heading_of(line) {
            self.aside = self.aside.filter(|&began| began < level);
            self.aside = self.aside.or(cues::is_aside(heading).then_some(level));
            (self.heading, self.label) = (heading, None);
            self.section += 1;
        } else if !line.contains(char::is_alphanumeric)
            || is_comment(line)
            || (self.passages.is_empty() && cues::is_metadata(line))
        {
            // Rules, blank lines and the like only end a paragraph.
        } else if line.starts_with('|') {
            match self.table_head {
                Some(_) => self.push(line, Form::Row),
                None => self.table_head = Some(line),
            }
        } else if let Some(label) = label_of(line) {
            self.label = Some(Label::new(label, indented));
        } else {
            self.label = self.label.filter(|label| label.governs(indented));
            self.paragraph = Some(at);
        }
        next
    }

    fn end_of_code(&mut self, fence: &str, start: usize) -> Option<usize> {
        if self.fences_broken {
            return None;
        }
        let mut at = start;
        for line in self.body[start..].split_inclusive('\n') {
            at += line.len();
            if at - start > LONGEST_CODE {
                break;
            }
            if fence_of(line.trim()).is_some_and(|own| own.starts_with(fence) && own == line.trim())
            {
                return Some(at);
            }
        }
        self.fences_broken = true;
        None
    }

    fn end_paragraph(&mut self, end: usize) {
        let Some(start) = self.paragraph.take() else { return };
        let mut rest = self.body[start..end].trim();
        while rest.len() > LONGEST_PARAGRAPH {
            let from = rest.ceil_char_boundary(LONGEST_PARAGRAPH / 2);
            let ends_sentence = |at: &usize| rest[*at..].starts_with([' ', '\n', '\r']);
            let mut stops = rest[from..].match_indices('.').map(|(at, _)| from + at + 1);
            let Some(cut) = stops.find(ends_sentence) else { break };
            self.push(&rest[..cut], Form::Prose);
            rest = rest[cut..].trim_start();
        }
        self.push(rest, Form::Prose);
        if rest.trim_end_matches('*').ends_with(':') {
            self.label = Some(Label::new(rest, &self.body[start..end]));
        }
    }

    fn push(&mut self, text: &'a str, form: Form) {
        self.label.iter_mut().for_each(|label| label.is_used = true);
        let label = self.label.map(|label| label.text);
        self.passages.push(Passage {
            text,
            form,
            context: self.table_head.or(label).unwrap_or(self.heading),
            section: self.section,
            aside: self.aside.is_some() || label.is_some_and(cues::is_aside),
        });
    }
}

fn continues_paragraph(line: &str) -> bool {
    let opens_block = line.starts_with('|') || line.starts_with("**") || line.starts_with('📌');
    line.contains(char::is_alphanumeric)
        && !opens_block
        && !is_item(line)
        && heading_of(line).is_none()
        && fence_of(line).is_none()
        && !is_comment(line)
}

fn is_item(line: &str) -> bool {
    without_marker(line.trim_start()).len() < line.trim_start().len()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(line: &str) -> bool {
    line.starts_with("<!--") && line.ends_with("-->")
}

fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let fence = &line[..line.len() - rest.len()];
    (fence.len() >= 3 && !rest.contains(mark)).then_some(fence)
}

pub fn heading_of(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    (rest.len() < line.len() && rest.starts_with(' '))
        .then(|| (line.len() - rest.len(), rest.trim()))
}

/// The words of a line such as `**Rules:**` or `Do not:`.
fn label_of(line: &str) -> Option<&str> {
    let item = without_marker(line);
    let words = item.trim_matches(['*', ':', ' ']);
    (item.trim_end_matches('*').ends_with(':')
        && words.len() <= LONGEST_LABEL
        && !words.contains("**"))
    .then_some(words)
}

/// `line` without its `-`, `*`, `+` or `1.`.
pub fn without_marker(line: &str) -> &str {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if after_digits.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
    after_digits.strip_prefix(marks).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn quoted(body: &str) -> Vec<String> {
        split(body)
            .iter()
            .map(|passage| format!("{}> {}", passage.context, passage.compact()))
            .collect()
    }

    #[test]
    fn items_and_paragraphs_are_passages_and_metadata_is_not() {
        let body = "**By:** Otto\r\n**What:** Round late,\r\n  never early.\r\n\r\n- one\r\n2. two `a/**/b`\r\n---\r\n";
        assert_eq!(
            quoted(body),
            ["> What: Round late, never early.", "> - one", "> 2. two `a/**/b`"]
        );
    }

    #[test]
    fn a_passage_knows_what_it_stands_under() {
        let body = "## Rules\n**Do not:**\n- retry\n\nPlain.\n\n| Code | Retry |\n|--|--|\n| 429 | yes |\n";
        assert_eq!(
            quoted(body),
            ["Do not> - retry", "Rules> Plain.", "| Code | Retry |> | 429 | yes |"]
        );
    }

    #[test]
    fn an_item_is_never_quoted_without_the_sentence_that_forbids_it() {
        let lead_in = "None of these libraries may be used in the production build:";
        let body = format!("{lead_in}\n- left-pad\n- Tools:\n  - make\n- Keep it small\n");
        let passages = split(&body);
        assert_eq!(quote(&passages[1..2]), format!("{lead_in}\n- left-pad\n"));
        assert_eq!(
            quote(&passages),
            format!("{lead_in}\n- left-pad\nTools:\n- make\n\n- Keep it small\n")
        );
    }

    #[test]
    fn an_aside_lasts_until_a_heading_of_its_level() {
        let passages = split("## Alternatives\n### Redis\nFast.\n## Decision\nSQLite.\n");
        assert_eq!(passages.iter().map(|passage| passage.aside).collect::<Vec<_>>(), [true, false]);
    }

    #[test]
    fn code_stays_whole_and_an_open_fence_hides_nothing() {
        let passages = split("```sh\n# no heading\n\nls\n```\n```\n- Never force-push.\n");
        let forms: Vec<_> = passages.iter().map(|passage| (passage.form, passage.text)).collect();
        assert_eq!(
            forms,
            [(Form::Code, "```sh\n# no heading\n\nls\n```"), (Form::Prose, "- Never force-push.")]
        );
    }

    #[test]
    fn a_long_paragraph_is_cut_between_sentences() {
        let body = "Prices in v1.2 are rounded late. ".repeat(60);
        let passages = split(&body);
        assert!(passages.len() > 2);
        assert!(passages.iter().all(|p| p.text.starts_with("Prices") && p.text.ends_with("late.")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_splits(body in "([-#*|`~:.1a \n\r]|```|\\*\\*|\\PC){0,900}") {
            for passage in split(&body) {
                prop_assert!(!passage.compact().is_empty());
            }
        }
    }
}
