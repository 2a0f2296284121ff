//! A small project's wiki, taken through what happens to one.

use std::collections::BTreeMap;

use stell_proto::v1::{WikiPage, WikiPageState};

use crate::{Edit, Files, Folder, Submission, Wiki};

const PLAN: &str = r#"version = 1
[[pages]]
name = "queue"
title = "The queue"
about = "How [jobs] wait."
sources = ["src/queue/"]
[[pages]]
name = "store"
title = "The store"
sources = ["src/store.rs"]
"#;
const PLAN_FILE: &str = "docs/wiki/plan.toml";
const QUEUE_FILE: &str = "docs/wiki/queue.md";
const STORE_FILE: &str = "docs/wiki/store.md";
const CLAIM: &str =
    "A worker [claims](../../src/queue/claim.rs#L1-L2) the oldest job that nobody has.";
const RETRY: &str =
    "A failed job is tried again later, and is [saved](../../src/store.rs#L1) first.";
const STORE: &str =
    "# The store\n\nIt [saves](../../src/store.rs#L1-L3) for [the queue](queue.md).\n";

#[derive(Clone, Default)]
struct Project(BTreeMap<String, String>);

fn queue() -> String {
    format!("# The queue\n\n{CLAIM}\n\n## Retries\n\n{RETRY}\n")
}

impl Project {
    fn planned() -> Self {
        let mut project = Self::default();
        project.write("src/queue/claim.rs", "fn claim() {\n}\n");
        project.write("src/store.rs", "fn save() {\n    sync();\n}\n");
        project.write("tests/a.rs", "");
        project.submit(PLAN_FILE, PLAN).unwrap();
        project
    }

    fn built() -> Self {
        let mut project = Self::planned();
        project.submit(STORE_FILE, STORE).unwrap();
        project.submit(QUEUE_FILE, &queue()).unwrap();
        project.tidy();
        project
    }

    fn write(&mut self, path: &str, text: &str) {
        self.0.insert(path.into(), text.into());
    }

    fn replace(&mut self, path: &str, from: &str, to: &str) {
        assert!(self.0[path].contains(from));
        self.write(path, &self.0[path].replace(from, to));
    }

    fn apply(&mut self, Edit { path, text }: Edit) {
        self.0.remove(&path);
        self.0.extend(text.map(|text| (path, text)));
    }

    fn files(&self) -> Files<'_> {
        Files::new(self.0.keys().cloned(), |path| Some(self.0.get(path)?.clone().into_bytes()))
    }

    fn wiki<T>(&self, ask: impl FnOnce(&Wiki<'_>) -> T) -> T {
        ask(&Wiki::open(&self.files(), &Folder::default()).unwrap())
    }

    fn tidy(&mut self) {
        self.wiki(|wiki| wiki.tidy()).into_iter().for_each(|edit| self.apply(edit));
    }

    /// As an agent's work, which is merged with its record if it has no faults.
    fn submit(&mut self, path: &str, text: &str) -> Result<(), String> {
        self.submit_edit(Edit { path: path.into(), text: Some(text.into()) })
    }

    fn submit_edit(&mut self, edit: Edit) -> Result<(), String> {
        let (mut after, path, folder) = (self.clone(), edit.path.clone(), Folder::default());
        after.apply(edit);
        let (record, faults) = {
            let (old, new) = (self.files(), after.files());
            let submission = Submission::new([&old, &new], &folder, &path).unwrap();
            (submission.record(), submission.faults(std::slice::from_ref(&path)))
        };
        if !faults.is_empty() {
            return Err(faults.join("\n"));
        }
        after.apply(record);
        *self = after;
        Ok(())
    }

    fn due(&self) -> Vec<String> {
        self.wiki(|wiki| wiki.assignments(false).into_iter().map(|it| it.file).collect())
    }

    fn page(&self, name: &str) -> WikiPage {
        self.wiki(|wiki| wiki.list().pages.into_iter().find(|page| page.name == name).unwrap())
    }
}

#[test]
fn a_page_is_due_when_its_sources_or_the_lines_that_it_cites_change() {
    assert_eq!(Project::planned().due(), ["queue.md", "store.md"]);
    let mut project = Project::built();
    project.write("tests/a.rs", "changed");
    assert!(project.due().is_empty());

    project.replace("src/store.rs", "sync", "flush");
    assert_eq!(project.due(), ["store.md"]);
    project.replace("src/store.rs", "save", "keep");
    assert_eq!(project.due(), ["queue.md", "store.md"]);
}

