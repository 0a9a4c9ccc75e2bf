//! The tools that Squad's own prompts call, with Squad's arguments.
//!
//! Its Scribe is a model that rewrites whole files, and is known to drop entries while it does. So
//! an entry that a write or a delete would lose goes to the archive, in the same transaction.

use std::collections::HashSet;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{Arguments, Call, given};
use crate::memory::entry::{Document, Piece, compose};
use crate::memory::{self, Decision, Place};
use crate::store::Store;
use crate::store::transaction::Transaction;
use crate::team::Team;
use crate::{Error, Result, text};

/// A key as a path in the team's folder.
fn path_of(key: &str) -> Result<String> {
    let key = key.trim().replace('\\', "/");
    let mut parts: Vec<&str> = key.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if key.starts_with('/') || parts.contains(&"..") {
        return Err(Error::new(format!("`{}` is not a key", text::headline(&key, 80)))
            .hint("give a path within .squad/"));
    }
    if parts.first() == Some(&".squad") {
        parts.remove(0);
    }
    Ok(parts.join("/"))
}

/// Memory and logs may be changed. The roster, charters and settings may not.
fn writable(store: &Store, key: &str) -> Result<String> {
    crate::team::require(store)?;
    let path = path_of(key)?;
    let allowed = match path.split('/').collect::<Vec<_>>()[..] {
        ["log" | "orchestration-log" | "sessions" | ".scratch" | "identity", _, ..] => true,
        _ => Place::of(&path).is_some(),
    };
    if allowed && !store.path(&path)?.is_dir() {
        return Ok(path);
    }
    Err(Error::new(format!("{} is not a file of the team's memory or logs", store.label(&path))))
}

/// Gives a file new content, or none, and archives the entries that it thereby loses.
fn replace(files: &mut Transaction, path: &str, content: Option<&str>) -> Result<()> {
    let before = files.read(path)?;
    match content {
        Some(content) => files.write(path, content)?,
        None => files.remove(path)?,
    }
    let Some((place, before)) = Place::of(path).zip(before) else { return Ok(()) };
    let load = |place: Place| {
        files.read(&place.path).map(|text| Document::parse(place, text.unwrap_or_default()))
    };
    let [after, main, archive] =
        [load(place.clone())?, load(place.main())?, load(place.archive())?];
    let remaining: HashSet<_> = [&after, &main, &archive]
        .into_iter()
        .flat_map(Document::entries)
        .map(|entry| entry.id())
        .collect();
    let before = Document::parse(place, before);
    let lost: Vec<Piece<'_>> = before
        .entries()
        .filter(|entry| !remaining.contains(&entry.id()))
        .map(Piece::from)
        .collect();
    if lost.is_empty() {
        return Ok(());
    }
    let grown = compose(archive.place(), Piece::all(&archive).chain(lost).collect());
    files.write_moved(archive.path(), grown.text())
}

/// A run only adds files, so text for a log of entries becomes a pending entry.
fn add_inside_run(call: &Call<'_>, path: &str, content: &str, appending: bool) -> Result<()> {
    let store = &call.workspace.store;
    let by = call.workspace.inside_run.as_ref().and_then(|run| run.member.as_ref());
    if appending && memory::rescue(store, path, content, by)? {
        return Ok(());
    }
    match store.read(path)? {
        None => store.add(path, content),
        Some(_) => Err(Error::new(format!("a run cannot change {}", store.label(path)))
            .hint("use `decide` or `learn`")),
    }
}

/// Record a decision.
#[derive(Deserialize, JsonSchema)]
pub struct Decide {
    author: String,
    summary: String,
    body: String,
    references: Option<Vec<String>>,
}

impl Arguments for Decide {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let team = Team::load(store)?;
        let mut body = self.body;
        if let Some(references) = self.references.filter(|references| !references.is_empty()) {
            body += &format!("\n**References:** {}", references.join(", "));
        }
        // Squad's coordinator and its user write decisions too, and are on no roster.
        let member = team.named(&self.author).map(|member| member.id.as_str());
        if member.is_none() {
            body += &format!("\n**On behalf of:** {}", text::headline(&self.author, 80));
        }
        let by = super::memory::author(call, &team, member)?;
        let decision =
            Decision { by, title: &self.summary, body: &body, pin: false, supersedes: None };
        Ok(format!("Recorded as {}.", memory::decide(store, &decision)?))
    }
}

/// Read a file. Keys are relative to .squad/.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    key: String,
}

impl Arguments for Read {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let (store, path) = (&call.workspace.store, path_of(&self.key)?);
        crate::team::require(store)?;
        store
            .read(&path)?
            .ok_or_else(|| Error::new(format!("{} does not exist", store.label(&path))))
    }
}

/// Replace a memory or log file.
#[derive(Deserialize, JsonSchema)]
pub struct Write {
    key: String,
    content: String,
}

impl Arguments for Write {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let path = writable(store, &self.key)?;
        match store.is_snapshot() {
            true => add_inside_run(call, &path, &self.content, false)?,
            false => store.transact(|files| replace(files, &path, Some(&self.content)))?,
        }
        Ok(format!("Wrote {path}."))
    }
}

/// Append to a memory or log file.
#[derive(Deserialize, JsonSchema)]
pub struct Append {
    key: String,
    content: String,
}

impl Arguments for Append {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        let path = writable(store, &self.key)?;
        match store.is_snapshot() {
            true => add_inside_run(call, &path, &self.content, true)?,
            false => store.transact(|files| {
                let text = files.read(&path)?.unwrap_or_default();
                // A heading that lands in the middle of a line starts no entry.
                let gap = if text.is_empty()
                    || text.ends_with('\n')
                    || self.content.starts_with(['\r', '\n'])
                {
                    ""
                } else {
                    "\n"
                };
                files.write(&path, &format!("{text}{gap}{}", self.content))
            })?,
        }
        Ok(format!("Appended to {path}."))
    }
}

/// Delete a memory or log file.
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    key: String,
}

impl Arguments for Delete {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let path = writable(&call.workspace.store, &self.key)?;
        call.workspace.store.transact(|files| replace(files, &path, None))?;
        Ok(format!("Deleted {path}."))
    }
}

/// List a folder of .squad/.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    dir: Option<String>,
}

impl Arguments for List {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        crate::team::require(&call.workspace.store)?;
        let items = call.workspace.store.list(&path_of(given(&self.dir).unwrap_or_default())?)?;
        let names: Vec<&str> = items.iter().map(|item| item.name()).collect();
        Ok(if names.is_empty() { "(empty)".into() } else { names.join("\n") })
    }
}

/// Check that the team's state can be reached.
#[derive(Deserialize, JsonSchema)]
pub struct Health {}

impl Arguments for Health {
    fn answer(self, call: &Call<'_>) -> Result<String> {
        let store = &call.workspace.store;
        crate::team::require(store)?;
        Ok(format!("The state is in local files, under {}.", store.dir().display()))
    }
}
