//! Decides where each block of a file begins.
//!
//! Heading level does not mark an entry: logs mix `#` to `####`, and a pasted document brings its
//! own `## Context` under a `###` title. So a heading is judged by its words, the lines under it and
//! the entry that is open. Nothing further back counts, which is why an entry reads the same after
//! it moves.

use super::fields::{self, Fields};
use super::heading::{Heading, OpenEntry};
use super::lines::{self, Line, Lines, Shape};
use super::marks::{Form, INDEX_OPENING, Marks};
use super::title::{self, Container};
use super::{Block, Date, Facts, Kind, MOST_BLOCKS};

/// Undated text under a title is about the file for this many bytes. The rest is notes.
const LONGEST_PREFACE: usize = 2048;
/// A note's date comes within this many bytes of its start.
const NOTE_OPENING: usize = 72;

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub history: bool,
    /// A pending file has no frame: it is an entry from its first line.
    pub pending: bool,
}

/// Once there are too many blocks, the last takes the rest of the text.
pub fn split(text: &str, dialect: Dialect) -> Vec<Block> {
    let lines = &lines::scan(text);
    let mut splitter = Splitter {
        lines,
        dialect,
        blocks: Vec::new(),
        open: Open::Frame,
        section: Section::Preface { start: 0, lists_decisions: !dialect.history },
        core_level: None,
    };
    let mut at = 0;
    while let Some(shape) = lines.shape(at).filter(|_| splitter.blocks.len() <= MOST_BLOCKS) {
        at += splitter.step(at, shape);
    }
    splitter.end_block_at(text.len());
    splitter.blocks
}

struct Splitter<'a> {
    lines: &'a Lines<'a>,
    dialect: Dialect,
    blocks: Vec<Block>,
    open: Open,
    section: Section,
    /// The level of the Core Context heading, until one as shallow ends that section.
    core_level: Option<u8>,
}

/// The block that the next line would continue.
#[derive(Clone, Copy)]
enum Open {
    Frame,
    Note { is_bullet: bool, is_dated: bool },
    Entry(OpenEntry),
}

/// What becomes of undated text that is in no entry.
#[derive(Clone, Copy)]
enum Section {
    Preface { start: usize, lists_decisions: bool },
    Core,
    List,
}

impl<'a> Splitter<'a> {
    /// Places the line at `at`, and returns how many lines that took.
    fn step(&mut self, at: usize, shape: Shape) -> usize {
        match shape {
            Shape::Heading(level) => self.heading(at, level),
            Shape::Blank => {}
            _ if self.dialect.pending => self.pending_text(at),
            Shape::Marker(Form::Note) => return self.marked_note(at),
            Shape::Marker(Form::IndexStart) => return self.index(at),
            Shape::Bullet | Shape::Text | Shape::Code => self.text(at),
            Shape::Rule | Shape::Indented | Shape::Aside | Shape::Marker(_) => {}
        }
        1
    }

    fn end_block_at(&mut self, end: usize) {
        match self.blocks.last_mut() {
            Some(last) => last.end_at(end),
            None if end > 0 => self.blocks.push(Block::new(0..end, 1, Kind::Frame)),
            None => {}
        }
    }

    fn begin(&mut self, at: usize, kind: Kind, open: Open) {
        let start = self.lines.line(at).start;
        self.end_block_at(start);
        self.blocks.pop_if(|last| last.range().is_empty());
        self.blocks.push(Block::new(start..start, at + 1, kind));
        self.open = open;
    }

    fn heading(&mut self, at: usize, level: u8) {
        let heading = Heading::read(self.lines, at, level);
        let first_of_group = self.first_of_group(at, &heading);
        if heading.marks.is_none() {
            if let Some(container) = self.container(&heading) {
                return self.begin_container(at, level, container);
            }
            // The entry under a group's heading would end the open one, so the heading does.
            let ends_the_entry = matches!((&first_of_group, self.open), (Some(first), Open::Entry(open))
                if !heading.is_part() && first.is_strong() && (first.level <= open.level || first.breaks_out_of(&open)));
            if !ends_the_entry && self.takes_as_part(&heading) {
                return;
            }
        }
        self.core_level = self.core_level.filter(|core| level > *core);
        if self.core_level.is_some() && heading.any_date().is_none() && heading.marks.is_none() {
            self.section = Section::Core;
            return self.begin(at, Kind::Core, Open::Frame);
        }
        self.section = Section::List;
        if first_of_group.is_some() {
            return self.begin(at, Kind::Group(level), Open::Frame);
        }
        let (date, is_marked) = (heading.any_date(), heading.marks.is_some());
        let open = OpenEntry {
            level,
            date,
            is_marked,
            flat_level: None,
            has_ruled_parts: false,
            has_content: false,
        };
        self.begin(at, Kind::Entry(heading.into_facts()), Open::Entry(open));
    }

