use proptest::prelude::*;

use super::*;
use crate::memory::samples::{any_log, parse, seeded};

fn titles(path: &str, text: &str) -> Vec<String> {
    parse(path, text).entries().map(|entry| entry.title().to_owned()).collect()
}

#[test]
fn every_heading_form_is_an_entry_at_any_level() {
    let log = "# Squad Decisions\n\n## Active Decisions\n\n\
        ### 2026-03-04: Dated\nx\n\n# Bare\n**Date:** 2026-03-05\n\n# Decision: Prefixed\nx\n\n\
        ## Bracketed (2026-03-06)\nx\n\n## ADR-007: Numbered\nx\n\n## Undated sibling\nx\n\n\
        ## Governance\n\n- Consensus first\n- 2026-03-07: A dated bullet\n";
    let expected = [
        "Dated",
        "Bare",
        "Prefixed",
        "Bracketed",
        "ADR-007: Numbered",
        "Undated sibling",
        "A dated bullet",
    ];
    assert_eq!(titles("decisions.md", log), expected);
}

#[test]
fn parts_stay_with_their_entry_whatever_their_level() {
    let log = "### 2026-03-04: One\nx\n\n### Rationale\nx\n\n## Context\nx\n\n### A custom part\nx\n\n\
        # Decision: Two\n\n## Why\n### Status (2026-03-09)\nx\n\n### 2026-03-05: Three\nx\n";
    assert_eq!(titles("decisions.md", log), ["One", "Two", "Three"]);
}

#[test]
fn a_heading_in_a_code_block_or_a_comment_is_text() {
    let log = "### 2026-03-04: One\n```sh\n### 2020-01-01: sample\n```\n<!--\n### 2020-01-02: template\n-->\n\
        ```markdown\n```sh\nls\n```\n### 2020-01-03: nested\n```\n";
    assert_eq!(titles("decisions.md", log), ["One"]);
}

#[test]
fn a_fence_that_never_closes_hides_no_later_entry() {
    let log = "### 2026-03-04: One\n```sh\nls\n\n### 2026-03-05: Two\n```js\nf()\n```\n\n### 2026-03-06: Three\n```\n\n### 2026-03-07: Four\n";
    assert_eq!(titles("decisions.md", log), ["One", "Two", "Three", "Four"]);
}

#[test]
fn a_closing_fence_whose_opening_is_lost_opens_nothing() {
    let log = "### 2026-03-04: One\nls\n```\n\n### 2026-03-05: Two\n```\ncode\n```\n\n### 2026-03-06: Three\n";
    assert_eq!(titles("decisions.md", log), ["One", "Two", "Three"]);
}

#[test]
fn a_document_that_rules_off_its_parts_is_one_entry() {
    let log = "# Plan\n**Date:** 2026-03-04\n\n---\n\n## Context\nx\n\n---\n\n## Decision: go ahead\nx\n\n---\n\n## Caching (2026-03-04)\nx\n";
    assert_eq!(titles("decisions.md", log), ["Plan", "Caching"]);
}

#[test]
fn a_heading_over_nothing_but_entries_is_no_entry() {
    let log = "## Standing Directives\n\n### Strict types\nx\n\n### Small commits\nx\n";
    assert_eq!(titles("decisions.md", log), ["Strict types", "Small commits"]);
}

#[test]
fn a_history_has_notes_and_a_core_context_with_ordinary_entries_under_it() {
    let history = parse(
        "agents/otto/history.md",
        "# Project Context\n- **Created:** 2026-01-01\n\n## Core Context\nOwns billing.\n- 2026-01-02: dated\n- Prefers SQL\n\n\
         ### Retry queue (2026-03-04)\nx\n\n### Key paths\nsrc/pay\n\n## Learnings\n- Needs jitter\n  and a cap\n\n\
         ### 2026-03-05: Refunds\nDone.\n\n📌 Team update (2026-03-09): prices round late\n",
    );
    assert_eq!(
        history.core_context(),
        "## Core Context\nOwns billing.\n- Prefers SQL\n\n### Key paths\nsrc/pay\n\n"
    );
    let dates: Vec<_> =
        history.entries().map(|entry| entry.date().map(|date| date.day.day())).collect();
    assert_eq!(dates, [Some(2), Some(4), None, Some(5), Some(9)]);
}

