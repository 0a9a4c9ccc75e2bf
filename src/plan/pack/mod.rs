//! Makes a plan of a pack.
//!
//! A pack with a prompt is one step. Stages, `depends_on` and a coordinator's children name other
//! packs, whose steps join the same plan, so there is no second scheduler.

mod commands;
mod stages;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Access, Actor, Gate, MAX_STEPS, Plan, Step};
use crate::memory::recall;
use crate::team::Recruit;
use crate::team::packs::language::{self, Profile};
use crate::team::packs::manifest::{Agent, Mode, Vars};
use crate::team::packs::trust::Powers;
use crate::team::packs::{Catalog, Pack, Setting};
use crate::team::skills::{self, Skill};
use crate::{Error, Result, StepId, Workspace, text};

/// The variable that chooses profiles, as in `LANGUAGE=rust,python`.
const LANGUAGE: &str = "LANGUAGE";
const MAX_DEPTH: usize = 8;
const MAX_PROMPT_BYTES: usize = 64 << 20;
const FEWER_STEPS: &str = "use fewer stages, or a larger `max_per_partition`";
const DECISION_TOKENS: usize = 2_000;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub mode: Mode,
    pub vars: Vars,
    /// What to attend to. It can be empty.
    pub focus: String,
}

impl Request {
    /// What a pack's agent is asked, which also names its commit.
    fn task(&self, pack: &Pack) -> String {
        match self.focus.as_str() {
            "" => format!("Do the {} job", pack.name),
            focus => format!("Do the {} job: {focus}", pack.name),
        }
    }
}

/// A plan, and what the user must know or agree to before it runs.
#[derive(Debug)]
pub struct Planned {
    pub plan: Plan,
    pub warnings: Vec<String>,
    pub untrusted: Vec<Powers>,
    /// Programs that it needs and that are not installed.
    pub missing: Vec<Error>,
}

/// What `squad pack check` found.
#[derive(Debug, Default)]
pub struct Checked {
    pub steps: usize,
    pub warnings: BTreeSet<String>,
    pub untrusted: Vec<Powers>,
}

pub fn build(workspace: &Workspace, pack: &Pack, request: &Request) -> Result<Planned> {
    let mut builder = Builder::new(workspace, request)?;
    builder.add_pack(pack, &Scope::top(request), &[])?;
    let Builder { steps, mut warnings, untrusted, missing, variables, .. } = builder;
    for name in request.vars.keys().filter(|name| !variables.contains(*name)) {
        let near = text::closest(name, variables.iter().map(String::as_str));
        let near = near.map(|near| format!(": did you mean {near}?")).unwrap_or_default();
        warnings.insert(format!("`{}` reads no variable {name}{near}", pack.name));
    }
    let plan = Plan::new(&pack.name, request.task(pack), steps);
    plan.validate().map_err(|flaw| flaw.error.during(format_args!("pack `{}`", pack.name)))?;
    let (warnings, missing) = (warnings.into_iter().collect(), missing.into_values().collect());
    Ok(Planned { plan, warnings, untrusted, missing })
}

/// Plans a pack in both modes and all of its languages, whatever this project uses.
pub fn check(workspace: &Workspace, pack: &Pack) -> Result<Checked> {
    let mut checked = Checked::default();
    for mode in [Mode::Edit, Mode::Readonly] {
        let request = Request { mode, ..Request::default() };
        let mut builder = Builder { every_language: true, ..Builder::new(workspace, &request)? };
        builder.add_pack(pack, &Scope::top(&request), &[])?;
        checked.steps = checked.steps.max(builder.steps.len());
        checked.warnings.extend(builder.warnings);
        if mode == Mode::Edit {
            checked.untrusted = builder.untrusted;
            Plan::new(&pack.name, "", builder.steps).validate()?;
        }
    }
    Ok(checked)
}

/// The pack as a member to be, whose charter is its prompt. It has to be a single agent.
pub fn recruit(workspace: &Workspace, pack: &Pack, request: &Request) -> Result<Recruit> {
    let manifest = &pack.manifest;
    if !manifest.agent.has_prompt() || !manifest.children().is_empty() {
        return Err(Error::new(format!("`{}` is several agents, and a member is one", pack.name))
            .hint("let the packs of its stages join one by one"));
    }
    let mut builder = Builder::new(workspace, request)?;
    let scope = builder.enter(pack, &Scope::top(request))?;
    // A brief is bounded and lists the project's skills itself. References would crowd out memory.
    let mut agent = manifest.agent.clone();
    agent.references.clear();
    builder.skills.retain(|skill| manifest.skills.allow.contains(&skill.name));
    let prompt = pack.prompt(&agent, builder.setting(&scope, &scope.vars(request)))?;
    let charter = format!("## What I Own\n\n{}\n\n{prompt}", manifest.description.trim());
    let role = pack.name.replace(['-', '_'], " ");
    Ok(Recruit {
        charter,
        keywords: vec![role.clone()],
        ..Recruit::new(&pack.name, format!("{role} specialist"))
    })
}

