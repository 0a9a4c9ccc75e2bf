//! Skills: short guides that a brief lists by description.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::markdown;
use crate::store::Store;
use crate::{Error, Result, files, text};

/// Other tools' skill folders. After the team's own, an earlier one hides a later one's skill.
const PROJECT_FOLDERS: [&str; 4] =
    [".github/skills", ".copilot/skills", ".claude/skills", ".agents/skills"];
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skill {
    pub name: String,
    /// One line.
    pub description: String,
    /// Relative to the project, as in `.squad/skills/retries/SKILL.md`.
    pub path: String,
    /// The text after the front matter.
    pub body: String,
}

/// Every skill, by name.
pub fn list(store: &Store) -> Result<Vec<Skill>> {
    let mut skills = BTreeMap::new();
    let ours = (store.label("skills"), store.path("skills"));
    let others = PROJECT_FOLDERS.map(|folder| (folder.to_owned(), store.project_path(folder)));
    for (label, folder) in std::iter::once(ours).chain(others) {
        // A link to the user's own skills is common, and is not the project's to read.
        let Ok(folder) = folder else { continue };
        for (name, file) in files_in(&folder) {
            if let Entry::Vacant(slot) = skills.entry(name.to_lowercase()) {
                let text = files::read(&folder.join(&file))?;
                if !is_a_command(&text) {
                    slot.insert(parse(name, format!("{label}/{file}"), &text));
                }
            }
        }
    }
    Ok(skills.into_values().collect())
}

pub fn find(store: &Store, name: &str) -> Result<Skill> {
    let skills = list(store)?;
    let found = skills.iter().find(|skill| super::name_key(&skill.name) == super::name_key(name));
    found.cloned().ok_or_else(|| {
        Error::new(format!("there is no skill `{name}`"))
            .suggest(name, skills.iter().map(|skill| skill.name.as_str()))
            .hint("`squad skill list` shows them all")
    })
}

/// Where a new skill comes from.
#[derive(Debug, Clone, Copy)]
pub enum Origin {
    Written,
    Learning,
}

/// Adds a skill to the team's folder. With no `description`, the one that `body` gives is used.
pub fn create(
    store: &Store,
    title: &str,
    description: Option<&str>,
    body: &str,
    origin: Origin,
) -> Result<Skill> {
    let name = text::slug(title, MAX_NAME_BYTES);
    let others = other_fields(text::front_matter(body).0.unwrap_or_default());
    let Skill { description: own, body, .. } = parse(String::new(), String::new(), body);
    let description = description.map_or(own, one_line);
    if name.is_empty() || description.is_empty() {
        return Err(Error::new("a skill needs a name and a description")
            .hint("say with --description when a member should use it"));
    }
    if let Ok(existing) = find(store, &name) {
        return Err(Error::new(format!("the skill `{name}` exists already"))
            .hint(format!("edit {}", existing.path)));
    }
    let (confidence, source) = match origin {
        Origin::Written => ("medium", "manual"),
        Origin::Learning => ("low", "earned"),
    };
    // A JSON string is a YAML string, whatever it holds.
    let quoted = serde_json::Value::from(description);
    let heading =
        if body.starts_with("# ") { String::new() } else { format!("# {}\n\n", one_line(title)) };
    let text = format!(
        "---\nname: {name}\ndescription: {quoted}\nconfidence: {confidence}\nsource: {source}\n{others}---\n\n{heading}{body}"
    );
    store.add(&format!("skills/{name}/SKILL.md"), &format!("{}\n", text.trim_end()))?;
    find(store, &name)
}

/// The lines of front matter that [`create`] keeps, such as `allowed-tools`. The flag of a slash
/// command would hide the new skill.
fn other_fields(front_matter: &str) -> String {
    let mut is_ours = false;
    let is_kept = |line: &&str| {
        if line.starts_with(char::is_alphanumeric) {
            let ours =
                ["name:", "description:", "confidence:", "source:", "disable-model-invocation:"];
            is_ours = ours.iter().any(|key| line.to_lowercase().starts_with(key));
        }
        !is_ours
    };
    front_matter.lines().filter(is_kept).map(|line| format!("{line}\n")).collect()
}

/// The names and relative paths of `NAME/SKILL.md` and `NAME.md`. Links are not followed.
fn files_in(folder: &Path) -> Vec<(String, String)> {
    let entries =
        walkdir::WalkDir::new(folder).max_depth(2).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .filter_map(|entry| {
            let path = files::slashed(entry.path().strip_prefix(folder).ok()?);
            let name = match path.split_once('/') {
                Some((name, file)) => file.eq_ignore_ascii_case("skill.md").then_some(name)?,
                None => {
                    path.strip_suffix(".md").filter(|name| !name.eq_ignore_ascii_case("readme"))?
                }
            };
            (!name.starts_with('.')).then(|| (name.to_owned(), path.clone()))
        })
        .collect()
}

