//! Answers each message that needs no model.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use super::ask::Question;
use super::checkpoint::{APPROVE, REJECT, Ticket};
use super::command::{self, Command, Verb};
use super::history::History;
use super::ledger::AwaitedReason;
use super::{Content, Incoming, Place, Session, follow};
use crate::engine::{Control, Run, RunStatus};
use crate::mcp::runs::{self, Request};
use crate::team::Team;
use crate::{Error, Result, StepId, Workspace, text};

impl Session<'_> {
    pub(super) fn handle(&self, message: Incoming, asker: &Sender<Question>) -> Result<()> {
        let Incoming { place, sender, content } = message;
        let (said, photo, for_us) = match content {
            Content::Pressed(data) => return self.press(place, &sender, &data),
            Content::Said { text, photo } => (text, photo, true),
            Content::Overheard(text) => (text, None, false),
        };
        // If the step was answered some other way meanwhile, this message is about something else.
        match self.take_awaited(place, &sender)?.filter(|ticket| self.redeem(ticket).is_ok()) {
            Some(ticket) if !said.is_empty() && !said.starts_with('/') => {
                self.judge(place, &sender, &ticket, Some(&said))
            }
            _ if for_us => self.obey(place, sender, &said, photo, asker),
            _ => Ok(()),
        }
    }

    fn obey(
        &self,
        place: Place,
        sender: String,
        said: &str,
        photo: Option<PathBuf>,
        asker: &Sender<Question>,
    ) -> Result<()> {
        let workspace = &self.workspace()?;
        let team = Team::load(&workspace.store)?;
        let (verb, rest) = match command::parse(said, &team)? {
            Command::Do(verb, rest) => (verb, rest),
            Command::Ask(member, "") if photo.is_none() => {
                return Err(Error::new(format!(
                    "add your message for {} after the command",
                    member.name
                )));
            }
            Command::Ask(member, text) => {
                let question = Question {
                    place,
                    sender,
                    member: member.clone(),
                    text: text.to_owned(),
                    photo,
                };
                return asker.send(question).map_err(|_| Error::new("the chat is closing"));
            }
        };
        match verb {
            Verb::Run if rest.is_empty() => Err(command::usage(verb)),
            Verb::Pipeline if command::first_word(rest).1.is_empty() => Err(command::usage(verb)),
            Verb::Run => self.start(
                workspace,
                place,
                &Request { goal: rest, member: None, pipeline: None, photo },
            ),
            Verb::Pipeline => {
                let (name, goal) = command::first_word(rest);
                self.start(
                    workspace,
                    place,
                    &Request { goal, member: None, pipeline: Some(name), photo },
                )
            }
            Verb::Status => self.status(workspace, place, rest),
            Verb::Approve | Verb::Reject => match self.waiting(workspace, place, rest)? {
                (ticket, "") if verb == Verb::Approve => self.judge(place, &sender, &ticket, None),
                (_, extra) if verb == Verb::Approve => Err(Error::new(format!(
                    "`{}` is not the step that waits",
                    text::headline(extra, 60)
                ))),
                (ticket, "") => self.await_reason(place, &sender, &ticket),
                (ticket, reason) => self.judge(place, &sender, &ticket, Some(reason)),
            },
            Verb::Stop => {
                let run = self.pick(workspace, place, rest, &[RunStatus::Running])?;
                self.say(place, format!("Stopping run `{}`.", run.id()))?;
                self.carry_on(&run, place, || runs::steer(&run, &sender, Control::Stop))
            }
            Verb::Resume => {
                let run =
                    self.pick(workspace, place, rest, &[RunStatus::Stopped, RunStatus::Failed])?;
                self.say(place, format!("Carrying on run `{}`.", run.id()))?;
                self.carry_on(&run, place, || run.detach())
            }
            Verb::Forget => {
                History::default().save(&self.folder, place)?;
                self.say(place, "This conversation starts afresh. The team's memory is as it was.")
            }
            Verb::Help => self.say(place, command::help(&team)?),
        }
    }

    pub(super) fn start(
        &self,
        workspace: &Workspace,
        asked_in: Place,
        request: &Request<'_>,
    ) -> Result<()> {
        let run = runs::create(workspace, self.chat.agent, request)?;
        run.detach()?;
        let place = self.chat.channel.open_topic(asked_in, request.goal);
        self.ledger.follow(run.id(), place, 0)?;
        let base = run.state()?.origin.base;
        let started = format!(
            "Started run `{}` from the last commit, {}: {}",
            run.id(),
            base.short(),
            text::headline(request.goal, 200)
        );
        self.say(place, started)
    }

    /// Does something that sets a run going, and reports from there on.
    fn carry_on(&self, run: &Run, place: Place, act: impl FnOnce() -> Result<()>) -> Result<()> {
        let told = run.tail()?.poll()?.len();
        act()?;
        self.ledger.follow(run.id(), place, told)
    }

    fn press(&self, place: Place, sender: &str, data: &str) -> Result<()> {
        match data.strip_prefix(REJECT) {
            Some(ticket) => self.await_reason(place, sender, &ticket.parse()?),
            None => self.judge(
                place,
                sender,
                &data.strip_prefix(APPROVE).unwrap_or_default().parse()?,
                None,
            ),
        }
    }

    /// The step that a ticket is for, if it still waits with the same result.
    fn redeem(&self, ticket: &Ticket) -> Result<(Run, StepId)> {
        let run = Run::open(&self.workspace()?, &ticket.run)?;
        let step = ticket.step(&run.state()?)?;
        Ok((run, step))
    }

    /// Approves, or with a reason rejects.
    fn judge(
        &self,
        place: Place,
        sender: &str,
        ticket: &Ticket,
        reason: Option<&str>,
    ) -> Result<()> {
        let (run, step) = self.redeem(ticket)?;
        let said = format!(
            "`{step}` was {} by {sender}.",
            if reason.is_some() { "sent back" } else { "approved" }
        );
        let control = match reason {
            Some(reason) => Control::Reject { step, reason: reason.to_owned() },
            None => Control::Approve { step },
        };
        self.carry_on(&run, place, || runs::steer(&run, sender, control))?;
        self.say(place, said)
    }

    fn await_reason(&self, place: Place, sender: &str, ticket: &Ticket) -> Result<()> {
        let (_, step) = self.redeem(ticket)?;
        self.take_awaited(place, sender)?;
        let awaited =
            AwaitedReason { place, sender: sender.to_owned(), ticket: ticket.to_string() };
        self.ledger.change(|entries| entries.reasons.push(awaited))?;
        self.say(place, format!("What must change in `{step}`? Reply to this message."))
    }

    fn take_awaited(&self, place: Place, sender: &str) -> Result<Option<Ticket>> {
        let is_theirs =
            |awaited: &AwaitedReason| awaited.place == place && awaited.sender == sender;
        let ticket = self
            .ledger
            .read()
            .reasons
            .iter()
            .find(|awaited| is_theirs(awaited))
            .map(|awaited| awaited.ticket.parse());
        if ticket.is_some() {
            self.ledger.change(|entries| entries.reasons.retain(|awaited| !is_theirs(awaited)))?;
        }
        ticket.transpose()
    }

    fn status(&self, workspace: &Workspace, place: Place, named: &str) -> Result<()> {
        let states = self.runs_meant(workspace, place, named)?;
        let Some((newest, older)) = states.split_first() else {
            return self.say(place, "There are no runs yet.");
        };
        let older = older.iter().map(|state| format!("\n{}", runs::headline(state)));
        self.say(
            place,
            std::iter::once(runs::digest(newest) + "\n").chain(older).collect::<String>(),
        )?;
        for state in &states {
            follow::questions(workspace, state, |_| true)?
                .into_iter()
                .try_for_each(|question| self.send(place, question))?;
        }
        Ok(())
    }
}
