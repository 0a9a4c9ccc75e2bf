//! Checks that a run can work, and writes its journal. Nothing runs yet.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use walkdir::WalkDir;

use super::run::check_mergeable;
use super::{EventKind, Options, Origin, Run, Start, Tail, Uncommitted, agent, checkout, desks};
use crate::git::{Commit, Repo};
use crate::plan::{Actor, Plan};
use crate::store::Store;
use crate::team::Team;
use crate::{Error, Result, ResultExt, RunId, Workspace, files, secrets, text};

const MAX_TASK_BYTES: usize = 2 << 20;

impl Run {
    pub fn create(ws: &Workspace, plan: Plan, options: Options) -> Result<Self> {
        let repo = ws.repo()?;
        let run = Self::at(Arc::new(ws.clone()), RunId::new(Timestamp::now()))?;
        run.refuse_agents()?;
        check_steps(ws, &plan, &options)?;

        let delivers = !options.replies_only && options.start != Start::InPlace;
        let branch = delivers
            .then(|| options.branch.clone().unwrap_or_else(|| branch_name(&plan, run.id())));
        let onto = repo.current_branch()?;
        if options.merge {
            check_mergeable(branch.as_ref(), onto.as_ref())?;
        }
        let (base, warning) = base(ws, &options.start)?;
        if let Some(branch) = &branch {
            check_delivery(repo, branch, &base)?;
        }
        let project = ws.store.project().strip_prefix(repo.root()).unwrap_or(Path::new(""));
        let origin = Origin {
            id: run.id().clone(),
            overrides: ws.config.overrides(),
            checkout: repo.root().to_owned(),
            project: project.to_owned(),
            team_folder: team_folder(&ws.store),
            direct_entries: direct_entries(ws, delivers)?,
            desks: desks_dir(ws, run.id())?,
            plan,
            options,
            base,
            branch,
            onto,
        };
        // The journal comes last, as it is what makes the run exist.
        let written = copy_team(&ws.store, &run.team_copy(&origin.team_folder))
            .and_then(|()| Tail::create(&run.journal_path(), origin));
        written.inspect_err(|_| drop(files::remove_dir(&run.dir)))?;
        if let Some(text) = warning {
            run.tail()?.append(|_| Ok(Some(EventKind::Warning { step: None, text })))?;
        }
        Ok(run)
    }
}

fn check_steps(ws: &Workspace, plan: &Plan, options: &Options) -> Result<()> {
    plan.validate()?;
    if options.agent.agent_cmd.as_ref().is_some_and(|command| !secrets::find(command).is_empty()) {
        return Err(Error::new(
            "the agent command holds a secret, which the run's journal would keep",
        )
        .hint("pass it in the environment"));
    }
    let has_members = plan.steps.iter().any(|step| step.actor.member().is_some());
    let team = has_members.then(|| Team::load(&ws.store)).transpose()?;
    let mut checked = Vec::new();
    for step in plan.steps.iter().filter(|step| step.actor != Actor::Nobody) {
        if step.task.len() > MAX_TASK_BYTES {
            return Err(Error::new(format!(
                "the task of step `{}` is over the limit of 2 MiB",
                step.id
            ))
            .hint("put the text in a file, and name the file in the task"));
        }
        let wants = (step.actor.member(), step.tier, &step.models);
        if checked.contains(&wants) {
            continue;
        }
        let member = team.as_ref().zip(step.actor.member());
        let member = member.map(|(team, id)| team.agent(id.as_str())).transpose()?;
        agent::choices(ws, &options.agent, step, member)?;
        checked.push(wants);
    }
    Ok(())
}

/// The commit to start from, and a warning about what it leaves out.
fn base(ws: &Workspace, start: &Start) -> Result<(Commit, Option<String>)> {
    let repo = ws.repo()?;
    match start {
        Start::Revision(revision) => Ok((repo.resolve(revision)?, None)),
        Start::Uncommitted | Start::InPlace => Ok((checkout::snapshot(repo, None, &[])?, None)),
        Start::Checkout => {
            let head = repo.find("HEAD")?.ok_or_else(|| {
                Error::new("this repository has no commit yet, and a run starts from one")
                    .hint("commit your files and the team: `git add -A && git commit -m \"Start\"`")
            })?;
            let uncommitted = Uncommitted::find(ws)?;
            if let Some(changed) = uncommitted.describe_changed() {
                return Err(Error::new(changed).hint("commit or stash them").hint(
                    "or pass `--from HEAD` to work without them, or `--in-place` to work in this checkout",
                ));
            }
            Ok((head, uncommitted.describe_untracked()))
        }
    }
}

