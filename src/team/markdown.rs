//! The headings, sections, tables and lists of a Markdown file.
//!
//! Everything carries its byte range and line, so that an edit can leave every other byte
//! alone and an error can point at its cause. Text inside a code fence is never structure.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::text;

/// Each table holds a copy of its heading, so a long one must not multiply.
const MAX_TABLE_HEADING_CHARS: usize = 200;

/// The outline of one file.
#[derive(Debug)]
pub struct Document<'a> {
    pub text: &'a str,
    pub headings: Vec<Heading>,
    pub tables: Vec<Table>,
}

#[derive(Debug)]
pub struct Heading {
    /// 1 for `#`, up to 6.
    pub level: u8,
    /// The heading without its markup.
    pub title: String,
    pub span: Range<usize>,
    pub line: usize,
}

/// A heading and what follows it, up to the next heading of the same or a higher level.
#[derive(Debug)]
pub struct Section<'a> {
    pub heading: &'a Heading,
    pub body: &'a str,
    /// From the start of the heading to the end of the body.
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Table {
    pub header: Row,
    pub rows: Vec<Row>,
    /// From the header to the end of the last row that follows it without a break.
    pub span: Range<usize>,
    /// The title of the nearest heading above, or nothing.
    pub heading: String,
}

#[derive(Debug)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// The whole line, with its line end.
    pub span: Range<usize>,
    pub line: usize,
}

#[derive(Debug)]
pub struct Cell {
    /// The cell without its markup.
    pub text: String,
    /// The cell as written, which keeps backticks, links and the `*` of a glob.
    pub span: Range<usize>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut document = Self { text, headings: Vec::new(), tables: Vec::new() };
        let lines = Lines::of(text);
        let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
        while let Some((event, span)) = events.next() {
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let title = text_until(&mut events, TagEnd::Heading(level));
                    if is_meant_as_heading(&text[span.clone()]) {
                        let line = lines.number(span.start);
                        document.headings.push(Heading { level: level as u8, title, span, line });
                    }
                }
                Event::Start(Tag::Table(_)) => document.add_table(span, &lines),
                Event::Start(Tag::Paragraph) if text[span.clone()].starts_with('|') => {
                    document.add_stray_rows(span, &lines);
                }
                _ => {}
            }
        }
        document
    }

    fn add_table(&mut self, span: Range<usize>, lines: &Lines) {
        let mut rows = rows_in(self.text, span.clone(), lines);
        let Some(header) = rows.next() else { return };
        let rows: Vec<Row> = rows.collect();
        let end = lines.whole(span.end.saturating_sub(1)).end;
        let title = self.headings.last().map_or("", |heading| &heading.title);
        let heading = text::clip(title, MAX_TABLE_HEADING_CHARS).into_owned();
        self.tables.push(Table { span: header.span.start..end, header, rows, heading });
    }

    /// People and models append rows after a blank line or a comment, or miscount the dashes
    /// under a header. GitHub shows those as prose, but they are meant as a table.
    fn add_stray_rows(&mut self, span: Range<usize>, lines: &Lines) {
        let section_start = self.headings.last().map_or(0, |heading| heading.span.start);
        let has_header = self.text[span.clone()].lines().nth(1).is_some_and(is_delimiter);
        match self.tables.last_mut() {
            Some(table) if !has_header && table.span.start >= section_start => {
                table.rows.extend(rows_in(self.text, span, lines));
            }
            _ => self.add_table(span, lines),
        }
    }

    /// Every section, nested ones included, in the order of their headings.
    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        self.headings.iter().enumerate().map(|(index, heading)| {
            let next = self.headings[index + 1..].iter().find(|next| next.level <= heading.level);
            let end = next.map_or(self.text.len(), |next| next.span.start).max(heading.span.end);
            Section {
                heading,
                body: &self.text[heading.span.end..end],
                span: heading.span.start..end,
            }
        })
    }

    /// The first section with this title, whatever its case, emoji or punctuation.
    pub fn section(&self, title: &str) -> Option<Section<'_>> {
        let wanted = words(title);
        self.sections().find(|section| words(&section.heading.title) == wanted)
    }

    /// A cell as it is written.
    pub fn source(&self, cell: &Cell) -> &'a str {
        &self.text[cell.span.clone()]
    }
}

