//! Teams and logs for tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Document, Place};
use crate::{Env, Workspace, files};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn parse(path: &str, text: &str) -> Document {
    Document::parse(Place::of(path).unwrap(), text.to_owned())
}

/// A team outside any repository. Otto is its one member.
pub fn team(contents: &[(&str, &str)]) -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    let roster = ("team.md", "## Members\n\n| Name | Role |\n|---|---|\n| Otto | Backend |\n");
    for (path, text) in contents.iter().chain([&roster]) {
        files::write(&folder.path().join("project/.squad").join(path), text).unwrap();
    }
    let env = Env::default().with("HOME", folder.path());
    let workspace = Workspace::at(&env, &folder.path().join("project")).unwrap();
    (folder, workspace)
}

/// Entries in the forms that real logs mix. `DATE` and `N` are filled in.
const FORMS: [&str; 19] = [
    "### DATE: Topic N\n**By:** Otto\nRule N.\n\n",
    "## Topic N (DATE)\nRule N.\n\n### Rationale\nShared line.\n\n",
    "# Decision: Topic N\n\n**Date:** DATE\n\n## Context\nRule N.\n\n### Detail N\nShared line.\n\n---\n\n",
    "### Undated topic N\nRule N.\n",
    "#### Deep topic N (DATE)\nRule N.\n\n",
    "### DATE: User directive\nRule N.\n\n",
    "### DATE: Code N\n```sh\n### 2020-01-01: sample N\n```\n\n",
    "### DATE: Unclosed N\n```\nRule N.\n\n",
    "### DATE: Old way N\n**Status:** Superseded\n\n",
    "### DATE: Ours N\n<!-- squad entry id=00000000N -->\n\n#### DATE: part N\n\n",
    "- **DATE:** note N\n",
    "- note N\n  more N\n",
    "📌 Team update (DATE): note N\n\n",
    "Paragraph N\nwraps.\n\n",
    "**List N (DATE):**\n\n- item N\n\n",
    "## Learnings\n\n",
    "## Core Context\nFact N.\n\n",
    "## Governance\n\n",
    "## Area N Decisions\n\n",
];

/// Pieces of a log, numbered from `first` so that no two are alike.
pub fn any_pieces(first: usize, most: usize) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec((0..FORMS.len(), 1..29), 0..most).prop_map(move |picks| {
        let fill = |(at, (form, day)): (usize, (usize, i32))| {
            FORMS[form]
                .replace("DATE", &format!("2026-03-{day:02}"))
                .replace('N', &format!("{:04}", first + at))
        };
        picks.into_iter().enumerate().map(fill).collect()
    })
}

pub fn any_log() -> impl Strategy<Value = String> {
    any_pieces(0, 60).prop_map(|pieces| pieces.concat())
}
