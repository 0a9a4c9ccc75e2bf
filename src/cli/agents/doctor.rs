use serde::Serialize;

use crate::cli::{Context, Exit, ui};
use crate::config::keys as settings;
use crate::git::Git;
use crate::process::Sandbox;
use crate::runtime::provider::keys;
use crate::runtime::{self, Backend, Preferences, Registry, Wants};
use crate::team::Team;
use crate::{Env, Error, Result, Workspace, files, github, text};

/// Check Git, the team, agents, keys and GitHub, and say how to fix each fault
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squad doctor")]
pub struct Args {
    /// Make no request to GitHub or to a provider
    #[arg(long)]
    offline: bool,
}

/// The workflows with which Squad assigns the issues that `squad watch` would.
const TRIAGE_WORKFLOWS: [&str; 3] =
    ["squad-triage.yml", "squad-heartbeat.yml", "squad-issue-assign.yml"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Only some commands are affected.
    Warning,
    Error,
}

#[derive(Serialize)]
struct Finding {
    check: String,
    status: Status,
    detail: String,
    fixes: Vec<String>,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    /// Records what `outcome` says, as `on_error` if it is an error.
    fn add(&mut self, check: &str, on_error: Status, outcome: Result<String>) {
        let (status, detail, fixes) = match outcome {
            Ok(detail) => (Status::Ok, detail, Vec::new()),
            Err(error) if error.hints().is_empty() => (
                on_error,
                error.to_string(),
                vec!["mend that, and run `squad doctor` again".to_owned()],
            ),
            Err(error) => (on_error, error.to_string(), error.hints().to_vec()),
        };
        self.0.push(Finding { check: check.to_owned(), status, detail, fixes });
    }
}

pub fn run(args: Args, cx: &Context) -> Result<Exit> {
    let mut findings = Findings::default();
    findings.add("git", Status::Error, git(&cx.env));
    findings.add("path", Status::Warning, path(&cx.env));
    match cx.workspace() {
        Ok(workspace) => project(workspace, args.offline, &mut findings),
        Err(error) => findings.add("project", Status::Error, Err(error)),
    }
    let is_healthy = findings.0.iter().all(|finding| finding.status != Status::Error);
    cx.answer(&serde_json::json!({"ok": is_healthy, "checks": findings.0}), || render(&findings))?;
    Ok(if is_healthy { Exit::Done } else { Exit::Failed })
}

fn render(findings: &Findings) -> String {
    ui::table(findings.0.iter().flat_map(|finding| {
        let status = match finding.status {
            Status::Ok => ui::good("ok"),
            Status::Warning => ui::caution("warning"),
            Status::Error => ui::bad("error"),
        };
        let mut margin = [status, finding.check.clone()];
        let fixes = finding.fixes.iter().map(|fix| format!("{} {fix}", ui::code("fix:")));
        finding.detail.lines().map(str::to_owned).chain(fixes).map(move |line| {
            let [status, check] = std::mem::take(&mut margin);
            [status, check, line]
        })
    }))
}

fn project(workspace: &Workspace, offline: bool, findings: &mut Findings) {
    findings.add("repository", Status::Error, repository(workspace));
    let team = Team::load(&workspace.store).map(|team| text::count(team.agents().count(), "agent"));
    findings.add("team", Status::Error, team);
    let valid = settings::all().try_for_each(|setting| workspace.config.lookup(setting).map(drop));
    findings.add("settings", Status::Error, valid.map(|()| "valid".into()));
    for setting in workspace.config.ignored() {
        let error = Error::new(format!("the project sets `{}`, which is ignored", setting.name))
            .hint(format!("only you can set it: `squad config set --user {} VALUE`", setting.name));
        findings.add("settings", Status::Warning, Err(error));
    }
    agents(workspace, offline, findings);
    findings.add("keys", Status::Error, key_file(&workspace.env));
    match github::Client::connect(workspace, None) {
        Ok(client) if offline => {
            findings.add("github", Status::Ok, Ok(format!("{}, not asked", client.repo())))
        }
        Ok(client) => findings.add(
            "github",
            Status::Error,
            client.repository().map(|_| client.repo().to_string()),
        ),
        Err(error) => {
            findings.add("github", Status::Warning, Err(error.during("`squad watch` cannot start")))
        }
    }
    findings.add("workflows", Status::Warning, workflows(workspace));
}

