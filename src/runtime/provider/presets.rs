//! The model APIs that need no more than a key.

use genai::adapter::AdapterKind;

use crate::runtime::models::{Maker, Serves, Tiers};

#[derive(Debug)]
pub struct Preset {
    pub id: &'static str,
    pub url: &'static str,
    pub adapter: AdapterKind,
    /// The variables that may hold its key. A local server has none.
    pub key_variables: &'static [&'static str],
    pub serves: Serves,
    pub model: Option<&'static str>,
    pub tiers: Tiers,
}

pub static PRESETS: [Preset; 9] = [
    Preset {
        id: "anthropic",
        url: "https://api.anthropic.com/v1/",
        adapter: AdapterKind::Anthropic,
        key_variables: &["ANTHROPIC_API_KEY"],
        serves: Serves::Only(Maker::Anthropic),
        model: Some("claude-sonnet-5-5"),
        tiers: Tiers::new("claude-haiku-5-5", "claude-opus-5-5"),
    },
    Preset {
        id: "openai",
        url: "https://api.openai.com/v1/",
        adapter: AdapterKind::OpenAIResp,
        key_variables: &["OPENAI_API_KEY"],
        serves: Serves::Only(Maker::OpenAi),
        model: Some("gpt-6.1-sol"),
        tiers: Tiers::new("gpt-6-luna", "gpt-6-astra"),
    },
    Preset {
        id: "google",
        url: "https://generativelanguage.googleapis.com/v1beta/",
        adapter: AdapterKind::Gemini,
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        serves: Serves::Only(Maker::Google),
        model: Some("gemini-3.8-flash"),
        tiers: Tiers::new("gemini-3.5-flash-lite", "gemini-4-argon"),
    },
    Preset {
        id: "openrouter",
        url: "https://openrouter.ai/api/v1/",
        adapter: AdapterKind::OpenRouter,
        key_variables: &["OPENROUTER_API_KEY"],
        serves: Serves::Qualified,
        model: Some("openrouter/auto"),
        tiers: Tiers::NONE,
    },
    Preset {
        id: "groq",
        url: "https://api.groq.com/openai/v1/",
        adapter: AdapterKind::Groq,
        key_variables: &["GROQ_API_KEY"],
        serves: Serves::Own,
        model: Some("openai/gpt-oss-120b"),
        tiers: Tiers::new("openai/gpt-oss-20b", "openai/gpt-oss-120b"),
    },
    Preset {
        id: "mistral",
        url: "https://api.mistral.ai/v1/",
        adapter: AdapterKind::Mistral,
        key_variables: &["MISTRAL_API_KEY"],
        serves: Serves::Only(Maker::Mistral),
        model: Some("mistral-large-4"),
        tiers: Tiers::new("mistral-small-2603", "mistral-large-4"),
    },
    Preset {
        id: "deepseek",
        url: "https://api.deepseek.com/v1/",
        adapter: AdapterKind::DeepSeek,
        key_variables: &["DEEPSEEK_API_KEY"],
        serves: Serves::Only(Maker::DeepSeek),
        model: Some("deepseek-v4-pro"),
        tiers: Tiers::new("deepseek-flash", "deepseek-v4-pro"),
    },
    Preset {
        id: "xai",
        url: "https://api.x.ai/v1/",
        adapter: AdapterKind::Xai,
        key_variables: &["XAI_API_KEY"],
        serves: Serves::Only(Maker::Xai),
        model: Some("grok-4.7"),
        tiers: Tiers::new("grok-build-0.1", "grok-4.7"),
    },
    Preset {
        id: "ollama",
        url: "http://localhost:11434/v1/",
        adapter: AdapterKind::OpenAI,
        key_variables: &[],
        serves: Serves::Own,
        model: None,
        tiers: Tiers::NONE,
    },
];
