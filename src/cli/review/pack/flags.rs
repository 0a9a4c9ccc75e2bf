//! The flags of `squad run` that choose a pack.

use serde::Serialize;
use serde_json::json;

use crate::cli::{Context, Exit, ui};
use crate::config::keys::run::GATES;
use crate::plan::pack::{self, Request};
use crate::plan::{Access, Actor, Gate, Plan, Step};
use crate::team::packs::Catalog;
use crate::team::packs::manifest::Mode;
use crate::{Result, StepId};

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
    #[arg(long = "var", value_name = "NAME=VALUE", requires = "agent", value_parser = crate::cli::review::pair)]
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
        let project_gates = cx.workspace()?.config.get(&GATES)?;
        let steps: Vec<Bundled> =
            plan.steps.iter().map(|step| Bundled::of(step, &project_gates)).collect();
        let text = || steps.iter().map(Bundled::render).collect::<Vec<_>>().join("\n\n");
        cx.answer(&json!({"steps": steps}), text).map(Some)
    }
}

/// A step as `--print-bundle` shows it.
#[derive(Serialize)]
struct Bundled<'a> {
    id: &'a StepId,
    needs: &'a [StepId],
    access: Access,
    models: &'a [String],
    commands: Vec<String>,
    prompt: String,
}

impl<'a> Bundled<'a> {
    fn of(step: &'a Step, project_gates: &[String]) -> Self {
        let mut commands: Vec<_> = step.probes.iter().map(|probe| probe.command.clone()).collect();
        for gate in &step.gates {
            match gate {
                Gate::Project => commands.extend_from_slice(project_gates),
                other => commands.push(other.to_string()),
            }
        }
        let prompt = match &step.actor {
            Actor::Guest { prompt, .. } => format!("{prompt}\n\n# Task\n\n{}", step.task),
            Actor::Member(_) | Actor::Nobody => String::new(),
        };
        let Step { id, needs, access, models, .. } = step;
        Self { id, needs, access: *access, models, commands, prompt }
    }

    fn render(&self) -> String {
        let needs: Vec<&str> = self.needs.iter().map(StepId::as_str).collect();
        let after =
            if needs.is_empty() { String::new() } else { format!(", after {}", needs.join(", ")) };
        let title = ui::bold(format_args!("=== {}{after} ===", self.id));
        let commands: String = self.commands.iter().map(|line| format!("$ {line}\n")).collect();
        format!("{title}\n{commands}\n{}", self.prompt).trim_end().to_owned()
    }
}
