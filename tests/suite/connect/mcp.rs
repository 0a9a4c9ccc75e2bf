//! `squad mcp`

use serde_json::json;

use super::client::{self, Client};
use super::{BUILDER, branch, told, with_checkpoint};
use crate::support::{Project, wait_for};

#[test]
fn what_is_recorded_can_be_searched_and_is_in_the_next_brief() {
    let project = Project::with_team();
    let mut client = Client::start(&project, &["mcp"]);
    assert_eq!(
        client.tools(),
        ["search", "decide", "learn", "route", "brief", "run", "status", "control"]
    );
    client.call(
        "decide",
        json!({"title": "Money", "body": "Store integer cents.", "pin": true, "supersedes": ""}),
    );
    client.call("learn", json!({"by": "tester", "text": "The clock is frozen in tests."}));
    assert!(client.call("search", json!({"query": "cents"})).contains("Store integer cents."));
    let brief = client.call("brief", json!({"member": "tester", "task": "Test the clock"}));
    assert!(brief.contains("integer cents") && brief.contains("clock is frozen"), "{brief}");
    assert!(
        client.call("route", json!({"task": "Write tests for the cart"})).starts_with("tester")
    );
    assert!(client.call("status", json!({})).contains("- tester"));
}

#[test]
fn a_bad_call_says_what_is_wrong_and_the_server_goes_on() {
    let project = Project::new();
    let mut client = Client::start(&project, &["mcp"]);
    assert!(client.refusal("status", json!({})).contains("squad init"));
    project.squad(["init"]).success();
    assert!(client.refusal("decide", json!({"title": "x"})).contains("missing field `body`"));
    assert!(
        client
            .refusal("decide", json!({"title": "x", "body": "y", "pinned": true}))
            .contains("`pin`")
    );
    assert!(
        client
            .refusal("learn", json!({"by": "testr", "text": "x"}))
            .contains("did you mean `tester`")
    );
    assert_eq!(client.request("tools/call", json!({"name": "nap"}))["error"]["code"], -32602);
}

#[test]
fn a_run_is_started_rejected_approved_and_finished() {
    let project = with_checkpoint();
    let mut client = Client::start(&project, &["mcp", "--agent-cmd", &project.agent(BUILDER)]);
    let started = client.call("run", json!({"goal": "a cart", "pipeline": "checked"}));
    let run = started.split('`').nth(1).unwrap();
    let wait_until = |client: &mut Client, text: &str| {
        wait_for(text, || client.call("status", json!({"run": run, "wait": true})).contains(text));
    };
    wait_until(&mut client, "I made build.txt");
    assert!(client.refusal("control", json!({"run": run, "action": "reject"})).contains("reason"));
    client.call("control", json!({"run": run, "action": "reject", "reason": "Make it blue"}));
    wait_until(&mut client, "(tester): waiting");
    assert!(told(&project, "build").contains("Make it blue"));
    client.call("control", json!({"run": run, "action": "approve"}));
    wait_until(&mut client, "is done");
    assert_eq!(project.git(["show", &format!("{}:finish.txt", branch(&project))]), "made");
}

#[test]
fn a_member_records_and_reports_but_cannot_approve() {
    let project = with_checkpoint();
    let agent = client::script(&[
        ("decide", json!({"title": "Carts", "body": "A cart expires after a day."})),
        (
            "squad_state_append",
            json!({"key": "agents/tester/history.md", "content": "- Carts are slow to seed.\n"}),
        ),
        ("progress", json!({"text": "half way there"})),
        ("control", json!({"run": "$SQUAD_RUN", "action": "approve", "step": "build"})),
    ]);
    let agent = project.agent(&format!("{agent}{BUILDER}"));
    project.squad(["run", "--pipeline", "checked", "--agent-cmd", &agent, "a cart"]).exits(3);
    assert!(project.read(project.home.join("answers")).contains("not for a member inside a run"));
    project.squad(["dashboard"]).success().says("half way there");
    let recorded = project.git(["diff", "main", &branch(&project), "--", ".squad"]);
    assert!(recorded.contains("A cart expires") && recorded.contains("slow to seed"), "{recorded}");
    assert_eq!(project.git(["status", "--porcelain"]), "");
}

