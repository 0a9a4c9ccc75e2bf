//! The terminal, borrowed. It is given back on return, on an error and on a panic.

use std::io::{BufWriter, Stderr, stderr};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind,
};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::layout::Position;
use ratatui::{Frame, Terminal};

use crate::process::Cancel;
use crate::{Result, ResultExt};

const TICK: Duration = Duration::from_millis(150);

static BORROWED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    Key(KeyCode),
    Paste(String),
    Click(Position),
    /// Lines to move down by.
    Wheel(Position, isize),
}

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stderr>>>,
}

impl Screen {
    /// Draws on stderr, so that stdout holds only the result.
    pub fn open() -> Result<Self> {
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::new(stderr())));
        let screen = Self { terminal: terminal.context("cannot use the terminal")? };
        mark_borrowed();
        terminal::enable_raw_mode()
            .and_then(|()| execute!(stderr(), EnterAlternateScreen, EnableMouseCapture))
            .context("cannot use the terminal")?;
        // Older Windows consoles lack this. With it, pasted text cannot act as keys.
        execute!(stderr(), EnableBracketedPaste).ok();
        Ok(screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame<'_>)) -> Result<()> {
        self.terminal.draw(paint).map(drop).context("cannot draw")
    }

    /// Waits a moment for input. Raw mode sends no signal for Ctrl-C, so this cancels in its place.
    pub fn input(&self, cancel: &Cancel) -> Result<Option<Input>> {
        let event = event::poll(TICK).and_then(|ready| ready.then(event::read).transpose());
        Ok(match event.context("cannot read the keyboard")? {
            Some(Event::Key(key)) if key.kind != KeyEventKind::Release => {
                // Windows reports AltGr as both.
                if key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT)
                    != KeyModifiers::CONTROL
                {
                    return Ok(Some(Input::Key(key.code)));
                }
                if key.code == KeyCode::Char('c') {
                    cancel.cancel();
                }
                None
            }
            Some(Event::Paste(text)) => Some(Input::Paste(text)),
            Some(Event::Mouse(mouse)) => {
                let at = Position::new(mouse.column, mouse.row);
                match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => Some(Input::Click(at)),
                    MouseEventKind::ScrollDown => Some(Input::Wheel(at, 3)),
                    MouseEventKind::ScrollUp => Some(Input::Wheel(at, -3)),
                    _ => None,
                }
            }
            _ => None,
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

/// Unwinding would restore the terminal too, but only after the message had gone with the screen.
fn mark_borrowed() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
    });
    BORROWED.store(true, Ordering::Relaxed);
}

fn give_back() {
    if BORROWED.swap(false, Ordering::Relaxed) {
        // Each is tried whether or not the others work.
        execute!(stderr(), DisableBracketedPaste).ok();
        execute!(stderr(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show).ok();
        terminal::disable_raw_mode().ok();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// A hook is global, so the panic happens in a copy of this test's process.
    #[test]
    fn a_panic_leaves_the_alternate_screen_before_it_is_reported() {
        if std::env::var_os("PANIC_ON_SCREEN").is_some() {
            mark_borrowed();
            panic!("on the screen");
        }
        let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
        let output = copy
            .args(["--nocapture", "a_panic_leaves_the_alternate"])
            .env("PANIC_ON_SCREEN", "1")
            .output();
        let stderr = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(
            stderr.find("\x1b[?1049l").unwrap() < stderr.find("on the screen").unwrap(),
            "{stderr:?}"
        );
    }
}
