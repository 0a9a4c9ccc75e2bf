//! `route`, `brief` and `search`.

use crate::support::Project;

const ROUTING: &str =
    "| Work Type | Route To | Examples |\n|---|---|---|\n| Billing | Wren | refunds |\n";
const REFUNDS: &str =
    "### 2020-01-01: Refunds\nA refund must never exceed the original charge.\n\n";

/// A committed team whose decisions are too many for one brief.
fn shop() -> Project {
    let project = Project::new();
    let roster = "## Members\n\n| Name | Role |\n|---|---|\n| Ada | Lead |\n| Otto | Backend Dev |\n| Wren | Tester |\n";
    let rule = |n| {
        format!(
            "### 2026-05-01: Widget w{n}\nWidget w{n} must never share a socket with another.\n\n"
        )
    };
    project.write(".squad/team.md", roster);
    project.write(".squad/routing.md", ROUTING);
    project.write(".squad/decisions.md", (0..400).map(rule).collect::<String>());
    project.write(".squad/decisions-archive.md", REFUNDS);
    project.commit();
    project
}

#[test]
fn route_gives_its_reasons_and_owns_up_to_a_guess() {
    let project = shop();
    project
        .squad(["route", "Fix refunds"])
        .success()
        .says("wren")
        .says("routing.md:3 routes \"refunds\"");
    project.squad(["route", "Zorble"]).success().says("ada").says("would ask the lead");
    let first = &project.json(["route", "--label", "squad:otto", "Fix refunds"])["candidates"][0];
    assert_eq!((first["member"].as_str(), first["confidence"].as_f64()), (Some("otto"), Some(1.0)));
}

#[test]
fn a_new_team_routes_by_role() {
    let project = Project::with_team();
    let first = &project.json(["route", "Add tests for the login page"])["candidates"][0];
    let members = project.json(["status"]);
    let member = members["members"].as_array().unwrap().iter().find(|m| m["id"] == first["member"]);
    assert_eq!(member.unwrap()["role"], "Tester");
}

#[test]
fn route_test_names_the_line_of_an_example_that_strays() {
    let project = shop();
    project.squad(["route", "--test"]).exits(1).says("`Example task`");
    let examples =
        "\n| Example task | Expected |\n|---|---|\n| Fix refunds | Wren |\n| Fix the API | Ada |\n";
    project.write(".squad/routing.md", format!("{ROUTING}{examples}"));
    project
        .squad(["route", "--test"])
        .exits(1)
        .says(".squad/routing.md:8: \"Fix the API\" goes to otto, not to ada")
        .says("1 of 2 examples");
}

#[test]
fn brief_prints_what_a_run_gives_the_agent() {
    let project = shop();
    project.squad(["config", "set", "gates", "test -d ."]).success();
    let printed =
        project.squad(["brief", "otto", "Allow partial refunds"]).success().says("original charge");
    let agent = project.agent("cat > brief.txt");
    let run =
        project.json(["run", "--member", "otto", "--agent-cmd", &agent, "Allow partial refunds"]);
    let given = project.git(["show", &format!("{}:brief.txt", run["branch"].as_str().unwrap())]);
    assert_eq!(given.trim_end(), printed.stdout.trim_end());
}

#[test]
fn brief_explains_itself_and_obeys_its_setting() {
    let project = shop();
    project
        .squad([
            "brief",
            "otto",
            "Allow partial refunds",
            "--explain",
            "--config",
            "briefTokens=900",
        ])
        .success()
        .says("Refunds")
        .says("of 900 tokens");
    project.squad(["brief", "oto", "Allow refunds"]).exits(1).says("did you mean `otto`");
}

#[test]
fn a_brief_for_a_diff_holds_the_rules_that_it_touches() {
    let project = shop();
    project.squad(["brief", "ada", "--for-diff", "HEAD"]).exits(1).says("nothing has changed");
    project.write("src/pay.rs", "fn issue_refund(charge: Charge) {}\n");
    project.squad(["brief", "ada", "--for-diff", "HEAD"]).success().says("original charge");
}

#[test]
fn search_reads_archives_and_what_was_just_decided() {
    let project = shop();
    let decided =
        project.json(["decide", "--by", "otto", "--title", "Cheques", "No cheques abroad."]);
    assert_eq!(project.json(["search", "cheque"])["hits"][0]["id"], decided["id"]);
    project
        .squad(["search", "refund"])
        .success()
        .says(".squad/decisions-archive.md:1")
        .says("never exceed");
    project.squad(["search", "zeppelin"]).success().says("Nothing");
    Project::new().squad(["search", "refund"]).exits(1).says("squad init");
}
