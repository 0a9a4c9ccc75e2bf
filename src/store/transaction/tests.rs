use super::*;

const BEFORE: [(&str, &str); 2] = [("log.md", "old, kept"), ("inbox/a.md", "new")];

fn fold(store: &Store) -> Transaction {
    let mut transaction = store.transaction().unwrap();
    transaction.remove("inbox/a.md").unwrap();
    transaction.write("archive.md", "old").unwrap();
    transaction.write("log.md", "kept, new").unwrap();
    transaction
}

fn state(store: &Store) -> [Option<String>; 3] {
    ["archive.md", "log.md", "inbox/a.md"].map(|path| store.read(path).unwrap())
}

/// Leaves the files as a process would that died after this many changes.
fn die_after(store: &Store, made: usize) {
    let (changes, _) = fold(store).changes();
    journal::save(store, &changes).unwrap();
    assert!(changes[..made].iter().all(|change| change.apply(store).unwrap()));
}

#[test]
fn a_transaction_killed_at_any_point_is_finished_by_the_next() {
    for made in 0..=3 {
        let (_folder, store) = Store::sample(&BEFORE);
        die_after(&store, made);
        let all: String = state(&store).into_iter().flatten().collect();
        assert!(["old", "kept", "new"].iter().all(|word| all.contains(word)), "{made}: {all}");
        assert_eq!(store.preview().unwrap().read("log.md").unwrap().unwrap(), "kept, new");

        store.transaction().unwrap().commit().unwrap();
        assert_eq!(state(&store), [Some("old".into()), Some("kept, new".into()), None]);
    }
}

#[test]
fn recovery_neither_overwrites_a_later_edit_nor_removes_what_it_could_not_copy() {
    let (_folder, store) = Store::sample(&BEFORE);
    die_after(&store, 1);
    files::write(&store.path("log.md").unwrap(), "edited").unwrap();
    store.transaction().unwrap().commit().unwrap();
    assert_eq!(state(&store), [Some("old".into()), Some("edited".into()), Some("new".into())]);
}

#[test]
fn an_edit_during_a_transaction_rolls_it_back() {
    let (_folder, store) = Store::sample(&BEFORE);
    let transaction = fold(&store);
    files::write(&store.path("inbox/a.md").unwrap(), "new, and more").unwrap();
    assert!(transaction.commit().unwrap_err().to_string().contains("inbox/a.md was edited"));
    store.transaction().unwrap().commit().unwrap();
    assert_eq!(state(&store), [None, Some("old, kept".into()), Some("new, and more".into())]);
}

#[test]
fn a_copy_is_not_undone_while_its_cut_cannot_be() {
    let (_folder, store) = Store::sample(&BEFORE);
    let mut transaction = fold(&store);
    let (changes, originals) = transaction.changes();
    journal::save(&store, &changes).unwrap();
    assert!(changes[..2].iter().all(|change| change.apply(&store).unwrap()));
    files::write(&store.path("log.md").unwrap(), "kept, edited").unwrap();
    transaction.roll_back(&changes[..2], &originals).unwrap();
    assert_eq!(
        state(&store),
        [Some("old".into()), Some("kept, edited".into()), Some("new".into())]
    );
}

#[test]
fn a_file_is_not_replaced_or_removed_once_it_holds_something_else() {
    let (_folder, store) = Store::sample(&[("log.md", "old, appended")]);
    for to in [Some(&b"new"[..]), None] {
        assert!(!journal::swap(&store, "log.md", Some(b"old"), to).unwrap());
    }
    assert_eq!(store.read("log.md").unwrap().unwrap(), "old, appended");
    assert_eq!(std::fs::read_dir(store.dir()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn text_appended_to_a_file_as_it_is_replaced_moves_to_the_new_one() {
    let (_folder, store) = Store::sample(&[("log.md", "old, late")]);
    let path = store.path("log.md").unwrap();
    let replaced = File::open(&path).unwrap();
    files::write(&path, "new").unwrap();
    journal::carry_over(replaced, "old".len(), &path).unwrap();
    assert_eq!(files::read(&path).unwrap(), "new, late");
}

#[test]
fn racing_transactions_each_count() {
    let (_folder, store) = Store::sample(&[("tally.md", "")]);
    let add = || {
        store.transact(|files| files.write("tally.md", &(files.read("tally.md")?.unwrap() + "x")))
    };
    std::thread::scope(|scope| (0..12).for_each(|_| drop(scope.spawn(|| add().unwrap()))));
    assert_eq!(store.read("tally.md").unwrap().unwrap().len(), 12);
}

#[test]
fn an_edit_keeps_the_encoding_and_bytes_that_are_not_text() {
    let (_folder, store) = Store::sample(&[]);
    for (before, after) in
        [(&b"\xFF\xFEa\0"[..], &b"\xFF\xFEa\0!\0"[..]), (b"caf\xE9\r\n", b"caf\xE9\r\n!")]
    {
        files::write(&store.path("a.md").unwrap(), before).unwrap();
        store.transact(|files| files.write("a.md", &(files.read("a.md")?.unwrap() + "!"))).unwrap();
        assert_eq!(store.read_bytes("a.md").unwrap().unwrap(), after);
    }
}

#[test]
fn only_a_new_secret_is_redacted() {
    let [old, new] = ["a", "b"].map(|letter| format!("ghp_{}", letter.repeat(36)));
    let (_folder, store) = Store::sample(&[("a.md", &old)]);
    store.transact(|files| files.write("a.md", &format!("{old} {new}"))).unwrap();
    assert_eq!(store.read("a.md").unwrap().unwrap(), format!("{old} [redacted]"));
}

#[test]
fn a_folder_moves_whole_and_never_over_another() {
    let (_folder, store) =
        Store::sample(&[("a/x/one.md", "1"), ("a/.keep", ""), ("c/.keep", "mine")]);
    assert!(store.transact(|files| files.rename("a", "c")).is_err());
    store.transact(|files| files.rename("a", "b")).unwrap();
    assert_eq!(store.read("b/x/one.md").unwrap().unwrap(), "1");
    assert!(store.path("b/.keep").unwrap().exists() && !store.path("a").unwrap().exists());
}

#[cfg(unix)]
#[test]
fn removing_a_link_spares_its_target() {
    let (_folder, store) = Store::sample(&[("team.md", "roster")]);
    std::os::unix::fs::symlink("team.md", store.dir().join("link.md")).unwrap();
    store.transact(|files| files.remove("link.md")).unwrap();
    assert_eq!(store.list("").unwrap().len(), 1);
    assert_eq!(store.read("team.md").unwrap().unwrap(), "roster");
}
