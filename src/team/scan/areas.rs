//! Which kind of role would own each part of a project, judged by names and file types.

use super::{extension, is_one_of, language};
use crate::team::RoleKind::{self, *};

const MAX_DEPTH: usize = 3;
const MAX_AREAS: usize = 24;

/// Folder names that say who owns them, whatever they hold.
const NAMED: &[(RoleKind, &str)] = &[
    (Tester, "test tests spec e2e __tests__ cypress unittests integrationtests"),
    (Docs, "docs doc documentation book"),
    (
        Devops,
        "workflows infra infrastructure terraform deploy deployment k8s kubernetes helm ansible docker",
    ),
    (Data, "migrations migrate prisma alembic dbt notebooks etl"),
    (Security, "auth security"),
];
const FRONTEND_FOLDERS: &str = "frontend client web webapp ui components pages";
const BACKEND_FOLDERS: &str = "backend server api";
const FRONTEND_FILES: &str = "tsx jsx vue svelte astro css scss less html razor xaml";
const DEVOPS_FILES: &str =
    "Dockerfile compose.yaml docker-compose.yml docker-compose.yaml .gitlab-ci.yml Jenkinsfile";

/// Folders whose code is not the product.
pub(super) const ASIDES: &str = "examples example samples fixtures testdata templates benches";

#[derive(Debug, PartialEq, Eq)]
pub struct Area {
    /// A folder with its trailing `/`, or a file.
    pub path: String,
    /// `Fullstack` for code that is not plainly on one side.
    pub role: RoleKind,
}

/// The areas of a sorted list of files. A folder within an area is listed only where its owner differs.
pub(super) fn find(files: &[String]) -> Vec<Area> {
    let mut areas = Vec::new();
    descend(files, "", None, &mut areas);
    let devops = files.iter().filter(|file| is_one_of(file, DEVOPS_FILES));
    areas.extend(devops.map(|file| Area { path: file.clone(), role: Devops }));
    areas.sort_by_key(|area| area.path.matches('/').count());
    areas.truncate(MAX_AREAS);
    areas.sort_by(|a, b| a.path.cmp(&b.path));
    areas
}

fn descend(files: &[String], parent: &str, inherited: Option<RoleKind>, areas: &mut Vec<Area>) {
    fn folder<'a>(file: &'a str, parent: &str) -> Option<&'a str> {
        file[parent.len()..].split_once('/').map(|(name, _)| name)
    }
    for group in files.chunk_by(|a, b| folder(a, parent) == folder(b, parent)) {
        let Some(name) = folder(&group[0], parent).filter(|name| !is_one_of(name, ASIDES)) else {
            continue;
        };
        let path = format!("{parent}{name}/");
        let depth = path.matches('/').count();
        // .NET projects say what they are in their last part, as in `Shop.Tests`.
        let word = name.rsplit('.').next().unwrap_or(name);
        let named = NAMED.iter().find(|(_, names)| is_one_of(word, names)).map(|&(role, _)| role);
        let role = named.or_else(|| side(word, depth, group, inherited));
        if let Some(role) = role.filter(|&role| Some(role) != inherited) {
            areas.push(Area { path: path.clone(), role });
        }
        if named.is_none() && depth < MAX_DEPTH {
            descend(group, &path, role.or(inherited), areas);
        }
    }
}

fn side(
    name: &str,
    depth: usize,
    files: &[String],
    inherited: Option<RoleKind>,
) -> Option<RoleKind> {
    let code = files.iter().filter(|file| language(file).is_some()).count();
    let visual = files.iter().filter(|file| is_one_of(extension(file), FRONTEND_FILES)).count();
    // Deep in a tree or within a front end, an `api` is more likely a client of one.
    let is_server = is_one_of(name, BACKEND_FOLDERS)
        && depth <= 2
        && !(name == "api" && inherited == Some(Frontend));
    if code == 0 {
        None
    } else if is_server {
        Some(Backend)
    } else if visual * 3 >= code || (visual > 0 && is_one_of(name, FRONTEND_FOLDERS)) {
        Some(Frontend)
    } else {
        // Plain scripts inside a front end belong to it; a package beside one does not.
        let is_package =
            files.iter().any(|file| file.ends_with("/package.json") || file.ends_with("proj"));
        inherited.filter(|_| !is_package).or(Some(Fullstack))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_listed_only_where_its_owner_changes() {
        let files = [
            ".github/workflows/ci.yml",
            "client/src/App.tsx",
            "client/src/api/fetch.ts",
            "examples/demo.html",
            "server/main.go",
            "server/migrations/1.sql",
            "server/store/store.go",
        ];
        let areas = find(&files.map(String::from));
        let areas: Vec<_> = areas.iter().map(|area| (area.path.as_str(), area.role)).collect();
        let expected = [
            (".github/workflows/", Devops),
            ("client/", Frontend),
            ("server/", Backend),
            ("server/migrations/", Data),
        ];
        assert_eq!(areas, expected);
    }
}
