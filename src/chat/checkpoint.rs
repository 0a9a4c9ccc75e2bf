//! Asking a person to approve a step.

use std::fmt;
use std::str::FromStr;

use super::{Button, Outgoing};
use crate::engine::{RunState, StepState, StepStatus};
use crate::{Error, Result, RunId, StepId, text};

/// Names one result of one step. A button carries all of it, so it works after any restart, and
/// one that was made for an earlier result cannot approve a later one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket {
    pub run: RunId,
    /// The step's place in the plan, since its id may not fit in a button.
    index: usize,
    ended_millis: i64,
}

impl Ticket {
    /// One for each step that waits.
    pub fn all(state: &RunState) -> impl Iterator<Item = (Self, &StepState)> {
        let waiting =
            state.steps.iter().enumerate().filter(|(_, step)| step.status == StepStatus::Waiting);
        waiting.map(|(index, step)| {
            let ended_millis = step.ended.unwrap_or_default().as_millisecond();
            (Self { run: state.origin.id.clone(), index, ended_millis }, step)
        })
    }

    pub fn step(&self, state: &RunState) -> Result<StepId> {
        let current = Self::all(state).find(|(ticket, _)| ticket == self);
        current.map(|(_, step)| step.id.clone()).ok_or_else(|| {
            Error::new("that has been answered already").hint("/status shows what waits now")
        })
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.run, self.index, self.ended_millis)
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(':');
        let mut read = || {
            Some(Self {
                run: parts.next()?.parse().ok()?,
                index: parts.next()?.parse().ok()?,
                ended_millis: parts.next()?.parse().ok()?,
            })
        };
        read().ok_or_else(|| Error::new("that is not one of this chat's buttons"))
    }
}

pub const APPROVE: &str = "approve:";
pub const REJECT: &str = "reject:";

pub fn question(
    ticket: &Ticket,
    step: &StepState,
    speaker: Option<String>,
    changed: &[String],
) -> Outgoing {
    let mut markdown =
        format!("**`{}` waits for your approval**, in run `{}`.\n", step.id, ticket.run);
    if !changed.is_empty() {
        let names = text::headline(&changed.join(", "), 400);
        markdown += &format!(
            "The run has changed {}:\n{}\n",
            text::count(changed.len(), "file"),
            text::fenced("", &names)
        );
    }
    // Last, so that a code block which the reply leaves open swallows nothing of ours.
    markdown += &format!("\n{}", text::abridge(&step.reply, super::follow::REPLY_BYTES));
    let button = |label, action, command: &str| Button {
        label,
        data: format!("{action}{ticket}"),
        command: command.to_owned(),
    };
    let buttons = vec![
        button("✅ Approve", APPROVE, "/approve"),
        button("✏️ Ask for changes", REJECT, "/reject REASON"),
    ];
    Outgoing { speaker, markdown, buttons, ..Outgoing::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_fits_in_a_button_and_reads_back() {
        let ticket = Ticket {
            run: RunId::new(jiff::Timestamp::now()),
            index: 9_999,
            ended_millis: 4_102_444_800_000,
        };
        assert!(format!("{APPROVE}{ticket}").len() <= 64);
        assert_eq!(ticket.to_string().parse(), Ok(ticket));
        assert!(
            ["", "a:b:c", "../x:1:1", "run:1"].iter().all(|text| text.parse::<Ticket>().is_err())
        );
    }
}
