//! The fake's state as GitHub's JSON, with every field that the OpenAPI description requires.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::world::{Issue, Note};

const URL: &str = "https://github.test/";
const WHEN: &str = "2026-01-01T00:00:00Z";

/// Sets each of the fields `names` to `filler`.
fn fill(mut value: Value, names: &str, filler: impl Into<Value>) -> Value {
    let filler = filler.into();
    names.split_whitespace().for_each(|name| value[name] = filler.clone());
    value
}

/// Adds a node id, `url`, and `NAME_url` for each of `links`.
fn node(mut value: Value, links: &str) -> Value {
    links.split_whitespace().for_each(|name| value[format!("{name}_url")] = URL.into());
    fill(fill(value, "node_id", "N"), "url", URL)
}

fn hrefs(names: &str) -> Value {
    fill(json!({}), names, json!({"href": URL}))
}

pub fn user(login: &str) -> Value {
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    node(
        json!({"login": login, "id": 1, "type": kind, "site_admin": false, "gravatar_id": ""}),
        "avatar html followers following gists starred subscriptions organizations repos events received_events",
    )
}

pub fn profile(login: &str) -> Value {
    let user = fill(user(login), "bio blog company email hireable location name", Value::Null);
    fill(
        fill(user, "followers following public_gists public_repos", 0),
        "created_at updated_at",
        WHEN,
    )
}

pub fn repository(owner: &str) -> Value {
    let named = json!({"id": 1, "name": "r", "full_name": format!("{owner}/r"), "owner": user(owner), "default_branch": "main"});
    let linked = node(
        named,
        "archive assignees blobs branches collaborators comments commits compare contents contributors \
         deployments downloads events forks git_commits git_refs git_tags hooks html issue_comment \
         issue_events issues keys labels languages merges milestones notifications pulls releases \
         stargazers statuses subscribers subscription tags teams trees clone git mirror ssh svn",
    );
    let flags = "fork private archived disabled has_downloads has_issues has_projects has_wiki has_pages has_discussions";
    let counts = "forks forks_count open_issues open_issues_count size stargazers_count watchers \
                  watchers_count network_count subscribers_count";
    let filled = fill(fill(linked, flags, false), counts, 0);
    let filled = fill(filled, "description homepage language license", Value::Null);
    fill(filled, "pushed_at created_at updated_at", WHEN)
}

pub fn label(name: &str) -> Value {
    let label = node(
        json!({"id": 1, "name": name, "color": "ffffff", "description": "", "default": false}),
        "",
    );
    fill(label, "archived_at archived_by", Value::Null)
}

pub fn issue(number: u64, issue: &Issue) -> Value {
    let blockers = fill(
        json!({"blocked_by": issue.blocked_by}),
        "blocking total_blocked_by total_blocking",
        0,
    );
    let fields = json!({
        "id": number, "number": number, "title": issue.title, "user": user(&issue.author),
        "body": Some(&issue.body).filter(|body| !body.is_empty()),
        "state": if issue.closed.is_some() { "closed" } else { "open" },
        "labels": issue.labels.iter().map(|name| label(name)).collect::<Value>(),
        "assignee": issue.assignees.first().map(|login| user(login)),
        "assignees": issue.assignees.iter().map(|login| user(login)).collect::<Value>(),
        "comments": issue.comments.len(), "milestone": null, "locked": false,
        "created_at": issue.created, "updated_at": issue.updated, "closed_at": issue.closed,
        "author_association": "NONE", "issue_dependencies_summary": blockers,
    });
    let mut value = node(fields, "comments events html labels repository");
    if issue.pull.is_some() {
        value["pull_request"] = fill(json!({}), "url html_url diff_url patch_url", URL);
    }
    value
}

