//! Talking to the team, over any [`Channel`].
//!
//! Three threads share a chat. One answers commands, one puts questions to members, which takes a
//! model's time, and one reports on runs. Runs are processes of their own and the chat's state is
//! on disk, so a restart loses neither work nor a waiting approval.

mod ask;
mod channel;
mod checkpoint;
mod command;
mod desk;
mod follow;
mod history;
mod ledger;
mod meant;
mod photos;
mod saved;
pub mod telegram;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

pub use channel::{Button, Channel, Content, Incoming, Outgoing, Photo, Place};

use self::ledger::Ledger;
use crate::process::Cancel;
use crate::runtime::Preferences;
use crate::team::Team;
use crate::{Env, Error, Location, Result, Workspace, files, secrets, text};

/// Takes lines for whoever started the chat, as opposed to those who talk in it.
pub type Log<'a> = &'a (dyn Fn(&str) + Sync);

pub struct Chat<'a> {
    pub env: &'a Env,
    pub location: &'a Location,
    pub agent: &'a Preferences,
    pub channel: &'a dyn Channel,
    pub cancel: &'a Cancel,
    pub log: Log<'a>,
}

/// A chat that is under way.
struct Session<'a> {
    chat: &'a Chat<'a>,
    folder: PathBuf,
    ledger: Ledger,
}

impl Chat<'_> {
    /// Serves the channel until it is cancelled, or has ended and all that it asked for is answered.
    pub fn serve(&self) -> Result<()> {
        let workspace = Workspace::open(self.env, self.location)?;
        if workspace.inside_run.is_some() {
            return Err(Error::new("a member inside a run cannot open a chat"));
        }
        workspace.repo()?;
        let team = Team::load(&workspace.store)?;
        let folder = saved::folder(&workspace, self.channel.name());
        let lock = files::lock_file(&folder.join("lock"))?;
        lock.try_lock().map_err(|_| {
            Error::new("this chat is open in another process").hint("close that one first")
        })?;
        let session =
            Session { chat: self, ledger: Ledger::open(folder.join("runs.json"))?, folder };
        self.channel.offer(&command::menu(&team));

        let (asker, questions) = mpsc::channel();
        let answered = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| session.follow(&answered));
            scope.spawn(|| {
                let wanted = questions.into_iter().take_while(|_| !self.cancel.is_cancelled());
                wanted.for_each(|question| session.answer(&question));
                answered.store(true, Ordering::Release);
            });
            // Moved in, so that the thread that answers ends once this loop has.
            let asker = asker;
            while let Some(message) =
                self.channel.receive().inspect_err(|_| self.cancel.cancel())?
            {
                let place = message.place;
                session.or_say(place, session.handle(message, &asker));
            }
            Ok(())
        })
    }
}

impl Session<'_> {
    /// Opened for each message, so that a long chat obeys files that were edited meanwhile.
    fn workspace(&self) -> Result<Workspace> {
        Workspace::open(self.chat.env, self.chat.location)
    }

    /// The one way out, so that no secret or control character leaves.
    fn send(&self, place: Place, mut message: Outgoing) -> Result<()> {
        for text in std::iter::once(&mut message.markdown).chain(&mut message.speaker) {
            *text = secrets::redact(&text::printable(text)).into_owned();
        }
        self.chat.channel.send(place, &message)
    }

    fn say(&self, place: Place, markdown: impl Into<String>) -> Result<()> {
        self.send(place, Outgoing::plain(markdown))
    }

    /// A request that fails is answered with the cause, and the chat goes on.
    fn or_say(&self, place: Place, outcome: Result<()>) {
        if let Err(unsaid) = outcome.or_else(|error| self.send(place, Outgoing::fault(&error))) {
            (self.chat.log)(&unsaid.to_string());
        }
    }
}
