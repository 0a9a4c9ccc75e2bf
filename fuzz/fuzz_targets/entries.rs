//! Any text as each kind of memory file.
#![no_main]

use squad::memory::{Document, Place};
use squad_fuzz::either_line_end;

const PATHS: [&str; 3] = ["decisions.md", "agents/a/history.md", "decisions/inbox/a.md"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    for path in PATHS {
        either_line_end(text, |text| {
            let document = Document::parse(Place::of(path).unwrap(), text.to_owned());
            assert_blocks_tile(&document);
            let summaries = document.entries().map(|entry| {
                let summary = entry.summary();
                assert!(entry.text().ends_with(entry.body()), "a body is the end of its entry");
                assert!(summary.title.chars().count() <= 120, "a title is short");
                assert!(!summary.title.contains(char::is_control), "a title is one plain line");
                summary
            });
            summaries.collect::<Vec<_>>()
        });
    }
});

fn assert_blocks_tile(document: &Document) {
    let (mut offset, mut line) = (0, 1);
    for block in document.blocks() {
        assert_eq!((block.range().start, block.line), (offset, line), "a gap or an overlap");
        offset = block.range().end;
        line += document.text_of(block).matches('\n').count();
        let is_whole_lines =
            document.text_of(block).ends_with('\n') || offset == document.text().len();
        assert!(is_whole_lines, "a block ends within a line");
    }
    assert_eq!(offset, document.text().len(), "the end is in no block");
}
