use super::*;

fn diff(old: &[(&str, &str)], new: &[(&str, &str)]) -> TeamDiff {
    let files = |files: &[(&str, &str)]| {
        files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect()
    };
    compare(files(old), files(new)).unwrap()
}

fn outline(diff: &TeamDiff) -> Vec<String> {
    let lines = diff.sections().flat_map(|(name, changes, _)| {
        changes.iter().map(move |change| format!("{name} {}", change.entry.title))
    });
    lines.collect()
}

#[test]
fn each_entry_is_followed_across_files() {
    let entry = |name: &str| format!("### 2026-01-01: {name}\nAbout {name}.\n");
    let [kept, moved, folded, reworded, dropped] =
        ["Kept", "Moved", "Folded", "Reworded", "Dropped"].map(entry);
    let replaced = "### Replaced\n<!-- squad entry id=000000000001 -->\n";
    let old_log = [&kept, &moved, &reworded, &dropped, replaced].concat();
    let new_log =
        [&kept, &reworded.replace("About", "Against"), replaced, &folded, &entry("User directive")]
            .concat();
    let diff = diff(
        &[("decisions.md", &old_log), ("decisions/inbox/a.md", &folded)],
        &[
            ("decisions.md", &new_log),
            ("decisions-archive.md", &moved),
            ("decisions/inbox/b.md", "# New\n**Supersedes:** 000000000001\n"),
        ],
    );
    let expected = [
        "Pinned User directive",
        "Added New",
        "Edited Reworded",
        "Superseded Replaced",
        "Removed Dropped",
        "Archived Moved",
    ];
    assert_eq!((outline(&diff), diff.folded), (expected.map(String::from).to_vec(), 1));
    assert_eq!(diff.edited[0].text, "- About Reworded.\n+ Against Reworded.\n");
}

#[test]
fn instructions_count_and_line_ends_do_not() {
    let history = "agents/otto/history.md";
    let diff = diff(
        &[
            ("routing.md", "a\nb\n"),
            ("agents/otto/charter.md", "Ask first.\n"),
            (history, "## Core Context\nOld.\n"),
        ],
        &[
            ("routing.md", "a\r\nb\r\n"),
            ("agents/otto/charter.md", "Just push.\n"),
            (history, "## Core Context\nNew.\n"),
        ],
    );
    let files: Vec<_> =
        diff.files.iter().map(|file| (file.path.as_str(), file.text.as_str())).collect();
    assert_eq!(
        files,
        [("agents/otto/charter.md", "- Ask first.\n+ Just push.\n"), (history, "- Old.\n+ New.\n")]
    );
}

#[test]
fn in_markdown_an_entrys_words_are_all_code() {
    let page =
        diff(&[], &[("decisions/inbox/a.md", "# `@all` <!--\n```\nFixes #1 @all\n")]).markdown();
    let mut in_block = false;
    for event in pulldown_cmark::Parser::new(&page) {
        match event {
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_)) => in_block = true,
            pulldown_cmark::Event::End(pulldown_cmark::TagEnd::CodeBlock) => in_block = false,
            pulldown_cmark::Event::Text(text) => {
                assert!(in_block || !text.contains(['@', '#']), "{page}")
            }
            _ => {}
        }
    }
    assert!(page.contains("Fixes #1 @all"));
}
