//! Which files hold entries, whose they are, and how far along they are.

use serde::Serialize;

use crate::store::{INBOX, Store};
use crate::{MemberId, Result, RunId};

pub const DECISIONS: &str = "decisions.md";
pub const DECISIONS_INBOX: &str = "decisions/inbox";
pub const LOG_FOLDERS: [&str; 2] = ["log", "orchestration-log"];
const ALUMNI: &str = "_alumni";

/// In the order that entries move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shelf {
    /// In an inbox, for the Scribe.
    Pending,
    /// `decisions.md` or a `history.md`: the files that have a budget.
    Main,
    /// Another current file, such as the second log `decisions/decisions.md`.
    Side,
    Archive,
}

/// Places order by shelf, then by path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub shelf: Shelf,
    /// Relative to the team's folder.
    pub path: String,
    /// Whose history it belongs to. Decisions belong to nobody.
    pub member: Option<MemberId>,
    /// Whether that member is among the alumni.
    pub retired: bool,
}

impl Place {
    /// `None` for a file that holds no entries.
    pub fn of(path: &str) -> Option<Self> {
        let lower = path.to_lowercase();
        let parts: Vec<&str> = lower.strip_suffix(".md")?.split('/').collect();
        let (member, retired, within) = match parts[..] {
            [.., "readme"] => return None,
            ["agents", ALUMNI, name, _, ..] => (Some(name), true, &parts[3..]),
            ["agents", name, _, ..] if !name.starts_with('_') => (Some(name), false, &parts[2..]),
            _ => (None, false, &parts[..]),
        };
        let is_archived = within.iter().any(|part| part.contains("archiv"));
        let shelf = match (member, within) {
            (Some(_), ["history"]) | (None, ["decisions"]) => Shelf::Main,
            (Some(_), [INBOX, _]) | (None, ["decisions", INBOX, _]) => Shelf::Pending,
            (Some(_), [first, ..]) if is_archived || first.starts_with("history") => Shelf::Archive,
            (None, [first, ..]) if first.starts_with("decisions") => {
                if is_archived || within.contains(&INBOX) { Shelf::Archive } else { Shelf::Side }
            }
            (None, ["archive", name]) if name.contains("decisions") => Shelf::Archive,
            _ => return None,
        };
        let member = member.map(str::parse).transpose().ok()?;
        Some(Self { path: path.to_owned(), shelf, member, retired })
    }

    /// The log that a pending entry is folded into.
    pub fn main(&self) -> Self {
        self.beside(Shelf::Main, DECISIONS, "history.md")
    }

    /// The archive that nap adds to.
    pub fn archive(&self) -> Self {
        self.beside(Shelf::Archive, "decisions-archive.md", "history-archive.md")
    }

    fn beside(&self, shelf: Shelf, of_decisions: &str, of_history: &str) -> Self {
        let path = match self.member {
            None => of_decisions.to_owned(),
            Some(_) => {
                let folder = self.path.split_inclusive('/').take(2 + usize::from(self.retired));
                folder.chain([of_history]).collect()
            }
        };
        Self { path, shelf, ..self.clone() }
    }

    /// Whether both are decisions, or both are of one member's history.
    pub fn shares_log_with(&self, other: &Self) -> bool {
        self.member == other.member && self.retired == other.retired
    }

    /// The run that a pending file came from. The engine puts the run's id in its name: a day, a
    /// time, and a tail that begins with the milliseconds.
    pub fn run(&self) -> Option<RunId> {
        let name = Some(self.file_name()).filter(|_| self.shelf == Shelf::Pending)?;
        let words: Vec<&str> = name.split(['-', '.']).collect();
        let fits = |word: &str, length, digits| {
            word.len() == length && word.bytes().take(digits).all(|byte| byte.is_ascii_digit())
        };
        let is_id = |id: &&[&str]| fits(id[0], 8, 8) && fits(id[1], 6, 6) && fits(id[2], 6, 3);
        words.windows(3).rfind(is_id)?.join("-").parse().ok()
    }

    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

/// Which memory to read.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    All,
    Decisions,
    /// One member's history alone.
    History(&'a MemberId),
    /// The decisions and one member's history.
    Member(&'a MemberId),
}

impl Scope<'_> {
    /// The path of every file that might hold entries. [`Place::of`] tells which do.
    pub(super) fn files(self, store: &Store) -> Result<Vec<String>> {
        let mut items = Vec::new();
        for top in store.list("")? {
            let name = top.name().to_lowercase();
            if name == "agents" && !matches!(self, Self::Decisions) {
                let folders = store.list(&top.path)?.into_iter().filter(|item| item.is_dir);
                items.extend(folders.filter(|folder| match self {
                    Self::History(id) | Self::Member(id) => {
                        folder.name().to_lowercase() == id.as_str()
                    }
                    Self::All | Self::Decisions => true,
                }));
            } else if (name.starts_with("decisions") || name == "archive")
                && !matches!(self, Self::History(_))
            {
                items.push(top);
            }
        }
        // A step's own inboxes are in its worktree, so no listing above them shows them.
        let mut inboxes = Vec::new();
        if store.is_snapshot() {
            let members = items.iter().filter(|item| item.path.starts_with("agents/"));
            inboxes.extend(members.map(|folder| format!("{}/{INBOX}", folder.path)));
            inboxes.extend((!matches!(self, Self::History(_))).then(|| DECISIONS_INBOX.to_owned()));
        }
        let (folders, files): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.is_dir);
        let mut paths: Vec<String> = files.into_iter().map(|item| item.path).collect();
        for folder in folders.into_iter().map(|item| item.path).chain(inboxes) {
            paths.extend(store.walk(&folder)?.into_iter().map(|item| item.path));
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub(super) fn places(self, store: &Store) -> Result<Vec<Place>> {
        Ok(self.files(store)?.iter().filter_map(|path| Place::of(path)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_finds_its_shelf() {
        for (path, shelf) in [
            ("Decisions.md", Some(Shelf::Main)),
            ("decisions/decisions.md", Some(Shelf::Side)),
            ("decisions/inbox/otto-archiving.md", Some(Shelf::Pending)),
            ("decisions/inbox/archive/old.md", Some(Shelf::Archive)),
            ("decisions/archive/2026-Q1.md", Some(Shelf::Archive)),
            ("archive/2026-03-04-decisions.md", Some(Shelf::Archive)),
            ("agents/Otto/history.md", Some(Shelf::Main)),
            ("agents/otto/history-2026-03.md", Some(Shelf::Archive)),
            ("agents/archivist/charter.md", None),
            ("decisions/inbox/b.bak", None),
            ("decisions/inbox/README.md", None),
            ("history.md", None),
        ] {
            assert_eq!(Place::of(path).map(|place| place.shelf), shelf, "{path}");
        }
    }

    #[test]
    fn a_pending_file_is_named_after_its_run_and_not_just_any_time() {
        let run = RunId::new(jiff::Timestamp::now());
        let run_of = |name: &str| Place::of(&format!("decisions/inbox/{name}.md")).unwrap().run();
        assert_eq!(run_of(&format!("otto-tabs-{run}-build-api")), Some(run));
        assert_eq!(run_of("20260304-091500-marlin"), None);
    }

    #[test]
    fn an_inbox_knows_its_log_and_archive() {
        let place = Place::of("agents/_alumni/Otto/inbox/a.md").unwrap();
        assert_eq!(place.main().path, "agents/_alumni/Otto/history.md");
        assert_eq!(place.archive().path, "agents/_alumni/Otto/history-archive.md");
    }
}
