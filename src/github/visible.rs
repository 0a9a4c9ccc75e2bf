//! What a person sees of Markdown on GitHub. Whoever vouches for an issue cannot vouch for the rest.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text;

/// `markdown` less its HTML comments, the link definitions that no link uses, and Unicode's tag
/// characters.
pub fn visible(markdown: &str) -> String {
    let hidden = comments(markdown).into_iter().chain(unused_definitions(markdown));
    let mut cuts: Vec<_> = hidden.map(|range| (range, "")).collect();
    text::join_overlaps(&mut cuts);
    text::spliced(markdown, cuts).replace(|c| matches!(c, '\u{e0000}'..='\u{e007f}'), "")
}

fn comments(markdown: &str) -> Vec<Range<usize>> {
    let (mut comments, mut from) = (Vec::new(), 0);
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_)) {
            from = from.max(span.start);
            while let Some(at) = markdown.get(from..span.end).and_then(|html| html.find("<!--")) {
                let start = from + at;
                from = markdown[start..].find("-->").map_or(markdown.len(), |n| start + n + 3);
                comments.push(start..from);
            }
        }
    }
    comments
}

/// `[//]: # (text)` is the usual way to write a comment in Markdown itself. The parser lists only
/// the first definition of a label, so they are found as what lies between the parts that it shows.
fn unused_definitions(markdown: &str) -> Vec<Range<usize>> {
    let (mut kept, mut linked) = (Vec::new(), HashSet::new());
    let mut events = Parser::new(markdown).into_offset_iter();
    for (event, span) in events.by_ref() {
        if let Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) = &event {
            linked.insert(id.clone());
        }
        // These can hold definitions too.
        if !matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::Item) | Event::End(_)
        ) {
            kept.push((span, ()));
        }
    }
    let used = linked.iter().filter_map(|label| events.reference_definitions().get(label));
    kept.extend(used.map(|definition| (definition.span.clone(), ())));
    text::join_overlaps(&mut kept);

    let starts = [0].into_iter().chain(kept.iter().map(|(span, ())| span.end));
    // What is shown begins on a later line than a definition, after any marks of a list or a quote.
    let line_of = |start: usize| markdown[..start].rfind(['\n', '\r']).unwrap_or(0);
    let definitions = |(start, end): (usize, Option<usize>)| {
        let start = start + markdown[start..end.unwrap_or(markdown.len())].find('[')?;
        let lines = markdown.get(start..end.map_or(markdown.len(), line_of))?;
        Some(start..start + lines.trim_end().len())
    };
    let ends = kept.iter().map(|(span, ())| Some(span.start)).chain([None]);
    starts.zip(ends).filter_map(definitions).collect()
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
    fn a_label_that_is_defined_again_hides_nothing() {
        for (issue, shown) in [
            ("[//]: # (one)\n[//]: # (two)\n\nText", "\n\nText"),
            ("[a]\n\n[a]: /1\n[a]: /2 (unseen)", "[a]\n\n[a]: /1\n"),
            ("- [x]: # (one)\n  [x]: # (two)\n- [ ] \\[b", "- \n- [ ] \\[b"),
        ] {
            assert_eq!(visible(issue), shown);
        }
    }

    #[test]
    fn a_link_definition_stays_only_if_a_link_uses_it() {
        let issue = "See [the log][Log].\n\n[//]: # (unseen)\n\n[log]: https://a.test/1\n";
        assert_eq!(visible(issue), "See [the log][Log].\n\n\n\n[log]: https://a.test/1\n");
    }
}
