//! Pieces that the run's view and the board share.

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme::{Theme, Tone};
use crate::{secrets, text};

/// A line of a scrolling pane.
pub type Row = (Tone, String);

/// Text from an agent or a file, fit to be drawn.
pub fn clean(text: &str) -> String {
    secrets::redact(&text::printable(text)).replace('\t', "    ")
}

/// The first line of `text` in exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = clean(text.lines().next().unwrap_or_default());
    let shown = match width {
        0 => String::new(),
        _ if text.width() <= width => text,
        _ => format!("{}…", &text[..prefix(&text, width - 1)]),
    };
    let padding = " ".repeat(width.saturating_sub(shown.width()));
    shown + &padding
}

/// The bytes of `text` that fit in `width` columns.
fn prefix(text: &str, width: usize) -> usize {
    let mut used = 0;
    let over = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > width
    });
    over.map_or(text.len(), |(at, _)| at)
}

/// The lines of `text`, broken between words where they are wider than `width`.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for mut rest in clean(text).lines() {
        loop {
            // Two columns hold any character, so every line takes something.
            let end = prefix(rest, width.max(2)).max(rest.ceil_char_boundary(1));
            if end == rest.len() {
                break lines.push(rest.to_owned());
            }
            let end = rest[..end].rfind(' ').map_or(end, |space| space + 1);
            lines.push(rest[..end].to_owned());
            rest = &rest[end..];
        }
    }
    lines
}

pub fn panel<'a>(theme: Theme, title: impl Into<Line<'a>>) -> Block<'a> {
    let frame =
        Block::bordered().border_type(BorderType::Rounded).border_style(theme.style(Tone::Faint));
    frame.title(title).title_style(theme.base().not_dim()).padding(Padding::horizontal(1))
}

/// A line of keys and what they do.
pub fn legend(theme: Theme, keys: &[(&'static str, &'static str)]) -> Line<'static> {
    let pair = |&(key, does): &(&str, &str)| {
        [
            Span::styled(format!(" {key}"), theme.style(Tone::Accent)),
            Span::styled(format!(" {does} "), theme.style(Tone::Faint)),
        ]
    };
    keys.iter().flat_map(pair).collect()
}

/// A box over the middle of the screen.
pub fn overlay(frame: &mut Frame<'_>, theme: Theme, title: &str, lines: Vec<Line<'_>>) {
    let width = lines.iter().map(Line::width).max().unwrap_or(0).clamp(30, 200) as u16 + 4;
    let area = frame
        .area()
        .centered(Constraint::Length(width), Constraint::Length(lines.len().min(200) as u16 + 2));
    frame.render_widget(Clear, area);
    let block = panel(theme, format!(" {title} ")).border_style(theme.style(Tone::Accent));
    frame.render_widget(Paragraph::new(lines).style(theme.base()).block(block), area);
}

/// Which part of a long text is in view.
#[derive(Debug, Default, Clone, Copy)]
pub struct Scroll {
    top: usize,
    /// The last position and the page's height, as of the last drawing.
    bottom: usize,
    page: usize,
    /// Whether it moves on with new lines while it is at the end.
    follows: bool,
}

impl Scroll {
    pub fn following() -> Self {
        Self { follows: true, ..Self::default() }
    }

    pub fn by(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines).min(self.bottom);
    }

    pub fn key(&mut self, key: KeyCode) {
        let page = self.page.saturating_sub(1).max(1) as isize;
        match key {
            KeyCode::Up | KeyCode::Char('k' | 'K') => self.by(-1),
            KeyCode::Down | KeyCode::Char('j' | 'J') => self.by(1),
            KeyCode::PageUp | KeyCode::Char('b') => self.by(-page),
            KeyCode::PageDown | KeyCode::Char(' ') => self.by(page),
            KeyCode::Home | KeyCode::Char('g') => self.top = 0,
            KeyCode::End | KeyCode::Char('G') => self.top = self.bottom,
            _ => {}
        }
    }

    /// Draws the rows in view, and where they are if there are more.
    pub fn draw(
        &mut self,
        frame: &mut Frame<'_>,
        area: Rect,
        theme: Theme,
        mut block: Block<'_>,
        rows: &[Row],
    ) {
        let inner = block.inner(area);
        let at_end = self.follows && self.top >= self.bottom;
        self.page = inner.height.into();
        self.bottom = rows.len().saturating_sub(self.page);
        self.top = if at_end { self.bottom } else { self.top.min(self.bottom) };
        let shown = &rows[self.top..rows.len().min(self.top + self.page)];
        if self.bottom > 0 {
            let place = format!(" {}-{} of {} ", self.top + 1, self.top + shown.len(), rows.len());
            block =
                block.title_bottom(Line::styled(place, theme.style(Tone::Faint)).right_aligned());
        }
        let line =
            |(tone, text): &Row| Line::styled(fit(text, inner.width.into()), theme.style(*tone));
        frame.render_widget(
            Paragraph::new(shown.iter().map(line).collect::<Vec<_>>()).block(block),
            area,
        );
    }
}

/// The newest rows of a stream.
pub struct History {
    rows: Vec<Row>,
    pub scroll: Scroll,
}

impl History {
    const KEPT: usize = 10_000;

    pub fn new() -> Self {
        Self { rows: Vec::new(), scroll: Scroll::following() }
    }

    pub fn push(&mut self, row: Row) {
        if self.rows.len() == 2 * Self::KEPT {
            self.rows.drain(..Self::KEPT);
            self.scroll.top = self.scroll.top.saturating_sub(Self::KEPT);
            self.scroll.bottom = self.scroll.bottom.saturating_sub(Self::KEPT);
        }
        self.rows.push(row);
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, theme: Theme, block: Block<'_>) {
        self.scroll.draw(frame, area, theme, block, &self.rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_its_width_whatever_it_holds() {
        assert_eq!(fit("日本語です", 6), "日本… ");
        assert_eq!(fit("a\x1b[2Jb\x07\nc", 4), "ab  ");
        assert_eq!(fit("abc", 0), "");
    }

    #[test]
    fn wrapping_prefers_spaces_and_drops_nothing() {
        assert_eq!(
            wrap("one two three\n\nabcdefghijk", 8),
            ["one two ", "three", "", "abcdefgh", "ijk"]
        );
        assert_eq!(wrap("日本", 0), ["日", "本"]);
    }
}
