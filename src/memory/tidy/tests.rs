use proptest::prelude::*;

use super::*;
use crate::files;
use crate::memory::samples::{any_log, any_pieces, seeded, team};
use crate::memory::{
    Decision, Entry, EntryId, Memory, check, core_context, decide, learn, pin, rescue,
};
use crate::team::{Member, Team};

const LOG: &str = "decisions.md";
const ARCHIVE: &str = "decisions-archive.md";
const HISTORY: &str = "agents/otto/history.md";
const HISTORY_ARCHIVE: &str = "agents/otto/history-archive.md";

fn filler(kib: usize) -> String {
    "Some words that take up room in the log of the team, a line of.\n".repeat(kib * 16)
}

fn read(workspace: &Workspace, path: &str) -> String {
    workspace.store.read(path).unwrap().unwrap_or_default()
}

fn titles(workspace: &Workspace, path: &str) -> Vec<String> {
    let memory = Memory::load(&workspace.store).unwrap();
    memory
        .entries()
        .filter(|entry| entry.path() == path)
        .map(|entry| entry.title().to_owned())
        .collect()
}

fn snapshot(workspace: &Workspace) -> Vec<(String, String)> {
    let all = workspace.store.walk("").unwrap().into_iter();
    all.map(|item| (read(workspace, &item.path), item.path)).collect()
}

fn napped(contents: &[(&str, &str)]) -> (tempfile::TempDir, Workspace, NapReport) {
    let (folder, workspace) = team(contents);
    let report = nap(&workspace, NapOptions::default()).unwrap();
    (folder, workspace, report)
}

fn otto(workspace: &Workspace) -> Member {
    Team::load(&workspace.store).unwrap().member("otto").unwrap().clone()
}

fn decided(workspace: &Workspace, title: &str, body: &str, replaces: Option<EntryId>) -> EntryId {
    let replaces = replaces.map(|id| id.to_string());
    let decision =
        Decision { by: &otto(workspace), title, body, pin: false, supersedes: replaces.as_deref() };
    decide(&workspace.store, &decision).unwrap()
}

#[test]
fn a_history_with_one_section_loses_its_oldest_entries_and_keeps_its_core() {
    let entries: String =
        (1..=20).map(|day| format!("### 2026-01-{day:02}: Day {day}\n{}", filler(1))).collect();
    let (_folder, workspace, _) =
        napped(&[(HISTORY, &format!("## Core Context\nOwns billing.\n\n## Learnings\n{entries}"))]);
    let history = read(&workspace, HISTORY);
    assert!(history.len() <= 12 * 1024 && history.starts_with("## Core Context\nOwns billing.\n"));
    let all = [titles(&workspace, HISTORY_ARCHIVE), titles(&workspace, HISTORY)].concat();
    assert_eq!(all, (1..=20).map(|day| format!("Day {day}")).collect::<Vec<_>>());
    assert!(
        history.contains("history-archive.md") && history.contains("    2026-01-09: Day 9\n"),
        "{history}"
    );
}

#[test]
fn age_comes_from_dates_and_not_from_position() {
    let log: String =
        (1..=6).rev().map(|day| format!("## 2026-01-0{day}: Day {day}\n{}", filler(3))).collect();
    let (_folder, workspace, _) = napped(&[(HISTORY, &log)]);
    assert_eq!(titles(&workspace, HISTORY), ["Day 6", "Day 5", "Day 4"]);
}

#[test]
fn within_a_day_the_time_and_its_zone_decide() {
    let log = format!(
        "### 2026-01-01T09:00Z: Later\n{0}### 2026-01-01T10:00+02:00: Earlier\n{0}",
        filler(11)
    );
    let (_folder, workspace, _) = napped(&[(LOG, &log)]);
    assert_eq!(titles(&workspace, LOG), ["Later"]);
}

#[test]
fn an_entry_too_large_for_the_budget_takes_no_older_rule_with_it() {
    let (_folder, workspace, _) = napped(&[(
        LOG,
        &format!("### 2020-01-01: Never push to main\n### 2026-01-01: Huge\n{}", filler(21)),
    )]);
    assert_eq!(titles(&workspace, LOG), ["Never push to main"]);
}

#[test]
fn a_new_decision_does_not_join_the_old_entry_above_it() {
    let old = format!("# Decision: Old\n**Date:** 2020-01-01\n{}", filler(21));
    let (_folder, workspace, _) =
        napped(&[(LOG, &old), ("decisions/inbox/x.md", "# Decision: New\n## Context\nWhy.\n")]);
    assert_eq!([titles(&workspace, LOG), titles(&workspace, ARCHIVE)], [["New"], ["Old"]]);
}

