//! Other people's MCP clients. `.ci/checks/mcp.sh` installs them and runs these.

use std::path::PathBuf;

use serde_json::json;

use crate::support::clis::{Agent, isolated};
use crate::support::model::Model;
use crate::support::{Outcome, Project, wait_for};

#[test]
#[ignore = "needs the MCP TypeScript client"]
fn the_official_typescript_client_works_with_and_without_a_handshake() {
    let project = Project::with_team();
    project.allow_program("node");
    let modules = std::env::var_os("SQUAD_TEST_MCP_MODULES")
        .map(PathBuf::from)
        .expect("run this through .ci/checks/mcp.sh");
    std::os::unix::fs::symlink(modules, project.home.join("node_modules")).unwrap();
    let script = project.home.join("client.mjs");
    project.write(&script, include_str!("client.mjs"));
    for (start, revision) in [("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28")] {
        let got = Outcome::of(project.command("node").arg(&script).arg(start)).success().json();
        assert_eq!(got["revision"], revision);
        assert_eq!(got["tools"][1]["inputSchema"]["required"], json!(["title", "body"]));
        assert!(
            got["found"]["content"][0]["text"]
                .as_str()
                .unwrap()
                .contains(&format!("Money ({start})")),
            "{got:#}"
        );
        assert_eq!(got["refused"]["isError"], true);
    }
}

/// Starts `agent` with `args`, as a user would after `init --for`.
fn decides(agent: Agent, args: &[&str]) -> (Project, Model) {
    let decision = json!({"title": "Money", "body": "Store integer cents.", "pin": true});
    let model = Model::start([agent.squad_tool("decide", decision)]);
    let project =
        agent.install(&Project::with_team(), &model).with_env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    project.squad(["init", "--for", &agent.id()]).success();
    // OpenCode takes its folder from this.
    let project = project.with_env("PWD", &project.root);
    Outcome::of(project.command(agent.id()).args(args).args(["--model", agent.model()])).success();
    let request = model.last_request();
    assert!(
        request.contains("You coordinate this repository's team"),
        "the coordinator was not loaded: {request}"
    );
    assert!(request.contains("Recorded as"), "the tool was not called: {request}");
    project.squad(["brief", "tester", "anything"]).success().says("Store integer cents.");
    (project, model)
}

#[test]
#[ignore = "needs the agent CLIs"]
fn copilot_loads_our_files_and_records_a_decision() {
    isolated(|| {
        let (_, model) = decides(
            Agent::Copilot,
            &["--agent", "squad", "--trust-folder", "--allow-tool=squad", "-p", "Go"],
        );
        assert!(model.last_request().contains("squad-tester"));
    });
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_loads_our_files_records_a_decision_and_keeps_it_across_compact() {
    isolated(|| {
        let (project, model) =
            decides(Agent::Claude, &["--agent", "squad", "--allowedTools=mcp__squad", "-p", "Go"]);
        assert!(model.last_request().contains("squad-tester"));
        project
            .squad(["decide", "--by", "lead", "--title", "Tabs", "--pin", "Indent with tabs."])
            .success();
        for prompt in ["/compact", "/squad-run a cart"] {
            Outcome::of(project.command("claude").args([
                "--continue",
                "--model",
                "sonnet",
                "-p",
                prompt,
            ]))
            .success();
        }
        let request = model.last_request();
        assert!(
            request.contains("Indent with tabs.") && request.contains("The request: a cart"),
            "{request}"
        );
    });
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_run_that_claude_starts_uses_claude_and_outlives_the_chat() {
    isolated(|| {
        let start = json!({"goal": "Look at the cart", "member": "tester"});
        let model = Model::start([Agent::Claude.squad_tool("run", start)]);
        let project = Agent::Claude.install(&Project::with_team(), &model);
        project.squad(["init", "--for", "claude"]).success();
        project.commit();
        let args = ["--agent", "squad", "--allowedTools=mcp__squad", "-p", "Go"];
        Outcome::of(project.command("claude").args(args)).success();
        let run = || project.json(["log"])["runs"][0].clone();
        wait_for("the run", || run()["status"] != "running");
        assert_eq!(
            (&run()["status"], &run()["steps"][0]["runtime"]),
            (&json!("done"), &json!("claude")),
            "{:#}",
            run()
        );
    });
}

#[test]
#[ignore = "needs the agent CLIs"]
fn codex_loads_our_files_and_records_a_decision() {
    isolated(|| drop(decides(Agent::Codex, &["exec", "--trust", "$squad Go"])));
}

#[test]
#[ignore = "needs the agent CLIs"]
fn opencode_loads_our_files_and_records_a_decision() {
    isolated(|| {
        drop(decides(Agent::Opencode, &["run", "--agent", "squad", "--pure", "--title", "t", "Go"]))
    });
}

#[test]
#[ignore = "needs the agent CLIs"]
fn gemini_loads_our_files_and_records_a_decision() {
    isolated(|| {
        drop(decides(Agent::Gemini, &["--allowed-tools", "mcp_squad_decide", "-p", "/squad Go"]))
    });
}
