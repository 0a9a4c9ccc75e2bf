//! Finds the repository, the team and the settings for a folder.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::config::{Config, keys};
use crate::git::Repo;
use crate::store::Store;
use crate::{Env, Error, MemberId, Result, RunId, StepId, files};

const TEAM_FOLDERS: [&str; 2] = [".squad", ".ai-team"];

/// Where to look, as the user said it.
#[derive(Debug, Clone, Default)]
pub struct Location {
    pub cwd: PathBuf,
    /// The team's folder, or the folder that holds it.
    pub team_root: Option<PathBuf>,
    /// Settings as `KEY=VALUE`.
    pub overrides: Vec<String>,
}

/// What a command knows when an agent calls it from a step of a run.
#[derive(Debug, Clone)]
pub struct InsideRun {
    pub run: RunId,
    pub step: StepId,
    pub member: Option<MemberId>,
    /// The step's checkout.
    pub worktree: PathBuf,
    /// The run's copy of the team's folder.
    pub team: PathBuf,
    /// The team's folder in the step's checkout, which takes new entries.
    pub entries: PathBuf,
}

impl InsideRun {
    /// `env`, with the variables that tell a child where it is.
    pub fn export(&self, env: Env) -> Env {
        env.with("SQUAD_RUN", self.run.as_str())
            .with("SQUAD_STEP", self.step.as_str())
            .with("SQUAD_MEMBER", self.member.as_ref().map_or("", MemberId::as_str))
            .with("SQUAD_RUN_WORKTREE", &self.worktree)
            .with("SQUAD_RUN_TEAM", &self.team)
            .with("SQUAD_RUN_ENTRIES", &self.entries)
    }

    fn import(env: &Env) -> Option<Self> {
        Some(Self {
            run: env.get("SQUAD_RUN")?.parse().ok()?,
            step: env.get("SQUAD_STEP")?.parse().ok()?,
            member: env.get("SQUAD_MEMBER").and_then(|member| member.parse().ok()),
            worktree: env.path("SQUAD_RUN_WORKTREE")?,
            team: env.path("SQUAD_RUN_TEAM")?,
            entries: env.path("SQUAD_RUN_ENTRIES")?,
        })
    }

    pub fn store(&self) -> Store {
        let project = self.entries.parent().unwrap_or(&self.worktree).to_owned();
        let boundary = self.team.parent().unwrap_or(&self.team).to_owned();
        let boundary =
            if self.team.starts_with(&self.worktree) { self.worktree.clone() } else { boundary };
        Store::new(self.team.clone(), project, boundary, self.team.with_extension("state"))
            .adding_to(self.entries.clone())
    }
}

/// Everything that a command starts from. There may be no repository, and no team yet.
#[derive(Debug, Clone)]
pub struct Workspace {
    pub env: Env,
    /// A real path.
    pub cwd: PathBuf,
    pub repo: Option<Repo>,
    /// With no team, this is where one would go: `.squad` in the working folder.
    pub store: Store,
    pub config: Config,
    pub inside_run: Option<InsideRun>,
}

impl Workspace {
    /// The workspace of `folder`, with no flags.
    pub fn at(env: &Env, folder: &Path) -> Result<Self> {
        Self::open(env, &Location { cwd: folder.to_owned(), ..Location::default() })
    }

    pub fn open(env: &Env, location: &Location) -> Result<Self> {
        let cwd = files::real_path(&location.cwd)?;
        let repo = Repo::discover(&cwd, env)?;
        let user = Config::for_user(env, &location.overrides)?;
        // The variables also reach programs that a step starts in repositories of their own.
        let inside_run = InsideRun::import(env).filter(|run| {
            repo.as_ref().is_none_or(|repo| {
                let step = Repo::discover(&run.worktree, env).ok().flatten();
                step.is_some_and(|step| step.common_dir() == repo.common_dir())
            })
        });
        let finder = Finder { env, cwd: &cwd, repo: repo.as_ref() };
        let named = location.team_root.clone().or_else(|| env.path("SQUAD_TEAM_ROOT"));
        let store = match (&inside_run, named) {
            (Some(run), _) => run.store(),
            (None, Some(root)) => finder.named(&cwd.join(root))?,
            (None, None) => finder.follow_team_root(finder.nearest()?, &user)?,
        };
        let config = user.with_project(&store)?;
        Ok(Self { env: env.clone(), cwd, repo, store, config, inside_run })
    }

    /// The repository, for commands that need one.
    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().ok_or_else(|| {
            Error::new(format!("{} is not in a Git repository", self.cwd.display()))
                .hint("run `git init` first, or name a repository with -C")
        })
    }

    /// The team's folder. Reviews and packs need no team, and with none they use `.squad` at the
    /// repository's root, so that every subfolder sees the same ones.
    pub fn project_store(&self) -> Store {
        match self.repo.as_ref().map(|repo| repo.root().to_owned()) {
            Some(root) if !self.store.dir().exists() => {
                let state = self.store.state_dir().to_owned();
                Store::new(root.join(".squad"), root.clone(), root, state)
            }
            _ => self.store.clone(),
        }
    }

    /// State that all checkouts of the repository share, such as journals. It is in no commit.
    pub fn shared_dir(&self) -> Result<PathBuf> {
        shared_dir(self.repo.as_ref(), &self.env)
    }
}

