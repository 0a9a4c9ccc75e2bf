//! Every runtime that has a name here, and whether it can be used.

use std::path::PathBuf;
use std::sync::Arc;

use super::acp::AcpAgent;
use super::agent::Cli;
use super::api::Api;
use super::mock::Mock;
use super::models::{Prices, Serves, Tiers};
use super::policy::Policy;
use super::provider::Provider;
use super::{AgentCommand, Preferences, Program, Runtime, Tier};
use crate::config::keys::runtime::ACP_AGENTS;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone)]
pub enum Backend {
    /// With its path, if it is installed.
    Cli(Cli, Option<PathBuf>),
    Acp {
        id: String,
        command: String,
    },
    Api(Box<Provider>),
}

impl Backend {
    /// The id of the agent that `--acp-cmd` gives.
    pub(super) const UNNAMED_ACP: &str = "acp";

    pub fn id(&self) -> &str {
        match self {
            Self::Cli(cli, _) => cli.id,
            Self::Acp { id, .. } => id,
            Self::Api(provider) => &provider.id,
        }
    }

    pub fn is_ready(&self) -> bool {
        match self {
            Self::Cli(_, path) => path.is_some(),
            Self::Acp { .. } => true,
            Self::Api(provider) => provider.is_ready(),
        }
    }

    pub fn serves(&self) -> Serves {
        match self {
            Self::Cli(cli, _) => cli.serves,
            Self::Acp { .. } => Serves::Own,
            Self::Api(provider) => provider.serves(),
        }
    }

    pub fn tiers(&self) -> Tiers {
        match self {
            Self::Cli(cli, _) => cli.tiers,
            Self::Acp { .. } => Tiers::NONE,
            Self::Api(provider) => provider.tiers(),
        }
    }

    /// Its own spelling of a model, a built-in alias or a tier. `None` is its default.
    pub fn model_named(&self, name: &str) -> Option<String> {
        let model = match Tier::from_alias(name) {
            Some(tier) => self.tiers().get(tier),
            None => Some(name).filter(|name| !name.is_empty()),
        };
        model.map(|model| self.serves().spell(model))
    }

    /// The model that we must name when the user names none.
    pub fn default_model(&self) -> Option<&str> {
        match self {
            Self::Api(provider) => provider.model.as_deref(),
            Self::Cli(..) | Self::Acp { .. } => None,
        }
    }

    /// The models that it says it has. Some do not say.
    pub fn models(&self, workspace: &Workspace) -> Result<Vec<String>> {
        match self {
            Self::Cli(cli, path) => cli.models(&cli.program(path.as_deref())?, workspace),
            Self::Acp { .. } => Ok(Vec::new()),
            Self::Api(provider) => super::api::models(provider),
        }
    }

    pub fn open(
        &self,
        workspace: &Workspace,
        preferences: &Preferences,
    ) -> Result<Arc<dyn Runtime>> {
        let (policy, prices) =
            (Policy::new(&workspace.config, preferences)?, Prices::load(&workspace.config)?);
        Ok(match self {
            Self::Cli(cli, path) => {
                let mut program = cli.program(path.as_deref())?;
                if cli.serves == Serves::Copilot {
                    program.args.clone_from(&preferences.copilot_flags);
                }
                cli.open(program, policy, prices)
            }
            Self::Acp { id, command } => {
                Arc::new(AcpAgent::new(id, Program::parse(command, workspace)?, policy, prices))
            }
            Self::Api(provider) => {
                provider.require_key()?;
                Arc::new(Api { provider: (**provider).clone(), policy, prices })
            }
        })
    }
}

/// In the order of preference when the user names none.
#[derive(Debug)]
pub struct Registry(Vec<Backend>);

impl Registry {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let clis = Cli::ALL.into_iter().map(|cli| Backend::Cli(cli, workspace.env.which(cli.id)));
        let acp = workspace
            .config
            .get(&ACP_AGENTS)?
            .into_iter()
            .map(|(id, command)| Backend::Acp { id, command });
        let apis = Provider::all(&workspace.env, &workspace.config)?
            .into_iter()
            .map(Box::new)
            .map(Backend::Api);
        Ok(Self(clis.chain(acp).chain(apis).collect()))
    }

    pub fn all(&self) -> &[Backend] {
        &self.0
    }

    pub fn ready(&self) -> impl Iterator<Item = &Backend> {
        self.0.iter().filter(|backend| backend.is_ready())
    }

    pub fn find(&self, id: &str) -> Option<&Backend> {
        self.0.iter().find(|backend| backend.id().eq_ignore_ascii_case(id))
    }

    pub fn get(&self, id: &str) -> Result<&Backend> {
        self.find(id).ok_or_else(|| {
            Error::new(format!("there is no runtime `{id}`"))
                .suggest(id, self.0.iter().map(Backend::id).chain([Mock::ID]))
                .hint("`squad runtimes` lists them")
        })
    }

    /// The error for a machine with no agent.
    pub fn none_ready() -> Error {
        let [copilot, claude, ..] = Cli::ALL;
        Error::new("no agent is installed")
            .hint(format!("install one: `{}` or `{}`", copilot.install(), claude.install()))
            .hint("or use a model API: `squad providers set-key anthropic` (`squad runtimes` lists all the choices)")
            .hint("or rehearse with no model: `--runtime mock`")
    }
}

/// Whether a built-in runtime has this id, so that no provider can.
pub(super) fn is_reserved(id: &str) -> bool {
    [Mock::ID, AgentCommand::ID, Backend::UNNAMED_ACP].contains(&id)
        || Cli::ALL.iter().any(|cli| cli.id == id)
}
