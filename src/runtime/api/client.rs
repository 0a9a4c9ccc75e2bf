//! One model's end of a conversation, on genai.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatStreamEvent, StreamEnd};
use genai::resolver::{AuthData, Endpoint, ProviderConfig};
use genai::{ModelIden, ServiceTarget};
use http::HeaderMap;
use jiff::Timestamp;

use crate::error::root_cause;
use crate::process::Cancel;
use crate::runtime::executor;
use crate::runtime::fault::{Cause, Fault};
use crate::runtime::provider::Provider;
use crate::{Result, ResultExt};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// With an event for each token, the longest replies that models give take a third of this.
const MAX_REPLY_BYTES: usize = 128 << 20;

pub struct Client<'a> {
    provider: &'a Provider,
    inner: genai::Client,
    executor: tokio::runtime::Runtime,
    max_reply_bytes: usize,
}

impl<'a> Client<'a> {
    pub fn new(provider: &'a Provider) -> Result<Self> {
        // A redirect would carry a key in `x-api-key` to another host.
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_LIMIT);
        let is_local = matches!(provider.url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let http =
            if is_local { http.no_proxy() } else { http }.build().context("cannot set up HTTP")?;
        let inner = genai::Client::builder()
            .with_reqwest(http)
            .build()
            .context("cannot set up the model client")?;
        Ok(Self { provider, inner, executor: executor::new()?, max_reply_bytes: MAX_REPLY_BYTES })
    }

    fn address(&self) -> (Endpoint, AuthData) {
        // Servers that need no key ignore one, and the adapters insist on sending one.
        let key = self.provider.key.as_ref().map_or("none", |key| key.expose());
        (Endpoint::from_owned(self.provider.url.as_str()), AuthData::from_single(key))
    }

    /// The model's next message, or `None` if cancelled. `alive` is called as its parts arrive.
    pub fn send(
        &self,
        model: &str,
        mut request: ChatRequest,
        cancel: &Cancel,
        mut alive: impl FnMut(),
    ) -> Option<Result<StreamEnd, Fault>> {
        let (endpoint, auth) = self.address();
        let target =
            ServiceTarget { endpoint, auth, model: ModelIden::new(self.provider.adapter, model) };
        let received = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&received);
        let options = ChatOptions::default()
            .with_raw_frame_fn(move |_, frame| {
                counter.fetch_add(frame.data.len(), Ordering::Relaxed);
            })
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true);
        // The others cache a conversation's start without being asked.
        if self.provider.adapter == genai::adapter::AdapterKind::Anthropic
            && let Some(last) = request.messages.last_mut()
        {
            last.options = Some(CacheControl::Ephemeral.into());
        }
        self.wait(cancel, async {
            let mut stream =
                self.inner.exec_chat_stream(target, request, Some(&options)).await?.stream;
            while let Some(event) = stream.next().await {
                if received.load(Ordering::Relaxed) > self.max_reply_bytes {
                    let limit = self.max_reply_bytes >> 20;
                    return Err(genai::Error::Internal(format!(
                        "its reply passed the limit of {limit} MiB"
                    )));
                }
                match event? {
                    ChatStreamEvent::End(end) => return Ok(end),
                    _ => alive(),
                }
            }
            Err(genai::Error::Internal(
                "the connection closed before the reply was complete".into(),
            ))
        })
    }

    pub fn models(&self, cancel: &Cancel) -> Option<Result<Vec<String>, Fault>> {
        let (endpoint, auth) = self.address();
        let config = ProviderConfig { endpoint: Some(endpoint), auth: Some(auth) };
        self.wait(cancel, self.inner.all_model_names(self.provider.adapter, config))
    }

    fn wait<T>(
        &self,
        cancel: &Cancel,
        call: impl Future<Output = genai::Result<T>>,
    ) -> Option<Result<T, Fault>> {
        self.executor.block_on(async {
            tokio::select! {
                outcome = call => Some(outcome.map_err(|error| self.fault(&error))),
                () = cancel.cancelled() => None,
            }
        })
    }

    fn fault(&self, error: &genai::Error) -> Fault {
        use genai::Error::{
            ChatResponse, HttpError, Internal, WebAdapterCall, WebModelCall, WebStream,
        };
        use genai::webc::Error::{Reqwest, ResponseFailedStatus};
        let unreachable = |cause: &dyn std::error::Error| {
            let root = root_cause(cause);
            Fault {
                cause: Cause::Outage,
                ..Fault::new(None, &format!("no answer from {}: {root}", self.provider.url))
            }
        };
        match error {
            HttpError { status, body, headers, .. }
            | WebAdapterCall {
                webc_error: ResponseFailedStatus { status, body, headers }, ..
            }
            | WebModelCall { webc_error: ResponseFailedStatus { status, body, headers }, .. } => {
                Fault {
                    retry_after: retry_after(headers, Timestamp::now()),
                    ..Fault::new(Some(status.as_u16().into()), body)
                }
            }
            WebStream { error, .. } => {
                error.downcast_ref().map_or_else(|| unreachable(&**error), |ours| self.fault(ours))
            }
            WebAdapterCall { webc_error: Reqwest(cause), .. }
            | WebModelCall { webc_error: Reqwest(cause), .. } => unreachable(cause),
            ChatResponse { body, .. } => Fault::new(None, &body.to_string()).passing(),
            Internal(said) => Fault::new(None, said),
            other => Fault::new(None, &other.to_string()),
        }
    }
}

