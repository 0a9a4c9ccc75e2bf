//! The quality pipeline, with each language's real tools as its gates.

use serde_json::Value;

use crate::support::Project;

/// A project whose commands find `programs`, and the toolchains that those rely on.
pub fn with_tools(programs: &[&str]) -> Project {
    let mut project = Project::new();
    programs.iter().for_each(|program| project.allow_program(program));
    let rustup = std::env::var_os("RUSTUP_HOME")
        .or_else(|| Some(std::env::home_dir()?.join(".rustup").into()));
    project.env.extend(rustup.map(|home| ("RUSTUP_HOME".to_owned(), home)));
    project.env.extend(
        std::env::var_os("RUSTUP_TOOLCHAIN").map(|name| ("RUSTUP_TOOLCHAIN".to_owned(), name)),
    );
    project
}

/// Runs the pipeline with an agent whose shell `case` arms say what it does in each step.
fn quality(project: &Project, arms: &str, code: i32) -> Value {
    let agent =
        project.agent(&format!("cat >/dev/null\ncase $SQUAD_STEP in\n{arms}\nesac\necho done"));
    let args =
        ["run", "--json", "--agent", "quality", "--config", "attempts=1", "--agent-cmd", &agent];
    project.squad(args).exits(code).json()
}

fn status<'a>(run: &'a Value, step: &str) -> &'a Value {
    &run["steps"].as_array().unwrap().iter().find(|one| one["id"] == step).unwrap()["status"]
}

/// `source` holds `a + b`, which an existing test checks. `test` adds a test for what has none.
fn passes_and_reverts(project: &Project, source: &str, comment: &str, test: &str) {
    project.commit();
    let changed = |run: &Value| {
        project.git([
            "diff",
            "--name-only",
            "main",
            run["branch"].as_str().unwrap(),
            "--",
            ":!.squad",
        ])
    };

    let good = format!("tests) {test};;\ndocs) echo '{comment} Sums.' >> {source};;");
    let run = quality(project, &good, 0);
    assert_eq!(changed(&run).lines().count(), 2, "{}", changed(&run));

    let bad = format!(
        "review) echo fine > NOTES;;\nsecurity-confirm) sed -i.old 's/a + b/a - b/' {source};;"
    );
    let run = quality(project, &bad, 1);
    assert_eq!(
        (status(&run, "security-confirm"), status(&run, "tests")),
        (&"failed".into(), &"pending".into())
    );
    assert_eq!(changed(&run), "NOTES");
}

#[test]
fn on_rust() {
    let project = with_tools(&["cargo", "rustc", "rustdoc", "cc", "ld"]);
    project.write(
        "Cargo.toml",
        "[package]\nname = \"sum\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    );
    project.write(".gitignore", "/target\nCargo.lock\n");
    project.write("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test] fn adds() { assert_eq!(add(2, 1), 3) }\n");
    passes_and_reverts(
        &project,
        "src/lib.rs",
        "//",
        "mkdir tests; echo '#[test] fn zero() { assert_eq!(sum::add(0, 0), 0) }' > tests/zero.rs",
    );
}

#[test]
#[ignore = "needs python3, pytest and coverage"]
fn on_python() {
    let project = with_tools(&["python3", "pytest", "coverage", "mktemp"]);
    project.write("calc.py", "def add(a, b):\n    return a + b\n\ndef sign(a):\n    if a < 0:\n        return -1\n    return 1\n");
    project.write(
        "tests/test_add.py",
        "import calc\ndef test_add():\n    assert calc.add(2, 1) == 3\n",
    );
    let test = "printf 'import calc\\ndef test_sign():\\n    assert (calc.sign(-2), calc.sign(2)) == (-1, 1)\\n' > tests/test_sign.py";
    passes_and_reverts(&project, "calc.py", "#", test);
    assert_eq!(
        status(&quality(&project, "", 1), "tests"),
        "failed",
        "coverage is under the target"
    );
}

#[test]
#[ignore = "needs go"]
fn on_go() {
    let project =
        with_tools(&["go", "mktemp"]).with_env("CGO_ENABLED", "0").with_env("GOTOOLCHAIN", "local");
    project.write("go.mod", "module sum\n\ngo 1.19\n");
    project.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return a + b }\nfunc Neg(a int) int { return -a }\n");
    let file = |name: &str, wrong: &str| {
        format!(
            "package sum\nimport \"testing\"\nfunc Test{name}(t *testing.T) {{ if {wrong} {{ t.Fail() }} }}\n"
        )
    };
    project.write("add_test.go", file("Add", "Add(2, 1) != 3"));
    passes_and_reverts(
        &project,
        "sum.go",
        "//",
        &format!("echo '{}' > neg_test.go", file("Neg", "Neg(1) != -1")),
    );
    assert_eq!(
        status(&quality(&project, "", 1), "tests"),
        "failed",
        "coverage is under the target"
    );
}

#[test]
#[ignore = "needs node, npm and c8"]
fn on_node() {
    let project = with_tools(&["node", "npm", "c8", "mktemp"])
        .with_env("npm_config_update_notifier", "false");
    project.write("package.json", r#"{"name": "sum", "scripts": {"test": "node --test"}}"#);
    project.write("sum.js", "exports.add = (a, b) => a + b;\nexports.neg = (a) => {\n  const b = -a;\n  return b;\n};\n");
    let check = |call: &str| format!("require(\"assert\").equal(require(\"./sum\").{call}, 3);");
    project.write("add.test.js", check("add(2, 1)"));
    passes_and_reverts(
        &project,
        "sum.js",
        "//",
        &format!("echo '{}' > neg.test.js", check("neg(-3)")),
    );
    assert_eq!(
        status(&quality(&project, "", 1), "tests"),
        "failed",
        "coverage is under the target"
    );
}