/// What a pack takes from the stages around it.
#[derive(Clone)]
struct Scope {
    /// The start of its steps' ids.
    id: String,
    mode: Mode,
    vars: Vars,
    /// Empty until a pack needs them.
    languages: Vec<Profile>,
    /// The packs that led here.
    callers: Vec<String>,
    /// Its share of a partitioned stage.
    files: Vec<String>,
}

impl Scope {
    fn top(request: &Request) -> Self {
        let (vars, languages, callers, files) = Default::default();
        Self { id: String::new(), mode: request.mode, vars, languages, callers, files }
    }

    fn within(&self, name: &str) -> Self {
        Self { id: format!("{} {name}", self.id), ..self.clone() }
    }

    /// The user's values go before a stage's.
    fn vars(&self, request: &Request) -> Vars {
        self.vars.clone().into_iter().chain(request.vars.clone()).collect()
    }
}

struct Builder<'a> {
    workspace: &'a Workspace,
    request: &'a Request,
    skills: Vec<Skill>,
    files: std::cell::OnceCell<Vec<String>>,
    every_language: bool,
    steps: Vec<Step>,
    /// How often each stem of an id has been asked for.
    stems: HashMap<String, usize>,
    /// Of all the steps together.
    prompt_bytes: usize,
    /// The team's decisions, by what they bear on. Choosing them reads the whole memory.
    decisions: HashMap<String, String>,
    /// The last steps of each pack that another `depends_on`, which runs only once.
    dependencies: BTreeMap<String, Vec<StepId>>,
    packs_added: usize,
    variables: BTreeSet<String>,
    warnings: BTreeSet<String>,
    untrusted: Vec<Powers>,
    missing: BTreeMap<String, Error>,
}

impl<'a> Builder<'a> {
    fn new(workspace: &'a Workspace, request: &'a Request) -> Result<Self> {
        Ok(Self {
            workspace,
            request,
            skills: skills::list(&workspace.store)?,
            files: std::cell::OnceCell::new(),
            every_language: false,
            steps: Vec::new(),
            stems: HashMap::new(),
            prompt_bytes: 0,
            decisions: HashMap::new(),
            dependencies: BTreeMap::new(),
            packs_added: 0,
            variables: BTreeSet::new(),
            warnings: BTreeSet::new(),
            untrusted: Vec::new(),
            missing: BTreeMap::new(),
        })
    }

    /// Adds a pack's steps after `needs`, and returns the last of them.
    fn add_pack(&mut self, pack: &Pack, outer: &Scope, needs: &[StepId]) -> Result<Vec<StepId>> {
        let scope = self.enter(pack, outer)?;
        let manifest = &pack.manifest;
        let mut needs = needs.to_vec();
        for name in &manifest.depends_on {
            if !self.dependencies.contains_key(name) {
                let ends = self.add_pack(&self.find(pack, name)?, &scope.within(name), &needs)?;
                self.dependencies.insert(name.clone(), ends);
            }
            needs.extend(self.dependencies[name].iter().cloned());
        }
        let first = self.steps.len();
        let children = manifest.children();
        let ends = if !manifest.stages.is_empty() {
            self.add_stages(pack, &manifest.stages, &scope, &needs)?
        } else if !children.is_empty() {
            let name = &pack.name;
            self.warnings.insert(format!(
                "`{name}` is a coordinator: its children run in order, in place of its prompt"
            ));
            self.add_stages(pack, &children, &scope, &needs)?
        } else {
            vec![self.add_agent(pack, &manifest.agent, &scope, &needs)?]
        };
        self.cap(first, manifest.budget.max_cost, manifest.max_iterations);
        self.add_probes(pack, &manifest.pre_gates, &scope, first)?;
        self.add_gates(pack, None, &scope, first, ends)
    }

    /// Notes what a pack asks of the user, and returns the scope that its steps have.
    fn enter(&mut self, pack: &Pack, outer: &Scope) -> Result<Scope> {
        let mut scope = outer.clone();
        scope.callers.push(pack.name.clone());
        self.packs_added += 1;
        if outer.callers.contains(&pack.name) || scope.callers.len() > MAX_DEPTH {
            let chain = scope.callers.join(" -> ");
            return Err(Error::new(format!(
                "packs call each other in a circle, or over {MAX_DEPTH} deep: {chain}"
            )));
        }
        if self.packs_added > MAX_STEPS {
            return Err(too_many_steps());
        }
        if !pack.is_trusted(&self.workspace.env) && !self.untrusted.contains(&pack.powers()) {
            self.untrusted.push(pack.powers());
        }
        self.warnings.extend(pack.unsupported());
        self.variables.extend(pack.variables());
        self.require_programs(pack);
        if !pack.manifest.languages.is_empty() {
            self.variables.insert(LANGUAGE.to_owned());
            scope.languages = self.languages(pack, outer)?;
        }
        Ok(scope)
    }