#[test]
fn squads_own_calls_are_answered() {
    let project = Project::with_team();
    let mut client = Client::start(&project, &["state-mcp"]);
    assert!(client.tools().iter().any(|tool| tool == "squad_state_health"));
    client.call("squad_state_health", json!({}));
    for body in ["Use A.", "Use B."] {
        client.call("squad_decide", json!({"author": "Squad (Coordinator)", "summary": "Same", "body": body, "references": ["#1"]}));
    }
    assert_eq!(
        client.call("squad_state_list", json!({"dir": "decisions/inbox"})).lines().count(),
        2
    );

    client.call("squad_state_write", json!({"key": ".squad/log/today.md", "content": "one\n"}));
    client.call("squad_state_append", json!({"key": "log\\today.md", "content": "two\n"}));
    assert_eq!(client.call("squad_state_read", json!({"key": "log/today.md"})), "one\ntwo\n");
    client.call("squad_state_delete", json!({"key": "log/today.md"}));
    client.refusal("squad_state_read", json!({"key": "log/today.md"}));

    for key in [
        "team.md",
        "config.json",
        "log/../team.md",
        "../README.md",
        "/log/a.md",
        "log/",
        "decisions/inbox",
    ] {
        client.refusal("squad_state_write", json!({"key": key, "content": "x"}));
        client.refusal("squad_state_delete", json!({"key": key}));
    }
    client.refusal("squad_state_read", json!({"key": "../README.md"}));
}

#[test]
fn an_entry_that_squads_scribe_drops_goes_to_the_archive() {
    let project = Project::with_team();
    let [old, kept, folded, lost] = ["Old", "Kept", "Folded", "Lost"]
        .map(|name| format!("### 2026-01-02: {name}\nThe {name} rule.\n\n"));
    project.write(".squad/decisions.md", format!("# Decisions\n\n{old}{kept}"));
    project.write(".squad/decisions/inbox/a.md", &folded);
    project.write(".squad/decisions/inbox/b.md", &lost);
    let mut client = Client::start(&project, &["mcp"]);
    client.call(
        "squad_state_write",
        json!({"key": "decisions.md", "content": format!("# Decisions\n\n{kept}{folded}")}),
    );
    for key in ["decisions/inbox/a.md", "decisions/inbox/b.md"] {
        client.call("squad_state_delete", json!({"key": key}));
    }
    let archive = project.read(".squad/decisions-archive.md");
    assert_eq!(
        ["Old", "Kept", "Folded", "Lost"].map(|name| archive.contains(name)),
        [true, false, false, true],
        "{archive}"
    );
}

#[test]
fn a_server_that_is_running_obeys_each_edit_and_briefs_as_the_command_does() {
    let project = Project::with_team();
    let mut client = Client::start(&project, &["mcp"]);
    let task = "Fix the refund ledger";
    for (member, gate) in [("tester", "make one"), ("lead", "make two")] {
        let rules = format!("| Work Type | Route To |\n|---|---|\n| refund ledger | {member} |\n");
        project.write(".squad/routing.md", rules);
        project.write(".squad/config.json", json!({"gates": [gate]}).to_string());
        project
            .write(".squad/decisions.md", format!("### 2026-01-02: Refunds\nAsk the {member}.\n"));
        assert!(client.call("route", json!({"task": task})).starts_with(member));
        let found = client.call("search", json!({"query": "refunds"}));
        assert!(found.contains(&format!("Ask the {member}.")), "{found}");
        let brief = client.call("brief", json!({"member": "lead", "task": task}));
        assert!(brief.contains(gate), "{brief}");
        assert_eq!(brief.trim(), project.squad(["brief", "lead", task]).success().stdout.trim());
    }
    assert_eq!(client.refusal("route", json!({"task": " "})), "`task` is empty");
}
