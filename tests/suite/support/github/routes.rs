//! The endpoints of the fake GitHub.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::shapes;
use super::world::{Note, OWNER, Reporter, World};

const JOB_LOG: &str =
    "2026-01-01T00:00:00Z expected 2 but got 3\n2026-01-01T00:00:01Z ##[error]exit code 1\n";

pub struct Call {
    pub method: String,
    /// Without the API's prefix.
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
}

pub struct Answer {
    pub status: u16,
    /// A string is sent as plain text.
    pub body: Value,
    pub has_next_page: bool,
}

pub fn answer(status: u16, body: Value) -> Answer {
    Answer { status, body, has_next_page: false }
}

pub fn refuse(status: u16, message: &str) -> Answer {
    answer(status, json!({"message": message, "documentation_url": "https://github.test/"}))
}

impl Call {
    fn asked(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    fn text(&self, field: &str) -> &str {
        self.body[field].as_str().unwrap()
    }

    fn texts(&self, field: &str) -> impl Iterator<Item = &str> {
        self.body[field].as_array().unwrap().iter().map(|text| text.as_str().unwrap())
    }

    pub fn page_number(&self) -> usize {
        self.asked("page").map_or(1, |page| page.parse().unwrap())
    }

    fn page<T>(&self, items: impl IntoIterator<Item = T>, shape: impl Fn(T) -> Value) -> Answer {
        let size = self.asked("per_page").map_or(30, |size| size.parse().unwrap()).min(100);
        let mut items = items.into_iter().skip((self.page_number() - 1) * size);
        let body = items.by_ref().take(size).map(shape).collect();
        Answer { status: 200, body, has_next_page: items.next().is_some() }
    }
}

impl World {
    pub(super) fn route(&mut self, call: &Call) -> Answer {
        let parts: Vec<&str> = call.path.split('/').skip(1).collect();
        match (call.method.as_str(), &parts[..]) {
            ("GET", ["user"]) if self.viewer.ends_with("[bot]") => {
                refuse(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => answer(200, shapes::profile(self.viewer)),
            ("POST", ["graphql"]) => self.graphql(call),
            (method, ["repos", "o", "r", rest @ ..]) => self.in_repository(call, method, rest),
            _ => refuse(404, "Not Found"),
        }
    }

    fn in_repository(&mut self, call: &Call, method: &str, parts: &[&str]) -> Answer {
        match (method, parts) {
            ("GET", []) => answer(200, shapes::repository(OWNER)),
            ("GET", ["collaborators", login, "permission"]) => {
                let (permission, role) = match *login {
                    OWNER => ("admin", "admin"),
                    "maintainer" => ("write", "maintain"),
                    _ => ("read", "triage"),
                };
                answer(200, json!({"permission": permission, "role_name": role, "user": null}))
            }
            ("GET", ["labels"]) => call.page(&self.labels, |name| shapes::label(name)),
            ("POST", ["labels"]) if self.labels.iter().any(|name| name == call.text("name")) => {
                refuse(422, "Validation Failed")
            }
            ("POST", ["labels"]) => {
                self.labels.push(call.text("name").into());
                answer(201, shapes::label(call.text("name")))
            }
            ("GET", ["issues"]) => {
                let listed = self.listed(call).into_iter().filter(|number| {
                    call.asked("labels").is_none_or(|label| {
                        self.issues[number].labels.iter().any(|its| its == label)
                    })
                });
                call.page(listed, |number| shapes::issue(number, &self.issues[&number]))
            }
            ("GET", ["issues", "comments"]) => {
                let since = call.asked("since").unwrap().parse().unwrap();
                let mut all: Vec<&Note> =
                    self.issues.values().flat_map(|issue| &issue.comments).collect();
                all.sort_by_key(|comment| comment.id);
                call.page(all.into_iter().filter(|comment| comment.at >= since), shapes::comment)
            }
            (_, ["issues", "comments", id]) => self.on_comment(call, id.parse().unwrap()),
            (_, ["issues" | "pulls", number, rest @ ..]) => match number.parse() {
                Ok(number) if self.issues.contains_key(&number) => {
                    self.on_issue(call, number, (parts[0], rest))
                }
                _ => refuse(404, "Not Found"),
            },
            ("GET", ["pulls"]) => {
                let tips = self.tips();
                let listed = self.listed(call).into_iter().filter(|number| {
                    self.issues[number].pull.as_ref().is_some_and(|pull| {
                        let head = format!(
                            "{}:{}",
                            if pull.from_fork { "fork" } else { OWNER },
                            pull.branch
                        );
                        call.asked("head").is_none_or(|asked| asked == head)
                    })
                });
                call.page(listed, |number| shapes::pull(number, &self.issues[&number], &tips))
            }
            ("POST", ["pulls"]) => self.create_pull(call),
            ("GET", ["commits", commit, what]) => self.on_commit(commit, what),
            ("GET", ["actions", "jobs", _, "logs"]) => {
                answer(302, format!("{}/repos/o/r/log-storage", self.api).into())
            }
            ("GET", ["log-storage"]) => answer(200, JOB_LOG.into()),
            _ => refuse(404, "Not Found"),
        }
    }

    fn listed(&self, call: &Call) -> Vec<u64> {
        let state = call.asked("state").unwrap_or("open");
        let issues = self
            .issues
            .iter()
            .filter(|(_, it)| state == "all" || it.closed.is_some() == (state == "closed"));
        let mut numbers: Vec<u64> = issues.map(|(number, _)| *number).collect();
        if call.asked("sort") == Some("updated") {
            numbers.sort_by_key(|number| self.issues[number].updated);
        }
        if call.asked("direction") != Some("asc") {
            numbers.reverse();
        }
        numbers
    }

    fn on_issue(&mut self, call: &Call, number: u64, (kind, parts): (&str, &[&str])) -> Answer {
        let us = self.viewer;
        match (call.method.as_str(), kind, parts) {
            ("GET", "issues", []) => answer(200, shapes::issue(number, self.issue(number))),
            ("GET", "issues", ["events"]) => call.page(&self.issue(number).events, shapes::event),
            ("GET", "issues", ["comments"]) => {
                call.page(&self.issue(number).comments, shapes::comment)
            }
            ("POST", "issues", ["comments"]) => {
                answer(201, shapes::comment(&self.comment(number, us, call.text("body"))))
            }
            ("POST", "issues", ["labels"]) => {
                call.texts("labels").for_each(|label| self.label(number, us, label));
                answer(
                    200,
                    self.issue(number).labels.iter().map(|name| shapes::label(name)).collect(),
                )
            }
            (method @ ("POST" | "DELETE"), "issues", ["assignees"]) => {
                // GitHub passes over a login that has no access.
                for login in call.texts("assignees").filter(|login| *login != "stranger") {
                    self.issue(number).assignees.retain(|other| other != login);
                    self.issue(number).assignees.extend((method == "POST").then(|| login.into()));
                    self.event(
                        number,
                        us,
                        if method == "POST" { "assigned" } else { "unassigned" },
                        login,
                    );
                }
                answer(
                    if method == "POST" { 201 } else { 200 },
                    shapes::issue(number, self.issue(number)),
                )
            }
            ("GET", "pulls", ["reviews"]) => call.page(&self.pull(number).reviews, shapes::review),
            ("GET", "pulls", ["comments"]) => {
                call.page(&self.pull(number).line_comments, shapes::line_comment)
            }
            _ => refuse(404, "Not Found"),
        }
    }

    fn on_comment(&mut self, call: &Call, id: u64) -> Answer {
        let found = self.issues.values_mut().find_map(|issue| {
            let at = issue.comments.iter().position(|comment| comment.id == id)?;
            Some((&mut issue.comments, at))
        });
        let Some((comments, at)) = found else { return refuse(404, "Not Found") };
        match call.method.as_str() {
            "DELETE" => {
                comments.remove(at);
                return answer(204, Value::Null);
            }
            "PATCH" => comments[at].text = call.text("body").into(),
            _ => {}
        }
        answer(200, shapes::comment(&comments[at]))
    }

    fn create_pull(&mut self, call: &Call) -> Answer {
        let (branch, tips) = (call.text("head"), self.tips());
        let mut open =
            self.issues.values().filter(|it| it.closed.is_none()).filter_map(|it| it.pull.as_ref());
        if !tips.contains_key(branch) || open.any(|pull| pull.branch == branch && !pull.from_fork) {
            return refuse(422, "Validation Failed");
        }
        let number = self.open_pull(self.viewer, call.text("title"), call.text("body"), branch);
        self.pull(number).draft = call.body["draft"] == true;
        answer(201, shapes::pull(number, self.issue(number), &tips))
    }

    fn on_commit(&self, commit: &str, what: &str) -> Answer {
        let reported = |reporter, shape: fn(&str, &str) -> Value| -> Vec<Value> {
            let checks =
                self.checks.iter().filter(|check| check.0 == commit && check.1 == reporter);
            checks.map(|check| shape(commit, check.2)).collect()
        };
        let counted =
            |field: &str, items: Vec<Value>| json!({"total_count": items.len(), field: items});
        answer(
            200,
            match what {
                "check-runs" => counted("check_runs", reported(Reporter::Run, shapes::check_run)),
                "check-suites" => {
                    counted("check_suites", reported(Reporter::Suite, shapes::check_suite))
                }
                "status" => shapes::combined_status(
                    commit,
                    reported(Reporter::Status, |_, state| shapes::commit_status(state)),
                ),
                _ => return refuse(404, "Not Found"),
            },
        )
    }

    fn graphql(&mut self, call: &Call) -> Answer {
        let variables = &call.body["variables"];
        if call.text("query").contains("convertPullRequestToDraft") {
            self.pull(variables["id"].as_str().unwrap().parse().unwrap()).draft = true;
            return answer(
                200,
                json!({"data": {"convertPullRequestToDraft": {"clientMutationId": null}}}),
            );
        }
        let edit = |edit: &Note| json!({"editedAt": edit.at, "editor": {"login": edit.by, "__typename": "User"}});
        let edits: Vec<Value> = self
            .issue(variables["number"].as_u64().unwrap())
            .edits
            .iter()
            .rev()
            .map(edit)
            .collect();
        let last = edits.first().cloned().unwrap_or_default();
        let issue = json!({"lastEditedAt": last["editedAt"], "editor": last["editor"], "userContentEdits": {"nodes": edits}});
        answer(200, json!({"data": {"repository": {"issue": issue}}}))
    }
}
