use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Result;
use crate::memory::Memory;
use crate::rank::tokens::exact;
use crate::store::Store;
use crate::team::Team;

struct Sample {
    _folder: tempfile::TempDir,
    store: Store,
    team: Team,
}

impl Sample {
    fn new(files: &[(&str, &str)]) -> Self {
        let (_folder, store, team) =
            Team::sample(&[("Otto", "Backend Dev"), ("Wren", "Tester")], files);
        Self { _folder, store, team }
    }

    fn ask(&self, task: &str, rank_by: Option<&str>, budget: usize) -> Result<Brief> {
        let member = &self.team.members[0];
        brief(&self.store, &self.team, &BriefRequest { member, task, rank_by, budget })
    }

    fn brief(&self, task: &str) -> Brief {
        self.ask(task, None, 2000).unwrap()
    }

    fn search(&self, text: &str) -> Vec<Hit> {
        search(&self.store, text, 10).unwrap()
    }
}

/// Recent rules, each on a topic of its own.
fn many(title: &str, count: usize) -> String {
    let entry = |n| {
        format!(
            "### 2026-05-01: {title} w{n}\n**By:** Wren\nWidget w{n} must never share a socket with w{}.\n\n",
            n + 1
        )
    };
    (0..count).map(entry).collect()
}

const REFUNDS: &str =
    "### 2020-01-01: Refunds\n**By:** Wren\nA refund must never exceed the original charge.\n\n";
const DIRECTIVE: &str = "### 2019-01-01: User directive\n**What:** Never push to main.\n\n";

#[test]
fn when_everything_fits_everything_is_given() {
    let sample = Sample::new(&[
        ("agents/otto/charter.md", "# Otto\nI own billing."),
        (
            "decisions.md",
            &format!(
                "# Decisions\n\n## Governance\n\nAsk before deleting.\n\n{REFUNDS}```\nlet code = 1;\n```\n"
            ),
        ),
        (
            "agents/otto/history.md",
            "## Core Context\n\nA shop.\n\n## Learnings\n\n- Retries need jitter.\n",
        ),
        ("agents/wren/history.md", "## Learnings\n\n- Only Wren knows this.\n"),
        (
            "skills/queues/SKILL.md",
            "---\ndescription: How to drain a queue\n---\nPause the producers.",
        ),
    ]);
    let Brief { text, left_out, .. } = sample.brief("Paint the shed");
    for line in [
        "own billing",
        "Ask before",
        "**By:** Wren",
        "let code",
        "A shop",
        "jitter",
        "drain a queue",
        "Pause the",
    ] {
        assert!(text.contains(line), "{line} is not in:\n{text}");
    }
    assert!(
        text.ends_with("# Task\n\nPaint the shed\n")
            && !text.contains("Only Wren")
            && left_out == 0
    );
}

#[test]
fn an_old_rule_is_found_wherever_it_is_kept() {
    let log = many("Topic", 300);
    for path in [
        "decisions-archive.md",
        "decisions/decisions.md",
        "decisions/archive/2020-Q1.md",
        "decisions/inbox/wren-refunds.md",
        "agents/otto/history-archive.md",
        "skills/refunds/SKILL.md",
    ] {
        let brief =
            Sample::new(&[("decisions.md", &log), (path, REFUNDS)]).brief("Allow partial refunds");
        assert!(brief.text.contains("never exceed the original charge"), "{path}");
        assert!(brief.left_out > 200 && brief.text.contains("squad search"));
        assert_eq!(brief.quotes[0].source.path, format!(".squad/{path}"));
    }
}

#[test]
fn a_rule_is_quoted_out_of_a_long_entry_with_its_heading() {
    let story: String =
        (0..400).map(|n| format!("- Added file number {n} to the build\n")).collect();
    let log = format!(
        "# Decision: Billing\n**Date:** 2026-01-01\n## Changes\n{story}## Rejected\n- Refund by cheque, since it must be posted by hand.\n"
    );
    let text = Sample::new(&[("decisions.md", &log)]).brief("Allow refunds").text;
    assert!(text.contains("Rejected:\n- Refund by cheque"), "{text}");
}

#[test]
fn a_rule_that_shares_no_word_with_the_task_follows_the_best_match() {
    let log = format!(
        "### 2020-01-01: Checkout\nCheckout must call the Stripe gateway.\n\nCheckout should log each Stripe gateway reply.\n\n\
         ### 2020-01-02: Gateway\nEvery call to the Stripe gateway must carry an idempotency key.\n\n{}",
        many("Topic", 300)
    );
    assert!(
        Sample::new(&[("decisions.md", &log)])
            .brief("Speed up checkout")
            .text
            .contains("idempotency key")
    );
}

#[test]
fn what_never_changes_comes_first() {
    let log = format!("{REFUNDS}{}", many("Topic", 300));
    let sample = Sample::new(&[
        ("decisions.md", &log),
        ("decisions-archive.md", DIRECTIVE),
        ("agents/otto/history.md", "## Core Context\n\nA shop.\n"),
    ]);
    let [one, other] =
        ["Allow refunds", "Widget w7 drops its socket"].map(|task| sample.brief(task).text);
    let (stable, _) = one.split_once("# Team decisions").unwrap();
    assert!(one != other && other.starts_with(stable));
    assert!(stable.contains("Never push to main") && stable.contains("A shop"));
}

