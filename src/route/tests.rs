use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const MEMBERS: &[(&str, &str)] = &[
    ("Ada", "Lead"),
    ("Otto", "Backend Dev"),
    ("Juniper", "Frontend Dev"),
    ("Wren", "Tester"),
    ("Link", "Docs"),
];

fn router(files: &[(&str, &str)]) -> Router {
    let (_folder, store, team) = Team::sample(MEMBERS, files);
    Router::new(&store, &team).unwrap()
}

fn with_rules(routing: &str) -> Router {
    router(&[("routing.md", routing)])
}

fn first(router: &Router, task: &str) -> String {
    router.route(task, &[])[0].member.to_string()
}

#[test]
fn roles_alone_route_a_new_team() {
    let router = router(&[]);
    for (task, member) in [
        ("Build fails on database migration", "otto"),
        ("Center the button in the dialog", "juniper"),
        ("Write tests for the refund endpoint", "wren"),
        ("Review the proposal for sharding", "ada"),
        ("Document the new flags in the README", "link"),
    ] {
        assert_eq!(first(&router, task), member, "{task}");
    }
}

#[test]
fn a_task_with_no_evidence_goes_to_the_lead_without_confidence() {
    let candidates = router(&[]).route("Quux the zorble", &[]);
    assert_eq!(candidates[0].member.as_str(), "ada");
    assert!(!candidates[0].is_sure() && !candidates[0].reasons.is_empty());
}

#[test]
fn past_work_tells_two_developers_apart() {
    let router = router(&[
        ("agents/juniper/history.md", "### 2026-01-02: Minimap zoom\nThe minimap caches tiles.\n"),
        (
            "agents/otto/history.md",
            "### 2026-01-02: Ledger\n📌 Team update: minimap minimap minimap\n",
        ),
        ("orchestration-log/2026-01-03T10-00-otto.md", "**Task:** Dunning letters for the ledger"),
    ]);
    assert_eq!(first(&router, "Fix the minimap zoom"), "juniper");
    assert_eq!(first(&router, "Fix dunning letters"), "otto");
}

#[test]
fn an_index_changes_no_answer() {
    let files = [
        ("agents/juniper/history.md", "### Minimap zoom\nThe minimap caches mapTiles — café.\n"),
        ("agents/otto/history.md", "### Ledger\nCached the ledger.\n### Zooming\nTiles too.\n"),
        ("routing.md", "- tiles → Wren"),
    ];
    let (plain, indexed) = (router(&files), router(&files).indexed());
    for task in ["Cache the minimap", "Zoom the cafe", &long_task("tiles")] {
        assert_eq!(indexed.route(task, &[]), plain.route(task, &[]), "{task}");
    }
}

#[test]
fn a_member_who_is_addressed_gets_the_task() {
    let router = router(&[]);
    for task in [
        "Juniper, fix the SQL query",
        "juniper: fix the SQL query",
        "Fix the SQL query @juniper",
        "Ask Juniper to fix the SQL query",
        "Have Juniper fix the SQL query",
        "Fix the SQL query. Assign to Juniper.",
    ] {
        let candidates = router.route(task, &[]);
        assert_eq!(
            (candidates[0].member.as_str(), candidates[0].confidence),
            ("juniper", 1.0),
            "{task}"
        );
    }
}

#[test]
fn a_member_who_is_only_mentioned_does_not() {
    let router = router(&[]);
    assert_eq!(first(&router, "Review Juniper's proposal"), "ada");
    assert_eq!(first(&router, "Have link buttons open a dialog"), "juniper");
    assert_eq!(first(&router, "Fix the API for juniper@otto.example and @wren/sdk"), "otto");
}

#[test]
fn a_label_beats_everything_else() {
    let router = with_rules("| Label | Who |\n|-|-|\n| `a11y` | Link |\n| `squad` | Lead |\n");
    let route = |task, label: &str| router.route(task, &[label.into()])[0].member.to_string();
    assert_eq!(route("Otto, fix the API", "Squad:Wren"), "wren");
    assert_eq!(route("Fix the API", "A11Y"), "link");
    assert_eq!(route("Fix the API", "squad"), "otto");
}

#[test]
fn the_longest_owned_path_wins() {
    let router = with_rules(
        "| Module | Primary | Secondary |\n|-|-|-|\n| `src/` | Ada | — |\n| src/pay/ | Wren | — |\n\
         | `**/*.{tf,hcl}` | Link | — |\n| `docs/` | Nobody | Ada |\n| `my web/` | Juniper | — |\n",
    );
    for (task, member) in [
        ("Crash\n\nin the API, at src\\pay\\refund.rs:12.", "wren"),
        ("Fix the API in src/payroll/run.rs", "ada"),
        ("Fix the API in (https://example.com/o/r/blob/main/src/pay/a.rs#L3)", "wren"),
        ("Fix the API in main.tf", "link"),
        ("Fix the API in docs/a.md", "ada"),
        ("Fix the API in `my web/api.ts`", "juniper"),
        ("Fix the API and its docs", "otto"),
    ] {
        assert_eq!(first(&router, task), member, "{task}");
    }
}