impl Table {
    /// The column whose header holds one of these lower-case names; earlier names are preferred.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let headers: Vec<String> = self.header.cells.iter().map(|cell| words(&cell.text)).collect();
        names.iter().find_map(|name| {
            let exact = headers.iter().position(|header| header == name);
            exact.or_else(|| headers.iter().position(|header| header.contains(name)))
        })
    }
}

impl Row {
    /// The text of a cell, or nothing where the row is short.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }
}

/// Lower-case words with single spaces, for comparing titles and names.
pub fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether `text` holds one of the space-separated lower-case words.
pub fn has_word(text: &str, wanted: &str) -> bool {
    words(text).split(' ').any(|word| wanted.split(' ').any(|one| one == word))
}

/// One line of Markdown without its markup.
pub fn plain(markdown: &str) -> String {
    if !markdown.contains(['*', '_', '`', '[', '<', '\\', '&']) {
        return markdown.trim().to_owned();
    }
    // The leading word keeps `1.`, `-` and `#` from being read as the start of a block.
    let line = format!("x {markdown}");
    let text = text_until(&mut Parser::new(&line).into_offset_iter(), TagEnd::Paragraph);
    text.strip_prefix('x').unwrap_or(&text).trim().to_owned()
}

/// The value of the first `**Name:** value` line, with or without the bullet and the bold.
pub fn field(text: &str, name: &str) -> Option<String> {
    text.lines().find_map(|line| {
        let (key, _) = line.split_once(':')?;
        if words(key) != words(name) {
            return None;
        }
        let line = plain(line);
        let value = line.split_once(':')?.1.trim();
        (!value.is_empty()).then(|| value.to_owned())
    })
}

/// The top-level list items of a text as they are written, less their markers and check boxes.
pub fn list_items(text: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut end = 0;
    for (event, span) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Start(Tag::Item)) && span.start >= end {
            end = span.end;
            let item = text[span].split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
            let unboxed = ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| item.strip_prefix(mark));
            items.push(unboxed.unwrap_or(&item).to_owned());
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

/// The first paragraph that says something: not a heading, a badge or a picture.
pub fn first_paragraph(text: &str) -> Option<String> {
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, span)) = events.next() {
        if matches!(event, Event::Start(Tag::Paragraph)) && !text[span].starts_with(['!', '[', '<'])
        {
            return Some(text_until(&mut events, TagEnd::Paragraph));
        }
    }
    None
}

/// A table row for these cells, without a line end.
pub fn row<S: AsRef<str>>(cells: &[S]) -> String {
    let escaped = cells.iter().map(|cell| {
        cell.as_ref().split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
    });
    format!("| {} |", escaped.collect::<Vec<_>>().join(" | "))
}

/// `text` with `lines` inserted at a line boundary, using the line ends of the line before.
pub fn insert(text: &str, at: usize, lines: &str) -> String {
    let (before, after) = text.split_at(at);
    let crlf = before.rfind('\n').is_some_and(|end| before[..end].ends_with('\r'));
    let line_end = if crlf { "\r\n" } else { "\n" };
    let mut edited = before.to_owned();
    if !before.is_empty() && !before.ends_with('\n') {
        edited.push_str(line_end);
    }
    for line in lines.lines() {
        edited.push_str(line);
        edited.push_str(line_end);
    }
    edited + after
}

/// Where each line of a text starts.
struct Lines {
    starts: Vec<usize>,
    len: usize,
}

impl Lines {
    fn of(text: &str) -> Self {
        let after_line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self { starts: std::iter::once(0).chain(after_line_ends).collect(), len: text.len() }
    }

    fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    fn whole(&self, offset: usize) -> Range<usize> {
        let number = self.number(offset);
        self.starts[number - 1]..self.starts.get(number).copied().unwrap_or(self.len)
    }
}

fn text_until<'a>(
    events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>,
    end: TagEnd,
) -> String {
    let mut text = String::new();
    for (event, _) in events {
        match event {
            Event::End(tag) if tag == end => break,
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::InlineHtml(tag) if tag.starts_with("<br") => text.push(' '),
            _ => {}
        }
    }
    text.trim().to_owned()
}

