//! Which runtime and model a step gets.

use squad::runtime::{self, Preferences, Tier, Wants};
use squad::team::Team;
use squad::{Result, Workspace};

use crate::support::Project;

/// A team whose lead prefers `model`, on a machine with programs of these names.
fn project(model: &str, installed: &[&str]) -> Project {
    let project = Project::new();
    project.write(
        ".squad/team.md",
        "# Team\n\n## Members\n\n| Name | Role |\n|---|---|\n| Ada | Lead |\n",
    );
    project.write(
        ".squad/agents/ada/charter.md",
        format!("# Ada — Lead\n\n## Model\n\n- **Preferred:** {model}\n"),
    );
    installed.iter().for_each(|name| project.link_program(name, which::which("true").unwrap()));
    project
}

fn flags(runtime: Option<&str>, model: Option<&str>) -> Preferences {
    Preferences {
        runtime: runtime.map(Into::into),
        model: model.map(Into::into),
        ..Preferences::default()
    }
}

/// The lead's choices, each as `runtime model: why`.
fn choices(
    project: &Project,
    preferences: &Preferences,
    tier: Option<Tier>,
) -> Result<Vec<String>> {
    let workspace = Workspace::at(&project.library_env(), &project.root)?;
    let team = Team::load(&workspace.store)?;
    let chosen = runtime::choose(
        &workspace,
        preferences,
        &Wants { member: Some(team.lead()?), tier, models: &[] },
    )?;
    Ok(chosen
        .iter()
        .map(|c| format!("{} {}: {}", c.runtime.id(), c.model.as_deref().unwrap_or("-"), c.why))
        .collect())
}

fn first(project: &Project, runtime: Option<&str>, model: Option<&str>) -> String {
    choices(project, &flags(runtime, model), None).unwrap().remove(0)
}

#[test]
fn a_charters_model_is_respelled_for_the_runtime_or_passed_over_with_a_reason() {
    let project = project("claude-opus-4.6", &["claude", "codex"]);
    let chain = choices(&project, &Preferences::default(), None).unwrap();
    assert_eq!(chain, ["claude claude-opus-4-6: Ada's charter", "claude -: the first agent found"]);
    assert_eq!(
        first(&project, Some("codex"), None),
        "codex -: --runtime; Ada's charter names `claude-opus-4.6`, which it cannot run"
    );
}

#[test]
fn the_flag_beats_an_override_which_beats_the_default_and_the_charter() {
    let project = project("opus", &["copilot"]);
    project.write(
        ".squad/config.json",
        r#"{"defaultModel": "gpt-5.4", "agentModelOverrides": {"Ada": "haiku"}}"#,
    );
    assert_eq!(first(&project, None, Some("anything")), "copilot anything: --model");
    assert_eq!(
        choices(&project, &Preferences::default(), None).unwrap()[..3],
        [
            "copilot claude-haiku-5.5: `agentModelOverrides`",
            "copilot gpt-5.4: `defaultModel`",
            "copilot claude-opus-5.5: Ada's charter"
        ]
    );
}

#[test]
fn a_member_can_have_another_runtime_unless_a_flag_names_one() {
    let project = project("codex/gpt-5.5", &["copilot", "codex"]);
    assert_eq!(first(&project, None, None), "codex gpt-5.5: Ada's charter");
    assert_eq!(first(&project, Some("copilot"), None), "copilot gpt-5.5: Ada's charter");
}

#[test]
fn a_makers_prefix_is_part_of_the_name_where_models_are_named_so() {
    let project = project("auto", &["opencode"]).with_env("OPENROUTER_API_KEY", "k");
    assert_eq!(first(&project, None, Some("openai/gpt-5.5")), "opencode openai/gpt-5.5: --model");
    assert_eq!(
        first(&project, Some("openrouter"), Some("openrouter/openai/o3")),
        "openrouter openai/o3: --model"
    );
}

#[test]
fn tiers_aliases_and_fallbacks_make_one_chain() {
    let project = project("auto", &["claude"]);
    let fast =
        |project: &Project| choices(project, &Preferences::default(), Some(Tier::Fast)).unwrap();
    assert_eq!(fast(&project)[0], "claude haiku: the fast tier");

    let project = project
        .with_env("SQUAD_MODEL_ALIASES", r#"{"fast": "sonnet", "spare": "xai/grok"}"#)
        .with_env("SQUAD_FALLBACK_MODELS", r#"["gemini/flash", "spare"]"#)
        .with_env("XAI_API_KEY", "k");
    assert_eq!(
        fast(&project),
        [
            "claude sonnet: the fast tier",
            "xai grok-4.7: the `fallbackModels` setting",
            "claude -: the first agent found"
        ]
    );
}

#[test]
fn a_repository_cannot_name_a_command_an_endpoint_an_option_or_the_mock() {
    let project = project("auto", &["opencode"]);
    let config = r#"{"agentCmd": "true", "runtime": "mock", "providers": {"x": {"url": "http://localhost:1"}},
        "acpAgents": {"y": "true"}, "defaultModel": "opencode/--auto", "agentModelOverrides": {"ada": "mock"}}"#;
    project.write(".squad/config.json", config);
    let chain = choices(&project, &Preferences::default(), None).unwrap();
    assert!(chain.len() == 1 && chain[0].starts_with("opencode -: "), "{chain:?}");
}

#[test]
fn each_missing_piece_is_named_with_how_to_get_it() {
    let project = project("auto", &[]);
    for (runtime, advice) in [
        (None, "npm install -g @github/copilot"),
        (Some("codex"), "npm install -g @openai/codex"),
        (Some("claud"), "did you mean `claude`?"),
        (Some("openai"), "set OPENAI_API_KEY"),
        (Some("ollama"), "pass --model"),
    ] {
        let error = choices(&project, &flags(runtime, None), None).unwrap_err().with_hints();
        assert!(error.contains(advice), "{error}");
    }
}
