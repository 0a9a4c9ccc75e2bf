//! The commands that test a project and install its dependencies, read from its manifests.

use std::collections::BTreeSet;
use std::path::Path;

use super::areas::ASIDES;
use super::{extension, is_one_of, read};

/// More subprojects than this need a command that a person has chosen.
const MAX_SUBPROJECTS: usize = 6;

/// A lock file, the program that goes with it, and its command for installing exactly that.
const NODE: &[(&str, &str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun run", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun run", "bun install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
];
const NPM_INSTALL: &str = "npm install --no-package-lock";
const PYTHON: &[(&str, &str, &str)] = &[
    ("uv.lock", "uv run python", "uv sync --frozen"),
    ("poetry.lock", "poetry run python", "poetry install"),
    ("pdm.lock", "pdm run python", "pdm sync"),
    ("Pipfile.lock", "pipenv run python", "pipenv sync --dev"),
];
const OTHER_LOCKS: &[(&str, &str)] = &[
    ("Gemfile.lock", "bundle install"),
    ("composer.lock", "composer install"),
    ("mix.lock", "mix deps.get"),
];

/// A file and the test command that it implies. Of a group, the first that exists counts.
const TEST_MARKERS: &[&[(&str, &str)]] = &[
    &[("go.mod", "go test ./...")],
    &[
        ("gradlew", "./gradlew test"),
        ("mvnw", "./mvnw test"),
        ("pom.xml", "mvn test"),
        ("build.gradle", "gradle test"),
        ("build.gradle.kts", "gradle test"),
    ],
    &[("mix.exs", "mix test")],
    &[("Package.swift", "swift test")],
    &[("build.sbt", "sbt test")],
    &[("build.zig", "zig build test")],
    &[
        ("spec/spec_helper.rb", "bundle exec rspec"),
        ("test/test_helper.rb", "bundle exec rake test"),
    ],
    &[("phpunit.xml", "vendor/bin/phpunit"), ("phpunit.xml.dist", "vendor/bin/phpunit")],
];

#[derive(Default)]
pub(super) struct Commands {
    pub tests: Vec<String>,
    pub setup: Option<String>,
}

pub(super) fn commands(dir: &Path, files: &[String]) -> Commands {
    let root = Folder { dir, files, prefix: "" };
    let (mut tests, mut setup) = (root.tests(), root.setup());
    if tests.is_empty() {
        let names: BTreeSet<&str> =
            files.iter().filter_map(|file| file.split_inclusive('/').next()).collect();
        let folders =
            names.into_iter().filter_map(|prefix| Some((prefix, prefix.strip_suffix('/')?)));
        // A package of a Node workspace is installed from the root.
        let is_installed = |command: &String| root.locked(NODE).is_some() && command == NPM_INSTALL;
        let found: Vec<_> = folders
            .filter(|(_, name)| !is_one_of(name, ASIDES) && !name.starts_with('-'))
            .map(|(prefix, name)| (shell_words::quote(name), Folder { dir, files, prefix }))
            .map(|(name, folder)| (name, folder.tests(), folder.setup()))
            .filter(|(_, tests, setup)| !tests.is_empty() || !setup.is_empty())
            .collect();
        if found.len() <= MAX_SUBPROJECTS {
            for (name, its_tests, its_setup) in found {
                tests.extend(its_tests.iter().map(|command| format!("cd {name} && {command}")));
                let its_setup = its_setup.iter().filter(|command| !is_installed(command));
                setup.extend(its_setup.map(|command| format!("(cd {name} && {command})")));
            }
        }
    }
    Commands { tests, setup: (!setup.is_empty()).then(|| setup.join(" && ")) }
}

struct Folder<'a> {
    dir: &'a Path,
    /// Every file of the project, sorted.
    files: &'a [String],
    prefix: &'a str,
}

