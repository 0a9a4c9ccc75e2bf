//! The kinds of role that `squad` knows, and how a roster's free text maps to one.

use serde::Serialize;

use super::markdown::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RoleKind {
    Lead,
    Backend,
    Frontend,
    /// A developer who is not tied to one side.
    Fullstack,
    Tester,
    Reviewer,
    Docs,
    Devops,
    Security,
    Data,
    Other,
}

use RoleKind::*;

/// Words that name a speciality. The one that comes first in a role decides it.
const SPECIALITIES: &[(RoleKind, &str)] = &[
    (Fullstack, "fullstack"),
    (Backend, "backend api server services"),
    (Frontend, "frontend ui ux tui web webview react vue angular blazor css mobile ios android"),
    (Tester, "tester test tests testing qa quality validator e2e sdet"),
    (Reviewer, "reviewer review auditor checker"),
    (Docs, "docs doc documentation writer devrel blogger editor"),
    (
        Devops,
        "devops ci cd infra infrastructure iac sre ops deployment release cloud container platform",
    ),
    (Security, "security appsec secops"),
    (Data, "data database db dba ml analytics sql"),
];

/// Words that name a rank or a trade, and decide only where no speciality does.
const GENERAL: &[(RoleKind, &str)] =
    &[(Lead, "lead architect leader"), (Fullstack, "dev developer engineer coder programmer")];

impl RoleKind {
    /// Every kind that has a built-in charter.
    pub const KNOWN: [Self; 10] =
        [Lead, Backend, Frontend, Fullstack, Tester, Reviewer, Docs, Devops, Security, Data];

    /// The kind of a role as a roster words it: "QA & Testing Lead" is a tester, and
    /// "Lead / Network Architect" is the lead.
    pub fn of(role: &str) -> Self {
        let role = joined(role);
        let leads =
            ["lead", "tech lead", "team lead", "technical lead", "squad lead", "project lead"];
        if leads.iter().any(|lead| {
            role.strip_prefix(lead).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        }) {
            return Lead;
        }
        let find = |table| role.split(' ').find_map(|word| lookup(table, word));
        find(SPECIALITIES).or_else(|| find(GENERAL)).unwrap_or(Other)
    }

    /// The kind that a person means by a word in place of a member's name, such as `qa`.
    pub fn named(word: &str) -> Option<Self> {
        match joined(word).as_str() {
            "dev" | "developer" => Some(Fullstack),
            "qa" => Some(Tester),
            word => Self::KNOWN.into_iter().find(|kind| kind.as_str() == word),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Lead => "lead",
            Backend => "backend",
            Frontend => "frontend",
            Fullstack => "fullstack",
            Tester => "tester",
            Reviewer => "reviewer",
            Docs => "docs",
            Devops => "devops",
            Security => "security",
            Data => "data",
            Other => "other",
        }
    }

    /// Who does this kind's work on a team that lacks it, best first.
    pub fn stand_ins(self) -> &'static [Self] {
        match self {
            Backend | Frontend => &[Fullstack],
            Fullstack => &[Backend, Frontend],
            Reviewer => &[Lead],
            _ => &[],
        }
    }

    pub fn emoji(self) -> &'static str {
        match self {
            Lead => "🧭",
            Backend => "🔧",
            Frontend => "🎨",
            Fullstack => "💻",
            Tester => "🧪",
            Reviewer => "🔍",
            Docs => "📝",
            Devops => "🚀",
            Security => "🔒",
            Data => "📊",
            Other => "🤖",
        }
    }
}

fn joined(role: &str) -> String {
    words(role)
        .replace("front end", "frontend")
        .replace("back end", "backend")
        .replace("full stack", "fullstack")
}

fn lookup(table: &[(RoleKind, &str)], word: &str) -> Option<RoleKind> {
    table.iter().find(|(_, names)| names.split(' ').any(|name| name == word)).map(|&(kind, _)| kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_speciality_outranks_the_rank() {
        for (role, kind) in [
            ("🏗️ Tech Lead", Lead),
            ("Lead / Data Architect", Lead),
            ("QA & Testing Lead", Tester),
            ("Security Reviewer", Security),
            ("Front-End Dev", Frontend),
            ("Build Engineer", Fullstack),
            ("Product Manager", Other),
        ] {
            assert_eq!(RoleKind::of(role), kind, "{role}");
        }
    }
}
