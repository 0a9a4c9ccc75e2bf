//! A team that a model drafts from a description: the question to ask, and the check of its answer.
//!
//! A draft holds members only. It can bring no pipeline, and so no command.

use serde::Deserialize;

use super::preset::Preset;
use super::scan::Project;
use super::{Recruit, RoleKind};
use crate::{Error, Result, text};

const MEMBERS: std::ops::RangeInclusive<usize> = 3..=10;

pub const ROLE: &str =
    "You design small teams of AI agents. You answer with the requested YAML and change no file.";

/// The task for the model. `rejected` is its last answer and what was wrong with it.
pub fn question(description: &str, project: &Project, rejected: Option<(&str, &Error)>) -> String {
    let roles = RoleKind::KNOWN.map(RoleKind::as_str).join(", ");
    let again = rejected.map(|(reply, fault)| {
        let reply = text::fenced("text", &text::abridge(reply, 8_000));
        format!("\n\nYour last answer was refused: {}\n\n{reply}", fault.with_hints())
    });
    format!(
        "Draft a team for this purpose:\n\n{}\n\nThe project:\n\n{}\n\n\
         Use the fewest members that cover the work, from {} to {}, with one lead and somebody who checks the others' work. \
         These roles have a charter already and need only `role`: {roles}. \
         For any other, write a short, specific charter, and three to five phrases that only that member's tasks would hold. \
         Answer with one YAML block of this form:\n\n\
         ```yaml\nmembers:\n  - role: lead\n  - name: Translator\n    role: Localisation Specialist\n    \
         keywords: [translation, locale, plural forms]\n    charter: |\n      ## What I Own\n      - ...\n\n      \
         ## How I Work\n      - ...\n```{}",
        text::fenced("text", description),
        text::fenced("text", &project.summary()),
        MEMBERS.start(),
        MEMBERS.end(),
        again.unwrap_or_default(),
    )
}

/// The team in a model's reply, if it is one that can work.
pub fn read(reply: &str, description: &str, project: &Project) -> Result<Preset> {
    #[derive(Deserialize)]
    struct Answer {
        members: Vec<Recruit>,
    }
    let Answer { members } =
        text::yaml(&last_code_block(reply).unwrap_or_else(|| reply.to_owned()), "the draft")?;
    if !MEMBERS.contains(&members.len()) {
        return Err(Error::new(format!(
            "a team has {} to {} members, and the draft has {}",
            MEMBERS.start(),
            MEMBERS.end(),
            members.len()
        )));
    }
    if let Some(bare) = members.iter().find(|member| {
        member.charter.trim().is_empty() && RoleKind::of(&member.role) == RoleKind::Other
    }) {
        return Err(Error::new(format!("the role `{}` needs a charter", bare.role)));
    }
    if !members.iter().any(|member| RoleKind::of(&member.role) == RoleKind::Lead) {
        return Err(Error::new("the draft has no lead"));
    }
    let mut preset = Preset {
        name: "draft".to_owned(),
        description: text::headline(description, 200),
        members,
        ..Preset::default()
    };
    preset.members = preset.recruits(project)?;
    Ok(preset)
}

fn last_code_block(reply: &str) -> Option<String> {
    use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
    let blocks = Parser::new(reply).into_offset_iter().filter_map(|(event, span)| match event {
        // A fence that is indented belongs to a charter within bare YAML.
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
            if !reply[..span.start].ends_with(' ') =>
        {
            Some(&reply[span])
        }
        _ => None,
    });
    let block = blocks.filter(|block| block.contains("members")).last()?;
    Some(block.split_once('\n')?.1.trim_end().trim_end_matches(['`', '~']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_must_be_a_team_that_can_work() {
        for (members, fault) in [
            ("[{role: lead}]", "3 to 10 members"),
            ("[{role: docs}, {role: data}, {role: tester}]", "no lead"),
            ("[{role: lead}, {role: tester}, {role: tester}]", "two members are named Tester"),
            ("[{role: lead}, {role: tester}, {role: Poet}]", "needs a charter"),
            (
                "[{role: lead}, {role: tester}, {role: docs, name: ../x}]",
                "cannot be a member's name",
            ),
        ] {
            let error = read(
                &format!("Here:\n```yaml\nmembers: {members}\n```\n"),
                "",
                &Project::default(),
            )
            .unwrap_err();
            assert!(error.to_string().contains(fault), "{error}");
        }
    }
}
