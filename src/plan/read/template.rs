//! Fills a pipeline's placeholders, once: a value is never read as a template or as shell code.

use std::collections::BTreeMap;

use crate::{Error, Result, text};

/// A step's text may repeat a long goal, but not without limit.
const MAX_FILLED_BYTES: usize = 8 << 20;

#[derive(Debug, Clone)]
pub(super) struct Variables(BTreeMap<String, String>);

enum Piece<'a> {
    Text(&'a str),
    Value(&'a str),
}

impl Variables {
    pub fn for_goal(goal: &str) -> Self {
        let slug = Some(text::slug(goal, 40)).filter(|slug| !slug.is_empty());
        let slug = slug.unwrap_or_else(|| "work".to_owned());
        Self([("goal".to_owned(), goal.to_owned()), ("slug".to_owned(), slug)].into())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Prose with each `{{ name }}` filled.
    pub fn text(&self, template: &str) -> Result<String> {
        self.fill(template, "{{", "}}", str::to_owned)
    }

    /// A glob in which the values match only themselves.
    pub fn glob(&self, template: &str) -> Result<String> {
        self.fill(template, "{{", "}}", globset::escape)
    }

    /// Prose with each of Squadron's `{name}` filled. Braces around any other word are text.
    pub fn squadron(&self, template: &str) -> Result<String> {
        self.fill(template, "{", "}", str::to_owned)
    }

    /// A shell command. A value that is more than a plain word goes through a shell variable,
    /// which no quoting in the command can turn into code.
    pub fn command(&self, template: &str) -> Result<String> {
        let (mut assignments, mut command) = (String::new(), String::new());
        let (mut quote, mut variables) = (None, 0);
        for piece in self.pieces(template, "{{", "}}")? {
            match piece {
                Piece::Text(text) => {
                    quote = quote_after(text, quote);
                    command.push_str(text);
                }
                Piece::Value(value) if is_plain_word(value) => command.push_str(value),
                Piece::Value(value) if cfg!(windows) => {
                    return Err(Error::new(format!(
                        "{:?} cannot be passed safely to `cmd`",
                        text::clip(value, 60)
                    ))
                    .hint("use `{{ slug }}`, or a parameter that is one word"));
                }
                Piece::Value(value) => {
                    variables += 1;
                    let name = format!("squad_{variables}");
                    assignments += &format!("{name}={}; ", shell_words::quote(value));
                    command += &match quote {
                        Some('"') => format!("${{{name}}}"),
                        Some(_) => format!("'\"${name}\"'"),
                        None => format!("\"${name}\""),
                    };
                }
            }
        }
        Ok(assignments + &command)
    }

    fn fill(
        &self,
        template: &str,
        open: &str,
        close: &str,
        escape: fn(&str) -> String,
    ) -> Result<String> {
        let pieces = self.pieces(template, open, close)?.into_iter();
        Ok(pieces
            .map(|piece| match piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Value(value) => escape(value),
            })
            .collect())
    }

    fn pieces<'a>(&'a self, template: &'a str, open: &str, close: &str) -> Result<Vec<Piece<'a>>> {
        let (mut pieces, mut done, mut size) = (Vec::new(), 0, template.len());
        for (start, _) in template.match_indices(open) {
            let inner = template[start + open.len()..].trim_start_matches(' ');
            let after =
                inner.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.".contains(c));
            let name = &inner[..inner.len() - after.len()];
            let Some(rest) = after.trim_start_matches(' ').strip_prefix(close) else { continue };
            let Some(before) = template.get(done..start) else { continue };
            if let Some(before) = before.strip_suffix('\\') {
                pieces.push(Piece::Text(before));
                done = start;
            } else if let Some(value) = self.0.get(name.strip_prefix("params.").unwrap_or(name)) {
                if name == "goal" && value.is_empty() {
                    return Err(Error::new("this step needs a goal, and none was given")
                        .hint("say what to do, as in `squad run --pipeline NAME \"GOAL\"`"));
                }
                pieces.extend([Piece::Text(before), Piece::Value(value)]);
                done = template.len() - rest.len();
                size += value.len();
            // `${{ secrets.X }}` is GitHub's, and `{{.Name}}` is Go's.
            } else if open == "{{"
                && !before.ends_with('$')
                && name.starts_with(char::is_alphabetic)
            {
                return Err(Error::new(format!("`{name}` is not a parameter"))
                    .suggest(name, self.0.keys().map(String::as_str))
                    .hint("declare it under `params`, or write `\\{{` to keep the braces"));
            }
        }
        if size > MAX_FILLED_BYTES {
            return Err(Error::new(
                "with its placeholders filled, this text is over the limit of 8 MiB",
            ));
        }
        pieces.push(Piece::Text(&template[done..]));
        Ok(pieces)
    }
}

fn is_plain_word(value: &str) -> bool {
    !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:@+".contains(c))
}

/// The shell quote that is open after `text`.
fn quote_after(text: &str, mut quote: Option<char>) -> Option<char> {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => drop(chars.next()),
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    quote
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn other_languages_braces_stay_and_a_value_is_not_filled_again() {
        let filled = Variables::for_goal("{{ slug }}")
            .text(r"{{goal}} ${{ secrets.KEY }} {{.Id}} {{a: 1}} \{{ goal }}");
        assert_eq!(filled.unwrap(), "{{ slug }} ${{ secrets.KEY }} {{.Id}} {{a: 1}} {{ goal }}");
    }

    #[cfg(unix)]
    #[test]
    fn a_value_stays_text_however_the_command_quotes_it() {
        let goal = "it's \"$(echo run)\" `echo run`;  * \\";
        let command = Variables::for_goal(goal)
            .command(r#"printf '%s|' {{ goal }} "{{ goal }}" '{{ goal }}'"#)
            .unwrap();
        let output = std::process::Command::new("sh").args(["-c", &command]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{goal}|").repeat(3));
    }

    proptest! {
        #[test]
        fn text_without_a_known_name_is_kept_or_refused(template in "[{} aé$.]{0,30}") {
            let variables = Variables::for_goal("x");
            prop_assert_eq!(variables.text(&template).unwrap_or(template.clone()), &*template);
            prop_assert_eq!(variables.squadron(&template).unwrap(), template);
        }
    }
}
