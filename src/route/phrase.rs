//! The rules that a task names by their phrases.

use super::evidence::{self, Profile};
use super::rules::{Rule, Rules};
use crate::rank::terms::{Term, terms};
use crate::team::markdown::words;
use crate::{MemberId, text};

const SHORT_TASK_WORDS: usize = 10;

/// How a task names a rule, the plainest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    /// It has a phrase as it is written.
    Quoted,
    /// It has a phrase, or one of the things that it joins, in any form: "tested" for "Testing and QA".
    Inflected,
    /// It has a word of the work type: "UI" for "Web UI".
    Abridged,
}

struct Mention<'a> {
    naming: Naming,
    rule: &'a Rule,
    phrase: &'a str,
}

/// If a rule's phrase is in the task, the owners of the rules that the task names, with reasons.
///
/// An everyday word such as "services" turns up in passing in any long text. It still binds the task
/// to the rules, but those that the task names in short then compete with it.
pub fn owners(rules: &Rules, profiles: &[Profile], task: &str) -> Vec<(MemberId, String)> {
    let (said, task_terms) = (singular(task), terms(task));
    let mut mentions: Vec<_> =
        rules.rules.iter().flat_map(|rule| mentions(rule, &said, &task_terms)).collect();
    // A member's first reason is the one that is shown.
    mentions.sort_by_key(|mention| mention.naming);
    let quoted = &mentions[..mentions.partition_point(|m| m.naming == Naming::Quoted)];
    if quoted.is_empty() {
        return Vec::new();
    }
    let is_everyday = |mention: &Mention| {
        !singular(mention.phrase).trim().contains(' ')
            && evidence::is_shared(profiles, mention.rule.owner(), mention.phrase)
    };
    let is_in_passing =
        said.split_whitespace().count() > SHORT_TASK_WORDS && quoted.iter().all(is_everyday);
    mentions.retain(|mention| is_in_passing || mention.naming != Naming::Abridged);
    let meant = |Mention { rule, phrase, .. }: Mention| {
        (rule.owner().clone(), format!("{} routes \"{}\"", rule.source, text::clip(phrase, 60)))
    };
    mentions.into_iter().map(meant).collect()
}

fn mentions<'a>(rule: &'a Rule, said: &str, task: &[Term]) -> impl Iterator<Item = Mention<'a>> {
    let whole = rule.phrases.iter().filter_map(move |phrase| {
        let parts = phrase.split(['/', '(', ')', ':', '—']).flat_map(|part| part.split(" and "));
        let is_in_task =
            |own: Vec<Term>| !own.is_empty() && task.windows(own.len()).any(|run| run == own);
        let naming = if said.contains(&singular(phrase)) {
            Naming::Quoted
        } else if parts.map(terms).any(is_in_task) {
            Naming::Inflected
        } else {
            return None;
        };
        Some(Mention { naming, rule, phrase })
    });
    let is_abridged = terms(&rule.work_type).iter().any(|term| task.contains(term));
    whole.chain(is_abridged.then_some(Mention {
        naming: Naming::Abridged,
        rule,
        phrase: &rule.work_type,
    }))
}

/// Lower-case words without accents or a final `s`, with a space on each side.
fn singular(text: &str) -> String {
    // Emoji would be spelt out as words.
    let letters = text.replace(|c: char| c >= '\u{2000}' && !c.is_alphanumeric(), " ");
    format!(" {} ", words(&deunicode::deunicode(&letters))).replace("s ", " ")
}