    fn container(&self, heading: &Heading<'_>) -> Option<Container> {
        let is_inside = matches!(self.open, Open::Entry(open) if heading.level > open.level.max(2));
        if self.dialect.pending || is_inside {
            return None;
        }
        let (history, is_dated) = (self.dialect.history, heading.any_date().is_some());
        title::container(heading.text, heading.level, history, is_dated).or_else(|| {
            let names_the_log =
                || title::words(heading.text).any(|word| word.eq_ignore_ascii_case("decisions"));
            let is_title = self.blocks.is_empty() && heading.level == 1 && heading.date.is_none();
            (is_title && (history || (names_the_log() && !heading.is_strong())))
                .then_some(Container::Preface)
        })
    }

    fn begin_container(&mut self, at: usize, level: u8, container: Container) {
        let is_core = container == Container::CoreContext;
        // `### Project Context` can be a part of `## Core Context`.
        self.core_level =
            self.core_level.filter(|core| level > (*core).max(2)).or(is_core.then_some(level));
        let lists_decisions = !self.dialect.history && level == 1;
        let (section, kind) = match container {
            _ if self.core_level.is_some() => (Section::Core, Kind::Core),
            Container::Preface => (
                Section::Preface { start: self.lines.line(at).start, lists_decisions },
                Kind::Frame,
            ),
            Container::List | Container::CoreContext => (Section::List, Kind::Frame),
        };
        self.section = section;
        self.begin(at, kind, Open::Frame);
    }

    fn takes_as_part(&mut self, heading: &Heading<'_>) -> bool {
        let Dialect { history, pending } = self.dialect;
        let open = match &mut self.open {
            Open::Entry(open) => open,
            other => return pending && matches!(other, Open::Note { .. }),
        };
        let level = heading.level;
        let is_part = if level > open.level {
            pending || !heading.breaks_out_of(open)
        } else if heading.is_strong() {
            false
        } else if pending {
            true
        } else if history {
            level == open.level && heading.is_part()
        } else if level == 1 {
            heading.is_part()
        } else {
            let continues_a_document = match open.flat_level {
                Some(flat) => {
                    level > flat || (level == flat && (open.has_ruled_parts || !heading.after_rule))
                }
                None => level < open.level && !open.has_content && !heading.after_rule,
            };
            continues_a_document || heading.is_part()
        };
        if is_part && level <= open.level {
            open.flat_level = Some(open.flat_level.map_or(level, |flat| flat.min(level)));
        }
        open.has_ruled_parts |= heading.after_rule;
        open.has_content = true;
        is_part
    }

