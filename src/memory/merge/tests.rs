use proptest::prelude::*;

use super::*;
use crate::memory::samples::{any_log, any_pieces, parse, seeded};

const A: &str = "### 2026-01-01: A\nFirst.\n\n**Why:** It is proven.\n\n";
const B: &str = "### 2026-01-02: B\nSecond.\n\n**Why:** It is proven.\n\n";
const C: &str = "### 2026-01-03: C\nThird.\n\n**Why:** It is proven.\n\n";

fn merged(versions: [&str; 3]) -> Merged {
    let env = Env::default().with("PATH", std::env::var_os("PATH").unwrap());
    merge(&env, &Place::of(DECISIONS).unwrap(), versions.map(str::to_owned)).unwrap()
}

#[track_caller]
fn clean(versions: [&[&str]; 3]) -> String {
    let [base, ours, theirs] = versions.map(<[&str]>::concat);
    let merged = merged([&base, &ours, &theirs]);
    assert_eq!(merged.conflicts, [""; 0]);
    merged.document.text().to_owned()
}

#[test]
fn entries_that_end_alike_both_keep_their_last_line() {
    assert_eq!(clean([&[A], &[A, B], &[A, C]]), [A, B, C].concat());
}

#[test]
fn an_archived_entry_stays_gone_when_the_other_side_appends_after_it() {
    assert_eq!(clean([&[A, B], &[A], &[A, B, C]]), [A, C].concat());
    assert_eq!(clean([&[A, B], &[A, B, C], &[A]]), [A, C].concat());
}

#[test]
fn an_entry_that_both_sides_added_is_there_once() {
    assert_eq!(clean([&[], &[A, B], &[B, C]]), [A, B, C].concat());
}

#[test]
fn an_edit_outlives_a_removal() {
    let edited = A.replace("First", "Changed");
    assert_eq!(clean([&[A, B], &[B], &[&edited, B]]), [&edited, B].concat());
}

#[test]
fn a_pin_on_one_side_joins_an_edit_on_the_other() {
    let base = parse(DECISIONS, A);
    let entry = base.entries().next().unwrap();
    let pinned = entry.with_marks(&Marks { pin: Some(true), ..entry.marks() });
    let result = parse(DECISIONS, &clean([&[A], &[&pinned], &[&A.replace("First", "Changed")]]));
    let entries: Vec<_> = result
        .entries()
        .map(|entry| (entry.is_pinned(), entry.text().contains("Changed")))
        .collect();
    assert_eq!(entries, [(true, true)]);
}

#[test]
fn lines_added_to_the_end_of_one_entry_on_both_sides_all_stay() {
    let base = "### 2026-01-01: A\n- one\n";
    assert_eq!(
        clean([&[base], &[base, "- ours\n"], &[base, "- theirs\n"]]),
        [base, "- ours\n- theirs\n"].concat()
    );
}

#[test]
fn only_two_wordings_of_one_line_conflict() {
    let (first, last) = (A.replace("First", "Ours\0"), A.replace("proven", "cheap"));
    assert_eq!(
        clean([&[A], &[&first], &[&last]]).trim_end(),
        first.replace("proven", "cheap").trim_end()
    );

    let merged = merged([A, &[&first, B].concat(), &A.replace("First", "Theirs")]);
    assert_eq!(merged.conflicts, ["2026-01-01: A"]);
    assert!(
        merged
            .document
            .text()
            .contains("<<<<<<< ours\nOurs\0.\n=======\nTheirs.\n>>>>>>> theirs\n")
    );
    assert!(merged.document.text().ends_with(B));
}

#[test]
fn a_marker_in_a_code_block_or_under_a_title_is_no_conflict() {
    assert_eq!(
        conflict_lines(
            "Title\n=======\n```\n<<<<<<< HEAD\n```\n<<<<<<< HEAD\n>>>>>>> b\n>>>>>>> c\n"
        ),
        [6, 8]
    );
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_side_that_changed_nothing_changes_nothing(base in any_log(), other in any_log()) {
        let words = |text: &str| entry::content(text).map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
        let (ours, theirs) = (merged([&base, &other, &base]), merged([&base, &base, &other]));
        prop_assert_eq!(ours.document.text(), &other);
        prop_assert_eq!(words(theirs.document.text()), words(&other));
    }

    #[test]
    fn every_line_that_a_side_added_is_in_the_merge(base in any_log(), ours in any_pieces(100, 5), theirs in any_pieces(200, 5)) {
        let added = [ours.concat(), theirs.concat()];
        let merged = merged([&base, &(base.clone() + &added[0]), &(base.clone() + &added[1])]);
        let text = merged.document.text();
        let lines: Vec<&str> = entry::content(text).collect();
        for line in added.iter().chain([&base]).flat_map(|text| entry::content(text)) {
            prop_assert!(lines.contains(&line), "{line:?} is not in {text}");
        }
        // What comes after a bare heading decides what that heading is, so the sides can disagree.
        let ends_in_a_heading = base.trim_end().lines().next_back().is_some_and(|line| line.starts_with("## "));
        prop_assert!(merged.conflicts.is_empty() || ends_in_a_heading, "{text}");
    }
}