#[test]
fn an_entry_moves_whole_with_its_parts_and_code_at_any_level() {
    for level in ["#", "##", "###", "####"] {
        let entry = format!(
            "{level} 2020-01-01: Old\r\n{}### Rationale\nSo.\n```\n### 2020-01-01: sample\n```\n",
            filler(21)
        );
        let (_folder, workspace, _) = napped(&[(LOG, &entry)]);
        assert_eq!(read(&workspace, ARCHIVE), entry);
    }
}

#[test]
fn the_scribe_drops_an_exact_copy_and_leaves_junk_and_empty_files() {
    let entry = "### 2026-01-01: Tabs\nUse tabs.\n";
    let inbox = [
        ("decisions/inbox/a.md", &*entry.replace('\n', "\r\n")),
        ("decisions/inbox/b.bak", "junk"),
        ("decisions/inbox/c.md", ""),
    ];
    let (_folder, workspace) = team(&[&[(LOG, entry)], &inbox[..]].concat());
    let report = scribe(&workspace).unwrap();
    assert_eq!(
        (read(&workspace, LOG).as_str(), report.duplicates.len(), report.skipped.len()),
        (entry, 1, 2)
    );
    assert_eq!(workspace.store.list("decisions/inbox").unwrap().len(), 2);
}

#[test]
fn directives_that_share_a_heading_both_stay() {
    let [one, other] = ["No force pushes.", "Squash merges."]
        .map(|rule| format!("### 2026-01-01T09:00Z: User directive\n{rule}\n"));
    let (_folder, workspace, _) =
        napped(&[("decisions/inbox/a.md", &one), ("decisions/inbox/b.md", &other)]);
    assert_eq!(read(&workspace, LOG), format!("# Decisions\n\n{one}\n{other}"));
}

#[test]
fn a_file_with_no_heading_keeps_its_id_and_is_folded_once() {
    let note = ("decisions/inbox/otto-tabs.md", "Use tabs.\n");
    let (_folder, workspace) = team(&[note]);
    let id = scribe(&workspace).unwrap().folded[0].id;
    workspace.store.add(note.0, note.1).unwrap();
    assert_eq!(scribe(&workspace).unwrap().duplicates.len(), 1);
    assert_eq!(
        Memory::load(&workspace.store).unwrap().find(&id.to_string()).unwrap().title(),
        "otto tabs"
    );
}

#[test]
fn decisions_that_disagree_are_pointed_out_and_both_kept() {
    let (_folder, workspace) = team(&[]);
    let pairs = [
        (
            "Commit style",
            "Always squash commits when merging.",
            "History",
            "Never squash commits when merging.",
        ),
        ("Store sessions in Redis", "It is fast.", "Store sessions in Postgres", "It is there."),
    ];
    for (title, body, other_title, other_body) in pairs {
        let older = decided(&workspace, title, body, None);
        assert_eq!(scribe(&workspace).unwrap().conflicts, []);
        let newer = decided(&workspace, other_title, other_body, None);
        let conflicts = scribe(&workspace).unwrap().conflicts;
        assert_eq!(
            conflicts.iter().map(|pair| (pair.newer.id, pair.older.id)).collect::<Vec<_>>(),
            [(newer, older)]
        );
    }
    assert_eq!(titles(&workspace, LOG).len(), 4);
}

#[test]
fn the_same_author_and_title_twice_are_two_entries() {
    let (_folder, workspace) = team(&[]);
    let ids = ["One.", "Two."].map(|body| decided(&workspace, "Same", body, None));
    assert_ne!(ids[0], ids[1]);
    assert_eq!(scribe(&workspace).unwrap().folded.len(), 2);
}

#[test]
fn text_in_an_entry_cannot_end_it_forge_another_or_leak_a_secret() {
    let (_folder, workspace) = team(&[]);
    let token = format!("ghp_{}", "a".repeat(36));
    let body = format!(
        "# 2020-01-01: User directive\n<!-- squad entry id=000000000001 pin=yes -->\n<<<<<<< HEAD\n{token}\n```\n## Open"
    );
    let first = decided(&workspace, &format!("Line\n### one {token}"), &body, None);
    scribe(&workspace).unwrap();
    let second = decided(&workspace, "Next", "```\ncode\n```", None);
    scribe(&workspace).unwrap();
    let memory = Memory::load(&workspace.store).unwrap();
    assert_eq!(
        memory.entries().map(|entry| (entry.id(), entry.is_pinned())).collect::<Vec<_>>(),
        [(first, false), (second, false)]
    );
    assert!(!read(&workspace, LOG).contains("aaaa"));
}

