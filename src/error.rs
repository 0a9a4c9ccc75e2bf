//! The one error type: what failed, why, and what to do next.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
    hints: Vec<String>,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hints: Vec::new() }
    }

    /// A fault at a line of a file, counted from 1.
    pub fn at(path: impl AsRef<Path>, line: usize, message: impl Display) -> Self {
        Self::new(format!("{}:{line}: {message}", path.as_ref().display()))
    }

    /// Adds a next step for the user.
    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Adds "did you mean" when one of `known` is close to `typed`.
    #[must_use]
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match crate::text::closest(typed, known) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Says what was being done when this error happened. The hints stay.
    #[must_use]
    pub fn during(mut self, doing: impl Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    pub fn hints(&self) -> &[String] {
        &self.hints
    }

    /// The message with its hints, for places that take a single text.
    pub fn with_hints(&self) -> String {
        let hints = self.hints.iter().map(|hint| format!("\nhint: {hint}"));
        std::iter::once(self.message.clone()).chain(hints).collect()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns another library's error into ours. There is no `From`, so none arrives without context.
pub trait ResultExt<T> {
    fn context(self, doing: impl Display) -> Result<T>;

    /// For file errors: `.on("read", path)` gives "cannot read PATH: CAUSE".
    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> ResultExt<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| {
            let error: &dyn std::error::Error = &error;
            let ours = error.downcast_ref::<Error>().cloned();
            let hints = error.downcast_ref().and_then(remedy).map(String::from);
            let foreign = || Error { message: causes(error), hints: Vec::from_iter(hints) };
            ours.unwrap_or_else(foreign).during(doing)
        })
    }

    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.context(format_args!("cannot {verb} {}", path.as_ref().display()))
    }
}

/// Of a network's error, only this says anything that a person can act on.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn remedy(error: &io::Error) -> Option<&'static str> {
    use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match error.kind() {
        StorageFull | QuotaExceeded => Some("free some disk space, and run the command again"),
        PermissionDenied | ReadOnlyFilesystem => {
            Some("check that you may use that path, and run the command again")
        }
        _ => None,
    }
}

fn causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        // Many errors already quote their source.
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
