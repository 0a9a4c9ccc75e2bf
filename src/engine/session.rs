//! What the steps of a run share while one process drives it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::gates::Trouble;
use super::subject::SubjectStyle;
use super::{Driver, EventKind, Origin, Run, RunState, Tail};
use crate::config::Config;
use crate::config::keys::run as keys;
use crate::git::{Commit, Git, Repo};
use crate::store::Store;
use crate::sync::lock;
use crate::team::{Member, Team};
use crate::{Env, Error, InsideRun, MemberId, Result, StepId, Workspace, files};

/// The settings that the run started with, under its options.
pub(super) struct Settings {
    pub gates: Vec<String>,
    pub setup: Option<String>,
    pub jobs: usize,
    pub attempts: u32,
    pub timeout: Duration,
    pub stall_after: Duration,
    pub retry_pause: Duration,
    pub lockout: bool,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
}

impl Settings {
    pub fn read(config: &Config, Origin { options, plan, .. }: &Origin) -> Result<Self> {
        let in_place = options.start == super::Start::InPlace;
        Ok(Self {
            gates: config.get(&keys::GATES)?,
            setup: config
                .get(&keys::SETUP)?
                .filter(|setup| !options.replies_only && !setup.trim().is_empty()),
            jobs: if in_place { 1 } else { config.or(options.jobs, &keys::JOBS)?.get() },
            attempts: config.get(&keys::ATTEMPTS)?.get(),
            timeout: config.or(options.timeout, &keys::TIMEOUT)?.0,
            stall_after: config.get(&keys::STALL_AFTER)?.0,
            retry_pause: config.get(&keys::RETRY_PAUSE)?.0,
            lockout: config.or(plan.lockout, &keys::LOCKOUT)?,
            max_tokens: options.max_tokens.or(config.get(&keys::MAX_TOKENS)?),
            max_cost: options.max_cost.or(config.get(&keys::MAX_COST)?),
        })
    }
}

pub(super) struct Session<'a> {
    pub run: &'a Run,
    pub driver: &'a Driver<'a>,
    /// As it was when this process took the run on. The journal has the steps added since.
    pub origin: Origin,
    pub settings: Settings,
    /// Reads the run's copy of the team. Its environment is the one for all that the run starts.
    pub ws: Workspace,
    /// The repository, with hooks off.
    pub repo: Repo,
    pub subjects: SubjectStyle,
    /// Held by whoever has the [`super::branch::Branch`].
    pub landing: Mutex<()>,
    /// For each project gate that has failed, how it fares on the base commit.
    pub trouble_on_base: Mutex<HashMap<String, Option<Trouble>>>,
    journal: Mutex<Tail>,
    /// How many of the run's stops were meant for an earlier process.
    old_stops: usize,
    team: OnceLock<Result<Team>>,
}

impl<'a> Session<'a> {
    pub fn open(
        run: &'a Run,
        driver: &'a Driver<'a>,
        journal: Tail,
        old_stops: usize,
    ) -> Result<Self> {
        let origin = journal.state().origin.clone();
        let env = child_env(run)?;
        let team = run.team_copy(&origin.team_folder);
        let project = origin.checkout.join(&origin.project);
        let store = Store::new(team, project, run.dir.join("team"), run.dir.join("state"));
        let config = Config::for_user(&run.ws.env, &origin.overrides)?.with_project(&store)?;
        let repo = run.ws.repo()?.clone().without_hooks();
        Ok(Self {
            settings: Settings::read(&config, &origin)?,
            subjects: SubjectStyle::of(&repo, &origin.base)?,
            ws: Workspace { env, store, config, ..Workspace::clone(&run.ws) },
            landing: Mutex::default(),
            trouble_on_base: Mutex::default(),
            journal: Mutex::new(journal),
            team: OnceLock::new(),
            old_stops,
            run,
            driver,
            origin,
            repo,
        })
    }

    pub fn team(&self) -> Result<&Team> {
        self.team.get_or_init(|| Team::load(&self.ws.store)).as_ref().map_err(Error::clone)
    }

    pub fn member(&self, id: Option<&MemberId>) -> Result<Option<&Member>> {
        id.map(|id| self.team()?.member(id.as_str())).transpose()
    }

    /// The team's folder from the root of a checkout.
    pub fn team_path(&self) -> String {
        files::slashed(&self.origin.project.join(&self.origin.team_folder))
    }

