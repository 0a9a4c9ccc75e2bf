//! `squad pack add`.

use serde_json::json;

use super::Whose;
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::team::packs::Catalog;
use crate::team::packs::install::Arrival;

/// Copy the packs of a Git repository or a folder into this project
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  squad pack add https://github.com/CowDogMoo/squad-agents --only go-review"
)]
pub struct Args {
    /// A Git URL or a folder
    source: String,
    /// The branch, tag or full commit id to take [default: the default branch]
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
    /// Take only this pack; can be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    whose: Whose,
}

#[derive(clap::Args)]
pub struct Consent {
    /// Allow the packs' commands without asking
    #[arg(long)]
    trust: bool,
    /// Replace a pack even if it was edited, or came from elsewhere
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (catalog, place) = (Catalog::new(cx.workspace()?), args.whose.place());
    let source = catalog.source(&args.source, args.revision, place)?;
    args.consent.install(cx, &catalog, &catalog.fetch(&source, &args.only, place)?)
}

impl Consent {
    /// Installs all of the packs, or none if one is refused.
    pub fn install(
        &self,
        cx: &Context,
        catalog: &Catalog<'_>,
        arrivals: &[Arrival],
    ) -> Result<Exit> {
        if !self.force {
            arrivals.iter().try_for_each(|arrival| catalog.check_room(arrival))?;
        }
        let powers: Vec<_> = arrivals.iter().map(|arrival| arrival.pack.powers()).collect();
        super::trust::ask(
            cx,
            &powers,
            self.trust,
            "nothing was installed: to agree, repeat with --trust",
        )?;
        let (mut packs, mut rows) = (Vec::new(), Vec::new());
        for arrival @ Arrival { pack, origin } in arrivals {
            pack.unsupported().into_iter().for_each(ui::warn);
            let changed = catalog.install(arrival)?;
            packs.push(json!({"name": pack.name, "changed": changed, "origin": origin}));
            let outcome = if changed { "installed" } else { "unchanged" };
            rows.push([outcome.into(), ui::code(&pack.name), ui::dim(origin)]);
        }
        cx.answer(&json!({"packs": packs}), || ui::table(rows))
    }
}