#[test]
fn a_phrase_wins_in_every_dialect() {
    for routing in [
        "## Routing Table\n| Work Type | Route To | Examples |\n|-|-|-|\n| Money | Wren | invoices, refunds |",
        "| Work Type | Agent | Examples |\r\n|-|-|-|\r\n| Money | Wren 🧪 | Refunds |\r\n",
        "| Work Type | Primary | Secondary |\n|-|-|-|\n| Invoices & refunds | **wren** | Otto |",
        "| Work Type | Primary Agent | Fallback |\n|-|-|-|\n| Refunds | Tester | Lead |",
        "| Signal | Route to | Notes |\n|-|-|-|\n| refund | Wren (checks) + Otto | sync |",
        "| Keywords | Route To |\n|-|-|\n| refunds | Wren primary, Otto secondary |",
        "| Signal | Route to Wren |\n|-|-|\n| Refunds | Primary |",
        "- invoices, refunds → Wren",
    ] {
        let candidates = with_rules(routing).route("Fix the refund endpoint", &[]);
        assert!(candidates[0].member.as_str() == "wren" && candidates[0].is_sure(), "{routing}");
        assert!(candidates[0].reasons[0].starts_with("routing.md:"), "{routing}");
    }
    let json = r#"[{"workType": "Money", "routeTo": "Wren", "examples": ["refunds"]}]"#;
    assert_eq!(first(&router(&[("routing-table.json", json)]), "Fix the refund endpoint"), "wren");
}

fn long_task(topic: &str) -> String {
    format!("Write regression tests and fixtures for the failures that we saw last week in {topic}")
}

#[test]
fn a_phrase_beats_any_evidence() {
    let router =
        with_rules("| Work Type | Route To |\n|-|-|\n| services, dunning, dead letters | Link |");
    assert_eq!(first(&router, &long_task("the ledger")), "wren");
    for topic in ["two services", "dunning", "dead letters"] {
        assert_eq!(first(&router, &long_task(topic)), "link", "{topic}");
    }
}

#[test]
fn only_an_everyday_word_in_a_long_task_competes_with_a_rule_named_in_short() {
    let router = with_rules(
        "| Work Type | Route To |\n|-|-|\n| services, dunning, dead letters | Link |\n| Smoke tests | Wren |",
    );
    assert_eq!(first(&router, &long_task("two services")), "wren");
    assert_eq!(first(&router, "Write regression tests for two services"), "link");
    assert_eq!(first(&router, &long_task("dunning")), "link");
    assert_eq!(first(&router, &long_task("dead letters")), "link");
}

#[test]
fn a_phrase_matches_however_its_accents_are_saved_and_without_spaces() {
    let router = with_rules("| Work Type | Route To |\n|-|-|\n| cafe\u{301} menu, 退款 | Link |");
    assert_eq!(first(&router, "Fix the café menu endpoint"), "link");
    assert_eq!(first(&router, "Fix API 的退款错误"), "link");
}

#[test]
fn evidence_settles_two_phrases() {
    let router =
        with_rules("| Work Type | Route To |\n|-|-|\n| refunds | Link |\n| invoices | Juniper |");
    assert_eq!(first(&router, "Style the page of refunds and invoices"), "juniper");
}

#[test]
fn rules_for_nobody_are_reported_with_their_lines() {
    let routing = "| Work Type | Route To |\n|-|-|\n| a | Adaline |\n| b | {Name} |\n| c | Otto + whoever fits |\n\
                   | d | Scribe |\n| e | @copilot |\n| f | — |\n";
    let (_folder, store, team) = Team::sample(MEMBERS, &[("routing.md", routing)]);
    let dead: Vec<_> = dead_routes(&store, &team)
        .unwrap()
        .into_iter()
        .map(|dead| (dead.line, dead.name))
        .collect();
    assert_eq!(dead, [(3, "Adaline".into()), (4, "{Name}".into())]);
}

#[test]
fn examples_are_checked_and_teach_nothing() {
    let routing = "| Example task | Expected |\n|-|-|\n| Fix the SQL query | Otto or Ada |\n| Zorble | Wren |\n\n\
                   ## Examples\n- \"Style the page\" → Juniper\n";
    let (_folder, store, team) = Team::sample(MEMBERS, &[("routing.md", routing)]);
    let results = test_examples(&store, &team).unwrap();
    assert_eq!(
        results.iter().map(|r| (r.line, r.passed)).collect::<Vec<_>>(),
        [(3, true), (4, false), (7, true)]
    );
    assert_eq!(results[1].message(), "\"Zorble\" goes to ada, not to wren");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_rules_and_task_give_an_ordered_distribution(
        rows in "([|`*/.,{}()\n -]|Otto|Wren|api|→|\\PC){0,80}",
        task in "([@/.,:* ]|Otto|Wren|api|\\PC){0,30}",
    ) {
        let candidates = with_rules(&format!("| Path | Route To |\n|-|-|\n| {rows}")).route(&task, &[]);
        prop_assert_eq!(candidates.len(), MEMBERS.len());
        prop_assert!(candidates.is_sorted_by(|a, b| a.confidence >= b.confidence));
        prop_assert!((candidates.iter().map(|c| c.confidence).sum::<f64>() - 1.0).abs() < 1e-6);
    }
}