#[test]
fn fields_give_the_date_author_pin_and_status() {
    let log = parse(
        "decisions.md",
        "# One\n**Date**: March 4, 2026 | **Author:** Otto\n**Pinned:** Yes\n\n# Two\n- Status: Superseded by One\n\n\
         ### 2026-03-04: User directive\nNo force pushes.\n\n### 2026-03-05: Cleanup\nAs the user directive says.\n",
    );
    let entries: Vec<_> = log.entries().collect();
    assert_eq!(
        (entries[0].author(), entries[0].date().unwrap().to_string()),
        (Some("Otto"), "2026-03-04".into())
    );
    let states: Vec<_> =
        entries.iter().map(|entry| (entry.is_pinned(), entry.is_superseded())).collect();
    assert_eq!(states, [(true, false), (false, true), (true, false), (false, false)]);
}

#[test]
fn an_author_is_read_whole_however_long_the_line_above() {
    for end in ["\n", "\r\n"] {
        let text = ["### 2026-01-02: A", &"x".repeat(1012), "**By:** Otto", ""].join(end);
        assert_eq!(parse("decisions.md", &text).entries().next().unwrap().author(), Some("Otto"));
    }
}

#[test]
fn an_id_survives_line_ends_levels_and_markers_and_a_stored_one_survives_edits() {
    let id = |text: &str| parse("decisions.md", text).entries().next().unwrap().id();
    let plain = id("# Decision: A\nUse tabs.\n");
    assert_eq!(id("### Decision: A\r\n\r\nUse tabs.  \r\n\r\n---\r\n"), plain);
    assert_ne!(id("# Decision: A\nUse spaces.\n"), plain);
    assert_eq!(id(&format!("### Renamed\n<!-- squad entry id={plain} -->\nUse spaces.\n")), plain);
}

#[test]
fn a_marker_keeps_words_that_this_version_does_not_know() {
    let line = "<!-- squad entry id=00000000002a pin=no scope=src/pay -->";
    assert_eq!(Marks::parse(line).line(true), line);
}

#[test]
fn a_file_with_too_many_entries_is_whole_but_refused() {
    let index = format!("{}\n{}\n", marks::INDEX_START, marks::INDEX_END);
    let text = index + &"- a\n".repeat(MOST_BLOCKS + 10);
    let log = parse("decisions.md", &text);
    assert_eq!(log.blocks().last().unwrap().range().end, text.len());
    assert!(log.check_size().unwrap_err().to_string().contains("limit of 1,000,000 entries"));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn blocks_cover_the_text_exactly(text in prop_oneof![any_log(), "[#`~>*<!\\-| \t\r\n0-9:T📌é\u{feff}a-c]{0,80}"]) {
        for path in ["decisions.md", "agents/a/history.md", "decisions/inbox/a.md"] {
            let document = parse(path, &text);
            let written: String = document.blocks().iter().map(|block| document.text_of(block)).collect();
            prop_assert_eq!(&written, &text);
            let composed = compose(document.place(), Piece::all(&document).collect());
            prop_assert_eq!(composed.text(), &text);
            prop_assert!(document.entries().all(|entry| entry.summary().line <= text.lines().count()));
        }
    }

    #[test]
    fn crlf_reads_like_lf(text in any_log()) {
        let read = |text: &str| parse("agents/a/history.md", text).entries().map(|entry| entry.summary()).collect::<Vec<_>>();
        prop_assert_eq!(read(&text.replace('\n', "\r\n")), read(&text));
    }

    #[test]
    fn any_heading_can_be_read(heading in "[\\PC&&[^#]]{0,12}(20[0-9/. T:+-]{0,22})?\\PC{0,12}") {
        prop_assert_eq!(parse("decisions/inbox/a.md", &format!("### {heading}\n")).entries().filter(|entry| entry.summary().line == 1).count(), 1);
    }
}
