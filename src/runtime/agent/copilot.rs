//! GitHub Copilot CLI.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::handover::{scratch_file, server_file};
use super::streaming::{Dialect, Permissions, Setup};
use super::{Cli, Protocol};
use crate::runtime::fault::Fault;
use crate::runtime::models::{Serves, Tiers, Tokens};
use crate::runtime::transcript::{Transcript, count_of, text_of};
use crate::runtime::turn::SERVER;
use crate::runtime::{Activity, Turn};
use crate::{Result, files};

pub const CLI: Cli = Cli {
    id: "copilot",
    name: "GitHub Copilot CLI",
    package: "@github/copilot",
    login: "run `copilot login`, or set COPILOT_GITHUB_TOKEN; agents are not given GH_TOKEN or GITHUB_TOKEN",
    serves: Serves::Copilot,
    tiers: Tiers::new("haiku", "opus"),
    listing: Some((&["help", "config"], models)),
    protocol: Protocol::Events(|| Box::new(Copilot::default())),
};

const WRITE_TOOLS: [&str; 4] = ["create", "edit", "apply_patch", "str_replace_editor"];

#[derive(Default)]
struct Copilot {
    /// Its events hold no token counts.
    usage_file: PathBuf,
    /// The calls under way, by id: each in a few words, and whether it writes.
    calls: HashMap<String, (String, bool)>,
}

impl Dialect for Copilot {
    fn prepare(&mut self, setup: &Setup, turn: &Turn<'_>, command: &mut Command) -> Result<()> {
        self.usage_file = scratch_file(turn, "usage.json")?;
        // That variable would also make it trust the repository's hooks.
        command.env_remove("COPILOT_ALLOW_ALL");
        command
            .args(["--output-format", "json", "--no-ask-user", "--usage-output-file"])
            .arg(&self.usage_file);
        command.arg(format!("--additional-mcp-config=@{}", server_file(turn)?.display()));
        command.args(turn.model.map(|model| format!("--model={model}")));
        command.args(turn.conversation.map(|id| format!("--resume={id}")));
        command.arg(format!("--allow-tool={SERVER}"));
        match setup.permissions(turn) {
            Permissions::ReadOnly => command.args([
                &format!("--available-tools=view,grep,rg,glob,{SERVER}"),
                "--deny-tool=write",
            ]),
            Permissions::Edit(prefixes) => {
                let rules = prefixes.iter().flat_map(|words| shell_rules(words));
                command.args(rules.map(|rule| format!("--allow-tool=shell({rule})")));
                command.args(["--allow-tool=write", "--deny-tool=shell(git push)"])
            }
            Permissions::All => command.arg("--allow-all"),
        };
        Ok(())
    }

    fn event(&mut self, _: &Setup, event: &Value, transcript: &mut Transcript<'_>) {
        let data = &event["data"];
        let fault = |said: &Value| Fault::new(data["statusCode"].as_u64(), text_of(said));
        match text_of(&event["type"]) {
            "assistant.message" => transcript.said(text_of(&data["content"])),
            "tool.execution_start" => {
                let tool = text_of(&data["toolName"]);
                let action = transcript.describe(tool, &data["arguments"]);
                self.calls.insert(
                    text_of(&data["toolCallId"]).into(),
                    (action.clone(), WRITE_TOOLS.contains(&tool)),
                );
                transcript.did(action);
            }
            "tool.execution_complete" => {
                let call = self.calls.remove(text_of(&data["toolCallId"]));
                if let Some((action, write)) = call.filter(|_| data["error"]["code"] == "denied") {
                    transcript.report(Activity::Refused { action, write });
                }
            }
            // It renews an expired login by itself, and soon gives up on a bad one.
            "model.call_failure" if data["statusCode"] != 401 => {
                transcript.retrying(fault(&data["errorMessage"]))
            }
            "session.error" => transcript.failed(fault(&data["message"])),
            "result" => {
                transcript.identify(&event["sessionId"]);
                transcript.complete();
            }
            _ => {}
        }
    }

    fn ended(&mut self, setup: &Setup, transcript: &mut Transcript<'_>) {
        let written = files::read(&self.usage_file).unwrap_or_default();
        let usage: Value = serde_json::from_str(&written).unwrap_or_default();
        let Some(models) = usage["modelMetrics"].as_object() else { return };
        let used = models.iter().map(|(model, metrics)| {
            let names = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];
            let [input, cache_read, cache_write, output] =
                names.map(|name| count_of(&metrics["usage"][name]));
            // It bills in credits or requests, whose price depends on the user's plan.
            Tokens { input, cache_read, cache_write, output }.at(setup.prices.users(model))
        });
        transcript.spent_in_all(used.sum());
    }
}

/// Copilot matches a program and its subcommand where it knows the program, and otherwise only
/// the program. It has no rule for further arguments.
fn shell_rules(words: &[String]) -> impl Iterator<Item = String> {
    let mut words = words.iter().skip_while(|word| word.contains('='));
    let program = words.next().cloned();
    let with_subcommand =
        program.as_ref().zip(words.next()).map(|(program, next)| format!("{program} {next}"));
    program.into_iter().chain(with_subcommand).filter(|rule| !rule.contains(['(', ')', ',', '*']))
}

fn models(help: &str) -> Vec<String> {
    let listed = help.lines().skip_while(|line| !line.trim().starts_with("`model`")).skip(1);
    listed
        .map_while(|line| Some(line.trim().strip_prefix("- ")?.trim_matches('"').to_owned()))
        .collect()
}
