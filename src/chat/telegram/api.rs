//! Blocking calls to the Bot API that wait when asked to, and never show the token.

use std::future::Future;
use std::time::Duration;

use frankenstein::AsyncTelegramApi;
use frankenstein::client_reqwest::Bot;
use frankenstein::methods::GetFileParams;

use crate::config::keys::chat::{TELEGRAM_API, TELEGRAM_TOKEN};
use crate::process::Cancel;
use crate::{Error, Result, ResultExt, Workspace, secrets};

/// The Bot API serves no larger file.
const MAX_DOWNLOAD_BYTES: usize = 20 << 20;
const MAX_WAITS: u32 = 5;

pub struct Api {
    pub bot: Bot,
    files_url: String,
    runtime: tokio::runtime::Runtime,
    cancel: Cancel,
}

#[derive(Debug)]
pub enum Fault {
    /// Telegram understood and said no. Asking again gives the same answer.
    Refused { code: u64, error: Error },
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
            .connect_timeout(Duration::from_secs(15))
            .timeout(Duration::from_secs(120));
        let client = client.build().context("cannot make an HTTP client")?;
        Ok(Self {
            bot: Bot::builder().api_url(format!("{base}/bot{token}")).client(client).build(),
            files_url: format!("{base}/file/bot{token}"),
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .context("cannot start")?,
            cancel: cancel.clone(),
        })
    }

    /// Runs `work` to its end, or until the chat is stopped.
    pub fn wait_for<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                done = work => Ok(done),
                () = self.cancel.cancelled() => Err(Error::new("the chat was stopped")),
            }
        })
    }

    /// Makes a request, and again after each `retry_after`. No other failure is repeated here,
    /// since a message may have been delivered all the same.
    pub fn call<T, F>(&self, request: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<frankenstein::response::MethodResponse<T>, frankenstein::Error>>,
    {
        let mut waits = 0;
        loop {
            let refusal = match self.wait_for(request()).map_err(Fault::Unavailable)? {
                Ok(response) => return Ok(response.result),
                Err(frankenstein::Error::Api(refusal)) => refusal,
                Err(frankenstein::Error::JsonDecode { .. }) => {
                    return Err(Fault::Unavailable(Error::new(
                        "Telegram's answer is not in the Bot API's format",
                    )));
                }
                Err(error) => {
                    return Err(error).context("cannot reach Telegram").map_err(Fault::Unavailable);
                }
            };
            let pause = refusal.parameters.and_then(|parameters| parameters.retry_after);
            waits += 1;
            if pause.is_some_and(|seconds| self.cancel.sleep(Duration::from_secs(seconds.into())))
                && waits < MAX_WAITS
            {
                continue;
            }
            let error =
                Error::new(format!("Telegram refused: {}", secrets::redact(&refusal.description)));
            return Err(match refusal.error_code {
                429 | 500.. => Fault::Unavailable(error),
                code => Fault::Refused { code, error },
            });
        }
    }

    pub fn download(&self, file_id: &str) -> Result<Vec<u8>> {
        let params = GetFileParams::builder().file_id(file_id).build();
        let file = self.call(|| self.bot.get_file(&params))?;
        let url = format!("{}/{}", self.files_url, file.file_path.unwrap_or_default());
        let bytes = self.wait_for(async {
            let mut response = self.bot.client.get(url).send().await?.error_for_status()?;
            let mut bytes = Vec::new();
            while bytes.len() <= MAX_DOWNLOAD_BYTES
                && let Some(chunk) = response.chunk().await?
            {
                bytes.extend(chunk);
            }
            Ok(bytes)
        })?;
        // The address holds the token.
        let bytes =
            bytes.map_err(reqwest::Error::without_url).context("cannot download the file")?;
        match bytes.len() > MAX_DOWNLOAD_BYTES {
            true => Err(Error::new("the file is over the limit of 20 MiB")),
            false => Ok(bytes),
        }
    }
}
