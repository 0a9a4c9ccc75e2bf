//! A run on the screen: a header, the plan, one pane and a line of keys.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};

use super::panes;
use super::theme::{Theme, Tone};
use super::view::{Dialog, Pane, Target, View};
use super::widgets::{fit, legend, overlay, panel, wrap};
use crate::clock;
use crate::engine::{RunState, RunStatus, StepState, StepStatus};

/// With less room than this beside it, a step's last action goes on a line of its own.
const MIN_ACTION_WIDTH: usize = 28;

const HELP: [(&str, &str); 12] = [
    ("↑ ↓  j k", "select a step, or click it"),
    ("← →  tab", "next pane, or click its name"),
    ("e  i  d", "events, the step's details, its diff"),
    ("enter", "give the pane the whole screen"),
    ("PgUp PgDn", "scroll the pane, as does the wheel"),
    ("Home End", "go to its start, or its end"),
    ("a", "approve the step that waits"),
    ("r", "reject it, with a reason"),
    ("s", "stop the run; its work is kept"),
    ("t", "next theme"),
    ("q", "close the dashboard; the run goes on"),
    ("Ctrl-C", "close it, and stop a run started here"),
];

pub fn draw(frame: &mut Frame<'_>, view: &mut View, state: &RunState, now: Timestamp) {
    let (screen, theme) = (frame.area(), view.theme);
    frame.render_widget(Block::new().style(theme.base()), screen);
    view.targets.clear();

    let columns = Columns::new(state, usize::from(screen.width).saturating_sub(4));
    let lines = plan_lines(view, state, &columns, now);
    let plan_height =
        if view.zoomed { 0 } else { (lines.len() + 3).min(usize::from(screen.height) / 2) as u16 };
    let [top, plan, pane, bottom] =
        Layout::vertical([Length(2), Length(plan_height), Fill(1), Length(1)]).areas(screen);
    draw_header(frame, top, theme, state, now);
    draw_plan(frame, plan, view, &columns, lines);
    draw_pane(frame, pane, view, state);
    frame.render_widget(footer(view, state, bottom.width.into()), bottom);
    if let Some(dialog) = &view.dialog {
        draw_dialog(frame, theme, dialog);
    }
}

fn draw_header(frame: &mut Frame<'_>, area: Rect, theme: Theme, state: &RunState, now: Timestamp) {
    let styled = |text: String, tone| Span::styled(text, theme.style(tone));
    let width = usize::from(area.width);
    let until = if state.status == RunStatus::Running { now } else { state.updated };
    let status = format!(" {} {} ", state.status, elapsed(state.created, until));
    let goal = fit(&state.title(), width.saturating_sub(status.len() + 8));
    let title = [
        styled(" squad  ".into(), Tone::Accent),
        styled(goal, Tone::Strong),
        styled(status, panes::run_tone(state.status)),
    ];

    let (settled, all) =
        (state.steps.iter().filter(|step| step.status.is_settled()).count(), state.steps.len());
    let figures = format!("  {settled}/{all} steps, {} ", state.usage());
    let bar = width.saturating_sub(figures.len() + 1);
    let filled = bar * settled / all.max(1);
    let progress = [
        styled(format!(" {}", "━".repeat(filled)), Tone::Good),
        styled("─".repeat(bar - filled), Tone::Faint),
        styled(figures, Tone::Plain),
    ];
    frame.render_widget(
        Paragraph::new(vec![Line::from_iter(title), Line::from_iter(progress)]),
        area,
    );
}

fn elapsed(from: Timestamp, to: Timestamp) -> String {
    let span = clock::Span::between(from, to);
    if span.0.as_secs() == 0 { "0s".into() } else { span.to_string() }
}

struct Columns {
    name: usize,
    member: usize,
    model: usize,
    /// Zero when there is no room for it.
    action: usize,
    width: usize,
}

impl Columns {
    /// The marker, the state, the three figures and the gaps.
    const FIXED: usize = 39;

