//! Go templates, as packs use them.
//!
//! The template crate has no methods, and its functions cannot capture anything. So calls such as
//! `.Default "K" "v"` and `include "f"` are rewritten to functions that take the root, `$`, first.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use gtmpl_ng::{Context, Func, FuncError, Limits, Template, Value};
use jiff::ZonedDateTime;
use regex::{Captures, Regex};

use super::manifest::Vars;
use crate::{Error, Result, text};

const MAX_ACTIONS: usize = 1_000;
// The crate's parser recurses for each of these, with no limit of its own.
const MAX_PARENTHESES: usize = 32;
const MAX_ELSE_IFS: usize = 64;
const MAX_ITERATIONS: usize = 10_000;
const MAX_VALUE_BYTES: usize = 256 << 10;
const MAX_OUTPUT_BYTES: usize = 2 << 20;
/// For a template that is within every count, and spends them all on copying.
const DEADLINE: Duration = Duration::from_secs(5);

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are tested")
}

/// A string, to pass over, or the end of an action.
static CLOSE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{STRING}|\}}\}}")));
/// A string, to pass over, a word with its dots, or a parenthesis.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{STRING}|[$.A-Za-z0-9_]+|\(")));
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
        let actions = actions(template).take(MAX_ACTIONS);
        for named in actions.flat_map(|action| NAME.captures_iter(&template[action])) {
            let names = if &named[1] == "Env" { &mut self.env } else { &mut self.vars };
            names.extend(named.get(2).or(named.get(3)).map(|name| name.as_str().to_owned()));
        }
    }
}

pub fn render(source: &str, label: &str, data: &Data) -> Result<String> {
    let source = rewritten(source).map_err(|error| error.during(label))?;
    let mut template = Template::with_name(label);
    template.limits = Limits::default()
        .with_total_iterations(MAX_ITERATIONS)
        .with_function_output(MAX_VALUE_BYTES)
        .with_output_bytes(MAX_OUTPUT_BYTES)
        .with_deadline(DEADLINE);
    template.add_funcs(&FUNCTIONS);
    let fault = |error: &dyn std::fmt::Display| {
        let message = error.to_string();
        // Some of the crate's messages end with all of the data.
        let message = message.split("map[").next().unwrap_or_default().trim_end_matches(" in ");
        let message = text::headline(message.trim_start_matches("template: "), 300);
        if message.starts_with(label) {
            Error::new(message)
        } else {
            Error::new(message).during(label)
        }
    };
    let braces = r#"prompts are Go templates: write {{"{{"}} for two plain braces"#;
    template.parse(source).map_err(|error| fault(&error).hint(braces))?;
    template.render(&Context::from(data.root())).map_err(|error| fault(&error))
}

/// Where each `{{ … }}` is, but for comments. One that is left open runs to the end.
fn actions(source: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let start = end + source[end..].find("{{")?;
            let inside = &source[start + 2..];
            let trimmed = inside.strip_prefix('-').and_then(|rest| rest.strip_prefix(SPACE));
            if let Some(comment) = trimmed.unwrap_or(inside).strip_prefix("/*") {
                end = source.len() - comment.split_once("*/")?.1.len();
                continue;
            }
            let close = CLOSE.find_iter(inside).find(|token| token.as_str() == "}}");
            end = close.map_or(source.len(), |close| start + 2 + close.end());
            return Some(start..end);
        }
    })
}

/// `source` with its calls as functions, if it is within our limits.
fn rewritten(source: &str) -> Result<String> {
    let (mut text, mut done, mut else_ifs) = (String::new(), 0, 0);
    for (count, action) in (1..).zip(actions(source)) {
        let (mut parentheses, mut follows_else, mut has_code) = (0, false, false);
        let calls = TOKEN.replace_all(&source[action.clone()], |token: &Captures| {
            parentheses += usize::from(&token[0] == "(");
            else_ifs += usize::from(follows_else);
            has_code |= has_character_code(&token[0]);
            follows_else = &token[0] == "else";
            as_function(&token[0])
        });
        let fault = |what: String| {
            Error::new(format!("line {}: {what}", text::line_at(source, action.start)))
        };
        if has_code {
            return Err(fault(r"a character code such as \u00e9 is not supported".into())
                .hint("write the character itself"));
        }
        for (found, limit, what) in [
            (count, MAX_ACTIONS, "actions"),
            (parentheses, MAX_PARENTHESES, "parentheses in one action"),
            (else_ifs, MAX_ELSE_IFS, "`else if`s"),
        ] {
            if found > limit {
                return Err(fault(format!("a template has at most {limit} {what}")));
            }
        }
        text.extend([&source[done..action.start], &calls]);
        done = action.end;
    }
    Ok(text + &source[done..])
}

/// Whether a quoted string gives a character by its number, which can make the crate panic or
/// never return. It reads escapes between backticks too.
fn has_character_code(token: &str) -> bool {
    let is_code = |escape: &str| escape.starts_with(['x', 'u', 'U', '0', '1', '2', '3']);
    token.replace(r"\\", "").split('\\').skip(1).any(is_code)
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
            (r#"{{- /* 5" }} */}}{{.Var "TARGET"}} "a""#, r#"{{.Mode}} "a""#),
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
    fn a_template_past_a_limit_is_refused() {
        let deep = "(".repeat(20_000);
        let doubling = format!(r#"{{{{$a := "x"}}}}{}"#, "{{$a := print $a $a}}".repeat(40));
        for (source, cause) in [
            (format!("{{{{{deep}"), "32 parentheses"),
            (format!("{{{{'\"' {deep} \"}}}}"), "32 parentheses"),
            ("{{1}}".repeat(1_001), "at most 1000 actions"),
            (format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(990)), "64 `else if`s"),
            (doubling, "larger than"),
            ("{{range 200}}{{range 200}}{{end}}{{end}}".into(), "10000"),
            (format!("{{{{range 3000}}}}{}{{{{end}}}}", "x".repeat(1_000)), "2097152"),
        ] {
            let error = rendered(&source).unwrap_err().to_string();
            assert!(error.starts_with("system.md:") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_character_code_is_refused_and_other_escapes_are_not() {
        for source in [r#"{{"\u00e9aéééé"}}"#, r#"{{"\xéé"}}"#, r"{{'\1éé'}}", r"{{`\u`}}"]
        {
            assert!(rendered(source).unwrap_err().to_string().contains("character code"));
        }
        assert_eq!(rendered(r#"{{"C:\\users\né"}}"#).unwrap(), "C:\\users\né");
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
