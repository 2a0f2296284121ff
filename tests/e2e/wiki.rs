//! A project's wiki: building it, keeping it true, and searching it.

use crate::harness::*;

const PLANNER: &str = "Plan the wiki in docs/wiki/plan.toml";
const QUEUE_WRITER: &str = "Write the wiki page docs/wiki/queue.md";
const STORE_WRITER: &str = "Write the wiki page docs/wiki/store.md";
const QUEUE_FILE: &str = "docs/wiki/queue.md";
const STORE_FILE: &str = "docs/wiki/store.md";
const PLAN: &str = r#"version = 1

[[pages]]
name = "queue"
title = "The queue"
about = "How jobs wait."
sources = ["src/queue"]

[[pages]]
name = "store"
title = "The store"
about = "Where jobs are kept."
sources = ["src/store.rs"]
"#;
const QUEUE: &str = "# The queue

A worker [claims](../../src/queue/claim.rs#L1-L2) the oldest job in [the store](store.md).

## Retries

A failed job is tried twice more.

```mermaid
flowchart LR
    waiting --> claimed --> done
```
";
const STORE: &str = "# The store\n\nIt [saves](../../src/store.rs#L1) each job to a ledger.\n";

fn project() -> World {
    let world = World::new();
    world.write("src/queue/claim.rs", "fn claim() {\n}\n");
    world.write("src/store.rs", "fn save() {}\n");
    world.sh("git add . && git commit -qm 'Add the code'");
    world.model.script(PLANNER, [write_file("docs/wiki/plan.toml", PLAN)]);
    world.model.script(QUEUE_WRITER, [write_file(QUEUE_FILE, QUEUE)]);
    world.model.script(STORE_WRITER, [write_file(STORE_FILE, STORE)]);
    world
}

fn wiki<'a>(world: &World, arguments: impl IntoIterator<Item = &'a str>) -> Finished {
    world.stell(["wiki"].into_iter().chain(arguments)).run()
}

fn requests(world: &World) -> [usize; 3] {
    [PLANNER, QUEUE_WRITER, STORE_WRITER].map(|agent| world.model.requests(agent).len())
}

/// By the shell, which need not have read the file.
fn overwrite(path: &str, text: &str) -> Reply {
    shell(format!("cat > {path} <<'END'\n{text}END"))
}

/// All that stell and the user have told the agent of the last request.
fn heard(world: &World, agent: &str) -> String {
    world.model.requests(agent).last().unwrap().texts("user").join("\n")
}

#[test]
fn a_build_has_a_bad_citation_and_a_stray_change_repaired_and_can_be_undone() {
    let world = project();
    let sloppy =
        write_file(STORE_FILE, &STORE.replace("#L1", "#L1-L40")).and(write_file("notes", "x"));
    let mended = overwrite(STORE_FILE, STORE).and(shell("rm notes"));
    world.model.script(STORE_WRITER, [sloppy, say("Done."), mended]);
    assert_contains(wiki(&world, ["update"]).exits(1).stderr, "stell wiki build");
    world.write(".gitignore", "_*\n");
    assert_contains(wiki(&world, ["build"]).exits(1).stderr, "git ignores docs/wiki/_records/");
    world.write(".gitignore", "");

    let mut build = world.stell(["wiki", "build", "It is for operators."]);
    let build = build.current_dir(world.path("src")).run().success();

    assert_contains(&build.stdout, "Written in docs/wiki: plan.toml, queue.md, store.md.");
    assert_contains(heard(&world, PLANNER), "It is for operators.");
    let repair = heard(&world, STORE_WRITER);
    assert_contains(
        &repair,
        "docs/wiki/store.md:3: src/store.rs ends at line 1, and has no L1-L40",
    );
    assert_contains(&repair, "notes is not yours to change");
    assert_eq!([world.read(QUEUE_FILE), world.read(STORE_FILE)], [QUEUE, STORE]);
    assert!(!world.exists("notes"));
    assert_contains(world.read("docs/wiki/README.md"), "- [The queue](queue.md): How jobs wait.");
    wiki(&world, ["check"]).success();

    let is_build = |it: &Session| it.all("task.created").len() == 3;
    let session = world.sessions().into_iter().find(is_build).unwrap();
    world.stell(["undo", &session.id]).run().success();
    assert!(files_under(world.path("docs")).is_empty());
}

