//! What a member is told before a task, within a budget.
//!
//! What does not depend on the task comes first, so that a provider's prompt cache can hold it.

use serde::Serialize;

use super::document::{self, Document, Kind};
use super::pins::{self, PINS_SHARE};
use super::score::{self, Scan};
use super::selection::{Quote, Selection};
use crate::memory::{Memory, Scope};
use crate::rank::Query;
use crate::rank::tokens::{estimate, truncate};
use crate::store::Store;
use crate::team::{Member, Team, skills};
use crate::{Error, Result, secrets, text};

// Shares of the budget, in per cent. What one part does not use goes to the decisions.
const CHARTER_SHARE: usize = 50;
const CORE_CONTEXT_SHARE: usize = 12;
const SKILL_LIST_SHARE: usize = 4;
const SKILLS_SHARE: usize = 6;
const LEARNINGS_SHARE: usize = 12;
/// These get this much however well the decisions match.
const LEARNINGS_FLOOR: usize = 3;
const PINS_FLOOR: usize = 15;

/// No ordinary text has more bytes to a token, so text that is longer need not be counted.
const MOST_BYTES_A_TOKEN: usize = 12;
/// How much is cut into passages and ranked.
const POOL_BYTES_A_TOKEN: usize = 44;
/// Set aside for the headings of the ranked sections and the note on what is left out.
const FRAME_TOKENS: usize = 130;
const LONGEST_DESCRIPTION: usize = 160;

const PINNED: &str = "Pinned rules";
const CORE_CONTEXT: &str = "Your core context";
const SKILL_LIST: &str = "Skills";
const DECISIONS: &str = "Team decisions, newest first";
const LEARNINGS: &str = "What you have learned";
const SKILLS: &str = "From the skills";

pub struct BriefRequest<'a> {
    pub member: &'a Member,
    /// Given in full at the end, and counted in the budget.
    pub task: &'a str,
    /// What to choose memory by besides the task, such as a diff. It is not shown.
    pub rank_by: Option<&'a str>,
    /// In o200k tokens.
    pub budget: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Brief {
    pub text: String,
    /// An estimate, a few per cent over the true count.
    pub tokens: usize,
    pub budget: usize,
    pub sections: Vec<Section>,
    pub quotes: Vec<Quote>,
    /// How many decisions, learnings and skills it says nothing of.
    pub left_out: usize,
    /// Whether the pinned rules outgrew their share, and were ranked.
    pub pins_ranked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Section {
    pub title: &'static str,
    pub tokens: usize,
}

/// Fails if the task leaves no room in the budget: a task is never cut.
pub fn brief(store: &Store, team: &Team, request: &BriefRequest) -> Result<Brief> {
    let BriefRequest { member, task, budget, .. } = *request;
    let mut draft = Draft::new(store, budget);
    draft.add("Your role", &introduction(team, member));
    let task = clean(task);
    let task_tokens = estimate(&section("Task", &task));
    if task_tokens + FRAME_TOKENS > draft.room {
        return Err(Error::new(format!("a task of about {task_tokens} tokens does not fit in a brief of {budget}"))
            .hint("put the detail in a file and name the file in the task, or raise the setting `briefTokens`"));
    }
    draft.room -= task_tokens;
    // A task of ordinary size leaves the shares alone, and with them the cached part.
    draft.base = budget.min(draft.room.saturating_add(draft.room / 4));

    let charter = clean(&member.charter(store)?);
    let (memory, skills) =
        rayon::join(|| Memory::load_in(store, Scope::Member(&member.id)), || skills::list(store));
    let (memory, skills) = (memory?, skills?);
    let core: Vec<_> = document::of_core_contexts(&memory).collect();
    let mut documents = document::of_memory(&memory, |document| !document.superseded);
    documents.extend(skills.iter().map(Document::of_skill));

    if !draft.add_everything(&charter, &core, &documents) {
        let shortened = truncate(&charter, draft.share(CHARTER_SHARE));
        let rest = format!("\n\n(The rest is in {}/charter.md.)", store.label(&member.folder()));
        draft.add(
            "Your charter",
            &if shortened == charter { charter.clone() } else { shortened.to_owned() + &rest },
        );
        let about = format!("{task}\n{}", request.rank_by.unwrap_or_default());
        draft.add_best(&core, documents, &about, Some(member));
    }
    draft.add("Task", &task);
    Ok(draft.finish())
}

/// The pinned decisions and those that bear on `about`, with their ids, for a step that has no
/// member. It is empty where there is no team.
pub fn rules_for(store: &Store, about: &str, budget: usize) -> Result<String> {
    let mut draft = Draft::new(store, budget);
    if store.has_team() && budget > FRAME_TOKENS {
        let memory = Memory::load_in(store, Scope::Decisions)?;
        let documents = document::of_memory(&memory, |document| !document.superseded);
        if !draft.add_everything("", &[], &documents) {
            draft.add_best(&[], documents, about, None);
        }
    }
    Ok(draft.finish().text)
}

fn introduction(team: &Team, member: &Member) -> String {
    let others =
        team.agents().filter(|other| other.id != member.id).map(|other| other.name.as_str());
    let others = others.collect::<Vec<_>>().join(", ");
    let with =
        if others.is_empty() { others } else { format!(" with {}", text::clip(&others, 200)) };
    let (name, role) = (text::headline(&member.name, 60), text::headline(&member.role, 80));
    let who = if name.eq_ignore_ascii_case(&role) { name } else { format!("{name} ({role})") };
    format!(
        "You are {who}, on a team{with}. Obey the pinned rules and decisions below; of two that \
         disagree, the newer holds. They replace reading the team's files. Record a decision that others \
         must follow with `squad decide`, and a lesson for yourself with `squad learn`, or with the tools \
         of those names."
    )
}

fn clean(text: &str) -> String {
    secrets::redact(&text::printable(text)).into_owned()
}

fn section(title: &str, body: &str) -> String {
    format!("# {title}\n\n{}\n\n", body.trim())
}

#[derive(Clone)]
struct Draft<'a> {
    store: &'a Store,
    brief: Brief,
    /// The tokens that are left, and the number that shares are taken of.
    room: usize,
    base: usize,
}

