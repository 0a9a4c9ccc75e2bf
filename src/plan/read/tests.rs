//! The readers, from text to plan.

use proptest::prelude::*;

use super::*;
use crate::plan::{Access, Actor, Checkpoint, Exhausted, Gate};
use crate::store::Store;
use crate::{Env, StepId};

const MEMBERS: [(&str, &str); 3] = [("Ada", "Lead"), ("Otto", "Backend Dev"), ("Wren", "Tester")];

fn read(yaml: &str, params: &[(&str, &str)]) -> Result<Reading> {
    let (_folder, _, team) = Team::sample(&MEMBERS, &[]);
    let params = params.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Pipeline::recognise(Source::inline("p.yaml".into(), yaml))?.read(
        Ok(&team),
        "Add search",
        &params,
    )
}

fn failure(yaml: &str) -> String {
    read(yaml, &[]).unwrap_err().with_hints()
}

/// Each step as `id(actor)<-needs`.
fn shape(plan: &Plan) -> Vec<String> {
    let needs = |step: &Step| step.needs.iter().map(StepId::as_str).collect::<Vec<_>>().join("+");
    plan.steps.iter().map(|step| format!("{}({})<-{}", step.id, step.actor, needs(step))).collect()
}

#[test]
fn roles_parameters_and_every_kind_of_gate_are_read() {
    let yaml = "params: {area: required, suite: unit}
steps:
  - {id: api, member: backend, task: 'Do {{ goal }} in {{ area }}'}
  - id: test
    member: Wren
    needs: api
    task: Test it
    checkpoint: true
    gates:
      - make {{ suite }}
      - {file: 'docs/{{ area }}.md', contains: Usage}
      - judge: It is clear
      - veto: It is slow
";
    let plan = read(yaml, &[("area", "a*")]).unwrap().plan;
    assert_eq!(shape(&plan), ["api(otto)<-", "test(wren)<-api"]);
    assert_eq!(
        (plan.steps[0].task.as_str(), &plan.steps[0].gates[..]),
        ("Do Add search in a*", &[Gate::Project][..])
    );
    let file =
        Gate::File { glob: "docs/a[*].md".into(), min_bytes: 0, contains: vec!["Usage".into()] };
    let expected = [
        Gate::Command("make unit".into()),
        file,
        Gate::Prose("It is clear".into()),
        Gate::Veto("It is slow".into()),
    ];
    assert_eq!(plan.steps[1].gates, expected);
    assert_eq!(plan.steps[1].checkpoint, Checkpoint::Always);
    assert!(failure(yaml).contains("needs the parameter `area`"));
}