pub fn pull(number: u64, of: &Issue, tips: &BTreeMap<String, String>) -> Value {
    let pull = of.pull.as_ref().unwrap();
    let end = |owner: &str, branch: &str| {
        let sha = tips.get(branch).cloned().unwrap_or_else(|| "0".repeat(40));
        json!({"label": format!("{owner}:{branch}"), "ref": branch, "sha": sha, "user": user(owner), "repo": repository(owner)})
    };
    let mut value =
        node(issue(number, of), "commits diff issue patch review_comment review_comments statuses");
    value["node_id"] = number.to_string().into();
    value["html_url"] = format!("{URL}o/r/pull/{number}").into();
    value["head"] = end(if pull.from_fork { "fork" } else { "o" }, &pull.branch);
    value["base"] = end("o", "main");
    value["draft"] = pull.draft.into();
    value["merged"] = pull.merged.into();
    value["merged_at"] = json!(of.closed.filter(|_| pull.merged));
    value["mergeable_state"] = "unknown".into();
    value["maintainer_can_modify"] = false.into();
    value["_links"] =
        hrefs("comments commits statuses html issue review_comments review_comment self");
    let value = fill(value, "merge_commit_sha auto_merge mergeable merged_by", Value::Null);
    fill(value, "additions deletions changed_files commits review_comments", 0)
}

pub fn comment(note: &Note) -> Value {
    let fields = json!({
        "id": note.id, "user": user(&note.by), "body": note.text,
        "created_at": note.at, "updated_at": note.at, "author_association": "NONE",
    });
    node(fields, "html issue pull_request")
}

pub fn event(note: &Note) -> Value {
    let fields =
        json!({"id": note.id, "actor": user(&note.by), "event": note.kind, "created_at": note.at});
    let mut value =
        fill(node(fields, ""), "commit_id commit_url performed_via_github_app", Value::Null);
    match note.kind.as_str() {
        "labeled" | "unlabeled" => value["label"] = json!({"name": note.text, "color": "ffffff"}),
        "renamed" => value["rename"] = json!({"from": "", "to": note.text}),
        "assigned" | "unassigned" => value = fill(value, "assignee assigner", user(&note.text)),
        _ => {}
    }
    value
}

pub fn review(note: &Note) -> Value {
    let mut value = fill(comment(note), "commit_id", Value::Null);
    value["state"] = note.kind.as_str().into();
    value["_links"] = hrefs("html pull_request");
    value
}

pub fn line_comment(note: &Note) -> Value {
    let mut value = fill(comment(note), "diff_hunk commit_id original_commit_id", "");
    value["path"] = "README.md".into();
    value["line"] = 1.into();
    value["pull_request_review_id"] = Value::Null;
    value["_links"] = hrefs("self html pull_request");
    value
}

fn actions_app() -> Value {
    let app = json!({
        "id": 1, "slug": "github-actions", "name": "GitHub Actions", "owner": user("github"),
        "description": null, "permissions": {}, "events": [], "created_at": WHEN, "updated_at": WHEN,
    });
    node(app, "external html")
}

/// `result` is a conclusion, or `in_progress`.
pub fn check_run(commit: &str, result: &str) -> Value {
    let conclusion = Some(result).filter(|result| *result != "in_progress");
    let output = json!({"title": null, "summary": null, "text": null, "annotations_count": 0, "annotations_url": URL});
    let fields = json!({
        "id": 7, "name": "tests", "head_sha": commit, "app": actions_app(), "output": output,
        "status": conclusion.map_or(result, |_| "completed"), "conclusion": conclusion,
        "check_suite": {"id": 1}, "pull_requests": [],
    });
    fill(node(fields, "html details"), "started_at completed_at external_id", Value::Null)
}

pub fn check_suite(commit: &str, conclusion: &str) -> Value {
    let head = json!({"id": commit, "tree_id": commit, "message": "", "timestamp": WHEN, "author": null, "committer": null});
    let fields = json!({
        "id": 1, "head_sha": commit, "status": "completed", "conclusion": conclusion, "head_commit": head,
        "repository": repository("o"), "latest_check_runs_count": 0,
    });
    let empty = "head_branch before after pull_requests app created_at updated_at";
    fill(node(fields, "check_runs"), empty, Value::Null)
}

pub fn commit_status(state: &str) -> Value {
    let fields =
        json!({"id": 1, "state": state, "context": "deploy", "description": "the deploy said so"});
    fill(node(fields, "target avatar"), "created_at updated_at", WHEN)
}

pub fn combined_status(commit: &str, statuses: Vec<Value>) -> Value {
    let state = statuses.first().map_or(json!("pending"), |status| status["state"].clone());
    let fields = json!({"state": state, "sha": commit, "total_count": statuses.len(), "statuses": statuses, "repository": repository("o")});
    node(fields, "commit")
}
