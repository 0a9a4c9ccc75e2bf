//! Markdown as Telegram messages.
//!
//! Formatting travels beside the text as entities, so nothing needs escaping and no reply can be
//! refused for its markup. Telegram counts offsets and lengths in UTF-16 units.

use std::cmp::Reverse;

use frankenstein::types::{MessageEntity, MessageEntityType as Kind};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::text;

const MAX_UNITS: usize = 4096;
/// Telegram drops the formatting past this many in one message.
const MAX_ENTITIES: usize = 100;
/// About ten messages. A bot may send a group twenty in a minute.
const MAX_BYTES: usize = 40_000;

#[derive(Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    pub entities: Vec<MessageEntity>,
}

#[derive(Default)]
struct Rich {
    units: Vec<u16>,
    /// Kind, start and end.
    spans: Vec<(Kind, usize, usize)>,
}

/// The messages that show `markdown` under the name of its speaker.
pub fn pieces(speaker: Option<&str>, markdown: &str) -> Vec<Piece> {
    let mut rich = Rich::default();
    if let Some(speaker) = speaker {
        rich.styled(Kind::Bold, speaker);
        rich.push("\n");
    }
    rich.markdown(&text::abridge(markdown, MAX_BYTES));
    rich.split()
}

impl Rich {
    fn push(&mut self, text: &str) {
        self.units.extend(text.encode_utf16());
    }

    fn styled(&mut self, kind: Kind, text: &str) {
        let start = self.units.len();
        self.push(text);
        self.spans.push((kind, start, self.units.len()));
    }

    fn end_lines(&mut self, count: usize) {
        let present = self
            .units
            .iter()
            .rev()
            .take(count)
            .take_while(|&&unit| unit == u16::from(b'\n'))
            .count();
        self.push(&"\n".repeat(count - present));
    }

    fn markdown(&mut self, markdown: &str) {
        let (mut starts, mut links, mut lists) = (Vec::new(), Vec::new(), Vec::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Start(tag) => {
                    match tag {
                        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                            links.push(dest_url)
                        }
                        Tag::List(first) => lists.push(first),
                        Tag::Item => self.bullet(&mut lists),
                        _ => {}
                    }
                    starts.push(self.units.len());
                }
                Event::End(tag) => {
                    let start = starts.pop().unwrap_or_default();
                    self.spans.extend(style(tag).map(|kind| (kind, start, self.units.len())));
                    match tag {
                        // The address stays visible: an agent wrote it, and a label could hide it.
                        TagEnd::Link | TagEnd::Image => {
                            let address = links.pop().filter(|url| {
                                !url.encode_utf16().eq(self.units[start..].iter().copied())
                            });
                            self.push(&address.map(|url| format!(" ({url})")).unwrap_or_default());
                        }
                        TagEnd::List(_) => {
                            lists.pop();
                            self.end_lines(if lists.is_empty() { 2 } else { 1 });
                        }
                        TagEnd::Paragraph
                        | TagEnd::Heading(_)
                        | TagEnd::CodeBlock
                        | TagEnd::HtmlBlock => self.end_lines(2),
                        _ => {}
                    }
                }
                Event::Code(code) => self.styled(Kind::Code, &code),
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.push(&text),
                Event::SoftBreak | Event::HardBreak => self.push("\n"),
                _ => {}
            }
        }
    }

    fn bullet(&mut self, lists: &mut [Option<u64>]) {
        if !self.units.is_empty() {
            self.end_lines(1);
        }
        self.push(&"  ".repeat(lists.len().saturating_sub(1).min(4)));
        match lists.last_mut() {
            Some(Some(number)) => {
                self.push(&format!("{number}. "));
                *number += 1;
            }
            _ => self.push("• "),
        }
    }

    fn split(mut self) -> Vec<Piece> {
        self.spans.sort_by_key(|&(_, from, to)| (from, Reverse(to)));
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < self.units.len() {
            let ahead = self.spans.iter().filter(|&&(_, _, to)| to > start);
            let crowded = ahead.clone().nth(MAX_ENTITIES).map(|&(_, from, _)| from);
            let limit = crowded.filter(|&from| from > start).unwrap_or(self.units.len());
            let end = start + cut(&self.units[start..limit]);
            let text = String::from_utf16_lossy(&self.units[start..end]).trim_end().to_owned();
            let last = start + text.encode_utf16().count();
            let entities = ahead.filter_map(|&(kind, from, to)| {
                let (from, to) = (from.max(start), to.min(last));
                let entity = MessageEntity::builder().type_field(kind);
                (from < to).then(|| {
                    entity.offset((from - start) as u16).length((to - from) as u16).build()
                })
            });
            if !text.is_empty() {
                pieces.push(Piece { entities: entities.take(MAX_ENTITIES).collect(), text });
            }
            start = end;
        }
        pieces
    }
}

