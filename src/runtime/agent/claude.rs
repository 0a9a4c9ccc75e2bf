//! Claude Code.

use std::collections::HashSet;
use std::process::Command;

use serde_json::Value;

use super::handover::{instructions, scratch_file, server_file};
use super::streaming::{Dialect, Permissions, Setup};
use super::{Cli, Protocol};
use crate::runtime::fault::Fault;
use crate::runtime::models::{Serves, Tiers, Tokens};
use crate::runtime::transcript::{Transcript, count_of, items_of, text_of};
use crate::runtime::turn::SERVER;
use crate::runtime::{Activity, Turn};
use crate::{Result, files};

pub const CLI: Cli = Cli {
    id: "claude",
    name: "Claude Code",
    package: "@anthropic-ai/claude-code",
    login: "run `claude auth login`, or set a valid ANTHROPIC_API_KEY",
    serves: Serves::ClaudeCode,
    tiers: Tiers::new("haiku", "opus"),
    listing: None,
    protocol: Protocol::Events(|| Box::new(Claude::default())),
};

#[derive(Default)]
struct Claude {
    /// A message arrives once for each of its blocks, each time with its usage.
    counted: HashSet<String>,
}

impl Dialect for Claude {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()> {
        command.args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-partial-messages",
        ]);
        // It would paste in any file that the prompt names as `@path`, in the worktree or not.
        command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        // Headless, it would run a repository's hooks and servers with no question of trust.
        command
            .args(["--setting-sources", "user", "--strict-mcp-config", "--mcp-config"])
            .arg(server_file(turn)?);
        let texts: Result<Vec<_>> = instructions(turn, ["CLAUDE.md", "AGENTS.md"])
            .iter()
            .map(|path| files::read(path))
            .collect();
        if let texts @ [_, ..] = &texts?[..] {
            let path = scratch_file(turn, "instructions.md")?;
            files::write(&path, texts.join("\n\n"))?;
            command.arg("--append-system-prompt-file").arg(path);
        }
        command.args(turn.model.map(|model| format!("--model={model}")));
        command.args(turn.conversation.map(|id| format!("--resume={id}")));
        command.args(turn.max_iterations.map(|most| format!("--max-turns={most}")));

        let mut allowed = vec![format!("mcp__{SERVER}")];
        match setup.permissions(turn) {
            Permissions::ReadOnly => {
                command.args(["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"])
            }
            Permissions::Edit(prefixes) => {
                // A bracket would end the rule and start another.
                let plain = prefixes
                    .iter()
                    .map(|words| words.join(" "))
                    .filter(|line| !line.contains(['(', ')']));
                allowed.extend(plain.map(|line| format!("Bash({line}:*)")));
                command.args(["--permission-mode", "acceptEdits"])
            }
            // `bypassPermissions` is refused as root, which is how containers run.
            Permissions::All => {
                allowed.extend(
                    ["Bash", "PowerShell", "Edit", "Write", "Read", "WebFetch", "WebSearch"]
                        .map(String::from),
                );
                command.args(["--permission-mode", "acceptEdits"])
            }
        };
        command.arg("--allowedTools").args(allowed);
        Ok(())
    }

    fn event(&mut self, _: &Setup, event: &Value, transcript: &mut Transcript<'_>) {
        transcript.identify(&event["session_id"]);
        match (text_of(&event["type"]), text_of(&event["subtype"])) {
            ("assistant", _) if event["error"].is_null() => {
                self.message(&event["message"], transcript)
            }
            ("system", "api_retry") => {
                transcript
                    .retrying(Fault::new(event["error_status"].as_u64(), text_of(&event["error"])));
            }
            ("result", subtype) => Self::result(subtype, event, transcript),
            _ => {}
        }
    }
}

impl Claude {
    fn message(&mut self, message: &Value, transcript: &mut Transcript<'_>) {
        for block in items_of(&message["content"]) {
            transcript.said(text_of(&block["text"]));
            if block["type"] == "tool_use" {
                transcript.did(transcript.describe(text_of(&block["name"]), &block["input"]));
            }
        }
        if self.counted.insert(text_of(&message["id"]).to_owned()) {
            let names = [
                "input_tokens",
                "cache_read_input_tokens",
                "cache_creation_input_tokens",
                "output_tokens",
            ];
            transcript.spent_before_cost(tokens(&message["usage"], names).at(None));
        }
    }

    fn result(subtype: &str, result: &Value, transcript: &mut Transcript<'_>) {
        for denial in items_of(&result["permission_denials"]) {
            let tool = text_of(&denial["tool_name"]);
            let action = transcript.describe(tool, &denial["tool_input"]);
            transcript.report(Activity::Refused {
                action,
                write: tool.ends_with("Edit") || tool == "Write",
            });
        }
        let models =
            result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
        let used = models.map(|model| {
            let names =
                ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
            tokens(model, names)
                .costing(model["costUSD"].as_f64().filter(|_| model["costBasis"] != "unknown"))
        });
        transcript.spent_in_all(used.sum());
        // A failed turn can have the subtype "success".
        if result["is_error"] == true || subtype != "success" {
            let said =
                result["result"].as_str().or(result["errors"][0].as_str()).unwrap_or(subtype);
            transcript.failed(Fault::new(result["api_error_status"].as_u64(), said));
        } else {
            transcript.complete();
        }
    }
}

/// Anthropic counts cached input apart from the rest.
fn tokens(usage: &Value, names: [&str; 4]) -> Tokens {
    let [fresh, cache_read, cache_write, output] = names.map(|name| count_of(&usage[name]));
    Tokens {
        input: fresh.saturating_add(cache_read).saturating_add(cache_write),
        cache_read,
        cache_write,
        output,
    }
}