#[test]
fn every_mistake_is_placed_by_line_and_column() {
    for (step, expected) in [
        (
            "{id: b, member: oto, task: x}",
            "p.yaml:3:21: the team has no member `oto`\nhint: did you mean `otto`?",
        ),
        ("{id: b, member: ada, task: '{{ gaol }}'}", "p.yaml:3:32: `gaol` is not a parameter"),
        (
            "{id: b, member: ada, task: x, needs: [b]}",
            "p.yaml:3:10: step `b`: its needs form a cycle",
        ),
        ("{id: a, member: ada, task: x}", "p.yaml:3:10: step `a`: another step has the same id"),
        ("{id: b, member: ada}", "p.yaml:3:10: step `b` has no `task`"),
        ("{id: b, gates: [{fille: x}]}", "p.yaml:3:21: unknown field `fille`"),
        ("{id: b, gates: '{{ gaol }}'}", "p.yaml:3:20: `gaol` is not a parameter"),
        (
            "{id: b, gates: [{file: ../x}]}",
            "p.yaml:3:10: step `b`: the gate `file ../x` leads outside",
        ),
        ("id: b\n    member: ada\n    task: {{ goal }}", "put quotes around"),
        ("{id: b, member: ada, task: x, strict: true}", "is no review"),
        ("{id: b, member: ada, task: x, gate: [y]}", "3:35"),
    ] {
        let error = failure(&format!("steps:\n  - {{id: a, member: ada, task: x}}\n  - {step}\n"));
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn one_gate_needs_no_list_and_a_plan_needs_a_step_that_can_start() {
    let plan = read("steps: [{id: a, gates: make test}]", &[]).unwrap().plan;
    assert_eq!(plan.steps[0].gates, [Gate::Command("make test".into())]);
    let error = failure("steps: [{id: a, member: ada, task: x, after_failure: true}]");
    assert!(error.contains("no step comes first"), "{error}");
}

#[test]
fn ai_squad_steps_follow_each_other_and_parallel_agents_are_joined() {
    let pipeline = "pipeline:
  steps:
    - {id: study, agents: [otto, guest], file: steps/study.md}
    - {id: check, agent: nobody, type: checkpoint, on_reject: study, max_review_cycles: 2}
";
    let study = "## Expected Outputs\n- out/<slug>/<topic>/a.md\n\n## Quality Gate\n\
        - [ ] Arquivo a.md existe e tem mais de 50 bytes\n- [ ] b.md exists and has 3 items\n\n## Veto conditions\n- No data\n";
    let files = [
        ("../p/pipeline/pipeline.yaml", pipeline),
        ("../p/pipeline/steps/study.md", study),
        ("../p/agents/guest/AGENTS.md", "Be brief"),
    ];
    let (folder, ..) = Team::sample(&MEMBERS, &files);
    let workspace = Workspace::at(&Env::default(), folder.path()).unwrap();
    let Reading { plan, notes } =
        Pipeline::open(&workspace, "p").unwrap().plan(&workspace, "Oil", &BTreeMap::new()).unwrap();

    let expected = [
        "study-otto(otto)<-",
        "study-guest(guest)<-",
        "study(otto)<-study-otto+study-guest",
        "check(nobody)<-study",
    ];
    assert_eq!(shape(&plan), expected);
    assert_eq!(
        plan.steps[1].actor,
        Actor::Guest { name: "guest".into(), prompt: "Be brief".into() }
    );
    let file =
        |glob: &str, min_bytes| Gate::File { glob: glob.into(), min_bytes, contains: Vec::new() };
    let gates = [
        file("out/oil/*/a.md", 51),
        file("**/b.md", 0),
        Gate::Prose("b.md exists and has 3 items".into()),
        Gate::Veto("No data".into()),
    ];
    assert_eq!(plan.steps[2].gates, gates);
    let review = plan.steps[3].review().unwrap();
    assert_eq!((&review.on_reject, review.max_cycles), (&plan.steps[2].needs, 2));
    assert_eq!(notes.len(), 1);
}

#[test]
fn pipelines_of_the_same_name_can_both_be_named() {
    let (_folder, store) =
        Store::sample(&[("pipelines/a.yaml", ""), ("pipelines/a/pipeline.yaml", "")]);
    assert_eq!(Vec::from_iter(names(&store).unwrap().into_keys()), ["a", "a/pipeline.yaml"]);
}

#[test]
fn a_step_file_cannot_come_from_outside_the_project() {
    let (folder, _) =
        Store::sample(&[("../p.yaml", "steps: [{id: a, agent: x, file: ../secret.md}]")]);
    let workspace = Workspace::at(&Env::default(), folder.path()).unwrap();
    assert!(
        load(&workspace, "p.yaml", "x", &BTreeMap::new())
            .unwrap_err()
            .to_string()
            .contains("leads outside")
    );
}

#[test]
fn squadrons_loops_and_fan_outs_become_reviews_and_parallel_steps() {
    let yaml = "params: {review-model: small}
steps:
  - fan_out: {models: [a, b], inner: {dispatch: {prompt: 'Try {_fan_out_branch_index} {x}'}}}
  - compact:
  - loop:
      max: 2
      until: review.pass
      on_exhaust: checkpoint
      steps:
        - dispatch: {prompt: Merge}
        - review: {template: code, model: '{review-model}'}
";
    let plan = read(yaml, &[]).unwrap().plan;
    let expected = [
        "dispatch-1(otto)<-",
        "dispatch-2(otto)<-",
        "dispatch-3(otto)<-dispatch-1+dispatch-2",
        "review-4(ada)<-dispatch-3",
    ];
    assert_eq!(shape(&plan), expected);
    assert_eq!((plan.steps[1].task.as_str(), plan.steps[1].models[0].as_str()), ("Try 1 {x}", "b"));
    let review = plan.steps[3].review().unwrap();
    assert_eq!(
        (review.on_reject[0].as_str(), review.strict, review.exhausted),
        ("dispatch-3", true, Exhausted::Checkpoint)
    );
    assert_eq!(plan.steps[3].models, ["small"]);
    assert!(
        failure("steps:\n  - design: {phase: 4}")
            .starts_with("p.yaml:2:5: the `design` step needs Context Forge")
    );
}

#[test]
fn ceremonies_are_added_once_and_only_where_they_are_on() {
    let ceremony = |title, when, enabled| {
        format!(
            "## {title}\n\n| Field | Value |\n|-|-|\n| **Trigger** | auto |\n| **When** | {when} |\n| **Enabled** | {enabled} |\n\n**Agenda:**\n1. Agree\n\n"
        )
    };
    let two = "steps: [{id: a, member: otto, task: x}, {id: b, member: wren, task: y, needs: a}]";
    for (yaml, enabled, expected) in [
        (
            two,
            "✅ yes",
            &[
                "design-review(ada)<-",
                "a(otto)<-design-review",
                "b(wren)<-a",
                "retrospective(ada)<-",
            ][..],
        ),
        ("steps: [{id: a, member: otto, task: x}]", "❌ no", &["a(otto)<-"]),
    ] {
        let file = ceremony("Design Review", "before", "yes")
            + &ceremony("Retrospective", "after", enabled);
        let (_folder, store, team) = Team::sample(&MEMBERS, &[("ceremonies.md", &file)]);
        let mut plan = read(yaml, &[]).unwrap().plan;
        (0..2).for_each(|_| ceremonies(&store, &team, &mut plan).unwrap());
        assert_eq!(shape(&plan), expected);
        plan.validate().unwrap();
        assert!(
            plan.steps
                .iter()
                .all(|step| step.access == Access::Edit || step.task.contains("- Agree"))
        );
    }
}

#[test]
fn a_prompt_puts_steps_after_those_that_they_need() {
    let yaml = "steps: [{id: b, member: ada, task: Look, needs: a, on_reject: a}, {id: a, member: otto, task: Do, gates: [make]}]";
    let prompt = as_prompt(&read(yaml, &[]).unwrap().plan);
    for part in ["## 1. a", "- `make` succeeds.", "## 2. b", "On FAIL, go back to `a`"] {
        assert!(prompt.contains(part), "{prompt}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]
    #[test]
    fn a_damaged_pipeline_is_valid_or_an_error_that_names_it(at in 0..600usize, cut in 0..40usize, junk in "[\\[{:\n -]{0,3}") {
        let yaml = crate::team::preset::BUILT_IN[0].pipeline;
        match read(&format!("{}{junk}{}", &yaml[..at], &yaml[at + cut..]), &[]) {
            Ok(reading) => prop_assert!(reading.plan.validate().is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("p.yaml"), "{}", error),
        }
    }
}
