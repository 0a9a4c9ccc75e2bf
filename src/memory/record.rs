//! Adds entries. Each is one new file in an inbox, so it takes no lock and never conflicts in Git.

use jiff::Timestamp;

use super::entry::lines::{self, Shape};
use super::entry::marks::Marks;
use super::entry::{self, Document, EntryId};
use super::load::Memory;
use super::place::{DECISIONS_INBOX, Place, Shelf};
use crate::store::{INBOX, Store};
use crate::team::Member;
use crate::{Error, MemberId, Result, secrets, text};

const LONGEST_TITLE: usize = 300;
const LONGEST_BODY: usize = 1 << 20;
const LONGEST_SLUG: usize = 40;

#[derive(Debug, Clone, Copy)]
pub struct Decision<'a> {
    pub by: &'a Member,
    pub title: &'a str,
    pub body: &'a str,
    /// Keeps it in every brief, and out of the archive.
    pub pin: bool,
    /// The id of the entry that it replaces, or the first digits of one.
    pub supersedes: Option<&'a str>,
}

pub fn decide(store: &Store, decision: &Decision<'_>) -> Result<EntryId> {
    let title = one_line(decision.title);
    if title.is_empty() || title.chars().count() > LONGEST_TITLE {
        return Err(Error::new(format!(
            "a decision's title takes 1 to {LONGEST_TITLE} characters"
        ))
        .hint("say what was decided in a few words, and put the rest in the body"));
    }
    let body = body_of(decision.body)?;
    let replaced = decision.supersedes.map(|typed| Ok(Memory::load(store)?.find(typed)?.id()));
    let id = EntryId::random();
    let marks = Marks {
        id: Some(id),
        pin: decision.pin.then_some(true),
        supersedes: replaced.into_iter().collect::<Result<_>>()?,
        ..Marks::default()
    };
    let (now, by) = (Timestamp::now(), one_line(&decision.by.name));
    let text = format!("### {now:.0}: {title}\n{}\n**By:** {by}\n{body}", marks.line(true));
    let topic = format!("{} {title}", decision.by.id);
    store.add(&file_name(DECISIONS_INBOX, now, &topic, id), &text)?;
    Ok(id)
}

pub fn learn(store: &Store, member: &Member, learning: &str) -> Result<EntryId> {
    let body = body_of(learning)?;
    if body.is_empty() {
        return Err(Error::new("the learning is empty"));
    }
    let (now, id) = (Timestamp::now(), EntryId::random());
    let marks = Marks { id: Some(id), ..Marks::default() };
    let text = format!("### {now:.0}\n{}\n{body}", marks.line(true));
    store.add(&file_name(&format!("{}/{INBOX}", member.folder()), now, &body, id), &text)?;
    Ok(id)
}

/// Files text that an agent added to the log at `path` as pending entries, so that its run only
/// adds files. Returns false if `path` is not `decisions.md` or a history.
pub fn rescue(entries: &Store, path: &str, appended: &str, by: Option<&MemberId>) -> Result<bool> {
    let Some(log) = Place::of(path).filter(|place| place.shelf == Shelf::Main) else {
        return Ok(false);
    };
    let inbox = match path.rsplit_once('/') {
        Some((folder, _)) => format!("{folder}/{INBOX}"),
        None => DECISIONS_INBOX.to_owned(),
    };
    // A heading such as `## Learnings` only led to the text under it.
    let parsed = Document::parse(log.clone(), appended.to_owned());
    let is_signpost = |block: &&entry::Block| {
        let mut lines = parsed.text_of(block).lines().map(lines::shape);
        parsed.entry(block).is_none()
            && lines.all(|shape| matches!(shape, Shape::Heading(_) | Shape::Blank))
    };
    let start =
        parsed.blocks().iter().take_while(is_signpost).last().map_or(0, |block| block.range().end);
    let text = appended[start..].trim_start_matches(['\r', '\n']).trim_end();
    if !text.is_empty() {
        let by = by.or(log.member.as_ref()).map_or("agent", MemberId::as_str);
        let name = file_name(&inbox, Timestamp::now(), &format!("{by} notes"), EntryId::random());
        entries.add(&name, &format!("{text}{}", entry::line_end(appended)))?;
    }
    Ok(true)
}

/// Sorts by time to the millisecond, and is valid on Windows.
fn file_name(inbox: &str, at: Timestamp, topic: &str, id: EntryId) -> String {
    let topic = secrets::redact(&topic[..topic.floor_char_boundary(1024)]);
    let slug = text::slug(&topic, LONGEST_SLUG);
    let dash = if slug.is_empty() { "" } else { "-" };
    format!("{inbox}/{}-{slug}{dash}{id:.6}.md", at.strftime("%Y-%m-%dT%H-%M-%S%.3fZ"))
}

fn one_line(text: &str) -> String {
    text::printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text under an entry's heading, in a form that cannot end the entry or spill into the next.
fn body_of(text: &str) -> Result<String> {
    if text.len() > LONGEST_BODY {
        return Err(Error::new("an entry's text is over the limit of 1 MiB")
            .hint("put the detail in a file of the project, and name that file in the entry"));
    }
    let clean = text::printable(text);
    let mut inert = String::with_capacity(clean.len());
    for line in clean.trim_end().trim_start_matches('\n').lines() {
        // Markers, ours and Git's, count only at the margin.
        let is_marker = matches!(lines::shape(line), Shape::Marker(_))
            || ["<<<<<<<", ">>>>>>>"].iter().any(|git| line.starts_with(git));
        inert.extend([if is_marker { " " } else { "" }, line, "\n"]);
    }
    if inert.is_empty() {
        return Ok(inert);
    }
    let mut body = entry::nest(&inert);
    let fences = body.lines().filter_map(lines::fence);
    let unclosed = fences.fold(None, |open: Option<&str>, (run, language)| match open {
        None => Some(run),
        Some(open) => Some(open).filter(|_| !(run.starts_with(open) && language.is_empty())),
    });
    if let Some(closing) = unclosed.map(|run| format!("{run}\n")) {
        body.push_str(&closing);
    }
    Ok(format!("\n{body}"))
}
