//! A quick look at a project: its languages, its parts and how it is tested.
//!
//! The scan reads file names and a few manifests, runs nothing, and is bounded however large
//! the repository is. `init` casts a team from it, and the planner is given its summary.

mod areas;
mod toolchain;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

pub use areas::Area;

use super::markdown;

/// Files looked at in each top-level folder, so that a huge one cannot hide the others.
const FILES_PER_FOLDER: usize = 4_000;
const MAX_FILES: usize = 100_000;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// Folders that hold other people's code or build output, even where Git tracks them.
const NOT_OURS: &[&str] = &[
    "node_modules",
    "target",
    "vendor",
    "third_party",
    "dist",
    "venv",
    "__pycache__",
    "obj",
    "coverage",
];

const LANGUAGES: &[(&str, &str)] = &[
    ("Rust", "rs"),
    ("TypeScript", "ts tsx mts"),
    ("JavaScript", "js jsx mjs cjs"),
    ("Python", "py ipynb"),
    ("Go", "go"),
    ("C#", "cs razor cshtml"),
    ("F#", "fs"),
    ("Java", "java"),
    ("Kotlin", "kt"),
    ("Scala", "scala"),
    ("Swift", "swift"),
    ("Dart", "dart"),
    ("Ruby", "rb erb"),
    ("PHP", "php"),
    ("Elixir", "ex exs"),
    ("Haskell", "hs"),
    ("Zig", "zig"),
    ("Lua", "lua"),
    ("C", "c h"),
    ("C++", "cc cpp cxx hpp"),
    ("Vue", "vue"),
    ("Svelte", "svelte"),
    ("HTML", "html astro"),
    ("CSS", "css scss less"),
    ("SQL", "sql"),
    ("Shell", "sh bash"),
    ("PowerShell", "ps1"),
    ("Terraform", "tf"),
    ("Bicep", "bicep"),
];

#[derive(Debug, Default)]
pub struct Project {
    pub name: String,
    /// The opening of the README.
    pub description: Option<String>,
    /// Languages with their number of files, most used first.
    pub languages: Vec<(&'static str, usize)>,
    /// Folders, each with the kind of role that would own it.
    pub areas: Vec<Area>,
    /// The commands that run the project's tests.
    pub tests: Vec<String>,
    /// The command that installs the dependencies in a fresh checkout.
    pub setup: Option<String>,
    /// Relative paths with `/`, sorted.
    files: Vec<String>,
}

impl Project {
    pub fn scan(dir: &Path) -> Self {
        let files = list_files(dir);
        let readme = files.iter().find(|file| file.eq_ignore_ascii_case("readme.md"));
        let description = readme.and_then(|file| markdown::first_paragraph(&read(dir, file)));
        let commands = toolchain::commands(dir, &files);
        Self {
            name: dir
                .file_name()
                .map(|name| name.to_string_lossy().into_owned())
                .unwrap_or_default(),
            description: description.map(|text| text.chars().take(300).collect()),
            languages: languages(&files),
            areas: areas::find(&files),
            tests: commands.tests,
            setup: commands.setup,
            files,
        }
    }

    /// The main languages, as in "Rust, TypeScript".
    pub fn stack(&self) -> String {
        let most = self.languages.first().map_or(0, |&(_, count)| count);
        let main = self.languages.iter().filter(|&&(_, count)| count * 20 >= most).take(4);
        main.map(|&(language, _)| language).collect::<Vec<_>>().join(", ")
    }

    /// The project in at most about 80 short lines, for a model that has to plan work in it.
    pub fn summary(&self) -> String {
        let facts = [
            ("Project", self.name.clone()),
            ("About", self.description.clone().unwrap_or_default()),
            ("Languages", self.stack()),
            ("Tests", self.tests.join("; ")),
        ];
        let mut summary = String::new();
        for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            let _ = writeln!(summary, "{label}: {value}");
        }
        let layout =
            (1..=4).rev().map(|depth| self.layout(depth)).find(|layout| layout.len() <= 75);
        let layout = layout.unwrap_or_else(|| self.layout(1));
        summary.push_str(if layout.is_empty() { "No files yet.\n" } else { "Files:\n" });
        for (path, count) in layout.iter().take(75) {
            let _ = match path.ends_with('/') {
                true => writeln!(summary, "  {path} ({count})"),
                false => writeln!(summary, "  {path}"),
            };
        }
        if layout.len() > 75 {
            let _ = writeln!(summary, "  and {} more", layout.len() - 75);
        }
        summary
    }