    fn new(state: &RunState, width: usize) -> Self {
        let widest = |cell: fn(&StepState) -> usize, most| {
            state.steps.iter().map(cell).max().unwrap_or(0).clamp(6, most)
        };
        let name = panes::name_width(state);
        let member = widest(|step| step.actor.to_string().chars().count(), 10);
        let rest = width.saturating_sub(Self::FIXED + name + member);
        let model = widest(|step| model_of(step).len(), 22);
        match rest.checked_sub(model).filter(|&action| action >= MIN_ACTION_WIDTH) {
            Some(action) => Self { name, member, model, action, width },
            None => Self { name, member, model: rest, action: 0, width },
        }
    }

    /// Everything to the right of the state.
    fn tail(&self, [member, model, action, idle, tokens, cost]: [&str; 6]) -> String {
        let (member, model, action) =
            (fit(member, self.member), fit(model, self.model), fit(action, self.action));
        format!(" {member} {model} {action} {idle:>6} {tokens:>6} {cost:>7}")
    }
}

fn model_of(step: &StepState) -> &str {
    step.model.as_deref().or(step.runtime.as_deref()).unwrap_or_default()
}

/// Each line with the index of its step.
fn plan_lines(
    view: &View,
    state: &RunState,
    columns: &Columns,
    now: Timestamp,
) -> Vec<(usize, Line<'static>)> {
    let styled = |text: String, tone| Span::styled(text, view.theme.style(tone));
    let mut lines = Vec::new();
    for (index, step) in state.steps.iter().enumerate() {
        let (selected, tone) = (index == view.selected, panes::step_tone(step.status));
        let (mark, active) = match step.status {
            StepStatus::Pending => ('○', false),
            StepStatus::Running => ('●', true),
            StepStatus::Waiting => ('◆', true),
            StepStatus::Done => ('✓', false),
            StepStatus::Skipped => ('-', false),
            StepStatus::Failed => ('✗', true),
            StepStatus::Stopped => ('■', true),
        };
        let idle = step.last_active.filter(|_| step.status == StepStatus::Running);
        let idle = idle.map(|since| elapsed(since, now).replace(' ', "")).unwrap_or_default();
        let (tokens, cost) = match step.usage {
            usage if usage.tokens() == 0 && usage.known_cost == 0.0 => Default::default(),
            usage => {
                (usage.tokens_label(), usage.cost().map_or("?".into(), |_| usage.cost_label()))
            }
        };
        let cells =
            [&step.actor.to_string(), model_of(step), &step.last_action, &idle, &tokens, &cost];
        let line = [
            styled(if selected { "▸ " } else { "  " }.into(), Tone::Accent),
            styled(
                fit(step.id.as_str(), columns.name),
                if selected { Tone::Strong } else { Tone::Plain },
            ),
            styled(format!("  {mark} {:7} ", step.status), tone),
            styled(columns.tail(cells), if tone == Tone::Faint { tone } else { Tone::Plain }),
        ];
        lines.push((index, Line::from_iter(line)));
        if active && columns.action == 0 {
            let action = format!("  └ {}", fit(&step.last_action, columns.width.saturating_sub(4)));
            lines.push((index, styled(action, Tone::Faint).into()));
        }
    }
    lines
}