#[test]
fn new_moved_and_deleted_sources_are_named() {
    let mut project = Project::built();
    let moved = project.0.remove("src/queue/claim.rs").unwrap();
    project.write("src/queue/take.rs", &moved);
    project.0.remove("src/store.rs");
    for path in ["src/queue/retry.rs", "src/mail.rs", "tests/b.rs"] {
        project.write(path, "new");
    }

    let changes = [
        "src/queue/claim.rs has moved to src/queue/take.rs",
        "src/queue/retry.rs is new",
        "src/store.rs is gone",
    ];
    assert_eq!(project.page("queue").changes, changes);
    assert_eq!(project.wiki(|wiki| wiki.list().uncovered), ["src/mail.rs"]);
    let removal = |path: &str| Edit { path: path.into(), text: None };
    assert!(project.submit_edit(removal(QUEUE_FILE)).is_err());
    project.submit_edit(removal(STORE_FILE)).unwrap();
    assert_eq!(project.page("store").state(), WikiPageState::Deleted);
}

#[test]
fn a_citation_must_follow_lines_that_have_moved_if_they_can_be_told_from_others() {
    let mut project = Project::built();
    project.replace("src/queue/claim.rs", "fn", "// Claims.\nfn");
    project.replace("src/store.rs", "fn save() {\n", "\nfn save() {\nfn save() {\n");
    let drift = "what was L1-L2 of src/queue/claim.rs is now L2-L3";
    assert!(project.wiki(|wiki| wiki.assignments(false))[0].prompt.contains(drift));

    let mut edited = project.clone();
    edited.replace(QUEUE_FILE, "oldest", "cheapest");
    let (peoples, reworded) = (edited.0[QUEUE_FILE].clone(), queue().replace("claims", "takes"));
    for (project, page) in [(&project, queue()), (&project, reworded), (&edited, peoples)] {
        let fault = project.clone().submit(QUEUE_FILE, &page).unwrap_err();
        assert!(fault.starts_with(&format!("{QUEUE_FILE}:3: {drift}")), "{fault}");
        let followed = page.replace("#L1-L2", "#L2-L3");
        let with_new = format!("{followed}\nIt has [a comment](../../src/queue/claim.rs#L1-L2).\n");
        for page in [followed, with_new, page.replace("#L1-L2", "?plain=1#L1-L2")] {
            project.clone().submit(QUEUE_FILE, &page).unwrap();
        }
    }
}

#[test]
fn a_citation_may_land_on_the_old_place_of_another() {
    let cite = |lines: &&str| format!("\n[Source](../../src/store.rs#{lines})\n");
    let page = |all: &[&str]| format!("# The store\n{}", String::from_iter(all.iter().map(cite)));
    let mut project = Project::built();
    project.submit(STORE_FILE, &page(&["L1", "L2"])).unwrap();
    project.replace("src/store.rs", "fn", "// Saves.\nfn");

    for (cited, faults) in
        [(&["L1", "L2"][..], 2), (&["L2", "L3"], 0), (&["L2", "L3-L4"], 0), (&["L2"], 0)]
    {
        let found = project.clone().submit(STORE_FILE, &page(cited)).err().unwrap_or_default();
        assert_eq!(found.lines().count(), faults, "{cited:?}: {found}");
    }
    assert!(project.clone().submit(STORE_FILE, &page(&["L2", "L2"])).is_err());
    let mended_by_people = page(&["L2", "L3"]).replace("Source", "Code");
    project.write(STORE_FILE, &mended_by_people);
    project.submit(STORE_FILE, &mended_by_people).unwrap();
}

#[test]
fn citations_must_follow_lines_that_have_changed_places() {
    let page = |[a, b]: [u8; 2]| {
        format!("# The store\n\nIt [saves](/src/store.rs#L{a}) and [loads](/src/store.rs#L{b}).\n")
    };
    let mut project = Project::built();
    project.write("src/store.rs", "fn save() {}\nfn load() {}\n");
    project.submit(STORE_FILE, &page([1, 2])).unwrap();
    project.write("src/store.rs", "fn load() {}\nfn save() {}\n");

    assert_eq!(project.submit(STORE_FILE, &page([1, 2])).unwrap_err().lines().count(), 2);
    project.submit(STORE_FILE, &page([2, 1])).unwrap();
}

