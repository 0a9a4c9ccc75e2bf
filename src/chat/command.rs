//! What a message asks for.

use crate::team::{Member, Team};
use crate::{Error, Result, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Run,
    Pipeline,
    Status,
    Approve,
    Reject,
    Stop,
    Resume,
    Forget,
    Help,
}

/// Name, arguments and description.
const VERBS: [(Verb, &str, &str, &str); 9] = [
    (Verb::Run, "run", " TASK", "Start work, which ends on a branch"),
    (Verb::Pipeline, "pipeline", " NAME TASK", "Start work that follows a pipeline"),
    (Verb::Status, "status", "", "Show the runs, and what waits for you"),
    (Verb::Approve, "approve", "", "Approve the step that waits"),
    (Verb::Reject, "reject", " REASON", "Send the step that waits back"),
    (Verb::Stop, "stop", "", "Stop the run, and keep its work"),
    (Verb::Resume, "resume", "", "Carry on a run that stopped or failed"),
    (Verb::Forget, "forget", "", "Start this conversation afresh"),
    (Verb::Help, "help", "", "List the commands and the members"),
];

pub enum Command<'a> {
    Do(Verb, &'a str),
    Ask(&'a Member, &'a str),
}

pub fn parse<'a>(message: &'a str, team: &'a Team) -> Result<Command<'a>> {
    let (first, rest) = first_word(message);
    // A message can also begin with a path.
    let Some(name) = first.strip_prefix('/').filter(|name| !name.contains(['/', '.'])) else {
        return Ok(Command::Ask(team.lead()?, message));
    };
    // Telegram sends `/start` when a person opens the chat.
    let name = name.to_lowercase().replace('-', "_");
    let name = if name == "start" { "help" } else { &name };
    if let Some(&(verb, ..)) = VERBS.iter().find(|(_, verb, ..)| *verb == name) {
        return Ok(Command::Do(verb, rest));
    }
    let member =
        team.agents().find(|member| name_of(member) == name).or_else(|| team.agent(name).ok());
    member.map(|member| Command::Ask(member, rest)).ok_or_else(|| {
        let menu = menu(team);
        Error::new(format!("there is no command /{}", text::headline(name, 40)))
            .suggest(name, menu.iter().map(|(name, _)| name.as_str()))
            .hint("/help lists them")
    })
}

/// The error for a command that lacks its arguments.
pub fn usage(verb: Verb) -> Error {
    let found = VERBS.iter().find(|(other, ..)| *other == verb);
    let form = found.map(|(_, name, arguments, _)| format!("/{name}{arguments}"));
    Error::new(format!("write it as {}", form.unwrap_or_default()))
}

pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}

/// A member's command. Telegram allows up to 32 lower-case letters, digits and `_`.
fn name_of(member: &Member) -> String {
    let name = text::slug(member.id.as_str(), 31).replace('-', "_");
    let taken =
        name.is_empty() || name == "start" || VERBS.iter().any(|(_, verb, ..)| *verb == name);
    if taken { name + "_" } else { name }
}

fn about(member: &Member) -> String {
    text::headline(&format!("Talk to {} ({})", speaker(member), member.role), 120)
}

pub fn speaker(member: &Member) -> String {
    format!("{} {}", member.emoji, member.name)
}

/// Every command's name and description.
pub fn menu(team: &Team) -> Vec<(String, String)> {
    let verbs = VERBS.iter().map(|&(_, name, _, about)| (name.to_owned(), about.to_owned()));
    verbs.chain(team.agents().map(|member| (name_of(member), about(member)))).collect()
}

pub fn help(team: &Team) -> Result<String> {
    let verbs =
        VERBS.iter().map(|(_, name, arguments, about)| format!("- /{name}{arguments}: {about}\n"));
    let members =
        team.agents().map(|member| format!("- /{} TEXT: {}\n", name_of(member), about(member)));
    let commands: String = verbs.chain(members).collect();
    Ok(format!("Write to ask {} a question, or for work.\n\n{commands}", speaker(team.lead()?)))
}