impl<'a> Draft<'a> {
    fn new(store: &'a Store, budget: usize) -> Self {
        Self { store, brief: Brief { budget, ..Brief::default() }, room: budget, base: budget }
    }

    fn share(&self, percent: usize) -> usize {
        (self.base / 100 * percent).min(self.room.saturating_sub(FRAME_TOKENS))
    }

    /// Adds a section unless it is empty. Returns whether there was room for it.
    fn add(&mut self, title: &'static str, body: &str) -> bool {
        if body.trim().is_empty() {
            return true;
        }
        let text = section(title, &clean(body));
        let tokens = estimate(&text);
        self.brief.text += &text;
        self.brief.sections.push(Section { title, tokens });
        let fitted = tokens <= self.room;
        self.room = self.room.saturating_sub(tokens);
        fitted
    }

    fn cite<'d>(&mut self, documents: impl IntoIterator<Item = &'d Document<'d>>, why: &str) {
        let quote = |document: &Document| Quote {
            source: document.cite(self.store),
            score: None,
            why: why.into(),
        };
        let quotes: Vec<_> = documents.into_iter().map(quote).collect();
        self.brief.quotes.extend(quotes);
    }

    /// Adds all of it word for word, or else nothing.
    fn add_everything(&mut self, charter: &str, core: &[Document], documents: &[Document]) -> bool {
        let bytes = charter.len()
            + core.iter().chain(documents).map(|document| document.text.len()).sum::<usize>();
        if bytes / MOST_BYTES_A_TOKEN > self.room {
            return false;
        }
        let in_full = |wanted: &dyn Fn(&Document) -> bool| {
            let mut seen = rustc_hash::FxHashSet::default();
            let texts = documents.iter().filter(|document| wanted(document)).map(Document::in_full);
            texts.filter(|text| seen.insert(text.clone())).collect::<String>()
        };
        let of_kind = |kind| in_full(&|document| document.kind == kind && !document.pinned);
        let mut whole = self.clone();
        let fits = whole.add("Your charter", charter)
            && whole.add(PINNED, &in_full(&|document| document.pinned))
            && whole.add(CORE_CONTEXT, &core_context(core))
            && whole.add(SKILL_LIST, &documents.iter().filter_map(skill_line).collect::<String>())
            && whole.add(SKILLS, &of_kind(Kind::Skill))
            && whole.add(DECISIONS, &of_kind(Kind::Decision))
            && whole.add(LEARNINGS, &of_kind(Kind::Learning));
        if fits {
            whole.cite(documents, "everything fits");
            *self = whole;
        }
        fits
    }

    /// Adds what is always given, then as many of the best passages as there is room for.
    fn add_best<'d>(
        &mut self,
        core: &[Document<'d>],
        mut documents: Vec<Document<'d>>,
        about: &str,
        member: Option<&Member>,
    ) {
        let pins_share = self.share(PINS_SHARE);
        let pins = pins::render(documents.iter().filter(|document| document.pinned));
        self.brief.pins_ranked = estimate(&pins) > pins_share;
        if !self.brief.pins_ranked {
            self.add(PINNED, &pins);
            self.cite(documents.iter().filter(|document| document.pinned), "pinned");
            documents.retain(|document| !document.pinned);
        }

        let whole_core = core_context(core);
        let given = truncate(&whole_core, self.share(CORE_CONTEXT_SHARE));
        self.add(CORE_CONTEXT, given);
        if given.len() < whole_core.len() {
            documents.extend(core);
        }
        let pool = self.base.saturating_mul(POOL_BYTES_A_TOKEN);
        let (candidates, _) = rayon::join(
            || score::candidates(&documents, about, member, pool),
            || self.add(SKILL_LIST, &skill_list(&documents, about, self.share(SKILL_LIST_SHARE))),
        );
        let mut selection = Selection::new(candidates, self.room.saturating_sub(FRAME_TOKENS));
        selection.skip(given);
        let group = |document: &Document| {
            Some(if document.pinned { 0 } else { 1 + document.kind as usize })
        };
        selection.fill(&[self.share(PINS_FLOOR), 0, self.share(LEARNINGS_FLOOR), 0], group);
        selection.fill(
            &[pins_share, usize::MAX, self.share(LEARNINGS_SHARE), self.share(SKILLS_SHARE)],
            group,
        );
        selection.fill(&[pins_share, usize::MAX, usize::MAX, usize::MAX], group);

        let store = self.store;
        let (quotes, ()) = rayon::join(|| selection.quotes(store), || self.add_taken(&selection));
        self.brief.left_out = documents.len() - quotes.len();
        self.add("Left out", &left_out(&documents, &quotes, self.brief.pins_ranked));
        self.brief.quotes.extend(quotes);
    }

    fn add_taken(&mut self, selection: &Selection) {
        self.add(PINNED, &selection.render(|document| document.pinned));
        for (title, kind) in
            [(DECISIONS, Kind::Decision), (LEARNINGS, Kind::Learning), (SKILLS, Kind::Skill)]
        {
            self.add(
                title,
                &selection.render(|document| document.kind == kind && !document.pinned),
            );
        }
    }

    fn finish(mut self) -> Brief {
        self.brief.text.pop();
        self.brief.tokens = self.brief.sections.iter().map(|section| section.tokens).sum();
        self.brief
    }
}

