//! The terminal, or a pipe, as the channel of a chat.

use std::io::BufRead;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use crate::chat::{Channel, Content, Incoming, Outgoing, Place};
use crate::cli::{Context, Exit, ui, work};
use crate::process::Cancel;
use crate::sync::lock;
use crate::{Result, text};

/// On a thread of its own, since a read from stdin cannot be cancelled.
fn read_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(0);
    std::thread::spawn(move || {
        let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
        lines
            .map(|line| text::decode(&line).trim().to_owned())
            .filter(|line| !line.is_empty())
            .try_for_each(|line| sender.send(line))
    });
    lines
}

pub struct Terminal<'a> {
    cx: &'a Context,
    cancel: &'a Cancel,
    user: String,
    lines: Mutex<Receiver<String>>,
    failed: AtomicBool,
}

impl<'a> Terminal<'a> {
    pub fn open(cx: &'a Context, cancel: &'a Cancel) -> Self {
        let (user, lines) = (work::user_name(cx), Mutex::new(read_lines()));
        Self { cx, cancel, user, lines, failed: AtomicBool::new(false) }
    }

    /// A person has read each answer. A script has only this to tell it of a failure.
    pub fn exit(&self) -> Exit {
        let failed = self.failed.load(Ordering::Relaxed) && !self.cx.is_interactive();
        if failed { Exit::Failed } else { Exit::Done }
    }
}

impl Channel for Terminal<'_> {
    fn name(&self) -> &str {
        "terminal"
    }

    fn receive(&self) -> Result<Option<Incoming>> {
        let lines = lock(&self.lines);
        while !self.cancel.is_cancelled() {
            match lines.recv_timeout(Cancel::POLL) {
                Ok(text) => {
                    let content = Content::Said { text, photo: None };
                    return Ok(Some(Incoming {
                        place: Place::default(),
                        sender: self.user.clone(),
                        content,
                    }));
                }
                Err(RecvTimeoutError::Timeout) => {}
                // Ctrl-D leaves at once. The end of a pipe waits for its answers.
                Err(RecvTimeoutError::Disconnected) if self.cx.is_interactive() => {
                    self.cancel.cancel()
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(None)
    }

    fn send(&self, _: Place, message: &Outgoing) -> Result<()> {
        let photos: Vec<&str> = message.photos.iter().map(|photo| photo.name.as_str()).collect();
        let commands: Vec<&str> =
            message.buttons.iter().map(|button| button.command.as_str()).collect();
        self.failed.fetch_or(message.failed, Ordering::Relaxed);
        let value = json!({
            "speaker": message.speaker, "text": message.markdown, "photos": photos,
            "commands": commands, "failed": message.failed,
        });
        let render = || {
            let mut lines = Vec::from_iter(message.speaker.iter().map(ui::bold));
            lines.push(emboldened(message.markdown.trim_end()));
            lines.extend(photos.iter().map(|name| ui::dim(format!("picture: {name}"))));
            lines.extend(
                (!commands.is_empty())
                    .then(|| format!("Answer with {}", ui::code(commands.join(" or ")))),
            );
            format!("{}\n\n", lines.join("\n"))
        };
        self.cx.answer(&value, render).map(drop)
    }

    fn offer(&self, _: &[(String, String)]) {
        if self.cx.is_interactive() {
            ui::note(ui::dim(
                "Write to the lead. /help lists the commands, and Ctrl-D leaves; runs go on without you.",
            ));
        }
    }

    fn show_typing(&self, _: Place) {
        if self.cx.is_interactive() {
            ui::note(ui::dim("…"));
        }
    }
}

/// `markdown` with its bold text in bold. The rest of Markdown reads well as it is.
fn emboldened(markdown: &str) -> String {
    let (mut shown, mut from) = (String::new(), 0);
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        if event == Event::Start(Tag::Strong) && span.start >= from {
            shown += &markdown[from..span.start];
            shown += &ui::bold(&markdown[span.start + 2..span.end - 2]);
            from = span.end;
        }
    }
    shown + &markdown[from..]
}
