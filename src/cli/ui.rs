//! Printing. Results go to stdout and all else to stderr.
//!
//! Every line loses its secrets and control characters on the way out, so no caller has to
//! remember to. Styles therefore travel as Unicode noncharacters, which become escape sequences
//! last of all, and only where colour is wanted.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::{Error, Result, ResultExt, secrets, text};

const RESET: char = '\u{fdd0}';
const STYLES: [(char, Style); 6] = [
    ('\u{fdd1}', Style::new().bold()),
    ('\u{fdd2}', Style::new().dimmed()),
    ('\u{fdd3}', AnsiColor::Green.on_default()),
    ('\u{fdd4}', AnsiColor::Yellow.on_default()),
    ('\u{fdd5}', AnsiColor::Red.on_default().bold()),
    ('\u{fdd6}', AnsiColor::Cyan.on_default()),
];

fn styled(style: usize, text: impl Display) -> String {
    format!("{}{text}{RESET}", STYLES[style].0)
}

pub fn bold(text: impl Display) -> String {
    styled(0, text)
}

pub fn dim(text: impl Display) -> String {
    styled(1, text)
}

pub fn good(text: impl Display) -> String {
    styled(2, text)
}

pub fn caution(text: impl Display) -> String {
    styled(3, text)
}

pub fn bad(text: impl Display) -> String {
    styled(4, text)
}

/// A command to type, or a name to use in one.
pub fn code(text: impl Display) -> String {
    styled(5, text)
}

/// A command within a sentence, which stands out without colour too.
pub fn quoted(text: impl Display) -> String {
    format!("`{}`", code(text))
}

/// `text` without our styles, for a screen that has its own.
pub fn unstyled(text: &str) -> String {
    text.replace(is_marker, "")
}

fn is_marker(c: char) -> bool {
    (RESET..=STYLES[STYLES.len() - 1].0).contains(&c)
}

fn finish(text: impl Display) -> String {
    let text = text.to_string();
    let mut done = String::with_capacity(text.len() + 1);
    for piece in secrets::redact(&text::printable(&text)).split_inclusive(is_marker) {
        done += piece.trim_end_matches(is_marker);
        match STYLES.iter().find(|(marker, _)| piece.ends_with(*marker)) {
            Some((_, style)) => done += &style.to_string(),
            None if piece.ends_with(RESET) => done += &anstyle::Reset.to_string(),
            None => {}
        }
    }
    if !done.is_empty() && !done.ends_with('\n') {
        done.push('\n');
    }
    done
}

/// A result, on stdout. It gets a line end if it has none.
pub fn out(text: impl Display) -> Result<()> {
    written(anstream::stdout().write_all(finish(text).as_bytes()))
}

/// Bytes for another program, on stdout, exactly as they are.
pub fn raw(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = std::io::stdout();
    written(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()))
}

fn written(outcome: std::io::Result<()>) -> Result<()> {
    match outcome {
        // `squad log | head` has all that it wanted.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// Progress, on stderr.
pub fn note(text: impl Display) {
    // There is nowhere left to report a failure to.
    anstream::stderr().write_all(finish(text).as_bytes()).ok();
}

pub fn warn(text: impl Display) {
    note(format_args!("{} {text}", caution("warning:")));
}

pub fn hint(text: impl Display) {
    note(format_args!("{} {text}", code("hint:")));
}

/// A fault that does not stop the command.
pub fn warning(fault: &Error) {
    warn(fault);
    fault.hints().iter().for_each(hint);
}

pub fn error(error: &Error) {
    note(format_args!("{} {error}", bad("error:")));
    error.hints().iter().for_each(hint);
}

/// Rows with their columns lined up, one line each.
pub fn table<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> String {
    let rows: Vec<Row> = rows.into_iter().collect();
    let width = |cell: &str| unstyled(&text::printable(cell)).width();
    let mut widths = Vec::new();
    for row in rows.iter().map(AsRef::as_ref) {
        widths.resize(widths.len().max(row.len()), 0);
        widths.iter_mut().zip(row).for_each(|(widest, cell)| *widest = width(cell).max(*widest));
    }
    let line = |row: &Row| {
        let cells = row.as_ref().iter().zip(&widths);
        let padded =
            cells.map(|(cell, widest)| format!("{cell}{}", " ".repeat(widest - width(cell) + 2)));
        format!("{}\n", padded.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_styles_pass_and_a_users_escapes_do_not() {
        assert_eq!(finish(bold("a\x1b[8mb")), "\x1b[1mab\x1b[0m\n");
    }

    #[test]
    fn columns_line_up_around_styles_and_wide_characters() {
        let rows = [[bold("日本"), "x".into()], ["a".into(), "y".into()]];
        assert_eq!(table(rows).replace(is_marker, ""), "日本  x\na     y\n");
    }
}
