//! The files that bring the team into an agent's own chat: a coordinator, a pointer for each
//! member, slash commands and the entry that starts our MCP server.
//!
//! Every change is worked out before the first is made, so a broken settings file changes nothing.

mod pages;
mod settings;
mod stamp;

use std::path::PathBuf;

use serde::Serialize;
use walkdir::WalkDir;

pub use self::pages::COORDINATOR;
use self::settings::Edit;
use self::stamp::Author;
use crate::store::Store;
use crate::team::Team;
use crate::{Result, ResultExt, files, text};

/// An agent whose chat can host the team.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Copilot,
    Claude,
    Codex,
    Opencode,
    Gemini,
}

impl Host {
    pub const ALL: [Self; 5] =
        [Self::Copilot, Self::Claude, Self::Codex, Self::Opencode, Self::Gemini];

    fn how_to_start(self, coordinator: &str) -> String {
        match self {
            Self::Copilot => format!("run `copilot --agent {coordinator}`, and trust the folder"),
            Self::Claude => format!("run `claude --agent {coordinator}`"),
            Self::Codex => {
                format!("run `codex`, trust the folder, and begin a request with `${coordinator}`")
            }
            Self::Opencode => format!("run `opencode --agent {coordinator}`"),
            Self::Gemini => {
                format!("run `gemini`, trust the folder, and begin a request with `/{coordinator}`")
            }
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// Files and entries that the user wrote or edited, where ours would go.
    pub kept: Vec<String>,
    /// How to open the coordinator, for each host.
    pub start: Vec<String>,
}

/// Writes the hosts' files, or brings them up to date.
pub fn install(store: &Store, team: &Team, hosts: &[Host]) -> Result<Report> {
    let mut changes = Changes { store, files: Vec::new(), report: Report::default() };
    for &host in hosts {
        // Squad's own coordinator stays, for colleagues who use it.
        let usual = changes.read(&pages::coordinator(host, "squad").path)?;
        let taken = usual.is_some_and(|content| stamp::author(&content) == Author::Other);
        let name = if taken { "squad-coordinator" } else { "squad" };
        changes.report.start.push(host.how_to_start(name));

        let mut wanted = pages::members_and_commands(host, team);
        wanted.push(pages::coordinator(host, name));
        for page in &wanted {
            changes.page(&page.path, Some(stamp::stamped(&page.path, &page.body)))?;
        }
        for path in installed(store, host)? {
            if wanted.iter().all(|page| page.path != path) {
                changes.page(&path, None)?;
            }
        }
        settings::entries(host).iter().try_for_each(|entry| changes.entry(entry, true))?;
    }
    changes.apply()
}

/// Takes out what [`install`] wrote and nobody has edited.
pub fn remove(store: &Store, hosts: &[Host]) -> Result<Report> {
    let mut changes = Changes { store, files: Vec::new(), report: Report::default() };
    let mut still_needed = Vec::new();
    for other in Host::ALL.into_iter().filter(|other| !hosts.contains(other)) {
        if !installed(store, other)?.is_empty() {
            still_needed.extend(settings::entries(other).iter().map(|entry| entry.path));
        }
    }
    for &host in hosts {
        installed(store, host)?.iter().try_for_each(|path| changes.page(path, None))?;
        let entries = settings::entries(host);
        let mut unneeded = entries.iter().filter(|entry| !still_needed.contains(&entry.path));
        unneeded.try_for_each(|entry| changes.entry(entry, false))?;
    }
    changes.apply()
}

/// The files in a host's folders that carry our stamp.
fn installed(store: &Store, host: Host) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for folder in pages::folders(host) {
        let root = store.project_path(folder)?;
        for file in WalkDir::new(&root).max_depth(2).sort_by_file_name().into_iter().flatten() {
            let within = files::slashed(file.path().strip_prefix(&root).unwrap_or(file.path()));
            let candidate = file.file_type().is_file() && within.starts_with("squad");
            if candidate && stamp::author(&files::read(file.path())?) != Author::Other {
                found.push(format!("{folder}/{within}"));
            }
        }
    }
    Ok(found)
}

struct Changes<'a> {
    store: &'a Store,
    /// Each file's new content, or `None` to remove it.
    files: Vec<(String, Option<String>)>,
    report: Report,
}

impl Changes<'_> {
    /// A file as it will be after the changes so far.
    fn read(&self, path: &str) -> Result<Option<String>> {
        match self.files.iter().rfind(|(changed, _)| changed == path) {
            Some((_, content)) => Ok(content.clone()),
            None => files::read_optional(&self.store.project_path(path)?),
        }
    }

    fn page(&mut self, path: &str, content: Option<String>) -> Result<()> {
        match self.read(path)? {
            Some(old) if stamp::author(&old) != Author::Us => {
                self.report.kept.push(path.to_owned())
            }
            old if old.as_deref().map(text::unix_lines).as_deref() == content.as_deref() => {}
            _ => self.files.push((path.to_owned(), content)),
        }
        Ok(())
    }

    fn entry(&mut self, entry: &settings::Entry, present: bool) -> Result<()> {
        match entry.edit(&self.read(entry.path)?.unwrap_or_default(), present)? {
            Edit::Changed(text) => {
                self.files.push((entry.path.to_owned(), Some(text).filter(|text| !text.is_empty())))
            }
            Edit::Theirs => self.report.kept.push(format!("the squad entry in {}", entry.path)),
            Edit::Unneeded => {}
        }
        Ok(())
    }

    fn apply(mut self) -> Result<Report> {
        for (path, content) in self.files {
            let file: PathBuf = self.store.project_path(&path)?;
            if let Some(content) = content {
                files::write(&file, content)?;
                self.report.written.push(path);
                continue;
            }
            std::fs::remove_file(&file).on("remove", &file)?;
            // This stops at the first folder that holds anything else.
            let mut folders =
                file.ancestors().skip(1).take_while(|folder| *folder != self.store.project());
            folders.all(|folder| std::fs::remove_dir(folder).is_ok());
            self.report.removed.push(path);
        }
        Ok(self.report)
    }
}
