//! Taking a run on: owning it or following its owner, and recovering from a kill.

use std::process::Stdio;
use std::time::Duration;

use super::desk::{self, Desk};
use super::session::Session;
use super::{Event, EventKind, Run, RunState, RunStatus, Start, StepStatus, Tail};
use super::{checkout, finish, scheduler};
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
        self.drive_owned(driver, journal)
    }

    fn drive_owned(&self, driver: &Driver<'_>, journal: Tail) -> Result<RunState> {
        let is_over = journal.state().status == RunStatus::Done && journal.state().is_complete();
        let session = Session::open(self, driver, journal)?;
        if !is_over {
            line_up_branch(&session)?;
            salvage(&session)?;
            session.record(EventKind::Driven)?;
            let halted = scheduler::work_through(&session)?;
            finish::end(&session, halted)?;
        }
        finish::merge_if_asked(&session)?;
        Ok(session.state(RunState::clone))
    }

    /// Has a background process carry the run on, and returns once one has taken it.
    pub fn detach(&self) -> Result<()> {
        self.refuse_agents()?;
        let mut journal = self.tail()?;
        journal.poll()?;
        let followed = self.is_driven();
        let output = self.dir.join("detached.log");
        let mut command = self.ws.env.command(self.ws.env.squad_program()?);
        command.args(["resume", "--json", self.id().as_str()]).current_dir(&self.ws.cwd);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(std::fs::File::create(&output).on("write", &output)?);
        let mut child =
            process::spawn_detached(command).context("cannot start the run in the background")?;
        while !followed && !journal.poll()?.iter().any(|event| event.kind == EventKind::Driven) {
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

/// Makes the branch and the journal agree. A kill can leave the branch behind, and a person may
/// have committed to it while the run waited.
fn line_up_branch(session: &Session<'_>) -> Result<()> {
    let Some(branch) = &session.origin.branch else { return Ok(()) };
    let (repo, reference) = (&session.repo, format!("refs/heads/{branch}"));
    let Some(actual) = repo.find(&reference)? else { return session.move_branch(None) };
    let checkout = repo.git(["for-each-ref", "--format=%(worktreepath)", &reference]).run()?;
    if !checkout.is_empty() {
        return Err(Error::new(format!(
            "the run's branch `{branch}` is checked out in {checkout}"
        ))
        .hint("switch to another branch there, then run `squad resume`"));
    }
    let tip = session.state(|state| state.tip.clone());
    if actual == tip {
        Ok(())
    } else if repo.is_ancestor(&actual, &tip)? {
        session.move_branch(Some(&actual))
    } else {
        session.record(EventKind::BranchMoved { tip: actual })
    }
}

/// Keeps what a killed process left at its desks. Those steps start afresh, so that a resumed run
/// gives the same result as one that was never cut short.
fn salvage(session: &Session<'_>) -> Result<()> {
    let unsaved = |status| matches!(status, StepStatus::Running | StepStatus::Failed);
    let (tip, left): (_, Vec<_>) = session.state(|state| {
        let steps = state.steps.iter().filter(|step| unsaved(step.status) && step.turns > 0);
        (state.tip.clone(), steps.filter_map(|step| Some((step.id.clone(), step.desk?))).collect())
    });
    for (step, number) in left {
        let path = desk::path(&session.origin.desks, number);
        if session.origin.options.start == Start::InPlace || !path.exists() {
            continue;
        }
        let Ok(desk) = Desk::existing(&session.ws.env, &path, &tip) else { continue };
        let work = checkout::snapshot(desk.repo(), None, &[&session.team_path()])?;
        if !session.repo.is_ancestor(&work, &tip)? {
            session.set_aside(&step, &work, "it starts again without its unfinished changes")?;
        }
    }
    finish::remove_desks(&session.repo, &session.origin.desks, &[])
}
