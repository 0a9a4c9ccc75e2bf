//! Any text as a reviewer's reply.
#![no_main]

use squad::engine::Verdict::{Fail, Pass};
use squad::engine::verdict::parse;
use squad_fuzz::either_line_end;

libfuzzer_sys::fuzz_target!(|reply: &str| {
    if either_line_end(reply, parse) == Some(Pass) {
        let lower = reply.to_lowercase();
        let says_so = ["pass", "approve", "aprovado"].iter().any(|word| lower.contains(word));
        assert!(says_so, "a pass that nobody stated");
    }
    let quoted: String = reply.lines().map(|line| format!("> {line}\n")).collect();
    assert_eq!(parse(&quoted), None, "a quotation has a verdict");
    assert_eq!(parse(&format!("VERDICT: FAIL\n{reply}")), Some(Fail), "a failure was undone");
    assert_ne!(parse(&format!("{reply}\nVERDICT: FAIL")), Some(Pass), "a closing failure passed");
});
