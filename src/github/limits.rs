//! How long GitHub wants us to wait, by the rules in its "Best practices for using the REST API".

use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::clock::Span;

const SECONDARY_WAIT: Duration = Duration::from_secs(60);

/// The limit on creating content can come as a failed validation, with these words.
const TOO_MUCH_CONTENT: &str = "was submitted too quickly";

/// The primary limit is hourly, so a longer wait comes from a wrong clock.
const LONGEST_WAIT: Duration = Duration::from_secs(3660);

/// Whether a request was turned away, undone, for coming too fast.
pub fn is_limited(status: StatusCode, headers: &HeaderMap, body: &str) -> bool {
    match status {
        StatusCode::TOO_MANY_REQUESTS => true,
        StatusCode::FORBIDDEN => {
            stated_wait(headers, Timestamp::now()).is_some() || names_a_limit(body)
        }
        StatusCode::UNPROCESSABLE_ENTITY => body.contains(TOO_MUCH_CONTENT),
        _ => false,
    }
}

fn names_a_limit(message: &str) -> bool {
    message.contains("rate limit") || message.contains(TOO_MUCH_CONTENT)
}

/// GraphQL turns a request away with status 200 too, and gives the reason among its errors.
pub fn is_limited_in_graphql(body: &str) -> bool {
    let answer: Value = serde_json::from_str(body).unwrap_or_default();
    let mut errors = answer["errors"].as_array().into_iter().flatten();
    errors.any(|error| error["message"].as_str().is_some_and(names_a_limit))
}

/// The wait that an answer's headers ask for, whether or not it is a refusal.
pub fn stated_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| text(name)?.trim().parse::<u32>().ok();
    let retry_after = number("retry-after").map(|seconds| Duration::from_secs(seconds.into()));
    let until_reset = || {
        number("x-ratelimit-remaining").filter(|&left| left == 0)?;
        let reset = Timestamp::from_second(number("x-ratelimit-reset")?.into()).ok()?;
        // The reset is by GitHub's clock, which may not be ours.
        let sent = text("date").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
        let now = sent.map_or(now, |sent| sent.timestamp());
        Some(Span::between(now, reset).0 + Duration::from_secs(1))
    };
    retry_after.or_else(until_reset).map(|wait| wait.min(LONGEST_WAIT))
}

/// The wait after a refusal that states none, when `earlier` refusals came right before it.
pub fn unstated_wait(earlier: u32) -> Duration {
    SECONDARY_WAIT.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        let pair = |(name, value): &(&'static str, &str)| {
            (reqwest::header::HeaderName::from_static(name), value.parse().unwrap())
        };
        pairs.iter().map(pair).collect()
    }

    fn wait(pairs: &[(&'static str, &str)]) -> Option<u64> {
        stated_wait(&headers(pairs), Timestamp::from_second(1000).unwrap()).map(|d| d.as_secs())
    }

    #[test]
    fn retry_after_comes_first_and_then_the_reset() {
        let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1100")];
        assert_eq!(wait(&spent), Some(101));
        assert_eq!(wait(&[spent[0], spent[1], ("retry-after", "7")]), Some(7));
        assert_eq!(wait(&[("x-ratelimit-remaining", "1"), spent[1]]), None);
    }

    #[test]
    fn the_reset_is_read_by_the_servers_clock() {
        let date = ("date", "Thu, 01 Jan 1970 00:18:00 GMT");
        assert_eq!(
            wait(&[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1100"), date]),
            Some(21)
        );
    }

    #[test]
    fn content_that_came_too_quickly_is_a_limit_and_other_invalid_content_is_not() {
        let limited = |body| is_limited(StatusCode::UNPROCESSABLE_ENTITY, &HeaderMap::new(), body);
        assert!(limited(r#"{"errors": [{"message": "was submitted too quickly"}]}"#));
        assert!(!limited("A pull request already exists for o:fix-the-rate limit"));
    }

    #[test]
    fn a_secondary_limit_with_no_header_waits_a_minute_and_doubles() {
        let body = "You have exceeded a secondary rate limit";
        assert!(is_limited(StatusCode::FORBIDDEN, &HeaderMap::new(), body));
        assert!(!is_limited(StatusCode::FORBIDDEN, &HeaderMap::new(), "Must have admin rights"));
        assert_eq!([0, 1, 2, 99].map(|n| unstated_wait(n).as_secs()), [60, 120, 240, 3660]);
    }
}