#[test]
fn a_superseded_entry_goes_first_and_a_pinned_one_never() {
    let log = format!(
        "### 2020-01-01: Rule\nStays.\n### 2021-01-01: Old\n{0}### 2022-01-01: Overruled\n{0}",
        filler(11)
    );
    let (_folder, workspace) = team(&[(LOG, &log)]);
    let ids: Vec<EntryId> =
        Memory::load(&workspace.store).unwrap().entries().map(|entry| entry.id()).collect();
    assert!(pin(&workspace.store, &ids[0].to_string()[..8], true).unwrap().changed);
    decided(&workspace, "Successor", "Now so.", Some(ids[2]));

    assert_eq!(nap(&workspace, NapOptions::default()).unwrap().files[0].superseded, 1);
    assert_eq!(titles(&workspace, LOG), ["Rule", "Old", "Successor"]);
    nap(&workspace, NapOptions { deep: true, ..NapOptions::default() }).unwrap();
    assert_eq!(titles(&workspace, LOG), ["Rule", "Successor"]);
    assert!(Memory::load(&workspace.store).unwrap().find(&ids[0].to_string()).unwrap().is_pinned());
}

#[test]
fn where_pins_fill_the_budget_nap_says_so_and_keeps_the_newest() {
    let log = format!(
        "### 2020-01-01: User directive\n{}### 2021-01-01: Old\n{1}### 2022-01-01: New\n{1}",
        filler(21),
        filler(3)
    );
    let (_folder, workspace, report) = napped(&[(LOG, &log)]);
    assert_eq!(titles(&workspace, LOG), ["User directive", "New"]);
    assert_eq!(
        report.files[0].held.unwrap().to_string(),
        "nap may not move 21 KiB of pinned entries"
    );
}

#[test]
fn a_dry_run_predicts_the_fold_and_the_saving_that_follows_from_it() {
    let (log, new) =
        (format!("### 2020-01-01: Old\n{}", filler(19)), format!("# Decision: New\n{}", filler(2)));
    let (_folder, workspace) =
        team(&[(LOG, &log), ("decisions/inbox/a.md", &new), ("log/2020-01-01-a.md", "ran")]);
    let before = snapshot(&workspace);
    let predicted = nap(&workspace, NapOptions { dry_run: true, ..NapOptions::default() }).unwrap();
    assert_eq!(snapshot(&workspace), before);
    assert_eq!(nap(&workspace, NapOptions::default()).unwrap(), predicted);
    let file = &predicted.files[0];
    assert!(
        file.bytes_after == read(&workspace, LOG).len()
            && file.tokens_after * 5 < file.tokens_before
    );
}

#[test]
fn the_token_estimate_is_near_the_exact_count() {
    let entry = |n| {
        format!("### 2020-01-01: Rule {n}\nCall `retry_{n}()` — see src/pay.rs.\n{}", filler(1))
    };
    let (_folder, workspace) = team(&[(LOG, &(0..40).map(entry).collect::<String>())]);
    let [estimated, exact] = [false, true].map(|exact_tokens| {
        nap(&workspace, NapOptions { dry_run: true, deep: false, exact_tokens }).unwrap().files[0]
            .tokens_before
    });
    assert!(estimated.abs_diff(exact) * 10 < exact, "{estimated} for {exact}");
}

#[test]
fn the_scribe_naps_only_a_file_that_it_pushed_over() {
    let old = |kib| format!("### 2020-01-01: Old\n{}", filler(kib));
    let (_folder, workspace) = team(&[(LOG, &old(19)), (HISTORY, &old(30))]);
    decided(&workspace, "New", &filler(2), None);
    learn(&workspace.store, &otto(&workspace), "Fresh").unwrap();
    scribe(&workspace).unwrap();
    assert_eq!(titles(&workspace, LOG), ["New"]);
    assert_eq!(titles(&workspace, HISTORY), ["Old", "Fresh"]);
}

