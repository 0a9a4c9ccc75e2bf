//! Taking a run on: owning it or following its owner, and recovering from a kill.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use super::branch::Branch;
use super::desk::Desk;
use super::session::Session;
use super::{Event, EventKind, Run, RunState, RunStatus, Start, Tail};
use super::{checkout, desks, finish, merge, scheduler, strays, submodules};
use crate::git::Repo;
use crate::process::{self, Cancel};
use crate::{Error, Result, ResultExt, files};

pub(super) const POLL: Duration = Duration::from_millis(50);

/// What the caller of [`Run::drive`] provides.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    /// Stops the run, and keeps its partial work.
    pub cancel: &'a Cancel,
    /// Called for each new event, in order.
    pub on_event: &'a (dyn Fn(&Event, &RunState) + Sync),
    /// Puts an agent's yes-or-no question to the user.
    pub ask: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
    /// Waits for an answer at a checkpoint, in place of returning.
    pub wait_at_checkpoints: bool,
}

impl<'a> Driver<'a> {
    pub fn quiet(cancel: &'a Cancel) -> Self {
        Self { cancel, on_event: &|_, _| {}, ask: None, wait_at_checkpoints: false }
    }
}

impl Run {
    /// Carries the run on until it is done, fails, stops or waits for approval. If another process
    /// is doing so, this follows it. A run that fails is not an error.
    pub fn drive(&self, driver: &Driver<'_>) -> Result<RunState> {
        self.refuse_agents()?;
        let mut journal = self.tail()?;
        let mut ended_meanwhile = false;
        let history = journal.poll()?;
        // From here on the run can read as driven, so a stop may come before our `Driven` does.
        let old_stops = journal.state().stops.len();
        if !history.iter().any(|event| event.kind == EventKind::Driven) {
            history.iter().for_each(|event| (driver.on_event)(event, journal.state()));
        }
        let _owner = loop {
            let owner = self.try_own()?;
            for event in journal.poll()? {
                ended_meanwhile |= matches!(event.kind, EventKind::Ended { status, .. } if status != RunStatus::Waiting);
                (driver.on_event)(&event, journal.state());
            }
            match owner {
                Some(_) if ended_meanwhile => return Ok(journal.into_state()),
                Some(owner) => break owner,
                None if journal.state().is_blocked() && !driver.wait_at_checkpoints => {
                    return Ok(RunState { status: RunStatus::Waiting, ..journal.into_state() });
                }
                None if driver.cancel.sleep(POLL) => {}
                None => return Ok(journal.into_state()),
            }
        };
        self.drive_owned(driver, journal, old_stops)
    }

    fn drive_owned(
        &self,
        driver: &Driver<'_>,
        journal: Tail,
        old_stops: usize,
    ) -> Result<RunState> {
        let is_over = journal.state().status == RunStatus::Done && journal.state().is_complete();
        let session = Session::open(self, driver, journal, old_stops)?;
        if !is_over {
            // The guardians of a killed process may not have finished, or may have died with it.
            self.mark().kill_all();
            Branch::take(&session)?;
            salvage(&session)?;
            session.record(EventKind::Driven)?;
            while !finish::end(&session, scheduler::work_through(&session)?)? {}
        }
        merge::if_asked(&session)?;
        Ok(session.state(RunState::clone))
    }

    /// Has a background process carry the run on, and returns once a process has it in hand.
    pub fn detach(&self) -> Result<()> {
        self.refuse_agents()?;
        let mut journal = self.tail()?;
        journal.poll()?;
        // An owner obeys all that comes before its `Ended`, and nothing after.
        if journal.state().status == RunStatus::Running && self.is_driven() {
            return Ok(());
        }
        let output = self.dir.join("detached.log");
        let mut command = self.ws.env.command(self.ws.env.squad_program()?);
        command.args(["resume", "--json", self.id().as_str()]).current_dir(&self.ws.cwd);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(std::fs::File::create(&output).on("write", &output)?);
        let mut child =
            process::spawn_detached(command).context("cannot start the run in the background")?;
        while !journal.poll()?.iter().any(|event| event.kind == EventKind::Driven) {
            match child.try_wait().context("cannot wait for the run")? {
                Some(_) if self.is_driven() || self.state()?.status == RunStatus::Done => {
                    return Ok(());
                }
                Some(_) if journal.poll()?.is_empty() => {
                    return Err(Error::new(
                        files::read(&output)?.trim().trim_start_matches("error: "),
                    ));
                }
                Some(_) => return Ok(()),
                None => std::thread::sleep(Cancel::POLL),
            }
        }
        // A caller that lives on, such as a chat, must not collect dead children.
        std::thread::spawn(move || child.wait());
        Ok(())
    }
}

/// Keeps what a killed process left at its desks. Those steps start afresh, so that a resumed run
/// gives the same result as one that was never cut short.
fn salvage(session: &Session<'_>) -> Result<()> {
    // Whatever a step's status is: it may have been skipped or set to run again since.
    let (tip, last_users) = session.state(|state| {
        let mut steps: Vec<_> = state.steps.iter().filter(|step| step.turns > 0).collect();
        steps.sort_by_key(|step| step.started);
        let desks = steps.iter().filter_map(|step| Some((step.desk?, step.id.clone())));
        (state.tip.clone(), BTreeMap::from_iter(desks))
    });
    for (number, step) in last_users {
        let path = desks::path(&session.origin.desks, number);
        if session.origin.options.start == Start::InPlace || !path.exists() {
            continue;
        }
        // The agent may have deleted the desk's `.git`, or made a repository of its own there.
        session.repo.worktree_at(&path).as_ref().map_or(Ok(()), Repo::relink)?;
        let Ok(desk) = Desk::existing(&session.ws.env, &path, &tip) else { continue };
        submodules::rescue(session, &desk, &step)?;
        strays::absorb_repositories(&desk, &[])?;
        let work = checkout::snapshot(desk.repo(), None, &[&session.team_path()])?;
        if !session.repo.is_ancestor(&work, &tip)? {
            session.set_aside(&step, &work, "the run goes on without its unfinished changes")?;
        }
    }
    desks::remove(&session.repo, &session.origin.desks, &[])
}
