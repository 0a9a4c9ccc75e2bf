//! Lays a diff out for a reviewer, and splits a large one without dropping a line.
//!
//! Each line carries its number in the new file. A model then need not count from a hunk's header to
//! give a location, and a part can start anywhere.

use crate::git::diff::FileDiff;
use crate::rank::tokens;
use crate::text;

/// Longer lines, as in minified files, are wrapped so that a part can end within one.
const MAX_LINE_BYTES: usize = 2_000;

/// What one reviewer is given.
#[derive(Debug, Default)]
pub struct Part {
    pub paths: Vec<String>,
    pub text: String,
    tokens: usize,
}

/// Parts of about `budget` tokens at most. Only a file that is larger than that is cut.
pub fn split(files: &[FileDiff], budget: usize) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for file in files {
        let pieces = pieces(&numbered_patch(&file.patch), budget);
        for (at, (piece, size)) in pieces.iter().enumerate() {
            let of = if pieces.len() > 1 {
                format!(" ({} of {})", at + 1, pieces.len())
            } else {
                String::new()
            };
            let heading = format!("## {}{of}", file.path.replace('\n', "\\n"));
            let size = size + tokens::estimate(&heading);
            let mut part = parts.pop_if(|last| last.tokens + size <= budget).unwrap_or_default();
            part.text += &format!("{heading}\n\n{}\n\n", text::fenced("", piece));
            part.tokens += size;
            part.paths.push(file.path.clone());
            parts.push(part);
        }
    }
    parts
}

pub fn numbered(document: &str) -> String {
    document.lines().zip(1..).map(|(line, number)| format!("{number} {line}\n")).collect()
}

fn numbered_patch(patch: &str) -> String {
    let (mut laid_out, mut next) = (String::new(), None::<usize>);
    for line in patch.lines() {
        if line.starts_with("diff --git ") {
            next = None;
        } else if let Some(ranges) = line.strip_prefix("@@ ") {
            let start = ranges.split_once('+').and_then(|(_, new)| new.split([',', ' ']).next());
            next = start.and_then(|start| start.parse().ok());
            laid_out += &format!("{line}\n");
        } else if let Some(number) = next.as_mut().filter(|_| !line.starts_with(['-', '\\'])) {
            laid_out += &format!("{number} {line}\n");
            *number += 1;
        } else if next.is_some()
            || !["index ", "--- ", "+++ "].iter().any(|header| line.starts_with(header))
        {
            laid_out += &format!("{line}\n");
        }
    }
    laid_out
}

/// `text` in pieces within `budget`, each with its size. There is always at least one.
fn pieces(text: &str, budget: usize) -> Vec<(String, usize)> {
    let mut pieces = Vec::new();
    let (mut piece, mut size) = (String::new(), 0);
    for mut line in text.split_inclusive('\n') {
        while !line.is_empty() {
            let (start, rest) = line.split_at(line.floor_char_boundary(MAX_LINE_BYTES));
            let more = tokens::estimate(start).max(1);
            if size > 0 && size + more > budget {
                pieces.push((std::mem::take(&mut piece), std::mem::take(&mut size)));
            }
            piece.push_str(start);
            (size, line) = (size + more, rest);
        }
    }
    pieces.push((piece, size));
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_carry_their_number_in_the_new_file() {
        let patch = "diff --git a/a b/a\nindex 1..2\n--- a/a\n+++ b/a\n@@ -9,3 +10,3 @@ fn f()\n same\n--- old\n+++ new\n same\n";
        assert_eq!(
            numbered_patch(patch),
            "@@ -9,3 +10,3 @@ fn f()\n10  same\n--- old\n11 +++ new\n12  same\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn splitting_loses_nothing(lines in prop::collection::vec((0..3_000usize, 0..40usize), 1..20), budget in 1..5_000usize) {
            let file = |(at, &(width, count)): (usize, &(usize, usize))| {
                let patch = format!("@@ -0,0 +1 @@\n{}", format!("+{}\n", "é".repeat(width)).repeat(count));
                FileDiff { path: format!("f{at}"), renamed_from: None, patch }
            };
            let files: Vec<FileDiff> = lines.iter().enumerate().map(file).collect();
            let parts = split(&files, budget);
            let kept: usize = parts.iter().map(|part| part.text.matches('é').count()).sum();
            prop_assert_eq!(kept, lines.iter().map(|(width, count)| width * count).sum::<usize>());
            prop_assert!(parts.iter().all(|part| part.tokens <= budget + MAX_LINE_BYTES));
            prop_assert!(files.iter().all(|file| parts.iter().any(|part| part.paths.contains(&file.path))));
        }
    }
}
