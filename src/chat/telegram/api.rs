//! Blocking calls to the Bot API that wait when asked to, and never show the token.

use std::time::Duration;

use frankenstein::methods::GetFileParams;
use frankenstein::types::File;
use reqwest::multipart::Form;
use reqwest::{RequestBuilder, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::config::keys::chat::{TELEGRAM_API, TELEGRAM_TOKEN};
use crate::error::root_cause;
use crate::process::Cancel;
use crate::{Error, Result, ResultExt, Workspace, secrets, text};

/// The Bot API serves no larger file.
const MAX_REPLY_BYTES: usize = 20 << 20;
const MAX_WAITS: u32 = 5;

pub struct Api {
    pub http: reqwest::Client,
    /// Both hold the token.
    methods_url: String,
    files_url: String,
    runtime: tokio::runtime::Runtime,
    cancel: Cancel,
}

#[derive(Deserialize)]
struct Success<T> {
    result: T,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    description: Option<String>,
    parameters: Advice,
}

#[derive(Default, Deserialize)]
struct Advice {
    /// In seconds.
    retry_after: Option<u32>,
}

#[derive(Debug)]
pub enum Fault {
    /// Telegram understood and said no. Asking again gives the same answer.
    Refused { code: u16, error: Error },
    /// The network or Telegram's servers.
    Unavailable(Error),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused { code: 401 | 404, error } => {
                error.hint("check the bot's token with @BotFather")
            }
            Fault::Refused { code: 409, error } => {
                error.hint("stop the other program that uses this bot, or delete its webhook")
            }
            Fault::Refused { error, .. } | Fault::Unavailable(error) => error,
        }
    }
}

impl Api {
    pub fn new(workspace: &Workspace, cancel: &Cancel) -> Result<Self> {
        let variable = workspace.env.get("TELEGRAM_BOT_TOKEN").map(|token| Some(token.to_owned()));
        let token = workspace.config.or(variable, &TELEGRAM_TOKEN)?.ok_or_else(|| {
            Error::new("there is no Telegram token")
                .hint("make a bot with @BotFather, and set TELEGRAM_BOT_TOKEN to its token")
        })?;
        let token = token.trim();
        secrets::remember(token);
        let base = workspace.config.get(&TELEGRAM_API)?;
        let base = base.trim_end_matches('/');
        let client = reqwest::Client::builder()
            // After a redirect, it would give the address, and so the token, to the next host.
            .referer(false)
            .connect_timeout(Duration::from_secs(15))
            .timeout(Duration::from_secs(120));
        Ok(Self {
            http: client.build().context("cannot make an HTTP client")?,
            methods_url: format!("{base}/bot{token}"),
            files_url: format!("{base}/file/bot{token}"),
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .context("cannot start the Telegram client")?,
            cancel: cancel.clone(),
        })
    }

    pub fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<T, Fault> {
        self.call(method, |request| request.json(params))
    }

    /// The result is not read, so one of a shape that we do not know cannot pass for a failure.
    pub fn tell(&self, method: &str, params: &impl Serialize) -> Result<(), Fault> {
        self.ask::<IgnoredAny>(method, params).map(drop)
    }

    pub fn upload(&self, method: &str, form: impl Fn() -> Form) -> Result<(), Fault> {
        self.call::<IgnoredAny>(method, |request| request.multipart(form())).map(drop)
    }

    pub fn download(&self, file_id: &str) -> Result<Vec<u8>> {
        let file: File = self.ask("getFile", &GetFileParams::builder().file_id(file_id).build())?;
        let url = format!("{}/{}", self.files_url, file.file_path.unwrap_or_default());
        self.fetch(self.http.get(url)).context("cannot download the file")
    }

    /// The body of a successful answer, from any server.
    pub fn fetch(&self, request: RequestBuilder) -> Result<Vec<u8>> {
        match self.exchange(request)? {
            (status, body) if status.is_success() => Ok(body),
            (status, _) => Err(Error::new(format!("the server answered {status}"))),
        }
    }

    /// Makes a request, and again after each `retry_after`. No other failure is repeated here,
    /// since a message may have been delivered all the same.
    fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        with_body: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Fault> {
        let mut waits = 0;
        loop {
            let request = with_body(self.http.post(format!("{}/{method}", self.methods_url)));
            let answer = self.exchange(request).context("cannot reach Telegram");
            let (status, body) = answer.map_err(Fault::Unavailable)?;
            if status.is_success() {
                let success =
                    serde_json::from_slice(&body).context("cannot read Telegram's answer");
                return success.map(|Success { result }| result).map_err(Fault::Unavailable);
            }
            // A proxy's page of errors has only its status to go by.
            let Refusal { description, parameters } =
                serde_json::from_slice(&body).unwrap_or_default();
            let pause = parameters.retry_after.filter(|_| waits < MAX_WAITS);
            if pause.is_some_and(|seconds| self.cancel.sleep(Duration::from_secs(seconds.into()))) {
                waits += 1;
                continue;
            }
            let reason =
                secrets::redact(&description.unwrap_or_else(|| status.to_string())).into_owned();
            let error = Error::new(format!("Telegram refused: {}", text::headline(&reason, 300)));
            return Err(match status.as_u16() {
                429 | 500.. => Fault::Unavailable(error),
                code => Fault::Refused { code, error },
            });
        }
    }

    /// Ends early if the chat is stopped.
    fn exchange(&self, request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
        let read = async {
            let mut response = request.send().await.map_err(network_error)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(network_error)? {
                body.extend_from_slice(&chunk);
                if body.len() > MAX_REPLY_BYTES {
                    return Err(Error::new("the answer is over the limit of 20 MiB"));
                }
            }
            Ok((response.status(), body))
        };
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                done = read => done,
                () = self.cancel.cancelled() => Err(Error::new("the chat was stopped")),
            }
        })
    }
}

/// Without the address, which holds the token.
fn network_error(error: reqwest::Error) -> Error {
    Error::new(root_cause(&error.without_url()))
}