    /// The workspace as a step sees it from the checkout at `root`.
    pub fn view(&self, root: &Path, step: &StepId, member: Option<&MemberId>) -> Result<Workspace> {
        let cwd: PathBuf = root.join(&self.origin.project).components().collect();
        files::create_dir(&cwd)?;
        let in_place = self.origin.direct_entries.clone().filter(|_| root == self.origin.checkout);
        let inside = InsideRun {
            run: self.run.id().clone(),
            step: step.clone(),
            member: member.cloned(),
            worktree: root.to_owned(),
            team: self.ws.store.dir().to_owned(),
            entries: in_place
                .map_or_else(|| files::join_within(&cwd, &self.origin.team_folder, root), Ok)?,
        };
        let env = inside.export(self.run.mark().put_on(self.ws.env.clone())).with("PWD", &cwd);
        let (repo, store, config) =
            (Repo::discover(root, &env)?, inside.store(), self.ws.config.clone());
        Ok(Workspace { env, cwd, repo, store, config, inside_run: Some(inside) })
    }

    /// Looks at the run's state, as of the last event that this process saw.
    pub fn state<T>(&self, look: impl FnOnce(&RunState) -> T) -> T {
        look(lock(&self.journal).state())
    }

    /// Takes in what other processes have recorded.
    pub fn refresh(&self) -> Result<()> {
        self.notify(&mut lock(&self.journal))
    }

    pub fn record(&self, kind: EventKind) -> Result<()> {
        self.record_if(|_| Some(kind)).map(drop)
    }

    /// Records what `decide` returns for the very latest state. Returns whether it did.
    pub fn record_if(&self, decide: impl FnOnce(&RunState) -> Option<EventKind>) -> Result<bool> {
        self.try_record_if(|state| Ok(decide(state)))
    }

    /// Like [`Self::record_if`], where deciding can fail.
    pub fn try_record_if(
        &self,
        decide: impl FnOnce(&RunState) -> Result<Option<EventKind>>,
    ) -> Result<bool> {
        let mut journal = lock(&self.journal);
        let recorded = journal.append(decide)?;
        self.notify(&mut journal)?;
        Ok(recorded)
    }

    fn notify(&self, journal: &mut Tail) -> Result<()> {
        journal.poll()?.iter().for_each(|event| (self.driver.on_event)(event, journal.state()));
        Ok(())
    }

    /// A terminal's Ctrl-C also ends the `git` that we are waiting for, which is no step's fault.
    pub fn was_interrupted(&self) -> bool {
        self.driver.cancel.is_cancelled()
    }

    /// Who has asked this process to stop the run.
    pub fn stopped_by<'s>(&self, state: &'s RunState) -> Option<&'s String> {
        state.stops.get(self.old_stops)
    }

    pub fn warn(&self, step: Option<&StepId>, text: impl Into<String>) -> Result<()> {
        self.record(EventKind::Warning { step: step.cloned(), text: text.into() })
    }

    pub fn did(&self, step: &StepId, action: impl Into<String>) -> Result<()> {
        self.record(EventKind::Did { step: step.clone(), action: action.into() })
    }

    /// Keeps work that will not land, and says where it is.
    pub fn set_aside(&self, step: &StepId, work: &Commit, why: &str) -> Result<()> {
        self.repo.git(["update-ref", &self.aside_ref(step, work), work.as_str()]).run()?;
        self.warn(Some(step), format!("{why}; `git show {}` has them", work.short()))
    }

    /// Lets go of work that was set aside, now that a later commit has it.
    pub fn release(&self, step: &StepId, work: &Commit) -> Result<()> {
        self.repo.git(["update-ref", "-d", &self.aside_ref(step, work)]).run().map(drop)
    }

    fn aside_ref(&self, step: &StepId, work: &Commit) -> String {
        format!("{}/{step}-{}", self.run.aside_refs(), work.short())
    }
}

/// The user's environment without our tokens, and with `squad` meaning this very program.
fn child_env(run: &Run) -> Result<Env> {
    let env = run.ws.env.clone().without_our_tokens().without(Git::points_elsewhere);
    let program = env.squad_program()?;
    // A folder of its own, as the program's neighbours must not come first on PATH too.
    let bin = run.dir.join("bin");
    files::remove_dir(&bin)?;
    files::link_program(
        &program,
        &bin.join("squad").with_extension(std::env::consts::EXE_EXTENSION),
    )?;
    Ok(env.with_first_on_path(&bin))
}
