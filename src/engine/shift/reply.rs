//! What a step's reply says, and what follows from that for the run.

use super::{Fault, Halt, Shift};
use crate::engine::{StepStatus, Verdict, planner, prompt, verdict};
use crate::plan::{Actor, Checkpoint, Duty, Exhausted, OnFailure, Review};
use crate::{Result, text};

const VERDICT_ONLY: &str =
    "Reply with one line only: `VERDICT:` and one of PASS, CONCERNS and FAIL.";

impl Shift<'_> {
    /// Takes the verdict or the plan out of the reply.
    pub(super) fn read_reply(&mut self) -> Result<Option<Fault>> {
        let (cause, again) = match &self.step.duty {
            Duty::Work => return Ok(None),
            // A person is the reviewer, at the step's checkpoint.
            Duty::Review(_) if *self.actor == Actor::Nobody => return Ok(None),
            Duty::Review(_) => {
                self.ending.verdict = verdict::parse(&self.ending.reply);
                match self.ending.verdict {
                    Some(_) => return Ok(None),
                    None => ("the reply has no verdict".to_owned(), VERDICT_ONLY),
                }
            }
            Duty::Plan => match planner::read(self.session, self.step, &self.ending.reply) {
                Ok(steps) => {
                    self.ending.added = steps;
                    return Ok(None);
                }
                Err(error) => (
                    format!("the plan is not valid: {}", error.with_hints()),
                    "Give the whole plan again.",
                ),
            },
        };
        self.session.did(&self.step.id, &cause)?;
        let feedback = format!("Your reply could not be used: {cause}\n\n{again}");
        Ok(Some(Fault { cause, feedback }))
    }

    /// A checkpoint that depends on the verdict leaves a missing one to a person.
    pub(super) fn end_without_answer(&mut self, fault: Fault) -> Result<(), Halt> {
        let asks_a_person =
            matches!(self.step.checkpoint, Checkpoint::OnConcerns | Checkpoint::OnFail);
        if !asks_a_person || self.step.review().is_none() {
            return Err(Halt::Failed(fault.cause));
        }
        (self.ending.status, self.ending.cause) = (StepStatus::Waiting, Some(fault.cause));
        Ok(self.keep_work()?)
    }

    pub(super) fn is_rejection(&self) -> bool {
        let least = |review: &Review| if review.strict { Verdict::Concerns } else { Verdict::Fail };
        self.step.review().is_some_and(|review| self.ending.verdict >= Some(least(review)))
    }

    /// Decides what follows from work that holds.
    pub(super) fn conclude(&mut self) {
        let verdict = self.ending.verdict;
        let waits = match self.step.checkpoint {
            Checkpoint::Never => false,
            Checkpoint::Always => true,
            Checkpoint::OnConcerns => verdict >= Some(Verdict::Concerns),
            Checkpoint::OnFail => verdict >= Some(Verdict::Fail),
        };
        let settled = if waits { StepStatus::Waiting } else { StepStatus::Done };
        (self.ending.status, self.ending.cause, self.ending.sent_back) =
            (settled, None, Vec::new());
        let Some(review) = self.step.review().filter(|_| self.is_rejection()) else { return };

        let rejections = 1 + self
            .session
            .state(|state| state.step(&self.step.id).map_or(0, |step| step.rejections));
        if !review.on_reject.is_empty() && rejections < review.max_cycles {
            self.ending.status = StepStatus::Pending;
            self.ending.sent_back = prompt::steps_to_revise(&self.ending.reply, &review.on_reject);
            return;
        }
        let leaves_it_to_a_person = waits && self.step.checkpoint != Checkpoint::Always;
        self.ending.status = match review.exhausted {
            Exhausted::Continue => return,
            Exhausted::Fail
                if !leaves_it_to_a_person && self.step.on_failure == OnFailure::Continue =>
            {
                StepStatus::Skipped
            }
            Exhausted::Fail if !leaves_it_to_a_person => StepStatus::Failed,
            Exhausted::Fail | Exhausted::Checkpoint => StepStatus::Waiting,
        };
        self.ending.cause = Some(format!(
            "{} rejected the work {}",
            self.actor,
            text::count(rejections as usize, "time")
        ));
    }
}
