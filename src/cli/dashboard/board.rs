//! The board of `watch`: issues and pull requests by state, above what each round did.

use std::sync::mpsc::{Receiver, TryRecvError};

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Block;

use super::screen::{Input, Screen};
use super::theme::{Theme, Tone};
use super::widgets::{History, Row, Scroll, fit, legend, panel};
use crate::Result;
use crate::cli::Context;
use crate::process::Cancel;
use crate::ralph::board::Board;

const NAME: &str = " squad watch  ";

pub enum BoardUpdate {
    Board(Board),
    Line(String),
}

/// Shows updates until their sender is dropped. Closing the view cancels `cancel`.
pub fn board(cx: &Context, updates: Receiver<BoardUpdate>, cancel: &Cancel) -> Result<()> {
    let mut view = BoardView::new(Theme::of(cx.workspace()?)?);
    let mut screen = Screen::open()?;
    while !cancel.is_cancelled() {
        loop {
            match updates.try_recv() {
                Ok(update) => view.observe(update),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
        }
        screen.draw(|frame| view.draw(frame))?;
        match screen.input(cancel)? {
            Some(Input::Key(KeyCode::Char('q'))) => cancel.cancel(),
            Some(input) => view.handle(input),
            None => {}
        }
    }
    Ok(())
}

pub(super) struct BoardView {
    theme: Theme,
    summary: String,
    cards: Vec<Row>,
    scroll: Scroll,
    log: History,
    log_area: Rect,
}

impl BoardView {
    pub fn new(theme: Theme) -> Self {
        let cards = vec![(Tone::Faint, "Reading the issues…".into())];
        Self {
            theme,
            summary: String::new(),
            cards,
            scroll: Scroll::default(),
            log: History::new(),
            log_area: Rect::ZERO,
        }
    }

    pub fn observe(&mut self, update: BoardUpdate) {
        match update {
            BoardUpdate::Board(board) => {
                (self.cards, self.summary) = (rows(&board), board.summary())
            }
            BoardUpdate::Line(text) => text
                .lines()
                .for_each(|line| self.log.push((Tone::Plain, crate::cli::ui::unstyled(line)))),
        }
    }

    fn handle(&mut self, input: Input) {
        match input {
            Input::Key(KeyCode::Char('t')) => self.theme.cycle(),
            Input::Key(
                key @ (KeyCode::PageUp | KeyCode::PageDown | KeyCode::Home | KeyCode::End),
            ) => self.log.scroll.key(key),
            Input::Key(key) => self.scroll.key(key),
            Input::Wheel(at, lines) if self.log_area.contains(at) => self.log.scroll.by(lines),
            Input::Wheel(_, lines) => self.scroll.by(lines),
            Input::Click(_) | Input::Paste(_) => {}
        }
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let theme = self.theme;
        frame.render_widget(Block::new().style(theme.base()), frame.area());
        let [top, cards, log, bottom] =
            Layout::vertical([Length(1), Fill(3), Fill(2), Length(1)]).areas(frame.area());
        let title = [
            (NAME.into(), Tone::Accent),
            (fit(&self.summary, usize::from(top.width).saturating_sub(NAME.len())), Tone::Strong),
        ];
        frame.render_widget(
            Line::from_iter(title.map(|(text, tone)| Span::styled(text, theme.style(tone)))),
            top,
        );
        self.scroll.draw(frame, cards, theme, panel(theme, " Board "), &self.cards);
        self.log.draw(frame, log, theme, panel(theme, " Events "));
        self.log_area = log;
        frame.render_widget(
            legend(
                theme,
                &[("↑↓", "board"), ("PgUp PgDn", "events"), ("t", "theme"), ("q", "stop watching")],
            ),
            bottom,
        );
    }
}

fn rows(board: &Board) -> Vec<Row> {
    let mut rows = Vec::new();
    for column in board.filled() {
        rows.push((Tone::Accent, format!("{} ({})", column.state.title(), column.count)));
        for card in &column.cards {
            let number = card.reference();
            let member = fit(card.member.as_deref().unwrap_or_default(), 10);
            let note = card.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            rows.push((Tone::Plain, format!("{number:>9}  {member} {}{note}", card.title)));
        }
        if column.count > column.cards.len() {
            rows.push((
                Tone::Faint,
                format!("{:9}  and {} more", "", column.count - column.cards.len()),
            ));
        }
    }
    if rows.is_empty() {
        rows.push((Tone::Faint, "Nothing is open for the team.".into()));
    }
    rows
}
