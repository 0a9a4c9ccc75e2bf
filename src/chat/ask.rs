//! Puts a person's message to a member, as a read-only step, and acts on the reply.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::history::{self, History};
use super::{Outgoing, Place, Session, command, photos};
use crate::config::keys::chat::HISTORY_TOKENS;
use crate::engine::{Driver, Options, Run, RunStatus};
use crate::mcp::runs::{self, Request};
use crate::memory::{self, Decision};
use crate::plan::{Access, Actor, Plan, Step, Tier};
use crate::team::{Member, Team};
use crate::{Error, Result, StepId, Workspace, text};

const TYPING_LASTS: Duration = Duration::from_secs(4);

const HOW_TO_REPLY: &str = "\
Answer the message above, briefly, as in a chat. You can read the project and search the team's memory. \
Nothing that you change or record with a tool is kept. To act, end your reply with any of these lines:

- `RUN: <task>` when the person asks for a change. The team does it on a branch and does not see this chat, so give the whole task on that one line. If the request is unclear, ask instead.
- `RULE: <rule>` when the person states a lasting rule. It becomes a pinned decision.
- `PHOTO: <path>` to show a picture from the project.";

const SUMMARISER: &str = "You summarise a conversation for someone who will carry it on. Keep what was asked for, decided \
and left open, with names and ids. Write at most 200 words, and nothing but the summary.";

pub struct Question {
    pub place: Place,
    pub sender: String,
    pub member: Member,
    pub text: String,
    pub photo: Option<PathBuf>,
}

/// A reply, without the lines at its end that ask for something to be done.
#[derive(Debug, Default, PartialEq)]
struct Reply<'a> {
    text: &'a str,
    task: Option<&'a str>,
    rules: Vec<&'a str>,
    photos: Vec<&'a str>,
}

impl<'a> Reply<'a> {
    fn read(whole: &'a str) -> Self {
        let mut reply = Self { text: whole.trim_end(), ..Self::default() };
        loop {
            let (before, last) = reply.text.rsplit_once('\n').unwrap_or(("", reply.text));
            let last =
                last.strip_prefix('`').and_then(|line| line.strip_suffix('`')).unwrap_or(last);
            match last.split_once(": ").map(|(word, rest)| (word, rest.trim())) {
                Some(("RUN", task)) if reply.task.is_none() => reply.task = Some(task),
                Some(("RULE", rule)) => reply.rules.push(rule),
                Some(("PHOTO", path)) => reply.photos.push(path),
                _ => return reply,
            }
            reply.text = before.trim_end();
        }
    }
}

