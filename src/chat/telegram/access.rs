//! Who is served, and which of their messages are meant for the bot.

use frankenstein::types::{Chat, ChatType, Message, User};

use crate::Result;
use crate::config::Config;
use crate::config::keys::chat::{Activation, TELEGRAM_ACTIVATION, TELEGRAM_CHATS, TELEGRAM_USERS};

pub struct Access {
    users: Vec<u64>,
    chats: Vec<i64>,
    activation: Activation,
    bot_id: u64,
    /// `@name`, in lower case.
    mention: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    /// The text, without the bot's name.
    ForUs(String),
    Overheard(String),
    ForAnotherBot,
}

impl Access {
    pub fn new(config: &Config, bot: &User) -> Result<Self> {
        Ok(Self {
            users: config.get(&TELEGRAM_USERS)?,
            chats: config.get(&TELEGRAM_CHATS)?,
            activation: config.get(&TELEGRAM_ACTIVATION)?,
            bot_id: bot.id,
            mention: format!(
                "@{}",
                bot.username.as_deref().unwrap_or_default().to_ascii_lowercase()
            ),
        })
    }

    pub fn mention(&self) -> &str {
        &self.mention
    }

    pub fn serves_nobody(&self) -> bool {
        self.users.is_empty()
    }

    /// Why a user is not served in a chat, if that is so. Being in a listed group is not enough.
    pub fn refusal(&self, user: &User, chat: &Chat) -> Option<String> {
        if !self.users.contains(&user.id) {
            Some(format!("ignored {}, whose id is not in `telegram.users`", sender(user)))
        } else if chat.type_field != ChatType::Private && !self.chats.contains(&chat.id) {
            Some(format!("ignored the group {}, which is not in `telegram.chats`", chat.id))
        } else {
            None
        }
    }

    pub fn hear(&self, message: &Message) -> Heard {
        let written =
            message.text.as_ref().or(message.caption.as_ref()).map_or("", |text| text.trim());
        let (text, mentioned) = self.without_mention(written);
        let is_command = text.starts_with('/');
        if is_command && text.split_whitespace().next().is_some_and(|command| command.contains('@'))
        {
            return Heard::ForAnotherBot;
        }
        // Every message in a topic replies to its opening, so a topic that we opened counts too.
        let replied_to =
            message.reply_to_message.as_ref().and_then(|earlier| earlier.from.as_ref());
        let for_us = match self.activation {
            _ if is_command || message.chat.type_field == ChatType::Private => true,
            Activation::All => true,
            Activation::Mention => {
                mentioned || replied_to.is_some_and(|author| author.id == self.bot_id)
            }
            Activation::Command => false,
        };
        if for_us { Heard::ForUs(text) } else { Heard::Overheard(text) }
    }

    fn without_mention(&self, text: &str) -> (String, bool) {
        let lower = text.to_ascii_lowercase();
        let mut ranges = lower.match_indices(&self.mention).map(|(at, name)| at..at + name.len());
        let whole = ranges.find(|range| {
            !text[range.end..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        });
        match whole {
            Some(range) => {
                ([&text[..range.start], &text[range.end..]].concat().trim().to_owned(), true)
            }
            None => (text.to_owned(), false),
        }
    }
}

/// The id is what identifies a user: anyone can take any name.
pub fn sender(user: &User) -> String {
    format!("{} (Telegram user {})", crate::text::headline(&user.first_name, 40), user.id)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn access(activation: Activation) -> Access {
        Access {
            users: vec![7],
            chats: vec![-5],
            activation,
            bot_id: 1,
            mention: "@team_bot".into(),
        }
    }

    fn message(user: u64, chat: i64, text: &str) -> Message {
        let kind = if chat > 0 { "private" } else { "supergroup" };
        let from = json!({"id": user, "is_bot": false, "first_name": "U"});
        serde_json::from_value(json!({"message_id": 1, "date": 1, "from": from, "chat": {"id": chat, "type": kind}, "text": text})).unwrap()
    }

    #[test]
    fn both_the_user_and_the_group_must_be_listed() {
        for (user, chat, served) in
            [(7, 7, true), (7, -5, true), (7, -6, false), (8, -5, false), (8, 8, false)]
        {
            let message = message(user, chat, "hi");
            let refusal =
                access(Activation::All).refusal(message.from.as_ref().unwrap(), &message.chat);
            assert_eq!(refusal.is_none(), served, "user {user} in chat {chat}");
        }
    }

    #[test]
    fn activation_decides_which_group_messages_count() {
        use Activation::{All, Command, Mention};
        let (ours, other) =
            (|text: &str| Heard::ForUs(text.into()), |text: &str| Heard::Overheard(text.into()));
        for (activation, chat, text, heard) in [
            (Mention, -5, "lunch?", other("lunch?")),
            (Mention, -5, "@Team_Bot héllo", ours("héllo")),
            (Mention, -5, "@team_bot2 hello", other("@team_bot2 hello")),
            (Mention, -5, "/run@team_bot fix it", ours("/run fix it")),
            (All, -5, "/run@other_bot fix it", Heard::ForAnotherBot),
            (All, -5, "lunch?", ours("lunch?")),
            (Command, -5, "@team_bot hello", other("hello")),
            (Command, -5, "/status", ours("/status")),
            (Command, 7, "hello", ours("hello")),
        ] {
            assert_eq!(
                access(activation).hear(&message(7, chat, text)),
                heard,
                "{activation:?}: {text}"
            );
        }
    }
}
