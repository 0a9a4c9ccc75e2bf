//! What the person is looking at, and what their keys and clicks mean. It touches no run and no
//! terminal.

use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect};

use super::panes;
use super::screen::Input;
use super::theme::{Theme, Tone};
use super::widgets::{History, Row, Scroll};
use crate::engine::{Control, Event, EventKind, RunState, RunStatus, StepState, StepStatus};
use crate::{StepId, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Events,
    Details,
    Diff,
}

impl Pane {
    pub const ALL: [Self; 3] = [Self::Events, Self::Details, Self::Diff];
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Dialog {
    Help,
    ConfirmStop,
    Reject {
        step: StepId,
        reason: String,
    },
    /// An agent asks for permission.
    Question(String),
}

/// What the person wants done beyond the screen.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Control(Control),
    Answer(bool),
    Leave,
}

/// Something that was drawn and can be clicked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Step(usize),
    Tab(Pane),
}

pub struct View {
    pub theme: Theme,
    pub selected: usize,
    pub pane: Pane,
    /// Whether the pane has the plan's room too.
    pub zoomed: bool,
    pub dialog: Option<Dialog>,
    /// Shown in place of the keys, until the next one is pressed.
    pub notice: Option<String>,
    pub events: History,
    /// For the details and the diff.
    pub scroll: Scroll,
    pub diff: Vec<Row>,
    pub targets: Vec<(Rect, Target)>,
    /// The selection follows the work until the person picks a step.
    picked: bool,
}

