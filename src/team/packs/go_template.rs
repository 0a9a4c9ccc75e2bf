//! Go templates, as packs use them.
//!
//! The template crate has no methods, and its functions cannot capture anything. So calls such as
//! `.Default "K" "v"` and `include "f"` are rewritten to functions that take the root, `$`, first.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use gtmpl_ng::{Context, Func, FuncError, Limits, Template, Value};
use jiff::ZonedDateTime;
use regex::{Captures, Regex};

use super::manifest::Vars;
use crate::{Error, Result, text};

const MAX_OUTPUT_BYTES: usize = 4 << 20;
const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|`[^`]*`"#;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are tested")
}

static ACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"\{{\{{(?:{STRING}|[^"`])*?\}}\}}"#)));
/// A string, to pass over, or a word with its dots.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{STRING}|[$.A-Za-z0-9_]+")));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.(Vars?|Default|Env)(?:\.([A-Za-z0-9_]+)|[ \t]+"([^"]+)")"#));

/// What a template can see.
#[derive(Debug, Default)]
pub struct Data {
    /// `.Mode` and the like.
    pub fields: Vec<(&'static str, String)>,
    pub vars: Vars,
    pub env: Vars,
    pub includes: Vars,
    /// What `.Profile TOPIC` gives.
    pub profile: Vars,
}

/// The variables and the environment variables that a template names.
#[derive(Debug, Default)]
pub struct Names {
    pub vars: BTreeSet<String>,
    pub env: BTreeSet<String>,
}

impl Names {
    pub fn add_from(&mut self, template: &str) {
        for named in ACTION.find_iter(template).flat_map(|one| NAME.captures_iter(one.as_str())) {
            let names = if &named[1] == "Env" { &mut self.env } else { &mut self.vars };
            names.extend(named.get(2).or(named.get(3)).map(|name| name.as_str().to_owned()));
        }
    }
}

pub fn render(source: &str, label: &str, data: &Data) -> Result<String> {
    let source = ACTION.replace_all(source, |action: &Captures| {
        TOKEN.replace_all(&action[0], |token: &Captures| as_function(&token[0])).into_owned()
    });
    let mut template = Template::with_name(label);
    template.limits = Limits::default().with_output_bytes(MAX_OUTPUT_BYTES);
    template.add_funcs(&FUNCTIONS);
    // Some of the crate's messages end with all of the data.
    let fault = |error: &dyn std::fmt::Display| {
        let message = error.to_string();
        let message = message.split("map[").next().unwrap_or_default().trim_end_matches(" in ");
        Error::new(text::headline(message.trim_start_matches("template: "), 300))
            .hint(r#"prompts are Go templates: write {{"{{"}} for two plain braces"#)
    };
    template.parse(source).map_err(|error| fault(&error))?;
    template.render(&Context::from(data.root())).map_err(|error| fault(&error))
}

fn as_function(token: &str) -> String {
    match token.strip_prefix('$').filter(|rest| rest.starts_with('.')).unwrap_or(token) {
        ".Var" | ".Default" => r#"packLookup $ "Vars""#,
        ".Env" => r#"packLookup $ "Env""#,
        ".Profile" => r#"packRequire $ "profile topic""#,
        "include" => r#"packRequire $ "include""#,
        _ => token,
    }
    .to_owned()
}

impl Data {
    fn root(&self) -> Value {
        let texts = |vars: &Vars| {
            Value::Map(vars.iter().map(|(name, text)| (name.clone(), text.into())).collect())
        };
        let mut root: HashMap<String, Value> =
            self.fields.iter().map(|(name, text)| ((*name).to_owned(), text.into())).collect();
        root.insert("Vars".into(), texts(&self.vars));
        root.insert("Env".into(), texts(&self.env));
        root.insert("include".into(), texts(&self.includes));
        root.insert("profile topic".into(), texts(&self.profile));
        // An object, unlike a map, makes a mistyped field an error.
        Value::Object(root)
    }
}

const FUNCTIONS: [(&str, Func); 4] = [
    ("packLookup", |args| {
        let set = entry(args)?.filter(|value| !value.to_string().is_empty());
        Ok(set.or(args.get(3)).cloned().unwrap_or_else(|| "".into()))
    }),
    ("packRequire", |args| {
        let missing = || FuncError::Generic(format!("there is no {} `{}`", args[1], args[2]));
        entry(args)?.cloned().ok_or_else(missing)
    }),
    ("today", |_| Ok(ZonedDateTime::now().date().to_string().into())),
    ("now", |args| {
        Ok(args.first().map_or_else(|| now(RFC_3339), |go| now(&go.to_string())).into())
    }),
];

/// `root[table][name]`, from those three arguments.
fn entry(args: &[Value]) -> Result<Option<&Value>, FuncError> {
    let [Value::Object(root), Value::String(table), Value::String(name), ..] = args else {
        return Err(FuncError::Generic("this needs a name in quotes".into()));
    };
    Ok(root.get(table).and_then(|table| match table {
        Value::Map(table) => table.get(name),
        _ => None,
    }))
}

const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";

/// The time, in a layout that is written as Go's reference time.
fn now(layout: &str) -> String {
    const PARTS: &str = "%=%% 2006=%Y Z07:00=%:z -0700=%z January=%B Jan=%b Monday=%A Mon=%a MST=%Z \
        01=%m 02=%d 15=%H 03=%I 04=%M 05=%S 06=%y PM=%p 1=%-m 2=%-d 3=%-I";
    let parts = PARTS.split(' ').filter_map(|part| part.split_once('='));
    let format = parts.fold(layout.to_owned(), |format, (go, ours)| format.replace(go, ours));
    jiff::fmt::strtime::format(&format, &ZonedDateTime::now()).unwrap_or_else(|_| layout.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rendered(source: &str) -> Result<String> {
        let one = |name: &str, text: &str| Vars::from([(name.to_owned(), text.to_owned())]);
        let data = Data {
            fields: vec![("Mode", "edit".into())],
            vars: one("TARGET", "{{.Mode}}"),
            env: one("CI", "yes"),
            includes: one("a/b.md", "{{ raw }}"),
            profile: Vars::new(),
        };
        render(source, "system.md", &data)
    }

    #[test]
    fn the_forms_of_real_packs_render() {
        for (source, expected) in [
            (r#"{{if eq .Mode "edit"}}fix{{else}}look{{end}}"#, "fix"),
            ("a {{- if ne .Mode \"edit\" -}} b {{- end -}}\n c", "ac"),
            (r#"{{.Default "GOAL" "75"}} {{$.Default "TARGET" "75"}}"#, "75 {{.Mode}}"),
            (r#"{{if (.Var "GOAL")}}set{{end}}{{.Vars.TARGET}}"#, "{{.Mode}}"),
            (r#"{{with .Mode}}{{include "a/b.md"}}{{end}}"#, "{{ raw }}"),
            (r#"{{"{{" }} include .Var }} {{"}} .Env"}}"#, "{{ include .Var }} }} .Env"),
            (r#"{{.Env "CI"}} {{.Env.CI}} {{.Env "HOME" "none"}}"#, "yes yes none"),
            ("{{/* it's a comment */}}x", "x"),
        ] {
            assert_eq!(rendered(source).as_deref(), Ok(expected), "{source}");
        }
        assert!(rendered("{{now}}").unwrap().parse::<jiff::Timestamp>().is_ok());
        assert!(rendered(r#"{{now "2006-01-02"}}"#).unwrap().parse::<jiff::civil::Date>().is_ok());
    }

    #[test]
    fn a_fault_names_its_file_line_and_cause_and_no_data() {
        for (source, cause) in [
            ("\n{{.Mdoe}}", "Mdoe"),
            ("\n{{include \"../x\"}}", "there is no include `../x`"),
            ("\n{{ item }}", "item"),
        ] {
            let error = rendered(source).unwrap_err().to_string();
            assert!(error.starts_with("system.md:2:") && error.contains(cause), "{error}");
            assert!(!error.contains("yes"), "{error}");
        }
    }

    #[test]
    fn only_names_inside_actions_are_found() {
        let mut names = Names::default();
        names.add_from(r#".Env "NO" {{.Env "A"}} {{.Env.B}} {{.Default "C" "1"}} {{.Vars.D}}"#);
        assert_eq!(Vec::from_iter(names.env), ["A", "B"]);
        assert_eq!(Vec::from_iter(names.vars), ["C", "D"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_template_panics(source in r#"(\{\{|\}\}|include|\.Var|\.Env|now|if|end|[ "`$|()é1-]){0,14}"#) {
            rendered(&source).ok();
        }
    }
}