    /// Paths cut off at `depth` parts, with the number of files under each.
    fn layout(&self, depth: usize) -> BTreeMap<&str, usize> {
        let mut layout = BTreeMap::new();
        for file in &self.files {
            let end = file.match_indices('/').nth(depth - 1).map_or(file.len(), |(at, _)| at + 1);
            *layout.entry(&file[..end]).or_default() += 1;
        }
        layout
    }
}

fn list_files(dir: &Path) -> Vec<String> {
    let walk = |from: &Path, depth| {
        let mut builder = ignore::WalkBuilder::new(from);
        builder.hidden(false).git_global(false).max_depth(Some(depth)).sort_by_file_name(Ord::cmp);
        builder.filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            !NOT_OURS.contains(&&*name)
                && (!name.starts_with('.') || name == ".github" || name == ".gitlab-ci.yml")
        });
        builder.build().flatten().filter(|entry| entry.depth() > 0)
    };
    let is_file = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_file());
    let (mut files, others): (Vec<_>, Vec<_>) = walk(dir, 1).partition(is_file);
    for folder in others.iter().filter(|entry| !entry.path_is_symlink()) {
        let room = FILES_PER_FOLDER.min(MAX_FILES.saturating_sub(files.len()));
        files.extend(walk(folder.path(), 10).filter(is_file).take(room));
    }
    let relative = files.iter().filter_map(|entry| entry.path().strip_prefix(dir).ok()?.to_str());
    let mut files: Vec<String> = relative
        .filter(|path| !path.contains(char::is_control))
        .map(|path| path.replace(std::path::MAIN_SEPARATOR, "/"))
        .collect();
    files.sort_unstable();
    files
}

/// A manifest's text. One that cannot be read tells us nothing, which is no reason to stop.
fn read(dir: &Path, file: &str) -> String {
    let path = dir.join(file);
    let small = path
        .symlink_metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() <= MAX_MANIFEST_BYTES);
    let bytes = small.then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    crate::text::decode(&bytes).into_owned()
}

fn extension(file: &str) -> &str {
    file.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

fn language(file: &str) -> Option<&'static str> {
    let extension = extension(file);
    LANGUAGES.iter().find(|(_, extensions)| is_one_of(extension, extensions)).map(|&(name, _)| name)
}

fn languages(files: &[String]) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    for language in files.iter().filter_map(|file| language(file)) {
        *counts.entry(language).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(files: &[(&str, &str)]) -> Project {
        let dir = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = dir.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Project::scan(dir.path())
    }

    const TESTED: &str = r#"{"scripts": {"test": "vitest"}}"#;

    #[test]
    fn the_lock_file_chooses_the_package_manager() {
        let project = scan(&[("package.json", TESTED), ("pnpm-lock.yaml", "")]);
        assert_eq!(project.tests, ["pnpm test"]);
        assert_eq!(project.setup.as_deref(), Some("pnpm install --frozen-lockfile"));
    }

    #[test]
    fn a_whole_workspace_is_tested_and_unlocked_dependencies_are_installed() {
        let package = r#"{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}}"#;
        let project =
            scan(&[("Cargo.toml", "[package]\n[workspace]\n"), ("package.json", package)]);
        assert_eq!(project.tests, ["cargo test --workspace", "npm test"]);
        assert_eq!(project.setup.as_deref(), Some("npm install --no-package-lock"));
        let workspace = scan(&[("package-lock.json", ""), ("web/package.json", package)]);
        assert_eq!(workspace.setup.as_deref(), Some("npm ci"));
    }

    #[test]
    fn npms_placeholder_is_no_test_command() {
        let manifest = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert!(scan(&[("package.json", manifest)]).tests.is_empty());
    }

    #[test]
    fn projects_in_subfolders_are_tested_where_the_root_has_none() {
        let project = scan(&[
            ("my web/package.json", TESTED),
            ("my web/package-lock.json", ""),
            ("server/go.mod", ""),
            ("examples/Cargo.toml", ""),
        ]);
        assert_eq!(project.tests, ["cd 'my web' && npm test", "cd server && go test ./..."]);
        assert_eq!(project.setup.as_deref(), Some("(cd 'my web' && npm ci)"));
    }

    #[test]
    fn the_summary_is_bounded_and_leaves_out_dependencies() {
        let names: Vec<String> = (0..300).map(|n| format!("src/part{n}/a.rs")).collect();
        let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
        files.push(("node_modules/x/index.js", ""));
        let summary = scan(&files).summary();
        assert!(summary.ends_with("Languages: Rust\nFiles:\n  src/ (300)\n"), "{summary}");
    }
}
