//! The loop: a round at each interval, when a job ends, and when the team's files change.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::claim::{Claims, Subject};
use super::dispatch::{Shift, Workshop};
use super::health::{Health, Presence};
use super::job::Job;
use super::round::Round;
use super::{Execution, Report, Settings};
use crate::config::keys::watch;
use crate::git::remote::Remote;
use crate::github::{Client, Patience};
use crate::process::Cancel;
use crate::sync::lock;
use crate::team::{ROSTER, ROUTING, Team};
use crate::{Error, Result, ResultExt, Workspace, files, runtime};

const STOP_FILE: &str = "ralph-stop";
const TICK: Duration = Duration::from_millis(200);

/// With the default pause, these ride out two minutes of faults.
const TRIES: u32 = 8;

type Listener = Arc<dyn Fn(Report) + Send + Sync>;

pub struct Watcher {
    pub(super) ws: Workspace,
    pub(super) client: Client,
    pub(super) settings: Settings,
    pub(super) cancel: Cancel,
    listener: Listener,
    last_fault: Mutex<Option<String>>,
}

enum Wake {
    TeamChanged,
    Ended(Subject),
}

impl Watcher {
    /// Checks that there is a team and a repository that the token can read.
    pub fn new(
        ws: &Workspace,
        settings: Settings,
        cancel: &Cancel,
        listener: impl Fn(Report) + Send + Sync + 'static,
    ) -> Result<Self> {
        Team::load(&ws.store)?;
        let (listener, cancel): (Listener, _) = (Arc::new(listener), cancel.child());
        let on_wait = Arc::new({
            let listener = Arc::clone(&listener);
            move |wait| listener(Report::Note(format!("waiting {wait} for GitHub's rate limit")))
        });
        // A single round has somebody waiting on it, who would rather hear of an outage.
        let tries = if settings.interval.is_some() { TRIES } else { TRIES - 3 };
        let patience =
            Patience { tries, longest_wait: Duration::MAX, cancel: cancel.clone(), on_wait };
        let client = Client::connect(ws, settings.repo.as_deref())?.with_patience(patience);
        let client = client.under_present_name()?;
        Ok(Self {
            ws: ws.clone(),
            client,
            settings,
            cancel,
            listener,
            last_fault: Mutex::default(),
        })
    }

