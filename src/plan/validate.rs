//! Checks that a plan can run to its end.

use std::collections::{HashMap, HashSet};

use super::{Gate, Plan, Step};
use crate::{Error, StepId};

pub const MAX_STEPS: usize = 1000;
const MAX_TRIES: u32 = 20;

/// What is wrong with a plan, and where, so that a reader can point at the line.
#[derive(Debug)]
pub struct Flaw {
    /// The step's place in the plan.
    pub step: Option<usize>,
    pub error: Error,
}

impl From<Flaw> for Error {
    fn from(flaw: Flaw) -> Self {
        flaw.error
    }
}

impl Plan {
    pub fn validate(&self) -> Result<(), Flaw> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            let error =
                format!("a plan has 1 to {MAX_STEPS} steps, and this has {}", self.steps.len());
            return Err(Flaw { step: None, error: Error::new(error) });
        }
        let flaw = |at: usize, error: Error| Flaw {
            step: Some(at),
            error: error.during(format_args!("step `{}`", self.steps[at].id)),
        };
        if self.steps.iter().all(|step| step.after_failure) {
            return Err(flaw(0, Error::new("it follows a failure, and no step comes first")));
        }
        let mut seen = HashSet::new();
        if let Some(at) = self.steps.iter().position(|step| !seen.insert(&step.id)) {
            return Err(flaw(at, Error::new("another step has the same id")));
        }
        for (at, step) in self.steps.iter().enumerate() {
            let on_reject = step.review().into_iter().flat_map(|review| &review.on_reject);
            if let Some(unknown) = step.needs.iter().chain(on_reject).find(|id| !seen.contains(id))
            {
                let error = Error::new(format!("there is no step `{unknown}`"));
                return Err(flaw(
                    at,
                    error.suggest(unknown.as_str(), seen.iter().map(|id| id.as_str())),
                ));
            }
        }
        if let Some(cycle) = self.cycle() {
            let names: Vec<&str> = cycle.iter().map(|&at| self.steps[at].id.as_str()).collect();
            let error = format!("its needs form a cycle: {} -> {}", names.join(" -> "), names[0]);
            return Err(flaw(cycle[0], Error::new(error)));
        }
        let after_failure = self.steps.iter().filter(|step| step.after_failure);
        let after_failure = after_failure.map(|step| &step.id).collect();
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(at, step)| {
            self.check(step, &after_failure).map_err(|error| flaw(at, error))
        })
    }

    fn check(&self, step: &Step, after_failure: &HashSet<&StepId>) -> Result<(), Error> {
        let tries = [step.attempts, step.review().map(|review| review.max_cycles)];
        if tries.into_iter().flatten().any(|tries| !(1..=MAX_TRIES).contains(&tries)) {
            return Err(Error::new(format!("attempts and review cycles go from 1 to {MAX_TRIES}")));
        }
        if step.after_failure && !step.needs.is_empty() {
            return Err(Error::new("a step that follows a failure takes no needs"));
        }
        if let Some(id) = step.needs.iter().find(|id| after_failure.contains(id)) {
            return Err(Error::new(format!("it needs `{id}`, which runs only after a failure")));
        }
        if let Some(review) = step.review().filter(|review| !review.on_reject.is_empty()) {
            let earlier = self.ancestors(step);
            if let Some(id) = review.on_reject.iter().find(|id| !earlier.contains(id)) {
                return Err(Error::new(format!(
                    "it sends work back to `{id}`, which it does not follow"
                ))
                .hint(format!("add `{id}` to its needs")));
            }
        }
        step.gates.iter().try_for_each(|gate| match gate {
            Gate::File { glob, .. } if glob.trim().is_empty() => Err(Error::new("a gate is empty")),
            Gate::File { glob, .. }
                if glob.starts_with('/') || glob.split('/').any(|part| part == "..") =>
            {
                Err(Error::new(format!("the gate `{gate}` leads outside the project")))
            }
            Gate::File { glob, .. } => globset::Glob::new(glob).map(drop).map_err(Error::new),
            _ if gate.to_string().trim().is_empty() => Err(Error::new("a gate is empty")),
            _ => Ok(()),
        })
    }

    /// Every step that `step` needs, directly or not.
    fn ancestors<'a>(&'a self, step: &'a Step) -> HashSet<&'a StepId> {
        let by_id: HashMap<_, _> = self.steps.iter().map(|step| (&step.id, step)).collect();
        let (mut found, mut open) = (HashSet::new(), vec![step]);
        while let Some(step) = open.pop() {
            let new = step.needs.iter().filter(|id| found.insert(*id));
            open.extend(new.filter_map(|id| by_id.get(id)));
        }
        found
    }

    /// `roots`, and every step that needs one of them, directly or not.
    pub fn with_descendants(&self, roots: &[StepId]) -> HashSet<StepId> {
        let mut dependants: HashMap<&StepId, Vec<&StepId>> = HashMap::new();
        for step in &self.steps {
            step.needs.iter().for_each(|need| dependants.entry(need).or_default().push(&step.id));
        }
        let (mut found, mut open): (_, Vec<&StepId>) = (HashSet::new(), roots.iter().collect());
        while let Some(id) = open.pop() {
            if found.insert(id.clone()) {
                open.extend(dependants.get(id).into_iter().flatten());
            }
        }
        found
    }

    /// The places of steps that each need the next, and the last the first.
    fn cycle(&self) -> Option<Vec<usize>> {
        let place: HashMap<_, _> =
            self.steps.iter().enumerate().map(|(at, step)| (&step.id, at)).collect();
        let mut clear = vec![false; self.steps.len()];
        for start in 0..self.steps.len() {
            let mut path = vec![start];
            while let Some(&at) = path.last() {
                match self.steps[at].needs.iter().map(|id| place[id]).find(|&need| !clear[need]) {
                    None => clear[path.pop()?] = true,
                    Some(need) => match path.iter().position(|&earlier| earlier == need) {
                        Some(first) => return Some(path.split_off(first)),
                        None => path.push(need),
                    },
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Actor, Duty, Review};

    fn plan(steps: &[(&str, &[&str])]) -> Plan {
        let step = |&(id, needs): &(&str, &[&str])| Step {
            needs: needs.iter().map(|need| StepId::slug(need)).collect(),
            ..Step::new(StepId::slug(id), Actor::Nobody, "")
        };
        Plan::new("test", "", steps.iter().map(step).collect())
    }

    #[test]
    fn a_cycle_is_spelt_out() {
        let flaw = plan(&[("a", &["b"]), ("b", &["c"]), ("c", &["b"])]).validate().unwrap_err();
        assert_eq!(flaw.step, Some(1));
        assert_eq!(flaw.error.to_string(), "step `b`: its needs form a cycle: b -> c -> b");
    }

    #[test]
    fn a_misspelt_need_gets_a_suggestion() {
        let flaw = plan(&[("build", &[]), ("test", &["biuld"])]).validate().unwrap_err();
        assert_eq!(flaw.error.hints(), ["did you mean `build`?"]);
    }

    #[test]
    fn a_review_sends_work_back_only_to_what_it_follows() {
        let mut plan = plan(&[("a", &[]), ("b", &["a"]), ("c", &[]), ("review", &["b"])]);
        for (target, valid) in [("a", true), ("c", false)] {
            plan.steps[3].duty =
                Duty::Review(Review { on_reject: vec![StepId::slug(target)], ..Review::default() });
            assert_eq!(plan.validate().is_ok(), valid);
        }
    }
}