fn git(env: &Env) -> Result<String> {
    Git::new(env, ["--version"])
        .run()
        .map_err(|error| error.hint("install Git from https://git-scm.com"))
}

fn repository(workspace: &Workspace) -> Result<String> {
    let repo = workspace.repo()?;
    if repo.find("HEAD")?.is_none() {
        return Err(Error::new("there is no commit yet")
            .hint("`git add -A && git commit`; a run starts from a commit"));
    }
    Ok(repo.root().display().to_string())
}

/// npm's `@bradygaster/squad-cli` and others install a `squad` too.
fn path(env: &Env) -> Result<String> {
    let ours = env.squad_program().ok().and_then(|path| files::real_path(&path).ok());
    let found = env.which_all("squad");
    match found.iter().position(|path| files::real_path(path).ok() != ours) {
        Some(at) => {
            let order = if at == 0 { "comes first on PATH" } else { "is later on PATH" };
            Err(Error::new(format!("another `squad` {order}: {}", found[at].display()))
                .hint("remove it (Squad's is `npm uninstall -g @bradygaster/squad-cli`), or put this one first"))
        }
        None if found.is_empty() => {
            Err(Error::new("this `squad` is not on PATH").hint("add its folder to PATH"))
        }
        None => Ok(found[0].display().to_string()),
    }
}

fn agents(workspace: &Workspace, offline: bool, findings: &mut Findings) {
    let choice = runtime::choose(workspace, &Preferences::default(), &Wants::default())
        .map(|mut all| all.remove(0));
    let default = choice.as_ref().ok().map(|choice| choice.runtime.id().to_owned());
    findings.add(
        "agent",
        Status::Error,
        choice.map(|choice| format!("{} ({})", choice.runtime.id(), choice.why)),
    );
    let Ok(registry) = Registry::load(workspace) else { return };
    for backend in registry.all() {
        let outcome = match backend {
            Backend::Cli(cli, Some(path)) => cli
                .version(path, workspace)
                .map_err(|error| error.hint(format!("reinstall it: `{}`", cli.install()))),
            Backend::Acp { .. } => {
                backend.open(workspace, &Preferences::default()).map(|_| "found".into())
            }
            Backend::Api(provider) if provider.is_added || provider.is_ready() => match offline {
                true => provider.require_key().map(|()| format!("{}, not asked", provider.url)),
                false => backend
                    .models(workspace)
                    .map(|models| format!("offers {}", text::count(models.len(), "model"))),
            },
            Backend::Cli(_, None) | Backend::Api(_) => continue,
        };
        let is_default = default.as_deref() == Some(backend.id());
        findings.add(
            backend.id(),
            if is_default { Status::Error } else { Status::Warning },
            outcome,
        );
    }
    if !Sandbox::is_available()
        && registry.ready().any(|backend| matches!(backend, Backend::Api(_)))
    {
        let error = Error::new(
            "there is no sandbox here, so a direct-API agent needs approval for most commands",
        )
        .hint("list the commands that you trust in the `allowCommands` setting");
        findings.add("sandbox", Status::Warning, Err(error));
    }
}

fn key_file(env: &Env) -> Result<String> {
    let path = keys::file(env)?;
    match path.metadata() {
        #[cfg(unix)]
        Ok(file) if std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0 => {
            let path = path.display().to_string();
            Err(Error::new(format!("others can read {path}"))
                .hint(format!("chmod 600 {}", shell_words::quote(&path))))
        }
        Ok(_) => Ok(path.display().to_string()),
        Err(_) => Ok("none saved".into()),
    }
}

fn workflows(workspace: &Workspace) -> Result<String> {
    let root = workspace.repo.as_ref().map_or(workspace.cwd.as_path(), |repo| repo.root());
    let found: Vec<_> = TRIAGE_WORKFLOWS
        .into_iter()
        .filter(|name| root.join(".github/workflows").join(name).is_file())
        .collect();
    if found.is_empty() {
        return Ok("none competes with `squad watch`".into());
    }
    Err(Error::new(format!("Squad's own workflows also triage issues: {}", found.join(", ")))
        .hint("before you use `squad watch`, delete them from .github/workflows or run `gh workflow disable` on each"))
}
