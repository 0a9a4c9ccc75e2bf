//! OpenCode. It allows everything unless told otherwise, so each turn runs as an agent of ours.

use std::process::Command;

use serde_json::{Value, json};

use super::handover::{instructions, server_env};
use super::streaming::{Dialect, Permissions, Setup};
use super::{Cli, Protocol};
use crate::runtime::fault::Fault;
use crate::runtime::models::{Serves, Tiers, Tokens};
use crate::runtime::transcript::{Transcript, count_of, text_of};
use crate::runtime::turn::SERVER;
use crate::runtime::{Activity, Turn};
use crate::{Result, text};

pub const CLI: Cli = Cli {
    id: "opencode",
    name: "OpenCode",
    package: "opencode-ai",
    login: "run `opencode auth login`",
    serves: Serves::Qualified,
    tiers: Tiers::NONE,
    listing: Some((&["models"], |list| list.lines().map(str::to_owned).collect())),
    protocol: Protocol::Events(|| Box::new(OpenCode)),
};

const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const AGENT: &str = "squad-member";
const LOOKING: [&str; 6] = ["ls", "pwd", "git status", "git diff", "git log", "git show"];

struct OpenCode;

impl Dialect for OpenCode {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()> {
        // A title saves a model call, and only the log tells of retries.
        command.args(["run", "--format", "json", "--title", "squad", "--agent", AGENT]);
        command.args(["--print-logs", "--log-level", "ERROR"]);
        command.args(turn.model.map(|model| format!("--model={model}")));
        command.args(turn.conversation.map(|id| format!("--session={id}")));

        // Nothing is left at "ask", which ends a headless run with no reply.
        let mut permission = json!({
            "edit": "deny", "bash": "deny", "task": "deny", "webfetch": "deny", "external_directory": "deny",
            "doom_loop": "deny", "question": "deny", "read": {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
        });
        match setup.permissions(turn) {
            Permissions::ReadOnly => {}
            Permissions::Edit(prefixes) => {
                let allowed =
                    prefixes.iter().map(|words| words.join(" ")).chain(LOOKING.map(String::from));
                // The last rule that matches wins.
                let rules = allowed.map(|line| (format!("{line} *"), json!("allow")));
                permission["bash"] =
                    [("*".to_owned(), json!("deny"))].into_iter().chain(rules).collect();
                permission["edit"] = json!("allow");
            }
            Permissions::All => permission = json!({"*": "allow", "question": "deny"}),
        }
        let mut server = vec![turn.tools.program.to_string_lossy().into_owned()];
        server.extend(turn.tools.args.iter().cloned());

        let mut config: serde_json::Map<_, _> =
            text::json(turn.workspace.env.get(CONFIG).unwrap_or("{}"), CONFIG)?;
        let mut add = |section: &str, name: &str, value: Value| {
            if let Value::Object(section) = config.entry(section).or_insert(json!({})) {
                section.insert(name.to_owned(), value);
            }
        };
        add("agent", AGENT, json!({"mode": "primary", "permission": permission}));
        add(
            "mcp",
            SERVER,
            json!({"type": "local", "command": server, "environment": server_env(turn)}),
        );
        let paths = instructions(turn, ["AGENTS.md", "CLAUDE.md"]);
        config
            .entry("instructions")
            .or_insert(paths.iter().map(|path| path.to_string_lossy()).collect());
        // It would load a repository's plugins, servers and endpoints with no question of trust.
        command
            .env("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
            .env(CONFIG, Value::Object(config).to_string());
        Ok(())
    }

    fn event(&mut self, setup: &Setup, event: &Value, transcript: &mut Transcript<'_>) {
        transcript.identify(&event["sessionID"]);
        let part = &event["part"];
        match text_of(&event["type"]) {
            "text" => transcript.said(text_of(&part["text"])),
            "tool_use" => {
                let (tool, state) = (text_of(&part["tool"]), &part["state"]);
                let action = transcript.describe(tool, &state["input"]);
                if ["rule which prevents", "rejected permission"]
                    .iter()
                    .any(|s| text_of(&state["error"]).contains(s))
                {
                    let write = ["write", "edit", "apply_patch"].contains(&tool);
                    transcript.report(Activity::Refused { action, write });
                } else {
                    transcript.did(action);
                }
            }
            "step_finish" => {
                let count = |place| part["tokens"].pointer(place).map_or(0, count_of);
                let (cache_read, cache_write) = (count("/cache/read"), count("/cache/write"));
                let input = count("/input").saturating_add(cache_read).saturating_add(cache_write);
                let output = count("/output").saturating_add(count("/reasoning"));
                let tokens = Tokens { input, cache_read, cache_write, output };
                transcript.spent(
                    match transcript.turn.model.and_then(|model| setup.prices.users(model)) {
                        // It says 0 for a model whose price it does not know.
                        None => tokens.costing(part["cost"].as_f64().filter(|&cost| cost > 0.0)),
                        price => tokens.at(price),
                    },
                );
                if part["reason"] == "stop" {
                    transcript.complete();
                }
            }
            "error" => {
                let data = &event["error"]["data"];
                let said = data["message"].as_str().unwrap_or(text_of(&event["error"]["name"]));
                transcript.failed(Fault::new(data["statusCode"].as_u64(), said));
            }
            _ => {}
        }
    }

    fn log(&mut self, line: &str, transcript: &mut Transcript<'_>) {
        if let Some((_, said)) =
            line.split_once("error.error=").filter(|_| line.contains("stream error"))
        {
            transcript.retrying(Fault::new(None, said.trim_matches('"')));
        }
    }
}
