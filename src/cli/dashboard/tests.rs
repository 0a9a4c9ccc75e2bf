//! The screens, as text.

use jiff::Timestamp;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Position;
use serde_json::{Value, json};

use super::board::{BoardUpdate, BoardView};
use super::draw::draw;
use super::screen::Input;
use super::theme::Theme;
use super::view::{Intent, Pane, View};
use crate::StepId;
use crate::engine::{Control, Ending, Event, Options, RunState, StepStatus};
use crate::plan::{Actor, Plan, Step};
use crate::ralph::board::{Board, Card, Column, State};
use crate::runtime::Usage;

fn second(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

struct Scene {
    state: RunState,
    view: View,
}

impl Scene {
    /// One step waits, one runs and one has not started.
    fn new() -> Self {
        let step = |id, member: &str, task| {
            Step::new(StepId::slug(id), Actor::Member(member.parse().unwrap()), task)
        };
        let steps = vec![
            step("api", "backend", "Build the endpoint"),
            step("ui", "frontend", "Build the page"),
            step("test", "tester", "Test both"),
        ];
        let origin = json!({
            "id": "run-1", "plan": Plan::new("feature", "Add search to the recipe site", steps), "options": Options::default(),
            "overrides": [], "base": "a".repeat(40), "checkout": "", "project": "", "team_folder": ".squad", "desks": "",
        });
        let mut scene = Self {
            state: RunState::new(serde_json::from_value(origin).unwrap(), second(0)),
            view: View::new(Theme::TEST),
        };
        for (step, member) in [("api", "backend"), ("ui", "frontend")] {
            scene.event(1, json!({"event": "step_started", "step": step, "actor": {"member": member}, "why": "", "base": "a".repeat(40), "desk": 0}));
            scene.event(2, json!({"event": "turn_started", "step": step, "attempt": 1, "runtime": "claude", "model": "sonnet", "why": ""}));
        }
        let usage = Usage {
            input_tokens: 12_000,
            output_tokens: 345,
            known_cost: 0.12,
            ..Usage::default()
        };
        scene.event(30, json!({"event": "spent", "step": "api", "usage": usage}));
        scene.event(41, json!({"event": "did", "step": "ui", "action": "edit \u{1b}[31mweb/検索.tsx\u{1b}]0;title\u{7}"}));
        scene.event(62, json!({"event": "gate_checked", "step": "api", "gate": "npm test", "result": "passed", "output": ""}));
        let reply = "Added GET /search.\u{1b}[2J It ranks titles above ingredients, and pages by cursor so that results stay stable.".into();
        let mut ended =
            json!(Ending { reply, ..Ending::new(StepId::slug("api"), StepStatus::Waiting) });
        ended["event"] = json!("step_ended");
        scene.event(63, ended);
        scene
    }

    fn event(&mut self, at: i64, kind: Value) {
        let event = Event { at: second(at), kind: serde_json::from_value(kind).unwrap() };
        self.state.apply(&event);
        self.view.observe(&[event], &self.state);
    }

    fn input(&mut self, input: Input) -> Option<Intent> {
        self.view.handle(input, &self.state)
    }

    /// What the last of `keys` asks for.
    fn keys(&mut self, keys: &str) -> Option<Intent> {
        let code = |key| if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) };
        keys.chars().fold(None, |_, key| self.input(Input::Key(code(key))))
    }

    fn screen(&mut self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw(frame, &mut self.view, &self.state, second(75))).unwrap();
        terminal.backend().to_string()
    }
}

#[test]
fn a_run_at_80_by_24_and_wider() {
    insta::assert_snapshot!("narrow", Scene::new().screen(80, 24));
    insta::assert_snapshot!("wide", Scene::new().screen(120, 14));
}

#[test]
fn the_way_out_is_shown_on_a_narrow_screen_too() {
    assert!(Scene::new().screen(44, 12).contains("a approve  r reject  ? help  q close"));
}

