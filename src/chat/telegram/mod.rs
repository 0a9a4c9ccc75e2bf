//! Telegram as a [`Channel`], by long polling.

mod access;
mod api;
mod format;
mod received;
mod updates;
mod voice;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use frankenstein::methods::{
    AnswerCallbackQueryParams, CreateForumTopicParams, EditMessageReplyMarkupParams,
    SendChatActionParams, SendMessageParams, SetMyCommandsParams,
};
use frankenstein::types::{
    BotCommand, CallbackQuery, ChatAction, ForumTopic, InlineKeyboardButton, InlineKeyboardMarkup,
    LinkPreviewOptions, MaybeInaccessibleMessage, Message, ReplyMarkup, User,
};
use frankenstein::updates::{Update, UpdateContent};
use reqwest::multipart::{Form, Part};

use self::access::{Access, Heard};
use self::api::{Api, Fault};
use self::updates::Updates;
use super::{Button, Channel, Content, Incoming, Log, Outgoing, Photo, Place, saved};
use crate::config::Config;
use crate::process::Cancel;
use crate::sync::lock;
use crate::{Error, Result, ResultExt, Workspace, clock, text};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Telegram<'a> {
    name: String,
    folder: PathBuf,
    api: Api,
    access: Access,
    updates: Mutex<Updates>,
    /// The chats that were seen to have topics.
    forums: Mutex<Vec<i64>>,
    config: Config,
    cancel: Cancel,
    log: Log<'a>,
}

impl<'a> Telegram<'a> {
    pub fn connect(workspace: &Workspace, cancel: &Cancel, log: Log<'a>) -> Result<Self> {
        let api = Api::new(workspace, cancel)?;
        let bot: User = api.ask("getMe", &serde_json::json!({}))?;
        let access = Access::new(&workspace.config, &bot)?;
        log(&format!("listening as {}", access.mention()));
        if access.serves_nobody() {
            log(
                "nobody is served yet: write to the bot to see your id here, run `squad config set --user telegram.users ID`, and start again",
            );
        }
        let name = format!("telegram-{}", bot.id);
        let folder = saved::folder(workspace, &name);
        let updates = Mutex::new(Updates::open(folder.join("offset.json"))?);
        received::prune(workspace, &folder)?;
        let (config, cancel) = (workspace.config.clone(), cancel.clone());
        Ok(Self {
            name,
            folder,
            api,
            access,
            updates,
            forums: Mutex::default(),
            config,
            cancel,
            log,
        })
    }

    fn read(&self, update: serde_json::Value) -> Result<Option<Incoming>> {
        match serde_json::from_value::<Update>(update).context("passed over an update")?.content {
            UpdateContent::Message(message) => self.read_message(&message),
            UpdateContent::CallbackQuery(query) => Ok(self.read_press(*query)),
            _ => Ok(None),
        }
    }

    fn read_message(&self, message: &Message) -> Result<Option<Incoming>> {
        let Some(user) = &message.from else { return Ok(None) };
        if let Some(refusal) = self.access.refusal(user, &message.chat) {
            (self.log)(&refusal);
            return Ok(None);
        }
        let place = place_of(message);
        let mut forums = lock(&self.forums);
        if message.chat.is_forum == Some(true) && !forums.contains(&place.chat) {
            forums.push(place.chat);
        }
        drop(forums);
        let content = match self.access.hear(message) {
            Heard::ForAnotherBot => None,
            Heard::Overheard(text) => Some(Content::Overheard(text)),
            Heard::ForUs(text) => match self.with_media(message, text) {
                Ok(content) => content,
                Err(error) => {
                    return self.send(place, &Outgoing::fault(&error)).map(|()| None);
                }
            },
        };
        Ok(content.map(|content| Incoming { place, sender: access::sender(user), content }))
    }

    fn with_media(&self, message: &Message, mut text: String) -> Result<Option<Content>> {
        let is_film = message.video.is_some() || message.video_note.is_some();
        if is_film || message.document.is_some() || message.audio.is_some() {
            return Err(Error::new("only text, photos and voice notes are read")
                .hint("send a picture as a photo, and paste a text or name its path"));
        }
        if let Some(note) = &message.voice {
            text = voice::transcribe(&self.api, &self.config, &note.file_id)?;
            self.send(place_of(message), &Outgoing::plain(format!("🎙 {text}")))?;
        }
        let largest = message.photo.iter().flatten().max_by_key(|size| size.width);
        let photo =
            largest.map(|size| received::keep(&self.folder, &self.api.download(&size.file_id)?));
        let photo = photo.transpose()?;
        Ok((!text.is_empty() || photo.is_some()).then_some(Content::Said { text, photo }))
    }

    fn read_press(&self, query: CallbackQuery) -> Option<Incoming> {
        let (chat, message_id, place) = match query.message.as_ref()? {
            MaybeInaccessibleMessage::Message(message) => {
                (&*message.chat, message.message_id, place_of(message))
            }
            MaybeInaccessibleMessage::InaccessibleMessage(old) => {
                (&old.chat, old.message_id, Place { chat: old.chat.id, topic: None })
            }
        };
        let refusal = self.access.refusal(&query.from, chat);
        let notice = refusal.as_ref().map(|_| "You are not on this bot's list.");
        let answer = AnswerCallbackQueryParams::builder()
            .callback_query_id(&query.id)
            .maybe_text(notice)
            .build();
        // A press from before a restart is too old to acknowledge, and counts all the same.
        self.try_to("acknowledge a button", self.api.tell("answerCallbackQuery", &answer));
        if let Some(refusal) = refusal {
            (self.log)(&refusal);
            return None;
        }
        let bare = EditMessageReplyMarkupParams::builder()
            .chat_id(place.chat)
            .message_id(message_id)
            .build();
        self.try_to("take away the buttons", self.api.tell("editMessageReplyMarkup", &bare));
        Some(Incoming {
            place,
            sender: access::sender(&query.from),
            content: Content::Pressed(query.data?),
        })
    }

