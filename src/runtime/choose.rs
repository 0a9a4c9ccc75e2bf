//! Which runtime and model a step gets, and why.
//!
//! The first of these that the runtime can honour wins: `--model`, the step's models, the member's
//! entry in `agentModelOverrides`, `defaultModel`, the member's charter, the step's tier. Any of
//! them may name another runtime as `runtime/model`, unless `--runtime` was given.

use std::sync::Arc;

use super::command::AgentCommand;
use super::mock::Mock;
use super::models::{Aliases, Serves};
use super::{Backend, Choice, Preferences, Program, Registry, Runtime, Tier};
use crate::config::keys::runtime::{
    AGENT_CMD, DEFAULT_MODEL, FALLBACK_MODELS, MEMBER_MODELS, RUNTIME,
};
use crate::team::Member;
use crate::{Result, Workspace, text};

/// What a step would like.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wants<'a> {
    pub member: Option<&'a Member>,
    pub tier: Option<Tier>,
    /// Best first.
    pub models: &'a [String],
}

/// The first choice, and then those to fall back to. It is never empty.
pub fn choose(
    workspace: &Workspace,
    preferences: &Preferences,
    wants: &Wants<'_>,
) -> Result<Vec<Choice>> {
    let config = &workspace.config;
    // Loading it also has every saved key redacted, whichever runtime is chosen.
    let registry = Registry::load(workspace)?;
    let only = |runtime: Arc<dyn Runtime>, why: &str| {
        Ok(vec![Choice { runtime, model: preferences.model.clone(), why: why.to_owned() }])
    };
    let is_named = preferences.runtime.is_some() || preferences.acp_cmd.is_some();
    let set_command = config.get(&AGENT_CMD)?.filter(|_| !is_named);
    if let Some(line) = preferences.agent_cmd.as_ref().or(set_command.as_ref()) {
        return only(Arc::new(AgentCommand(Program::parse(line, workspace)?)), "your own command");
    }

    let acp = preferences
        .acp_cmd
        .clone()
        .map(|command| Backend::Acp { id: Backend::UNNAMED_ACP.into(), command });
    let home = match (&acp, config.or(preferences.runtime.clone().map(Some), &RUNTIME)?) {
        (Some(acp), _) => Some((acp, "--acp-cmd")),
        (None, Some(id)) if id.eq_ignore_ascii_case(Mock::ID) => {
            let script = preferences.mock_script.as_deref().map(Mock::scripted).transpose()?;
            return only(Arc::new(script.unwrap_or_default()), "a rehearsal that calls no model");
        }
        (None, Some(id)) => {
            Some((registry.get(&id)?, if is_named { "--runtime" } else { "the `runtime` setting" }))
        }
        (None, None) => {
            let serving = preferences
                .model
                .as_deref()
                .and_then(|model| registry.ready().find(|b| b.serves().fits(model)));
            serving.or(registry.ready().next()).map(|backend| (backend, "the first agent found"))
        }
    };
    let aliases = Aliases::load(config)?;
    let chooser = Chooser {
        registry: &registry,
        aliases: &aliases,
        home: home.map(|(backend, _)| backend),
        is_named,
    };

    let (mut picks, mut passed_over) = (Vec::new(), None);
    if let Some(model) = &preferences.model {
        picks.push((chooser.ordered(model, !is_named)?, "--model".to_owned()));
    } else {
        for (name, source) in wishes(workspace, wants)? {
            match chooser.wished(&name)? {
                Some(pick) => picks.push((pick, source)),
                None if picks.is_empty()
                    && passed_over.is_none()
                    && Tier::from_alias(&name).is_none() =>
                {
                    passed_over = Some(format!(
                        "{source} names `{}`, which it cannot run",
                        text::headline(&name, 60)
                    ));
                }
                None => {}
            }
        }
    }
    // A model that the team's files name may have been retired, so the default stands behind it.
    let default = home.map(|(backend, why)| (Pick { backend, model: None }, why.to_owned()));
    let mut default = default.filter(|_| preferences.model.is_none());
    if picks.is_empty() {
        picks.push(default.take().ok_or_else(Registry::none_ready)?);
    }
    if let Some(passed_over) = passed_over {
        picks[0].1 += &format!("; {passed_over}");
    }
    for model in config.get(&FALLBACK_MODELS)? {
        picks.push((chooser.ordered(&model, true)?, "the `fallbackModels` setting".to_owned()));
    }
    picks.extend(default);

    let mut choices: Vec<Choice> = Vec::new();
    for (pick, why) in picks {
        match pick.open(workspace, preferences, why) {
            Ok(new)
                if choices
                    .iter()
                    .any(|old| old.runtime.id() == new.runtime.id() && old.model == new.model) => {}
            Ok(new) => choices.push(new),
            Err(error) if choices.is_empty() => return Err(error),
            // A fallback that is not set up on this machine is no reason to refuse the run.
            Err(_) => {}
        }
    }
    Ok(choices)
}

