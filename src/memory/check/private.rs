//! Finds what does not belong in a repository: secrets, e-mail addresses and home paths.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Rule;
use crate::{secrets, text};

static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\w[\w.%+-]*@(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,}\b"));
/// The group is the user's name. A Windows path may have its backslashes doubled, and a name there
/// may have a space in it.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?:(?-i:(?:/mnt)?(?:/[a-z])?/Users|/home)/|[a-z]:(?:\\{1,2}|/)users(?:\\{1,2}|/))",
        r"([\w\x80-\xff][\w\x80-\xff.-]*(?: [\w\x80-\xff.-]+\\)?)",
    ))
});

/// Domains that are set aside for examples, and endings that make `logo@2x.png` a file.
#[rustfmt::skip]
const NOT_MAIL: [&str; 22] = [
    "example.com", "example.org", "example.net", "example", "test", "invalid", "localhost", "local",
    "png", "jpg", "jpeg", "gif", "svg", "webp", "js", "ts", "css", "json", "md", "yml", "service", "tgz",
];
/// Accounts that are no person's.
#[rustfmt::skip]
const NOT_PEOPLE: [&str; 16] = [
    "app", "default", "linuxbrew", "me", "name", "node", "public", "runner", "runneradmin", "shared",
    "site", "ubuntu", "user", "username", "vscode", "you",
];

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .case_insensitive(true)
        .build()
        .expect("the patterns are tested")
}

/// In order, and without overlaps.
pub fn find(text: &str) -> Vec<(Range<usize>, Rule)> {
    let secrets = secrets::find(text).into_iter().map(|at| (at, Rule::Secret));
    let emails = EMAIL.find_iter(text.as_bytes()).filter_map(|found| email(text, found.range()));
    let homes = HOME
        .captures_iter(text.as_bytes())
        .filter_map(|found| home(text, found.get(0)?.start(), found.get(1)?.range()));
    let mut found: Vec<_> = secrets
        .chain(emails.map(|at| (at, Rule::Email)))
        .chain(homes.map(|at| (at, Rule::HomePath)))
        .collect();
    text::join_overlaps(&mut found);
    found
}

fn email(text: &str, mut at: Range<usize>) -> Option<Range<usize>> {
    // In JSON, `\n` before an address is a line end.
    if text[..at.start].ends_with('\\') && text[at.start..].starts_with(['n', 'r', 't']) {
        at.start += 1;
    }
    let address = text[at.clone()].to_ascii_lowercase();
    let (user, domain) = address.split_once('@')?;
    let is_under = |name: &&str| {
        domain.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    // `https://user@host` and `git@host:path` name a login.
    let word =
        text[..at.start].bytes().rev().take(200).take_while(|byte| !byte.is_ascii_whitespace());
    let in_authority = word.skip_while(|byte| *byte != b'/').take(3).eq(*b"//:");
    let is_remote =
        text[at.end..].strip_prefix(':').is_some_and(|path| path.starts_with(['/', '~']));
    let is_nobody = user == "git" || address.contains("noreply") || address.contains("no-reply");
    (!(user.is_empty() || in_authority || is_remote || is_nobody || NOT_MAIL.iter().any(is_under)))
        .then_some(at)
}

fn home(text: &str, start: usize, name: Range<usize>) -> Option<Range<usize>> {
    // `https://site/home/news` and `pages/home/index.tsx` are not on anybody's disk.
    let is_inner = text[..start]
        .ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '-' | '~' | '}'));
    let whole = text.get(name.clone())?.trim_end_matches(['\\', '.']);
    let user = whole.split(['—', '–', '…', '→', '”', '’']).next()?;
    let is_person =
        !user.is_empty() && !NOT_PEOPLE.iter().any(|other| user.eq_ignore_ascii_case(other));
    (is_person && !is_inner).then_some(start..name.start + user.len())
}

/// `text` with each find replaced.
pub fn scrub(text: &str, found: &[(Range<usize>, Rule)]) -> String {
    let stand_in = |rule| match rule {
        Rule::Email => "[email]",
        Rule::HomePath => "~",
        _ => secrets::REDACTED,
    };
    text::spliced(text, found.iter().map(|(at, rule)| (at.clone(), stand_in(*rule))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(text: &str) -> String {
        scrub(text, &find(text))
    }

    #[test]
    fn addresses_and_home_paths_go_wherever_they_are() {
        for (text, clean) in [
            ("a@corp.io see https://x.io", "[email] see https://x.io"),
            ("# Ask Pat.Doe+x@Mail.Corp.io.", "# Ask [email]."),
            (r#""to:\npat@corp.io""#, r#""to:\n[email]""#),
            ("in /home/pat/src and /Users/zoë.", "in ~/src and ~."),
            (r"C:\Users\Pat Doe\code, c:/users/pat is mine", r"~\code, ~ is mine"),
            (r#"{"teamRoot": "C:\\Users\\pat\\app"}"#, r#"{"teamRoot": "~\\app"}"#),
            ("/mnt/c/Users/pat/app", "~/app"),
        ] {
            assert_eq!(scrubbed(text), clean);
            assert_eq!(find(clean), []);
        }
    }

    #[test]
    fn logins_packages_files_and_routes_stay() {
        let text = "git@github.com:o/r.git ssh://deploy@build.corp.io/x pat@example.com left-pad@1.3.0 logo@2x.png \
            1+bot@users.noreply.github.com https://corp.io/home/news pages/home/index.tsx GET /users/42 /home/runner/work";
        assert_eq!(scrubbed(text), text);
    }
}
