//! `squad init --for`

use serde_json::json;

use crate::support::Project;

const ALL: &str = "copilot,claude,codex,opencode,gemini";

#[test]
fn writing_twice_changes_nothing_and_removing_leaves_no_trace() {
    let project = Project::with_team();
    project.write(
        ".mcp.json",
        "{\n    \"mcpServers\": {\n        \"db\": {\"command\": \"db\"}\n    }\n}\n",
    );
    project.write(".github/agents/mine.agent.md", "mine\n");
    project.commit();
    project.squad(["init"]).success().says("squad init --for");

    project.squad(["init", "--for", ALL]).success().says("copilot --agent squad");
    assert!(project.read(".mcp.json").contains(r#""db": {"command": "db"}"#));
    assert!(project.read(".claude/agents/squad-tester.md").contains("squad brief tester"));
    assert_eq!(project.json(["init", "--for", ALL])["hosts"]["written"], json!([]));

    project.squad(["init", "--for", ALL, "--remove"]).success();
    assert_eq!(project.git(["status", "--porcelain", "--ignored"]), "");
    assert!(!project.exists(".claude") && !project.exists(".github/skills"));
}

#[test]
fn an_edited_file_is_neither_overwritten_nor_removed() {
    let project = Project::with_team();
    project.squad(["init", "--for", "claude"]).success();
    let edited = project
        .read(".claude/agents/squad.md")
        .replace("You coordinate", "In French, you coordinate");
    project.write(".claude/agents/squad.md", &edited);
    for args in [&["init", "--for", "claude"][..], &["init", "--for", "claude", "--remove"]] {
        project.squad(args).success().says(".claude/agents/squad.md, which has your edits");
        assert_eq!(project.read(".claude/agents/squad.md"), edited);
    }
}

#[test]
fn squads_own_coordinator_stays_beside_ours() {
    let project = Project::with_team();
    project.write(".github/agents/squad.agent.md", "---\nname: Squad\n---\n");
    project.squad(["init", "--for", "copilot"]).success().says("copilot --agent squad-coordinator");
    assert_eq!(project.read(".github/agents/squad.agent.md"), "---\nname: Squad\n---\n");
    assert!(project.exists(".github/agents/squad-coordinator.agent.md"));
}

#[test]
fn a_shared_entry_stays_while_another_agent_needs_it() {
    let project = Project::with_team();
    project.squad(["init", "--for", "copilot", "--for", "claude"]).success();
    project.squad(["init", "--for", "claude", "--remove"]).success();
    assert!(project.exists(".mcp.json") && !project.exists(".claude"));
}

#[test]
fn the_pointer_of_a_member_who_left_goes() {
    let project = Project::with_team();
    project.squad(["init", "--for", "codex"]).success();
    project.squad(["member", "remove", "tester"]).success();
    assert_eq!(
        project.json(["init", "--for", "codex"])["hosts"]["removed"],
        json!([".codex/agents/squad-tester.toml"])
    );
}

#[test]
fn broken_settings_change_nothing() {
    let project = Project::with_team();
    project.write(".claude/settings.json", "{\n  \"hooks\": {\n");
    project.commit();
    project.squad(["init", "--for", "claude"]).exits(1).says(".claude/settings.json:");
    assert_eq!(project.git(["status", "--porcelain"]), "");
}

#[test]
fn the_compact_hook_gives_the_pinned_rules_and_the_waiting_run() {
    let project = super::with_checkpoint();
    project
        .squad(["decide", "--by", "lead", "--title", "Money", "--pin", "Store integer cents."])
        .success();
    project
        .squad([
            "run",
            "--pipeline",
            "checked",
            "--agent-cmd",
            &project.agent(super::BUILDER),
            "a cart",
        ])
        .exits(3);
    project
        .squad(["recap"])
        .success()
        .says("Store integer cents.")
        .says("`build` (tester): waiting");
}
