//! A member who is about to join: a name, a role, a charter and the work to route there.

use serde::{Deserialize, Serialize};

use super::{RoleKind, markdown, roster};
use crate::{Error, Result, text};

const MAX_NAME_CHARS: usize = 40;
const MAX_ROLE_CHARS: usize = 80;

/// The built-ins' names, and names that Windows allows for no folder.
const RESERVED: &str =
    "squad scribe ralph copilot con prn aux nul com1 com2 com3 com4 lpt1 lpt2 lpt3";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recruit {
    /// Where it is empty, the role gives the name.
    #[serde(default)]
    pub name: String,
    /// Free text, or a built-in role such as `backend`.
    pub role: String,
    /// A whole charter, or the sections that follow its identity. By default, the role's built-in one.
    #[serde(default)]
    pub charter: String,
    /// Phrases that route a task to this member.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// Folders and files that this member owns.
    #[serde(default)]
    pub paths: Vec<String>,
}

impl Recruit {
    pub fn new(name: impl Into<String>, role: impl Into<String>) -> Self {
        Self { name: name.into(), role: role.into(), ..Self::default() }
    }

    /// Checks the recruit, and fills in what it leaves to its role.
    pub fn completed(mut self) -> Result<Self> {
        let built_in = built_in(RoleKind::of(&self.role));
        if let Some((charter, _)) = built_in.filter(|_| RoleKind::named(&self.role).is_some()) {
            let (name, role) = roster::identity(charter);
            self.role = role.unwrap_or(self.role);
            self.name =
                Some(self.name).filter(|name| !name.is_empty()).or(name).unwrap_or_default();
        }
        self.role = checked_role(&self.role)?;
        self.name = checked_name(if self.name.is_empty() { &self.role } else { &self.name })?;
        self.paths.iter().try_for_each(|path| check_path(path))?;
        self.keywords = self.keywords.iter().map(|phrase| phrase.trim().to_owned()).collect();
        self.keywords.retain(|phrase| !phrase.is_empty());
        if let Some((charter, keywords)) = built_in.filter(|_| self.charter.trim().is_empty()) {
            self.charter = self.personalised(charter);
            if self.keywords.is_empty() {
                self.keywords = keywords.split(", ").map(String::from).collect();
            }
        }
        if !self.charter.starts_with("# ") && !self.charter.starts_with("---") {
            let Self { name, role, charter, .. } = &self;
            let identity = format!(
                "# {name} — {role}\n\n## Identity\n\n- **Name:** {name}\n- **Role:** {role}"
            );
            self.charter = format!("{identity}\n\n{}", charter.trim()).trim_end().to_owned() + "\n";
        }
        Ok(self)
    }

    /// A built-in charter under this recruit's name and title.
    fn personalised(&self, charter: &str) -> String {
        let Self { name, role, .. } = self;
        let line = |line: &str| match line.split_once(":** ") {
            Some((key @ "- **Name", _)) => format!("{key}:** {name}\n"),
            Some((key @ "- **Role", _)) => format!("{key}:** {role}\n"),
            _ => format!("{line}\n"),
        };
        format!("# {name} — {role}\n{}", charter.lines().skip(1).map(line).collect::<String>())
    }

    pub fn folder_name(&self) -> String {
        text::slug(&self.name, 64)
    }

    /// The member's files, by path within the team's folder.
    pub(super) fn files(&self) -> [(String, String); 2] {
        let folder = format!("agents/{}", self.folder_name());
        let history = format!("# {} — History\n\n## Learnings\n", self.name);
        [
            (format!("{folder}/charter.md"), self.charter.clone()),
            (format!("{folder}/history.md"), history),
        ]
    }

    /// The member's row under [`WORK_HEADER`].
    pub(super) fn work_row(&self) -> String {
        markdown::row(&[&self.role, &self.name, &self.keywords.join(", ")])
    }

    /// The member's rows under [`PATHS_HEADER`].
    pub(super) fn path_rows(&self) -> impl Iterator<Item = String> {
        self.paths.iter().map(|path| markdown::row(&[&format!("`{path}`"), &self.name, "—"]))
    }
}

// These headings and columns are the ones that Squad's own triage reads.
pub(super) const MEMBERS_HEADER: &str =
    "## Members\n\n| Name | Role | Charter | Status |\n|---|---|---|---|\n";
pub(super) const WORK_HEADER: &str =
    "## Work Type → Agent\n\n| Work Type | Agent | Examples |\n|---|---|---|\n";
pub(super) const PATHS_HEADER: &str =
    "## Module Ownership\n\n| Module | Primary | Secondary |\n|---|---|---|\n";