#[test]
fn too_many_pins_are_ranked_within_their_share() {
    let pins = many("User directive", 200) + &REFUNDS.replace("Refunds", "User directive");
    let sample = Sample::new(&[("decisions.md", &pins)]);
    let brief = sample.brief("Allow refunds");
    let pinned = brief.sections.iter().find(|section| section.title == "Pinned rules").unwrap();
    assert!(brief.pins_ranked && pinned.tokens <= 800, "{}", pinned.tokens);
    assert!(brief.text.contains("original charge") && brief.text.contains("exceed 40%"));
    assert!(pin_load(&Memory::load(&sample.store).unwrap(), 2000).is_over());
}

#[test]
fn a_superseded_decision_is_searchable_but_in_no_brief() {
    let old = "### 2020-01-01: Refund by cheque\n**Status:** Superseded\nPost a cheque.\n\n";
    for filler in [0, 300] {
        let sample =
            Sample::new(&[("decisions.md", &format!("{old}{REFUNDS}{}", many("Topic", filler)))]);
        assert!(!sample.brief("Refund by cheque").text.contains("Post a cheque"));
        assert!(sample.search("cheque")[0].source.superseded);
    }
}

#[test]
fn a_rule_on_file_twice_is_quoted_once() {
    let log = format!("{REFUNDS}{}", many("Topic", 300));
    let sample = Sample::new(&[("decisions.md", &log), ("decisions/decisions.md", REFUNDS)]);
    assert_eq!(sample.brief("Allow refunds").text.matches("original charge").count(), 1);
    assert_eq!(sample.search("refund").len(), 1);
}

#[test]
fn a_diff_chooses_memory_without_being_shown() {
    let sample = Sample::new(&[("decisions.md", &format!("{REFUNDS}{}", many("Topic", 300)))]);
    let text =
        sample.ask("Look this over", Some("+fn issueRefund(charge: Charge)"), 2000).unwrap().text;
    assert!(text.contains("original charge") && !text.contains("issueRefund"));
    assert!(!sample.brief("Look this over").text.contains("original charge"));
}

#[test]
fn a_task_is_refused_and_never_cut() {
    let error = Sample::new(&[]).ask(&"word ".repeat(3000), None, 2000).unwrap_err();
    assert!(error.with_hints().contains("briefTokens"));
}

#[test]
fn secrets_and_escapes_reach_neither_brief_nor_hit() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for filler in [0, 300] {
        let log = format!(
            "### 2026-01-01: Deploy\nDeploy must use {token} \x1b[2Jand\0 nothing else.\n\n{}",
            many("Topic", filler)
        );
        let sample = Sample::new(&[("decisions.md", &log)]);
        for text in [sample.brief("Deploy").text, sample.search("deploy").remove(0).text] {
            assert!(text.contains("must use [redacted] and nothing else"), "{text}");
        }
    }
}

#[test]
fn rules_for_a_step_without_a_member_carry_their_ids() {
    let sample =
        Sample::new(&[("decisions.md", &format!("{DIRECTIVE}{REFUNDS}{}", many("Topic", 300)))]);
    let rules = rules_for(&sample.store, "refunds", 600).unwrap();
    assert!(rules.contains(&sample.search("refund")[0].source.id) && rules.contains("Never push"));
    assert!(exact(&rules) <= 600);
    assert_eq!(rules_for(&Store::sample(&[]).1, "refunds", 600).unwrap(), "");
}

#[test]
fn search_reads_every_history_and_finds_marks_and_ids() {
    let long = format!(
        "### 2026-01-01: Style\n{}- C# files end in a newline.\n",
        "- Keep lines short.\n".repeat(200)
    );
    let sample = Sample::new(&[
        ("decisions.md", &long),
        ("agents/wren/history.md", "## Learnings\n\n- 결제는 재시도하지 않는다\n"),
    ]);
    assert_eq!(sample.search("결제")[0].source.member.as_ref().unwrap().as_str(), "wren");
    assert_eq!(sample.search("C#").len(), 1);
    assert!(sample.search("zeppelin").is_empty());

    let hit = sample.search("newline").remove(0);
    assert!(hit.is_partial && hit.text.contains("C# files") && hit.excerpt.contains("C# files"));
    assert!(!sample.search(&hit.source.id)[0].is_partial);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_brief_exceeds_its_budget(
        lines in prop::collection::vec("(### 2026-01-01: |### User directive |## |- |\\| |```|)([a-f0-9 ]{1,9}|must |\\PC){0,30}", 0..150),
        task in "[a-f ]{1,200}",
        budget in 500_usize..3000,
    ) {
        let text = lines.join("\n");
        let core = format!("## Core Context\n{text}");
        let paths = ["decisions.md", "agents/otto/charter.md", "skills/a/SKILL.md"];
        let sample = Sample::new(&[&paths.map(|path| (path, text.as_str()))[..], &[("agents/otto/history.md", &core)]].concat());
        let brief = sample.ask(&task, None, budget).unwrap();
        prop_assert!(exact(&brief.text) <= budget && brief.tokens <= budget, "{} {}", exact(&brief.text), brief.tokens);
        prop_assert!(brief.text.contains(task.trim()));
    }
}