#[test]
fn a_repair_is_told_of_new_citations_whose_lines_have_moved_meanwhile() {
    let (mut base, folder) = (Project::built(), Folder::default());
    let mut merged = base.clone();
    merged.submit(STORE_FILE, &format!("{STORE}\nIt [syncs](../../src/store.rs#L2).\n")).unwrap();
    for project in [&mut base, &mut merged] {
        project.replace("src/store.rs", "fn", "// Saves.\nfn");
    }
    let (old, new) = (base.files(), merged.files());
    let faults = Submission::new([&old, &new], &folder, STORE_FILE).unwrap().faults(&[]);
    assert_eq!(faults.len(), 2, "{faults:?}");
    assert!(faults[1].ends_with("what was L2 of src/store.rs is now L3"), "{faults:?}");
}

#[test]
fn a_link_of_peoples_may_go_only_where_its_code_may_have_gone() {
    const APPENDED: (&str, &str) =
        ("src/store.rs", "fn save() {\n    sync();\n}\n\nfn load() {}\n");
    const SHIFTED: (&str, &str) = ("src/store.rs", "use fs;\nfn save() {\n    sync();\n}\n");
    const REWRITTEN: (&str, &str) = ("src/store.rs", "use fs;\nfn save() {\n    flush();\n}\n");
    const RENAMED: (&str, &str) = ("src/disk.rs", "fn save() {\n    sync();\n}\n");
    let page = |link: &str| STORE.replace("It ", "Mine ").replace("store.rs#L1-L3", link);
    for ((path, code), from, allowed, refused) in [
        (APPENDED, "store.rs#L1-L3", "store.rs#L1-L3", "store.rs#L5"),
        (APPENDED, "store.rs#L2", "store.rs#L2", "store.rs#L1-L3"),
        (SHIFTED, "store.rs#L1-L3", "store.rs#L2-L4", "store.rs#L2"),
        (SHIFTED, "store.rs#L2", "store.rs#L3", "store.rs#L3-L4"),
        (REWRITTEN, "store.rs#L2", "store.rs#L3", "queue/claim.rs#L1"),
        (REWRITTEN, "store.rs#L1-L3", "store.rs#L2-L3", "queue/claim.rs#L1"),
        (REWRITTEN, "store.rs#L9", "store.rs#L2", "store.rs"),
        (RENAMED, "store.rs#L2", "disk.rs#L2", "disk.rs#L1"),
    ] {
        let mut project = Project::built();
        project.write(STORE_FILE, &page(from));
        project.0.remove("src/store.rs");
        project.write(path, code);
        let fault = project.submit(STORE_FILE, &page(refused));
        assert!(fault.is_err_and(|it| it.contains("put it back")), "{from} to {refused}");
        assert_eq!(project.submit(STORE_FILE, &page(allowed)), Ok(()), "{from} to {allowed}");
    }
}

#[test]
fn a_dot_is_the_whole_project_but_for_the_wiki() {
    for dot in [".", "./"] {
        let mut project = Project::built();
        project.submit(PLAN_FILE, &PLAN.replace("src/store.rs", dot)).unwrap();
        project.submit(STORE_FILE, STORE).unwrap();
        project.write("Makefile", "");
        assert_eq!(project.page("store").changes, ["Makefile is new"]);
        assert!(project.wiki(|wiki| wiki.lost_sources().is_empty() && wiki.uncovered().is_empty()));
    }
}

#[test]
fn a_page_is_the_same_with_its_accents_apart_or_with_bare_crs() {
    let mut project = Project::built();
    project.write("src/é.rs", "composed");
    project.write("src/u\u{308}.rs", "apart");
    let page = format!("{STORE}\n## Café\n\n[a](#café)\n[b](/src/é.rs#L1) [c](/src/ü.rs#L1)\n");
    project.submit(STORE_FILE, &page).unwrap();
    let seen = |it: &Project| {
        it.wiki(|wiki| (wiki.read("store").unwrap(), wiki.search("cafe\u{301}", 9).unwrap()))
    };
    let clean = seen(&project);
    assert_eq!((clean.0.citations.len(), clean.1.len()), (3, 1));
    for (from, to) in [("é", "e\u{301}"), ("\n", "\r")] {
        project.replace(STORE_FILE, from, to);
        assert_eq!(seen(&project), clean);
    }
}

#[test]
fn a_page_goes_on_watching_a_source_that_it_has_followed_out_of_the_plan() {
    let mut project = Project::built();
    let moved = project.0.remove("src/store.rs").unwrap();
    project.write("lib/store.rs", &moved);
    assert_eq!(project.page("store").changes, ["src/store.rs has moved to lib/store.rs"]);
    project.submit(STORE_FILE, &STORE.replace("src/", "lib/")).unwrap();
    assert_eq!(project.page("store").state(), WikiPageState::Current);
    assert!(project.wiki(|wiki| wiki.lost_sources() == ["src/store.rs"].into()));

    project.write("lib/store.rs", &format!("{moved}fn load() {{}}\n"));
    assert_eq!(project.page("store").changes, ["lib/store.rs has changed"]);
}

