//! Issues, with their labels, comments and history. A pull request is an issue too.

use jiff::Timestamp;
use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::address::escape;
use super::{Body, Client, Comment, Edit, Issue, IssueEvent, Label};
use crate::{Error, Result, ResultExt};

const EDITS: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    lastEditedAt editor { login __typename }
    userContentEdits(first: 100) { nodes { editedAt editor { login __typename } } }
  } }
}";

impl Client {
    /// Open issues, oldest first, so that a new one changes only the last page.
    pub fn open_issues(&self, label: Option<&str>) -> impl Iterator<Item = Result<Issue>> {
        let label = label.map(|label| format!("&labels={}", escape(label))).unwrap_or_default();
        let listed = self.list(&format!("/issues?state=open&sort=created&direction=asc{label}"));
        listed.filter(|issue| !issue.as_ref().is_ok_and(Issue::is_pull))
    }

    /// `None` if it was deleted.
    pub fn issue(&self, number: u64) -> Result<Option<Issue>> {
        self.get_optional(&format!("/issues/{number}"))
    }

    pub fn events(&self, number: u64) -> Result<Vec<IssueEvent>> {
        self.list(&format!("/issues/{number}/events")).collect()
    }

    /// The edits of the body, among them any that `issue` shows.
    pub fn edits(&self, issue: &Issue) -> Result<Vec<Edit>> {
        let version = format!("{} {}", issue.updated_at, issue.body);
        let answer = self.query(EDITS, issue.number, &version)?;
        let found = &answer["data"]["repository"]["issue"];
        if found.is_null() {
            return Err(Error::new(format!("GitHub has no history for issue #{}", issue.number)));
        }
        let last = json!({"editedAt": found["lastEditedAt"], "editor": found["editor"]});
        let earlier = found["userContentEdits"]["nodes"].as_array().into_iter().flatten();
        let edits = earlier.chain([&last]).filter(|edit| !edit["editedAt"].is_null());
        edits
            .map(|edit| serde_json::from_value(edit.clone()).context("cannot read an edit"))
            .collect()
    }

    /// Oldest first.
    pub fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("/issues/{number}/comments")).collect()
    }

    /// Like [`Self::comments`], for a look that will not be repeated and so is not worth keeping.
    pub fn comments_once(&self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("/issues/{number}/comments")).unkept().collect()
    }

    /// The comments on any issue that were written or edited at or after `time`.
    pub fn comments_since(&self, time: Timestamp) -> impl Iterator<Item = Result<Comment>> {
        self.list(&format!("/issues/comments?since={}", escape(&time.to_string())))
    }

    /// Comments on an issue or a pull request.
    pub fn comment(&self, number: u64, markdown: &str) -> Result<Comment> {
        self.post(number, &Body::new(markdown))
    }

    pub fn post(&self, number: u64, body: &Body) -> Result<Comment> {
        let path = format!("/issues/{number}/comments");
        self.write(Method::POST, &path, Some(json!({"body": body})), || {
            Ok(self.comments(number)?.into_iter().rfind(|comment| body.is(&comment.body)))
        })
    }

    pub fn edit_comment(&self, id: u64, body: &Body) -> Result<Comment> {
        let path = format!("/issues/comments/{id}");
        self.write(Method::PATCH, &path, Some(json!({"body": body})), || {
            Ok(self.get_optional::<Comment>(&path)?.filter(|comment| body.is(&comment.body)))
        })
    }

    pub fn delete_comment(&self, id: u64) -> Result<()> {
        let path = format!("/issues/comments/{id}");
        self.ensure(Method::DELETE, &path, None, || {
            Ok(self.get_optional::<IgnoredAny>(&path)?.is_none())
        })
    }

    pub fn labels(&self) -> Result<Vec<Label>> {
        self.list("/labels").collect()
    }

    /// `color` is six hex digits.
    pub fn create_label(&self, name: &str, color: &str, description: &str) -> Result<()> {
        let label = json!({"name": name, "color": color, "description": description});
        self.ensure(Method::POST, "/labels", Some(label), || {
            Ok(self.labels()?.iter().any(|label| label.is(name)))
        })
    }

    pub fn add_label(&self, number: u64, name: &str) -> Result<()> {
        let path = format!("/issues/{number}/labels");
        self.ensure(Method::POST, &path, Some(json!({"labels": [name]})), || {
            Ok(self.issue(number)?.is_some_and(|issue| issue.has_label(name)))
        })
    }

    /// GitHub passes over a login that cannot be assigned, so this says whether anyone now is.
    pub fn assign(&self, number: u64, login: &str) -> Result<bool> {
        let path = format!("/issues/{number}/assignees");
        let issue: Issue =
            self.write(Method::POST, &path, Some(json!({"assignees": [login]})), || {
                Ok(self.issue(number)?.filter(|issue| !issue.assignees.is_empty()))
            })?;
        Ok(!issue.assignees.is_empty())
    }

    pub fn unassign(&self, number: u64, login: &str) -> Result<()> {
        let path = format!("/issues/{number}/assignees");
        self.ensure(Method::DELETE, &path, Some(json!({"assignees": [login]})), || {
            let mut assignees = self.issue(number)?.into_iter().flat_map(|issue| issue.assignees);
            Ok(assignees.all(|user| user.login != login))
        })
    }

    /// A write whose answer is of no interest.
    fn ensure(
        &self,
        method: Method,
        path: &str,
        body: Option<serde_json::Value>,
        holds: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        self.write(method, path, body, || Ok(holds()?.then_some(IgnoredAny))).map(drop)
    }
}
