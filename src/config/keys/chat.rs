//! Settings for chat and the dashboard.

use serde::Deserialize;

/// Which messages in a group are for the bot. In a private chat, all are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// Commands, mentions and replies to the bot.
    Mention,
    Command,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeName {
    Terminal,
    Dark,
    Light,
    Mono,
}

super::settings! {
    /// The dashboard's colours: `terminal` (your terminal's own), `dark`, `light` or `mono`.
    THEME: ThemeName = "dashboard.theme", Anywhere, r#""terminal""#;
    /// The tokens of a conversation that are kept word for word. Older turns are summarised.
    HISTORY_TOKENS: usize = "chat.historyTokens", Anywhere, "2000";
    /// The bot's token, from BotFather. TELEGRAM_BOT_TOKEN goes before it.
    TELEGRAM_TOKEN: Option<String> = "telegram.token", UserOnly, "null";
    /// The address of the Bot API.
    TELEGRAM_API: String = "telegram.apiUrl", UserOnly, r#""https://api.telegram.org""#;
    /// The ids of the Telegram users who are served. With none, nobody is.
    TELEGRAM_USERS: Vec<u64> = "telegram.users", UserOnly, "[]";
    /// The ids of the groups in which those users are served, besides their private chats.
    TELEGRAM_CHATS: Vec<i64> = "telegram.chats", UserOnly, "[]";
    /// Which messages in a group are for the bot: `mention`, `command` or `all`.
    TELEGRAM_ACTIVATION: Activation = "telegram.activation", UserOnly, r#""mention""#;
    /// The base address of an OpenAI-style API that transcribes voice notes, ending in `/v1`.
    TRANSCRIPTION_URL: Option<String> = "transcription.url", UserOnly, "null";
    /// The model that transcribes voice notes.
    TRANSCRIPTION_MODEL: String = "transcription.model", UserOnly, r#""whisper-1""#;
    /// The key for the transcription API, if it needs one.
    TRANSCRIPTION_KEY: Option<String> = "transcription.apiKey", UserOnly, "null";
}
