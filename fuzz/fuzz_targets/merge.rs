//! Three versions of a log. A line that opens with a digit from 1 to 7 is in the versions whose
//! bits that digit has: 1 for the base, 2 for ours and 4 for theirs. Any other line is in all.
#![no_main]

use std::collections::HashSet;

use squad::Env;
use squad::memory::{Place, merge};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let lines: Vec<(u8, &str)> = input.split_inclusive('\n').map(tagged).collect();
    let [base, ours, theirs] = [1, 2, 4].map(|bit| {
        lines.iter().filter(|(bits, _)| bits & bit != 0).map(|(_, line)| *line).collect::<String>()
    });
    for path in ["decisions.md", "agents/a/history.md"] {
        let merged = |versions: [&String; 3]| {
            let env = Env::default().with("PATH", std::env::var_os("PATH").unwrap());
            let merged = merge::merge(&env, &Place::of(path).unwrap(), versions.map(String::clone));
            merged.unwrap().document.text().to_owned()
        };
        assert_eq!(
            merged([&base, &ours, &base]),
            ours,
            "a side that changed nothing changed something"
        );

        let result = merged([&base, &ours, &theirs]);
        let [in_base, in_result] = [&base, &result].map(|text| words_by_line(text));
        for line in words_by_line(&ours).union(&words_by_line(&theirs)) {
            // Where the base has a line twice, each side may have removed one.
            let is_untouched = || {
                let mut copies =
                    lines.iter().filter(|(_, copy)| words(copy).as_ref() == Some(line));
                copies.all(|(bits, _)| *bits == 7)
            };
            let may_go = || in_base.contains(line) && !is_untouched();
            assert!(in_result.contains(line) || may_go(), "{path} lost {line:?}:\n{result}");
        }
    }
});

fn tagged(line: &str) -> (u8, &str) {
    match line.as_bytes() {
        [digit @ b'1'..=b'7', ..] => (digit - b'0', &line[1..]),
        _ => (7, line),
    }
}

fn words_by_line(text: &str) -> HashSet<String> {
    text.lines().filter_map(words).collect()
}

/// What a line says, whatever its heading level. Markers are ours to rewrite.
fn words(line: &str) -> Option<String> {
    let words: String = line.chars().filter(|c| c.is_alphanumeric()).collect();
    (!words.is_empty() && !line.contains("<!--")).then_some(words)
}