    /// Watches until it is stopped or, with no interval, until there is nothing left to do. Its
    /// jobs have ended, and its claims are released, when it returns.
    pub fn run(&self) -> Result<()> {
        let mut health = Health {
            pid: std::process::id(),
            repo: self.client.repo().to_string(),
            executes: self.settings.execution.is_some(),
            started: Timestamp::now(),
            rounds: 0,
            last_round: None,
            fault: None,
            working_on: Vec::new(),
        };
        let presence = (!self.settings.dry_run).then(|| Presence::announce(&self.ws, &health));
        let presence = presence.transpose()?;
        let workshop = |limits| self.workshop(limits, presence.as_ref());
        let shop = self.settings.execution.as_ref().map(workshop).transpose()?;
        if let Some(sentinel) = self.sentinel() {
            files::create(sentinel, "Remove this file to stop `squad watch`.\n")?;
        }
        let (waker, wakes) = mpsc::channel();
        let _files = self.settings.interval.and_then(|_| self.watch_team(waker.clone()));
        self.obey_stop_files();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while self.cancel.sleep(TICK) {
                    self.obey_stop_files();
                }
            });
            let _ends_all = CancelOnDrop(&self.cancel);
            let mut shift = Shift::default();
            let mut due = self.next_due();
            while !self.is_stopping() {
                let round =
                    self.round(shop.as_ref(), &mut shift, |job| self.launch(scope, job, &waker));
                if let Some(error) = self.client.bad_token() {
                    return Err(error.clone());
                }
                round.unwrap_or_else(|error| self.report(Report::Fault(error)));
                health.rounds += 1;
                health.last_round = Some(Timestamp::now());
                health.fault = lock(&self.last_fault).take();
                health.working_on = shift.running.iter().map(Subject::to_string).collect();
                if let Some(Err(error)) = presence.as_ref().map(|ours| ours.update(&health)) {
                    self.report(Report::Fault(error));
                }
                if due.is_none() && shift.running.is_empty() {
                    break;
                }
                self.wait(&wakes, due, &mut shift);
                if due.is_some_and(|due| Instant::now() >= due) {
                    shift.tried.clear();
                    due = self.next_due();
                }
            }
            Ok(())
        })
    }

    pub(super) fn report(&self, report: Report) {
        if let Report::Fault(error) = &report {
            *lock(&self.last_fault) = Some(error.to_string());
        }
        (self.listener)(report);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.cancel.is_cancelled()
    }

    fn sentinel(&self) -> Option<&Path> {
        self.settings.sentinel.as_deref().filter(|_| !self.settings.dry_run)
    }

    /// A dry run has no presence, and makes no worktree.
    fn workshop(&self, limits: &Execution, presence: Option<&Presence>) -> Result<Workshop> {
        let name = self.ws.config.get(&watch::REMOTE)?;
        let remote = self.client.authorize(Remote::new(self.ws.repo()?, &name));
        let url = remote.url()?.ok_or_else(|| {
            Error::new(format!("there is no remote `{name}` to push to")).hint(
                "add it with `git remote add`, or name another in the `github.remote` setting",
            )
        })?;
        self.client.check_remote(&url)?;
        if !self.settings.dry_run {
            runtime::choose(&self.ws, &limits.agent, &runtime::Wants::default())?;
        }
        let claims = Claims { remote, lease: self.ws.config.get(&watch::LEASE)?.0 };
        let scratch = presence.map(Presence::scratch).transpose()?.unwrap_or_default();
        let mut limits = limits.clone();
        if self.settings.dry_run {
            // No run takes up a place, so only this shows how many one round would start.
            limits.take = Some(limits.take.unwrap_or(usize::MAX).min(limits.max_concurrent.get()));
        }
        Ok(Workshop { limits, claims, scratch })
    }

    fn round(
        &self,
        shop: Option<&Workshop>,
        shift: &mut Shift,
        launch: impl FnMut(Job),
    ) -> Result<()> {
        self.client.prune_cache();
        let team = Team::load(&self.ws.store)?;
        let round = Round::new(self, &team);
        let (mut board, candidates) = round.survey()?;
        let worked = shop.map_or(Ok(()), |shop| {
            round.dispatch(shop, shift, (&mut board, &candidates), launch)?;
            if !self.is_stopping() && shift.tried.insert(Subject::Scribe) {
                round.offer_scribe(shop)?;
            }
            Ok(())
        });
        if !self.is_stopping() {
            self.report(Report::Board(board));
        }
        worked
    }

    fn launch<'s>(&'s self, scope: &'s Scope<'s, '_>, job: Job, waker: &Sender<Wake>) {
        let (subject, waker) = (Subject::Issue(job.case.issue.number), waker.clone());
        scope.spawn(move || {
            if let Err(error) = job.carry_out(self) {
                self.report(Report::Fault(error.during(subject)));
            }
            waker.send(Wake::Ended(subject)).ok();
        });
    }

    fn next_due(&self) -> Option<Instant> {
        self.settings.interval.map(|interval| Instant::now() + interval.0)
    }

    fn wait(&self, wakes: &Receiver<Wake>, due: Option<Instant>, shift: &mut Shift) {
        let mut is_woken = false;
        while !self.is_stopping() {
            // An editor saves in several steps, so the round waits until they have ended.
            match wakes.recv_timeout(TICK) {
                Ok(Wake::Ended(subject)) => drop(shift.running.remove(&subject)),
                Ok(Wake::TeamChanged) => {}
                Err(_) if is_woken || due.is_some_and(|due| Instant::now() >= due) => return,
                Err(_) => continue,
            }
            is_woken = true;
        }
    }

    /// Each round reads the team anew, so without this an edit only waits for the interval.
    fn watch_team(&self, waker: Sender<Wake>) -> Option<RecommendedWatcher> {
        let on_event = move |event: notify::Result<notify::Event>| {
            let paths = event.ok().filter(|event| !event.kind.is_access()).map(|event| event.paths);
            if paths.iter().flatten().any(|path| path.ends_with(ROSTER) || path.ends_with(ROUTING))
            {
                waker.send(Wake::TeamChanged).ok();
            }
        };
        let folder = self.ws.store.dir();
        let watching = notify::recommended_watcher(on_event)
            .and_then(|mut files| files.watch(folder, RecursiveMode::NonRecursive).map(|()| files));
        watching.on("watch", folder).map_err(|error| self.report(Report::Fault(error))).ok()
    }

    fn obey_stop_files(&self) {
        let store = &self.ws.store;
        let reason = match self.sentinel() {
            _ if store.dir().join(STOP_FILE).exists() => {
                format!("{} exists; remove it to watch again", store.label(STOP_FILE))
            }
            Some(sentinel) if !sentinel.exists() => format!("{} was removed", sentinel.display()),
            _ => return,
        };
        self.report(Report::Note(format!("stopping: {reason}")));
        self.cancel.cancel();
    }
}

struct CancelOnDrop<'a>(&'a Cancel);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
