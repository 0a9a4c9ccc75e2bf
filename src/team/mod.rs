//! The roster, charters, skills, presets and packs.

mod alumni;
mod cast;
pub mod draft;
mod joining;
mod legibility;
pub mod markdown;
mod member;
pub mod packs;
pub mod preset;
mod recruit;
mod role;
mod roster;
pub mod scan;
mod scripts;
pub mod skills;
mod state;
mod swap;
pub mod transfer;

pub use alumni::{Retirement, alumnus, retire};
pub use joining::add_member;
pub use legibility::cautions;
pub use member::{Member, MemberKind};
pub use recruit::Recruit;
pub use role::RoleKind;
pub use state::{memory_elsewhere, require};
use swap::replace_folder;

use crate::store::Store;
use crate::store::transaction::Transaction;
use crate::{Error, Result, text};

pub const ROSTER: &str = "team.md";
pub const ROUTING: &str = "routing.md";

/// The team as `team.md` lists it.
#[derive(Debug, Clone)]
pub struct Team {
    /// In the roster's order, with people, built-ins and inactive members.
    pub members: Vec<Member>,
}

impl Team {
    /// A team that can take work: it exists, its memory is here, and it has an agent.
    pub fn load(store: &Store) -> Result<Self> {
        require(store)?;
        let team = Self::read(store)?;
        if team.agents().next().is_none() {
            return Err(Error::new(format!("{} lists no active agent", store.label(ROSTER)))
                .hint(roster::SHAPE)
                .hint("`squad init` casts a team, and `squad member add` adds one member"));
        }
        Ok(team)
    }

    /// Whoever is listed, which may be nobody.
    pub fn read(store: &Store) -> Result<Self> {
        let text = store.read(ROSTER)?.unwrap_or_default();
        Ok(Self { members: roster::members(store, &text)? })
    }

    /// Like [`Self::read`], with a transaction's changes.
    fn within(change: &Transaction) -> Result<Self> {
        let text = change.read(ROSTER)?.unwrap_or_default();
        Ok(Self { members: roster::members(change.store(), &text)? })
    }

    /// The members that can be given work.
    pub fn agents(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.takes_work())
    }

    pub fn with_role(&self, kind: RoleKind) -> impl Iterator<Item = &Member> {
        self.agents().filter(move |member| member.role_kind == kind)
    }

    /// The first agent of this kind, or the nearest thing to one.
    pub fn for_role(&self, kind: RoleKind) -> Option<&Member> {
        let kinds = std::iter::once(&kind).chain(kind.stand_ins());
        kinds.flat_map(|&kind| self.with_role(kind)).next()
    }

    /// Who plans, and takes what fits nobody else. Where none is named, the first agent does.
    pub fn lead(&self) -> Result<&Member> {
        // A plain "Lead" goes before the lead of one part, and before an architect.
        let leads = self.with_role(RoleKind::Lead);
        let lead = leads
            .min_by_key(|lead| !lead.role.to_lowercase().starts_with("lead"))
            .or_else(|| self.agents().next());
        lead.ok_or_else(|| Error::new("the team has no active agent").hint("run `squad init`"))
    }

    /// The member with this id or name, in any case and with or without accents.
    pub fn named(&self, name: &str) -> Option<&Member> {
        let name = name.trim().trim_start_matches('@').to_lowercase();
        let exact =
            |member: &&Member| member.id.as_str() == name || member.name.to_lowercase() == name;
        self.members.iter().find(exact).or_else(|| {
            let key = name_key(&name);
            self.members.iter().find(|member| !key.is_empty() && name_key(&member.name) == key)
        })
    }

    /// The member that a person means by an id, a name or, failing those, a role.
    pub fn member(&self, name: &str) -> Result<&Member> {
        let by_title =
            || self.agents().find(|member| member.role.eq_ignore_ascii_case(name.trim()));
        let by_kind = || match RoleKind::named(name)? {
            RoleKind::Lead => self.lead().ok(),
            kind => self.for_role(kind),
        };
        self.named(name).or_else(by_title).or_else(by_kind).ok_or_else(|| self.unknown(name))
    }

    /// Like [`Self::member`], for somebody who is to be given work.
    pub fn agent(&self, name: &str) -> Result<&Member> {
        let member = self.member(name)?;
        let reason = match member.kind {
            _ if member.takes_work() => return Ok(member),
            MemberKind::Agent => "is marked inactive in team.md",
            MemberKind::Human => "is a person",
            MemberKind::System => "is a built-in",
        };
        Err(Error::new(format!("{} {reason}, and takes no tasks", member.name))
            .hint(self.choices()))
    }

    fn unknown(&self, name: &str) -> Error {
        Error::new(format!("the team has no member `{}`", text::clip(name, 80)))
            .suggest(name, self.members.iter().map(|member| member.id.as_str()))
            .hint(self.choices())
    }

    fn choices(&self) -> String {
        let ids: Vec<&str> = self.agents().map(|member| member.id.as_str()).collect();
        format!("its agents are {}", text::clip(&ids.join(", "), 400))
    }
}

/// What two spellings of one name have in common: `Zoë`, `zoe`; `Obi Wan`, `obi-wan`.
fn name_key(name: &str) -> String {
    text::slug(&markdown::words(name), 100).replace('-', "")
}

#[cfg(test)]
impl Team {
    /// A team of `(name, role)` whose folder also holds `files`. It lasts as long as the guard.
    pub(crate) fn sample(
        members: &[(&str, &str)],
        files: &[(&str, &str)],
    ) -> (tempfile::TempDir, Store, Self) {
        let rows: String =
            members.iter().map(|(name, role)| format!("| {name} | {role} |\n")).collect();
        let roster = format!("## Members\n\n| Name | Role |\n|---|---|\n{rows}");
        let (folder, store) = Store::sample(&[&[(ROSTER, roster.as_str())], files].concat());
        let team = Self::load(&store).unwrap();
        (folder, store, team)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_goes_before_a_role_and_a_role_has_stand_ins() {
        let (_folder, _, team) =
            Team::sample(&[("Zoë", "Lead"), ("Data", "Core Dev"), ("Otto", "DBA")], &[]);
        for (typed, id) in [
            ("@ZOE", "zoe"),
            ("data", "data"),
            ("dba", "otto"),
            ("backend", "data"),
            ("reviewer", "zoe"),
        ] {
            assert_eq!(team.member(typed).unwrap().id.as_str(), id, "{typed}");
        }
        assert_eq!(team.member("oto").unwrap_err().hints()[0], "did you mean `otto`?");
    }

    #[test]
    fn a_built_in_takes_no_task() {
        let (_folder, _, team) = Team::sample(&[("Otto", "Dev"), ("Scribe", "Logger")], &[]);
        assert_eq!(
            team.agent("scribe").unwrap_err().to_string(),
            "Scribe is a built-in, and takes no tasks"
        );
    }
}
