//! The team in other tools: MCP, agents' own chats, the dashboard, and chat here and on Telegram.

mod chat;
mod client;
mod dashboard;
mod hosts;
mod mcp;
mod real_clients;
mod telegram;

use crate::support::Project;

/// Adds the pipeline `checked`: the tester builds, a person approves, and the lead finishes.
fn with_checkpoint() -> Project {
    let project = Project::with_team();
    let steps = "- {id: build, member: tester, task: 'Build {{ goal }}', checkpoint: true}\n\
                 - {id: finish, member: lead, needs: [build], task: Finish}\n";
    project.write(".squad/pipelines/checked.yaml", format!("name: checked\nsteps:\n{steps}"));
    project.commit();
    project
}

/// Writes a file for its step, and says so. What it was told is kept in the home folder.
const BUILDER: &str = r#"
cat >> "$HOME/told-$SQUAD_STEP"
echo made >> "$SQUAD_STEP.txt"
echo "I made $SQUAD_STEP.txt"
"#;

fn told(project: &Project, step: &str) -> String {
    project.read(project.home.join(format!("told-{step}")))
}

/// The branch of the only run.
fn branch(project: &Project) -> String {
    let branches = project.git(["branch", "--list", "--format=%(refname:short)", "squad/*"]);
    assert_eq!(branches.lines().count(), 1, "{branches}");
    branches
}
