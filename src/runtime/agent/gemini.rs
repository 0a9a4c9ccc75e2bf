//! Gemini CLI, over the Agent Client Protocol.

use super::{Cli, Protocol};
use crate::runtime::models::{Maker, Serves, Tiers};

pub const CLI: Cli = Cli {
    id: "gemini",
    name: "Gemini CLI",
    package: "@google/gemini-cli",
    login: "run `gemini` once to sign in, or set a valid GEMINI_API_KEY",
    serves: Serves::Only(Maker::Google),
    tiers: Tiers::new("flash", "gemini-3.1-pro-preview"),
    listing: Some((&["--list-models"], models)),
    // `--skip-trust` lets it work in a new worktree, and loads none of the repository's hooks.
    // In the default mode it asks before each edit and command, whatever the user's own setting.
    protocol: Protocol::Acp(&["--acp", "--skip-trust", "--approval-mode", "default"]),
};

fn models(list: &str) -> Vec<String> {
    let names = list.lines().filter_map(|line| line.split(' ').next());
    names
        .filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase()))
        .map(str::to_owned)
        .collect()
}
