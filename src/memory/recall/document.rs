//! Entries, skills and the text between entries, in the one shape that is ranked.

use std::cmp::Reverse;

use serde::Serialize;

use super::cues;
use super::passage::{self, Form, Passage, heading_of};
use crate::memory::entry::{self, Block, Date, Entry};
use crate::memory::{Memory, Place, Shelf};
use crate::store::Store;
use crate::team::Member;
use crate::team::skills::Skill;
use crate::{MemberId, text};

const LONGEST_TITLE: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Decision,
    Learning,
    Skill,
}

/// There can be a million of these, so it holds only what every ranking reads.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub kind: Kind,
    /// All of it, as the file has it.
    pub text: &'a str,
    pub has_heading: bool,
    pub pinned: bool,
    pub superseded: bool,
    /// Its own, or else that of the entry above it.
    date: Option<Date>,
    origin: Origin<'a>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Entry(Entry<'a>),
    /// A standing section, such as "Governance", and its line.
    Frame(&'a Place, usize),
    Skill(&'a Skill),
}

/// Where a hit or a quotation comes from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Citation {
    /// An entry's id. What has none goes by its place: `skill:NAME` or `PATH:LINE`.
    pub id: String,
    pub kind: Kind,
    pub title: String,
    /// From the project's folder.
    pub path: String,
    pub line: usize,
    /// Whose learning it is.
    pub member: Option<MemberId>,
    pub date: Option<Date>,
    pub pinned: bool,
    pub superseded: bool,
}

/// What is `wanted` in `memory`, newest first. Nap's indexes and the Core Contexts are left out.
pub fn of_memory(memory: &Memory, wanted: impl Fn(&Document) -> bool) -> Vec<Document<'_>> {
    let (mut documents, mut newest) = (Vec::new(), None);
    // Reversed, so that among entries of one date the pending come first and the archived last.
    for file in memory.documents().iter().rev() {
        let mut date = None;
        for block in file.blocks() {
            if let Some(entry) = file.entry(block) {
                date = entry.date().or(date);
                newest = newest.max(date);
                documents.extend(Some(Document::of_entry(entry, date)).filter(&wanted));
            } else if matches!(block.kind, entry::Kind::Frame) {
                documents.extend(Document::of_block(file, block).filter(&wanted));
            }
        }
    }
    // An undated entry that is still in use is taken to be as recent as any.
    for document in documents.iter_mut().filter(|document| document.shelf() <= Shelf::Main) {
        document.date = document.date.or(newest);
    }
    documents.reverse();
    // This sorts the keys alone, where `sort_by_key` would copy half of the documents.
    documents.sort_by_cached_key(|document| Reverse(document.date));
    documents
}

/// The undated parts of the Core Contexts in `memory`.
pub fn of_core_contexts(memory: &Memory) -> impl Iterator<Item = Document<'_>> {
    memory.documents().iter().flat_map(|file| {
        let core = file.blocks().iter().filter(|block| matches!(block.kind, entry::Kind::Core));
        core.filter_map(|block| Document::of_block(file, block))
    })
}

impl<'a> Document<'a> {
    fn of_entry(entry: Entry<'a>, date: Option<Date>) -> Self {
        Self {
            kind: kind_of(entry.place()),
            text: entry.text(),
            has_heading: entry.has_heading(),
            pinned: entry.is_pinned(),
            superseded: entry.is_superseded(),
            date,
            origin: Origin::Entry(entry),
        }
    }

    /// `None` for a heading with nothing under it.
    fn of_block(file: &'a entry::Document, block: &Block) -> Option<Self> {
        let text = file.text_of(block).trim_start();
        let document = Self {
            kind: kind_of(file.place()),
            text,
            has_heading: heading_of(first_line(text)).is_some(),
            pinned: false,
            superseded: false,
            date: None,
            origin: Origin::Frame(file.place(), block.line),
        };
        document.body().contains(char::is_alphanumeric).then_some(document)
    }

    pub fn of_skill(skill: &'a Skill) -> Self {
        Self {
            kind: Kind::Skill,
            text: &skill.body,
            has_heading: true,
            pinned: false,
            superseded: false,
            date: None,
            origin: Origin::Skill(skill),
        }
    }

