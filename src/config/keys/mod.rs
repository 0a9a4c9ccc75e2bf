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

/// Finds a setting by any spelling of its name.
pub fn find(name: &str) -> Result<&'static Setting> {
    all().find(|setting| is_same(setting.name, name)).ok_or_else(|| {
        Error::new(format!("there is no setting `{name}`"))
            .suggest(name, all().map(|setting| setting.name))
            .hint("`squad config list` shows them all")
    })
}

/// Whether two names differ only in case, `-` and `_`.
pub(super) fn is_same(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

/// The setting that `name` misses by one letter, unless it names one.
pub(super) fn near(name: &str) -> Option<&'static Setting> {
    if all().any(|setting| is_same(setting.name, name)) {
        return None;
    }
    let typed: String = letters(name).collect();
    let mut alike = all().filter(|setting| setting.name.len().abs_diff(typed.len()) <= 1);
    alike.find(|setting| strsim::osa_distance(&typed, &setting.name.to_ascii_lowercase()) == 1)
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '-' | '_')).map(|c| c.to_ascii_lowercase())
}
