use serde_json::{Value, json};

use super::{prompt, replying};
use crate::support::Project;
use crate::support::github::{GitHub, OWNER};

const FAILING: &str = "## Summary\nIt divides by zero.\n\n## Findings\n\
    ### [NOTE] Vague name\nlocation: scale.py#scale\n\
    ### [FAIL] Zero servings crash\nlocation: `src/scale.py:2`\ncategory: logic\nCheck `servings`.\n\
    ### [CONCERN] No test\nlocation: tests/test_scale.py:1\n\
    ### [CONCERN] Rounding\nlocation: src/scale.py:90\n\nVERDICT: FAIL";

fn changed(project: Project) -> Project {
    project.write("src/scale.py", "def scale(amount, servings):\n    return amount / servings\n");
    project
}

fn each(answer: &Value, field: &str) -> Value {
    answer["findings"].as_array().unwrap().iter().map(|finding| finding[field].clone()).collect()
}

#[test]
fn uncommitted_work_is_reviewed_and_its_locations_are_checked() {
    let project = changed(Project::new());
    project.write("Cargo.lock", "# generated\n");
    let agent = replying(&project, FAILING);

    let outcome = project.squad(["review", "code", "--json", "--agent-cmd", &agent]).exits(2);

    let answer = outcome.says("Left out: Cargo.lock").json();
    assert_eq!(answer["verdict"], "FAIL");
    assert_eq!(each(&answer, "id"), json!(["F001", "F002", "F003", "F004"]));
    assert_eq!(
        each(&answer, "location"),
        json!(["src/scale.py:2", null, "src/scale.py", "src/scale.py#scale"])
    );
    assert!(prompt(&project, "review").contains("2 +    return amount / servings"));
    assert!(
        project
            .read(answer["path"].as_str().unwrap())
            .contains(&project.git(["rev-parse", "HEAD"]))
    );
    assert_eq!(project.json(["review", "show"]), answer);
    assert_eq!(project.git(["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(project.git(["status", "--porcelain"]), "?? .squad/\n?? Cargo.lock\n?? src/");
}

#[test]
fn output_is_compact_fuller_on_request_or_sarif() {
    let project = changed(Project::new());
    let agent = replying(&project, FAILING);
    let compact =
        project.squad(["review", "code", "-o", "out.sarif", "--agent-cmd", &agent]).exits(2);

    assert_eq!(
        compact.stdout.lines().nth(1),
        Some("F001  FAIL     src/scale.py:2      Zero servings crash")
    );
    assert_eq!(compact.stdout.lines().count(), 5);
    assert!(!compact.stderr.contains("Check `servings`."), "{}", compact.stderr);
    let fuller = project.squad(["review", "show", "-v"]).success().says("Check `servings`.");
    assert!(!fuller.stdout.contains("It divides by zero."));
    project.squad(["review", "show", "-vv"]).success().says("It divides by zero.");
    let sarif: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    let first = &sarif["runs"][0]["results"][0];
    assert_eq!((&first["ruleId"], &first["level"]), (&json!("code/logic"), &json!("error")));
    let place = json!({"artifactLocation": {"uri": "src/scale.py"}, "region": {"startLine": 2, "endLine": 2}});
    assert_eq!(first["locations"][0]["physicalLocation"], place);
}

#[test]
fn the_exit_code_follows_the_verdict_and_the_findings() {
    let project = changed(Project::new());
    for (reply, code, verdict, findings) in [
        ("VERDICT: PASS", 0, "PASS", 0),
        ("A little slow.\nVERDICT: CONCERNS", 0, "CONCERNS", 1),
        ("### [FAIL] It crashes\nVERDICT: PASS", 2, "FAIL", 1),
        ("Looks fine to me.", 1, "UNKNOWN", 0),
    ] {
        let agent = replying(&project, reply);
        let answer =
            project.squad(["review", "code", "--json", "--agent-cmd", &agent]).exits(code).json();
        assert_eq!(answer["verdict"], verdict);
        assert_eq!(answer["findings"].as_array().unwrap().len(), findings, "{reply}");
    }
    assert_eq!(project.json(["review", "list"])["reviews"][0]["verdict"], "UNKNOWN");
}

#[test]
fn a_review_that_cannot_be_saved_is_shown_and_exits_1() {
    let project = changed(Project::new());
    project.write(".squad/reviews", "a file in the way");
    let agent = replying(&project, "VERDICT: PASS");
    project
        .squad(["review", "code", "--agent-cmd", &agent])
        .exits(1)
        .says("PASS  ")
        .says("could not be saved");
}

#[test]
fn a_reviewer_that_edits_or_crashes_passes_nothing() {
    let project = changed(Project::new());
    let edits = project.agent("echo fixed > src/scale.py; echo 'VERDICT: PASS'");
    project
        .squad(["review", "code", "--agent-cmd", &edits])
        .exits(1)
        .says("UNKNOWN")
        .says("read-only");
    assert!(project.read("src/scale.py").starts_with("def scale"));

    let crashes = project.agent("exit 7");
    project.squad(["review", "code", "--agent-cmd", &crashes]).exits(1).says("did not finish");
    assert_eq!(project.json(["review", "list"])["reviews"].as_array().unwrap().len(), 1);
}

#[test]
fn the_reviewer_gets_the_rules_and_can_cite_only_a_real_decision() {
    let project = Project::with_team();
    let decide = [
        "decide",
        "--by",
        "lead",
        "--title",
        "Scale with fractions",
        "Never divide an amount by servings as floats.",
    ];
    let id = project.json(decide)["id"].as_str().unwrap().to_owned();
    project.write("AGENTS.md", "Use metric units.\n");
    project.write("CLAUDE.md", "Use metric units.\r\n");
    project.write("src/AGENTS.md", "Type every function.\n");
    project.write("docs/AGENTS.md", "Write short sentences.\n");
    project.write("house.md", "No global state.\n");
    project.squad(["config", "set", "defaultRules", "house.md"]).success();
    project.commit();
    let project = changed(project);
    let extra = project.home.join("extra.md");
    project.write(&extra, "No prints.\n");
    let reply = format!(
        "### [FAIL] Floats\ndecision: {id}\n### [FAIL] Other\ndecision: 0123456789ab\nVERDICT: FAIL"
    );

    let args = [
        "review",
        "code",
        "--json",
        "--rules",
        extra.to_str().unwrap(),
        "--agent-cmd",
        &replying(&project, &reply),
    ];
    let answer = project.squad(args).exits(2).json();

    assert_eq!(each(&answer, "decision"), json!([id, null]));
    let told = prompt(&project, "review");
    for rule in ["metric units", "Type every function", "No global state", "No prints", "as floats"]
    {
        assert_eq!(told.matches(rule).count(), 1, "{rule} in {told}");
    }
    assert!(!told.contains("short sentences"));
}

#[test]
fn a_large_diff_is_split_and_the_worst_part_decides() {
    let project = Project::new();
    project.write(
        "big.txt",
        (1..=300).map(|line| format!("row number {line};\n")).collect::<String>(),
    );
    let agent = project.agent(
        "tee \"$HOME/prompt-$SQUAD_STEP\" | grep 'row number 300;' >/dev/null || { echo 'VERDICT: PASS'; exit; }\n\
         printf '### [FAIL] Last row\\nlocation: big.txt:300\\nVERDICT: FAIL\\n'",
    );
    let review =
        |tokens: &str| project.squad(["review", "code", "--config", tokens, "--agent-cmd", &agent]);

    review("reviewTokens=1000").exits(2).says("big.txt:300").says(" parts");

    let parts = (1..).map(|part| format!("part-{part}"));
    let parts = parts.take_while(|part| project.home.join(format!("prompt-{part}")).exists());
    let told: String = parts.map(|part| prompt(&project, &part)).collect();
    assert!((1..=300).all(|line| told.contains(&format!("\n{line} +row number {line};"))));
    review("reviewTokens=10").exits(1).says("the limit is 50");
}

#[test]
fn diff_and_files_choose_what_is_reviewed() {
    let project = Project::new();
    let agent = replying(&project, "VERDICT: PASS");
    project.squad(["review", "code", "--agent-cmd", &agent]).exits(1).says("nothing to review");
    project.git(["checkout", "-qb", "feature"]);
    project.write("src/a.rs", "committed\n");
    project.commit();
    project.git(["checkout", "-q", "main"]);
    project.write("later.rs", "on main since\n");
    project.commit();
    project.git(["checkout", "-q", "feature"]);
    project.write("src/[id].rs", "untracked\n");
    let seen = |project: &Project, args: &[&str]| {
        project.squad([&["review", "code", "--agent-cmd", &agent], args].concat()).success();
        let told = prompt(project, "review");
        let files = ["README.md", "src/a.rs", "src/[id].rs", "later.rs", ".squad"];
        files.into_iter().filter(|file| told.contains(&format!("## {file}"))).collect::<Vec<_>>()
    };

    assert_eq!(seen(&project, &[]), ["src/a.rs", "src/[id].rs"]);
    assert_eq!(seen(&project, &["--diff", "main..feature"]), ["src/a.rs"]);
    assert_eq!(seen(&project, &["--files", "*.md"]), ["README.md"]);
    assert_eq!(
        seen(&project.in_folder("src"), &["--diff", "main", "--files", "[id].rs"]),
        ["src/[id].rs"]
    );
    assert!(!project.exists("src/.squad"));
}

#[test]
fn documents_are_reviewed_with_our_templates_and_the_teams() {
    let project = Project::empty();
    project.write("cache.md", "# Cache\n\n## Failure modes\nNone.\n");
    project.write("arch.md", "# Architecture\n");
    let agent = replying(
        &project,
        "### [CONCERN] Thin\nlocation: cache.md#failure-modes\nVERDICT: CONCERNS",
    );
    for command in ["design", "slice", "tasks"] {
        let args = ["review", command, "cache.md", "--against", "arch.md", "--agent-cmd", &agent];
        project.squad(args).success().says("cache.md#failure-modes");
        assert!(prompt(&project, "review").contains("3 ## Failure modes"));
    }

    project.write(
        ".squad/reviews/templates/api.yaml",
        "name: api\ndescription: An API\nsystem_prompt: You know APIs.\npermission_mode: bypassPermissions\n\
         inputs: {required: [{name: input}], optional: [{name: for, default: us}]}\nprompt_template: Read {input} for {for}.\n",
    );
    let args =
        ["review", "run", "api", "cache.md", "--input", "for=partners", "--agent-cmd", &agent];
    project.squad(args).success().says("left out: permission_mode");
    assert!(prompt(&project, "review").contains("Read cache.md for partners."));
    project.squad(["review", "templates"]).success().says("An API");
    project.squad(["review", "run", "apii"]).exits(1).says("did you mean `api`?");
}

#[test]
fn a_review_is_posted_on_a_pull_request_and_a_wrong_number_costs_none() {
    let github = GitHub::new(&Project::new());
    let issue = github.world().open(OWNER, "Scale recipes", "", &[]).to_string();
    let pull = github.world().open_pull(OWNER, "Scale recipes", "", "main");
    let project = changed(github.project.clone());
    let agent = replying(&project, FAILING);
    let review =
        |number: &str| project.squad(["review", "code", "--pr", number, "--agent-cmd", &agent]);

    review(&issue).exits(1).says("has no pull request");
    assert!(!project.home.join("prompt-review").exists());
    review(&pull.to_string()).exits(2).says("Posted");

    let posted = github.world().comments_with(pull, "Zero servings crash");
    assert!(
        matches!(posted.as_slice(), [only] if only.contains("with uncommitted changes")),
        "{posted:?}"
    );
}

#[test]
fn no_file_passes_unseen_without_a_word() {
    let project = changed(Project::new());
    project.write(".gitattributes", "hidden.py -diff\n");
    project.write("hidden.py", "import os\n");
    let review = ["review", "code", "--agent-cmd", &replying(&project, "VERDICT: PASS")];
    assert_eq!(project.json(review)["left_out"], json!(["hidden.py"]));
    let typo = [&review[..], &["--files", "src", "scael.py"]].concat();
    project.squad(typo).exits(1).says("scael.py matches no file");
    project.squad(["review", "show", "--format", "md", "-o", "-"]).success().says("# Review");
    assert!(!project.exists("-"));
}

#[test]
fn other_peoples_work_is_never_taken_for_the_change() {
    let project = Project::new();
    project.git(["checkout", "-qb", "feature"]);
    project.write("theirs.py", "merged upstream\n");
    project.commit();
    project.git(["update-ref", "refs/remotes/origin/main", "HEAD"]);
    let project = changed(project);
    let review = ["review", "code", "--agent-cmd", &replying(&project, "VERDICT: PASS")];
    project.squad(review).success().says("1 file changed");

    project.git(["checkout", "-q", "--orphan", "apart"]);
    project.commit();
    project.squad(review).exits(1).says("git fetch --unshallow");
}
