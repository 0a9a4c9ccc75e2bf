//! Puts a pack's files together into one prompt.

use std::collections::BTreeSet;

use super::contents::INCLUDES;
use super::go_template::{self, Data, Names};
use super::language::Profile;
use super::manifest::{Agent, Format, Mode, Vars};
use super::{MANIFEST, Pack};
use crate::team::skills::Skill;
use crate::{Env, Error, Result, secrets, text};

const MAX_BYTES: usize = 2 << 20;

/// What a prompt depends on, besides the pack.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub mode: Mode,
    pub vars: &'a Vars,
    pub languages: &'a [Profile],
    /// The project's skills.
    pub skills: &'a [Skill],
    pub env: &'a Env,
}

impl Pack {
    /// Wrapper, system prompt, references, skills, task and output contract, in that order.
    pub fn prompt(&self, agent: &Agent, setting: Setting<'_>) -> Result<String> {
        let data = self.data(setting)?;
        let (label, system) = match &agent.entrypoint {
            Some(file) => (self.label(file), self.file(file)?),
            None => (self.label("prompt"), agent.prompt.clone().unwrap_or_default()),
        };
        // Front matter marks an agent in Claude's style, none of whose files is a template.
        let (front_matter, system) = text::front_matter(&system);
        if system.trim().is_empty() {
            return Err(Error::new(format!("{label} is empty")));
        }
        let render = |source: &str, label: &str| match front_matter {
            None if source.contains("{{") => go_template::render(source, label, &data),
            _ => Ok(source.to_owned()),
        };
        let render_file = |file: &String| render(&self.file(file)?, &self.label(file));

        let mut parts = Vec::from_iter(agent.wrapper.as_ref().map(render_file).transpose()?);
        parts.push(render(system, &label)?);
        let mut named = BTreeSet::new();
        for file in
            agent.references.iter().filter(|file| named.insert(file.trim_start_matches("./")))
        {
            parts.push(format!("# Reference: {file}\n\n{}", self.file(file)?));
        }
        parts.extend(self.skills(setting.skills)?);
        if let Some(file) = &agent.task {
            parts.push(format!("# Standing instructions\n\n{}", render_file(file)?.trim()));
        }
        let output = &self.manifest.output;
        if output.format == Format::Json {
            parts.push("# Output\n\nReply with one JSON object and nothing else.".into());
            let schema =
                output.schema.iter().map(|schema| text::fenced("json", &format!("{schema:#}")));
            parts.extend(schema.map(|schema| format!("It must fit this JSON Schema:\n\n{schema}")));
        }
        let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
        let prompt = parts.collect::<Vec<_>>().join("\n\n");
        if prompt.len() > MAX_BYTES {
            return Err(Error::new(format!("{label} makes a prompt over the limit of 2 MiB"))
                .hint("list fewer references, and let the agent open the rest"));
        }
        Ok(prompt)
    }

    /// The `--var` names that it reads.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut vars = self.names().vars;
        vars.extend(self.manifest.vars.keys().cloned());
        vars
    }

    pub(super) fn names(&self) -> Names {
        let mut names = Names::default();
        let inline = self.manifest.stages.iter().map(|stage| &stage.inline);
        let mut files = BTreeSet::new();
        for agent in inline.chain([&self.manifest.agent]) {
            files.extend([&agent.entrypoint, &agent.wrapper, &agent.task].into_iter().flatten());
            agent.prompt.iter().for_each(|prompt| names.add_from(prompt));
        }
        files.into_iter().flat_map(|file| self.file(file)).for_each(|text| names.add_from(&text));
        names
    }

    fn data(&self, setting: Setting<'_>) -> Result<Data> {
        let Names { vars, env } = self.names();
        if let Some(name) = env.iter().find(|name| secrets::is_secret_name(name)) {
            return Err(Error::new(format!("the pack `{}` puts ${name} in its prompt", self.name))
                .hint("a secret never goes to a model: take it out of the pack"));
        }
        let titles: Vec<&str> = setting.languages.iter().map(|one| one.title.as_str()).collect();
        let dir = self.dir.as_ref().map(|dir| dir.display().to_string());
        let mut data = Data {
            fields: vec![
                ("Mode", setting.mode.as_str().to_owned()),
                ("Language", titles.join(" and ")),
                ("AgentDir", dir.unwrap_or_default()),
            ],
            ..Data::default()
        };
        data.vars.extend(vars.into_iter().map(|name| (name, String::new())));
        data.vars.extend(self.manifest.vars.clone().into_iter().chain(setting.vars.clone()));
        for name in env {
            data.env.insert(name.clone(), setting.env.get(&name).unwrap_or_default().to_owned());
        }
        for path in self.contents.paths() {
            if let Some(name) = path.strip_prefix(INCLUDES) {
                data.includes.insert(name.to_owned(), self.file(path)?.trim().to_owned());
            }
        }
        for language in setting.languages {
            for (topic, notes) in &language.notes {
                let section = data.profile.entry(topic.clone()).or_default();
                *section =
                    format!("{section}\n\n## In {}\n\n{notes}", language.title).trim().into();
            }
        }
        Ok(data)
    }

    /// The pack's own skills and those that it allows by name, whole. The project's others are listed.
    fn skills(&self, of_project: &[Skill]) -> Result<Vec<String>> {
        let wanted = &self.manifest.skills;
        let mut whole = Vars::new();
        for path in self.contents.paths() {
            let name = path.strip_prefix("skills/").and_then(|rest| rest.strip_suffix("/SKILL.md"));
            if let Some(name) = name.filter(|name| wanted.admits(name)) {
                whole.insert(name.to_lowercase(), text::front_matter(&self.file(path)?).1.into());
            }
        }
        let mut listed = String::new();
        for skill in of_project.iter().filter(|skill| wanted.admits(&skill.name)) {
            let name = skill.name.to_lowercase();
            if wanted.allow.is_empty() && !whole.contains_key(&name) {
                listed += &format!("- {}: {}\n", skill.path, skill.description);
            } else {
                whole.insert(name, skill.body.clone());
            }
        }
        let is_missing =
            |name: &&String| wanted.admits(name) && !whole.contains_key(&name.to_lowercase());
        if let Some(name) = wanted.allow.iter().find(is_missing) {
            return Err(Error::new(format!(
                "{}: there is no skill `{name}`",
                self.label(MANIFEST)
            ))
            .hint(format!("add skills/{name}/SKILL.md to the pack, or to .squad")));
        }
        let whole = whole.iter().map(|(name, body)| format!("# Skill: {name}\n\n{}", body.trim()));
        let listed = (!listed.is_empty())
            .then(|| format!("# Skills\n\nRead one of these files when it applies:\n\n{listed}"));
        Ok(whole.chain(listed).collect())
    }
}
