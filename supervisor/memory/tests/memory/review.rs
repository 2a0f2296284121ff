//! Candidates, revisions, and crashes between them.

use std::fs;

use stell_memory::{Action, Cause, Error, Kind, Proposal, Proposed, Source};

use crate::Scene;

#[test]
fn a_candidate_counts_only_once_accepted() {
    let scene = Scene::new();
    let candidate = scene.propose("Deploys go through zebra.", &[]);
    assert_eq!(
        candidate.diff(),
        "--- /dev/null\n+++ project/(new)\n@@ -0,0 +1 @@\n+Deploys go through zebra.\n"
    );
    assert!(scene.recall("How do deploys go?").is_empty());

    scene.library.accept(&candidate.id, None).unwrap();
    assert_eq!(scene.recall("How do deploys go?"), ["Deploys go through zebra."]);
    assert_eq!(
        scene.read("project/deploys-go-through-zebra.md"),
        "---\nversion: 1\ntype: project\n---\nDeploys go through zebra.\n"
    );
    assert!(matches!(scene.library.accept(&candidate.id, None), Err(Error::NoCandidate(_))));
}

#[test]
fn the_kind_decides_the_shelf() {
    let scene = Scene::new();
    for kind in [Kind::User, Kind::Feedback, Kind::Project, Kind::Reference] {
        scene.library.add(kind, &format!("A {} note", kind.name())).unwrap();
    }
    for id in [
        "user/a-user-note",
        "user/a-feedback-note",
        "project/a-project-note",
        "project/a-reference-note",
    ] {
        assert!(id.contains(scene.library.get(id).unwrap().kind.name()));
    }
}

#[test]
fn nothing_is_proposed_twice_or_again_after_its_rejection() {
    let scene = Scene::new();
    let candidate = scene.propose("Tabs.", &[]);
    let again = |source| {
        scene.library.propose(Proposal { source, ..scene.proposal("Tabs.", &[]) }).unwrap()
    };
    assert!(matches!(again(Source::Extraction), Proposed::Waiting(_)));
    scene.library.reject(&candidate.id).unwrap();
    assert_eq!(again(Source::Extraction), Proposed::Rejected);
    assert!(matches!(again(Source::Remember), Proposed::New(_)));
    scene.library.accept(&candidate.id, None).unwrap();
    assert!(matches!(again(Source::Remember), Proposed::Known(_)));
}

#[test]
fn a_merge_is_one_revision_which_can_be_rolled_back_and_forth() {
    let scene = Scene::new();
    scene.write("project/a.md", "---\nowner: me\n---\nPort 80.");
    scene.write("project/b.md", "Port 81.");
    let merge = scene.propose("Ports 80 and 81.", &["b", "a"]);
    assert_eq!(merge.action(), Action::Merge);
    let accepted = scene.library.accept(&merge.id, None).unwrap();
    assert_eq!(accepted.diff(), merge.diff());
    assert_eq!(scene.texts(), ["Ports 80 and 81."]);
    assert_eq!(scene.read("project/a.md"), "---\nowner: me\n---\nPorts 80 and 81.\n");

    scene.library.roll_back(Some(&accepted.id)).unwrap();
    assert_eq!(scene.texts(), ["Port 80.", "Port 81."]);
    scene.library.roll_back(None).unwrap();
    assert_eq!(scene.texts(), ["Ports 80 and 81."]);
    let causes: Vec<_> =
        scene.library.history(9).unwrap().items.iter().map(|it| it.cause).collect();
    assert_eq!(causes, [Cause::Rollback, Cause::Rollback, Cause::Accept]);
}

