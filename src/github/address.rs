//! Which repository, on which host, with which token.

use std::fmt;
use std::process::Stdio;
use std::str::FromStr;

use reqwest::Url;
use secrecy::SecretString;

use crate::{Env, Error, Result, secrets};

const PUBLIC_HOST: &str = "github.com";

/// `OWNER/NAME`. Both parts are safe in a URL's path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RepoName {
    pub owner: String,
    pub name: String,
}

impl RepoName {
    /// The host and repository of a Git remote, in URL or `host:path` form.
    pub(super) fn in_remote(url: &str) -> Option<(String, Self)> {
        let (host, path) = if url.contains("://") {
            let url = Url::parse(url).ok()?;
            (url.host_str()?.to_owned(), url.path().to_owned())
        } else {
            let (login, path) = url.split_once(':')?;
            (login.rsplit('@').next()?.to_owned(), path.to_owned())
        };
        let host = host.to_lowercase();
        let host = match host.as_str() {
            "ssh.github.com" | "www.github.com" => PUBLIC_HOST.to_owned(),
            _ => host,
        };
        Some((host, path.trim_matches('/').parse().ok()?))
    }
}

impl FromStr for RepoName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_part = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match text.strip_suffix(".git").unwrap_or(text).split_once('/') {
            Some((owner, name)) if is_part(owner) && is_part(name) => {
                Ok(Self { owner: owner.to_owned(), name: name.to_owned() })
            }
            _ => Err(Error::new(format!("{text:?} is not a repository: write OWNER/NAME"))),
        }
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// github.com or an Enterprise host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    api: Url,
}

impl Host {
    /// Only the environment can name a host other than github.com. A remote may be on any forge,
    /// and must not draw the user's token there.
    pub fn find(env: &Env, remote_host: Option<&str>) -> Result<Self> {
        let api = match (env.get("GITHUB_API_URL"), env.get("GH_HOST").or(remote_host)) {
            (Some(api), _) => api.to_owned(),
            (None, None | Some(PUBLIC_HOST)) => "https://api.github.com".to_owned(),
            (None, Some(host)) if env.get("GH_HOST").is_none() => {
                return Err(Error::new(format!("the remote is on {host}, not on github.com"))
                    .hint(format!("for GitHub Enterprise, set GH_HOST={host}"))
                    .hint("for an SSH alias of github.com, pass --repo OWNER/NAME"));
            }
            (None, Some(host)) if host.ends_with(".ghe.com") => format!("https://api.{host}"),
            (None, Some(host)) => format!("https://{host}/api/v3"),
        };
        let url = Url::parse(&api).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(|api| Self { api }).ok_or_else(|| {
            Error::new(format!("{api:?} is not the address of GitHub's API"))
                .hint("GITHUB_API_URL takes a URL such as https://HOST/api/v3, and GH_HOST a name")
        })
    }

    /// Refuses a link to one host while `GH_HOST` names another, which may well have a repository of
    /// the same name.
    pub(super) fn check_typed(env: &Env, typed: &str) -> Result<()> {
        match env.get("GH_HOST").filter(|set| !set.eq_ignore_ascii_case(typed)) {
            Some(set) => {
                Err(Error::new(format!("the repository is on {typed}, and GH_HOST is {set}"))
                    .hint(format!("set GH_HOST={typed}, or name the repository as OWNER/NAME")))
            }
            None => Ok(()),
        }
    }

    /// The host as people and Git name it.
    pub fn name(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        host.strip_prefix("api.").filter(|_| self.api.path() == "/").unwrap_or(host)
    }

    pub(super) fn origin(&self) -> String {
        self.api.origin().ascii_serialization()
    }

    /// The REST address of `path`, which starts with `/`.
    pub(super) fn rest(&self, path: &str) -> String {
        format!("{}{path}", self.api.as_str().trim_end_matches('/'))
    }

