//! Finds a date in a heading, a field or a file name, in any of the ways that teams write one.

use std::fmt;
use std::ops::Range;

use jiff::tz::Offset;
use jiff::{Timestamp, civil};
use serde::{Serialize, Serializer};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// When an entry was written. It orders by instant and shows as the writer's own day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    /// A missing time is midnight and a missing zone is UTC.
    pub at: Timestamp,
    pub day: civil::Date,
}

impl Date {
    pub fn at(at: Timestamp) -> Self {
        Self { at, day: Offset::UTC.to_datetime(at).date() }
    }

    /// The first date in `text`, and where it is.
    pub fn find(text: &str) -> Option<(Self, Range<usize>)> {
        let bytes = text.as_bytes();
        memchr::memchr2_iter(b'1', b'2', bytes).find_map(|start| {
            let is_century = matches!(bytes[start..], [b'1', b'9', ..] | [b'2', b'0', ..]);
            if !is_century || (start > 0 && bytes[start - 1].is_ascii_alphanumeric()) {
                return None;
            }
            let mut cursor = Cursor { bytes, at: start };
            let year = cursor.number(4)?;
            year_first(year, cursor).map(|(date, end)| (date, start..end)).or_else(|| {
                let (day, from) = year_last(year, &text[..start]).filter(|_| cursor.ends_word())?;
                Some((Self::new(day, civil::Time::midnight(), Offset::UTC)?, from..cursor.at))
            })
        })
    }

    pub fn within(text: &str) -> Option<Self> {
        Self::find(text).map(|(date, _)| date)
    }

    fn new(day: civil::Date, time: civil::Time, offset: Offset) -> Option<Self> {
        Some(Self { at: offset.to_timestamp(day.to_datetime(time)).ok()?, day })
    }
}

/// A [`Date`] to the second, in a third of the room.
#[derive(Debug, Clone, Copy)]
pub(super) struct PackedDate {
    day: civil::Date,
    /// From the start of that day in UTC.
    seconds: i32,
}

fn start_of(day: civil::Date) -> i64 {
    day.duration_since(civil::date(1970, 1, 1)).as_secs()
}

impl From<Date> for PackedDate {
    fn from(Date { at, day }: Date) -> Self {
        Self { day, seconds: (at.as_second() - start_of(day)) as i32 }
    }
}

impl From<PackedDate> for Date {
    fn from(PackedDate { day, seconds }: PackedDate) -> Self {
        let at = Timestamp::from_second(start_of(day) + i64::from(seconds));
        Self { at: at.expect("it was a timestamp before it was packed"), day }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.day.fmt(f)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let byte = *self.bytes.get(self.at).filter(|byte| any_of.contains(byte))?;
        self.at += 1;
        Some(byte)
    }

    fn number(&mut self, digits: usize) -> Option<i16> {
        let found = self.bytes.get(self.at..self.at + digits)?;
        found.iter().all(u8::is_ascii_digit).then(|| {
            self.at += digits;
            found.iter().fold(0, |number, digit| number * 10 + i16::from(digit - b'0'))
        })
    }

    fn short_number(&mut self) -> Option<i16> {
        self.number(2).or_else(|| self.number(1))
    }

    fn ends_word(&self) -> bool {
        !self.bytes.get(self.at).is_some_and(u8::is_ascii_alphanumeric)
    }

    /// Moves on only if `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// `T09:15:00.120`, `T09-15`, `T0915`, `_091500` or ` 09:15`.
    fn time(&mut self) -> Option<civil::Time> {
        let after_space = self.eat(b"Tt _-")? == b' ';
        let hour = self.number(2)?;
        let separator = self.eat(b":-");
        if after_space && separator != Some(b':') {
            return None;
        }
        let minute = self.number(2)?;
        let second = self.attempt(|ahead| {
            separator.map_or(Some(0), |separator| ahead.eat(&[separator]))?;
            ahead.number(2)
        });
        if self.attempt(|ahead| ahead.eat(b".").and_then(|_| ahead.number(1))).is_some() {
            while self.number(1).is_some() {}
        }
        civil::Time::new(hour as i8, minute as i8, second.unwrap_or(0) as i8, 0).ok()
    }

    fn offset(&mut self) -> Option<Offset> {
        let sign = match self.eat(b"Zz+-")? {
            b'+' => 60,
            b'-' => -60,
            _ => return Some(Offset::UTC),
        };
        let hours = self.number(2).filter(|hours| *hours <= 14)?;
        self.eat(b":-");
        Offset::from_seconds(sign * i32::from(hours * 60 + self.number(2)?)).ok()
    }
}

