//! A colleague who stays on Squad.

use squad::Workspace;
use squad::memory::Memory;

use super::{LOG, all_memory, decide, old_entries};
use crate::support::{Outcome, Project};

#[test]
#[ignore = "needs Squad from npm: run .ci/checks/memory.sh"]
fn squads_nap_and_ours_take_turns_and_every_entry_keeps_its_id_and_pin() {
    let project = Project::with_team();
    project.allow_program("node");
    let module = std::env::var("SQUAD_TEST_PEER_NAP").unwrap();
    let script = "import(process.argv[1]).then(peer => peer.runNap({squadDir: '.squad'}))";
    let memory = || {
        Memory::load(&Workspace::at(&project.library_env(), &project.root).unwrap().store).unwrap()
    };

    project.write(
        LOG,
        format!("### 2019-01-01: Never push to main\nA standing rule.\n\n{}", old_entries(10)),
    );
    let rule = memory().entries().next().unwrap().id().to_string();
    project.squad(["pin", &rule]).success();
    let mut recorded = Vec::new();
    for turn in 0..8 {
        let body = format!(
            "Turn {turn} begins.\n\n## Why\n{}\nTurn {turn} ends.",
            "Reasons at length.\n".repeat(600)
        );
        recorded.push(decide(&project, &format!("Choice {turn}"), &body));
        match turn % 2 {
            0 => Outcome::of(project.command("node").args(["-e", script, &module])).success(),
            _ => project.squad(["nap"]).success(),
        };
    }

    let (memory, text) = (memory(), all_memory(&project));
    for (turn, id) in recorded.iter().enumerate() {
        assert!(memory.find(id).unwrap().text().contains(&format!("Turn {turn} ends.")));
        assert_eq!(text.matches(&format!("Turn {turn} begins.")).count(), 1);
    }
    assert!((0..10).all(|n| text.matches(&format!("Rule {n}.")).count() == 1));
    // Squad knows nothing of pins, so it has archived this one.
    let rule = memory.find(&rule).unwrap();
    assert_eq!((rule.path(), rule.is_pinned()), ("decisions-archive.md", true));
    project.squad(["brief", "lead", "Rename a variable"]).success().says("A standing rule.");
}
