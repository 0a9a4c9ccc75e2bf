//! What a person has said about who does a task. It overrides the evidence.

use globset::GlobBuilder;

use super::Candidate;
use super::evidence::Profile;
use super::phrase;
use super::rules::{Rule, Rules};
use crate::MemberId;
use crate::rank::terms::{is_word_edge, whole_matches};
use crate::team::{Member, Team};

/// An issue can hold a whole log. What is said to the team is near its start.
const READ_BYTES: usize = 16 << 10;

/// How sure each kind of order makes us. A name or a label leaves no doubt; a path or a phrase can
/// come up in passing.
const BY_NAME: f64 = 1.0;
const BY_PATH: f64 = 0.8;
const BY_PHRASE: f64 = super::SURE;
/// Where orders of one kind point to several members.
const CONTESTED: f64 = 0.5;

/// The members that the strongest kind of order points to, each with the reason.
pub struct Order {
    confidence: f64,
    meant: Vec<(MemberId, String)>,
}

pub fn find(
    team: &Team,
    rules: &Rules,
    profiles: &[Profile],
    task: &str,
    labels: &[String],
) -> Option<Order> {
    let task = &task[..task.floor_char_boundary(READ_BYTES)];
    let order =
        |confidence, meant: Vec<_>| (!meant.is_empty()).then_some(Order { confidence, meant });
    order(BY_NAME, by_member_label(team, labels))
        .or_else(|| order(BY_NAME, by_name(team, task)))
        .or_else(|| order(BY_NAME, by_rule_label(rules, labels)))
        .or_else(|| order(BY_PATH, by_path(rules, task)))
        .or_else(|| order(BY_PHRASE, phrase::owners(rules, profiles, task)))
}

impl Order {
    /// Puts first whichever of the members meant has the best evidence. `candidates` is best first.
    pub fn apply(&self, candidates: &mut [Candidate]) {
        let reason = |candidate: &Candidate| {
            self.meant.iter().find(|(member, _)| *member == candidate.member)
        };
        let Some(chosen) = candidates.iter().position(|candidate| reason(candidate).is_some())
        else {
            return;
        };
        candidates[..=chosen].rotate_right(1);
        let mut meant = 0;
        for candidate in candidates.iter_mut() {
            if let Some((_, reason)) = reason(candidate) {
                candidate.reasons.insert(0, reason.clone());
                meant += 1;
            }
        }
        let [first, others @ ..] = candidates else { return };
        let least = if meant > 1 { CONTESTED } else { self.confidence };
        if first.confidence < least {
            let shrink = (1.0 - least) / (1.0 - first.confidence);
            others.iter_mut().for_each(|other| other.confidence *= shrink);
            first.confidence = least;
        }
    }
}

fn by_member_label(team: &Team, labels: &[String]) -> Vec<(MemberId, String)> {
    let labelled = |label: &String| {
        let (_, name) =
            label.split_once(':').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("squad"))?;
        let member = team.agents().find(|member| member.label().eq_ignore_ascii_case(label));
        let member = member.or_else(|| team.named(name)).filter(|member| member.takes_work())?;
        Some((member.id.clone(), format!("has the label {}", member.label())))
    };
    labels.iter().filter_map(labelled).collect()
}

fn by_rule_label(rules: &Rules, labels: &[String]) -> Vec<(MemberId, String)> {
    let labelled = |rule: &Rule| {
        let label = rule
            .labels
            .iter()
            .find(|own| labels.iter().any(|label| label.eq_ignore_ascii_case(own)))?;
        Some((rule.owner().clone(), format!("{} routes the label {label}", rule.source)))
    };
    rules.rules.iter().filter_map(labelled).collect()
}

fn by_name(team: &Team, task: &str) -> Vec<(MemberId, String)> {
    let lower = task.to_lowercase();
    let named = team.agents().filter(|member| is_addressed(member, task, &lower));
    named.map(|member| (member.id.clone(), "is named in the task".to_owned())).collect()
}

