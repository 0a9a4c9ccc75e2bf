//! OpenAI's Codex CLI. It has a sandbox of its own, in which any command may run.

use std::process::Command;

use serde_json::{Value, json};

use super::streaming::{Dialect, Permissions, Setup};
use super::{Cli, Protocol};
use crate::Result;
use crate::runtime::fault::Fault;
use crate::runtime::models::{Maker, Serves, Tiers, Tokens};
use crate::runtime::transcript::{Transcript, count_of, items_of, text_of};
use crate::runtime::turn::SERVER;
use crate::runtime::{Activity, Turn};

pub const CLI: Cli = Cli {
    id: "codex",
    name: "Codex",
    package: "@openai/codex",
    login: "run `codex login`, or check the key that its config.toml names",
    serves: Serves::Only(Maker::OpenAi),
    tiers: Tiers::new("gpt-6-luna", "gpt-6-astra"),
    listing: Some((&["debug", "models"], models)),
    protocol: Protocol::Events(|| Box::new(Codex)),
};

struct Codex;

impl Dialect for Codex {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()> {
        // Its default depends on whether the user once trusted the project, so it is always given.
        let sandbox = match setup.permissions(turn) {
            Permissions::ReadOnly => "read-only",
            Permissions::Edit(_) => "workspace-write",
            Permissions::All => "danger-full-access",
        };
        command.args(["exec", "--sandbox", sandbox]).args(turn.conversation.map(|_| "resume"));
        command.args(["--json", "--skip-git-repo-check", "-c", "approval_policy=never"]);
        command.args(turn.model.map(|model| format!("--model={model}")));

        let args: toml_edit::Array = turn.tools.args.iter().collect();
        let env: toml_edit::InlineTable =
            turn.tools.env.iter().map(|(name, value)| (name, value)).collect();
        let server: [(&str, toml_edit::Value); 4] = [
            ("command", turn.tools.program.to_string_lossy().as_ref().into()),
            ("args", args.into()),
            ("env", env.into()),
            ("default_tools_approval_mode", "approve".into()),
        ];
        for (key, value) in server {
            command.args(["-c", &format!("mcp_servers.{SERVER}.{key}={value}")]);
        }
        command.args(turn.conversation).arg("-");
        Ok(())
    }

    fn event(&mut self, setup: &Setup, event: &Value, transcript: &mut Transcript<'_>) {
        let item = &event["item"];
        match (text_of(&event["type"]), text_of(&item["type"])) {
            ("thread.started", _) => transcript.identify(&event["thread_id"]),
            ("item.completed", "agent_message") => transcript.said(text_of(&item["text"])),
            ("item.started", "command_execution") => {
                let words = shell_words::split(text_of(&item["command"])).unwrap_or_default();
                let command = match &words[..] {
                    [_shell, option, script] if option.ends_with('c') => json!(script),
                    _ => item["command"].clone(),
                };
                transcript.did(transcript.describe("run", &json!({"command": command})));
            }
            ("item.started", "mcp_tool_call") => {
                let tool = format!("{} {}", text_of(&item["server"]), text_of(&item["tool"]));
                transcript.did(transcript.describe(&tool, &item["arguments"]));
            }
            ("item.completed", "file_change") => {
                for change in items_of(&item["changes"]) {
                    let action = transcript.describe("edit", change);
                    match item["status"] == "completed" {
                        true => transcript.did(action),
                        false => transcript.report(Activity::Refused { action, write: true }),
                    }
                }
            }
            ("error", _) if text_of(&event["message"]).starts_with("Reconnecting") => {
                transcript.retrying(Fault::new(None, text_of(&event["message"])));
            }
            ("turn.failed", _) => {
                transcript.failed(Fault::new(None, text_of(&event["error"]["message"])))
            }
            ("turn.completed", _) => {
                let names = [
                    "input_tokens",
                    "cached_input_tokens",
                    "cache_write_input_tokens",
                    "output_tokens",
                ];
                let [input, cache_read, cache_write, output] =
                    names.map(|name| count_of(&event["usage"][name]));
                let price = transcript.turn.model.and_then(|model| setup.prices.at_maker(model));
                transcript
                    .spent_in_all(Tokens { input, cache_read, cache_write, output }.at(price));
                transcript.complete();
            }
            _ => {}
        }
    }
}

fn models(catalogue: &str) -> Vec<String> {
    let catalogue: Value = serde_json::from_str(catalogue).unwrap_or_default();
    let shown = items_of(&catalogue["models"]).iter().filter(|model| model["visibility"] != "hide");
    shown.map(|model| text_of(&model["slug"]).to_owned()).collect()
}