#[test]
fn details_diff_and_help() {
    let mut scene = Scene::new();
    scene.keys("i");
    insta::assert_snapshot!("details", scene.screen(80, 24));
    scene.keys("d\n");
    scene.view.set_diff(Ok(
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-\told\n+\tnew\u{1b}[8m\r\n".into(),
    ));
    insta::assert_snapshot!("diff", scene.screen(80, 12));
    scene.keys("\ne?");
    insta::assert_snapshot!("help", scene.screen(80, 24));
}

#[test]
fn keys_become_controls() {
    let (mut scene, step) = (Scene::new(), StepId::slug("api"));
    assert_eq!(scene.keys("a"), Some(Intent::Control(Control::Approve { step: step.clone() })));
    assert_eq!(
        scene.keys("ja"),
        None,
        "another step was selected, so the one that waits is shown first"
    );
    assert_eq!(scene.keys("r\n"), None, "a rejection needs a reason");
    assert_eq!(
        scene.keys("ask q\n"),
        Some(Intent::Control(Control::Reject { step, reason: "ask q".into() }))
    );
    assert_eq!(scene.keys("sn"), None);
    assert_eq!(scene.keys("sy"), Some(Intent::Control(Control::Stop)));
    assert_eq!(scene.input(Input::Paste("a".into())), None);
}

#[test]
fn the_mouse_selects_steps_and_panes() {
    let mut scene = Scene::new();
    scene.screen(80, 24);
    scene.input(Input::Click(Position::new(10, 8)));
    scene.input(Input::Click(Position::new(20, 10)));
    assert_eq!((scene.view.selected, scene.view.pane), (2, Pane::Diff));
}

#[test]
fn the_history_follows_new_events_until_it_is_scrolled() {
    let mut scene = Scene::new();
    let say = |scene: &mut Scene, range: std::ops::Range<u32>| {
        range.for_each(|n| {
            scene.event(70, json!({"event": "warning", "step": null, "text": format!("line {n}.")}))
        });
        scene.screen(80, 24)
    };
    assert!(say(&mut scene, 0..50).contains("line 49."));
    scene.input(Input::Wheel(Position::new(10, 15), -3));
    let held = say(&mut scene, 50..60);
    assert!(held.contains("line 46.") && !held.contains("line 47."), "{held}");
    scene.keys("G");
    assert!(say(&mut scene, 60..70).contains("line 69."));
}

#[test]
fn no_size_and_no_key_causes_a_panic() {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(3));
    for _ in 0..400 {
        scene
            .keys(&random.choice(Vec::from_iter("jkhl\n ?rsntgGb日".chars())).unwrap().to_string());
        if random.u8(..8) == 0 {
            scene.input(Input::Key(KeyCode::Esc));
        }
        let small = random.bool();
        assert!(
            !scene
                .screen(random.u16(1..if small { 8 } else { 130 }), random.u16(..30))
                .contains('\u{1b}')
        );
    }
}

#[test]
fn the_board_of_watch() {
    let card = |number, pull, title: &str| Card {
        number,
        pull,
        title: title.into(),
        member: Some("backend".into()),
        note: None,
    };
    let columns = vec![
        Column { state: State::Untriaged, count: 0, cards: Vec::new() },
        Column {
            state: State::Assigned,
            count: 3,
            cards: vec![card(7, false, "Login \u{1b}[5mfails")],
        },
        Column { state: State::Ready, count: 1, cards: vec![card(12, true, "Add search")] },
    ];
    let mut view = BoardView::new(Theme::TEST);
    view.observe(BoardUpdate::Board(Board { repo: "acme/recipes".into(), columns }));
    view.observe(BoardUpdate::Line(format!("#7 goes to {}", crate::cli::ui::bold("backend"))));
    let mut terminal = Terminal::new(TestBackend::new(80, 16)).unwrap();
    terminal.draw(|frame| view.draw(frame)).unwrap();
    insta::assert_snapshot!("board", terminal.backend());
}
