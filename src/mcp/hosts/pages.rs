//! The coordinator, members and slash commands, in each agent's own format.
//!
//! None of them quotes a charter or a decision. They point at the tools, and so cannot go stale.

use serde_json::json;

use super::Host;
use crate::team::{Member, Team};
use crate::text;

pub const COORDINATOR: &str = include_str!("coordinator.md");
const ABOUT: &str =
    "Works with this repository's team of agents: routes tasks, starts runs and keeps its memory";

/// Name, description and prompt.
const COMMANDS: [(&str, &str, &str); 3] = [
    (
        "squad-run",
        "Have the team do a task, on a branch",
        "Start the request with the `run` tool of the `squad` MCP server, and follow it with `status`. \
         If it waits for approval, show me the result and ask.",
    ),
    (
        "squad-status",
        "Show the team and its runs",
        "Call the `status` tool of the `squad` MCP server, and tell me briefly what needs me.",
    ),
    (
        "squad-decide",
        "Record a rule that the team must follow",
        "Record the request as a pinned decision, in my own words, with the `decide` tool of the `squad` \
         MCP server. `search` first: if it replaces an earlier decision, pass that id as `supersedes`.",
    ),
];

/// A file that is ours as a whole. Its path is relative to the project.
pub struct Page {
    pub path: String,
    pub body: String,
}

/// The folders that hold nothing of another host's.
pub fn folders(host: Host) -> [&'static str; 2] {
    match host {
        Host::Copilot => [".github/agents", ".github/skills"],
        Host::Claude => [".claude/agents", ".claude/commands"],
        Host::Codex => [".codex/agents", ".codex/skills"],
        Host::Opencode => [".opencode/agents", ".opencode/commands"],
        Host::Gemini => [".gemini/agents", ".gemini/commands"],
    }
}

pub fn coordinator(host: Host, name: &str) -> Page {
    let [agents, commands] = folders(host);
    match host {
        Host::Copilot | Host::Claude => agent(host, name, ABOUT, COORDINATOR),
        Host::Opencode => markdown(
            format!("{agents}/{name}.md"),
            &[("description", ABOUT), ("mode", "primary")],
            "",
            COORDINATOR,
        ),
        // These two cannot start as a custom agent, so the user calls the coordinator by name.
        Host::Codex => markdown(
            format!("{commands}/{name}/SKILL.md"),
            &[("name", name), ("description", ABOUT)],
            "",
            COORDINATOR,
        ),
        Host::Gemini => command(host, name, ABOUT, COORDINATOR),
    }
}

pub fn members_and_commands(host: Host, team: &Team) -> Vec<Page> {
    let commands = COMMANDS.iter().map(|(name, about, prompt)| command(host, name, about, prompt));
    team.agents().map(|member| pointer(host, member)).chain(commands).collect()
}

fn pointer(host: Host, member: &Member) -> Page {
    let (id, name, role) =
        (&member.id, text::headline(&member.name, 60), text::headline(&member.role, 80));
    let about =
        format!("{name}, the team's {role}. Use for a task that the squad server routes to {id}.");
    let prompt = format!(
        "You are {name}, a member of this repository's team.\n\n\
         First call the `brief` tool of the `squad` MCP server with member {} and your task, or run \
         `squad brief {} \"<task>\"`. It gives your charter and the decisions that you must follow.\n\n\
         Before you finish, record a choice that others must follow with `decide`, and what you should \
         remember with `learn`.",
        json!(id),
        shell_words::quote(id.as_str()),
    );
    agent(host, &format!("squad-{}", text::slug(id.as_str(), 48)), &about, &prompt)
}

fn agent(host: Host, name: &str, about: &str, prompt: &str) -> Page {
    let [folder, _] = folders(host);
    let named = [("name", name), ("description", about)];
    match host {
        Host::Copilot => markdown(format!("{folder}/{name}.agent.md"), &named, "", prompt),
        Host::Claude | Host::Gemini => markdown(format!("{folder}/{name}.md"), &named, "", prompt),
        Host::Opencode => {
            markdown(format!("{folder}/{name}.md"), &[named[1], ("mode", "subagent")], "", prompt)
        }
        Host::Codex => toml(
            format!("{folder}/{name}.toml"),
            &[named[0], named[1], ("developer_instructions", prompt)],
        ),
    }
}

fn command(host: Host, name: &str, about: &str, prompt: &str) -> Page {
    let [_, folder] = folders(host);
    let named = [("name", name), ("description", about)];
    let with = |arguments: &str| format!("{}\n\nThe request: {arguments}", prompt.trim_end());
    let for_people = "disable-model-invocation: true\n";
    match host {
        Host::Copilot | Host::Codex => {
            markdown(format!("{folder}/{name}/SKILL.md"), &named, for_people, prompt)
        }
        Host::Claude => {
            markdown(format!("{folder}/{name}.md"), &named[1..], for_people, &with("$ARGUMENTS"))
        }
        Host::Opencode => {
            markdown(format!("{folder}/{name}.md"), &named[1..], "", &with("$ARGUMENTS"))
        }
        Host::Gemini => {
            toml(format!("{folder}/{name}.toml"), &[named[1], ("prompt", &with("{{args}}"))])
        }
    }
}

fn markdown(path: String, fields: &[(&str, &str)], more_yaml: &str, prompt: &str) -> Page {
    // A JSON string is a YAML string, whatever a member is called.
    let fields: String =
        fields.iter().map(|(key, value)| format!("{key}: {}\n", json!(value))).collect();
    Page { path, body: format!("---\n{fields}{more_yaml}---\n\n{prompt}") }
}

fn toml(path: String, fields: &[(&str, &str)]) -> Page {
    let body =
        fields.iter().map(|(key, value)| format!("{key} = {}\n", toml_edit::Value::from(*value)));
    Page { path, body: body.collect() }
}