/// Whether the task is given to `member`, and does not merely speak of them.
fn is_addressed(member: &Member, task: &str, lower: &str) -> bool {
    let name = member.name.to_lowercase();
    // Members are also called Link, Data and Switch, so the weaker cues need the capital.
    let is_capitalised = task.contains(&member.name);
    let addressed = |name: &str| {
        whole_matches(lower, name).any(|(before, after)| {
            let opens = before.trim().is_empty() || ["hey", "hi"].contains(&before.trim());
            let follows = |cues: &[&str]| {
                cues.iter().any(|cue| before.trim_end().strip_suffix(cue).is_some_and(is_word_edge))
            };
            let leads = |cues: &[&str]| cues.iter().any(|cue| after.starts_with(cue));
            let ends = after.trim_start_matches(['.', '!', ' ']).is_empty();
            let handed = [
                "assign to",
                "assigned to",
                "assign this to",
                "assign it to",
                "route to",
                "route this to",
            ];
            !leads(&["'s", "’s", "/", "-", "_"])
                && (before
                    .strip_suffix('@')
                    .or(before.strip_suffix("squad:"))
                    .is_some_and(is_word_edge)
                    || (opens && leads(&[",", ":", " please", " — ", " - "]))
                    || follows(&handed)
                    || follows(&["assignee:", "give this to", "hand this to"])
                    || (follows(&["ask", "tell"]) && leads(&[" to "]))
                    || (is_capitalised
                        && opens
                        && leads(&[" should ", " to ", " can you", " could you"]))
                    || (is_capitalised && follows(&["have", "let"]))
                    || (is_capitalised && follows(&["get", "want", "need"]) && leads(&[" to "]))
                    || (is_capitalised && ends && follows(&["is for", "one for", "job for"])))
        })
    };
    addressed(&name) || addressed(member.id.as_str())
}

/// For each path in the task, the owner of the longest pattern that covers it.
fn by_path(rules: &Rules, task: &str) -> Vec<(MemberId, String)> {
    let task = task.replace('\\', "/").to_lowercase();
    let pieces = task.split(|c: char| c.is_whitespace() || "`'\"()[]<>,;:#?!".contains(c));
    // Only quotes show where a path with a space in it begins and ends.
    let quoted = task.split(['`', '"']).skip(1).step_by(2).filter(|piece| piece.contains(' '));
    let paths: Vec<&str> = pieces
        .chain(quoted)
        .map(|piece| piece.trim_end_matches('.'))
        .filter(|piece| piece.contains(['/', '.']))
        .collect();
    if paths.is_empty() {
        return Vec::new();
    }
    let mut owners: Vec<Option<(&Rule, &str)>> = vec![None; paths.len()];
    for rule in &rules.rules {
        for pattern in &rule.paths {
            let covers = matcher(pattern);
            for (_, owner) in paths.iter().zip(&mut owners).filter(|(path, _)| covers(path)) {
                if owner.is_none_or(|(_, longest)| longest.len() < pattern.len()) {
                    *owner = Some((rule, pattern));
                }
            }
        }
    }
    let reason = |(rule, pattern): (&Rule, &str)| {
        (rule.owner().clone(), format!("owns {pattern} ({})", rule.source))
    };
    owners.into_iter().flatten().map(reason).collect()
}

/// A pattern may begin at any folder of a path, which can be absolute or part of a link.
fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
    let pattern = pattern.replace('\\', "/").to_lowercase();
    let pattern = pattern.trim_start_matches("./").trim_end_matches("/**").trim_matches('/');
    let glob = pattern.contains(['*', '{']).then(|| {
        GlobBuilder::new(&format!("**/{pattern}/**")).literal_separator(true).build().ok()
    });
    let glob = glob.flatten().map(|glob| glob.compile_matcher());
    let literal = format!("/{pattern}/");
    move |path| match &glob {
        Some(glob) => glob.is_match(format!("{path}/.")),
        None => format!("/{path}/").contains(&literal),
    }
}