fn core_context(core: &[Document]) -> String {
    let part = |document: &Document| match document.title().to_lowercase().contains("core context")
    {
        true => document.body().to_owned(),
        false => document.in_full(),
    };
    clean(&core.iter().map(part).collect::<String>())
}

fn skill_line(document: &Document) -> Option<String> {
    let skill = document.skill()?;
    Some(format!("- {}: {}\n", skill.path, text::clip(&skill.description, LONGEST_DESCRIPTION)))
}

/// Every skill, or as many of the most relevant as fit in `tokens`.
fn skill_list(documents: &[Document], about: &str, tokens: usize) -> String {
    let skills: Vec<_> =
        documents.iter().copied().filter(|document| document.kind == Kind::Skill).collect();
    let all: String = skills.iter().filter_map(skill_line).collect();
    if truncate(&all, tokens) == all {
        return all;
    }
    let best: String = Scan::new(&skills, &Query::new(about))
        .ranking()
        .iter()
        .filter_map(|&(at, _)| skill_line(&skills[at]))
        .collect();
    truncate(&best, tokens).to_owned()
}

fn left_out(documents: &[Document], quotes: &[Quote], pins_ranked: bool) -> String {
    let missing = |kind: Kind| {
        documents.iter().filter(|document| document.kind == kind).count()
            - quotes.iter().filter(|quote| quote.source.kind == kind).count()
    };
    let pins = match pins_ranked {
        true => format!(
            " The pinned rules exceed {PINS_SHARE}% of a brief, so only the nearest are here."
        ),
        false => String::new(),
    };
    format!(
        "Entries above are excerpts, and {}, {} and {} are left out.{pins} `squad search WORDS` or the \
         search tool finds them, and searching for an id gives that whole entry.",
        text::count(missing(Kind::Decision), "decision"),
        text::count(missing(Kind::Learning), "learning"),
        text::count(missing(Kind::Skill), "skill"),
    )
}