fn checked_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.starts_with(['.', '_', '-']) || !is_plain(name, MAX_NAME_CHARS, |c| " -_.'".contains(c))
    {
        return Err(unfit("name", name, MAX_NAME_CHARS));
    }
    let folder = text::slug(name, 64);
    if folder.is_empty() || RESERVED.split(' ').any(|reserved| reserved == folder) {
        return Err(Error::new(format!("the name `{name}` is reserved")).hint("choose another"));
    }
    Ok(name.to_owned())
}

fn checked_role(role: &str) -> Result<String> {
    let role = role.trim();
    // Emoji lie above the control and layout characters.
    let is_mark = |c: char| " -–—_.'/&+#(),:".contains(c) || c > '\u{206f}';
    match is_plain(role, MAX_ROLE_CHARS, is_mark) {
        true => Ok(role.to_owned()),
        false => Err(unfit("role", role, MAX_ROLE_CHARS)),
    }
}

fn is_plain(value: &str, max: usize, is_mark: impl Fn(char) -> bool) -> bool {
    value.chars().all(|c| c.is_alphanumeric() || is_mark(c))
        && value.chars().count() <= max
        && value.contains(char::is_alphanumeric)
}

fn unfit(what: &str, value: &str, max: usize) -> Error {
    Error::new(format!("{:?} cannot be a member's {what}", text::clip(value, 100)))
        .hint(format!("use up to {max} letters, digits, spaces and hyphens"))
}

fn check_path(path: &str) -> Result<()> {
    let leaves = path.starts_with('/') || path.split('/').any(|part| part == "..");
    if !path.contains(char::is_alphanumeric)
        || leaves
        || path.contains(|c: char| c == '`' || c.is_control())
    {
        return Err(Error::new(format!("{:?} cannot be owned", text::clip(path, 100)))
            .hint("name a folder, a file or a glob within the project, such as src/billing/"));
    }
    Ok(())
}

/// A role's charter, and the phrases that route work to it.
fn built_in(kind: RoleKind) -> Option<(&'static str, &'static str)> {
    macro_rules! charter {
        ($name:literal) => {
            include_str!(concat!("../../charters/", $name, ".md"))
        };
    }
    Some(match kind {
        RoleKind::Lead => (charter!("lead"), "architecture, roadmap, design proposal, trade-offs"),
        RoleKind::Backend => {
            (charter!("backend"), "endpoint, API handler, background job, webhook")
        }
        RoleKind::Frontend => {
            (charter!("frontend"), "CSS, page layout, UI component, accessibility")
        }
        RoleKind::Fullstack => {
            (charter!("fullstack"), "implement, refactor, new feature, fix a bug")
        }
        RoleKind::Tester => {
            (charter!("tester"), "add tests, write tests, test coverage, flaky test")
        }
        RoleKind::Reviewer => {
            (charter!("reviewer"), "code review, review the change, review the pull request")
        }
        RoleKind::Docs => (charter!("docs"), "README, documentation, changelog, release notes"),
        RoleKind::Devops => (charter!("devops"), "CI workflow, Dockerfile, deployment, Terraform"),
        RoleKind::Security => {
            (charter!("security"), "vulnerability, threat model, XSS, security audit")
        }
        RoleKind::Data => (charter!("data"), "database schema, schema migration, slow query, ETL"),
        RoleKind::Other => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_role_reads_back_as_its_own_kind() {
        for kind in RoleKind::KNOWN {
            let recruit = Recruit::new("", kind.as_str()).completed().unwrap();
            assert_eq!(RoleKind::of(&recruit.role), kind);
            assert_eq!(recruit.charter, built_in(kind).unwrap().0);
        }
    }

    #[test]
    fn a_built_in_charter_takes_the_recruits_name_and_title() {
        let charter = Recruit::new("Wren", "QA Engineer").completed().unwrap().charter;
        assert_eq!(roster::identity(&charter), (Some("Wren".into()), Some("QA Engineer".into())));
        assert!(charter.contains("## How I Work"));
    }

    #[test]
    fn a_name_that_cannot_be_a_folder_or_a_cell_is_refused() {
        for name in ["../x", "a|b", "a\nb", "NUL", "Scribe", "_alumni", "…"] {
            assert!(Recruit::new(name, "tester").completed().is_err(), "{name}");
        }
    }

    #[test]
    fn a_path_that_routing_could_not_match_is_refused() {
        for path in ["/etc", "../x", "a`b", "."] {
            let recruit = Recruit { paths: vec![path.into()], ..Recruit::new("", "tester") };
            assert!(recruit.completed().is_err(), "{path}");
        }
    }
}
