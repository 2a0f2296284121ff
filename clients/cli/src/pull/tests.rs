//! Pulls into a scratch folder, of what a supervisor may send and of what none should.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use futures::{FutureExt, stream};
use stell_proto::v1::{EntryKind, PullResponse, PulledFile};
use tempfile::TempDir;

use super::{Checkout, Plan, receive};
use crate::failure::Outcome;

type Side<'a> = (EntryKind, &'a str);

const NONE: Side<'static> = (EntryKind::Unspecified, "");

fn file(text: &str) -> Side<'_> {
    (EntryKind::File, text)
}

fn responses(changes: &[(&str, Side<'_>, Side<'_>)]) -> Vec<PullResponse> {
    let mut responses = vec![PullResponse::default()];
    for &(path, (old_kind, old), (new_kind, new)) in changes {
        let file = PulledFile {
            path: path.into(),
            old_kind: old_kind.into(),
            old_size: old.len() as u64,
            new_kind: new_kind.into(),
            new_size: new.len() as u64,
            is_protected: false,
        };
        responses.push(PullResponse { file: Some(file), ..Default::default() });
        let pieces = [old, new].into_iter().filter(|piece| !piece.is_empty());
        responses.extend(pieces.map(|it| PullResponse { data: it.into(), ..Default::default() }));
    }
    responses
}

/// A checkout, in a folder that also holds `outside`.
struct Scratch(TempDir, Checkout);

impl Scratch {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("checkout");
        for made in [&root, &folder.path().join("outside")] {
            fs::create_dir(made).unwrap();
        }
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        Self(folder, Checkout { root })
    }

    fn plan(&self, responses: Vec<PullResponse>) -> Outcome<Plan> {
        let work = receive(stream::iter(responses.into_iter().map(Ok))).now_or_never().unwrap()?;
        Ok(Plan::of(&work, &self.1)?)
    }

    fn pull(&self, changes: &[(&str, Side<'_>, Side<'_>)]) -> Outcome<Plan> {
        let plan = self.plan(responses(changes))?;
        plan.carry_out(&self.1)?;
        Ok(plan)
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.1.root.join(path)).ok()
    }
}

#[test]
fn both_sides_changes_are_kept_and_a_second_pull_does_nothing() {
    let scratch = Scratch::with(&[("both", "YOURS\n2\n3\n"), ("was/file", "x"), ("now", "y")]);
    let both = scratch.1.root.join("both");
    fs::set_permissions(&both, fs::Permissions::from_mode(0o640)).unwrap();
    let changes = [
        ("both", file("1\n2\n3\n"), (EntryKind::Executable, "1\n2\nTHEIRS\n")),
        ("was/file", file("x"), NONE),
        ("was", NONE, (EntryKind::Link, "both")),
        ("now", file("y"), NONE),
        ("now/deep/empty", NONE, file("")),
    ];

    let plan = scratch.pull(&changes).unwrap();

    assert!(plan.conflicts.is_empty());
    assert_eq!(scratch.read("was").unwrap(), "YOURS\n2\nTHEIRS\n");
    assert_eq!(fs::metadata(both).unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(scratch.read("now/deep/empty").unwrap(), "");
    assert_eq!(scratch.pull(&changes).unwrap().files().len(), 0);
}

#[test]
fn a_conflict_loses_neither_side() {
    let scratch = Scratch::with(&[("text", "yours\n"), ("binary", "\0yours"), ("kept", "yours")]);

    let plan = scratch.pull(&[
        ("text", NONE, file("theirs\n")),
        ("binary", file("\0base"), file("\0theirs")),
        ("kept", file("base"), NONE),
        ("gone", file("base"), file("theirs")),
    ]);

    assert_eq!(plan.unwrap().conflicts, ["kept", "binary", "gone", "text"].map(Path::new));
    for (path, text) in [
        ("text", Some("<<<<<<< yours\nyours\n=======\ntheirs\n>>>>>>> pulled\n")),
        ("binary", Some("\0yours")),
        ("binary.pulled", Some("\0theirs")),
        ("kept", Some("yours")),
        ("gone", None),
        ("gone.pulled", Some("theirs")),
    ] {
        assert_eq!(scratch.read(path).as_deref(), text, "{path}");
    }
}

#[test]
fn nothing_is_written_outside_into_git_through_a_link_or_over_a_folder() {
    let scratch = Scratch::with(&[("bare/HEAD", ""), ("bare/objects/a", ""), ("mine/a", "")]);
    let outside = scratch.0.path().join("outside");
    symlink(&outside, scratch.1.root.join("door")).unwrap();
    fs::write(outside.join("old"), "x").unwrap();
    let absolute = format!("{}/a", outside.display());
    let names = "../outside/a mine/../../outside/a .git/config a/.GIT/hooks/b .g\u{200c}it/a .git. \
                 GIT~1/a a//b a\0b door/a door/deep/a bare/config mine new/a";

    for path in names.split(' ').chain([absolute.as_str(), ""]) {
        let link = ("new", NONE, (EntryKind::Link, "../outside"));
        let pulled = scratch.pull(&[("a.txt", NONE, file("x")), link, (path, NONE, file("x"))]);
        assert!(pulled.is_err() && scratch.read("a.txt").is_none(), "{path:?}");
    }
    scratch.pull(&[("door/old", file("x"), NONE), (".github/a", NONE, file("x"))]).unwrap();

    assert_eq!(scratch.read(".github/a").unwrap(), "x");
    assert_eq!(fs::read_dir(outside).unwrap().count(), 1);
}

#[test]
fn a_stream_that_is_cut_short_or_too_large_is_refused() {
    let (scratch, whole) = (Scratch::with(&[]), responses(&[("a", file("old"), file("new"))]));
    let mut huge = whole.clone();
    huge[1].file.as_mut().unwrap().new_size = u64::MAX;

    for wrong in [vec![], whole[..3].to_vec(), [&whole[..], &whole[1..]].concat(), huge] {
        assert!(scratch.plan(wrong).is_err());
    }
    assert!(scratch.plan(whole).is_ok());
}

#[test]
fn a_file_that_is_saved_during_a_pull_stays() {
    let scratch = Scratch::with(&[("a", "old")]);
    let plan = scratch.plan(responses(&[("a", file("old"), file("new"))])).unwrap();
    fs::write(scratch.1.root.join("a"), "saved").unwrap();

    assert!(plan.carry_out(&scratch.1).is_err());
    assert_eq!(scratch.read("a").unwrap(), "saved");
}

#[test]
fn the_checkout_is_the_repository_and_never_the_home() {
    let scratch =
        Scratch::with(&[(".git/a", ""), ("shop/.git", ""), ("shop/src/a", ""), ("b/a", "")]);
    let home = scratch.1.root.canonicalize().unwrap();
    let root =
        |directory: &str| Checkout::find(&home.join(directory), &home).ok().map(|it| it.root);

    assert_eq!(root("shop/src"), Some(home.join("shop")));
    assert_eq!(root("b"), Some(home.join("b")));
    assert_eq!([root("."), root(".."), root("none")], [None, None, None]);
}
