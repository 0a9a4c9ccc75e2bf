//! Any text as a pipeline file, in our format or a peer's.
#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use squad::Workspace;
use squad::plan::read::Pipeline;
use squad::plan::{MAX_STEPS, Plan};
use squad_fuzz::{accepted, either_line_end, project, write};

static PROJECT: LazyLock<Workspace> = LazyLock::new(|| project("pipeline"));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let plan = either_line_end(text, |text| {
        write(&PROJECT.store.dir().join("pipelines/one.yaml"), text);
        let reading = Pipeline::open(&PROJECT, "one").and_then(|file| file.preview(&PROJECT));
        accepted(reading, text).map(|reading| reading.plan)
    });
    if let Some(plan) = plan {
        assert_can_finish(&plan);
        let journalled: Plan =
            serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
        assert_eq!(journalled, plan, "a resumed run would have another plan");
    }
});

/// Every step gets its turn, when each waits for those that it needs.
fn assert_can_finish(plan: &Plan) {
    assert!((1..=MAX_STEPS).contains(&plan.steps.len()));
    let mut done = HashSet::new();
    for _ in &plan.steps {
        let mut waiting = plan.steps.iter().filter(|step| !done.contains(&step.id));
        let ready = waiting.find(|step| step.needs.iter().all(|need| done.contains(need)));
        done.insert(&ready.expect("a step can never start, or two share an id").id);
    }
}
