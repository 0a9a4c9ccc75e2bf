//! One member of the roster.

use serde::Serialize;

use super::RoleKind;
use super::markdown::{self, Document};
use crate::store::Store;
use crate::{MemberId, Result, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MemberKind {
    Agent,
    Human,
    /// Scribe and Ralph, whose work is done in code, and GitHub's `@copilot`, which works elsewhere.
    System,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Member {
    pub id: MemberId,
    pub name: String,
    /// As the roster words it, less any emoji.
    pub role: String,
    pub kind: MemberKind,
    pub role_kind: RoleKind,
    pub emoji: String,
    /// False where the roster says dormant, inactive or the like.
    pub active: bool,
    /// The folder's name as it is on disk, which can have capitals.
    #[serde(skip)]
    pub(super) folder_name: String,
}

impl Member {
    pub fn takes_work(&self) -> bool {
        self.kind == MemberKind::Agent && self.active
    }

    /// `agents/<folder>`, which need not exist.
    pub fn folder(&self) -> String {
        format!("agents/{}", self.folder_name)
    }

    /// The GitHub label that assigns an issue to this member, as Squad spells it.
    pub fn label(&self) -> String {
        let name = self.name.to_lowercase();
        let words: Vec<&str> = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        match words.is_empty() {
            true => format!("squad:{}", self.id),
            false => format!("squad:{}", words.join("-")),
        }
    }

    /// The member's charter. One who has only a roster row gets that row as a heading.
    pub fn charter(&self, store: &Store) -> Result<String> {
        Ok(match store.read(&format!("{}/charter.md", self.folder()))? {
            Some(charter) => text::unix_lines(&charter).into_owned(),
            None => format!("# {} — {}\n", self.name, self.role),
        })
    }

    /// The model that the charter asks for, unless it says `auto`.
    pub fn preferred_model(&self, store: &Store) -> Result<Option<String>> {
        let charter = self.charter(store)?;
        let document = Document::parse(&charter);
        let preferred =
            document.section("Model").and_then(|model| markdown::field(model.body, "Preferred"));
        Ok(preferred
            .or_else(|| markdown::field(&charter, "Preferred model"))
            .and_then(|value| model_id(&value)))
    }
}

/// `claude-opus-4.7` from that id or from "Claude Opus 4.7", with any remark after it dropped.
fn model_id(value: &str) -> Option<String> {
    let name = value.split(['(', ',', ';', '—', '–']).next()?.split(" - ").next()?;
    let words: Vec<&str> = name.trim().trim_end_matches('.').split_whitespace().collect();
    let first = *words.first()?;
    let is_spelt_out =
        words.len() <= 4 && !first.contains('-') && name.contains(|c: char| c.is_ascii_digit());
    let id = if is_spelt_out && words.len() > 1 {
        words.join("-").to_lowercase()
    } else {
        first.to_owned()
    };
    let is_id = id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "-._/:".contains(c));
    let is_none =
        ["auto", "default", "any", "none"].iter().any(|word| first.eq_ignore_ascii_case(word));
    (is_id && !is_none).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preferred_model_is_read_without_its_remark() {
        for (value, id) in [
            ("gpt-5-mini (docs are not code)", Some("gpt-5-mini")),
            ("Claude Opus 4.7", Some("claude-opus-4.7")),
            ("sonnet for code", Some("sonnet")),
            ("auto (tier 2)", None),
            ("--yolo", None),
        ] {
            assert_eq!(model_id(value).as_deref(), id, "{value}");
        }
    }
}
