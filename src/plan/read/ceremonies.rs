//! The design review and the retrospective of a team's `ceremonies.md`, as optional steps.
//!
//! A ceremony's condition is prose, so these two are known by their titles and given the
//! conditions that Squad gives them. Other ceremonies are left to people.

use std::collections::HashSet;

use crate::plan::{Access, Actor, OnFailure, Plan, Step};
use crate::store::Store;
use crate::team::Team;
use crate::team::markdown::{self, Document, Section, has_word};
use crate::{Result, StepId, text};

const FILE: &str = "ceremonies.md";

/// Adds a design review before work that several members share, and a retrospective after a
/// failure, where the team has them enabled and automatic. A second call adds nothing.
pub fn ceremonies(store: &Store, team: &Team, plan: &mut Plan) -> Result<()> {
    let Some(file) = store.read(FILE)? else { return Ok(()) };
    let file = text::unix_lines(&file);
    let document = Document::parse(&file);
    let find = |title, when| {
        let sections =
            document.sections().filter(|section| has_word(&section.heading.title, title));
        sections.map(Ceremony::read).find(|ceremony| ceremony.is_automatic(when))
    };
    let editors: HashSet<_> = plan
        .steps
        .iter()
        .filter(|step| step.access == Access::Edit)
        .filter_map(|step| step.actor.member())
        .collect();
    let (is_shared, edits) = (editors.len() > 1, !editors.is_empty());
    let mut added = Vec::new();
    if let Some(review) = find("design", "before").filter(|_| is_shared) {
        let steps: String = plan
            .steps
            .iter()
            .map(|step| {
                format!("- {} ({}): {}\n", step.id, step.actor, text::headline(&step.task, 200))
            })
            .collect();
        let purpose = format!(
            "Several members are about to work on this. Reply with what they must agree on first.\n\nThe plan:\n{steps}"
        );
        added.push(review.step(team, "design-review", &plan.goal, &purpose)?);
    }
    if let Some(retrospective) = find("retrospective retro", "after").filter(|_| edits) {
        let purpose = "A step of this run failed. Find the cause, and record what the team should do differently.";
        added.push(Step {
            after_failure: true,
            ..retrospective.step(team, "retrospective", &plan.goal, purpose)?
        });
    }
    added.retain(|new| plan.step(&new.id).is_none());
    for step in added {
        if step.after_failure {
            plan.steps.push(step);
        } else {
            let first = plan
                .steps
                .iter_mut()
                .filter(|other| other.needs.is_empty() && !other.after_failure);
            first.for_each(|other| other.needs.push(step.id.clone()));
            plan.steps.insert(0, step);
        }
    }
    Ok(())
}

struct Ceremony<'a> {
    section: Section<'a>,
    body: Document<'a>,
}

impl<'a> Ceremony<'a> {
    fn read(section: Section<'a>) -> Self {
        Self { body: Document::parse(section.body), section }
    }

    /// A row of its `Field | Value` table, or a bullet.
    fn field(&self, name: &str) -> String {
        let mut rows = self.body.tables.iter().flat_map(|table| &table.rows);
        let row =
            rows.find(|row| markdown::words(row.text(0)) == name).map(|row| row.text(1).to_owned());
        row.or_else(|| markdown::field(self.section.body, name)).unwrap_or_default()
    }

    fn is_automatic(&self, when: &str) -> bool {
        let enabled = self.field("enabled");
        let is_off = has_word(&enabled, "no false off disabled") || enabled.contains('❌');
        !is_off
            && has_word(&self.field("trigger"), "auto automatic")
            && has_word(&self.field("when"), when)
    }

    fn step(&self, team: &Team, id: &str, goal: &str, purpose: &str) -> Result<Step> {
        let facilitator = team.agent(&self.field("facilitator")).or_else(|_| team.lead())?;
        let title = &self.section.heading.title;
        let after_label =
            self.section.body.find("Agenda").map_or("", |at| &self.section.body[at..]);
        let agenda: String =
            markdown::list_items(after_label).iter().map(|item| format!("- {item}\n")).collect();
        let agenda = if agenda.is_empty() { agenda } else { format!("Agenda:\n{agenda}\n") };
        let task =
            format!("Hold the team's {title}. {}\n\n{agenda}Goal: {goal}", purpose.trim_end());
        Ok(Step {
            why: format!("facilitates the {title} in {FILE}"),
            access: Access::ReadOnly,
            on_failure: OnFailure::Continue,
            ..Step::new(StepId::slug(id), Actor::Member(facilitator.id.clone()), task)
        })
    }
}
