//! The commands of a pack: gates, pre-gates, and the programs that they need.

use std::collections::HashSet;

use super::{Builder, Scope};
use crate::config::keys;
use crate::plan::{Access, Actor, Gate, OnFailure, OnProbeError, Probe, Step};
use crate::team::packs::Pack;
use crate::team::packs::language::Check;
use crate::team::packs::manifest::{self, Action, Mode, OnError, PreGate};
use crate::{Error, Result, StepId};

const COVERAGE_TARGET: &str = "COVERAGE_TARGET";

impl Builder<'_> {
    /// Adds the gates that follow `stage`, or the whole pack, whose steps go from `first` to `ends`.
    ///
    /// Each of those last steps that edits has to pass them itself, so that a failure goes back to
    /// its agent and `revert` undoes just that step. Unless that is one step, a step with no agent
    /// then checks the joined result.
    pub(super) fn add_gates(
        &mut self,
        pack: &Pack,
        stage: Option<&String>,
        scope: &Scope,
        first: usize,
        ends: Vec<StepId>,
    ) -> Result<Vec<StepId>> {
        let written: Vec<_> =
            pack.manifest.gates.iter().filter(|gate| gate.after.as_ref() == stage).collect();
        if written.is_empty() || scope.mode == Mode::Readonly {
            return Ok(ends);
        }
        let own = self.workspace.config.get(&keys::run::GATES)?;
        let has_agents = self.steps.len() > first;
        let mut gates = Vec::new();
        for gate in &written {
            // A team that has set its own gates knows better than a profile how to build and test.
            if own.is_empty() || !matches!(gate.action.check, Some(Check::Build | Check::Test)) {
                gates.extend(self.lines(pack, &gate.action, scope)?.into_iter().map(Gate::Command));
            } else if has_agents {
                gates.push(Gate::Project);
            } else {
                // `Project` excuses what failed before the run, which is all that a baseline looks for.
                gates.extend(own.iter().cloned().map(Gate::Command));
            }
        }
        let reverts = written.iter().any(|gate| gate.on_failure == manifest::OnFailure::Revert);
        let mut gated = 0;
        for step in &mut self.steps[first..] {
            if ends.contains(&step.id) && step.access == Access::Edit {
                add_new(&mut step.gates, &gates);
                if reverts {
                    step.on_failure = OnFailure::Revert;
                }
                gated += 1;
            }
        }
        if gated == 1 && ends.len() == 1 {
            return Ok(ends);
        }
        let name = if has_agents { format!("{} gates", scope.id) } else { scope.id.clone() };
        let mut joined = Step::new(self.new_id(&name), Actor::Nobody, "Check the gates");
        add_new(&mut joined.gates, &gates);
        Ok(vec![self.push(Step { needs: ends, ..joined })?])
    }

    /// Gives `pre_gates` to the steps, from `first` on, that follow none of the others.
    pub(super) fn add_probes(
        &mut self,
        pack: &Pack,
        pre_gates: &[PreGate],
        scope: &Scope,
        first: usize,
    ) -> Result<()> {
        let mut probes = Vec::new();
        for gate in pre_gates {
            let on_error = match gate.on_error {
                OnError::Continue => OnProbeError::Continue,
                OnError::Skip => OnProbeError::Skip,
                OnError::Stop => OnProbeError::Stop,
            };
            for command in self.lines(pack, &gate.action, scope)? {
                let label = gate.label.clone().unwrap_or_else(|| command.clone());
                probes.push(Probe { label, command, on_error });
            }
        }
        let inner: HashSet<StepId> =
            self.steps[first..].iter().map(|step| step.id.clone()).collect();
        let steps = self.steps[first..].iter_mut();
        for step in steps.filter(|step| !step.needs.iter().any(|need| inner.contains(need))) {
            add_new(&mut step.probes, &probes);
        }
        Ok(())
    }

    pub(super) fn require_programs(&mut self, pack: &Pack) {
        for program in &pack.manifest.requires.commands {
            let advice = program.install.as_ref().map(|advice| {
                format!(
                    "the pack suggests: {}",
                    advice.as_str().map_or_else(|| advice.to_string(), str::to_owned)
                )
            });
            self.require(pack, &program.name, advice.as_deref().unwrap_or("install it"));
        }
    }

    fn require(&mut self, pack: &Pack, program: &str, advice: &str) {
        if self.workspace.env.which(program).is_none() {
            let error =
                Error::new(format!("`{}` needs `{program}`, which is not on PATH", pack.name));
            self.missing.entry(program.to_owned()).or_insert(error.hint(advice));
        }
    }

    /// The shell lines of an action: its own, or one for each language.
    fn lines(&mut self, pack: &Pack, action: &Action, scope: &Scope) -> Result<Vec<String>> {
        let mut lines = Vec::from_iter(action.command.clone());
        let Some(check) = action.check else { return Ok(lines) };
        let target = match check {
            Check::Coverage => self.coverage_target(pack, scope)?,
            _ => 0.0,
        };
        for command in scope.languages.iter().filter_map(|language| language.checks.get(&check)) {
            let needs = &command.needs;
            if !command.optional {
                self.require(pack, needs, "install it, or set the project's own commands: `squad config set gates COMMAND`");
            } else if !self.every_language && self.workspace.env.which(needs).is_none() {
                let check = format!("{check:?}").to_lowercase();
                self.warnings
                    .insert(format!("the {check} gate is left out: `{needs}` is not on PATH"));
                continue;
            }
            lines.push(command.command.replace("{target}", &target.to_string()));
        }
        Ok(lines)
    }

    /// The one variable that reaches a command, and only as a number.
    fn coverage_target(&self, pack: &Pack, scope: &Scope) -> Result<f64> {
        let vars = scope.vars(self.request);
        let text = vars.get(COVERAGE_TARGET).or(pack.manifest.vars.get(COVERAGE_TARGET));
        let text = text.map_or("", String::as_str);
        let target = text.trim().trim_end_matches('%').parse::<f64>().ok();
        target.filter(|target| (0.0..=100.0).contains(target)).ok_or_else(|| {
            Error::new(format!(
                "{COVERAGE_TARGET} is {text:?}, and has to be a number from 0 to 100"
            ))
        })
    }
}

fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
