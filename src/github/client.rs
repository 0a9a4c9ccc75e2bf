//! Conditional reads, and writes that happen once.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::address::escape;
use super::cache::{Cache, Kept};
use super::pages::Pages;
use super::transport::{Kind, Reply, Request, Sent, Transport};
use super::{Host, Patience, RepoName, Repository, User};
use crate::config::keys::watch;
use crate::git::remote::Remote;
use crate::{Error, Result, ResultExt, Workspace, secrets};

pub struct Client {
    host: Host,
    repo: RepoName,
    token: SecretString,
    transport: Transport,
    cache: Cache,
}

/// Whether an answer is kept, so that asking again costs nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    Yes,
    No,
}

/// What a read found.
pub(super) enum Read {
    Found {
        body: String,
        next: Option<String>,
        unchanged: bool,
    },
    /// It is not there, or not for this token to see.
    Absent(Error),
}

impl Client {
    /// Finds the repository, its host and the token. It makes no request. Without `repo`, the
    /// repository is that of the Git remote, or else of the workflow that we run in.
    pub fn connect(ws: &Workspace, repo: Option<&str>) -> Result<Self> {
        let (remote_host, repo) = match repo {
            Some(typed) => match RepoName::in_remote(typed) {
                Some((host, repo)) => {
                    Host::check_typed(&ws.env, &host)?;
                    (Some(host), repo)
                }
                None => (None, typed.parse()?),
            },
            None => Self::own_repository(ws)?,
        };
        let host = Host::find(&ws.env, remote_host.as_deref())?;
        let token = host.token(&ws.env)?;
        let transport = Transport::new(token.clone(), ws.config.get(&watch::PAUSE)?.0)?;
        let cache = Cache(ws.shared_dir()?.join("github"));
        Ok(Self { host, repo, token: token.0, transport, cache })
    }

    fn own_repository(ws: &Workspace) -> Result<(Option<String>, RepoName)> {
        let name = ws.config.get(&watch::REMOTE)?;
        let url = ws.repo.as_ref().map(|repo| Remote::new(repo, &name).url()).transpose()?;
        match (
            url.flatten().and_then(|url| RepoName::in_remote(&url)),
            ws.env.get("GITHUB_REPOSITORY"),
        ) {
            (Some((host, repo)), _) => Ok((Some(host), repo)),
            (None, Some(repo)) => Ok((None, repo.parse().context("GITHUB_REPOSITORY")?)),
            (None, None) => Err(Error::new(format!("there is no remote `{name}` on GitHub"))
                .hint("name the repository with --repo OWNER/NAME")),
        }
    }

    #[must_use]
    pub fn with_patience(mut self, patience: Patience) -> Self {
        self.transport.patience = patience;
        self
    }

    /// Takes the name that the repository has now. GitHub redirects an earlier one, but then finds
    /// no pull request from a branch under the earlier owner.
    pub fn under_present_name(self) -> Result<Self> {
        Ok(Self { repo: self.repository()?.full_name.parse()?, ..self })
    }

    /// Drops the kept answers that are old.
    pub fn prune_cache(&self) {
        self.cache.prune();
    }

    pub fn repo(&self) -> &RepoName {
        &self.repo
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Why every request fails, once GitHub has rejected the token.
    pub fn bad_token(&self) -> Option<&Error> {
        self.transport.bad_token()
    }

    /// `remote`, signing in with our token if it is reached by HTTPS on our host.
    pub fn authorize(&self, remote: Remote) -> Remote {
        let login =
            BASE64_STANDARD.encode(format!("x-access-token:{}", self.token.expose_secret()));
        secrets::remember(&login);
        let header = format!("Authorization: Basic {login}");
        remote.with_header(format!("https://{}/", self.host.name()), header.into())
    }

    /// Refuses a remote that is plainly another repository, such as a fork.
    pub fn check_remote(&self, url: &str) -> Result<()> {
        match RepoName::in_remote(url) {
            Some((_, other)) if !other.to_string().eq_ignore_ascii_case(&self.repo.to_string()) => {
                Err(Error::new(format!(
                    "the remote is {other}, and the issues are in {}",
                    self.repo
                ))
                .hint("name that repository's remote in the `github.remote` setting")
                .hint("if the repository has moved, give its new address to `git remote set-url`"))
            }
            _ => Ok(()),
        }
    }

    pub fn repository(&self) -> Result<Repository> {
        self.get("")
    }

    /// Whose token it is. An App's token, such as the one in a workflow, is nobody's.
    pub fn viewer(&self) -> Result<Option<User>> {
        self.read(&self.host.rest("/user"), Keep::Yes)?.optional()
    }

    /// Whether `user` is a person who may push to the repository.
    pub fn can_write(&self, user: &User) -> Result<bool> {
        if user.is_bot() {
            return Ok(false);
        }
        let path = format!("/collaborators/{}/permission", escape(&user.login));
        let answer: Value = self.get_optional(&path)?.unwrap_or_default();
        Ok(matches!(answer["permission"].as_str(), Some("admin" | "write")))
    }

    fn url(&self, path: &str) -> String {
        self.host.rest(&format!("/repos/{}{path}", self.repo))
    }

    /// Reads `path`, which is under the repository's address.
    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        match self.read(&self.url(path), Keep::Yes)? {
            Read::Found { body, .. } => parse(&body),
            Read::Absent(error) => Err(error),
        }
    }