fn draw_plan(
    frame: &mut Frame<'_>,
    area: Rect,
    view: &mut View,
    columns: &Columns,
    lines: Vec<(usize, Line<'_>)>,
) {
    let mut block = panel(view.theme, " Plan ");
    let inner = block.inner(area);
    let room = usize::from(inner.height).saturating_sub(1);
    let selected = lines.iter().position(|(step, _)| *step == view.selected).unwrap_or(0);
    let top = selected.saturating_sub(room / 2).min(lines.len().saturating_sub(room));
    if lines.len() > room {
        let steps = lines.last().map_or(0, |(step, _)| step + 1);
        let place = Line::styled(
            format!(" step {} of {steps} ", view.selected + 1),
            view.theme.style(Tone::Faint),
        );
        block = block.title_bottom(place.right_aligned());
    }
    let titles = columns.tail(["member", "model", "last action", "idle", "tokens", "cost"]);
    let heading = format!("  {}  {:10}{titles}", fit("step", columns.name), "state");
    let mut shown = vec![Line::styled(heading, view.theme.style(Tone::Faint))];
    for ((step, line), row) in lines.into_iter().skip(top).zip(inner.rows().skip(1)) {
        view.targets.push((row, Target::Step(step)));
        shown.push(line);
    }
    frame.render_widget(Paragraph::new(shown).block(block), area);
}

fn draw_pane(frame: &mut Frame<'_>, area: Rect, view: &mut View, state: &RunState) {
    let theme = view.theme;
    let mut x = area.x + 1;
    let tabs = Pane::ALL.map(|pane| {
        let name = format!(" {pane:?} ");
        view.targets.push((Rect::new(x, area.y, name.len() as u16, 1), Target::Tab(pane)));
        x += name.len() as u16;
        Span::styled(
            name,
            if pane == view.pane {
                theme.style(Tone::Accent).reversed()
            } else {
                theme.style(Tone::Faint)
            },
        )
    });
    let block = panel(theme, Line::from_iter(tabs));
    let Some((step, step_state)) =
        state.planned().nth(view.selected).filter(|_| view.pane != Pane::Events)
    else {
        return view.events.draw(frame, area, theme, block);
    };
    let block = block.title(Line::from(format!(" {} ", step.id)).right_aligned());
    if view.pane == Pane::Diff {
        return view.scroll.draw(frame, area, theme, block, &view.diff);
    }
    let details = panes::details(step, step_state, block.inner(area).width.into());
    view.scroll.draw(frame, area, theme, block, &details);
}

fn footer(view: &View, state: &RunState, width: usize) -> Line<'static> {
    if let Some(notice) = &view.notice {
        return Line::styled(format!(" {}", fit(notice, 300)), view.theme.style(Tone::Caution));
    }
    let mut keys = Vec::new();
    if state.with_status(StepStatus::Waiting).next().is_some() {
        keys.extend([("a", "approve"), ("r", "reject")]);
    }
    keys.extend(if view.zoomed {
        [("↑↓", "scroll"), ("esc", "back")]
    } else {
        [("↑↓", "step"), ("enter", "zoom")]
    });
    keys.push(("←→", "pane"));
    if state.status == RunStatus::Running {
        keys.push(("s", "stop"));
    }
    // On a narrow screen, these two stay and the help lists the rest.
    let with_exits =
        |keys: &[_]| legend(view.theme, &[keys, &[("?", "help"), ("q", "close")]].concat());
    while with_exits(&keys).width() > width && keys.pop().is_some() {}
    with_exits(&keys)
}

fn draw_dialog(frame: &mut Frame<'_>, theme: Theme, dialog: &Dialog) {
    let width = usize::from(frame.area().width).saturating_sub(8).min(64);
    let room = usize::from(frame.area().height).saturating_sub(4);
    let (title, mut lines, keys): (String, _, &[_]) = match dialog {
        Dialog::Help => {
            let line = |&(key, does)| {
                Line::from(vec![
                    Span::styled(format!("{key:12}"), theme.style(Tone::Accent)),
                    Span::raw(does),
                ])
            };
            return overlay(frame, theme, "Keys", HELP.iter().map(line).collect());
        }
        Dialog::ConfirmStop => (
            "Stop".into(),
            wrap("Stop the run? Its work is kept, and `squad resume` carries it on.", width),
            &[("y", "stop"), ("n", "go on")],
        ),
        Dialog::Question(question) => {
            ("Permission".into(), wrap(question, width), &[("y", "allow"), ("n", "refuse")])
        }
        Dialog::Reject { step, reason } => {
            let mut lines = wrap(&format!("{reason}▏"), width);
            lines.drain(..lines.len().saturating_sub(room));
            (
                format!("What must change in {step}?"),
                lines,
                &[("enter", "reject"), ("esc", "cancel")],
            )
        }
    };
    // Nobody should allow a command without knowing that some of it is out of sight.
    if lines.len() > room {
        let hidden = lines.split_off(room.saturating_sub(1)).len();
        lines.push(format!("… and {hidden} more lines that do not fit"));
    }
    let lines = lines
        .iter()
        .map(|line| Line::from(fit(line, width)))
        .chain([Line::default(), legend(theme, keys)]);
    overlay(frame, theme, &title, lines.collect());
}