/// The models that the step and the team's files name, best first, each with its source.
fn wishes(workspace: &Workspace, wants: &Wants<'_>) -> Result<Vec<(String, String)>> {
    let mut wishes: Vec<_> =
        wants.models.iter().map(|model| (model.clone(), "the step".to_owned())).collect();
    let overrides = workspace.config.get(&MEMBER_MODELS)?;
    if let Some(member) = wants.member {
        let is_theirs = |name: &str| {
            [member.id.as_str(), &member.name].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let theirs = overrides.into_iter().filter(|(name, _)| is_theirs(name));
        wishes.extend(theirs.map(|(_, model)| (model, "`agentModelOverrides`".to_owned())));
    }
    wishes.extend(
        workspace.config.get(&DEFAULT_MODEL)?.map(|model| (model, "`defaultModel`".to_owned())),
    );
    if let Some(member) = wants.member {
        let preferred = member.preferred_model(&workspace.store)?;
        wishes.extend(preferred.map(|model| (model, format!("{}'s charter", member.name))));
    }
    wishes.extend(
        wants.tier.map(|tier| (tier.alias().to_owned(), format!("the {} tier", tier.alias()))),
    );
    wishes.retain(|(model, _)| !["", "auto"].contains(&model.trim().to_lowercase().as_str()));
    Ok(wishes)
}

struct Pick<'a> {
    backend: &'a Backend,
    model: Option<String>,
}

impl<'a> Pick<'a> {
    fn new(backend: &'a Backend, model: &str) -> Self {
        Self { backend, model: backend.model_named(model) }
    }

    fn open(self, workspace: &Workspace, preferences: &Preferences, why: String) -> Result<Choice> {
        let runtime = self.backend.open(workspace, preferences)?;
        let model = self.model.or_else(|| Some(self.backend.default_model()?.to_owned()));
        if let (Backend::Api(provider), None) = (self.backend, &model) {
            return Err(provider.no_model());
        }
        Ok(Choice { runtime, model, why })
    }
}

struct Chooser<'a> {
    registry: &'a Registry,
    aliases: &'a Aliases,
    /// The runtime for a model that names none.
    home: Option<&'a Backend>,
    /// Whether a flag named it, so that no file can choose another.
    is_named: bool,
}

impl<'a> Chooser<'a> {
    /// The runtime that `runtime/model` or a bare `runtime` names, and the rest.
    fn split<'n>(&self, name: &'n str) -> Option<(&'a Backend, &'n str)> {
        let (id, model) = name.split_once('/').unwrap_or((name, ""));
        let backend = self.registry.find(id)?;
        // To OpenCode and OpenRouter, `anthropic/…` is a model's own name.
        let is_own_name = self.home.is_some_and(|home| home.serves() == Serves::Qualified)
            && matches!(backend, Backend::Api(_))
            && !model.is_empty()
            && !model.contains('/');
        (!is_own_name).then_some((backend, model))
    }

    /// A model that the user named. It is passed on whether or not we know it.
    fn ordered(&self, name: &str, may_move: bool) -> Result<Pick<'a>> {
        let name = self.aliases.expand(name.trim())?;
        match self.split(name) {
            Some((backend, model)) if may_move || self.is_home(backend) => {
                Ok(Pick::new(backend, model))
            }
            _ => Ok(Pick::new(self.home.ok_or_else(Registry::none_ready)?, name)),
        }
    }

    /// A model that a file names, if a runtime here can run it.
    fn wished(&self, name: &str) -> Result<Option<Pick<'a>>> {
        let mut name = self.aliases.expand(name.trim())?;
        // It becomes an argument of the agent's command line.
        if name.split('/').any(|part| part.starts_with('-'))
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@[]".contains(c))
        {
            return Ok(None);
        }
        if let Some((backend, model)) = self.split(name) {
            if self.is_home(backend) || backend.is_ready() && !self.is_named {
                return Ok(Some(Pick::new(backend, model)));
            }
            name = model;
        }
        Ok(self.home.and_then(|home| match Tier::from_alias(name) {
            Some(tier) => home.tiers().get(tier).map(|model| Pick::new(home, model)),
            None => (!name.is_empty() && home.serves().fits(name)).then(|| Pick::new(home, name)),
        }))
    }

    fn is_home(&self, backend: &Backend) -> bool {
        self.home.is_some_and(|home| home.id() == backend.id())
    }
}
