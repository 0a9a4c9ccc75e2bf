//! What a person sees of Markdown on GitHub. Whoever vouches for an issue cannot vouch for the rest.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// `markdown` less its HTML comments, the link definitions that no link uses, and Unicode's tag
/// characters.
pub fn visible(markdown: &str) -> String {
    let mut hidden = hidden_ranges(markdown);
    hidden.sort_by_key(|range| range.start);
    let (mut shown, mut from) = (String::new(), 0);
    for range in hidden {
        shown.push_str(&markdown[from..range.start.max(from)]);
        from = from.max(range.end);
    }
    (shown + &markdown[from..]).replace(|c| matches!(c, '\u{e0000}'..='\u{e007f}'), "")
}

fn hidden_ranges(markdown: &str) -> Vec<Range<usize>> {
    let (mut hidden, mut linked) = (Vec::<Range<usize>>::new(), HashSet::new());
    let mut events = Parser::new(markdown).into_offset_iter();
    for (event, span) in events.by_ref() {
        match event {
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                linked.insert(id.to_lowercase());
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                let mut from = hidden.last().map_or(0, |last| last.end).max(span.start);
                while let Some(at) = markdown.get(from..span.end).and_then(|html| html.find("<!--"))
                {
                    let start = from + at;
                    from = markdown[start..].find("-->").map_or(markdown.len(), |n| start + n + 3);
                    hidden.push(start..from);
                }
            }
            _ => {}
        }
    }
    // `[//]: # (text)` is the usual way to write a comment in Markdown itself.
    let definitions = events.reference_definitions().iter();
    let unused = definitions.filter(|(label, _)| !linked.contains(&label.to_lowercase()));
    hidden.extend(unused.map(|(_, definition)| definition.span.clone()));
    hidden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_tag_characters_are_left_out_and_code_is_not() {
        let issue =
            "a <!-- x --> b\u{e0041}\n\n<!--\nhidden\n\nmore\n-->\n`<!-- code -->`\n\n<!-- open";
        assert_eq!(visible(issue), "a  b\n\n\n`<!-- code -->`\n\n");
    }

    #[test]
    fn a_link_definition_stays_only_if_a_link_uses_it() {
        let issue = "See [the log][Log].\n\n[//]: # (unseen)\n\n[log]: https://a.test/1\n";
        assert_eq!(visible(issue), "See [the log][Log].\n\n\n\n[log]: https://a.test/1\n");
    }
}