impl Folder<'_> {
    fn files(&self) -> impl Iterator<Item = &str> {
        let start = self.files.partition_point(|file| file.as_str() < self.prefix);
        self.files[start..].iter().map_while(|file| file.strip_prefix(self.prefix))
    }

    fn has(&self, name: &str) -> bool {
        self.files.binary_search(&format!("{}{name}", self.prefix)).is_ok()
    }

    fn read(&self, name: &str) -> String {
        read(self.dir, &format!("{}{name}", self.prefix))
    }

    fn locked(
        &self,
        managers: &[(&str, &'static str, &'static str)],
    ) -> Option<(&'static str, &'static str)> {
        managers
            .iter()
            .find(|(lock, ..)| self.has(lock))
            .map(|&(_, program, install)| (program, install))
    }

    fn setup(&self) -> Vec<String> {
        let managed =
            [NODE, PYTHON].into_iter().filter_map(|managers| Some(self.locked(managers)?.1));
        let others =
            OTHER_LOCKS.iter().filter(|(lock, _)| self.has(lock)).map(|&(_, install)| install);
        managed.chain(others).chain(self.unlocked_node_setup()).map(String::from).collect()
    }

    /// A new worktree has no `node_modules`, and a lock file that we made would be committed.
    fn unlocked_node_setup(&self) -> Option<&'static str> {
        let manifest = self.node_manifest().filter(|_| self.locked(NODE).is_none())?;
        let mut lists = ["dependencies", "devDependencies"].into_iter();
        let needs_any =
            lists.any(|list| manifest[list].as_object().is_some_and(|list| !list.is_empty()));
        needs_any.then_some(NPM_INSTALL)
    }

    fn node_manifest(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.read("package.json")).ok()
    }

    fn tests(&self) -> Vec<String> {
        let marked =
            TEST_MARKERS.iter().filter_map(|group| group.iter().find(|(file, _)| self.has(file)));
        let mut tests: Vec<String> = marked.map(|&(_, command)| command.to_owned()).collect();
        let read = [self.rust_test(), self.node_test(), self.python_test(), self.dotnet_test()];
        tests.extend(read.into_iter().flatten());
        if tests.is_empty() && self.read("Makefile").lines().any(|line| line.starts_with("test:")) {
            tests.push("make test".to_owned());
        }
        tests
    }

    fn rust_test(&self) -> Option<String> {
        // In a workspace whose root is a package, plain `cargo test` tests that one alone.
        let is_workspace =
            self.read("Cargo.toml").lines().any(|line| line.starts_with("[workspace"));
        let command = if is_workspace { "cargo test --workspace" } else { "cargo test" };
        self.has("Cargo.toml").then(|| command.to_owned())
    }

    fn node_test(&self) -> Option<String> {
        let manifest = self.node_manifest()?;
        let script = manifest["scripts"]["test"].as_str()?;
        let program = self.locked(NODE).map_or("npm", |(program, _)| program);
        (!script.trim().is_empty() && !script.contains("no test specified"))
            .then(|| format!("{program} test"))
    }

    fn python_test(&self) -> Option<String> {
        let manifests = [
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "tox.ini",
            "pytest.ini",
            "requirements.txt",
            "requirements-dev.txt",
            "Pipfile",
        ];
        let manifests: Vec<_> = manifests.into_iter().filter(|name| self.has(name)).collect();
        let python = self
            .locked(PYTHON)
            .map_or(if cfg!(windows) { "python" } else { "python3" }, |(program, _)| program);
        if self.has("manage.py") && !manifests.iter().any(|name| self.read(name).contains("pytest"))
        {
            return Some(format!("{python} manage.py test"));
        }
        let is_test = |file: &&str| {
            let name = file.rsplit('/').next().unwrap_or(file);
            extension(name) == "py" && (name.starts_with("test_") || name.ends_with("_test.py"))
        };
        let first = self.files().find(is_test).filter(|file| {
            !manifests.is_empty() || (self.prefix.is_empty() && file.matches('/').count() <= 1)
        })?;
        let uses_pytest = manifests.iter().any(|name| self.read(name).contains("pytest"));
        if uses_pytest || !self.read(first).contains("unittest") {
            return Some(format!("{python} -m pytest"));
        }
        Some(match first.split_once('/') {
            Some((folder @ ("test" | "tests"), _)) => {
                format!("{python} -m unittest discover -s {folder}")
            }
            _ => format!("{python} -m unittest"),
        })
    }

    fn dotnet_test(&self) -> Option<String> {
        let at_top = |kinds| {
            self.files().find(|file| !file.contains('/') && is_one_of(extension(file), kinds))
        };
        let project = at_top("sln slnx").or_else(|| at_top("csproj fsproj"))?;
        let has_tests =
            self.files().any(|file| file.ends_with("proj") && file.to_lowercase().contains("test"));
        has_tests.then(|| format!("dotnet test {}", shell_words::quote(project)))
    }
}
