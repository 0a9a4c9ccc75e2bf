//! Names that are checked once, at the edge, and safe in a path from then on.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, clock, text};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }
    };
}

id! {
    /// The lower-case name of a member's folder under `agents/`.
    MemberId
}
id! {
    /// A step's name within its plan.
    StepId
}
id! {
    /// A run's name. It sorts by start time and is valid as a file or branch name.
    RunId
}

impl FromStr for MemberId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim();
        let unfit = |c: char| c.is_control() || matches!(c, '/' | '\\');
        if name.is_empty() || name.starts_with('.') || name.contains(unfit) {
            return Err(Error::new(format!("{name:?} cannot be a member's name"))
                .hint("a name is also a folder: it has no slash and no leading dot"));
        }
        Ok(Self(name.to_lowercase()))
    }
}

impl FromStr for StepId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        plain_name("step", name).map(Self)
    }
}

impl StepId {
    /// The nearest valid id to any text.
    pub fn slug(name: &str) -> Self {
        let slug = text::slug(name, MAX_NAME);
        Self(if slug.is_empty() { "step".into() } else { slug })
    }
}

impl FromStr for RunId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        plain_name("run", name).map(Self)
    }
}

impl RunId {
    pub fn new(started: Timestamp) -> Self {
        let (second, millis) = (started.strftime("%Y%m%d-%H%M%S"), started.subsec_millisecond());
        Self(format!("{second}-{millis:03}{}", clock::nonce(3)))
    }

    /// The last part, which is enough to tell recent runs apart.
    pub fn short(&self) -> &str {
        self.0.rsplit('-').next().unwrap_or(&self.0)
    }
}

const MAX_NAME: usize = 64;

fn plain_name(kind: &str, name: &str) -> Result<String> {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if name.len() > MAX_NAME || !name.starts_with(char::is_alphanumeric) || !name.chars().all(fits)
    {
        let name = text::clip(name, 80);
        return Err(Error::new(format!(
            "{name:?} is not a {kind} id: use up to {MAX_NAME} letters, digits, `-` and `_`"
        )));
    }
    Ok(name.to_owned())
}
