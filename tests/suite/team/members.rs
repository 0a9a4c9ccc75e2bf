use super::agents;
use crate::support::Project;

#[test]
fn a_legacy_team_saved_as_utf16_opens_and_stays_utf16() {
    let project = Project::new();
    let roster = "\u{feff}## Team Roster\r\n\r\n| Name | Role |\r\n|-|-|\r\n| Zoë | Lead |\r\n";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    project.write(".ai-team/team.md", utf16(roster));
    project.squad(["member", "add", "tester"]).success().says(".ai-team/agents/tester/charter.md");
    assert_eq!(agents(&project), ["zoe", "tester"]);
    let saved = std::fs::read(project.root.join(".ai-team/team.md")).unwrap();
    assert_eq!(saved, utf16(&format!("{roster}| Tester | Tester |\r\n")));
}

#[test]
fn a_member_joins_with_routes_and_retires_with_them() {
    let project = Project::with_team();
    project.squad(["member", "add", "Otto"]).exits(1).says("needs a role");
    project
        .squad(["member", "add", "Otto", "--role", "Billing Dev", "--owns", "src/pay/"])
        .success();
    assert!(project.read(".squad/routing.md").contains("| `src/pay/` | Otto |"));
    project.squad(["member", "remove", "otto"]).success();
    assert_eq!(project.git(["status", "--porcelain"]), "?? .squad/agents/_alumni/");
    project.squad(["member", "remove", "tester"]).success().says("pipelines/feature.yaml:");
}

#[test]
fn status_says_what_to_do_next() {
    let project = Project::new();
    project.squad(["status"]).exits(1).says("squad init");
    project.squad(["init"]).success();
    project.write(".squad/decisions/inbox/lead-a.md", "### 2026-01-01: Use cents\n");
    project.write(".squad/decisions.md", "Old news.\n".repeat(3000));
    project.squad(["status"]).success().says("squad scribe").says("squad nap");
}

#[test]
fn a_team_whose_state_is_on_a_branch_says_so() {
    let project = Project::with_team();
    project.write(".squad/config.json", r#"{"stateBackend": "two-layer"}"#);
    for command in [&["status"][..], &["search", "anything"], &["brief", "lead", "Plan it"]] {
        project.squad(command).exits(1).says("on the branch `squad-state`");
    }
}

#[test]
fn a_roster_with_no_table_says_where_the_members_come_from() {
    let project = Project::with_team();
    assert_eq!(project.squad(["status"]).success().stderr, "");
    project.write(".squad/team.md", "# Team\n\n- Tester\n");
    project.squad(["route", "Add a test"]).success().says("team.md has no table of members");
    project.squad(["member", "add", "docs"]).success();
    assert_eq!(project.squad(["status"]).success().stderr, "");
}

#[test]
fn a_roster_with_cr_alone_reads_as_a_clean_one_and_keeps_its_line_ends() {
    let project = Project::with_team();
    project.write(".squad/team.md", project.read(".squad/team.md").replace('\n', "\r"));
    assert_eq!(project.squad(["member", "add", "docs"]).success().stderr, "");
    assert_eq!(agents(&project), ["lead", "developer", "tester", "reviewer", "docs"]);
    assert!(!project.read(".squad/team.md").contains('\n'));
}

#[test]
fn a_listing_gives_a_name_only_where_the_id_does_not() {
    let project = Project::new();
    project.write(".squad/team.md", "| Name | Role |\n|-|-|\n| Otto | Lead |\n| Zoë | QA |\n");
    assert_eq!(project.squad(["member", "list"]).stdout, "  otto  Lead\n  zoe   Zoë, QA\n");
}

#[test]
fn a_retired_member_returns_by_name_alone() {
    let project = Project::with_team();
    project.write("billing/rates.txt", "");
    project
        .squad(["member", "add", "Otto", "--role", "Billing Dev", "--owns", "billing"])
        .success();
    let routing = project.read(".squad/routing.md");
    assert!(routing.contains("| `billing/` | Otto |"), "{routing}");
    project.squad(["member", "remove", "otto"]).success();
    project.squad(["member", "add", "otto"]).success().says("Otto as Billing Dev");
    assert_eq!(project.read(".squad/routing.md"), routing);
}

#[test]
fn a_second_developer_takes_only_what_it_is_given() {
    let project = Project::with_team();
    project.write("src/pay/mod.rs", "");
    let add = ["member", "add", "Otto", "--role", "Billing Dev", "--owns", "pay"];
    project.in_folder("src").squad(add).success();
    let routing = project.read(".squad/routing.md");
    assert!(routing.contains("| `src/pay/` | Otto |"), "{routing}");
    assert_eq!(routing.matches("new feature").count(), 1, "{routing}");
}

#[test]
fn a_member_named_like_a_role_returns_to_the_role_that_it_had() {
    let project = Project::with_team();
    project.squad(["member", "add", "Data", "--role", "Game Dev — Canvas"]).success();
    project.write(".squad/agents/data/charter.md", "I draw things.");
    project.squad(["member", "remove", "data"]).success();
    project.squad(["member", "add", "data"]).success().says("Data as Game Dev — Canvas");
}