/// A `---` rule right under a paragraph or front matter makes a heading that nobody intended.
fn is_meant_as_heading(source: &str) -> bool {
    source.starts_with('#') || (source.lines().count() == 2 && !source.contains([':', '|', '.']))
}

fn is_delimiter(line: &str) -> bool {
    line.contains('-')
        && line.chars().all(|c| matches!(c, '|' | '-' | ':' | '>') || c.is_whitespace())
}

fn rows_in<'a>(
    text: &'a str,
    span: Range<usize>,
    lines: &'a Lines,
) -> impl Iterator<Item = Row> + 'a {
    let mut next = span.start;
    text[span].split_inclusive('\n').filter_map(move |line| {
        let start = next;
        next += line.len();
        (line.contains('|') && !is_delimiter(line)).then(|| Row {
            cells: cells_in(line, start),
            span: lines.whole(start),
            line: lines.number(start),
        })
    })
}

fn cells_in(line: &str, offset: usize) -> Vec<Cell> {
    let line = line.trim_end();
    let mut start = line.len() - line.trim_start_matches([' ', '\t', '>']).len();
    start += usize::from(line[start..].starts_with('|'));
    let bars = line.match_indices('|').map(|(at, _)| at).filter(|&at| !line[..at].ends_with('\\'));
    let mut cells = Vec::new();
    for end in bars.chain([line.len()]) {
        if end >= start && start < line.len() {
            let source = line[start..end].trim();
            let from = offset + end - line[start..end].trim_start().len();
            cells.push(Cell {
                text: plain(&source.replace("\\|", "|")),
                span: from..from + source.len(),
            });
            start = end + 1;
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells(row: &Row) -> Vec<&str> {
        row.cells.iter().map(|cell| cell.text.as_str()).collect()
    }

    #[test]
    fn a_section_ends_at_the_next_heading_of_its_level_and_not_in_a_fence() {
        let document = Document::parse("## 👥 One\na\n### Sub\n```\n## Not\n```\n## Two\nb\n");
        assert_eq!(document.section("one").unwrap().body, "a\n### Sub\n```\n## Not\n```\n");
        assert_eq!(document.section("TWO").unwrap().heading.line, 7);
    }

    #[test]
    fn cells_lose_their_markup_and_keep_their_source() {
        let document =
            Document::parse("| A | B |\r\n|--|--|\r\n| **x** \\| y | [c](d) `src/**` |\r\n");
        let row = &document.tables[0].rows[0];
        assert_eq!(cells(row), ["x | y", "c src/**"]);
        assert_eq!(document.source(&row.cells[1]), "[c](d) `src/**`");
        assert_eq!(row.line, 3);
    }

    #[test]
    fn rows_after_a_break_and_a_miscounted_delimiter_still_make_a_table() {
        let document = Document::parse("| A | B |\n|---|\n| 1 | 2 |\n\n<!-- x -->\n| 3 | |\n");
        let rows: Vec<_> = document.tables[0].rows.iter().map(cells).collect();
        assert_eq!(rows, [["1", "2"], ["3", ""]]);
    }

    #[test]
    fn tables_do_not_multiply_a_long_heading() {
        let text = format!("# {}\n\n| A |\n|-|\n", "word ".repeat(1000));
        assert!(Document::parse(&text).tables[0].heading.chars().count() <= 200);
    }

    #[test]
    fn fields_are_read_in_every_spelling() {
        for line in ["- **Role:** QA", "**Role**: `QA`", "role: QA"] {
            assert_eq!(field(line, "Role").as_deref(), Some("QA"));
        }
    }

    #[test]
    fn an_insertion_follows_the_line_ends_around_it() {
        assert_eq!(insert("a\r\nb", 4, "c\n"), "a\r\nb\r\nc\r\n");
    }

    proptest! {
        #[test]
        fn any_text_parses_into_valid_ranges(text in "([|#>*`é:a \\\\\r\n\t-]|\n\\|-\\|-\\|\n){0,60}") {
            let document = Document::parse(&text);
            prop_assert!(document.sections().all(|section| text.get(section.span).is_some()));
            for row in document.tables.iter().flat_map(|table| &table.rows) {
                prop_assert!(row.cells.iter().all(|cell| text.get(cell.span.clone()).is_some()));
            }
            prop_assert!(list_items(&text).iter().all(|item| !item.is_empty()));
        }
    }
}