#[test]
fn neither_a_candidate_nor_a_rollback_overwrites_a_later_edit() {
    let scene = Scene::new();
    scene.write("project/a.md", "One.");
    let edit = scene.library.edit("a", "Two.").unwrap();
    let forget = scene.propose("", &["a"]);
    assert_eq!(forget.action(), Action::Forget);
    scene.write("project/a.md", "Three.");
    assert!(matches!(scene.library.accept(&forget.id, None), Err(Error::Outdated(_))));
    assert!(matches!(scene.library.roll_back(Some(&edit.id)), Err(Error::Overtaken(_))));
    assert_eq!(scene.texts(), ["Three."]);

    scene.write("project/a.md", "Two.");
    scene.library.accept(&forget.id, None).unwrap();
    assert!(scene.texts().is_empty());
}

#[test]
fn a_revision_that_a_crash_cut_off_is_finished() {
    for written in 0..=2 {
        let scene = Scene::new();
        let olds = [("project/a.md", "Port 80."), ("project/b.md", "Port 81.")];
        olds.iter().for_each(|(file, text)| scene.write(file, text));
        let merge = scene.propose("Ports 80 and 81.", &["a", "b"]);
        let waiting = format!("project/.stell/candidates/{}.json", merge.id);
        let candidate = scene.read(&waiting);
        let id = scene.library.accept(&merge.id, None).unwrap().id;

        let scene = scene.restarted(|root| {
            let logged = root.join(format!("project/.stell/history/00000001-{id}.json"));
            fs::rename(logged, root.join("project/.stell/pending.json")).unwrap();
            fs::write(root.join(waiting), candidate).unwrap();
            olds[written..]
                .iter()
                .for_each(|(file, text)| fs::write(root.join(file), text).unwrap());
        });
        assert_eq!(scene.texts(), ["Ports 80 and 81."]);
        assert_eq!(scene.library.candidates().unwrap().items, []);
        assert_eq!(scene.library.history(9).unwrap().items.len(), 1);
    }
}

#[test]
fn a_candidate_from_a_newer_stell_is_named_and_left_alone() {
    let scene = Scene::new();
    scene.propose("Readable.", &[]);
    scene.write("project/.stell/candidates/abc.json", r#"{"v": 2, "text": []}"#);
    let listing = scene.library.candidates().unwrap();
    assert_eq!(listing.items.len(), 1);
    assert!(listing.warnings[0].ends_with("abc.json: it has format version 2, from a newer stell"));
    assert!(scene.library.accept("abc", None).is_err());
    assert!(scene.path("project/.stell/candidates/abc.json").exists());
}

#[test]
fn an_id_names_one_memory_and_is_no_path() {
    let scene = Scene::new();
    for file in ["user/a.md", "project/a.md", "outside.md"] {
        scene.write(file, file);
    }
    assert!(matches!(scene.library.forget("a"), Err(Error::Ambiguous(_))));
    assert!(matches!(scene.library.forget("user/../outside"), Err(Error::NoMemory(_))));
    assert!(matches!(scene.library.reject("../../a"), Err(Error::NoCandidate(_))));
    let across = scene.library.propose(scene.proposal("Both.", &["user/a", "project/a"]));
    assert!(matches!(across, Err(Error::MixedScopes)));
    scene.library.forget("user/a").unwrap();
    assert_eq!(scene.texts(), ["project/a.md"]);
}

#[test]
fn any_text_gets_a_file_of_its_own() {
    let scene = Scene::new();
    let mut texts = ["../../x", "!!!", "???", "Memory", "---\nversion: 9\n---", &"长".repeat(400)];
    for text in texts {
        scene.library.add(Kind::Project, text).unwrap();
    }
    texts.sort_unstable();
    assert_eq!(scene.texts(), texts);
}

#[test]
fn proposals_are_bounded_in_size_and_number() {
    let scene = Scene::new();
    let propose = |text: &str| scene.library.propose(scene.proposal(text, &[]));
    assert!(matches!(propose(" \n"), Err(Error::Empty)));
    assert!(matches!(propose(&"x".repeat(1501)), Err(Error::TooLong { .. })));
    (0..199).for_each(|n| scene.write(&format!("project/.stell/candidates/{n}.json"), ""));
    assert!(propose(&"x".repeat(1500)).is_ok());
    assert!(matches!(propose("One more."), Err(Error::Backlog(200))));
}
