//! Whether there is a team, and whether its memory is in its folder.
//!
//! Squad can keep decisions and histories on a branch or outside the repository. An answer from
//! the folder alone would then be empty or stale, so the user is told.

use crate::config::Document;
use crate::store::Store;
use crate::{Error, Result};

/// A `decisions.md` smaller than this is Squad's empty template.
const TEMPLATE_BYTES: u64 = 1024;

/// Fails unless `store` holds a team and that team's memory.
pub fn require(store: &Store) -> Result<()> {
    require_roster(store)?;
    let has_memory =
        store.path("decisions.md")?.metadata().is_ok_and(|file| file.len() >= TEMPLATE_BYTES);
    match has_memory {
        true => Ok(()),
        false => memory_elsewhere(store)?.map_or(Ok(()), Err),
    }
}

pub(super) fn require_roster(store: &Store) -> Result<()> {
    if !store.has_team() {
        return Err(Error::new(format!("there is no team in {}", store.project().display()))
            .hint("run `squad init` to cast one"));
    }
    Ok(())
}

/// What to tell the user if the team's settings put its memory somewhere else.
pub fn memory_elsewhere(store: &Store) -> Result<Option<Error>> {
    let settings = Document::of(store)?;
    let file = settings.label();
    let setting = |name| settings.get(name).and_then(|value| value.as_str());
    let folder = store.label("");
    let (key, place, copy) = match (setting("stateBackend"), setting("stateLocation")) {
        (Some("orphan" | "two-layer" | "git-notes"), _) => (
            "stateBackend",
            "on the branch `squad-state`",
            format!(
                "run `git archive squad-state | tar -x -C {folder}` (in a fresh clone, `origin/squad-state`)"
            ),
        ),
        (_, Some("external")) => (
            "stateLocation",
            "outside the repository",
            format!("copy them into {folder} from `squad/projects/` in your configuration folder"),
        ),
        _ => return Ok(None),
    };
    let error = Error::new(format!(
        "this team keeps its decisions and histories {place}, and squad reads only {folder}"
    ));
    Ok(Some(
        error
            .hint(format!("to bring them here, {copy}"))
            .hint(format!("then remove `{key}` from {file}")),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_on_a_branch_is_named() {
        let (_folder, store) =
            Store::sample(&[("team.md", ""), ("config.json", r#"{"stateBackend": "orphan"}"#)]);
        assert!(require(&store).unwrap_err().to_string().contains("on the branch `squad-state`"));
    }
}
