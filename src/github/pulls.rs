//! Pull requests and their reviews. Nothing here can merge one.

use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::address::escape;
use super::{Body, Client, Pull, Review, ReviewComment};
use crate::Result;

#[derive(Serialize)]
pub struct NewPull<'a> {
    pub title: Body,
    pub body: Body,
    /// A branch of the repository itself.
    pub head: &'a str,
    pub base: &'a str,
    pub draft: bool,
}

impl Client {
    pub fn open_pulls(&self) -> impl Iterator<Item = Result<Pull>> {
        self.list("/pulls?state=open&sort=created&direction=asc")
    }

    /// The one that changed last comes first.
    pub fn closed_pulls(&self) -> impl Iterator<Item = Result<Pull>> {
        self.list("/pulls?state=closed&sort=updated&direction=desc")
    }

    /// The open pull request from `branch`, or else the newest that was closed.
    pub fn pull_from(&self, branch: &str) -> Result<Option<Pull>> {
        let head = escape(&format!("{}:{branch}", self.repo().owner));
        let pulls: Vec<Pull> =
            self.list(&format!("/pulls?state=all&head={head}")).collect::<Result<_>>()?;
        let own = pulls.into_iter().filter(|pull| pull.own_branch() == Some(branch));
        Ok(own.max_by_key(|pull| (pull.closed_at.is_none(), pull.number)))
    }

    /// Opens a pull request, or finds the one that is open from the same branch.
    pub fn open_pull(&self, pull: &NewPull<'_>) -> Result<Pull> {
        self.write(Method::POST, "/pulls", Some(json!(pull)), || {
            Ok(self.pull_from(pull.head)?.filter(|found| found.closed_at.is_none()))
        })
    }

    /// Turns an open pull request back into a draft, which REST cannot do.
    pub fn make_draft(&self, pull: &Pull) -> Result<()> {
        let mutation = "mutation($id: ID!) {
          convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId }
        }";
        self.mutate(mutation, &json!({"id": pull.node_id}))
    }

    /// Oldest first.
    pub fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        self.list(&format!("/pulls/{number}/reviews")).collect()
    }

    pub fn review_comments(&self, number: u64) -> Result<Vec<ReviewComment>> {
        self.list(&format!("/pulls/{number}/comments")).collect()
    }
}
