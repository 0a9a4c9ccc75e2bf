//! What the team's files suggest about a task: a log-linear mix of a few signals.
//!
//! Three signals come from a unigram language model of each member: one from their routing rules,
//! one from their charter and one from their past work. A word counts for a member as far as it is
//! likelier from them than from the team as a whole, so words that everybody uses cancel out.

use rayon::prelude::*;
use serde::Serialize;

use super::Candidate;
use super::craft::{self, Craft};
use super::field::Field;
use super::rules::Rules;
use crate::memory::{Entry, Memory};
use crate::rank::Query;
use crate::rank::terms::whole_matches;
use crate::store::Store;
use crate::team::markdown::words;
use crate::team::{Member, Team};
use crate::{MemberId, Result, text};

/// A task's first words say what kind of work it is: the one at this position counts half.
const TASK_HALF_WEIGHT: f64 = 5.0;
/// How far the use of a word is believed, against the chance that it says nothing.
const TRUST: f64 = 0.8;
/// Keeps a member with next to no text from owning each word of it.
const SIZE_SMOOTHING: f64 = 0.4;
/// A task twice as long is not twice as certain.
const LENGTH_DAMPING: f64 = 0.4;

const LOGS: &str = "orchestration-log";
const NEWEST_LOGS: usize = 200;
const WORDS_IN_A_REASON: usize = 4;

/// The evidence for one member, before it is weighted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Signals {
    /// Log-likelihood ratios of the task's words.
    pub rules: f64,
    pub charter: f64,
    pub work: f64,
    /// How much of the task is in the vocabulary of the member's role.
    pub role: f64,
}

/// Fitted by maximum likelihood to the choices of real teams' coordinators. A third of the tasks
/// were counted again with the past work taken away, to stand for new teams.
const WEIGHTS: Signals = Signals { rules: 1.15, charter: 0.22, work: 1.35, role: 3.15 };

impl Signals {
    fn score(&self) -> f64 {
        self.rules * WEIGHTS.rules
            + self.charter * WEIGHTS.charter
            + self.work * WEIGHTS.work
            + self.role * WEIGHTS.role
    }
}

/// What is on file about one agent.
pub struct Profile {
    member: Member,
    crafts: &'static [Craft],
    rules: Field,
    charter: Field,
    work: Field,
}

impl Profile {
    pub fn read_all(store: &Store, team: &Team, rules: &Rules) -> Result<Vec<Self>> {
        let logs: Vec<_> =
            store.list(LOGS)?.into_iter().rev().filter(|log| log.is_markdown()).collect();
        let logs: Vec<_> =
            logs.iter().take(NEWEST_LOGS).map(|log| (log, spawned(team, log.name()))).collect();
        let memory = Memory::load(store)?;
        let decisions: Vec<_> = memory.decisions().filter(Entry::has_heading).collect();
        let decisions: Vec<_> =
            decisions.par_iter().map(|entry| (entry.title(), author(team, entry))).collect();
        let read = |member: &Member| {
            let mut work = Field::default();
            for file in memory.documents() {
                if file.place().member.as_ref() == Some(&member.id) && !file.place().retired {
                    work.add_history(file.text());
                }
            }
            for (title, _) in decisions.iter().filter(|(_, author)| *author == Some(member)) {
                work.add_note(title);
            }
            for (log, _) in logs.iter().filter(|(_, spawned)| *spawned == Some(member)) {
                work.add_note(&store.read(&log.path)?.unwrap_or_default());
            }
            Ok(Self {
                member: member.clone(),
                crafts: craft::of(member),
                rules: Field::flat(format!("{}\n{}", member.role, rules.text_for(&member.id))),
                charter: Field::flat(duties(&member.charter(store)?)),
                work,
            })
        };
        team.agents().collect::<Vec<_>>().into_par_iter().map(read).collect()
    }

    pub fn index(&mut self) {
        [&mut self.rules, &mut self.charter, &mut self.work].into_iter().for_each(Field::index);
    }
}

/// The one agent that a log's file name mentions.
fn spawned<'a>(team: &'a Team, file_name: &str) -> Option<&'a Member> {
    let name = format!(" {} ", words(file_name));
    let mut named =
        team.agents().filter(|member| name.contains(&format!(" {} ", words(member.id.as_str()))));
    named.next().filter(|_| named.next().is_none())
}

/// The first agent that a decision's byline names, or else its title.
fn author<'a>(team: &'a Team, decision: &Entry) -> Option<&'a Member> {
    let first_in = |text: &str| {
        let place =
            |member: &'a Member| Some((whole_matches(text, &member.name).next()?.0.len(), member));
        team.agents().filter_map(place).min_by_key(|(place, _)| *place).map(|(_, member)| member)
    };
    decision.author().and_then(first_in).or_else(|| first_in(decision.first_line()))
}

/// A charter without what it says that the member does not do, and without its housekeeping.
fn duties(charter: &str) -> String {
    let mut in_housekeeping = false;
    let mut refusing = false;
    let keep = |line: &&str| {
        let said = format!(" {} ", words(line));
        let refuses =
            [" don t ", " do not ", " does not ", " not handle ", " never ", " out of scope "];
        let refuses = refuses.iter().any(|refusal| said.contains(refusal));
        if line.starts_with('#') {
            in_housekeeping = refuses
                || [" collaboration ", " model ", " project context "].contains(&said.as_str());
        }
        // "I don't handle:" can head a list.
        let is_item = line.trim_start().starts_with("- ") || line.trim().is_empty();
        refusing =
            (refuses && line.trim_end_matches(['*', ' ']).ends_with(':')) || (refusing && is_item);
        !(in_housekeeping || refuses || refusing)
    };
    charter.lines().filter(keep).collect::<Vec<_>>().join("\n")
}