/// `Retry-After` holds seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name: &str, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(|| {
        let then = jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(header("retry-after")?)
            .ok()?;
        Some(now.duration_until(then).try_into().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;
    use crate::Env;
    use crate::config::Config;

    #[test]
    fn a_reply_that_never_ends_is_cut_off_at_the_limit() {
        struct Endless(std::iter::Cycle<std::vec::IntoIter<u8>>);
        impl Read for Endless {
            fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
                buffer.iter_mut().zip(&mut self.0).for_each(|(byte, next)| *byte = next);
                Ok(buffer.len())
            }
        }
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let setting = format!(r#"{{"own": {{"url": "http://{}"}}}}"#, server.server_addr());
        std::thread::spawn(move || {
            let delta =
                serde_json::json!({"choices": [{"delta": {"content": "on ".repeat(2_000)}}]});
            let events = Endless(format!("data: {delta}\n\n").into_bytes().into_iter().cycle());
            let response = tiny_http::Response::empty(200).with_data(events, None);
            server.recv().unwrap().respond(response).ok();
        });
        let env = Env::default().with("SQUAD_PROVIDERS", setting);
        let providers = Provider::all(&env, &Config::for_user(&env, &[]).unwrap()).unwrap();
        let client = Client { max_reply_bytes: 1 << 20, ..Client::new(&providers[0]).unwrap() };

        let sent = client.send("any", ChatRequest::from_user("Hi"), &Cancel::default(), || {});
        let fault = sent.unwrap().unwrap_err();
        assert_eq!(fault.message, "its reply passed the limit of 1 MiB");
        assert!(!fault.may_pass());
    }

    #[test]
    fn retry_after_is_read_in_each_form() {
        let read = |name: &'static str, value: &str| {
            let headers = HeaderMap::from_iter([(
                http::HeaderName::from_static(name),
                value.parse().unwrap(),
            )]);
            retry_after(&headers, "2027-01-04T10:00:00Z".parse().unwrap())
                .map(|wait| wait.as_millis())
        };
        assert_eq!(read("retry-after", "7"), Some(7_000));
        assert_eq!(read("retry-after-ms", "250"), Some(250));
        assert_eq!(read("retry-after", "Mon, 04 Jan 2027 10:01:00 GMT"), Some(60_000));
        assert_eq!(read("retry-after", "Mon, 04 Jan 2027 09:00:00 GMT"), Some(0));
        for junk in ["-1", "NaN", "1e999", "soon"] {
            assert_eq!(read("retry-after", junk), None);
        }
    }
}