#[test]
fn an_update_in_a_clone_with_crlf_rewrites_only_the_page_whose_source_has_changed() {
    let mut world = project();
    wiki(&world, ["build"]).success();
    world.sh(
        "git add . && git commit -qm 'Add the wiki' && git clone -qc core.autocrlf=true . ../clone",
    );
    world.project.set_file_name("clone");
    assert_contains(world.read(QUEUE_FILE), "\r\n");
    let [planner, queue, store] = requests(&world);

    let settings = world.read(world.settings_file());
    world.write(world.settings_file(), settings.replace("model = \"scripted/model\"", ""));

    assert_contains(wiki(&world, ["update"]).success().stdout, "No page in docs/wiki needs");
    assert_eq!(world.sh("git status --porcelain"), "");

    world.write("src/store.rs", "use std::fs;\r\nfn save() {}\r\n");
    world.write("mail/send.rs", "fn send() {}\n");
    world.sh("git init -q src/queue/vendored && truncate -s 17M src/queue/dump");
    let check = wiki(&world, ["check"]).exits(1);
    assert_eq!(check.stdout, "docs/wiki/store.md: stale: src/store.rs has changed\n");
    wiki(&world, ["check", "--allow-stale"]).success();
    assert_contains(wiki(&world, ["update"]).exits(1).stderr, "no model is set up");
    world.write(world.settings_file(), settings);
    world.model.script(STORE_WRITER, [overwrite(STORE_FILE, &STORE.replace("#L1", "#L2"))]);

    let update = wiki(&world, ["update"]).success();

    assert_eq!(requests(&world), [planner, queue, store + 2]);
    assert_contains(heard(&world, STORE_WRITER), "- src/store.rs has changed");
    assert_contains(world.read(STORE_FILE), "store.rs#L2");
    assert_contains(&update.stdout, "would plan: mail/send.rs");
    wiki(&world, ["check"]).success();
}

#[test]
fn peoples_edits_are_kept_by_an_update_and_by_a_second_build_whatever_the_model_does() {
    const NOTE: &str = "\nNever run two workers on one disk.\n";
    let world = project();
    wiki(&world, ["build"]).success();
    world.write(STORE_FILE, format!("{STORE}{NOTE}"));
    world.write("docs/wiki/on call.md", "# On call\n\nRing Ann.\n");
    world.write("src/store.rs", "fn save() { sync() }\n");
    let revised = STORE.replace("ledger", "synced ledger");
    let (careless, careful) = (overwrite(STORE_FILE, &revised), format!("{revised}{NOTE}"));
    world.model.script(STORE_WRITER, [careless, say("Done."), overwrite(STORE_FILE, &careful)]);

    wiki(&world, ["update"]).success();

    assert_contains(heard(&world, STORE_WRITER), format!("put it back word for word:{NOTE}"));
    assert_eq!(world.read(STORE_FILE), careful);
    assert_contains(world.read("docs/wiki/README.md"), "[On call](on%20call.md)");

    world.model.script(PLANNER, [say("It fits.")]);
    world.model.script(QUEUE_WRITER, [overwrite(QUEUE_FILE, &QUEUE.replace("twice", "once"))]);
    world.model.script(STORE_WRITER, [overwrite(STORE_FILE, STORE), say("Done."), say("No.")]);

    assert_contains(wiki(&world, ["build"]).exits(1).stderr, "1 of 3 tasks were not merged");

    assert_eq!(world.read(STORE_FILE), careful);
    assert_contains(world.read(QUEUE_FILE), "once more");
    let pages = wiki(&world, ["list", "--json"]).success().json();
    let states = pages.as_array().unwrap().iter().map(|it| json!([it["state"], it["edited"]]));
    assert_eq!(
        json!(Vec::from_iter(states)),
        json!([["current", false], ["current", true], ["manual", false]])
    );
}