/// Whether `word` belongs to the role, the charter or the past work of anyone but `owner`.
pub fn is_shared(profiles: &[Profile], owner: &MemberId, word: &str) -> bool {
    let query = Query::new(word);
    profiles.iter().filter(|profile| profile.member.id != *owner).any(|other| {
        query.terms().iter().any(|term| craft::speaks_of(other.crafts, term.term))
            || [&other.charter, &other.work]
                .iter()
                .flat_map(|field| field.uses(&query))
                .any(|uses| uses > 0.0)
    })
}

/// For each member, what each of the task's terms adds to one signal.
fn likelihoods(fields: &[&Field], query: &Query, weights: &[f64]) -> Vec<Vec<f64>> {
    let members = fields.len() as f64;
    let padding = SIZE_SMOOTHING * fields.iter().map(|field| field.size()).sum::<f64>() / members;
    let mut table: Vec<Vec<f64>> = fields.par_iter().map(|field| field.uses(query)).collect();
    for (term, weight) in weights.iter().enumerate() {
        let uses: f64 = table.iter().map(|row| row[term]).sum();
        if uses == 0.0 {
            continue;
        }
        let rates: Vec<f64> = table
            .iter()
            .zip(fields)
            .map(|(row, field)| row[term] / (field.size() + padding))
            .collect();
        let mean_rate = rates.iter().sum::<f64>() / members;
        let trust = TRUST * uses / (uses + 1.0);
        for (row, rate) in table.iter_mut().zip(rates) {
            row[term] = weight * (trust * rate / mean_rate + 1.0 - trust).ln();
        }
    }
    table
}

/// One candidate for each profile, in the same order.
pub fn weigh(profiles: &[Profile], task: &str) -> Vec<Candidate> {
    // "Review Otto's work" is no evidence for Otto, unless his name is his trade.
    let is_name = |word: &str| {
        let named = profiles.iter().find(|profile| profile.member.name.eq_ignore_ascii_case(word));
        named.is_some_and(|profile| {
            word == profile.member.name && !profile.member.role.contains(word)
        })
    };
    let query = Query::keeping(task, |word| {
        !word.starts_with(|c: char| c.is_ascii_digit()) && !is_name(word)
    });
    let terms = query.terms();
    let mut weights: Vec<f64> =
        terms.iter().map(|t| (1.0 + t.position as f64 / TASK_HALF_WEIGHT).recip()).collect();
    let damping = weights.iter().sum::<f64>().powf(LENGTH_DAMPING);
    weights.iter_mut().for_each(|weight| *weight /= damping);

    let field = |of: fn(&Profile) -> &Field| {
        likelihoods(&profiles.iter().map(of).collect::<Vec<_>>(), &query, &weights)
    };
    let (rules, charter, work) = (field(|p| &p.rules), field(|p| &p.charter), field(|p| &p.work));

    let candidate = |(at, profile): (usize, &Profile)| {
        let in_role =
            terms.iter().map(|term| f64::from(craft::speaks_of(profile.crafts, term.term)));
        let role: Vec<f64> = in_role.zip(&weights).map(|(is_in, weight)| is_in * weight).collect();
        let signals = Signals {
            rules: rules[at].iter().sum(),
            charter: charter[at].iter().sum(),
            work: work[at].iter().sum(),
            role: role.iter().sum(),
        };
        let sources = [
            ("routing rules mention".to_owned(), &rules[at], WEIGHTS.rules),
            ("charter mentions".to_owned(), &charter[at], WEIGHTS.charter),
            ("history mentions".to_owned(), &work[at], WEIGHTS.work),
            (
                format!("the role {} covers", text::clip(&profile.member.role, 40)),
                &role,
                WEIGHTS.role,
            ),
        ];
        let reasons = reasons(&query, sources);
        Candidate {
            member: profile.member.id.clone(),
            confidence: signals.score(),
            reasons,
            signals,
        }
    };
    let mut candidates: Vec<Candidate> = profiles.iter().enumerate().map(candidate).collect();
    // Softmax, from scores to chances.
    let best = candidates.iter().map(|candidate| candidate.confidence).fold(f64::MIN, f64::max);
    let total: f64 = candidates.iter().map(|candidate| (candidate.confidence - best).exp()).sum();
    candidates.iter_mut().for_each(|c| c.confidence = (c.confidence - best).exp() / total);
    candidates
}

/// For each source that speaks for a member, the words that did most.
fn reasons(query: &Query, sources: [(String, &Vec<f64>, f64); 4]) -> Vec<String> {
    let mut reasons = Vec::new();
    for (source, parts, weight) in sources {
        let mut words: Vec<_> =
            query.terms().iter().zip(parts).filter(|(_, part)| **part * weight > 0.03).collect();
        words.sort_by(|a, b| b.1.total_cmp(a.1));
        let words: Vec<_> = words
            .iter()
            .take(WORDS_IN_A_REASON)
            .map(|(term, _)| text::clip(&term.word, 40))
            .collect();
        let strength = parts.iter().sum::<f64>() * weight;
        if strength > 0.0 && !words.is_empty() {
            reasons.push((strength, format!("{source} \"{}\"", words.join("\", \""))));
        }
    }
    reasons.sort_by(|a, b| b.0.total_cmp(&a.0));
    reasons.into_iter().map(|(_, reason)| reason).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_charter_refuses_is_not_a_duty() {
        let charter = "I own billing.\n**I don't handle:** styling\n**I do not handle:**\n\n- fonts\n\
                       I own refunds.\n## Model\nauto\n## Voice\nTerse.";
        assert_eq!(duties(charter), "I own billing.\nI own refunds.\n## Voice\nTerse.");
    }
}