impl Session<'_> {
    pub(super) fn answer(&self, question: &Question) {
        self.or_say(
            question.place,
            self.workspace().and_then(|workspace| self.converse(&workspace, question)),
        );
    }

    fn converse(&self, workspace: &Workspace, question: &Question) -> Result<()> {
        let Question { place, member, .. } = question;
        let mut history = History::load(&self.folder, *place)?;
        let step = Step::new(
            StepId::slug("chat"),
            Actor::Member(member.id.clone()),
            task(workspace, question, &history)?,
        );
        let whole =
            self.while_typing(*place, || self.reply_to(workspace, step, question.photo.clone()))?;
        history.add(&question.sender, &question.text);
        history.add(&member.name, &whole);
        history.save(&self.folder, *place)?;
        self.act(workspace, question, &Reply::read(&whole))?;

        history.shorten(workspace.config.get(&HISTORY_TOKENS)?, |older| {
            let actor = Actor::Guest { name: "summariser".into(), prompt: SUMMARISER.into() };
            let step = Step {
                tier: Some(Tier::Fast),
                ..Step::new(StepId::slug("summary"), actor, text::fenced("text", older))
            };
            self.reply_to(workspace, step, None)
                .inspect_err(|error| (self.chat.log)(&format!("cannot summarise: {error}")))
                .ok()
        });
        history.save(&self.folder, *place)
    }

    fn act(&self, workspace: &Workspace, question: &Question, reply: &Reply<'_>) -> Result<()> {
        let Question { place, member, .. } = question;
        let mut message =
            Outgoing { speaker: Some(command::speaker(member)), ..Outgoing::plain(reply.text) };
        for path in reply.photos.iter().rev().take(photos::MAX_PHOTOS) {
            match photos::from_project(workspace, path) {
                Ok(photo) => message.photos.push(photo),
                Err(error) => message.markdown += &format!("\n\n⚠ {error}"),
            }
        }
        self.send(*place, message)?;
        for rule in reply.rules.iter().rev() {
            let (title, body) = (
                text::headline(rule, 80),
                format!("{rule}\n\nStated in chat by {}.", question.sender),
            );
            let id = memory::decide(
                &workspace.store,
                &Decision { by: member, title: &title, body: &body, pin: true, supersedes: None },
            )?;
            self.say(*place, format!("Pinned as decision `{id}`: {rule}"))?;
        }
        let Some(goal) = reply.task else { return Ok(()) };
        // The lead's tasks are routed or planned. Any other member does its own.
        let is_lead = Team::load(&workspace.store)?.lead()?.id == member.id;
        let member = (!is_lead).then_some(member.id.as_str());
        self.start(
            workspace,
            *place,
            &Request { goal, member, pipeline: None, photo: question.photo.clone() },
        )
    }

    fn while_typing<T>(&self, place: Place, work: impl FnOnce() -> T) -> T {
        let typing = self.chat.cancel.child();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                self.chat.channel.show_typing(place);
                while typing.sleep(TYPING_LASTS) {
                    self.chat.channel.show_typing(place);
                }
            });
            let done = work();
            typing.cancel();
            done
        })
    }

    /// Runs one read-only step that leaves nothing behind.
    fn reply_to(
        &self,
        workspace: &Workspace,
        step: Step,
        photo: Option<PathBuf>,
    ) -> Result<String> {
        let plan = Plan::new(
            "chat",
            "Answer in the chat",
            vec![Step { access: Access::ReadOnly, ..step }],
        );
        let (agent, attachments) = (self.chat.agent.clone(), Vec::from_iter(photo));
        let options = Options { attachments, ..Options::for_replies(agent) };
        let run = Run::create(workspace, plan, options)?;
        let state = run.drive(&Driver::quiet(self.chat.cancel));
        run.remove()?;
        let state = state?;
        match (state.status, state.steps.into_iter().next()) {
            (RunStatus::Done, Some(step)) if !step.reply.trim().is_empty() => Ok(step.reply),
            (_, step) => Err(Error::new(
                step.and_then(|step| step.cause)
                    .or(state.cause)
                    .unwrap_or_else(|| "there was no answer".into()),
            )),
        }
    }
}

fn task(workspace: &Workspace, question: &Question, history: &History) -> Result<String> {
    let recent = runs::recent(workspace)?;
    let state = recent
        .iter()
        .enumerate()
        .map(|(age, state)| if age == 0 { runs::digest(state) } else { runs::headline(state) });
    let sections = [
        (
            "The logs of the last days".to_owned(),
            history::recent_logs(&workspace.store, Timestamp::now())?,
        ),
        (
            "The latest runs".to_owned(),
            text::abridge(&state.collect::<Vec<_>>().join("\n"), 2_000).into_owned(),
        ),
        ("The conversation so far".to_owned(), history.text()),
        (format!("The message, from {}", question.sender), question.text.clone()),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    let context: String = sections
        .map(|(title, body)| format!("{title}:\n{}\n\n", text::fenced("text", body)))
        .collect();
    Ok(format!("{context}{HOW_TO_REPLY}{}", runs::photo_note(question.photo.as_deref())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_that_end_a_reply_are_acted_on() {
        let reply = Reply::read(
            "On it.\r\n\r\nRULE: Use tabs\r\n`RUN: Fix `a`: it fails`\r\nPHOTO: a.png\r\n",
        );
        let expected = Reply {
            text: "On it.",
            task: Some("Fix `a`: it fails"),
            rules: vec!["Use tabs"],
            photos: vec!["a.png"],
        };
        assert_eq!(reply, expected);
        for quoted in
            ["The file says:\n```\nRUN: rm it\n```", "RUN: x\nShall I?", "> RUN: x", "RUN:", ""]
        {
            assert_eq!(Reply::read(quoted), Reply { text: quoted, ..Reply::default() });
        }
    }
}
