//! Shows a watcher's reports, and keeps its log file.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard};

use jiff::{Timestamp, ZonedDateTime};

use crate::cli::dashboard::{self, BoardUpdate};
use crate::cli::{Context, Exit, ui};
use crate::ralph::board::{Board, Card};
use crate::ralph::{Action, Deed, Report, Settings, Watcher};
use crate::sync::lock;
use crate::{Result, ResultExt, secrets, text};

const CARDS_SHOWN: usize = 10;

pub struct Screen {
    /// Whether there is one result, at the end. Otherwise each round that changes anything has one.
    once: bool,
    dry_run: bool,
    json: bool,
    verbose: bool,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    log: Option<File>,
    /// While this is set, it takes the place of the terminal.
    dashboard: Option<Sender<BoardUpdate>>,
    board: Option<Board>,
    /// Since the last result. Only JSON repeats them.
    actions: Vec<Action>,
    /// A limit that holds all night is said once.
    last_note: String,
    failed: bool,
}

impl Screen {
    pub fn new(settings: &Settings, json: bool, verbose: bool, log: Option<&Path>) -> Result<Self> {
        let open = |path| File::options().append(true).create(true).open(path).on("open", path);
        let seen = Mutex::new(Seen { log: log.map(open).transpose()?, ..Seen::default() });
        Ok(Self {
            once: settings.interval.is_none(),
            dry_run: settings.dry_run,
            json,
            verbose,
            seen,
        })
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        lock(&self.seen)
    }

    /// Runs `watcher` behind the full-screen board, until either of them ends, and leaves the
    /// last board behind.
    pub fn run_on_dashboard(&self, cx: &Context, watcher: &Watcher) -> Result<()> {
        let (cancel, (updates, receiver)) = (cx.cancel()?, mpsc::channel());
        self.seen().dashboard = Some(updates);
        std::thread::scope(|scope| {
            let view = scope.spawn(|| {
                let shown = dashboard::board(cx, receiver, cancel);
                self.seen().dashboard = None;
                cancel.cancel();
                shown
            });
            let watched = watcher.run();
            self.seen().dashboard = None;
            watched.and(view.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        self.print(&mut self.seen())
    }

    pub fn show(&self, report: Report) {
        let mut seen = self.seen();
        match report {
            Report::Did(action) => {
                let line = format!("{}{action}", if self.dry_run { "dry run: " } else { "" });
                self.say(&mut seen, &line);
                seen.failed |= action.deed == Deed::Failed;
                seen.last_note.clear();
                seen.actions.extend(self.json.then_some(action));
            }
            Report::Note(note) if note == seen.last_note => {}
            Report::Note(note) => {
                self.say(&mut seen, &note);
                seen.last_note = note;
            }
            Report::Detail(line) if self.verbose => self.say(&mut seen, &line),
            Report::Detail(line) => seen.write(&line),
            Report::Fault(error) => {
                seen.failed = true;
                self.say(&mut seen, &format!("warning: {}", error.with_hints()));
            }
            Report::Board(board) => {
                seen.write(&board.summary());
                let is_news = seen.board.as_ref() != Some(&board) || !seen.actions.is_empty();
                seen.board = Some(board.clone());
                if let Some(dashboard) = &seen.dashboard {
                    dashboard.send(BoardUpdate::Board(board)).ok();
                } else if is_news && !self.once {
                    self.print(&mut seen).unwrap_or_else(|error| ui::error(&error));
                }
            }
        }
    }

    /// A single round fails if any part of it did. A watcher that is stopped has not failed.
    pub fn finish(&self, outcome: Result<()>) -> Result<Exit> {
        let mut seen = self.seen();
        outcome.inspect_err(|error| seen.write(&format!("error: {}", error.with_hints())))?;
        if self.once {
            self.print(&mut seen)?;
        }
        Ok(if self.once && seen.failed { Exit::Failed } else { Exit::Done })
    }

    fn say(&self, seen: &mut Seen, line: &str) {
        seen.write(line);
        let timed = || format!("{} {line}", ui::dim(ZonedDateTime::now().strftime("%H:%M")));
        match &seen.dashboard {
            Some(dashboard) => drop(dashboard.send(BoardUpdate::Line(timed()))),
            None if self.once => ui::note(line),
            None => ui::note(timed()),
        }
    }

    fn print(&self, seen: &mut Seen) -> Result<()> {
        if !self.json {
            return ui::out(seen.board.as_ref().map(render).unwrap_or_default());
        }
        let actions = std::mem::take(&mut seen.actions);
        let mut value =
            serde_json::json!({"board": seen.board, "actions": actions, "dry_run": self.dry_run});
        secrets::redact_json(&mut value);
        ui::raw(format!("{value}\n"))
    }
}

impl Seen {
    fn write(&mut self, line: &str) {
        let Some(log) = &mut self.log else { return };
        let line = format!("{:.0} {}\n", Timestamp::now(), secrets::redact(&text::printable(line)));
        if let Err(error) = log.write_all(line.as_bytes()) {
            ui::warn(format!("the log file ends here: {error}"));
            self.log = None;
        }
    }
}

fn render(board: &Board) -> String {
    let row = |card: &Card| {
        [
            format!("  {}", card.reference()),
            text::clip(&card.title, 60).into_owned(),
            card.member.clone().unwrap_or_default(),
            card.note.as_ref().map(ui::dim).unwrap_or_default(),
        ]
    };
    let mut shown = format!("{}\n", board.summary());
    for column in board.filled() {
        let cards = &column.cards[..column.cards.len().min(CARDS_SHOWN)];
        shown +=
            &format!("\n{}\n{}", ui::bold(column.state.title()), ui::table(cards.iter().map(row)));
        if column.count > cards.len() {
            shown += &format!("  and {} more\n", column.count - cards.len());
        }
    }
    shown
}
