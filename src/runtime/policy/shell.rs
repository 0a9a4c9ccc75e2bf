//! Splits a shell line into its simple commands, so that rules match arguments and not text.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

const MAX_NESTING: usize = 16;

/// A program and its arguments, with quotes removed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Simple {
    pub words: Vec<String>,
    /// The files that `>` writes.
    pub writes: Vec<String>,
    /// The files that `<` reads.
    pub reads: Vec<String>,
}

/// Every simple command in `line`, those in substitutions too. A `$` stays in a word whose value
/// only the shell knows. `None` is a line that we cannot follow.
pub fn parse(line: &str) -> Option<Vec<Simple>> {
    let mut parser = Parser { rest: line.chars().peekable(), commands: Vec::new(), depth: 0 };
    parser.list(None)?;
    Some(parser.commands)
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    commands: Vec<Simple>,
    depth: usize,
}

impl Parser<'_> {
    fn list(&mut self, closer: Option<char>) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return None;
        }
        let (mut command, mut documents) = (Simple::default(), Vec::new());
        while self.rest.peek().copied() != closer {
            let next = *self.rest.peek()?;
            if !" \t\r#;&|(\n<>".contains(next) {
                let word = self.word(closer)?;
                let is_descriptor = word.len() == 1 && word.parse::<u8>().is_ok();
                if !(is_descriptor && matches!(self.rest.peek(), Some('<' | '>'))) {
                    command.words.push(word);
                }
                continue;
            }
            self.rest.next();
            match next {
                ' ' | '\t' | '\r' => {}
                '#' => while self.rest.next_if(|&c| c != '\n').is_some() {},
                '<' | '>' if self.eat('(') => self.list(Some(')'))?,
                '<' if self.eat('<') => {
                    let is_string = self.eat('<');
                    self.eat('-');
                    self.blanks();
                    let is_literal = matches!(self.rest.peek(), Some('\'' | '"' | '\\'));
                    let end = self.word(closer)?;
                    documents.extend((!is_string).then_some((end, is_literal)));
                }
                '<' | '>' => {
                    let joins = self.rest.next_if(|c| ">&|".contains(*c));
                    self.blanks();
                    let target = self.word(closer)?;
                    match (next, joins) {
                        (_, Some('&')) if target == "-" || target.parse::<u8>().is_ok() => {}
                        ('<', None) => command.reads.push(target),
                        _ => command.writes.push(target),
                    }
                }
                _ => {
                    self.finish(take(&mut command));
                    match next {
                        '(' => self.list(Some(')'))?,
                        '\n' => documents
                            .drain(..)
                            .try_for_each(|(end, literal)| self.document(&end, literal))?,
                        _ => {}
                    }
                }
            }
        }
        self.rest.next();
        self.finish(command);
        self.depth -= 1;
        Some(())
    }

    fn finish(&mut self, command: Simple) {
        if command != Simple::default() {
            self.commands.push(command);
        }
    }

    fn word(&mut self, closer: Option<char>) -> Option<String> {
        let (mut word, mut quoted, mut read_any) = (String::new(), false, false);
        let ends = |c: char| " \t\r\n;&|()<>".contains(c) || Some(c) == closer;
        while let Some(c) = self.rest.next_if(|&c| quoted || !ends(c)) {
            read_any = true;
            match c {
                '"' => quoted = !quoted,
                '\\' => word.extend(self.rest.next().filter(|&escaped| escaped != '\n')),
                '\'' if !quoted => {
                    word.extend(std::iter::from_fn(|| self.rest.next_if(|&c| c != '\'')));
                    self.rest.next()?;
                }
                // `$'…'` has escapes of its own, which differ between shells.
                '$' if !quoted && self.rest.peek() == Some(&'\'') => return None,
                '$' | '`' if c == '`' || self.eat('(') => {
                    self.list(Some(if c == '`' { '`' } else { ')' }))?;
                    word.push('$');
                }
                _ => word.push(c),
            }
        }
        (read_any && !quoted).then_some(word)
    }

    /// Skips a here-document, unless it can run commands.
    fn document(&mut self, end: &str, is_literal: bool) -> Option<()> {
        while self.rest.peek().is_some() {
            let line: String = self.rest.by_ref().take_while(|&c| c != '\n').collect();
            if line.trim() == end {
                break;
            }
            if !is_literal && (line.contains("$(") || line.contains('`')) {
                return None;
            }
        }
        Some(())
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn blanks(&mut self) {
        while self.eat(' ') || self.eat('\t') {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn commands(line: &str) -> Vec<String> {
        parse(line).unwrap().iter().map(|command| command.words.join("·")).collect()
    }

    #[test]
    fn lists_pipes_and_substitutions_are_taken_apart() {
        assert_eq!(commands("a 'b; c' && d|e; (f)\ng # h"), ["a·b; c", "d", "e", "f", "g"]);
        assert_eq!(commands(r#"echo "x $(rm y) `id`""#), ["rm·y", "id", "echo·x $ $"]);
        assert_eq!(commands(r#"r\m -"r"f ''"#), ["rm·-rf·"]);
    }

    #[test]
    fn redirections_are_not_arguments() {
        let parsed = parse("sort <in >>out 2>&1").unwrap();
        assert_eq!(
            parsed,
            [Simple {
                words: vec!["sort".into()],
                writes: vec!["out".into()],
                reads: vec!["in".into()]
            }]
        );
    }

    #[test]
    fn a_here_document_is_data() {
        assert_eq!(commands("cat <<'END'\nsudo $(x) it's\nEND\nls"), ["cat", "ls"]);
        assert_eq!(parse("cat <<END\n$(x)\nEND"), None);
    }

    #[test]
    fn what_is_unbalanced_or_too_deep_is_not_followed() {
        for line in ["echo 'a", "echo \"a", "a )", "(a", "a >", &"$(".repeat(10_000)] {
            assert_eq!(parse(line), None, "{line}");
        }
    }

    proptest! {
        #[test]
        fn any_line_is_parsed_or_declined(line in r#"[a1 \n'"\\$`()<>&|;#-]{0,40}"#) {
            prop_assert!(parse(&line).is_none_or(|commands| commands.len() <= line.len()));
        }

        #[test]
        fn quoted_words_come_back(words in prop::collection::vec("[ -~]{0,8}", 1..5)) {
            let line: Vec<_> = words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
            prop_assert_eq!(&parse(&line.join(" ")).unwrap()[0].words, &words);
        }
    }
}