/// Finds out now, and not after an agent's work, that the work could not be committed.
fn check_delivery(repo: &Repo, branch: &str, base: &Commit) -> Result<()> {
    if repo.git(["var", "GIT_COMMITTER_IDENT"]).run().is_err() {
        return Err(Error::new("Git does not know who you are, so the run could not commit").hint(
            "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`",
        ));
    }
    let reference = format!("refs/heads/{branch}");
    if repo.git(["check-ref-format", &reference]).optional()?.is_none() {
        return Err(Error::new(format!("`{branch}` is not a valid name for a branch")));
    }
    match repo.find(&reference)? {
        Some(tip) if !repo.is_ancestor(&tip, base)? => {
            Err(Error::new(format!("the branch `{branch}` exists, and has commits of its own")))
        }
        _ => Ok(()),
    }
}

fn branch_name(plan: &Plan, id: &RunId) -> String {
    let topics = [&plan.goal, &plan.name].map(|topic| text::slug(&secrets::redact(topic), 32));
    let topic = topics.iter().find(|topic| !topic.is_empty()).map_or("run", String::as_str);
    format!("squad/{topic}-{}", id.short())
}

fn team_folder(store: &Store) -> String {
    let within =
        store.dir().strip_prefix(store.project()).ok().filter(|path| !path.as_os_str().is_empty());
    let name = within.or(store.dir().file_name().map(Path::new));
    name.map_or_else(|| ".squad".into(), files::slashed)
}

/// Entries cannot go in a commit if there is none, or if the team is kept out of this repository.
fn direct_entries(ws: &Workspace, delivers: bool) -> Result<Option<PathBuf>> {
    let (repo, dir) = (ws.repo()?, ws.store.dir());
    let ignored = || repo.git(["check-ignore", "-q"]).arg(dir.join("team.md")).optional();
    let committed = match dir.starts_with(repo.root()) {
        true => delivers && ignored()?.is_none(),
        false => delivers && repo.main_checkout().is_some_and(|main| dir.starts_with(main)),
    };
    Ok((!committed).then(|| dir.to_owned()))
}

fn desks_dir(ws: &Workspace, id: &RunId) -> Result<PathBuf> {
    let root = ws.repo()?.root();
    let name = text::slug(&root.file_name().unwrap_or_default().to_string_lossy(), 24);
    let parent = desks::home(&ws.env)?;
    files::create_dir(&parent)?;
    Ok(files::real_path(&parent)?.join(format!("{name}-{id}")))
}

/// Copies the team as it is now, so that nothing an agent does can change its gates or briefs.
fn copy_team(store: &Store, copy: &Path) -> Result<()> {
    files::create_dir(copy)?;
    if !store.has_team() {
        return Ok(());
    }
    let relative = |path: &Path| files::slashed(path.strip_prefix(store.dir()).unwrap_or(path));
    let wanted = |entry: &walkdir::DirEntry| {
        let hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !hidden && (!entry.path_is_symlink() || store.path(&relative(entry.path())).is_ok())
    };
    for entry in WalkDir::new(store.dir()).follow_links(true).into_iter().filter_entry(wanted) {
        let entry = match entry {
            // A broken or looping link holds nothing.
            Err(error) if error.io_error().is_none_or(files::is_missing) => continue,
            entry => entry.on("copy", store.dir())?,
        };
        let target = copy.join(relative(entry.path()));
        if entry.file_type().is_dir() {
            files::create_dir(&target)?;
        } else if entry.file_type().is_file() {
            std::fs::copy(entry.path(), &target).on("copy", entry.path())?;
        }
    }
    Ok(())
}
