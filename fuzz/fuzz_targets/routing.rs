//! Any text as `routing.md`. Its last line is also the task.
#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use squad::Workspace;
use squad::route::Router;
use squad::team::{ROUTING, Team};
use squad_fuzz::{accepted, either_line_end, project, write};

static PROJECT: LazyLock<Workspace> = LazyLock::new(|| project("routing"));
static TEAM: LazyLock<Team> = LazyLock::new(|| Team::load(&PROJECT.store).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let task = text.lines().next_back().unwrap_or_default();
    either_line_end(text, |text| {
        write(&PROJECT.store.dir().join(ROUTING), text);
        let router = accepted(Router::new(&PROJECT.store, &TEAM), text)?;
        let candidates = router.route(task, &["bug".to_owned()]);

        let members: HashSet<_> = candidates.iter().map(|candidate| &candidate.member).collect();
        assert_eq!(members, TEAM.agents().map(|agent| &agent.id).collect());
        assert_eq!(members.len(), candidates.len(), "a member is ranked twice");
        assert!(candidates.is_sorted_by(|a, b| a.confidence >= b.confidence), "{candidates:?}");
        let total: f64 = candidates.iter().map(|candidate| candidate.confidence).sum();
        assert!((total - 1.0).abs() < 0.01, "the confidences add up to {total}");
        assert!(!candidates[0].reasons.is_empty(), "the choice has no reason");
        // Sums in another order may differ in their last digits.
        let ranking =
            candidates.into_iter().map(|one| (one.member, format!("{:.4}", one.confidence)));
        Some(ranking.collect::<Vec<_>>())
    });
});
