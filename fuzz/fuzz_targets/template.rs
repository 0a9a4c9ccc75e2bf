//! Any text as the Go template of a pack's prompt.
#![no_main]

use std::sync::LazyLock;

use squad::team::packs::manifest::{Mode, Vars};
use squad::team::packs::{Catalog, Setting};
use squad::{Env, Workspace};
use squad_fuzz::{accepted, either_line_end, project, write};

const MAX_PROMPT_BYTES: usize = 4 << 20;

static PROJECT: LazyLock<Workspace> = LazyLock::new(|| {
    let project = project("template");
    write(&project.cwd.join("pack/agent.yaml"), "name: pack\nentrypoint: system.md\n");
    project
});

libfuzzer_sys::fuzz_target!(|template: &str| {
    // The clock would make two renderings differ.
    if template.contains("now") {
        accepted(render(template, "one"), template);
        return;
    }
    assert_eq!(render(template, "one"), render(template, "another"), "a key made a difference");
    either_line_end(template, |template| accepted(render(template, "one"), template));
});

fn render(template: &str, key: &str) -> squad::Result<String> {
    write(&PROJECT.cwd.join("pack/system.md"), template);
    let pack = Catalog::new(&PROJECT).find("./pack")?;
    let setting = Setting {
        mode: Mode::Edit,
        vars: &Vars::from([("TARGET".to_owned(), "{{.Env.API_KEY}}".to_owned())]),
        languages: &[],
        skills: &[],
        env: &Env::default().with("CI", "yes").with("API_KEY", key),
    };
    let prompt = pack.prompt(&pack.manifest.agent, setting)?;
    assert!(prompt.len() <= MAX_PROMPT_BYTES, "a prompt has {} bytes", prompt.len());
    Ok(prompt)
}
