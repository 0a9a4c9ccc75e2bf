//! Brings a team that Squad set up to our Git defaults.
//!
//! It removes only lines that are exactly as Squad writes them, and creates only files that do not
//! exist. Whatever a person has changed stays, and is reported if it is in the way.

use serde::Serialize;

use super::git_setup::{self, ATTRIBUTES, Driver};
use super::place::{DECISIONS_INBOX, LOG_FOLDERS};
use crate::store::transaction::Transaction;
use crate::{Error, Result, Workspace, files};

const UNION_MERGED: [&str; 4] =
    ["decisions.md", "agents/*/history.md", "log/**", "orchestration-log/**"];

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Upgrade {
    pub edits: Vec<Edit>,
    /// Whether this clone gains the merge driver.
    pub driver: bool,
    /// What is left for a person to do.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Edit {
    /// From the repository's root.
    pub path: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

pub fn upgrade(workspace: &Workspace, dry_run: bool) -> Result<Upgrade> {
    let store = &workspace.store;
    let repo = git_setup::repo_of(workspace)?.ok_or_else(|| {
        Error::new(format!("{} is not in a Git repository", store.dir().display()))
            .hint("run `git init` first")
    })?;
    let from_root =
        |path: &std::path::Path| files::slashed(path.strip_prefix(repo.root()).unwrap_or(path));
    let committed: Vec<&str> = LOG_FOLDERS.into_iter().chain([DECISIONS_INBOX]).collect();

    let mut upgrade = store.transact_or_preview(dry_run, |files| {
        let mut upgrade = Upgrade::default();
        let folders = store
            .dir()
            .ancestors()
            .enumerate()
            .take_while(|(_, folder)| folder.starts_with(repo.root()));
        for (depth, folder) in
            folders.take_while(|(depth, _)| store.path(&"../".repeat(*depth)).is_ok())
        {
            let team = files::slashed(store.dir().strip_prefix(folder).unwrap_or(folder));
            let within_team = |pattern: &'_ str| -> Option<String> {
                Some(
                    pattern
                        .trim_start_matches('/')
                        .strip_prefix(&team)?
                        .trim_matches('/')
                        .to_owned(),
                )
            };
            let is_union = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [pattern, "merge=union"] => {
                    within_team(pattern).is_some_and(|path| UNION_MERGED.contains(&path.as_str()))
                }
                _ => false,
            };
            let is_hidden = |line: &str| {
                within_team(line.trim()).is_some_and(|path| committed.contains(&path.as_str()))
            };
            for (name, unwanted) in
                [(ATTRIBUTES, &is_union as &dyn Fn(&str) -> bool), (".gitignore", &is_hidden)]
            {
                let removed =
                    remove_lines(files, &format!("{}{name}", "../".repeat(depth)), unwanted)?;
                if !removed.is_empty() {
                    upgrade.edits.push(Edit {
                        path: from_root(&folder.join(name)),
                        removed,
                        added: Vec::new(),
                    });
                }
            }
        }
        let (path, rules) =
            (from_root(&store.dir().join(ATTRIBUTES)), git_setup::committed_attributes());
        match files.read(ATTRIBUTES)? {
            None => {
                files.write(ATTRIBUTES, &rules)?;
                upgrade.edits.push(Edit {
                    path,
                    removed: Vec::new(),
                    added: rules.lines().map(str::to_owned).collect(),
                });
            }
            Some(theirs) if theirs.contains("merge=squad") => {}
            Some(_) => upgrade
                .notes
                .push(format!("{path} is the team's own, so it gained no `merge=squad` rule")),
        }
        Ok(upgrade)
    })?;

    let driver = Driver::for_clone(&repo, workspace)?;
    upgrade.driver = !driver.is_installed();
    if !dry_run {
        driver.install()?;
        let samples: Vec<String> =
            committed.iter().map(|folder| format!("{folder}/new.md")).collect();
        let ignored = git_setup::ignored(workspace, &samples)?;
        for sample in samples
            .iter()
            .filter(|sample| ignored.contains(*sample))
            .map(|sample| store.label(sample))
        {
            let folder = sample.trim_end_matches("new.md");
            upgrade.notes.push(format!(
                "Git still ignores {folder}; `git check-ignore -v {sample}` shows the rule"
            ));
        }
    }
    Ok(upgrade)
}

fn remove_lines(
    files: &mut Transaction,
    path: &str,
    unwanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let text = files.read(path)?.unwrap_or_default();
    let (removed, kept): (Vec<&str>, Vec<&str>) =
        text.split_inclusive('\n').partition(|line| unwanted(line));
    if !removed.is_empty() {
        files.write_moved(path, &kept.concat())?;
    }
    Ok(removed.iter().map(|line| line.trim_end().to_owned()).collect())
}
