//! The files that a step adds to the team's memory: which they are, and the names that they get.

use std::path::Path;

use super::session::Session;
use crate::store::INBOX;
use crate::{Result, ResultExt, StepId, files, memory};

/// Where an entry goes, within the team's folder.
#[derive(Debug, PartialEq)]
pub(super) struct Slot {
    folder: String,
    stem: String,
}

impl Slot {
    /// The place for a new file at `path` in the team's folder, if it is an entry. The Scribe reads
    /// no folder within an inbox, so Markdown in one moves up, unless that folder is an archive.
    pub fn of(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.split('/').collect();
        let depth = match parts[..] {
            ["decisions", INBOX, _, ..] => 2,
            ["agents", _, INBOX, _, ..] => 3,
            [folder, _, ..] if memory::LOG_FOLDERS.contains(&folder) => 1,
            _ => return None,
        };
        let (folder, within) = parts.split_at(depth);
        let (name, between) = within.split_last()?;
        let is_filed_away = between.iter().any(|part| part.to_lowercase().contains("archiv"));
        let moves_up = name.to_lowercase().ends_with(".md") && !is_filed_away;
        if within.iter().any(|part| part.starts_with('.')) || !(between.is_empty() || moves_up) {
            return None;
        }
        let stem = name.rsplit_once('.').map_or(*name, |(stem, _)| stem);
        Some(Self { folder: folder.join("/"), stem: [between, &[stem]].concat().join("-") })
    }

    /// The same place under a name that every system accepts and no other run or step can have.
    pub fn unique(self, session: &Session<'_>, step: &StepId) -> Self {
        let suffix = format!("-{}-{step}", session.run.id());
        let own = self.stem.trim_end_matches('+');
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let own = own.strip_suffix(&suffix).unwrap_or(own).chars().take(80).map(plain);
        Self { stem: own.chain(suffix.chars()).collect(), ..self }
    }

    /// Whether the file at `path` has this name, or one that [`Self::fill`] would give in its place.
    pub fn holds(&self, path: &str) -> bool {
        let name = path.strip_suffix(".md").map(|name| name.trim_end_matches('+'));
        name == Some(&format!("{}/{}", self.folder, self.stem))
    }

    /// Writes the entry in `team`, beside any that this step wrote when it was done before.
    pub fn fill(&self, team: &Path, text: &[u8]) -> Result<()> {
        let folder = files::join_within(team, &self.folder, team)?;
        let mut stem = self.stem.clone();
        while !files::create(&folder.join(format!("{stem}.md")), text)? {
            stem.push('+');
        }
        Ok(())
    }
}

/// Moves the entries at `paths` in a desk's `team` folder to the team's own folder, which is
/// `direct`. The run's copy gets them too, for its later steps.
pub(super) fn hand_over(
    session: &Session<'_>,
    team: &Path,
    paths: &[String],
    direct: &Path,
) -> Result<()> {
    for (path, slot) in paths.iter().filter_map(|path| Some((team.join(path), Slot::of(path)?))) {
        // A hook may have removed it.
        let Some(text) = files::read_bytes(&path)? else { continue };
        slot.fill(direct, &text)?;
        slot.fill(session.ws.store.dir(), &text)?;
        std::fs::remove_file(&path).on("remove", &path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_in_a_folder_within_an_inbox_moves_up_unless_it_is_archived() {
        let slot = Slot { folder: "decisions/inbox".into(), stem: "api-v2-paging".into() };
        assert_eq!(Slot::of("decisions/inbox/api/v2/paging.md"), Some(slot));
        for other in ["Archive/old.md", "api/chart.png", ".drafts/a.md", ".gitkeep"] {
            assert_eq!(Slot::of(&format!("decisions/inbox/{other}")), None, "{other}");
        }
    }
}
