//! Brings a team that Squad set up to our Git defaults.
//!
//! It removes only lines that are exactly as Squad writes them, and creates only files that do not
//! exist. Whatever a person has changed stays, and is reported if it is in the way.

use std::path::Path;

use serde::Serialize;

use super::git_setup::{self, ATTRIBUTES, Driver};
use super::place::{DECISIONS_INBOX, LOG_FOLDERS};
use crate::git::Repo;
use crate::store::transaction::Transaction;
use crate::{Result, Workspace, files};

const IGNORE_FILE: &str = ".gitignore";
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

impl Upgrade {
    /// Whether Git now sees files that it used to ignore.
    pub fn uncovers_files(&self) -> bool {
        self.edits.iter().any(|edit| edit.path.ends_with(IGNORE_FILE))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Edit {
    /// From the repository's root.
    pub path: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// The folders that Squad has Git ignore, and that we commit.
fn committed_folders() -> impl Iterator<Item = &'static str> {
    LOG_FOLDERS.into_iter().chain([DECISIONS_INBOX])
}

pub fn upgrade(workspace: &Workspace, dry_run: bool) -> Result<Upgrade> {
    let repo = git_setup::require_repo(workspace)?;
    let mut upgrade = workspace.store.transact_or_preview(dry_run, |files| {
        let mut upgrade = Upgrade { edits: remove_rules(files, &repo)?, ..Upgrade::default() };
        let path = git_setup::path_in(&repo, workspace, ATTRIBUTES);
        match files.read(ATTRIBUTES)? {
            None => {
                let rules = git_setup::committed_attributes();
                files.write(ATTRIBUTES, &rules)?;
                let added = rules.lines().map(str::to_owned).collect();
                upgrade.edits.push(Edit { path, removed: Vec::new(), added });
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
        upgrade.notes.extend(still_ignored(workspace)?);
    }
    Ok(upgrade)
}

/// Takes Squad's lines out of Git's files, in the team's folder and in each above it.
fn remove_rules(files: &mut Transaction, repo: &Repo) -> Result<Vec<Edit>> {
    let store = files.store().clone();
    let mut edits = Vec::new();
    for (depth, folder) in store.dir().ancestors().enumerate() {
        let up = "../".repeat(depth);
        let (Ok(from_root), Ok(_)) = (folder.strip_prefix(repo.root()), store.path(&up)) else {
            break;
        };
        let team = store.dir().strip_prefix(folder).unwrap_or(folder);
        let names = |pattern: &str, path: &str| {
            Path::new(pattern.trim_start_matches('/')) == team.join(path)
        };
        let is_union = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [pattern, "merge=union"] => UNION_MERGED.iter().any(|path| names(pattern, path)),
            _ => false,
        };
        let is_hidden = |line: &str| committed_folders().any(|path| names(line.trim(), path));
        for (name, unwanted) in
            [(ATTRIBUTES, &is_union as &dyn Fn(&str) -> bool), (IGNORE_FILE, &is_hidden)]
        {
            let removed = remove_lines(files, &format!("{up}{name}"), unwanted)?;
            if !removed.is_empty() {
                let path = files::slashed(&from_root.join(name));
                edits.push(Edit { path, removed, added: Vec::new() });
            }
        }
    }
    Ok(edits)
}

/// A note for each folder that some rule of the team's own keeps out of Git.
fn still_ignored(workspace: &Workspace) -> Result<Vec<String>> {
    const SAMPLE: &str = "new.md";
    let samples: Vec<String> =
        committed_folders().map(|folder| format!("{folder}/{SAMPLE}")).collect();
    let ignored = git_setup::ignored(workspace, &samples)?;
    let note = |sample: &String| {
        let sample = workspace.store.label(sample);
        let folder = sample.trim_end_matches(SAMPLE);
        format!("Git still ignores {folder}; `git check-ignore -v {sample}` shows the rule")
    };
    Ok(samples.iter().filter(|sample| ignored.contains(*sample)).map(note).collect())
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
