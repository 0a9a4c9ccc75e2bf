//! Casts a team that fits a project, and writes the files of a new team.

use serde_json::json;

use super::recruit::{MEMBERS_HEADER, PATHS_HEADER, WORK_HEADER};
use super::scan::Project;
use super::{ROSTER, ROUTING, Recruit, RoleKind, markdown};
use crate::config::Config;
use crate::config::keys::run::{GATES, SETUP};
use crate::store::Store;
use crate::{Result, text};

const STARTER_SKILLS: [(&str, &str); 3] = [
    ("fixing-a-bug", include_str!("../../charters/skills/fixing-a-bug.md")),
    ("handing-over", include_str!("../../charters/skills/handing-over.md")),
    ("recording-memory", include_str!("../../charters/skills/recording-memory.md")),
];

/// A lead, developers, a tester and a reviewer, and each specialist that would have something to own.
pub fn for_project(project: &Project) -> Result<Vec<Recruit>> {
    use RoleKind::*;
    let has = |kind| project.areas.iter().any(|area| area.role == kind);
    let developers: &[RoleKind] = match (has(Frontend), has(Backend), has(Fullstack)) {
        (true, false, false) => &[Frontend],
        (true, _, _) => &[Backend, Frontend],
        (false, true, false) => &[Backend],
        (false, _, _) => &[Fullstack],
    };
    let specialists = [Docs, Devops, Security, Data].into_iter().filter(|&kind| has(kind));
    let kinds = [&[Lead], developers, &[Tester, Reviewer]].concat().into_iter().chain(specialists);
    kinds.map(|kind| Recruit::new("", kind.as_str()).completed()).collect()
}

/// Gives each part of the project to the recruit whose role fits it.
pub fn assign_paths(recruits: &mut [Recruit], project: &Project) {
    for area in &project.areas {
        let mut kinds = std::iter::once(&area.role).chain(area.role.stand_ins());
        let owner = kinds.find_map(|&kind| {
            recruits.iter().position(|recruit| RoleKind::of(&recruit.role) == kind)
        });
        if let Some(owner) =
            owner.filter(|_| recruits.iter().all(|recruit| !recruit.paths.contains(&area.path)))
        {
            recruits[owner].paths.push(area.path.clone());
        }
    }
}

/// Writes a new team. No file is overwritten, and the roster comes last, so that a start that
/// was cut short can be repeated.
pub fn found(store: &Store, project: &Project, recruits: &[Recruit]) -> Result<()> {
    for (path, text) in recruits.iter().flat_map(Recruit::files) {
        store.create(&path, &text)?;
    }
    store.create(ROUTING, &routing(recruits))?;
    furnish(store, project)?;
    store.create(ROSTER, &roster(store, project, recruits)).map(drop)
}

/// Adds whichever of the files and settings that every team starts with are missing.
pub fn furnish(store: &Store, project: &Project) -> Result<()> {
    for (name, skill) in STARTER_SKILLS {
        store.create(&format!("skills/{name}/SKILL.md"), skill)?;
    }
    let found = [
        ("version", Some(json!(1))),
        (GATES.setting.name, (!project.tests.is_empty()).then(|| json!(project.tests))),
        (SETUP.setting.name, project.setup.as_ref().map(|setup| json!(setup))),
    ];
    Config::edit_project(store, |settings| {
        for (name, value) in &found {
            if settings.get(name).is_none() {
                settings.set(name, value.clone())?;
            }
        }
        Ok(())
    })?;
    store.create("decisions.md", "# Decisions\n")?;
    store.create("log/.gitkeep", "").map(drop)
}

/// The cells of a member's row under [`MEMBERS_HEADER`].
pub(super) fn roster_cells(store: &Store, name: &str, role: &str, folder: &str) -> [String; 4] {
    let charter = store.label(&format!("agents/{folder}/charter.md"));
    [name.to_owned(), role.to_owned(), format!("`{charter}`"), "✅ Active".to_owned()]
}

fn roster(store: &Store, project: &Project, recruits: &[Recruit]) -> String {
    let mut text = format!("# Team\n\n{MEMBERS_HEADER}");
    for recruit in recruits {
        text += &markdown::row(&roster_cells(
            store,
            &recruit.name,
            &recruit.role,
            &recruit.folder_name(),
        ));
        text.push('\n');
    }
    text +=
        "| Scribe | Session Logger | — | 📋 Silent |\n| Ralph | Work Monitor | — | 🔄 Monitor |\n";
    text += "\n## Project Context\n\n";
    let description = project.description.clone().unwrap_or_default();
    for (label, value) in [
        ("Project", project.name.clone()),
        ("Stack", project.stack()),
        ("Description", description),
    ] {
        if !value.is_empty() {
            text += &format!("- **{label}:** {}\n", text::headline(&value, 300));
        }
    }
    text
}

fn routing(recruits: &[Recruit]) -> String {
    let work: String = recruits.iter().map(|recruit| recruit.work_row() + "\n").collect();
    let paths: String =
        recruits.iter().flat_map(Recruit::path_rows).map(|row| row + "\n").collect();
    format!(
        "# Routing\n\nA task goes to the member whose phrase or path it mentions. Try one with `squad route \"…\"`.\n\n\
         {WORK_HEADER}{work}\n{PATHS_HEADER}{paths}"
    )
}
