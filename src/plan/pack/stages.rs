//! The stages of a pack, as steps.

use std::collections::HashMap;

use super::{Builder, Scope};
use crate::plan::Actor;
use crate::team::packs::manifest::{Mode, Stage};
use crate::team::packs::{Pack, language};
use crate::{Error, Result, StepId};

const FILES_PER_PARTITION: usize = 25;

impl Builder<'_> {
    /// Adds each stage once those that it depends on are in, and returns the last steps.
    pub(super) fn add_stages(
        &mut self,
        pack: &Pack,
        stages: &[Stage],
        scope: &Scope,
        needs: &[StepId],
    ) -> Result<Vec<StepId>> {
        let mut ends: HashMap<&String, Vec<StepId>> = HashMap::new();
        let mut waiting: Vec<&Stage> = stages.iter().collect();
        while !waiting.is_empty() {
            let is_ready =
                |stage: &&Stage| stage.depends_on.iter().all(|name| ends.contains_key(name));
            let Some(ready) = waiting.iter().position(is_ready) else {
                let names: Vec<&str> = waiting.iter().map(|stage| stage.name.as_str()).collect();
                let (pack, names) = (&pack.name, names.join(", "));
                return Err(Error::new(format!(
                    "pack `{pack}`: these stages wait for each other: {names}"
                )));
            };
            let stage = waiting.remove(ready);
            let after = match stage.depends_on.as_slice() {
                [] => needs.to_vec(),
                names => names.iter().flat_map(|name| ends[name].clone()).collect(),
            };
            ends.insert(&stage.name, self.add_stage(pack, stage, scope, &after)?);
        }
        let is_last =
            |stage: &&Stage| stages.iter().all(|other| !other.depends_on.contains(&stage.name));
        Ok(stages.iter().filter(is_last).flat_map(|stage| ends[&stage.name].clone()).collect())
    }

    fn add_stage(
        &mut self,
        pack: &Pack,
        stage: &Stage,
        outer: &Scope,
        needs: &[StepId],
    ) -> Result<Vec<StepId>> {
        let mut scope = outer.within(&stage.name);
        scope.vars.extend(stage.vars.clone());
        // A stage can give up the right to edit, and never take it.
        if stage.mode == Some(Mode::Readonly) {
            scope.mode = Mode::Readonly;
        }
        let first = self.steps.len();
        let mut ends = Vec::new();
        let others: Vec<Pack> =
            stage.packs().map(|name| self.find(pack, name)).collect::<Result<_>>()?;
        for files in self.partitions(stage, outer)? {
            let scope = Scope { files, ..scope.clone() };
            if stage.inline.has_prompt() {
                ends.push(self.add_agent(pack, &stage.inline, &scope, needs)?);
            }
            for (name, other) in stage.packs().zip(&others) {
                let scope = if others.len() > 1 { scope.within(name) } else { scope.clone() };
                ends.extend(self.add_pack(other, &scope, needs)?);
            }
        }
        if ends.is_empty() {
            ends = needs.to_vec();
        }
        self.cap(first, stage.max_cost, stage.max_iterations);
        self.add_probes(pack, &stage.pre_gates, &scope, first)?;
        // Only a read-only run goes without gates, and not a stage that merely edits nothing.
        scope.mode = outer.mode;
        let mut ends = self.add_gates(pack, Some(&stage.name), &scope, first, ends)?;
        ends.sort();
        ends.dedup();
        Ok(ends)
    }

    /// The files for each copy of a stage. One that is not partitioned has one copy.
    fn partitions(&mut self, stage: &Stage, outer: &Scope) -> Result<Vec<Vec<String>>> {
        let Some(partition) = &stage.partition else { return Ok(vec![outer.files.clone()]) };
        let glob = language::glob(&partition.glob)?;
        let files = self.project_files().iter().filter(|file| glob.is_match(file));
        let files: Vec<String> = files.cloned().collect();
        if files.is_empty() {
            if self.every_language {
                return Ok(vec![files]);
            }
            let (name, glob) = (&stage.name, &partition.glob);
            self.warnings.insert(format!("stage `{name}` is left out: no file matches {glob}"));
        }
        let size = partition.max_per_partition.map_or(FILES_PER_PARTITION, usize::from);
        Ok(files.chunks(size).map(<[String]>::to_vec).collect())
    }

    /// Limits the steps from `first` on. They share the cost evenly, and a zero is no limit.
    pub(super) fn cap(&mut self, first: usize, cost: Option<f64>, iterations: Option<u32>) {
        let agents = self.steps[first..].iter_mut().filter(|step| step.actor != Actor::Nobody);
        let agents: Vec<_> = agents.collect();
        let share = cost.filter(|cost| *cost > 0.0).map(|cost| cost / agents.len() as f64);
        for step in agents {
            step.max_cost = step.max_cost.into_iter().chain(share).reduce(f64::min);
            let iterations = iterations.filter(|count| *count > 0);
            step.max_iterations = step.max_iterations.into_iter().chain(iterations).min();
        }
    }
}
