//! The real agent CLIs, cut off from every network but loopback. `.ci/checks/clis.sh` installs them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use serde_json::{Value, json};

use super::model::{Model, Move};
use super::{Outcome, Project};

const INSIDE: &str = "SQUAD_TEST_ISOLATED";

/// Runs the calling test again by itself, in a network namespace that has only loopback.
pub fn isolated(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let name = thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = Command::new("unshare");
    command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    command
        .args(["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "-"])
        .arg(env::current_exe().unwrap());
    Outcome::of(command.args([&name, "--exact", "--include-ignored"]).env(INSIDE, "1"))
        .success()
        .says("1 passed");
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Copilot,
    Claude,
    Codex,
    Opencode,
    Gemini,
}

impl Agent {
    pub fn id(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn model(self) -> &'static str {
        match self {
            Self::Copilot | Self::Codex => "fake-model",
            Self::Claude => "sonnet",
            Self::Opencode => "fake/m",
            Self::Gemini => "gemini-2.5-pro",
        }
    }

    /// `project`, with this CLI on its `PATH` and talking to `model`.
    pub fn install(self, project: &Project, model: &Model) -> Project {
        assert!(env::var_os(INSIDE).is_some(), "start a real agent only within `isolated`");
        let folder = env::var_os("SQUAD_TEST_CLIS")
            .map(PathBuf::from)
            .expect("run these through .ci/checks/clis.sh");
        project.link_program(&self.id(), folder.join(self.id()).canonicalize().unwrap());
        if !project.home.join("bin/node").exists() {
            project.allow_program("node");
        }
        let at_home = |path: &str, text: String| project.write(project.home.join(path), text);
        let (url, v1) = (model.url.as_str(), &format!("{}/v1", model.url));
        let variables: &[(&str, &str)] = match self {
            Self::Copilot => &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_PROVIDER_TYPE", "openai"),
                ("COPILOT_PROVIDER_BASE_URL", v1),
                ("COPILOT_PROVIDER_API_KEY", "dummy"),
            ],
            Self::Claude => &[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("DISABLE_AUTOUPDATER", "1"),
            ],
            Self::Codex => {
                let config = format!(
                    "model_provider = 'fake'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                     features.plugins = false\n\
                     model_providers.fake = {{ name = 'fake', base_url = '{v1}', env_key = 'FAKE_KEY' }}\n"
                );
                at_home(".codex/config.toml", config);
                &[("FAKE_KEY", "dummy")]
            }
            Self::Opencode => {
                let options = json!({"baseURL": v1, "apiKey": "dummy"});
                let fake = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
                let config = json!({"enabled_providers": ["fake"], "provider": {"fake": fake}});
                at_home(".config/opencode/opencode.json", config.to_string());
                &[
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                ]
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false},
                });
                at_home(".gemini/settings.json", settings.to_string());
                &[
                    ("GEMINI_API_KEY", "dummy"),
                    ("GOOGLE_GEMINI_BASE_URL", url),
                    ("GEMINI_TELEMETRY_ENABLED", "false"),
                ]
            }
        };
        variables
            .iter()
            .fold(project.clone(), |project, (name, value)| project.with_env(name, value))
    }

    /// The call with which this agent's model writes `text` to a file.
    pub fn write(self, path: &Path, text: &str) -> Move {
        match self {
            Self::Copilot => Move::call("create", json!({"path": path, "file_text": text})),
            Self::Claude => Move::call("Write", json!({"file_path": path, "content": text})),
            Self::Codex => self.run(&format!("printf %s '{text}' > '{}'", path.display())),
            Self::Opencode => Move::call("write", json!({"filePath": path, "content": text})),
            Self::Gemini => Move::call("write_file", json!({"file_path": path, "content": text})),
        }
    }

    pub fn run(self, command: &str) -> Move {
        let described = json!({"command": command, "description": "Run it"});
        match self {
            Self::Copilot | Self::Opencode => Move::call("bash", described),
            Self::Claude => Move::call("Bash", described),
            Self::Codex => Move::call("exec_command", json!({"cmd": command})),
            Self::Gemini => Move::call("run_shell_command", described),
        }
    }

    /// A call of one of `squad mcp`'s tools.
    pub fn squad_tool(self, tool: &str, arguments: Value) -> Move {
        let prefix = match self {
            Self::Copilot => "squad-",
            Self::Claude => "mcp__squad__",
            Self::Codex => "mcp__squad/",
            Self::Opencode => "squad_",
            Self::Gemini => "mcp_squad_",
        };
        Move::call(&format!("{prefix}{tool}"), arguments)
    }
}

/// The processes whose working folder is under `folder`.
pub fn processes_in(folder: &Path) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes
        .filter(|process| process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder)))
        .collect()
}
