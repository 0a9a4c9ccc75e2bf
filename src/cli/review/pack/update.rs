//! `squad pack update`.

use super::Whose;
use super::add::Consent;
use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::team::packs::Catalog;

/// Fetch packs again from where they came
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad pack update go-review --ref v2")]
pub struct Args {
    /// The packs [default: all that have a source]
    #[arg(value_name = "PACK")]
    names: Vec<String>,
    /// Follow this branch, tag or full commit id from now on
    #[arg(long = "ref", value_name = "REF", requires = "names")]
    revision: Option<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    whose: Whose,
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let (catalog, place) = (Catalog::new(cx.workspace()?), args.whose.place());
    let arrivals = catalog.fetch_updates(&args.names, args.revision.as_deref(), place)?;
    if arrivals.is_empty() {
        ui::note(format_args!("The {place} has no pack from a source."));
    }
    args.consent.install(cx, &catalog, &arrivals)
}
