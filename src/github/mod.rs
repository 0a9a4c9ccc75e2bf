//! One repository on GitHub, through a blocking client that is a good citizen of the API.
//!
//! Requests go one at a time, and reads are conditional. A write whose answer was lost is sent
//! again only after a read shows that it did not happen. All text is defused on its way out.

mod address;
mod cache;
mod checks;
mod client;
mod issues;
mod limits;
mod model;
mod pages;
mod pulls;
mod text;
mod transport;
mod visible;

pub use address::{Host, RepoName};
pub use checks::{Check, Ci, Outcome};
pub use client::Client;
pub use model::{
    Branch, Comment, Edit, Issue, IssueEvent, Label, Pull, Repository, Review, ReviewComment, User,
};
pub use pulls::NewPull;
pub use text::{Body, defuse};
pub use transport::Patience;
pub use visible::visible;
