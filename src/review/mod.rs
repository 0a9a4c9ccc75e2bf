//! Repeatable reviews, their records, and whether their findings were dealt with.
//!
//! [`Review::prepare`] turns a [`Template`] and its subject into a read-only plan, and
//! [`Review::conclude`] turns the finished run into a [`Record`]. Code, not the model, checks each
//! location and cited decision, and joins the verdicts. [`resolve()`] later weighs the findings
//! against what has changed.

mod conclude;
mod finding;
mod front_matter;
mod location;
mod parts;
mod prepare;
mod record;
mod resolve;
mod rules;
mod sarif;
mod saved;
mod subject;
mod template;

pub use finding::{Finding, Severity};
pub use location::Location;
pub use prepare::{Request, Review};
pub use record::Record;
pub use resolve::{Answer, Judge, Judged, Resolution, Settled, Status, resolutions, resolve};
pub use saved::Saved;
pub use template::Template;

/// Holds the records, within the team's folder.
const FOLDER: &str = "reviews";
