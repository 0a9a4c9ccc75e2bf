//! `squad pack`, and the flags that run a pack.

mod add;
mod check;
mod flags;
mod join;
mod list;
mod new;
mod remove;
mod trust;
mod update;

pub use flags::PackFlags;

use crate::Result;
use crate::cli::{Context, Exit};
use crate::team::packs::Place;

#[derive(clap::Subcommand)]
pub enum Command {
    List(list::Args),
    Add(add::Args),
    Update(update::Args),
    Remove(remove::Args),
    New(new::Args),
    Check(check::Args),
    Trust(trust::Args),
    Join(join::Args),
}

impl Command {
    pub(super) fn run(self, cx: &Context) -> Result<Exit> {
        match self {
            Self::List(args) => list::run(args, cx),
            Self::Add(args) => add::run(args, cx),
            Self::Update(args) => update::run(args, cx),
            Self::Remove(args) => remove::run(args, cx),
            Self::New(args) => new::run(args, cx),
            Self::Check(args) => check::run(args, cx),
            Self::Trust(args) => trust::run(args, cx),
            Self::Join(args) => join::run(args, cx),
        }
    }
}

#[derive(clap::Args)]
struct Whose {
    /// Work on your own packs, which all your projects see, and not this project's
    #[arg(long)]
    user: bool,
}

impl Whose {
    fn place(&self) -> Place {
        if self.user { Place::User } else { Place::Project }
    }
}