    pub(super) fn get_optional<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.read(&self.url(path), Keep::Yes)?.optional()
    }

    /// The end of a log.
    pub(super) fn log_tail(&self, path: &str) -> Result<Option<String>> {
        let url = self.url(path);
        let reply = self.ask(&Request { kind: Kind::Log, ..Request::get(&url, None) })?;
        Ok(reply.status.is_success().then_some(reply.body))
    }

    /// Every item of a list. Only one page is in memory at a time.
    pub(super) fn list<T: DeserializeOwned>(&self, path: &str) -> Pages<'_, T> {
        Pages::new(self, &self.url(path))
    }

    /// Answers a GraphQL query about the repository. GraphQL has no ETags, so the caller gives a
    /// `version` that changes whenever the answer could.
    pub(super) fn query(&self, query: &str, number: u64, version: &str) -> Result<Value> {
        let url = self.host.graphql();
        let variables = json!({"owner": self.repo.owner, "name": self.repo.name, "number": number});
        let body = json!({"query": query, "variables": variables});
        let key = format!("{url} {body}");
        if let Some(kept) = self.cache.get(&key).filter(|kept| kept.tag == version) {
            return parse(&kept.body);
        }
        let request = Request::graphql(Kind::Query, &url, &body);
        let answer = self.ask(&request)?.into_graphql(&request)?;
        let kept = Kept { tag: version.to_owned(), next: None, body: answer.to_string() };
        self.cache.put(&key, &kept);
        Ok(answer)
    }

    /// Sends a GraphQL mutation, once.
    pub(super) fn mutate(&self, mutation: &str, variables: &Value) -> Result<()> {
        let (url, body) = (self.host.graphql(), json!({"query": mutation, "variables": variables}));
        let request = Request::graphql(Kind::Mutation, &url, &body);
        match self.transport.send(&request)? {
            Sent::Answered(reply) => reply.into_graphql(&request).map(drop),
            Sent::Unsure(fault) => Err(fault),
        }
    }

    /// Makes a change once. When the answer leaves doubt, `landed` looks for the change, and it is
    /// sent again only if it is not there.
    pub(super) fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        landed: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let url = self.url(path);
        let request =
            Request { kind: Kind::Write, method, url: &url, body: body.as_ref(), etag: None };
        let mut faults = 0;
        loop {
            match self.transport.send(&request)? {
                Sent::Answered(reply) if reply.status.is_success() => {
                    return parse(if reply.body.is_empty() { "null" } else { &reply.body });
                }
                // "Already exists" and "not found" are what an earlier try, or another watcher, leaves.
                Sent::Answered(reply) if matches!(reply.status.as_u16(), 404 | 422) => {
                    return landed()?.ok_or_else(|| reply.refusal(&request));
                }
                Sent::Answered(reply) => return Err(reply.refusal(&request)),
                Sent::Unsure(fault) => {
                    faults += 1;
                    self.transport.back_off(faults, fault)?;
                    if let Some(done) = landed()? {
                        return Ok(done);
                    }
                }
            }
        }
    }

    /// Sends a request that changes nothing, and so can be repeated.
    fn ask(&self, request: &Request<'_>) -> Result<Reply> {
        let mut faults = 0;
        loop {
            faults += 1;
            match self.transport.send(request)? {
                Sent::Answered(reply) => return Ok(reply),
                Sent::Unsure(fault) => self.transport.back_off(faults, fault)?,
            }
        }
    }

    pub(super) fn read(&self, url: &str, keep: Keep) -> Result<Read> {
        let kept = if keep == Keep::Yes { self.cache.get(url) } else { None };
        let etag = kept.as_ref().map(|kept| kept.tag.clone());
        let request = Request::get(url, etag.as_deref());
        let reply = self.ask(&request)?;
        match (reply.status, kept) {
            (StatusCode::NOT_MODIFIED, Some(Kept { body, next, .. })) => {
                Ok(Read::Found { body, next, unchanged: true })
            }
            (StatusCode::OK, _) => {
                let tag = reply.header("etag").unwrap_or_default().to_owned();
                let kept = Kept { tag, next: reply.next_page(), body: reply.body };
                if keep == Keep::Yes && !kept.tag.is_empty() {
                    self.cache.put(url, &kept);
                }
                Ok(Read::Found { body: kept.body, next: kept.next, unchanged: false })
            }
            (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND | StatusCode::GONE, _) => {
                Ok(Read::Absent(reply.refusal(&request)))
            }
            _ => Err(reply.refusal(&request)),
        }
    }
}

impl Read {
    fn optional<T: DeserializeOwned>(self) -> Result<Option<T>> {
        match self {
            Self::Found { body, .. } => parse(&body).map(Some),
            Self::Absent(_) => Ok(None),
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &str) -> Result<T> {
    serde_json::from_str(body).context("cannot read GitHub's answer")
}
