//! Reviews and packs.

mod diff;
mod gates;
mod install;
mod packs;
mod quality;
mod resolve;
mod reviews;

use crate::support::Project;

/// An `--agent-cmd` that gives `reply`, and keeps its prompt for [`prompt`].
fn replying(project: &Project, reply: &str) -> String {
    project.agent(&format!("cat > \"$HOME/prompt-$SQUAD_STEP\"\ncat <<'END'\n{reply}\nEND\n"))
}

/// What the agent of a step was last told.
fn prompt(project: &Project, step: &str) -> String {
    project.read(project.home.join(format!("prompt-{step}")))
}
