//! A heading with the lines around it, and whether that has the look of an entry's beginning.

use super::fields::Fields;
use super::lines::{Lines, Shape};
use super::marks::{Form, Marks};
use super::{Date, Facts, title};

/// The level of the headings that we write. What is deeper in a marked entry is always a part.
pub const OUR_LEVEL: u8 = 3;

/// The entry that a heading would continue.
#[derive(Clone, Copy)]
pub struct OpenEntry {
    pub level: u8,
    pub date: Option<Date>,
    pub is_marked: bool,
    /// The shallowest level of its parts, once one is no deeper than its own heading.
    pub flat_level: Option<u8>,
    /// Whether `---` has stood before one of its parts, and so no longer suggests a new entry.
    pub has_ruled_parts: bool,
    /// Whether anything but fields has followed the heading.
    pub has_content: bool,
}

pub struct Heading<'a> {
    pub level: u8,
    pub text: &'a str,
    pub date: Option<Date>,
    opens_with_date: bool,
    fields: Fields<'a>,
    pub marks: Option<Marks>,
    pub after_rule: bool,
}

impl<'a> Heading<'a> {
    pub fn read(lines: &Lines<'a>, at: usize, level: u8) -> Self {
        let text = lines.line(at).heading();
        let date = Date::find(text);
        let is_marked = lines.shape(at + 1) == Some(Shape::Marker(Form::Entry));
        Self {
            level,
            text,
            date: date.as_ref().map(|(date, _)| *date),
            opens_with_date: date
                .is_some_and(|(_, at)| title::undecorated(&text[..at.start]).is_empty()),
            fields: Fields::read(lines.starting_at(at + 1)),
            marks: is_marked.then(|| Marks::parse(lines.line(at + 1).text())),
            after_rule: lines.last_filled(at).is_some_and(|line| line.shape == Shape::Rule),
        }
    }

    pub fn any_date(&self) -> Option<Date> {
        self.date.or(self.fields.date).or_else(|| self.marks.as_ref()?.date)
    }

    pub fn is_part(&self) -> bool {
        !self.opens_with_date && title::names_a_part(self.text)
    }

    /// Whether it has the look of an entry, whatever stands above it.
    pub fn is_strong(&self) -> bool {
        let looks = self.date.is_some()
            || self.fields.are_a_byline()
            || title::after_decision(self.text).is_some()
            || title::is_numbered(self.text)
            || title::is_directive(self.text);
        self.marks.is_some() || (looks && !self.is_part())
    }

    /// Whether it begins an entry although it is deeper than the open one's heading, as entries
    /// appended after a pasted document are.
    pub fn breaks_out_of(&self, open: &OpenEntry) -> bool {
        let is_another_day =
            self.date.is_some_and(|date| open.date.is_none_or(|open| open.day != date.day));
        let has_byline = self.fields.date.is_some() && self.fields.author.is_some();
        let is_appended = match self.level > OUR_LEVEL {
            true => !open.is_marked && (has_byline || (is_another_day && open.date.is_none())),
            false => {
                self.opens_with_date
                    || is_another_day
                    || (self.after_rule && (self.date.is_some() || !open.has_ruled_parts))
                    || self.fields.date.is_some()
                    || (self.date.is_some() && self.fields.author.is_some())
                    || title::after(self.text, "user directive").is_some()
            }
        };
        self.marks.is_some() || (is_appended && self.is_strong())
    }

    pub fn into_facts(self) -> Facts {
        let date = self.any_date();
        Facts::new(self.text, true, date, self.fields, self.marks)
    }
}
