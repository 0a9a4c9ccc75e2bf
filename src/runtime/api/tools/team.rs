//! Tools for what the team knows.

use crate::memory::{self, Decision, recall};
use crate::team::{Member, Team, skills};
use crate::{Error, Result, Workspace};

const HITS: usize = 8;

pub fn search(workspace: &Workspace, query: &str) -> Result<String> {
    let hits = recall::search(&workspace.store, query, HITS)?;
    let shown = hits.iter().map(|hit| {
        let state = if hit.source.superseded { ", superseded" } else { "" };
        format!("[{}{state}] {}\n{}\n", hit.source.id, hit.source.title, hit.text)
    });
    Ok(shown.collect::<Vec<_>>().join("\n"))
}

pub fn decide(
    workspace: &Workspace,
    title: &str,
    body: &str,
    supersedes: Option<&str>,
) -> Result<String> {
    // Some models fill every parameter, with nothing if they have nothing.
    let supersedes = supersedes.filter(|id| !id.is_empty());
    let decision = Decision { by: &author(workspace)?, title, body, pin: false, supersedes };
    Ok(format!("Recorded as {}.", memory::decide(&workspace.store, &decision)?))
}

pub fn learn(workspace: &Workspace, text: &str) -> Result<String> {
    Ok(format!("Recorded as {}.", memory::learn(&workspace.store, &author(workspace)?, text)?))
}

fn author(workspace: &Workspace) -> Result<Member> {
    let id = workspace.inside_run.as_ref().and_then(|run| run.member.as_ref());
    let id = id.ok_or_else(|| Error::new("this step has no member"))?;
    Team::load(&workspace.store)?.member(id.as_str()).cloned()
}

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