    /// A note has no heading, and its title is then only its first words.
    pub fn title(&self) -> &'a str {
        match self.origin {
            Origin::Entry(entry) => entry.title(),
            Origin::Skill(skill) => &skill.description,
            Origin::Frame(..) => {
                let line = first_line(self.text);
                heading_of(line).map_or(line, |(_, title)| title)
            }
        }
    }

    /// Without its heading.
    pub fn body(&self) -> &'a str {
        match self.origin {
            Origin::Entry(entry) => entry.body(),
            Origin::Frame(..) if self.has_heading => {
                self.text.split_once('\n').map_or("", |(_, rest)| rest)
            }
            Origin::Frame(..) | Origin::Skill(_) => self.text,
        }
    }

    pub fn entry(&self) -> Option<Entry<'a>> {
        if let Origin::Entry(entry) = self.origin { Some(entry) } else { None }
    }

    pub fn skill(&self) -> Option<&'a Skill> {
        if let Origin::Skill(skill) = self.origin { Some(skill) } else { None }
    }

    fn place(&self) -> Option<&'a Place> {
        match self.origin {
            Origin::Entry(entry) => Some(entry.place()),
            Origin::Frame(place, _) => Some(place),
            Origin::Skill(_) => None,
        }
    }

    fn shelf(&self) -> Shelf {
        self.place().map_or(Shelf::Main, |place| place.shelf)
    }

    /// The log-odds that a task has to obey it, before anything is known of the task.
    ///
    /// Nap's own archive stands as high as the log that it came from, so that a nap changes no
    /// brief. Age tells the two apart.
    pub fn standing(&self) -> f32 {
        let is_stray = self.place().is_some_and(|place| {
            place.shelf > Shelf::Main && !place.path.eq_ignore_ascii_case(&place.archive().path)
        });
        match self.kind {
            _ if self.pinned => 1.0,
            Kind::Decision if is_stray => -1.2,
            Kind::Decision => 0.0,
            Kind::Learning => -1.8,
            Kind::Skill => -2.0,
        }
    }

    /// Whether it is a decision that `member` made.
    pub fn is_by(&self, member: &Member) -> bool {
        let decision = self.entry().filter(Entry::is_decision);
        decision.is_some_and(|entry| {
            entry.author().unwrap_or_else(|| entry.title()).contains(&member.name)
        })
    }

    /// At least one. It is empty where the title says it all, as the header quotes that.
    pub fn passages(&self) -> Vec<Passage<'a>> {
        let mut passages = passage::split(self.body());
        if passages.is_empty() {
            let text = if self.has_heading { "" } else { self.body().trim() };
            passages.push(Passage {
                text,
                form: Form::Prose,
                context: "",
                section: 0,
                aside: false,
            });
        }
        passages
    }

    /// The line that a quotation from it begins with. A member's own notes need none.
    pub fn header(&self) -> String {
        let mut title = text::headline(self.title(), LONGEST_TITLE);
        title.extend(cues::withdrawal(self.body()).map(|status| format!(" ({status})")));
        match self.origin {
            Origin::Entry(entry) if self.has_heading => format!("## {title} [{}]\n", entry.id()),
            Origin::Entry(entry) if entry.is_decision() => format!("## [{}]\n", entry.id()),
            Origin::Frame(..) if self.has_heading => format!("## {title}\n"),
            Origin::Skill(skill) => format!("## {}\n", skill.name),
            _ => "\n".to_owned(),
        }
    }

    /// All of it, under its header.
    pub fn in_full(&self) -> String {
        let body = text::unix_lines(self.body());
        let body = body.trim().trim_end_matches("\n---").trim_end();
        format!("{}{body}\n\n", self.header().trim_start())
    }

    pub fn cite(&self, store: &Store) -> Citation {
        let (id, path, line) = match self.origin {
            Origin::Entry(entry) => {
                (entry.id().to_string(), store.label(entry.path()), entry.line())
            }
            Origin::Frame(place, line) => {
                (format!("{}:{line}", place.path), store.label(&place.path), line)
            }
            Origin::Skill(skill) => (format!("skill:{}", skill.name), skill.path.clone(), 1),
        };
        Citation {
            id,
            kind: self.kind,
            title: text::headline(
                self.skill().map_or(self.title(), |skill| &skill.name),
                LONGEST_TITLE,
            ),
            path,
            line,
            member: self.place().and_then(|place| place.member.clone()),
            date: self.entry().and_then(|entry| entry.date()),
            pinned: self.pinned,
            superseded: self.superseded,
        }
    }
}

fn first_line(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(first, _)| first)
}

fn kind_of(place: &Place) -> Kind {
    if place.member.is_some() { Kind::Learning } else { Kind::Decision }
}
