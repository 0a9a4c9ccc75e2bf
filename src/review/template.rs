//! Review templates, in Squadron's format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Workspace, files, text};

const BUILT_IN: [(&str, &str); 3] = [
    ("code", include_str!("../../presets/reviews/code.yaml")),
    ("design", include_str!("../../presets/reviews/design.yaml")),
    ("tasks", include_str!("../../presets/reviews/tasks.yaml")),
];
const FOLDER: &str = "reviews/templates";
const MAX_REQUEST_BYTES: usize = 1 << 20;
/// Squadron's one builder, which does what `changes: true` does.
const CODE_BUILDER: &str = "squadron.review.builders.code.code_review_prompt";

#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct Template {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// Its file, or `built-in`.
    #[serde(skip_deserializing)]
    pub source: String,
    /// Whether it reviews a diff, and not documents.
    #[serde(default)]
    pub changes: bool,
    #[serde(default)]
    pub(super) inputs: Inputs,
    #[serde(skip_serializing)]
    pub(super) system_prompt: String,
    #[serde(skip_serializing)]
    prompt_template: Option<String>,
    #[serde(skip_serializing)]
    prompt_builder: Option<String>,
    pub(super) model: Option<String>,
    #[serde(default)]
    pub(super) diff_exclude_patterns: Vec<String>,
    #[serde(flatten, skip_serializing)]
    other: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Inputs {
    required: Vec<Input>,
    optional: Vec<Input>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Input {
    name: String,
    #[serde(default)]
    description: String,
    default: Option<String>,
}

impl Template {
    /// By path, or else by name: the project's, the user's, then ours.
    pub fn find(workspace: &Workspace, typed: &str) -> Result<Self> {
        if is_yaml(Path::new(typed)) {
            return Self::read(&workspace.cwd.join(typed));
        }
        let name = typed.to_lowercase();
        let own = own_files(workspace)?;
        // `slice` is Squadron's name for a design review.
        let names: &[&str] =
            if name == "design" || name == "slice" { &["design", "slice"] } else { &[&name] };
        if let Some(path) = own.get(&name).or_else(|| names.iter().find_map(|name| own.get(*name)))
        {
            return Self::read(path);
        }
        let ours = BUILT_IN.iter().find(|(ours, _)| names.contains(ours)).ok_or_else(|| {
            Error::new(format!("there is no review template `{typed}`"))
                .suggest(
                    typed,
                    own.keys().map(String::as_str).chain(BUILT_IN.map(|(name, _)| name)),
                )
                .hint("`squad review templates` lists them")
                .hint(format!("add one as {}/{name}.yaml", workspace.project_store().label(FOLDER)))
        })?;
        Self::parse(ours.1, "built-in")
    }

    /// Each name that [`Self::find`] takes.
    pub fn names(workspace: &Workspace) -> Result<Vec<String>> {
        let mut names: Vec<String> = own_files(workspace)?.into_keys().collect();
        names.extend(BUILT_IN.map(|(name, _)| name.to_owned()));
        names.sort();
        names.dedup();
        Ok(names)
    }

    fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read(path)?, &path.display().to_string())
    }

    fn parse(yaml: &str, source: &str) -> Result<Self> {
        let mut template = Self { source: source.to_owned(), ..text::yaml(yaml, source)? };
        match template.prompt_builder.as_deref() {
            Some(CODE_BUILDER) => template.changes = true,
            Some(builder) => {
                return Err(Error::new(format!(
                    "{source}: the builder `{builder}` is Python code, which cannot run here"
                ))
                .hint("write a `prompt_template`, and add `changes: true` to review a diff"));
            }
            None if !template.changes && template.prompt_template.is_none() => {
                return Err(Error::new(format!(
                    "{source}: a template needs `prompt_template` or `changes: true`"
                )));
            }
            None => {}
        }
        let blanks = template.declared().map(|input| (input.name.clone(), String::new())).collect();
        template.request(&blanks).map_err(|error| error.during(source))?;
        Ok(template)
    }

    fn declared(&self) -> impl Iterator<Item = &Input> {
        self.inputs.required.iter().chain(&self.inputs.optional)
    }

    /// The keys that have no effect here, as one sentence.
    pub fn unsupported(&self) -> Option<String> {
        let keys: Vec<&str> = self.other.keys().map(String::as_str).collect();
        (!keys.is_empty())
            .then(|| format!("{}: not supported, and left out: {}", self.source, keys.join(", ")))
    }

    /// A value for every input: the one given, or else its default.
    pub(super) fn values(
        &self,
        given: &BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>> {
        if let Some(name) =
            given.keys().find(|name| self.declared().all(|input| input.name != **name))
        {
            return Err(Error::new(format!(
                "the template `{}` takes no {}",
                self.name,
                flag(name)
            ))
            .suggest(name, self.declared().map(|input| input.name.as_str())));
        }
        if let Some(Input { name, description, .. }) =
            self.inputs.required.iter().find(|input| !given.contains_key(&input.name))
        {
            let error = Error::new(format!("the template `{}` needs {}", self.name, flag(name)));
            return Err(match description.as_str() {
                "" => error,
                about => error.hint(format!("{name}: {about}")),
            });
        }
        let value = |input: &Input| given.get(&input.name).or(input.default.as_ref()).cloned();
        Ok(self
            .declared()
            .map(|input| (input.name.clone(), value(input).unwrap_or_default()))
            .collect())
    }

    /// `prompt_template` with each `{name}` filled in. `{{` and `}}` are plain braces.
    pub(super) fn request(&self, values: &BTreeMap<String, String>) -> Result<String> {
        let (mut filled, mut rest) =
            (String::new(), self.prompt_template.as_deref().unwrap_or_default());
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            filled.push_str(&rest[..at]);
            if let Some(after) = after.strip_prefix(brace) {
                filled.push_str(brace);
                rest = after;
                continue;
            }
            let named = after.split_once('}').filter(|_| brace == "{");
            let Some((value, after)) =
                named.and_then(|(name, after)| Some((values.get(name)?, after)))
            else {
                let near = text::headline(&rest[at..], 30);
                return Err(Error::new(format!("`prompt_template` names no input at `{near}`"))
                    .hint("declare it under `inputs`, or write {{ and }} for plain braces"));
            };
            filled.push_str(value);
            if filled.len() > MAX_REQUEST_BYTES {
                return Err(Error::new("`prompt_template` comes to more than 1 MiB"));
            }
            rest = after;
        }
        Ok(filled + rest)
    }
}