impl View {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            selected: 0,
            pane: Pane::Events,
            zoomed: false,
            dialog: None,
            notice: None,
            events: History::new(),
            scroll: Scroll::default(),
            diff: Vec::new(),
            targets: Vec::new(),
            picked: false,
        }
    }

    pub fn step<'a>(&self, state: &'a RunState) -> Option<&'a StepState> {
        state.steps.get(self.selected)
    }

    /// Takes in new events. `state` is as of the last of them.
    pub fn observe(&mut self, events: &[Event], state: &RunState) {
        let width = panes::name_width(state);
        events
            .iter()
            .filter_map(|event| panes::event(event, state, width))
            .for_each(|row| self.events.push(row));
        let moved = events.iter().any(|event| {
            matches!(event.kind, EventKind::StepStarted { .. } | EventKind::StepEnded(_))
        });
        let first = |status| state.steps.iter().position(|step| step.status == status);
        let foremost = [StepStatus::Waiting, StepStatus::Failed, StepStatus::Running]
            .into_iter()
            .find_map(first);
        if let Some(step) = foremost.filter(|_| moved && !self.picked && self.pane == Pane::Events)
        {
            self.selected = step;
        }
    }

    pub fn handle(&mut self, input: Input, state: &RunState) -> Option<Intent> {
        self.notice = None;
        if let Some(dialog) = self.dialog.take() {
            return self.answer(dialog, input);
        }
        match input {
            Input::Key(key) => return self.press(key, state),
            Input::Click(at) => match self.target(at)? {
                Target::Step(step) => self.select(step, state),
                Target::Tab(pane) => self.show(pane),
            },
            Input::Wheel(at, lines) => match self.target(at) {
                Some(Target::Step(_)) => {
                    self.select(self.selected.saturating_add_signed(lines.signum()), state)
                }
                _ => self.pane_scroll().by(lines),
            },
            Input::Paste(_) => {}
        }
        None
    }

    fn press(&mut self, key: KeyCode, state: &RunState) -> Option<Intent> {
        let turn = |by: usize| Pane::ALL[(self.pane as usize + by) % Pane::ALL.len()];
        match key {
            KeyCode::Char('q') => return Some(Intent::Leave),
            KeyCode::Char('a') => {
                return self
                    .waiting_step(state)
                    .map(|step| Intent::Control(Control::Approve { step }));
            }
            KeyCode::Char('r') => {
                self.dialog = self
                    .waiting_step(state)
                    .map(|step| Dialog::Reject { step, reason: String::new() })
            }
            KeyCode::Char('s') if state.status == RunStatus::Running => {
                self.dialog = Some(Dialog::ConfirmStop)
            }
            KeyCode::Char('?') | KeyCode::F(1) => self.dialog = Some(Dialog::Help),
            KeyCode::Char('t') => self.theme.cycle(),
            KeyCode::Tab | KeyCode::Right | KeyCode::Char('l') => self.show(turn(1)),
            KeyCode::BackTab | KeyCode::Left | KeyCode::Char('h') => self.show(turn(2)),
            KeyCode::Char('e') => self.show(Pane::Events),
            KeyCode::Char('i') => self.show(Pane::Details),
            KeyCode::Char('d') => self.show(Pane::Diff),
            KeyCode::Enter => self.zoomed = !self.zoomed,
            KeyCode::Esc => self.zoomed = false,
            KeyCode::Up | KeyCode::Char('k') if !self.zoomed => {
                self.select(self.selected.saturating_sub(1), state)
            }
            KeyCode::Down | KeyCode::Char('j') if !self.zoomed => {
                self.select(self.selected + 1, state)
            }
            key => self.pane_scroll().key(key),
        }
        None
    }

    fn answer(&mut self, dialog: Dialog, input: Input) -> Option<Intent> {
        match (dialog, input) {
            (Dialog::Question(_), Input::Key(KeyCode::Char('y'))) => {
                return Some(Intent::Answer(true));
            }
            (Dialog::Question(_), Input::Key(KeyCode::Char('n') | KeyCode::Esc)) => {
                return Some(Intent::Answer(false));
            }
            (Dialog::ConfirmStop, Input::Key(KeyCode::Char('y'))) => {
                return Some(Intent::Control(Control::Stop));
            }
            (Dialog::Help | Dialog::ConfirmStop, _) | (_, Input::Key(KeyCode::Esc)) => {}
            (Dialog::Reject { step, reason }, Input::Key(KeyCode::Enter))
                if !reason.trim().is_empty() =>
            {
                return Some(Intent::Control(Control::Reject { step, reason }));
            }
            (Dialog::Reject { step, mut reason }, input) => {
                match input {
                    Input::Key(KeyCode::Char(c)) => reason.push(c),
                    Input::Key(KeyCode::Backspace) => drop(reason.pop()),
                    Input::Paste(pasted) => reason
                        .push_str(&text::printable(&text::unix_lines(&pasted).replace('\r', "\n"))),
                    _ => {}
                }
                self.dialog = Some(Dialog::Reject { step, reason });
            }
            (question, _) => self.dialog = Some(question),
        }
        None
    }

    /// The selected step, if it waits. Otherwise one that does is selected, to be looked at first.
    fn waiting_step(&mut self, state: &RunState) -> Option<StepId> {
        if let Some(step) = self.step(state).filter(|step| step.status == StepStatus::Waiting) {
            return Some(step.id.clone());
        }
        match state.steps.iter().position(|step| step.status == StepStatus::Waiting) {
            Some(waiting) => self.select(waiting, state),
            None => self.notice = Some("No step waits for approval.".into()),
        }
        None
    }

    pub fn set_diff(&mut self, diff: crate::Result<String>) {
        self.diff = match diff {
            Ok(diff) => panes::diff(&diff),
            Err(error) => vec![(Tone::Bad, error.to_string())],
        };
    }

    fn target(&self, at: Position) -> Option<Target> {
        self.targets.iter().find(|(area, _)| area.contains(at)).map(|&(_, target)| target)
    }

    fn select(&mut self, step: usize, state: &RunState) {
        self.selected = step.min(state.steps.len().saturating_sub(1));
        (self.picked, self.scroll) = (true, Scroll::default());
    }

    fn show(&mut self, pane: Pane) {
        (self.pane, self.scroll) = (pane, Scroll::default());
    }

    fn pane_scroll(&mut self) -> &mut Scroll {
        if self.pane == Pane::Events { &mut self.events.scroll } else { &mut self.scroll }
    }
}
