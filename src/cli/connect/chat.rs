//! `squad chat`, and the terminal as its channel.

use std::io::BufRead;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use serde_json::json;

use crate::chat::telegram::Telegram;
use crate::chat::{Channel, Chat, Content, Incoming, Outgoing, Place};
use crate::cli::agents::RuntimeFlags;
use crate::cli::{Context, Exit, ui, work};
use crate::process::Cancel;
use crate::sync::lock;
use crate::{Result, text};

/// Talk to the lead, here or on Telegram
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squad chat\n  TELEGRAM_BOT_TOKEN=… squad chat --telegram")]
pub struct Args {
    /// Serve a Telegram bot in place of this terminal
    #[arg(long)]
    telegram: bool,
    #[command(flatten)]
    agent: RuntimeFlags,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (agent, cancel) = (args.agent.preferences(cx)?, cx.cancel()?);
    let log = |line: &str| ui::note(line);
    let channel: Box<dyn Channel> = match args.telegram {
        true => Box::new(Telegram::connect(cx.workspace()?, cancel, &log)?),
        false => Box::new(Terminal {
            cx,
            cancel,
            user: work::user_name(cx),
            lines: Mutex::new(read_lines()),
        }),
    };
    Chat {
        env: &cx.env,
        location: &cx.location,
        agent: &agent,
        channel: &*channel,
        cancel,
        log: &log,
    }
    .serve()?;
    Ok(Exit::Done)
}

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

struct Terminal<'a> {
    cx: &'a Context,
    cancel: &'a Cancel,
    user: String,
    lines: Mutex<Receiver<String>>,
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
        let value = json!({"speaker": message.speaker, "text": message.markdown, "photos": photos, "commands": commands});
        let render = || {
            let mut lines = Vec::from_iter(message.speaker.iter().map(ui::bold));
            lines.push(message.markdown.trim_end().to_owned());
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