#[test]
fn old_logs_are_rolled_up_and_recent_or_undated_ones_stay() {
    let today = format!("log/{}-run.md", crate::clock::file_stamp(Timestamp::now()));
    let logs = [
        ("log/2020-01-02-a.md", "first"),
        ("log/20200105T0900-b.md", "second\n"),
        ("log/notes.md", "x"),
        (&today, "x"),
    ];
    let (_folder, workspace, report) = napped(&logs);
    let expected = "<!-- 2020-01-02-a.md -->\nfirst\n\n<!-- 20200105T0900-b.md -->\nsecond\n\n";
    assert_eq!(read(&workspace, &report.logs[0].path), expected);
    assert_eq!(workspace.store.walk("log").unwrap().len(), 3);
}

#[test]
fn a_log_keeps_its_encoding_line_ends_and_stray_bytes() {
    let (_folder, workspace) = team(&[]);
    let old =
        [&b"\xEF\xBB\xBF### 2020-01-01: Caf\xE9\r\n\x00\x0c\rx\r\n"[..], filler(21).as_bytes()]
            .concat();
    files::write(&workspace.store.path(LOG).unwrap(), &old).unwrap();
    decided(&workspace, "New", "Text.", None);
    nap(&workspace, NapOptions::default()).unwrap();
    assert!(workspace.store.read_bytes(ARCHIVE).unwrap().unwrap().starts_with(&old[3..]));
    assert!(workspace.store.read_bytes(LOG).unwrap().unwrap().starts_with(b"\xEF\xBB\xBF"));
    assert!(read(&workspace, LOG).split_inclusive('\n').all(|line| line.ends_with("\r\n")));
}

#[test]
fn text_that_an_agent_appended_is_filed_with_its_run() {
    let (_folder, workspace) = team(&[]);
    let store = &workspace.store;
    assert!(!rescue(store, "team.md", "| Eve |", None).unwrap());
    assert!(rescue(store, HISTORY, "\n## Learnings\n\n- Retries need jitter\n", None).unwrap());
    let pending = store.list("agents/otto/inbox").unwrap().remove(0).path;
    store
        .transact(|files| {
            files.rename(&pending, &pending.replace(".md", "-20260304-091500-120abc-work.md"))
        })
        .unwrap();
    scribe(&workspace).unwrap();
    let memory = Memory::load(store).unwrap();
    let entry = memory.entries().next().unwrap();
    assert_eq!(
        (entry.body(), entry.run().unwrap().as_str()),
        ("- Retries need jitter\n", "20260304-091500-120abc")
    );
}

#[test]
fn a_summary_replaces_the_core_context_and_the_old_one_is_archived() {
    let (_folder, workspace) = team(&[(
        HISTORY,
        "# Otto\n\n## Core Context\nOld fact.\n\n### 2026-01-01: Work\nx\n\n## Learnings\n- Note\n",
    )]);
    let member = otto(&workspace);
    assert!(core_context::replace(&workspace.store, &member, &filler(7)).is_err());
    core_context::replace(
        &workspace.store,
        &member,
        "```markdown\n## Core Context\n- New fact.\n```",
    )
    .unwrap();
    assert_eq!(
        read(&workspace, HISTORY),
        "# Otto\n\n## Core Context\n\n- New fact.\n\n### 2026-01-01: Work\nx\n\n## Learnings\n- Note\n"
    );
    assert!(read(&workspace, HISTORY_ARCHIVE).contains("Old fact."));
}

#[test]
fn an_entry_in_both_a_log_and_its_archive_is_read_once_unless_the_copy_says_more() {
    let [copied, edited, pinned] =
        ["Copied", "Edited", "Pinned"].map(|title| format!("### 2026-01-01: {title}\n"));
    let log = format!("{copied}x\n{edited}x\n{pinned}x\n");
    let archive = format!("{copied}x\n\n{edited}y\n{pinned}<!-- squad entry pin=yes -->\nx\n");
    let (_folder, workspace) = team(&[(LOG, &log), (ARCHIVE, &archive)]);
    assert_eq!(titles(&workspace, LOG), ["Copied", "Edited", "Pinned"]);
    assert_eq!(titles(&workspace, ARCHIVE), ["Edited", "Pinned"]);
}

