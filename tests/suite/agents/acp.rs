//! The ACP client, against an agent that is a shell script. `real` tries it on Gemini.

use squad::runtime::{Access, Preferences};

use super::rig::Rig;
use crate::support::Project;

const PRELUDE: &str = r#"
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
next() { read -r line; printf '%s\n' "$line" >> "$HOME/heard"; id=$(echo "$line" | grep -oE '"id":("[^"]*"|[0-9]+)' | head -1); }
say() { send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}}'; }
ask() {
    send '"id":1,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t",'"$1"'},"options":[{"optionId":"no","name":"No","kind":"reject_once"},{"optionId":"yes","name":"Yes","kind":"allow_once"}]}'
    read -r answer; case "$answer" in *'"yes"'*) say Y;; *) say N;; esac
}
next; send "$id"',"result":{"protocolVersion":1}'
next; send "$id"',"result":{"sessionId":"s"}'
next
"#;

fn rig(script: &str) -> Rig {
    let project = Project::new();
    let acp_cmd = Some(project.agent(&format!("{PRELUDE}{script}")));
    Rig {
        preferences: Preferences { acp_cmd, ..Preferences::default() },
        ..Rig::new(project, "", None)
    }
}

#[test]
fn permission_follows_the_step_and_the_policy() {
    let rig = rig(r#"
        ask '"kind":"edit","title":"Edit","locations":[{"path":"'"$PWD"'/a.txt"}]'
        ask '"kind":"edit","title":"Edit","locations":[{"path":"'"$HOME"'/a.txt"}]'
        ask '"kind":"execute","title":"Test","rawInput":{"command":"npm test"}'
        ask '"kind":"execute","title":"node x.js"'
        ask '"kind":"other","title":"mcp__squad__decide"'
        send "$id"',"result":{"stopReason":"end_turn"}'; sleep 600"#);
    let rig = Rig { gates: vec!["npm test".into()], ..rig };

    let taken = rig.take("Do the task.");
    assert_eq!(taken.reply().text, "YNYNY");
    assert_eq!((taken.refusals(), taken.usage().cost()), (vec![true, false], None));
    assert_eq!(taken.reply().conversation, None, "it did not say that it can load one");
    let heard = rig.project.read(rig.project.home.join("heard"));
    assert!(heard.contains("Do the task.") && heard.contains(r#""args":["mcp"]"#), "{heard}");

    assert_eq!(Rig { answer: Some(true), ..rig.clone() }.take("Again.").reply().text, "YNYYY");
    assert_eq!(Rig { access: Access::ReadOnly, ..rig }.take("Look.").reply().text, "NNNNY");
}

#[test]
fn a_turn_that_does_not_end_well_fails_with_its_cause() {
    for (ending, cause) in [
        (r#"send "$id"',"result":{"stopReason":"refusal"}'; sleep 600"#, "ended with `refusal`"),
        (
            r#"send "$id"',"error":{"code":-32000,"message":"Who?"}'; sleep 600"#,
            "could not sign in",
        ),
        (
            "say Half; echo 'Out of memory' >&2; exit 3",
            "before it finished its turn\n  Out of memory",
        ),
        ("head -c 17000000 /dev/zero; sleep 600", "16 MiB in one line"),
    ] {
        let error = rig(ending).take("Go.").fatal();
        assert!(error.contains(cause), "{error}");
    }
}
