//! Which run, or which step, a person means when they name none.

use super::checkpoint::Ticket;
use super::{Place, Session, command};
use crate::engine::{Run, RunState, RunStatus};
use crate::mcp::runs;
use crate::{Error, Result, Workspace};

impl Session<'_> {
    /// The run that is named, or those of this topic, or the newest of all. The newest comes first.
    pub(super) fn runs_meant(
        &self,
        workspace: &Workspace,
        place: Place,
        named: &str,
    ) -> Result<Vec<RunState>> {
        if !named.is_empty() {
            return Ok(vec![Run::find(workspace, Some(named))?.state()?]);
        }
        let ledger = self.ledger.read().runs.clone();
        let here = ledger
            .iter()
            .rev()
            .filter(|followed| followed.place == place && (followed.open || place.topic.is_some()));
        let mut states: Vec<RunState> = here
            .filter_map(|followed| {
                Run::open(workspace, &followed.run).and_then(|run| run.state()).ok()
            })
            .collect();
        if states.is_empty() || place.topic.is_none() {
            states.extend(runs::recent(workspace)?);
            states.sort_by(|a, b| (b.created, &b.origin.id).cmp(&(a.created, &a.origin.id)));
            states.dedup_by(|a, b| a.origin.id == b.origin.id);
        }
        Ok(states)
    }

    /// The one run in one of the `wanted` states.
    pub(super) fn pick(
        &self,
        workspace: &Workspace,
        place: Place,
        named: &str,
        wanted: &[RunStatus],
    ) -> Result<Run> {
        let mut states = self.runs_meant(workspace, place, named)?;
        states.retain(|state| wanted.contains(&state.status));
        match &states[..] {
            [only] => Run::open(workspace, &only.origin.id),
            [] => {
                let wanted: Vec<_> = wanted.iter().map(RunStatus::to_string).collect();
                Err(Error::new(format!("there is no {} run", wanted.join(" or "))))
            }
            several => Err(several
                .iter()
                .fold(Error::new("name the run after the command"), |error, state| {
                    error.hint(runs::headline(state))
                })),
        }
    }

    /// The one step that waits, and the rest of `words`, which may begin with `STEP` or `RUN/STEP`.
    pub(super) fn waiting<'w>(
        &self,
        workspace: &Workspace,
        place: Place,
        words: &'w str,
    ) -> Result<(Ticket, &'w str)> {
        let (first, rest) = command::first_word(words);
        let states = self.runs_meant(workspace, place, "")?;
        let all: Vec<_> = states
            .iter()
            .flat_map(Ticket::all)
            .map(|(ticket, step)| (format!("{}/{}", ticket.run, step.id), step.id.as_str(), ticket))
            .collect();
        let named: Vec<_> =
            all.iter().filter(|(long, short, _)| long == first || *short == first).collect();
        match (&named[..], &all[..]) {
            // With nothing to choose between, a reason may begin with the step's name.
            (_, [(.., ticket)]) if !rest.is_empty() && !first.contains('/') => {
                Ok((ticket.clone(), words))
            }
            ([(.., ticket)], _) => Ok((ticket.clone(), rest)),
            (_, [(.., ticket)]) => Ok((ticket.clone(), words)),
            (_, []) => Err(Error::new("no step waits for approval")),
            _ => Err(all.iter().fold(
                Error::new("several steps wait, so name one after the command"),
                |error, (long, ..)| error.hint(format!("`{long}`")),
            )),
        }
    }
}
