//! The flags of `squad run` that choose a pack.

use serde_json::json;

use crate::Result;
use crate::cli::{Context, Exit, ui};
use crate::plan::pack::{self, Request};
use crate::plan::{Actor, Plan, Step};
use crate::team::packs::Catalog;
use crate::team::packs::manifest::Mode;

#[derive(clap::Args)]
#[command(next_help_heading = "Packs")]
pub struct PackFlags {
    /// Run a pack, by name or folder, and take the text as its focus
    #[arg(long, value_name = "PACK")]
    agent: Option<String>,
    /// Whether the pack may change files [default: edit]
    #[arg(long, requires = "agent")]
    mode: Option<Mode>,
    /// Set one of the pack's variables
    #[arg(long = "var", value_name = "KEY=VALUE", requires = "agent", value_parser = crate::cli::review::pair)]
    vars: Vec<(String, String)>,
    /// Print the pack's prompts and commands, and run nothing
    #[arg(long, requires = "agent")]
    print_bundle: bool,
}

impl PackFlags {
    pub fn is_set(&self) -> bool {
        self.agent.is_some()
    }

    /// Whether only the replies are wanted.
    pub fn is_read_only(&self) -> bool {
        self.mode == Some(Mode::Readonly)
    }

    /// The plan of `--agent`, once the user trusts its commands. `focus` can be empty.
    pub fn plan(&self, cx: &Context, focus: &str) -> Result<Option<Plan>> {
        let Some(name) = &self.agent else { return Ok(None) };
        let workspace = cx.workspace()?;
        let vars = self.vars.iter().cloned().collect();
        let request =
            Request { mode: self.mode.unwrap_or_default(), vars, focus: focus.trim().to_owned() };
        let planned = pack::build(workspace, &Catalog::new(workspace).find(name)?, &request)?;
        planned.warnings.iter().for_each(ui::warn);
        if !self.print_bundle {
            planned.missing.into_iter().next().map_or(Ok(()), Err)?;
            let advice = format!("to agree, run `squad pack trust {}`", shell_words::quote(name));
            super::trust::ask(cx, &planned.untrusted, false, &advice)?;
        }
        Ok(Some(planned.plan))
    }

    /// With `--print-bundle`, prints the plan and gives the command's exit code.
    pub fn print_bundle(&self, cx: &Context, plan: &Plan) -> Result<Option<Exit>> {
        if !self.print_bundle {
            return Ok(None);
        }
        let steps: Vec<_> = plan.steps.iter().map(|step| {
            json!({"id": step.id, "needs": step.needs, "access": step.access, "models": step.models, "commands": commands(step), "prompt": prompt(step)})
        }).collect();
        let render = |step: &Step| {
            let needs: Vec<&str> = step.needs.iter().map(|id| id.as_str()).collect();
            let after = if needs.is_empty() {
                String::new()
            } else {
                format!(", after {}", needs.join(", "))
            };
            let commands: String =
                commands(step).iter().map(|line| format!("$ {line}\n")).collect();
            format!(
                "{}\n{commands}\n{}",
                ui::bold(format_args!("=== {}{after} ===", step.id)),
                prompt(step)
            )
            .trim_end()
            .to_owned()
        };
        let text = || plan.steps.iter().map(render).collect::<Vec<_>>().join("\n\n");
        cx.answer(&json!({"steps": steps}), text).map(Some)
    }
}

fn prompt(step: &Step) -> String {
    match &step.actor {
        Actor::Guest { prompt, .. } => format!("{prompt}\n\n# Task\n\n{}", step.task),
        Actor::Member(_) | Actor::Nobody => String::new(),
    }
}

fn commands(step: &Step) -> Vec<String> {
    let before = step.probes.iter().map(|probe| probe.command.clone());
    before.chain(step.gates.iter().map(ToString::to_string)).collect()
}
