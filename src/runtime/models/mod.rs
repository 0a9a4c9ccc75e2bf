//! Names of models: aliases, tiers, and how each runtime spells them.

mod prices;

use std::collections::BTreeMap;

pub use prices::{Prices, Tokens};

use super::Tier;
use crate::config::Config;
use crate::config::keys::runtime::MODEL_ALIASES;
use crate::{Error, Result};

const ALIASES: [(&str, &str); 8] = [
    ("haiku", "claude-haiku-5-5"),
    ("sonnet", "claude-sonnet-5-5"),
    ("opus", "claude-opus-5-5"),
    ("fable", "claude-fable-5-1"),
    ("gpt", "gpt-6.1-sol"),
    ("flash", "gemini-3.8-flash"),
    ("flash-lite", "gemini-3.5-flash-lite"),
    ("grok", "grok-4.7"),
];

/// Who makes a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    Anthropic,
    OpenAi,
    Google,
    Xai,
    DeepSeek,
    Mistral,
}

impl Maker {
    pub fn of(model: &str) -> Option<Self> {
        match built_in(model).unwrap_or(model).split('-').next()? {
            // A tag marks a local copy, such as Ollama's `gpt-oss:20b`.
            _ if model.contains([':', '/']) => None,
            "claude" => Some(Self::Anthropic),
            "gpt" | "o3" | "o4" | "codex" => Some(Self::OpenAi),
            "gemini" => Some(Self::Google),
            "grok" => Some(Self::Xai),
            "deepseek" => Some(Self::DeepSeek),
            "mistral" | "ministral" | "codestral" | "devstral" => Some(Self::Mistral),
            _ => None,
        }
    }
}

/// The models that a runtime can run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Serves {
    Only(Maker),
    /// Anthropic's, and it knows the newest of each alias better than we do.
    ClaudeCode,
    /// Those of several makers, with dots in Anthropic's versions.
    Copilot,
    /// Any that is named as `maker/model`.
    Qualified,
    /// Whatever the endpoint passes on to the makers.
    Gateway,
    /// Models of its own, which we cannot know.
    Own,
}

impl Serves {
    /// Whether a model that the team's files name is worth passing on.
    pub fn fits(self, model: &str) -> bool {
        let maker = Maker::of(model);
        match self {
            Self::Only(only) => maker == Some(only),
            Self::ClaudeCode => maker == Some(Maker::Anthropic),
            Self::Copilot => maker.is_some() || model.contains('-') && !model.contains(['/', ':']),
            Self::Gateway => true,
            Self::Qualified => model.contains('/'),
            Self::Own => maker.is_none(),
        }
    }

    pub fn spell(self, model: &str) -> String {
        let full = built_in(model).unwrap_or(model);
        match self {
            Self::Own | Self::Qualified => model.to_owned(),
            _ if Maker::of(full) != Some(Maker::Anthropic) => full.to_owned(),
            Self::Gateway => full.to_owned(),
            Self::ClaudeCode => model.replace('.', "-"),
            Self::Only(_) => full.replace('.', "-"),
            Self::Copilot => match full.split('-').collect::<Vec<_>>()[..] {
                [maker, line, major, minor]
                    if [major, minor].iter().all(|n| n.parse::<u8>().is_ok()) =>
                {
                    format!("{maker}-{line}-{major}.{minor}")
                }
                _ => full.to_owned(),
            },
        }
    }
}

/// A runtime's models for the two tiers. `None` leaves the choice to the runtime.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct Tiers {
    pub fast: Option<&'static str>,
    pub powerful: Option<&'static str>,
}

impl Tiers {
    pub const NONE: Self = Self { fast: None, powerful: None };

    pub const fn new(fast: &'static str, powerful: &'static str) -> Self {
        Self { fast: Some(fast), powerful: Some(powerful) }
    }

    pub fn get(self, tier: Tier) -> Option<&'static str> {
        match tier {
            Tier::Fast => self.fast,
            Tier::Powerful => self.powerful,
        }
    }
}

impl Tier {
    /// The name that stands for this tier wherever a model can be named.
    pub fn alias(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Powerful => "powerful",
        }
    }

    pub fn from_alias(name: &str) -> Option<Self> {
        [Self::Fast, Self::Powerful]
            .into_iter()
            .find(|tier| tier.alias().eq_ignore_ascii_case(name))
    }
}

fn built_in(alias: &str) -> Option<&'static str> {
    ALIASES.iter().find(|(name, _)| *name == alias).map(|(_, model)| *model)
}

/// The user's and the project's aliases. The built-in ones are left to [`Serves::spell`].
#[derive(Debug, Default)]
pub struct Aliases(BTreeMap<String, String>);

impl Aliases {
    pub fn load(config: &Config) -> Result<Self> {
        // A project's aliases add to the user's, where other settings would replace them.
        let users = config.user().get(MODEL_ALIASES.setting.name).cloned();
        let mut aliases: BTreeMap<String, String> =
            users.and_then(|users| serde_json::from_value(users).ok()).unwrap_or_default();
        aliases.extend(config.get(&MODEL_ALIASES)?);
        Ok(Self(aliases))
    }

    pub fn expand<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        let mut model = name;
        for _ in 0..=self.0.len() {
            match self.0.get(model) {
                Some(next) if next != model => model = next,
                _ => return Ok(model),
            }
        }
        Err(Error::new(format!("the model alias `{name}` leads in a circle"))
            .hint("`squad config get modelAliases` shows the aliases"))
    }

    /// Every alias and what it stands for.
    pub fn all(&self) -> BTreeMap<&str, &str> {
        ALIASES
            .into_iter()
            .chain(self.0.iter().map(|(alias, model)| (alias.as_str(), model.as_str())))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runtime_gets_its_own_spelling() {
        assert_eq!(Serves::Copilot.spell("claude-haiku-4-5"), "claude-haiku-4.5");
        assert_eq!(Serves::Copilot.spell("sonnet"), "claude-sonnet-5.5");
        assert_eq!(Serves::ClaudeCode.spell("claude-opus-4.6"), "claude-opus-4-6");
        assert_eq!(Serves::ClaudeCode.spell("sonnet"), "sonnet");
        assert_eq!(Serves::Only(Maker::Anthropic).spell("opus"), "claude-opus-5-5");
        assert_eq!(Serves::Only(Maker::OpenAi).spell("gpt-5.4"), "gpt-5.4");
    }

    #[test]
    fn a_model_fits_only_a_runtime_that_can_run_it() {
        assert!(!Serves::Only(Maker::OpenAi).fits("claude-opus-4.6"));
        assert!(!Serves::Own.fits("opus") && Serves::Own.fits("gpt-oss:20b"));
        assert!(!Serves::Copilot.fits("standard"));
    }

    #[test]
    fn aliases_chain_but_do_not_loop() {
        let aliases = Aliases(
            [("a", "b"), ("b", "c"), ("x", "y"), ("y", "x")]
                .map(|(a, b)| (a.into(), b.into()))
                .into(),
        );
        assert_eq!(aliases.expand("a").unwrap(), "c");
        assert!(aliases.expand("x").unwrap_err().to_string().contains("circle"));
    }
}