    /// The first entry under an undated heading that has nothing else under it.
    fn first_of_group(&self, at: usize, heading: &Heading<'_>) -> Option<Heading<'a>> {
        let next = self.lines.next_filled(at + 1)?;
        let Shape::Heading(level) = self.lines.shape(next)? else { return None };
        let has_a_title = heading.date.is_some() || title::after_decision(heading.text).is_some();
        if self.dialect.pending || has_a_title || level <= heading.level {
            return None;
        }
        let first = Heading::read(self.lines, next, level);
        (first.is_strong() || (title::is_plural(heading.text) && !first.is_part())).then_some(first)
    }

    fn text(&mut self, at: usize) {
        let line = &self.lines.line(at);
        let above = at.checked_sub(1).and_then(|above| self.lines.shape(above));
        let after_gap =
            !matches!(above, Some(Shape::Text | Shape::Bullet | Shape::Indented | Shape::Code));
        let (is_bullet, is_update) = (line.shape == Shape::Bullet, line.raw.starts_with('📌'));
        if let Open::Entry(open) = &mut self.open {
            let may_end = self.dialect.history && open.has_content && !open.is_marked;
            open.has_content = open.has_content || fields::split(line.raw).is_none();
            // Agents append dated notes to a history wherever it happens to end.
            let since = open.date.filter(|_| may_end && (after_gap || is_update));
            let is_later = since
                .is_some_and(|since| opening_date(line).is_some_and(|date| date.day > since.day));
            if is_later
                && self.lines.last_filled(at).is_some_and(|above| is_update || !introduces(&above))
            {
                self.begin_note(at, at, None);
            }
            return;
        }
        if !(after_gap || is_bullet || is_update) {
            return;
        }
        if opening_date(line).is_some() {
            return self.begin_note(at, at, None);
        }
        let frame = match self.section {
            Section::Core => Some(Kind::Core),
            Section::Preface { start, lists_decisions } => {
                let is_decision = lists_decisions && is_bullet && fields::split(line.raw).is_none();
                (line.start - start < LONGEST_PREFACE && !is_decision).then_some(Kind::Frame)
            }
            Section::List => is_placeholder(line.text()).then_some(Kind::Frame),
        };
        let is_attachment = line.shape == Shape::Code || line.raw.starts_with('|');
        match (self.open, frame) {
            (Open::Note { .. }, _) if is_attachment => {}
            (Open::Note { is_bullet: false, .. }, frame)
                if is_bullet && (!after_gap || frame.is_none()) => {}
            (Open::Note { is_bullet: false, is_dated: true }, None) if !is_update => {}
            (_, None) => self.begin_note(at, at, None),
            (Open::Note { .. }, Some(kind)) => self.begin(at, kind, Open::Frame),
            (Open::Frame | Open::Entry(_), Some(_)) => {}
        }
    }

    /// Begins a block at `at` for the note whose own first line is `first`.
    fn begin_note(&mut self, at: usize, first: usize, marks: Option<Marks>) {
        let line = &self.lines.line(first);
        let fields = if self.dialect.pending {
            Fields::read(self.lines.starting_at(first))
        } else {
            Fields::default()
        };
        let opening = opening_date(line);
        let date = opening
            .or(fields.date)
            .or_else(|| Date::within(line.raw))
            .or(marks.as_ref().and_then(|marks| marks.date));
        let open =
            Open::Note { is_bullet: line.shape == Shape::Bullet, is_dated: opening.is_some() };
        self.begin(at, Kind::Entry(Facts::new(line.text(), false, date, fields, marks)), open);
    }

    fn marked_note(&mut self, at: usize) -> usize {
        match self.lines.shape(at + 1) {
            None | Some(Shape::Blank | Shape::Heading(_) | Shape::Marker(_)) => 1,
            Some(_) => {
                // An archive can begin with a note, and what follows that is no preface.
                if matches!(self.section, Section::Preface { .. }) {
                    self.section = Section::List;
                }
                self.begin_note(at, at + 1, Some(Marks::parse(self.lines.line(at).text())));
                2
            }
        }
    }

    fn pending_text(&mut self, at: usize) {
        if !self.blocks.is_empty() {
            return;
        }
        if self.lines.line(at).shape != Shape::Marker(Form::Note) || self.marked_note(at) == 1 {
            self.begin_note(at, at, None);
        }
    }

    /// An index that holds anything we would not have written is somebody's text, and stays.
    fn index(&mut self, at: usize) -> usize {
        let is_ours = |line: &Line<'_>| match line.shape {
            Shape::Blank | Shape::Indented => true,
            _ => line.raw.starts_with(INDEX_OPENING),
        };
        let closing = at + 1 + self.lines.starting_at(at + 1).take_while(is_ours).count();
        if self.lines.shape(closing) != Some(Shape::Marker(Form::IndexEnd)) {
            self.begin(at, Kind::Frame, Open::Frame);
            return 1;
        }
        self.begin(at, Kind::Index, Open::Frame);
        let Some(next) = self.lines.next_filled(closing + 1) else { return closing + 1 - at };
        // Empty if another block begins there too.
        let kind = if matches!(self.section, Section::Core) { Kind::Core } else { Kind::Frame };
        self.begin(next, kind, Open::Frame);
        next - at
    }
}

/// The date of `- **2026-03-04:** …`, `**2026-03-04** …` or `📌 Team update (2026-03-04): …`.
fn opening_date(line: &Line<'_>) -> Option<Date> {
    let opening = &line.raw[..line.raw.floor_char_boundary(NOTE_OPENING)];
    let (date, at) =
        Date::find(opening).filter(|_| line.shape != Shape::Code && !opening.starts_with('|'))?;
    let before = &opening[..at.start];
    (before.contains('📌') || title::undecorated(before).is_empty()).then_some(date)
}

/// "Timeline:" above a list of dates.
fn introduces(line: &Line<'_>) -> bool {
    matches!(line.shape, Shape::Heading(_)) || line.text().trim_end_matches('*').ends_with(':')
}

/// "No decisions recorded yet."
fn is_placeholder(text: &str) -> bool {
    let mut words = title::words(text);
    text.len() < 60
        && words.next().is_some_and(|word| matches!(word, "No" | "None" | "none" | "Nothing"))
        && words.next_back() == Some("yet")
}