#[test]
fn a_page_that_goes_stale_or_breaks_during_a_run_is_written_once_more_and_then_named() {
    let (world, gate) = (project(), Gate::new());
    let linked = QUEUE.replace("store.md", "store.md#format");
    world.model.script(QUEUE_WRITER, [write_file(QUEUE_FILE, &linked)]);
    world.model.script(STORE_WRITER, [write_file(STORE_FILE, STORE).held(&gate)]);
    let build = world.stell(["wiki", "build"]).start();
    gate.wait_for(1);
    wait_until("the first page", || world.exists(QUEUE_FILE));
    let again = Gate::new();
    world.model.script(QUEUE_WRITER, [overwrite(QUEUE_FILE, QUEUE).held(&again)]);
    gate.open();
    again.wait_for(1);
    world.write("src/queue/retry.rs", "fn retry() {}\n");
    again.open();

    let build = build.wait().exits(1);

    assert_contains(&build.stderr, "after another rewrite: docs/wiki/queue.md\n");
    assert_contains(&build.stderr, "Written in docs/wiki: plan.toml, queue.md, store.md.");
    assert_eq!(world.read(QUEUE_FILE), QUEUE);

    world.sh("rm -r src/queue");
    world.model.script(QUEUE_WRITER, [shell(format!("rm {QUEUE_FILE}"))]);
    let update = wiki(&world, ["update"]).success();
    assert_contains(&update.stdout, "Deleted in docs/wiki: queue.md.");
    assert_lacks(&update.stdout, "Written");
}

#[test]
fn a_dropped_page_is_removed_and_named_unless_a_rule_forbids_it() {
    let world = project();
    wiki(&world, ["build"]).success();
    let only_store = "[[pages]]\nname = 'store'\ntitle = 'The store'\n\
        about = 'Where jobs are kept.'\nsources = ['src/store.rs']\n";
    world.write("docs/wiki/plan.toml", only_store);
    world.set("permissions.deny", ["write_file(docs/wiki/queue.md)"]);
    assert_contains(wiki(&world, ["update"]).exits(1).stderr, "the wiki cannot be tidied");
    assert_eq!(world.read(QUEUE_FILE), QUEUE);

    world.set("permissions.deny", ["write_file(docs/wiki/other.md)"]);
    let update = wiki(&world, ["update"]).success();

    assert_contains(&update.stderr, "the plan no longer has: docs/wiki/queue.md");
    assert!(!world.exists(QUEUE_FILE));
}

#[test]
fn an_agent_searches_its_own_version_of_the_pages_that_it_may_read() {
    let world = project();
    wiki(&world, ["build"]).success();
    world.write("src/queue/retry.rs", "fn retry() {}\n");
    let search = |query: &str| {
        call("call_tool", json!({ "name": "wiki_search", "arguments": { "query": query } }))
    };
    let own_page =
        write_file("docs/wiki/zebra.md", "# Zebras\n\nThey have stripes. [See](no.png)\n");
    world
        .model
        .script("Look it up", [search("retry"), search("ledger"), own_page, search("stripes")]);

    world.exec("Look it up").success();

    let retries = world.model.told("Look it up", 0);
    assert!(retries.starts_with("## Retries (docs/wiki/queue.md:5)\n[stell: this page is stale"));
    assert_contains(world.model.told("Look it up", 1), "(docs/wiki/store.md:1)\nIt [saves]");
    assert_contains(world.model.told("Look it up", 3), "They have stripes.");
    let found = wiki(&world, ["search", "retry", "stripes"]).success().stdout;
    assert_contains(&found, "queue.md:5: Retries (stale)");
    assert_contains(&found, "zebra.md:1: Zebras (has faults)");

    world.set("permissions.deny", ["read_file(docs/wiki/store.md)"]);
    world.set("sandbox.hide", ["docs/wiki/zebra.md"]);
    world.model.script("Pry", [search("ledger stripes worker")]);
    world.exec("Pry").success();

    let told = world.model.told("Pry", 0);
    assert_contains(&told, "A worker");
    ["ledger", "stripes"].into_iter().for_each(|secret| assert_lacks(&told, secret));
}

#[test]
fn a_build_that_is_killed_or_cancelled_goes_on_and_writes_no_page_twice() {
    let (world, gate) = (project(), Gate::new());
    world.model.script(STORE_WRITER, [write_file(STORE_FILE, STORE).held(&gate)]);
    let session = world.session_by_id(wiki(&world, ["build", "--detach"]).success().stdout.trim());
    gate.wait_for(1);
    wait_until("the first page", || session.all("task.ended").len() == 2);

    world.kill_supervisor();
    let _attached = world.stell(["attach", &session.id]).start();
    gate.wait_for(2);
    assert_eq!(session.all("task.created").len(), 3);
    world.stell(["cancel", &session.id]).run().success();
    session.wait_for("turn.failed");
    gate.open();
    world.stell(["resume", &session.id]).run().success();

    assert_eq!(requests(&world)[..2], [2, 2]);
    assert_eq!(session.all("task.created").len(), 4);
    assert_contains(world.read("docs/wiki/README.md"), "[The store](store.md)");
    wiki(&world, ["check"]).success();
}
