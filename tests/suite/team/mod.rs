//! Setting up a team, and its pipelines and presets.

mod config;
mod init;
mod members;
mod pipelines;
mod portability;

use crate::support::Project;

/// The ids of the team's agents.
fn agents(project: &Project) -> Vec<String> {
    let status = project.json(["status"]);
    let agents =
        status["members"].as_array().unwrap().iter().filter(|member| member["kind"] == "agent");
    agents.map(|member| member["id"].as_str().unwrap().to_owned()).collect()
}
