//! What an issue's labels say, in Squad's vocabulary.

use crate::github::Issue;
use crate::team::{Member, MemberKind, Team};
use crate::text;

/// Hands an issue to the team. Only people add it.
pub const INTAKE: &str = "squad";
pub const COPILOT: &str = "squad:copilot";

const BLOCKING: [&str; 6] =
    ["status:blocked", "status:on-hold", "status:wontfix", "blocked", "wontfix", "go:no"];
const PRIORITIES: [&str; 3] = ["priority:p0", "priority:p1", "priority:p2"];

/// Whose issue it is.
#[derive(Debug, Clone, Copy)]
pub enum Owner<'a> {
    Member(&'a Member),
    /// GitHub's coding agent, which need not be on the roster.
    Copilot,
}

impl<'a> Owner<'a> {
    /// Of several, one whom we do not run wins, so that nobody's work is done twice.
    pub fn of(issue: &Issue, team: &'a Team) -> Option<Self> {
        if issue.has_label(COPILOT) {
            return Some(Self::Copilot);
        }
        let named = issue.labels.iter().filter_map(|label| {
            let name = label.name.to_lowercase();
            let spelled = team.members.iter().find(|member| label.is(&member.label()));
            spelled.or_else(|| team.named(name.strip_prefix("squad:")?))
        });
        named
            .min_by_key(|member| (member.kind != MemberKind::Human, !member.takes_work()))
            .map(Self::Member)
    }

    pub fn agent(self) -> Option<&'a Member> {
        match self {
            Self::Member(member) if member.takes_work() => Some(member),
            Self::Member(_) | Self::Copilot => None,
        }
    }

    pub fn id(self) -> String {
        match self {
            Self::Member(member) => member.id.to_string(),
            Self::Copilot => "copilot".into(),
        }
    }
}

/// Why nobody should start on the issue, if there is a reason.
pub fn blocker(issue: &Issue, owner: Owner<'_>) -> Option<String> {
    if let Some(label) = BLOCKING.iter().find(|label| issue.has_label(label)) {
        return Some(format!("labelled {label}"));
    }
    match (owner, issue.open_blockers()) {
        (_, count @ 1..) => Some(format!("waits for {}", text::count(count, "issue"))),
        (Owner::Member(member), _) if member.kind != MemberKind::Human && !member.takes_work() => {
            Some(format!("{} takes no tasks", member.name))
        }
        _ => None,
    }
}

/// Lower comes first.
pub fn priority(issue: &Issue) -> usize {
    PRIORITIES.iter().position(|label| issue.has_label(label)).unwrap_or(PRIORITIES.len())
}
