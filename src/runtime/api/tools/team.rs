//! Tools for what the team knows.

use crate::team::skills;
use crate::{Result, Workspace};

/// A skill's text, or the list of skills if `name` is none of them.
pub fn skill(workspace: &Workspace, name: Option<&str>) -> Result<String> {
    let all = skills::list(&workspace.store)?;
    Ok(
        match all
            .iter()
            .find(|skill| name.is_some_and(|name| skill.name.eq_ignore_ascii_case(name)))
        {
            Some(skill) => skill.body.clone(),
            None => all.iter().fold("The skills are:".to_owned(), |list, skill| {
                format!("{list}\n- {}: {}", skill.name, skill.description)
            }),
        },
    )
}
