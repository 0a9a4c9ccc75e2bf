//! Sends one request at a time, no sooner than GitHub allows.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::header::{self, HeaderMap};
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::limits;
use crate::clock::Span;
use crate::error::root_cause;
use crate::process::Cancel;
use crate::sync::lock;
use crate::{Error, Result, ResultExt, text};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REFUSALS: u32 = 6;
const API_VERSION: &str = "2022-11-28";

/// A page of a hundred issues, each as long as GitHub allows, is well below this.
const MAX_REPLY_BYTES: usize = 64 << 20;
/// How much of the end of a log is kept, at least.
const LOG_TAIL_BYTES: usize = 1 << 20;

/// How much trouble a client rides out.
#[derive(Clone)]
pub struct Patience {
    /// Tries for a request that meets a 5xx or a lost connection.
    pub tries: u32,
    /// A rate limit that lasts longer is an error.
    pub longest_wait: Duration,
    /// Ends a wait. A request that needs no wait is still sent, so that work can be tidied up.
    pub cancel: Cancel,
    /// Told of each wait for a rate limit.
    pub on_wait: Arc<dyn Fn(Span) + Send + Sync>,
}

/// For a command that a person is waiting on.
impl Default for Patience {
    fn default() -> Self {
        let longest_wait = Duration::from_secs(65);
        Self { tries: 3, longest_wait, cancel: Cancel::default(), on_wait: Arc::new(drop) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    /// A read of text that has any length, and whose end matters.
    Log,
    Write,
    /// GraphQL, which is a POST whether or not it changes anything.
    Query,
    Mutation,
}

pub struct Request<'a> {
    pub kind: Kind,
    pub method: Method,
    pub url: &'a str,
    pub body: Option<&'a Value>,
    pub etag: Option<&'a str>,
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str, etag: Option<&'a str>) -> Self {
        Self { kind: Kind::Read, method: Method::GET, url, body: None, etag }
    }

    pub fn graphql(kind: Kind, url: &'a str, body: &'a Value) -> Self {
        Self { kind, method: Method::POST, url, body: Some(body), etag: None }
    }

