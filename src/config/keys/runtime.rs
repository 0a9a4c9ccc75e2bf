//! Settings for agents and models.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::clock::Span;

super::settings! {
    /// The agent to use: copilot, claude, codex, opencode, gemini or a provider's id.
    RUNTIME: Option<String> = "runtime", UserOnly, "null";
    /// Your own command to run as the agent, with the brief on its stdin.
    AGENT_CMD: Option<String> = "agentCmd", UserOnly, "null";
    /// Agents that speak the Agent Client Protocol, as {"name": "command"}.
    ACP_AGENTS: BTreeMap<String, String> = "acpAgents", UserOnly, "{}";
    /// Model APIs, as `squad providers add` writes them.
    PROVIDERS: BTreeMap<String, ProviderEntry> = "providers", UserOnly, "{}";
    /// The model for every member, as a name, an alias or `runtime/name`.
    DEFAULT_MODEL: Option<String> = "defaultModel", Anywhere, "null";
    /// A model or runtime for each member, as {"member": "model"}.
    MEMBER_MODELS: BTreeMap<String, String> = "agentModelOverrides", Anywhere, "{}";
    /// More names for models, as {"alias": "model"}. `fast` and `powerful` set the tiers.
    MODEL_ALIASES: BTreeMap<String, String> = "modelAliases", Anywhere, "{}";
    /// The models to try in turn after a rate limit.
    FALLBACK_MODELS: Vec<String> = "fallbackModels", UserOnly, "[]";
    /// US dollars for a million tokens, as {"model": {"input": 1, "output": 5, "cached": 0.1}}.
    MODEL_PRICES: BTreeMap<String, Price> = "modelPrices", UserOnly, "{}";
    /// What to do when an agent wants to run a risky command: ask, always or never.
    APPROVAL: Approval = "approval", UserOnly, r#""ask""#;
    /// Commands that an agent may run without asking, besides the gates.
    ALLOW_COMMANDS: Vec<String> = "allowCommands", UserOnly, "[]";
    /// The longest that a command of a direct-API agent may take.
    COMMAND_TIMEOUT: Span = "commandTimeout", Anywhere, r#""5m""#;
    /// More folders in which a direct-API agent's commands may write.
    SANDBOX_WRITABLE: Vec<PathBuf> = "sandboxWritable", UserOnly, "[]";
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// Ask at a terminal, and decline without one
    #[default]
    Ask,
    /// Allow it
    Always,
    /// Decline it
    Never,
}

/// The format of a model API's requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Wire {
    /// OpenAI's chat completions, which most servers speak
    Openai,
    /// OpenAI's Responses API
    Responses,
    /// Anthropic's Messages API
    Anthropic,
    /// Google's generateContent API
    Gemini,
}

/// What the user said about a provider. A preset of the same id supplies the rest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ProviderEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wire: Option<Wire>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_env: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<bool>,
}

/// US dollars for a million tokens. A missing cache price is the input price.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "dollars")]
    pub input: f64,
    #[serde(deserialize_with = "dollars")]
    pub output: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}

fn dollars<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match f64::deserialize(deserializer)? {
        price if price >= 0.0 => Ok(price),
        _ => Err(serde::de::Error::custom("a price cannot be negative")),
    }
}