/// A slash command has a skill's form, but is for a person to call.
fn is_a_command(file: &str) -> bool {
    let flag = text::front_matter(file)
        .0
        .and_then(|front| markdown::field(front, "disable-model-invocation"));
    flag.is_some_and(|flag| flag == "true")
}

fn parse(name: String, path: String, file: &str) -> Skill {
    #[derive(Deserialize)]
    struct FrontMatter {
        description: String,
    }
    let file = text::unix_lines(file);
    let (front, body) = text::front_matter(&file);
    // Models often write front matter that is not YAML, with a bare colon in the description.
    let described = front.and_then(|front| {
        let parsed = text::yaml::<FrontMatter>(front, &path).ok();
        parsed.map(|front| front.description).or_else(|| markdown::field(front, "description"))
    });
    let description = described.or_else(|| opening(&body[..body.floor_char_boundary(4096)]));
    Skill {
        name,
        description: one_line(&description.unwrap_or_default()),
        path,
        body: body.trim().to_owned(),
    }
}

/// The first prose after Squad's labels, such as `**Confidence:** low`, or else the title.
fn opening(body: &str) -> Option<String> {
    const LABELS: [&str; 6] = ["confidence", "source", "domain", "author", "created", "date"];
    let is_label = |line: &&str| {
        line.split_once(':').is_some_and(|(key, _)| LABELS.contains(&markdown::words(key).as_str()))
    };
    let prose = body.lines().filter(|line| !is_label(line)).collect::<Vec<_>>().join("\n");
    let title = || Some(markdown::Document::parse(body).headings.first()?.title.clone());
    markdown::first_paragraph(&prose).or_else(title)
}

fn one_line(text: &str) -> String {
    text::headline(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_DESCRIPTION_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_made_from_a_whole_file_keeps_its_other_fields() {
        let (_folder, store) = Store::sample(&[]);
        let file =
            "---\ndescription: >\n  Back off\nallowed-tools:\n  - Read\nname: old\n---\nBody";
        assert_eq!(
            create(&store, "Retries", None, file, Origin::Written).unwrap().description,
            "Back off"
        );
        let text = store.read("skills/retries/SKILL.md").unwrap().unwrap();
        assert!(
            text.contains("manual\nallowed-tools:\n  - Read\n---\n") && !text.contains("old"),
            "{text}"
        );
    }

    #[test]
    fn the_teams_skill_hides_another_tools_and_every_layout_is_read() {
        let (_folder, store) = Store::sample(&[
            (
                "skills/Retries/SKILL.md",
                "---\r\ndescription: >\r\n  Back off\r\n  with jitter\r\n---\r\nBody",
            ),
            ("skills/flat.md", "# Flat\n\nOpens with this.\n"),
            ("../.github/skills/retries/SKILL.md", "hidden"),
            ("../.claude/skills/loose/SKILL.md", "---\ndescription: Use when: always\n---\n"),
        ]);
        let skills = list(&store).unwrap();
        let found: Vec<_> =
            skills.iter().map(|skill| (skill.path.as_str(), skill.description.as_str())).collect();
        let expected = [
            (".squad/skills/flat.md", "Opens with this."),
            (".claude/skills/loose/SKILL.md", "Use when: always"),
            (".squad/skills/Retries/SKILL.md", "Back off with jitter"),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_skill_with_no_description_is_not_described_by_its_labels() {
        let described = |file| parse(String::new(), String::new(), file).description;
        assert_eq!(
            described("# T\n\n**Confidence:** low\n**Source:** earned\n\nRetry.\n"),
            "Retry."
        );
        assert_eq!(described("# Merging DTOs\n\n## Use when\n- Two exist\n"), "Merging DTOs");
    }

    #[test]
    fn any_description_survives_its_front_matter() {
        let (_folder, store) = Store::sample(&[]);
        let description = r#"Use "this": always # really"#;
        assert_eq!(
            create(&store, "My skill", Some(description), "", Origin::Written).unwrap().description,
            description
        );
        assert!(create(&store, "my-skill", Some("again"), "", Origin::Written).is_err());
    }

    #[test]
    fn a_whole_skill_file_keeps_its_description_and_its_one_title() {
        let (_folder, store) = Store::sample(&[]);
        let file = "---\ndescription: For retries\n---\n# Backing off\n\nWait.";
        let skill = create(&store, "Retries", None, file, Origin::Written).unwrap();
        assert_eq!([skill.description, skill.body], ["For retries", "# Backing off\n\nWait."]);
    }
}