fn shared_dir(repo: Option<&Repo>, env: &Env) -> Result<PathBuf> {
    repo.map_or_else(|| env.state_dir(), |repo| Ok(repo.common_dir().join("squad")))
}

struct Finder<'a> {
    env: &'a Env,
    cwd: &'a Path,
    repo: Option<&'a Repo>,
}

impl Finder<'_> {
    /// The closest team folder at or above the working folder, or else the main checkout's.
    fn nearest(&self) -> Result<Store> {
        let root = self.repo.map(Repo::root);
        let home = self.env.home();
        let within = |folder: &&Path| root.is_none_or(|root| folder.starts_with(root));
        for project in self.cwd.ancestors().take_while(within) {
            // Squad keeps the user's presets in `~/.squad`, which is no team.
            let is_home = root.is_none() && home.as_deref() == Some(project);
            if let Some(name) = team_folder(project).filter(|_| !is_home) {
                return self.store_in(project, name, project, root.unwrap_or(project));
            }
        }
        if let Some((root, main)) = root.zip(self.repo.and_then(Repo::main_checkout)) {
            for project in self.cwd.ancestors().take_while(within) {
                let twin = main.join(project.strip_prefix(root).unwrap_or(Path::new("")));
                if let Some(name) = team_folder(&twin) {
                    return self.store_in(&twin, name, project, main);
                }
            }
        }
        self.store_in(self.cwd, TEAM_FOLDERS[0], self.cwd, root.unwrap_or(self.cwd))
    }

    /// The team at a path that the user named, or agreed to.
    fn named(&self, root: &Path) -> Result<Store> {
        let root = files::real_path(root)?;
        let is_team = root.join("team.md").is_file() && team_folder(&root).is_none();
        let (holder, name) = match root.parent().zip(root.file_name()).filter(|_| is_team) {
            Some((parent, name)) => (parent, Path::new(name)),
            None => (&*root, Path::new(team_folder(&root).unwrap_or(TEAM_FOLDERS[0]))),
        };
        match self.repo.map(Repo::root) {
            Some(repo) if holder.starts_with(repo) => self.store_in(holder, name, holder, repo),
            repo => self.store_in(holder, name, repo.unwrap_or(self.cwd), holder),
        }
    }

    fn follow_team_root(&self, local: Store, user: &Config) -> Result<Store> {
        let config = user.with_project(&local)?;
        let Some(named) = config.project().get("teamRoot").and_then(|root| root.as_str()) else {
            return Ok(local);
        };
        let file = local.label(crate::config::FILE);
        let target = self.named(&local.project().join(named)).ok().filter(Store::has_team);
        let Some(target) = target.filter(|target| target.dir() != local.dir()) else {
            // Many teams commit a path from somebody's own machine.
            if local.has_team() || matches!(named, "" | ".") {
                return Ok(local);
            }
            return Err(Error::new(format!("{file}: `teamRoot` is {named}, and no team is there"))
                .hint("correct it, or name the team's folder with --team-root"));
        };
        let inside = target.dir().starts_with(self.repo.map_or(local.project(), Repo::root));
        let trusted = user.get(&keys::run::TRUSTED_TEAM_ROOTS)?;
        let mut trusted = trusted.iter().filter_map(|root| files::real_path(root).ok());
        if inside || trusted.any(|root| target.dir().starts_with(root)) {
            return Ok(target);
        }
        let path = target.dir().display();
        Err(Error::new(format!("{file}: `teamRoot` leads outside this repository, to {path}"))
            .hint(format!("to use it once, pass `--team-root {path}`"))
            .hint(format!("to allow it, run `squad config set --user trustedTeamRoots {path}`")))
    }

    fn store_in(
        &self,
        holder: &Path,
        name: impl AsRef<Path>,
        project: &Path,
        boundary: &Path,
    ) -> Result<Store> {
        let dir = files::join_within(holder, name, boundary)?;
        // Each checkout and each team of a monorepo has its own lock.
        let within_repo =
            self.repo.and_then(|repo| dir.strip_prefix(repo.common_dir().parent()?).ok());
        let digest = Sha256::digest(within_repo.unwrap_or(&dir).as_os_str().as_encoded_bytes());
        let key = format!("{digest:x}");
        let shared = shared_dir(self.repo, self.env).unwrap_or_else(|_| dir.join(".cache"));
        Ok(Store::new(
            dir,
            project.to_owned(),
            boundary.to_owned(),
            shared.join("teams").join(&key[..12]),
        ))
    }
}

/// The name of the team folder in `project`. One with a roster goes before one without.
fn team_folder(project: &Path) -> Option<&'static str> {
    let holding =
        |file: &str| TEAM_FOLDERS.into_iter().find(|name| project.join(name).join(file).exists());
    holding("team.md").or_else(|| holding("config.json")).or_else(|| holding("agents"))
}
