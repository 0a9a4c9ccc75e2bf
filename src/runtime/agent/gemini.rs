//! Gemini CLI, over the Agent Client Protocol.

use std::sync::Arc;

use super::{Cli, Setup};
use crate::runtime::Runtime;
use crate::runtime::acp::AcpAgent;
use crate::runtime::models::{Maker, Serves, Tiers};

pub const CLI: Cli = Cli {
    id: "gemini",
    name: "Gemini CLI",
    package: "@google/gemini-cli",
    login: "run `gemini` once to sign in, or set a valid GEMINI_API_KEY",
    serves: Serves::Only(Maker::Google),
    tiers: Tiers::new("flash", "gemini-3.1-pro-preview"),
    listing: Some((&["--list-models"], models)),
    open,
};

fn open(Setup { cli, mut program, policy, prices }: Setup) -> Arc<dyn Runtime> {
    // `--skip-trust` lets it work in a new worktree, and loads none of the repository's hooks.
    // In the default mode it asks before each edit and command, whatever the user's own setting.
    program.args = ["--acp", "--skip-trust", "--approval-mode", "default"].map(String::from).into();
    let agent = AcpAgent::new(cli.id, program, policy, prices);
    Arc::new(AcpAgent { login: cli.login, model_option: Some("--model"), ..agent })
}

fn models(list: &str) -> Vec<String> {
    let names = list.lines().filter_map(|line| line.split(' ').next());
    names
        .filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase()))
        .map(str::to_owned)
        .collect()
}