fn style(tag: TagEnd) -> Option<Kind> {
    match tag {
        TagEnd::Strong | TagEnd::Heading(_) => Some(Kind::Bold),
        TagEnd::Emphasis => Some(Kind::Italic),
        TagEnd::Strikethrough => Some(Kind::Strikethrough),
        TagEnd::CodeBlock => Some(Kind::Pre),
        _ => None,
    }
}

/// The length of the next message: up to a line's end if one is near, or a word's, or a character's.
fn cut(units: &[u16]) -> usize {
    if units.len() <= MAX_UNITS {
        return units.len();
    }
    let half = MAX_UNITS / 2;
    let after = |byte: u8| {
        units[half..MAX_UNITS]
            .iter()
            .rposition(|&unit| unit == u16::from(byte))
            .map(|at| half + at + 1)
    };
    let inside_a_pair = (0xDC00..0xE000).contains(&units[MAX_UNITS]);
    after(b'\n').or_else(|| after(b' ')).unwrap_or(MAX_UNITS - usize::from(inside_a_pair))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn styled(piece: &Piece) -> Vec<(Kind, String)> {
        let units: Vec<u16> = piece.text.encode_utf16().collect();
        let text = |entity: &MessageEntity| {
            String::from_utf16(&units[entity.offset.into()..][..entity.length.into()]).unwrap()
        };
        piece.entities.iter().map(|entity| (entity.type_field, text(entity))).collect()
    }

    #[test]
    fn markup_becomes_entities_and_all_else_stays_text() {
        let markdown =
            "Use **Vec<T>** & `a_b`, see [docs](https://a.test).\n\n1. one\n2. two\n   - deep";
        let [piece] = &pieces(Some("🔧 Back_end"), markdown)[..] else { panic!() };
        assert_eq!(
            piece.text,
            "🔧 Back_end\nUse Vec<T> & a_b, see docs (https://a.test).\n\n1. one\n2. two\n  • deep"
        );
        let expected = [(Kind::Bold, "🔧 Back_end"), (Kind::Bold, "Vec<T>"), (Kind::Code, "a_b")];
        assert_eq!(styled(piece), expected.map(|(kind, text)| (kind, text.to_owned())));
    }

    #[test]
    fn a_long_code_block_is_split_between_lines_and_stays_code() {
        let code = "let crab = '🦀';\n".repeat(600);
        let pieces = pieces(None, &format!("```\n{code}```"));
        assert_eq!(pieces.len(), 3);
        assert_eq!(
            pieces.iter().map(|piece| format!("{}\n", piece.text)).collect::<String>(),
            code
        );
        assert!(pieces.iter().all(|piece| styled(piece) == [(Kind::Pre, piece.text.clone())]));
    }

    #[test]
    fn a_message_ends_before_telegram_would_drop_its_formatting() {
        let pieces = pieces(None, &"- `a`\n".repeat(250));
        assert_eq!(Vec::from_iter(pieces.iter().map(|piece| piece.entities.len())), [100, 100, 50]);
        assert!(pieces.iter().flat_map(styled).all(|(_, text)| text == "a"));
    }

    #[test]
    fn a_huge_reply_keeps_its_ends_and_floods_no_chat() {
        let pieces = pieces(None, &format!("first {} last", "word ".repeat(200_000)));
        assert!(pieces.len() <= 11 && pieces[0].text.starts_with("first"));
        assert!(pieces.last().unwrap().text.ends_with("last"));
    }

    #[test]
    fn a_character_is_never_split() {
        let text = format!("a{}", "🦀".repeat(3000));
        assert_eq!(
            pieces(None, &text).into_iter().map(|piece| piece.text).collect::<String>(),
            text
        );
    }

    #[test]
    fn any_markdown_gives_messages_that_telegram_accepts() {
        let parts = [
            "*", "**", "`", "```\n", "\n", "\n\n", "- ", "1. ", "# ", "[", "](x)", "<b>", "🦀",
            " ", "word", "> ", "~~",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..60 {
            let markdown: String =
                (0..random.usize(..4000)).filter_map(|_| random.choice(parts)).collect();
            for piece in pieces(Some("A"), &markdown) {
                assert!((1..=MAX_UNITS).contains(&piece.text.encode_utf16().count()));
                assert!(styled(&piece).iter().all(|(_, text)| !text.is_empty()));
            }
        }
    }
}