    /// Enterprise Server has GraphQL beside `/api/v3`, not under it.
    pub(super) fn graphql(&self) -> String {
        let rest = self.rest("");
        format!("{}/graphql", rest.strip_suffix("/v3").unwrap_or(&rest))
    }

    /// The user's token, and where it came from. It makes no request.
    pub fn token(&self, env: &Env) -> Result<(SecretString, &'static str)> {
        let is_server = self.name() != PUBLIC_HOST && !self.name().ends_with(".ghe.com");
        let enterprise = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
        let mut names =
            enterprise.into_iter().filter(|_| is_server).chain(["GH_TOKEN", "GITHUB_TOKEN"]);
        let (token, source) = (names.find_map(|name| Some((env.get(name)?.to_owned(), name))))
            .or_else(|| Some((self.token_from_gh(env)?, "`gh auth token`")))
            .ok_or_else(|| {
                Error::new(format!("there is no token for {}", self.name()))
                    .hint("set GH_TOKEN, or run `gh auth login`")
            })?;
        let token = token.trim();
        if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::new(format!("the token from {source} is not one word of ASCII"))
                .hint("copy it again"));
        }
        secrets::remember(token);
        Ok((token.into(), source))
    }

    fn token_from_gh(&self, env: &Env) -> Option<String> {
        let mut gh = env.command(env.which("gh")?);
        gh.args(["auth", "token", "--hostname", self.name()]).stdin(Stdio::null());
        String::from_utf8(gh.output().ok().filter(|output| output.status.success())?.stdout).ok()
    }
}

/// `text` as one segment of a path, or as a value in a query.
pub(super) fn escape(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_names_its_repository() {
        for url in [
            "https://github.com/o/r.js",
            "https://me:secret@GitHub.com/o/r.js.git/",
            "git@github.com:o/r.js.git",
            "ssh://git@ssh.github.com:443/o/r.js.git",
        ] {
            let (host, repo) = RepoName::in_remote(url).unwrap();
            assert_eq!(format!("{host} {repo}"), "github.com o/r.js", "{url}");
        }
        for url in ["/srv/git/r.git", "https://github.com/o", "git@host:a/b/c", "h:../x", ""] {
            assert_eq!(RepoName::in_remote(url), None, "{url}");
        }
    }

    #[test]
    fn enterprise_hosts_have_their_own_addresses() {
        for (name, rest, graphql) in [
            ("github.com", "https://api.github.com/user", "https://api.github.com/graphql"),
            ("a.ghe.com", "https://api.a.ghe.com/user", "https://api.a.ghe.com/graphql"),
            ("git.test", "https://git.test/api/v3/user", "https://git.test/api/graphql"),
        ] {
            let host = Host::find(&Env::default().with("GH_HOST", name), None).unwrap();
            assert_eq!(
                (host.name(), &*host.rest("/user"), &*host.graphql()),
                (name, rest, graphql)
            );
        }
    }

    #[test]
    fn a_remote_cannot_draw_the_token_to_its_host() {
        let error = Host::find(&Env::default(), Some("forge.test")).unwrap_err();
        assert!(error.with_hints().contains("GH_HOST=forge.test"));
    }

    #[test]
    fn a_link_to_another_host_than_the_one_set_is_refused() {
        let env = Env::default().with("GH_HOST", "Git.test");
        assert_eq!(Host::check_typed(&env, "git.test"), Ok(()));
        assert!(
            Host::check_typed(&env, "github.com").unwrap_err().to_string().contains("Git.test")
        );
    }

    #[test]
    fn an_enterprise_token_is_kept_from_the_public_host() {
        let env = Env::default().with("GH_ENTERPRISE_TOKEN", "e").with("GH_TOKEN", "p\n");
        let source = |env: &Env| Host::find(env, None).unwrap().token(env).unwrap().1;
        assert_eq!(source(&env), "GH_TOKEN");
        assert_eq!(source(&env.with("GH_HOST", "git.test")), "GH_ENTERPRISE_TOKEN");
    }
}