/// How the command line gives an input.
fn flag(input: &str) -> String {
    match input {
        "input" => "DOCUMENT".into(),
        "against" => "--against FILE".into(),
        name => format!("--input {name}=VALUE"),
    }
}

fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

/// The user's and the project's templates, by the lower-case stems of their files.
fn own_files(workspace: &Workspace) -> Result<BTreeMap<String, PathBuf>> {
    let store = workspace.project_store();
    let of_user = workspace.env.config_dir().ok().and_then(|dir| dir.join(FOLDER).read_dir().ok());
    let of_user = of_user.into_iter().flatten().flatten().map(|entry| Ok(entry.path()));
    let of_project = store.list(FOLDER)?.into_iter().map(|item| store.path(&item.path));
    let paths: Vec<PathBuf> = of_user.chain(of_project).collect::<Result<_>>()?;
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(paths.into_iter().filter(|path| is_yaml(path)).map(|path| (stem(&path), path)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(rest: &str) -> Result<Template> {
        Template::parse(&format!("name: api\nsystem_prompt: Review.\n{rest}"), "api.yaml")
    }

    #[test]
    fn built_in_templates_use_only_supported_keys() {
        for (name, yaml) in BUILT_IN {
            let template = Template::parse(yaml, name).unwrap();
            assert_eq!((template.name.as_str(), template.unsupported()), (name, None));
        }
    }

    #[test]
    fn values_stay_text_and_defaults_apply() {
        let template = template(
            "inputs: {required: [{name: topic}], optional: [{name: depth, default: 2}]}\n\
             prompt_template: '{{{topic}}} to depth {depth}'",
        )
        .unwrap();
        let values = template.values(&[("topic".into(), "{depth}".into())].into()).unwrap();
        assert_eq!(template.request(&values).unwrap(), "{{depth}} to depth 2");
        let missing = template.values(&BTreeMap::new()).unwrap_err();
        assert_eq!(missing.to_string(), "the template `api` needs --input topic=VALUE");
    }

    #[test]
    fn squadrons_builder_is_a_diff_review_and_its_permissions_are_named() {
        let yaml = format!("prompt_builder: {CODE_BUILDER}\npermission_mode: bypassPermissions");
        let template = template(&yaml).unwrap();
        assert!(template.changes);
        assert!(template.unsupported().unwrap().ends_with("left out: permission_mode"));
    }

    #[test]
    fn a_template_that_cannot_work_is_refused_when_read() {
        for (rest, cause) in [
            ("prompt_builder: my.builder", "`my.builder` is Python code"),
            ("prompt_template: Look at {inptu}", "names no input at `{inptu}`"),
            ("prompt_template: a } b", "names no input at `} b`"),
            ("", "needs `prompt_template` or `changes: true`"),
        ] {
            let error = template(rest).unwrap_err().to_string();
            assert!(error.starts_with("api.yaml: ") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_value_cannot_multiply_without_limit() {
        let rest = format!(
            "inputs: {{required: [{{name: a}}]}}\nprompt_template: x{}",
            "{a}".repeat(2_000)
        );
        let values = [("a".into(), "y".repeat(1_000))].into();
        let error = template(&rest).unwrap().request(&values).unwrap_err();
        assert!(error.to_string().contains("1 MiB"), "{error}");
    }
}
