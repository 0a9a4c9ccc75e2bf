//! The words of each kind of work, in any project. They route a task before a team has a history.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::rank::terms::{Term, terms};
use crate::team::markdown::words;
use crate::team::{Member, RoleKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Craft {
    Planning,
    Reviewing,
    Researching,
    Building,
    Backend,
    Frontend,
    Data,
    Operations,
    Testing,
    Security,
    Writing,
}

use Craft::*;

const VOCABULARY: [(Craft, &str); 11] = [
    (
        Planning,
        "architecture architect design scope plan proposal propose triage prioritize priority roadmap \
         milestone decompose decomposition breakdown decision decide tradeoff strategy spec specification \
         prd define evaluate assess analysis analyze recommend feasibility adr retrospective retro \
         ceremony facilitate backlog epic kickoff rfc",
    ),
    (Reviewing, "review approve approval reject verdict audit finding critique"),
    (
        Researching,
        "research investigate investigation survey compare feasibility analysis analyze explore evaluate \
         study requirement spike audit",
    ),
    (
        Building,
        "implement fix add build create refactor wire remove replace update rename extract migrate \
         integrate support bug feature ship port rewrite change crash",
    ),
    (
        Backend,
        "backend api endpoint server service database query sql migration schema handler controller \
         repository cache queue auth request response webhook worker domain model persistence storage \
         rest graphql middleware dto grpc orm transaction postgres mysql sqlite redis \
         oauth jwt cron pagination upload",
    ),
    (
        Frontend,
        "ui ux frontend page component css style layout button form modal dialog render view screen theme \
         responsive accessibility react vue svelte html tsx icon animation menu sidebar panel tab tooltip \
         dropdown click scroll color colour font display browser client widget navigation navbar \
         footer toggle checkbox spinner chart mobile dark keyboard hover tailwind angular",
    ),
    (
        Data,
        "data dataset database schema query index etl analytics metric warehouse sql embedding search \
         ranking model training vector ingest postgres mysql",
    ),
    (
        Operations,
        "ci cd workflow pipeline deploy deployment docker dockerfile container compose kubernetes helm \
         terraform bicep infrastructure infra release publish packaging runner provision \
         monitoring staging rollback dependabot nginx yml k8s ansible aws gcp bump",
    ),
    (
        Testing,
        "test qa coverage regression flaky e2e assert mock fixture suite verify verification validate \
         acceptance smoke scenario reproduce repro tdd unit playwright cypress jest vitest pytest xunit \
         selenium fuzz gate checklist case",
    ),
    (
        Security,
        "security secure vulnerability cve threat xss csrf injection secret credential harden exploit \
         owasp encryption permission authorization sanitize pentest audit",
    ),
    (
        Writing,
        "doc documentation document readme guide tutorial changelog blog manual howto walkthrough faq \
         wording typo prose article announcement screenshot quickstart docstring \
         instructions glossary",
    ),
];

static CRAFTS_OF: LazyLock<FxHashMap<Term, Vec<Craft>>> = LazyLock::new(|| {
    let mut crafts: FxHashMap<Term, Vec<Craft>> = FxHashMap::default();
    for (craft, vocabulary) in VOCABULARY {
        terms(vocabulary).into_iter().for_each(|term| crafts.entry(term).or_default().push(craft));
    }
    crafts
});

/// Whether `term` is a word of any of these crafts.
pub fn speaks_of(crafts: &[Craft], term: Term) -> bool {
    CRAFTS_OF.get(&term).is_some_and(|own| own.iter().any(|craft| crafts.contains(craft)))
}

pub fn of(member: &Member) -> &'static [Craft] {
    let studies = ["research", "analyst", "product", "manager", "strateg"];
    match member.role_kind {
        RoleKind::Lead => &[Planning, Reviewing],
        RoleKind::Reviewer => &[Reviewing],
        RoleKind::Tester => &[Testing],
        RoleKind::Docs => &[Writing],
        RoleKind::Security => &[Security],
        RoleKind::Backend => &[Building, Backend],
        RoleKind::Frontend => &[Building, Frontend],
        RoleKind::Data => &[Building, Data],
        RoleKind::Devops => &[Building, Operations],
        RoleKind::Fullstack if words(&member.role).replace(' ', "").contains("fullstack") => {
            &[Building, Backend, Frontend]
        }
        RoleKind::Other if studies.iter().any(|word| words(&member.role).contains(word)) => {
            &[Researching]
        }
        RoleKind::Fullstack | RoleKind::Other => &[Building],
    }
}