    fn send_photo(&self, place: Place, photo: &Photo) {
        let form = || {
            let name = photo.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            let form = Form::new()
                .text("chat_id", place.chat.to_string())
                .text("caption", text::headline(&photo.name, 500))
                .part("photo", Part::bytes(photo.bytes.clone()).file_name(name));
            match place.topic {
                Some(topic) => form.text("message_thread_id", topic.to_string()),
                None => form,
            }
        };
        self.try_to("send a photo", self.api.upload("sendPhoto", form));
    }

    /// For what the conversation can do without.
    fn try_to<T>(&self, doing: &str, outcome: Result<T, Fault>) -> Option<T> {
        outcome.map_err(|fault| (self.log)(&format!("cannot {doing}: {}", Error::from(fault)))).ok()
    }
}

impl Channel for Telegram<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn receive(&self) -> Result<Option<Incoming>> {
        let mut updates = lock(&self.updates);
        let mut pause = Duration::from_secs(1);
        while !self.cancel.is_cancelled() {
            if let Some(update) = updates.take()? {
                match self.read(update) {
                    Ok(None) => {}
                    Ok(incoming) => return Ok(incoming),
                    Err(error) => (self.log)(&error.to_string()),
                }
                continue;
            }
            match updates.fetch(&self.api) {
                Ok(()) => pause = Duration::from_secs(1),
                Err(_) if self.cancel.is_cancelled() => {}
                Err(Fault::Unavailable(error)) => {
                    (self.log)(&format!("{error}; trying again in {}", clock::Span(pause)));
                    self.cancel.sleep(pause);
                    pause = (pause * 2).min(LONGEST_PAUSE);
                }
                Err(refusal) => return Err(refusal.into()),
            }
        }
        Ok(None)
    }

    fn send(&self, place: Place, message: &Outgoing) -> Result<()> {
        let mut pieces =
            format::pieces(message.speaker.as_deref(), &message.markdown).into_iter().peekable();
        while let Some(piece) = pieces.next() {
            let keyboard = (pieces.peek().is_none() && !message.buttons.is_empty())
                .then(|| keyboard(&message.buttons));
            let params = SendMessageParams::builder()
                .chat_id(place.chat)
                .maybe_message_thread_id(place.topic)
                .text(piece.text)
                .entities(piece.entities)
                // A preview would fetch any address that an agent wrote.
                .link_preview_options(LinkPreviewOptions::builder().is_disabled(true).build())
                .maybe_reply_markup(keyboard)
                .build();
            match self.api.tell("sendMessage", &params) {
                Err(Fault::Unavailable(error)) => return Err(error),
                // A topic that is closed or deleted must not swallow a request for approval.
                Err(Fault::Refused { code: 400, error })
                    if place.topic.is_some() && is_about_the_topic(&error) =>
                {
                    return self.send(Place { topic: None, ..place }, message);
                }
                // The bot is blocked or has left the group, so there is no use in trying again.
                outcome => drop(self.try_to("send a message", outcome)),
            }
        }
        message.photos.iter().for_each(|photo| self.send_photo(place, photo));
        Ok(())
    }

    fn open_topic(&self, within: Place, title: &str) -> Place {
        let is_forum = lock(&self.forums).contains(&within.chat);
        if !is_forum || within.topic.is_some() {
            return within;
        }
        let params = CreateForumTopicParams::builder()
            .chat_id(within.chat)
            .name(text::headline(title, 60))
            .build();
        let topic: Option<ForumTopic> =
            self.try_to("open a topic", self.api.ask("createForumTopic", &params));
        Place { topic: topic.map(|topic| topic.message_thread_id), ..within }
    }

    fn show_typing(&self, place: Place) {
        let params = SendChatActionParams::builder()
            .chat_id(place.chat)
            .maybe_message_thread_id(place.topic);
        let params = params.action(ChatAction::Typing).build();
        self.try_to("show typing", self.api.tell("sendChatAction", &params));
    }

    fn offer(&self, commands: &[(String, String)]) {
        let command = |(name, about): &(String, String)| {
            BotCommand::builder().command(name).description(about).build()
        };
        let params = SetMyCommandsParams::builder()
            .commands(commands.iter().take(100).map(command).collect())
            .build();
        self.try_to("set the menu", self.api.tell("setMyCommands", &params));
    }
}

fn is_about_the_topic(refusal: &Error) -> bool {
    let reason = refusal.to_string();
    ["thread not found", "TOPIC_CLOSED", "TOPIC_DELETED"].iter().any(|words| reason.contains(words))
}

fn place_of(message: &Message) -> Place {
    // Outside a forum, a thread id marks a chain of replies, which is no place to send to.
    let topic = message.message_thread_id.filter(|_| message.is_topic_message == Some(true));
    Place { chat: message.chat.id, topic }
}

fn keyboard(buttons: &[Button]) -> ReplyMarkup {
    let key = |button: &Button| {
        InlineKeyboardButton::builder().text(button.label).callback_data(&button.data).build()
    };
    let row = buttons.iter().map(key).collect();
    ReplyMarkup::InlineKeyboardMarkup(
        InlineKeyboardMarkup::builder().inline_keyboard(vec![row]).build(),
    )
}
