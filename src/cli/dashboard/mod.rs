//! The full-screen views: a run, and the board of `watch`.
//!
//! A run's view reads the journal and sends controls, and nothing else. So it is the same whether
//! this process drives the run, another one does, or the run ended last week.

mod board;
mod draw;
mod panes;
mod screen;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod widgets;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

pub use board::{BoardUpdate, board};
use jiff::Timestamp;

use self::screen::Screen;
use self::theme::Theme;
use self::view::{Dialog, Intent, Pane, View};
use super::Context;
use crate::Result;
use crate::engine::{Driver, Event, Run, RunState, RunStatus};
use crate::mcp::runs;

/// An agent's question, and where the answer goes.
type Question = (String, Sender<bool>);

pub fn is_available(cx: &Context) -> bool {
    cx.is_interactive() && cx.env.get("TERM") != Some("dumb")
}

/// Shows a run until the person closes the view.
pub fn attach(cx: &Context, run: &Run) -> Result<()> {
    show(cx, run, &mpsc::channel().1, || false)
}

/// Drives a run in this process and shows it. If the view is closed early, the run goes on and its
/// events go to `print`.
pub fn drive(
    cx: &Context,
    run: &Run,
    print: &(dyn Fn(&Event, &RunState) + Sync),
) -> Result<RunState> {
    let cancel = cx.cancel()?;
    let on_screen = AtomicBool::new(true);
    let (asker, questions) = mpsc::channel::<Question>();
    let on_event = |event: &Event, state: &RunState| {
        if !on_screen.load(Ordering::Relaxed) {
            print(event, state);
        }
    };
    let ask = |question: &str| {
        let (answer, answered) = mpsc::channel();
        match asker.send((question.to_owned(), answer)) {
            Ok(()) => answered.recv().unwrap_or(false),
            Err(_) => cx.confirm(question),
        }
    };
    std::thread::scope(|scope| {
        let driver = scope.spawn(|| {
            run.drive(&Driver {
                cancel,
                on_event: &on_event,
                ask: Some(&ask),
                wait_at_checkpoints: true,
            })
        });
        // The run matters more than its view.
        if let Err(error) = show(cx, run, &questions, || driver.is_finished()) {
            super::ui::warn(error);
        }
        drop(questions);
        on_screen.store(false, Ordering::Relaxed);
        if !driver.is_finished() && !cancel.is_cancelled() {
            super::ui::hint(
                "the run goes on here; Ctrl-C stops it, and `squad approve` in another terminal answers a checkpoint",
            );
        }
        driver.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn show(
    cx: &Context,
    run: &Run,
    questions: &Receiver<Question>,
    is_over: impl Fn() -> bool,
) -> Result<()> {
    let (workspace, cancel) = (cx.workspace()?, cx.cancel()?);
    let mut view = View::new(Theme::of(workspace)?);
    let by = super::work::user_name(cx);
    let mut tail = run.tail()?;
    let mut screen = Screen::open()?;
    let (mut asker, mut diff_of) = (None, None);
    let (mut abandoned, mut checked) = (None, Instant::now());
    while !cancel.is_cancelled() && !is_over() {
        let events = tail.poll()?;
        view.observe(&events, tail.state());
        // A process that was killed writes no last event.
        if !events.is_empty() {
            abandoned = None;
        } else if tail.state().status == RunStatus::Running
            && checked.elapsed() > Duration::from_secs(1)
        {
            (abandoned, checked) =
                ((!run.is_driven()).then(|| run.state()).transpose()?, Instant::now());
        }
        let state = abandoned.as_ref().unwrap_or(tail.state());

        if view.dialog.is_none()
            && let Ok((question, answer)) = questions.try_recv()
        {
            (view.dialog, asker) = (Some(Dialog::Question(question)), Some(answer));
        }
        if let Some(step) = view.step(state).filter(|_| view.pane == Pane::Diff) {
            let version = Some((step.id.clone(), step.commits.len()));
            if diff_of != version {
                view.set_diff(run.diff(&step.id));
                diff_of = version;
            }
        }
        screen.draw(|frame| draw::draw(frame, &mut view, state, Timestamp::now()))?;

        match screen.input(cancel)?.and_then(|input| view.handle(input, state)) {
            Some(Intent::Leave) => break,
            Some(Intent::Control(control)) => {
                view.notice = runs::steer(run, &by, control).err().map(|error| error.to_string())
            }
            Some(Intent::Answer(allowed)) => drop(asker.take().map(|asker| asker.send(allowed))),
            None => {}
        }
    }
    Ok(())
}