    fn languages(&self, pack: &Pack, outer: &Scope) -> Result<Vec<Profile>> {
        let supported = pack.manifest.languages.iter().map(|name| Profile::named(name));
        let supported: Vec<Profile> = supported.collect::<Result<_>>()?;
        let named = pack.language.clone().or_else(|| outer.vars(self.request).remove(LANGUAGE));
        let mut chosen = match &named {
            _ if self.every_language => return Ok(supported),
            Some(names) => names.split(',').map(Profile::named).collect::<Result<_>>()?,
            None if !outer.languages.is_empty() => outer.languages.clone(),
            None => Profile::detect(&supported, self.project_files()),
        };
        chosen.retain(|profile| supported.iter().any(|known| known.name == profile.name));
        if chosen.is_empty() {
            let (name, known) = (&pack.name, pack.manifest.languages.join(", "));
            let found = named
                .map_or("this project shows no sign of any".into(), |named| format!("not {named}"));
            return Err(Error::new(format!("`{name}` works with {known}: {found}"))
                .hint(format!("name the language, as in `--agent {}-{name}`", supported[0].name)));
        }
        Ok(chosen)
    }

    fn add_agent(
        &mut self,
        pack: &Pack,
        agent: &Agent,
        scope: &Scope,
        needs: &[StepId],
    ) -> Result<StepId> {
        let manifest = &pack.manifest;
        let mut prompt = pack.prompt(agent, self.setting(scope, &scope.vars(self.request)))?;
        let about = format!("{} {}", self.request.focus, manifest.description);
        let decisions = match self.decisions.entry(about) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let chosen = recall::rules_for(&self.workspace.store, new.key(), DECISION_TOKENS)?;
                new.insert(chosen)
            }
        };
        if !decisions.is_empty() {
            prompt = format!("{prompt}\n\n# The team's decisions\n\n{decisions}");
        }
        self.prompt_bytes += prompt.len();
        if self.prompt_bytes > MAX_PROMPT_BYTES {
            return Err(Error::new("the pack's prompts come to more than 64 MiB").hint(FEWER_STEPS));
        }
        let mut task = self.request.task(pack);
        if !scope.files.is_empty() {
            task += &format!("\n\nWork only on these files:\n- {}", scope.files.join("\n- "));
        }
        let limits = [
            (manifest.comments_only, "Only comments have changed."),
            (manifest.ascii_only, "All new text is ASCII."),
        ];
        let edits = scope.mode == Mode::Edit;
        let models =
            [agent.models(), manifest.agent.models()].into_iter().find(|list| !list.is_empty());
        let id = self.new_id(if scope.id.is_empty() { &pack.name } else { &scope.id });
        self.push(Step {
            why: format!("from the pack `{}`", pack.name),
            needs: needs.to_vec(),
            acceptance: limits
                .iter()
                .filter(|(set, _)| *set && edits)
                .map(|(_, rule)| (*rule).into())
                .collect(),
            access: if edits { Access::Edit } else { Access::ReadOnly },
            gates: Vec::from_iter(edits.then_some(Gate::Project)),
            models: models.unwrap_or_default(),
            ..Step::new(id, Actor::Guest { name: pack.name.clone(), prompt }, task)
        })
    }

    fn push(&mut self, mut step: Step) -> Result<StepId> {
        if self.steps.len() >= MAX_STEPS {
            return Err(too_many_steps());
        }
        step.needs.sort();
        step.needs.dedup();
        let id = step.id.clone();
        self.steps.push(step);
        Ok(id)
    }

    fn new_id(&mut self, name: &str) -> StepId {
        let stem = text::slug(name, 58);
        let uses = self.stems.entry(stem.clone()).or_default();
        loop {
            *uses += 1;
            let id =
                StepId::slug(&if *uses == 1 { stem.clone() } else { format!("{stem} {uses}") });
            if self.steps.iter().all(|step| step.id != id) {
                return id;
            }
        }
    }

    fn setting<'s>(&'s self, scope: &'s Scope, vars: &'s Vars) -> Setting<'s> {
        let (skills, env) = (&self.skills, &self.workspace.env);
        Setting { mode: scope.mode, vars, languages: &scope.languages, skills, env }
    }

    fn find(&self, parent: &Pack, name: &str) -> Result<Pack> {
        let found = Catalog::new(self.workspace).find_for(parent, name);
        found.map_err(|error| error.during(format_args!("`{}` needs `{name}`", parent.name)))
    }

    fn project_files(&self) -> &[String] {
        self.files.get_or_init(|| language::project_files(self.workspace.store.project()))
    }
}

fn too_many_steps() -> Error {
    Error::new(format!("the pack comes to more than {MAX_STEPS} steps")).hint(FEWER_STEPS)
}
