//! Takes single turns through the library, with no engine around them.

use serde_json::Value;
use squad::Workspace;
use squad::process::Cancel;
use squad::runtime::{
    self, Access, Activity, Cli, Expects, Failure, Preferences, Reply, ToolServer, Turn, Usage,
    Wants,
};

use crate::support::Project;

#[derive(Clone)]
pub struct Rig {
    pub project: Project,
    pub preferences: Preferences,
    pub access: Access,
    pub gates: Vec<String>,
    pub conversation: Option<String>,
    /// What the user answers, if one is there.
    pub answer: Option<bool>,
    pub cancel: Cancel,
}

#[derive(Debug)]
pub struct Taken {
    pub result: Result<Reply, Failure>,
    pub activities: Vec<Activity>,
}

impl Rig {
    pub fn new(project: Project, runtime: &str, model: Option<&str>) -> Self {
        Self {
            project,
            preferences: Preferences {
                runtime: Some(runtime.into()),
                model: model.map(Into::into),
                ..Preferences::default()
            },
            access: Access::Edit,
            gates: Vec::new(),
            conversation: None,
            answer: None,
            cancel: Cancel::default(),
        }
    }

    pub fn take(&self, prompt: &str) -> Taken {
        let choices = runtime::choose(&self.workspace(), &self.preferences, &Wants::default());
        let choice = choices.unwrap().remove(0);
        self.observe(|turn, report| {
            choice
                .runtime
                .take_turn(&Turn { prompt, model: choice.model.as_deref(), ..turn }, report)
        })
    }

    /// The turn in which this rig's CLI prints `events`.
    pub fn replay(&self, events: &[Value]) -> Taken {
        let cli = Cli::ALL.iter().find(|cli| Some(cli.id) == self.preferences.runtime.as_deref());
        let output: String = events.iter().map(|event| format!("{event}\n")).collect();
        self.observe(|turn, report| cli.unwrap().replay(&output, &turn, report))
    }

    fn workspace(&self) -> Workspace {
        Workspace::at(&self.project.library_env(), &self.project.root).unwrap()
    }

    fn observe(
        &self,
        take: impl FnOnce(Turn<'_>, &mut dyn FnMut(Activity)) -> Result<Reply, Failure>,
    ) -> Taken {
        let env = self
            .project
            .library_env()
            .iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let ask = |_: &str| self.answer == Some(true);
        let turn = Turn {
            prompt: "",
            workspace: &self.workspace(),
            scratch: &self.project.home.join("scratch"),
            access: self.access,
            expects: Expects::Anything,
            model: None,
            conversation: self.conversation.as_deref(),
            turns_before: 0,
            commands: &self.gates,
            tools: &ToolServer {
                program: env!("CARGO_BIN_EXE_squad").into(),
                args: vec!["mcp".into()],
                env,
            },
            max_iterations: Some(20),
            ask: self.answer.map(|_| &ask as _),
            cancel: &self.cancel.with_timeout(std::time::Duration::from_secs(240)),
        };
        let mut activities = Vec::new();
        let result = take(turn, &mut |activity| {
            activities.extend(Some(activity).filter(|activity| *activity != Activity::Alive));
        });
        Taken { result, activities }
    }
}

impl Taken {
    #[track_caller]
    pub fn reply(&self) -> &Reply {
        self.result.as_ref().unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// The message of a failure that no retry can mend.
    #[track_caller]
    pub fn fatal(&self) -> String {
        match &self.result {
            Err(Failure::Fatal(error)) => error.with_hints(),
            _ => panic!("{self:#?}"),
        }
    }

    pub fn usage(&self) -> Usage {
        let spent = |activity: &Activity| {
            if let Activity::Spent(usage) = activity { Some(*usage) } else { None }
        };
        self.activities.iter().filter_map(spent).sum()
    }

    /// For each refused call, whether it was a write.
    pub fn refusals(&self) -> Vec<bool> {
        let refusal = |activity: &Activity| {
            if let Activity::Refused { write, .. } = activity { Some(*write) } else { None }
        };
        self.activities.iter().filter_map(refusal).collect()
    }
}