fn day_of(year: i16, month: i16, day: i16) -> Option<civil::Date> {
    civil::Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// What follows the year in `2026-03-04`, `2026/3/4`, `20260304`, `2026-03` or `2026-03-XX`.
fn year_first(year: i16, mut cursor: Cursor<'_>) -> Option<(Date, usize)> {
    let day = match cursor.eat(b"-/.") {
        None => day_of(year, cursor.number(2)?, cursor.number(2)?)?,
        Some(separator) => {
            let month = cursor.short_number()?;
            match cursor.attempt(|ahead| ahead.eat(&[separator]).and_then(|_| ahead.short_number()))
            {
                Some(day) => day_of(year, month, day)?,
                None if separator == b'-' => {
                    cursor.attempt(|ahead| {
                        ahead.eat(b"-").and(ahead.eat(b"Xx")).and(ahead.eat(b"Xx"))
                    });
                    day_of(year, month, 1)?
                }
                None => return None,
            }
        }
    };
    if cursor.bytes.get(cursor.at).is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let time = cursor.attempt(Cursor::time);
    let offset = time.and_then(|_| cursor.attempt(Cursor::offset));
    let date = Date::new(day, time.unwrap_or_default(), offset.unwrap_or(Offset::UTC))?;
    Some((date, cursor.at))
}

/// What precedes the year in `March 4, 2026`, `4th Mar 2026`, `March 2026` or `25/03/2026`. A date
/// such as `03/04/2026` can be read two ways, so it is not read.
fn year_last(year: i16, before: &str) -> Option<(civil::Date, usize)> {
    let (last, last_at) = last_word(before)?;
    let earlier = last_word(&before[..last_at]);
    let number = |word: &str| -> Option<i16> {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        Some(digits.unwrap_or(word)).filter(|digits| digits.len() <= 2)?.parse().ok()
    };
    if let Some(month) = month_named(last) {
        let day = earlier.and_then(|(word, at)| Some((day_of(year, month, number(word)?)?, at)));
        return day.or_else(|| Some((day_of(year, month, 1)?, last_at)));
    }
    let ((earlier, at), second) = (earlier?, number(last)?);
    if let Some(month) = month_named(earlier) {
        return Some((day_of(year, month, second)?, at));
    }
    let first = number(earlier).filter(|_| !before.ends_with(' '))?;
    match (day_of(year, first, second), day_of(year, second, first)) {
        (Some(one), Some(other)) if one != other => None,
        (one, other) => Some((one.or(other)?, at)),
    }
}

fn last_word(text: &str) -> Option<(&str, usize)> {
    let head = text.trim_end_matches([' ', ',', '/', '.', '-']);
    let start = head.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
    (start < head.len() && text.len() - head.len() <= 2).then(|| (&head[start..], start))
}

fn month_named(word: &str) -> Option<i16> {
    let names = |name: &&str| {
        word.len() >= 3
            && name.get(..word.len()).is_some_and(|name| name.eq_ignore_ascii_case(word))
    };
    MONTHS.iter().position(names).map(|index| index as i16 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_instant_and_its_whole_extent() {
        for (written, instant) in [
            ("2026-03-04", "2026-03-04T00:00:00Z"),
            ("2026-03-04T09:15:00.120+02:00", "2026-03-04T07:15:00Z"),
            ("2026-03-04T09:15Z", "2026-03-04T09:15:00Z"),
            ("2026-03-04 09:15", "2026-03-04T09:15:00Z"),
            ("2026-03-04T09-15-00-07-00", "2026-03-04T16:15:00Z"),
            ("2026-03-04T09:15-07:00", "2026-03-04T16:15:00Z"),
            ("2026-03-04T0915", "2026-03-04T09:15:00Z"),
            ("2026-03-04_091530", "2026-03-04T09:15:30Z"),
            ("20260304T091500Z", "2026-03-04T09:15:00Z"),
            ("2026/3/4", "2026-03-04T00:00:00Z"),
            ("2026-03", "2026-03-01T00:00:00Z"),
            ("2026-03-XX", "2026-03-01T00:00:00Z"),
            ("March 4, 2026", "2026-03-04T00:00:00Z"),
            ("4th Mar 2026", "2026-03-04T00:00:00Z"),
            ("25.03.2026", "2026-03-25T00:00:00Z"),
            ("3/25/2026", "2026-03-25T00:00:00Z"),
        ] {
            let text = format!("é ({written}): x");
            let (date, range) = Date::find(&text).expect(written);
            assert_eq!((date.at.to_string().as_str(), &text[range]), (instant, written));
            assert_eq!(Date::from(PackedDate::from(date)), date);
        }
    }

    #[test]
    fn numbers_and_ambiguous_dates_are_not_read() {
        for text in
            ["port 2026", "v2026.1", "CVE-2026-1234", "2026-13-01", "03/04/2026", "202603045"]
        {
            assert_eq!(Date::within(text), None, "{text}");
        }
    }
}
