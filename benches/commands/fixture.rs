//! Generated projects. The same seed always gives the same one.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::json;

use crate::scenes::{Call, TASK};
use crate::support::Project;
use crate::support::model::Model;

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    /// The histories together hold half as much again.
    decision_bytes: usize,
    files: usize,
    logs: usize,
    pub steps: usize,
    pub issues: usize,
}

pub const SIZES: [Size; 3] = [
    Size { name: "Small", decision_bytes: 40_000, files: 500, logs: 20, steps: 4, issues: 50 },
    Size {
        name: "Usual",
        decision_bytes: 1_200_000,
        files: 5_000,
        logs: 200,
        steps: 20,
        issues: 500,
    },
    Size {
        name: "Ten times",
        decision_bytes: 12_000_000,
        files: 50_000,
        logs: 2_000,
        steps: 200,
        issues: 5_000,
    },
];

const MEMBERS: [&str; 4] = ["backend", "frontend", "tester", "reviewer"];
const COMMON: &str = "the a must never always use we when for with and not every before after is are of in to \
    api cache queue invoice webhook retry timeout schema migration token session page form button layout test fixture";

const GATED: &str = "steps:
  - {id: first, member: backend, task: Do it, checkpoint: true}
  - {id: second, member: tester, task: Test it, needs: [first]}";
/// A script for the mock, whose review leaves something to resolve.
const FINDING: &str = r####""*": [{say: "### [CONCERN] Rounding\nlocation: server/money.go:1\nIt rounds.\n\nVERDICT: CONCERNS"}]"####;

pub struct Fixture {
    pub project: Project,
    pub size: Size,
    model: Model,
    pub agent: String,
    decision: String,
}

/// Common words, and a long tail of rare ones, as in real text.
fn sentence(rng: &mut Rng) -> String {
    let common: Vec<&str> = COMMON.split_whitespace().collect();
    let words = (0..rng.usize(6..18)).map(|_| match rng.bool() {
        true => common[rng.usize(..common.len())].to_owned(),
        false => {
            let mut spelling = Rng::with_seed(50_000f64.powf(rng.f64()) as u64);
            (0..spelling.usize(4..10)).map(|_| spelling.lowercase()).collect()
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

pub fn tasks() -> impl Iterator<Item = String> {
    let mut rng = Rng::with_seed(2);
    std::iter::repeat_with(move || sentence(&mut rng))
}

fn entries(rng: &mut Rng, bytes: usize) -> String {
    let mut log = String::new();
    while log.len() < bytes {
        let date = format!("{}-{:02}-{:02}", rng.u32(2024..2027), rng.u32(1..13), rng.u32(1..29));
        let (title, by) = (sentence(rng), MEMBERS[rng.usize(..MEMBERS.len())]);
        write!(
            log,
            "\n### {date}: {title}\n**By:** {by}\n**What:** {}.\n**Why:** {}.\n\n",
            sentence(rng),
            sentence(rng)
        )
        .unwrap();
        (0..rng.usize(..12)).for_each(|_| writeln!(log, "- {}.", sentence(rng)).unwrap());
    }
    log
}

impl Fixture {
    pub fn generate(&size: &Size) -> Self {
        let (project, mut rng) = (Project::new(), Rng::with_seed(1));
        if let Some(program) = std::env::var_os("SQUAD_BIN") {
            std::fs::remove_file(project.home.join("bin/squad")).unwrap();
            project.link_program("squad", std::fs::canonicalize(program).expect("SQUAD_BIN"));
        }
        // Packing in the background would be timed with the commands.
        project.git(["config", "gc.auto", "0"]);
        for file in 0..size.files {
            let (area, extension) = if file % 2 == 0 { ("server", "go") } else { ("web", "tsx") };
            project.write(
                format!("{area}/part{}/file{file}.{extension}", file / 100),
                sentence(&mut rng),
            );
        }
        project.squad(["init"]).success();
        let mut grow =
            |path: &str, bytes| project.write(path, project.read(path) + &entries(&mut rng, bytes));
        grow(".squad/decisions.md", size.decision_bytes);
        MEMBERS.iter().for_each(|member| {
            grow(&format!(".squad/agents/{member}/history.md"), size.decision_bytes / 8)
        });
        for log in 0..size.logs {
            project.write(format!(".squad/log/2026-01-01-{log}.md"), entries(&mut rng, 500));
        }
        // Four chains, side by side.
        let step = |n: usize| json!({"id": format!("s{n}"), "member": MEMBERS[n % 4], "task": "Do it", "needs": Vec::from_iter(n.checked_sub(4).map(|need| format!("s{need}")))});
        project.write(
            ".squad/pipelines/long.yaml",
            json!({"name": "long", "steps": Vec::from_iter((0..size.steps).map(step))}).to_string(),
        );
        project.write(".squad/pipelines/gated.yaml", GATED);
        project.write("finding.yaml", FINDING);
        project.commit();
        let decided = project.json([
            "decide",
            "--by",
            "lead",
            "--title",
            "Money",
            "Store money as integer cents.",
        ]);
        project.write("server/money.go", "package server\n");
        project.commit();
        project.git(["gc", "-q"]);
        Self {
            size,
            model: Model::start([]),
            agent: project.agent("echo x >> $SQUAD_STEP"),
            decision: decided["id"].as_str().unwrap().to_owned(),
            project,
        }
    }

    /// The arguments of `call` in this project.
    pub fn words(&self, call: &Call) -> Vec<String> {
        let words = shell_words::split(&format!("{} {}", call.command, call.arguments)).unwrap();
        let filled = words.iter().map(|word| match word.as_str() {
            "{task}" => TASK,
            "{id}" => &self.decision,
            "{agent}" => &self.agent,
            "{model}" => &self.model.url,
            word => word,
        });
        filled.map(str::to_owned).collect()
    }

    /// Undoes what a command wrote.
    pub fn reset(&self) {
        self.project.git(["reset", "-q", "--hard"]);
        self.project.git(["clean", "-fdxq"]);
    }
}
