//! Any text as the output of each agent CLI.
#![no_main]

use std::sync::LazyLock;

use squad::Workspace;
use squad::process::Cancel;
use squad::runtime::{Access, Activity, Cli, Expects, ToolServer, Turn, Usage};
use squad_fuzz::project;

static PROJECT: LazyLock<Workspace> = LazyLock::new(|| project("events"));

libfuzzer_sys::fuzz_target!(|output: &str| {
    let turn = Turn {
        prompt: "",
        workspace: &PROJECT,
        scratch: &PROJECT.cwd.join("scratch"),
        access: Access::Edit,
        expects: Expects::Anything,
        model: Some("gpt-5.5"),
        conversation: None,
        turns_before: 0,
        commands: &["npm test".to_owned()],
        tools: &ToolServer { program: "squad".into(), args: Vec::new(), env: Vec::new() },
        max_iterations: None,
        ask: None,
        cancel: &Cancel::default(),
    };
    for cli in Cli::ALL {
        let (mut spent, mut last_words) = (Usage::default(), String::new());
        let ending = cli.replay(output, &turn, &mut |activity| match activity {
            Activity::Spent(more) => spent += more,
            Activity::Said(words) => last_words = words,
            Activity::Did(action) | Activity::Refused { action, .. } => {
                assert!(action.chars().count() <= 250, "an action is a few words");
                assert!(!action.contains(char::is_control), "an action is one plain line");
            }
            Activity::Notice(notice) => assert!(notice.len() < 1_300, "a notice is short"),
            Activity::Alive => {}
        });
        // JSON has no word for infinity, so the journal could not be read again.
        assert!(spent.known_cost.is_finite() && spent.known_cost >= 0.0, "{spent:?}");
        match ending {
            Ok(reply) => {
                assert!(says_that_it_finished(output), "{} passed in silence", cli.id);
                assert_eq!(reply.text, last_words, "the reply is the last message");
                let is_argument =
                    |id: &String| !id.is_empty() && !id.starts_with('-') && !id.contains('\0');
                assert!(reply.conversation.iter().all(is_argument), "{reply:?}");
            }
            Err(failure) => assert!(failure.to_string().len() < 25_000, "a failure is short"),
        }
    }
});

fn says_that_it_finished(output: &str) -> bool {
    let events = output.lines().filter_map(|line| line.parse::<serde_json::Value>().ok());
    events.map(|event| event.to_string()).any(|event| {
        ["result", "turn.completed", "step_finish"].iter().any(|ending| event.contains(ending))
    })
}
