//! How Git treats the team's folder: the merge driver, and which files it ignores.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::git::Repo;
use crate::{Error, Result, Workspace, files};

pub(super) const ATTRIBUTES: &str = ".gitattributes";
const DRIVER_KEY: &str = "merge.squad.driver";
/// The files that the driver merges, from the team's folder.
const MERGED: [&str; 4] =
    ["decisions*.md", "decisions/decisions*.md", "decisions/archive/*.md", "agents/**/history*.md"];

/// The checkout that holds the team's folder, which need not be the one that it works on.
pub(super) fn repo_of(workspace: &Workspace) -> Result<Option<Repo>> {
    match workspace.repo.as_ref().filter(|repo| workspace.store.dir().starts_with(repo.root())) {
        Some(repo) => Ok(Some(repo.clone())),
        None => Repo::discover(workspace.store.dir(), &workspace.env),
    }
}

pub(super) fn require_repo(workspace: &Workspace) -> Result<Repo> {
    repo_of(workspace)?.ok_or_else(|| {
        Error::new(format!("{} is not in a Git repository", workspace.store.dir().display()))
            .hint("run `git init` and commit the team; its history starts there")
    })
}

/// A file of the team as Git names it: from the checkout's root.
pub(super) fn path_in(repo: &Repo, workspace: &Workspace, path: &str) -> String {
    let file = workspace.store.dir().join(path);
    files::slashed(file.strip_prefix(repo.root()).unwrap_or(&file))
}

/// Those of the team's `paths` that Git would leave out of a commit. They need not exist.
pub(super) fn ignored(workspace: &Workspace, paths: &[String]) -> Result<FxHashSet<String>> {
    let repo = if paths.is_empty() { None } else { repo_of(workspace)? };
    let Some(repo) = repo else { return Ok(FxHashSet::default()) };
    // Git does not look through links.
    let real = |path: &String| Ok(files::slashed(&workspace.store.path(path)?));
    let asked: Vec<String> = paths.iter().map(real).collect::<Result<_>>()?;
    // Left to rule out tracked files itself, Git goes through its whole index for each path.
    let check = repo.git(["check-ignore", "--no-index", "-z", "--stdin"]);
    let answer = check.stdin(asked.join("\0") + "\0").optional()?;
    let mut answer: FxHashSet<&str> = answer.iter().flat_map(|names| names.split('\0')).collect();
    if !answer.is_empty() {
        let team = crate::git::literal(&path_in(&repo, workspace, ""));
        for tracked in repo.git(["ls-files", "-z", "--", &team]).fields()? {
            answer.remove(files::slashed(&repo.root().join(tracked)).as_str());
        }
    }
    let pairs = paths.iter().zip(&asked);
    Ok(pairs
        .filter(|(_, real)| answer.contains(real.as_str()))
        .map(|(path, _)| path.clone())
        .collect())
}

/// Sets the merge driver up for this clone, and names it in the team's `.gitattributes`.
///
/// A team that commits `merge=union` gets no new file: that would change how its colleagues merge,
/// which is for `squad upgrade` to do.
pub fn install(workspace: &Workspace) -> Result<()> {
    let Some(repo) = repo_of(workspace)? else { return Ok(()) };
    let folders =
        workspace.store.dir().ancestors().take_while(|folder| folder.starts_with(repo.root()));
    let name = workspace.store.label("");
    let mut keeps_union = false;
    for folder in folders {
        let rules = files::read_optional(&folder.join(ATTRIBUTES))?.unwrap_or_default();
        keeps_union |=
            rules.lines().any(|rule| rule.contains(&name) && rule.contains("merge=union"));
    }
    if !keeps_union {
        workspace.store.create(ATTRIBUTES, &committed_attributes())?;
    }
    Driver::for_clone(&repo, workspace)?.install()
}

pub(super) fn committed_attributes() -> String {
    let rules: String = MERGED.iter().map(|pattern| format!("/{pattern} merge=squad\n")).collect();
    format!("# Merged entry by entry in a clone that has run `squad init`.\n{rules}")
}

/// The part of the set-up that Git keeps for each clone, and never commits.
pub(super) struct Driver<'a> {
    repo: &'a Repo,
    command: String,
    /// Lines that `.git/info/attributes` lacks. That file overrides every committed rule.
    missing_rules: String,
    has_command: bool,
}

impl<'a> Driver<'a> {
    pub fn for_clone(repo: &'a Repo, workspace: &Workspace) -> Result<Self> {
        let program = workspace.env.squad_program()?;
        let program = shell_words::quote(&files::slashed(&program)).replace('%', "%%");
        // A driver that cannot start would leave our side alone in the file, with no markers.
        let command = format!(
            "if test -x {program}; then {program} merge-driver -- %O %A %B %P; else git merge-file %A %O %B; fi"
        );
        let name = workspace.store.dir().file_name().unwrap_or_default().to_string_lossy();
        let name =
            name.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-' | '_'), "?");
        let present = files::read_optional(&Self::rules_file(repo))?.unwrap_or_default();
        let rules = MERGED.iter().map(|pattern| format!("**/{name}/{pattern} merge=squad\n"));
        let missing_rules = rules.filter(|rule| !present.contains(rule.trim_end())).collect();
        let configured = repo.git(["config", "--local", DRIVER_KEY]).optional();
        // `config` treats a repository that Git distrusts as none. Any other command says why.
        let configured = configured
            .or_else(|error| repo.git(["rev-parse", "--git-dir"]).run().and(Err(error)))?;
        Ok(Self {
            repo,
            has_command: configured.as_ref() == Some(&command),
            command,
            missing_rules,
        })
    }

    fn rules_file(repo: &Repo) -> PathBuf {
        repo.common_dir().join("info/attributes")
    }

    pub fn is_installed(&self) -> bool {
        self.has_command && self.missing_rules.is_empty()
    }

    pub fn install(&self) -> Result<()> {
        if !self.has_command {
            self.repo
                .git(["config", "--local", "--replace-all", DRIVER_KEY, &self.command])
                .run()?;
        }
        if !self.missing_rules.is_empty() {
            let file = Self::rules_file(self.repo);
            let mut rules = files::read_bytes(&file)?.unwrap_or_default();
            if rules.last().is_some_and(|byte| *byte != b'\n') {
                rules.push(b'\n');
            }
            rules.extend(self.missing_rules.bytes());
            files::write(&file, rules)?;
        }
        Ok(())
    }
}

/// Whether this clone merges the team's memory with the driver.
pub fn has_driver(workspace: &Workspace) -> Result<bool> {
    let Some(repo) = repo_of(workspace)? else { return Ok(false) };
    Ok(repo.git(["config", DRIVER_KEY]).optional()?.is_some())
}