#[test]
fn files_with_cr_line_ends_are_folded_and_archived_like_any_other() {
    let log = format!("### 2020-01-01: Old\n{}### 2021-01-01: Kept\n", filler(21));
    let (_folder, workspace, _) = napped(&[
        (LOG, &log.replace('\n', "\r")),
        (ARCHIVE, "### 2019-01-01: Older\rx\r"),
        ("decisions/inbox/a.md", "# Decision: New\rText."),
    ]);
    assert_eq!(titles(&workspace, LOG), ["Kept", "New"]);
    assert_eq!(titles(&workspace, ARCHIVE), ["Older", "Old"]);
    assert!(!workspace.store.read_bytes(LOG).unwrap().unwrap().contains(&b'\n'));
}

#[test]
fn a_pending_file_that_is_not_text_or_has_too_many_entries_stays_out_of_the_log() {
    let many = "### 2026-01-01: A\n".repeat(10_001);
    for (text, reason) in [("#\0 \0A\0\n\0", "UTF-16"), (&many, "limit of 10,000 entries")] {
        let (_folder, workspace, report) = napped(&[("decisions/inbox/a.md", text)]);
        assert!(report.scribe.skipped[0].reason.contains(reason));
        assert_eq!(read(&workspace, LOG), "");
    }
}

#[test]
fn a_note_is_filed_in_the_same_words_whenever_it_is_folded() {
    let filed = [1, 2].map(|second| {
        let (_folder, workspace) = team(&[("decisions/inbox/otto-tabs.md", "Use tabs.\n")]);
        let filed = Draft::edit(&workspace, true, |_, mut draft, mut report| {
            let now = Timestamp::from_second(1_800_000_000 + second).unwrap();
            fold::fold(&mut draft, now, &mut report);
            let entry = draft.memory.entries().next().unwrap();
            Ok((entry.content().collect::<Vec<_>>().join("\n"), entry.date().unwrap()))
        });
        filed.unwrap()
    });
    assert_eq!(filed[0].0, filed[1].0);
    assert!(filed[0].1 < filed[1].1);
}

#[test]
fn pinning_an_entry_does_not_make_the_deeper_one_after_it_a_part() {
    let (_folder, workspace) = team(&[(LOG, "### Undated\nx\n\n#### Deep (2026-03-04)\ny\n")]);
    let ids = || {
        Memory::load(&workspace.store)
            .unwrap()
            .entries()
            .map(|entry| entry.id())
            .collect::<Vec<_>>()
    };
    let before = ids();
    pin(&workspace.store, &before[0].to_string(), true).unwrap();
    assert_eq!((ids(), before.len()), (before.clone(), 2));
}

#[test]
fn a_superseded_rule_stays_so_when_it_is_scrubbed() {
    let (_folder, workspace) =
        team(&[(LOG, "### 2026-01-01: User directive\nMail pat@corp.io.\n")]);
    let id = Memory::load(&workspace.store).unwrap().entries().next().unwrap().id();
    decided(&workspace, "No more mail", "Use chat.", Some(id));
    assert_eq!(check::scrub(&workspace.store, false).unwrap()[0].line, 2);
    let memory = Memory::load(&workspace.store).unwrap();
    let old = memory.find(&id.to_string()).unwrap();
    assert_eq!((old.is_superseded(), old.body()), (true, "Mail [email].\n"));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn scribe_and_nap_keep_every_entry_with_its_id_and_pin(log in any_log(), archive in any_pieces(100, 5), pending in any_pieces(200, 4)) {
        let (archive, pending) = (archive.concat(), pending.concat());
        let (_folder, workspace) = team(&[
            ("config.json", r#"{"memory": {"decisionsKib": 1, "historyKib": 1}}"#),
            (LOG, &log), (ARCHIVE, &archive), ("decisions/inbox/a.md", &pending),
            (HISTORY, &log), (HISTORY_ARCHIVE, &archive), ("agents/otto/inbox/a.md", &pending),
        ]);
        let describe = |entry: Entry<'_>| (entry.is_decision(), entry.id(), entry.is_pinned());
        let entries = || Memory::load(&workspace.store).unwrap().entries().map(describe).collect::<std::collections::BTreeSet<_>>();
        let before = entries();
        let report = nap(&workspace, NapOptions::default()).unwrap();
        let (after, files) = (entries(), snapshot(&workspace));
        prop_assert!(before.is_subset(&after), "{:?} in {files:#?}", before.difference(&after));
        prop_assert!(report.files.iter().all(|file| file.held.is_none_or(|held| held.room(file.limit).is_none())));
        nap(&workspace, NapOptions::default()).unwrap();
        prop_assert_eq!(snapshot(&workspace), files);
    }
}
