//! Every setting, by area.

pub mod chat;
pub mod memory;
pub mod recall;
pub mod review;
pub mod run;
pub mod runtime;
pub mod watch;

use super::Setting;
use super::setting::settings;
use crate::{Error, Result};

pub fn all() -> impl Iterator<Item = &'static Setting> {
    let areas =
        [run::ALL, runtime::ALL, recall::ALL, memory::ALL, review::ALL, watch::ALL, chat::ALL];
    areas.into_iter().flatten().copied()
}

/// Finds a setting by name, in any case, with or without `-` and `_`.
pub fn find(name: &str) -> Result<&'static Setting> {
    let bare = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    all().find(|setting| bare(setting.name) == bare(name)).ok_or_else(|| {
        Error::new(format!("there is no setting `{name}`"))
            .suggest(name, all().map(|setting| setting.name))
            .hint("`squad config list` shows them all")
    })
}
