//! Sorts a file's lines by how they begin. Only block structure matters for finding entries, so
//! this takes one pass over the line starts and never looks at inline Markdown.

use super::{Date, marks};

/// A comment that runs longer than this was most likely never closed.
const LONGEST_COMMENT: usize = 60;
/// A sample of dated entries in a code block has no more lines than this.
const LONGEST_SAMPLE: usize = 60;
/// Longer fences count as this long, which bounds the search for those that never close.
const LONGEST_FENCE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Blank,
    Heading(u8),
    /// `---`, `***` or `___`.
    Rule,
    /// A list item at the margin.
    Bullet,
    /// Prose at the margin.
    Text,
    Indented,
    /// A fence, or a line inside one.
    Code,
    /// A quotation or an HTML comment.
    Aside,
    /// One of our own comments.
    Marker(marks::Form),
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub start: usize,
    /// With its line end.
    pub raw: &'a str,
    pub shape: Shape,
}

impl<'a> Line<'a> {
    /// Without the line end, or a byte-order mark that came with pasted text.
    pub fn text(&self) -> &'a str {
        without_bom(self.raw).trim_end()
    }

    /// A heading's words.
    pub fn heading(&self) -> &'a str {
        heading_words(self.raw)
    }
}

pub fn without_bom(line: &str) -> &str {
    line.strip_prefix('\u{feff}').unwrap_or(line)
}

pub fn heading_words(line: &str) -> &str {
    without_bom(line).trim_start().trim_start_matches('#').trim()
}

/// The lines of a text. It takes six bytes for each, since a file can have millions.
pub struct Lines<'a> {
    text: &'a str,
    /// Where each begins, and then where the last one ends.
    bounds: Vec<u32>,
    shapes: Vec<Shape>,
}

pub fn scan(text: &str) -> Lines<'_> {
    assert!(u32::try_from(text.len()).is_ok(), "files are limited to far less than 4 GiB");
    let likely = text.len() / 40 + 2;
    let (mut bounds, mut shapes) = (Vec::with_capacity(likely), Vec::with_capacity(likely));
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    bounds.push(0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain(unended) {
        bounds.push(end as u32);
        shapes.push(shape(&text[start..end]));
        start = end;
    }
    let mut lines = Lines { text, bounds, shapes };
    let mut at = 0;
    while let Some(shape) = lines.shape(at) {
        let inner = match shape {
            Shape::Code => fence_length(&lines, at),
            Shape::Aside => comment_length(&lines, at),
            _ => 0,
        };
        if inner > 0 {
            lines.shapes[at..=at + inner].fill(shape);
        }
        at += inner + 1;
    }
    lines
}

impl<'a> Lines<'a> {
    /// The line at `at`, counted from 0, which must be there.
    pub fn line(&self, at: usize) -> Line<'a> {
        let (start, end) = (self.bounds[at] as usize, self.bounds[at + 1] as usize);
        Line { start, raw: &self.text[start..end], shape: self.shapes[at] }
    }

    /// `None` past the last line.
    pub fn shape(&self, at: usize) -> Option<Shape> {
        self.shapes.get(at).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = Line<'a>> {
        self.starting_at(0)
    }

    pub fn starting_at(&self, at: usize) -> impl Iterator<Item = Line<'a>> {
        (at..self.shapes.len()).map(|at| self.line(at))
    }

    /// The first line from `at` on that is not blank.
    pub fn next_filled(&self, at: usize) -> Option<usize> {
        (at..self.shapes.len()).find(|&at| self.shapes[at] != Shape::Blank)
    }

    /// The last line above `at` that is not blank.
    pub fn last_filled(&self, at: usize) -> Option<Line<'a>> {
        self.shapes[..at].iter().rposition(|shape| *shape != Shape::Blank).map(|at| self.line(at))
    }
}

/// A line's shape, were it outside any fence.
pub fn shape(line: &str) -> Shape {
    let line = without_bom(line);
    let rest = line.trim_ascii_start();
    let indent = line.len() - rest.len();
    match rest.as_bytes() {
        [] => Shape::Blank,
        [b'`' | b'~', ..] if fence(rest).is_some() => Shape::Code,
        bytes @ [b'#', ..] if indent < 4 && !line.starts_with('\t') => {
            let level = bytes.iter().take_while(|&&byte| byte == b'#').count();
            let spaced = bytes.get(level).is_none_or(u8::is_ascii_whitespace);
            if level <= 6 && spaced { Shape::Heading(level as u8) } else { Shape::Text }
        }
        _ if indent > 0 => Shape::Indented,
        [b'-' | b'*' | b'+', b' ' | b'\t', ..] => Shape::Bullet,
        [mark @ (b'-' | b'*' | b'_'), second, third, ..]
            if second == mark && third == mark && rest.trim_end().bytes().all(|b| b == *mark) =>
        {
            Shape::Rule
        }
        [b'0'..=b'9', b'.', b' ', ..] | [b'0'..=b'9', b'0'..=b'9', b'.', b' ', ..] => Shape::Bullet,
        [b'<', b'!', b'-', b'-', ..] => marks::Form::of(rest).map_or(Shape::Aside, Shape::Marker),
        [b'>', ..] => Shape::Aside,
        _ => Shape::Text,
    }
}

/// A fence's own characters, and the language after them.
pub fn fence(line: &str) -> Option<(&str, &str)> {
    let line = without_bom(line).trim_ascii();
    let mark = *line.as_bytes().first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let (run, language) = line.split_at(line.bytes().take_while(|&byte| byte == mark).count());
    (run.len() >= 3 && !language.contains('`')).then(|| (run, language.trim_start()))
}

/// How many lines follow the fence at `opening`, to its closing one.
///
/// CommonMark lets a fence that is never closed swallow the rest of the file. In a log that would
/// hide every later entry, so such a fence holds nothing here. It shows itself by running into the
/// end of the file, one of our markers or another opening fence, or by holding what can only be log.
fn fence_length(lines: &Lines<'_>, opening: usize) -> usize {
    let Some((run, language)) = fence(lines.line(opening).raw) else { return 0 };
    let run = &run[..run.len().min(LONGEST_FENCE)];
    let quotes_markdown = matches!(language, "markdown" | "md");
    // A closing fence whose opening one is lost has a blank line after it.
    let looks_closing = language.is_empty() && lines.shape(opening + 1) == Some(Shape::Blank);
    let (mut nested, mut dated_headings) = (false, 0);
    for (at, line) in (1..).zip(lines.starting_at(opening + 1)) {
        match line.shape {
            Shape::Marker(_) => return 0,
            Shape::Heading(_) if !quotes_markdown => {
                dated_headings += usize::from(Date::within(line.raw).is_some());
                if (looks_closing && dated_headings > 0)
                    || (dated_headings > 2 && at > LONGEST_SAMPLE)
                {
                    return 0;
                }
            }
            Shape::Code => match fence(line.raw).filter(|(other, _)| other.starts_with(run)) {
                Some((_, "")) if nested => nested = false,
                Some((_, "")) => return at,
                Some(_) if quotes_markdown && !nested => nested = true,
                Some(_) => return 0,
                None => {}
            },
            _ => {}
        }
    }
    0
}

fn comment_length(lines: &Lines<'_>, opening: usize) -> usize {
    if !lines.line(opening).text().starts_with("<!--") {
        return 0;
    }
    let before_markers =
        lines.starting_at(opening).take_while(|line| !matches!(line.shape, Shape::Marker(_)));
    before_markers.take(LONGEST_COMMENT).position(|line| line.raw.contains("-->")).unwrap_or(0)
}
