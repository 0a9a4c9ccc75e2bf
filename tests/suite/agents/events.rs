//! What the CLIs print, with no CLI. `real` holds the usual events to the real ones.

use serde_json::json;
use squad::runtime::{Activity, Cli};

use super::rig::Rig;
use crate::support::Project;

fn rig(cli: &str) -> Rig {
    Rig::new(Project::empty(), cli, None)
}

#[test]
fn a_turn_that_never_says_that_it_finished_fails() {
    for cli in Cli::ALL {
        let error = rig(cli.id).replay(&[json!({"type": "new"}), json!([1]), json!(null)]).fatal();
        assert!(error.contains("before it finished its turn"), "{error}");
    }
}

#[test]
fn a_cost_that_cannot_be_true_is_unknown() {
    for cost in [1e308, -5.0] {
        let used = json!({"outputTokens": 1, "costUSD": cost});
        let result =
            json!({"type": "result", "subtype": "success", "modelUsage": {"a": used, "b": used}});
        let usage = rig("claude").replay(&[result]).usage();
        assert_eq!((usage.known_cost, usage.cost(), usage.tokens()), (0.0, None, 2));
    }
}

#[test]
fn a_conversation_whose_id_would_not_pass_as_an_argument_is_not_carried_on() {
    for (id, is_kept) in [("019a-7f", true), ("--last", false), ("", false), ("a\0", false)] {
        let events =
            [json!({"type": "thread.started", "thread_id": id}), json!({"type": "turn.completed"})];
        let taken = rig("codex").replay(&events);
        assert_eq!(taken.reply().conversation.as_deref(), is_kept.then_some(id));
    }
}

#[test]
fn a_key_at_the_edge_of_a_long_title_is_not_shown_in_part() {
    let title = format!("{} ghp_{}", "x".repeat(100), "A1b2".repeat(9));
    let call = json!({"sessionUpdate": "tool_call", "toolCallId": "t", "title": title});
    let taken = rig("gemini").replay(&[json!({"params": {"update": call}})]);
    assert!(
        matches!(&taken.activities[..], [Activity::Did(action)] if !action.contains("A1b2")),
        "{taken:?}"
    );
}
