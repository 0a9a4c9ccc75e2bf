//! Recording, tidying, merging and reviewing memory.

mod git;
mod peer;
mod races;
mod review;
mod tidy;

use crate::support::Project;

const LOG: &str = ".squad/decisions.md";
const ARCHIVE: &str = ".squad/decisions-archive.md";

/// Records a decision of the lead's, and returns its id.
fn decide(project: &Project, title: &str, body: &str) -> String {
    let answer = project.json(["decide", "--by", "lead", "--title", title, body]);
    answer["id"].as_str().unwrap().to_owned()
}

/// Old entries of about 1 KiB each. Entry N says "Rule N." once.
fn old_entries(count: usize) -> String {
    let filler = "Words that take up room.\n".repeat(40);
    let entry = |n| {
        format!("### 2020-01-01T{:02}:{:02}Z: Topic {n}\nRule {n}.\n{filler}\n", n / 60, n % 60)
    };
    (0..count).map(entry).collect()
}

/// Every log, archive and inbox, one after another.
fn all_memory(project: &Project) -> String {
    let files = walkdir::WalkDir::new(project.root.join(".squad")).into_iter().map(Result::unwrap);
    let markdown =
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "md"));
    markdown.map(|file| project.read(file.path())).collect()
}