#[test]
fn an_index_that_a_formatter_has_wrapped_is_left_alone() {
    let mut project = Project::built();
    project.replace("docs/wiki/README.md", ": How", ":\n  How");
    assert!(project.wiki(|wiki| wiki.tidy()).is_empty());
    project.replace("docs/wiki/README.md", "How", "Why");
    assert_eq!(project.wiki(|wiki| wiki.tidy()).len(), 1);
}

#[test]
fn a_checkout_with_crlf_and_boms_is_as_current_and_as_unedited() {
    let mut project = Project::built();
    project
        .0
        .values_mut()
        .for_each(|text| *text = format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert!(project.due().is_empty() && !project.page("queue").edited);
    assert!(project.wiki(|wiki| wiki.tidy()).is_empty());
}

#[test]
fn each_kind_of_fault_is_sent_back_with_its_line() {
    for (addition, fault) in [
        (
            "[a](../../src/store.rs#L2-L4)",
            "store.md:5: src/store.rs ends at line 3, and has no L2-L4",
        ),
        ("[a](../../src/store.rs#L3-L2)", "no range of lines"),
        ("[a](../../src/store.rs#save)", "names no lines"),
        ("[a](src/store.rs#L1)", "(from here, write ../../src/store.rs#L1)"),
        ("[a](../../../etc/passwd)", "leads out of the project"),
        ("![a](cache.md)", "there is no docs/wiki/cache.md"),
        ("[a](#nowhere)", "has no heading #nowhere"),
        ("See `src/stove.rs:1`.", "there is no src/stove.rs"),
        ("```mermaid\nA --> B\n```", "does not begin with its kind"),
        ("```\nflowchart TD\n```", "its fence says `mermaid`"),
        ("```mermaid\nflowchart TD", "never closed"),
    ] {
        let faults = Project::planned().submit(STORE_FILE, &format!("{STORE}\n{addition}\n"));
        assert!(faults.as_ref().is_err_and(|it| it.contains(fault)), "{addition}: {faults:?}");
    }
    let fine = "[a](#the-store) [b](../../src) <a@b.example> `lib/x.c:9`\n\n```mermaid\n%% c\ngraph TD\n```";
    Project::planned().submit(STORE_FILE, &format!("{STORE}\n{fine}\n")).unwrap();
    assert!(Project::planned().submit(STORE_FILE, "# Store\n").unwrap_err().contains("cites no"));
}

#[test]
fn peoples_edits_and_deletions_outlast_every_rewrite_and_only_their_links_follow_the_code() {
    let mut project = Project::built();
    project.replace(QUEUE_FILE, "oldest", "cheapest");
    project.replace(QUEUE_FILE, RETRY, "");
    let edited = project.0[QUEUE_FILE].clone();
    let moved = edited.replace("#L1-L2", "#L2-L3");
    assert!(project.page("queue").edited && project.due().is_empty());
    assert!(project.submit(QUEUE_FILE, &moved).unwrap_err().contains("put it back"));

    project.replace("src/queue/claim.rs", "fn", "\nfn");
    project.submit(QUEUE_FILE, &moved).unwrap();

    assert!(project.submit(QUEUE_FILE, &queue()).unwrap_err().contains("the cheapest job"));
    assert!(project.submit(QUEUE_FILE, &(moved + RETRY)).unwrap_err().contains("took this out"));
}

#[test]
fn notes_that_are_not_rendered_are_peoples_too() {
    let mut project = Project::built();
    let noted = format!("{STORE}\n[//]: # (Ask Ann)\n[//]: # (or Bob)\n");
    project.write(STORE_FILE, &noted);
    let lost = project.submit(STORE_FILE, &noted.replace("[//]: # (or Bob)\n", "")).unwrap_err();
    assert!(lost.ends_with("word for word:\n[//]: # (or Bob)") && !lost.contains("Ann"), "{lost}");
    project.submit(STORE_FILE, &noted.replace("It ", "This ")).unwrap();

    project.replace(PLAN_FILE, "name = \"store\"", "name = \"store\" # Ann's");
    assert!(project.submit(PLAN_FILE, PLAN).unwrap_err().contains("the comment"));
    project.write(PLAN_FILE, &PLAN.replace("name = \"store\"", "name = \"ledger\""));
    project.tidy();
    assert_eq!(project.page("store").state(), WikiPageState::Manual);
}

#[test]
fn a_record_removes_no_file_that_a_plan_could_not_have_named() {
    let mut project = Project::built();
    let record = project.0["docs/wiki/_records/store.md.txt"].clone();
    for name in ["old", "deep/old"] {
        project.write(&format!("docs/wiki/{name}.md"), STORE);
        project.write(&format!("docs/wiki/_records/{name}.md.txt"), &record);
    }
    project.tidy();
    assert!(!project.0.contains_key("docs/wiki/old.md"));
    assert_eq!(project.page("deep/old").state(), WikiPageState::Manual);
}

#[test]
fn a_fault_in_peoples_text_is_shown_and_makes_no_work() {
    let mut project = Project::built();
    project.write(STORE_FILE, &format!("{STORE}\nAsk [Ann](../../OWNERS).\n"));
    assert!(project.page("store").faults[0].manual && project.due().is_empty());
    project.0.remove(QUEUE_FILE);
    assert_eq!(project.due(), ["store.md"]);
}

#[test]
fn a_new_plan_keeps_peoples_entries_and_drops_no_page_that_they_have_written_in() {
    let mut project = Project::built();
    let only_new = "[[pages]]\nname = 'all'\ntitle = 'All'\nsources = ['src']\n";
    assert!(
        project.submit(PLAN_FILE, &only_new.replace("src", "lib")).unwrap_err().contains("lib")
    );
    let mut edited = project.clone();
    edited.replace(PLAN_FILE, "The store", "Storage");
    assert_eq!(edited.due(), ["store.md"]);
    assert!(edited.submit(PLAN_FILE, only_new).unwrap_err().contains("the entry \"store\""));

    project.replace(QUEUE_FILE, "oldest", "cheapest");
    project.replace("docs/wiki/README.md", "# Wiki", "# Ours");
    assert!(
        project.0["docs/wiki/README.md"].contains(r"- [The queue](queue.md): How \[jobs\] wait.")
    );
    project.submit(PLAN_FILE, only_new).unwrap();
    project.tidy();

    assert_eq!(project.page("queue").state(), WikiPageState::Manual);
    assert!(!project.0.keys().any(|path| path.contains("store.md")));
    let index = &project.0["docs/wiki/README.md"];
    assert!(
        index.starts_with("# Ours") && index.contains("queue.md") && !index.contains("store.md")
    );
}

#[test]
fn a_record_with_both_sides_of_a_conflict_makes_its_page_stale_and_a_newer_one_is_refused() {
    const RECORD: &str = "docs/wiki/_records/store.md.txt";
    let mut project = Project::built();
    let ours = project.0[RECORD].clone();
    project.replace("src/store.rs", "sync", "flush");
    project.submit(STORE_FILE, &STORE.replace("It ", "This ")).unwrap();
    let both = format!("<<<<<<< HEAD\n{ours}=======\n{}>>>>>>> other\n", project.0[RECORD]);
    project.write(RECORD, &both);
    assert_eq!(project.due(), ["store.md"]);
    project.submit(STORE_FILE, &STORE.replace("It ", "The store ")).unwrap();
    assert!(project.due().is_empty());

    for (path, text) in [(RECORD, "stell-wiki 2\n"), (PLAN_FILE, "version = 2\npages = 7")] {
        let mut newer = project.clone();
        newer.write(path, text);
        let problem = Wiki::open(&newer.files(), &Folder::default()).unwrap_err();
        assert!(problem.message.contains("newer stell"), "{problem}");
    }
}

#[test]
fn a_search_puts_the_section_about_the_words_first_and_says_when_it_is_stale() {
    let mut project = Project::built();
    project.write("src/queue/retry.rs", "new");
    let found = project.wiki(|wiki| wiki.search("retry and save", 10)).unwrap();
    let found: Vec<_> = found.iter().map(|it| (&*it.anchor, it.line, it.stale)).collect();
    assert_eq!(found, [("retries", 5, true), ("the-store", 1, false)]);
    assert!(project.wiki(|wiki| wiki.search(" ?", 10)).is_err());
}

#[test]
fn the_folder_lies_within_the_project() {
    assert_eq!(Folder::try_from("./wiki/".to_owned()).unwrap().as_str(), "wiki");
    for path in ["", ".", "/wiki", "../wiki", "a/.git/b", "~/wiki"] {
        assert!(Folder::try_from(path.to_owned()).is_err(), "{path}");
    }
    let link = Files::new(["docs".to_owned()], |_| None);
    assert!(Wiki::open(&link, &Folder::default()).unwrap_err().message.starts_with("docs is"));
}