    fn writes(&self) -> bool {
        matches!(self.kind, Kind::Write | Kind::Mutation)
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url.split('?').next().unwrap_or_default())
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

/// What came of sending a request.
pub enum Sent {
    Answered(Reply),
    /// A 5xx or a lost connection. GitHub may or may not have acted.
    Unsure(Error),
}

#[derive(Default)]
struct Pace {
    not_before: Option<Instant>,
    last_write: Option<Instant>,
}

pub struct Transport {
    http: reqwest::Client,
    runtime: tokio::runtime::Runtime,
    /// Held for the whole of a request, and of any wait before it.
    pace: Mutex<Pace>,
    pause: Duration,
    token: SecretString,
    token_source: &'static str,
    bad_token: OnceLock<Error>,
    pub patience: Patience,
}

impl Transport {
    pub fn new(
        (token, token_source): (SecretString, &'static str),
        pause: Duration,
    ) -> Result<Self> {
        let doing = "cannot set up the GitHub client";
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context(doing)?;
        let http = reqwest::Client::builder()
            .user_agent(concat!("squad/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            // Nothing watches a connection between requests, so an old one may be dead.
            .pool_idle_timeout(CONNECT_TIMEOUT)
            .build()
            .context(doing)?;
        Ok(Self {
            http,
            runtime,
            pace: Mutex::default(),
            pause,
            token,
            token_source,
            bad_token: OnceLock::new(),
            patience: Patience::default(),
        })
    }

    /// Set once GitHub has rejected the token. No request is sent after that.
    pub fn bad_token(&self) -> Option<&Error> {
        self.bad_token.get()
    }

    /// Sends a request, again if a rate limit turned it away.
    pub fn send(&self, request: &Request<'_>) -> Result<Sent> {
        let mut pace = lock(&self.pace);
        for refusals in 0..MAX_REFUSALS {
            if let Some(error) = self.bad_token() {
                return Err(error.clone());
            }
            self.wait_for_turn(&pace, request)?;
            let reply = self.runtime.block_on(self.exchange(request));
            if request.writes() {
                pace.last_write = Some(Instant::now());
            }
            let reply = match reply {
                Ok(Some(reply)) => reply,
                Ok(None) => return Err(too_long(request)),
                Err(error) => return Ok(Sent::Unsure(unreachable_api(&error.without_url()))),
            };
            let limited = limits::is_limited(reply.status, &reply.headers, &reply.body)
                || (matches!(request.kind, Kind::Query | Kind::Mutation)
                    && limits::is_limited_in_graphql(&reply.body));
            let wait = limits::stated_wait(&reply.headers, Timestamp::now())
                .or_else(|| limited.then(|| limits::unstated_wait(refusals)));
            pace.not_before = wait.map(|wait| Instant::now() + wait);
            if reply.status == StatusCode::UNAUTHORIZED {
                let message = format!("GitHub rejected the token from {}", self.token_source);
                let error = Error::new(format!("{message}: {}", reply.message()))
                    .hint("it may have expired: set a new GH_TOKEN, or run `gh auth login`");
                return Err(self.bad_token.get_or_init(|| error).clone());
            } else if reply.status.is_server_error() {
                return Ok(Sent::Unsure(reply.refusal(request)));
            } else if !limited {
                return Ok(Sent::Answered(reply));
            }
        }
        Err(Error::new("GitHub's rate limit keeps turning requests away").hint("try again later"))
    }

    /// Pauses after the fault numbered `faults`, from 1, or gives up with it.
    pub fn back_off(&self, faults: u32, fault: Error) -> Result<()> {
        let pause = self.pause.saturating_mul(2_u32.saturating_pow(faults - 1));
        // The jitter keeps watchers that met one outage from all returning together.
        let pause = pause.mul_f64(1.0 + fastrand::f64() / 4.0);
        let goes_on = faults < self.patience.tries && self.patience.cancel.sleep(pause);
        if goes_on { Ok(()) } else { Err(fault) }
    }

    fn wait_for_turn(&self, pace: &Pace, request: &Request<'_>) -> Result<()> {
        if let Some(wait) = pace.not_before.and_then(|at| at.checked_duration_since(Instant::now()))
        {
            let limited = Error::new(format!("GitHub's rate limit holds for {} more", Span(wait)));
            if wait > self.patience.longest_wait {
                return Err(limited.hint("try again then"));
            }
            (self.patience.on_wait)(Span(wait));
            if !self.patience.cancel.sleep(wait) {
                return Err(limited);
            }
        }
        if let Some(last) = pace.last_write.filter(|_| request.writes()) {
            std::thread::sleep(self.pause.saturating_sub(last.elapsed()));
        }
        Ok(())
    }

    /// `None` if the answer is over the limit. A redirect to another host goes without the token.
    async fn exchange(&self, request: &Request<'_>) -> reqwest::Result<Option<Reply>> {
        let mut builder = (self.http.request(request.method.clone(), request.url))
            .bearer_auth(self.token.expose_secret())
            .header(header::ACCEPT, "application/vnd.github+json")
            .header("X-GitHub-Api-Version", API_VERSION);
        if let Some(etag) = request.etag {
            builder = builder.header(header::IF_NONE_MATCH, etag);
        }
        if let Some(body) = request.body {
            builder = builder.json(body);
        }
        let mut response = builder.send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            if request.kind == Kind::Log && bytes.len() > 2 * LOG_TAIL_BYTES {
                bytes.drain(..bytes.len() - LOG_TAIL_BYTES);
            } else if bytes.len() > MAX_REPLY_BYTES {
                return Ok(None);
            }
        }
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        Ok(Some(Reply { status, headers, body: text::decode_owned(bytes) }))
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn next_page(&self) -> Option<String> {
        // A URL can hold commas, so links are told apart by their brackets.
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        links.find(|(_, about)| about.contains(r#"rel="next""#)).map(|(url, _)| url.to_owned())
    }

    /// GraphQL reports its errors with status 200.
    pub fn into_graphql(self, request: &Request<'_>) -> Result<Value> {
        let answer: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let is_whole = answer["data"].is_object() && answer["errors"].is_null();
        if is_whole { Ok(answer) } else { Err(self.refusal(request)) }
    }

    /// GitHub's own words for what is wrong.
    fn message(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten();
        let details = details.filter_map(|error| error["message"].as_str().or(error.as_str()));
        let general = body["message"].as_str().or(self.status.canonical_reason());
        text::headline(&general.into_iter().chain(details).collect::<Vec<_>>().join(": "), 300)
    }

    pub fn refusal(&self, request: &Request<'_>) -> Error {
        let (status, message) = (self.status.as_u16(), self.message());
        let error = Error::new(format!("GitHub answered {status} to {request}: {message}"));
        match (self.status, self.header("x-accepted-github-permissions")) {
            (StatusCode::FORBIDDEN, Some(needed)) => {
                error.hint(format!("the token needs {needed}"))
            }
            (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, _) => {
                error.hint("check the repository's name, and that the token has access to it")
            }
            _ => error,
        }
    }
}

fn too_long(request: &Request<'_>) -> Error {
    let limit = MAX_REPLY_BYTES >> 20;
    Error::new(format!("GitHub's answer to {request} is over the limit of {limit} MiB"))
}

fn unreachable_api(error: &dyn std::error::Error) -> Error {
    Error::new(format!("cannot reach GitHub: {}", text::headline(&root_cause(error), 300)))
        .hint("check the network, and GITHUB_API_URL if it is set")
}
