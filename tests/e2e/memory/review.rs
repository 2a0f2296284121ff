//! Nothing counts until the user has accepted it, and the user has the last word on all of it.

use std::fs;

use super::*;

const ZEBRA: &str = "Deploys go through the zebra pipeline.";
const QUESTION: &str = "How do deploys go?";

#[test]
fn what_an_agent_remembers_counts_only_once_accepted() {
    let world = World::new();
    world.model.script("learn", [remember(ZEBRA).and(remember("Deploys are by okapi."))]);
    world.exec("learn").success();
    let made = world.session("learn").all("memory.candidate_created");
    assert_eq!(column(&world, &["candidates"], "text"), [ZEBRA, "Deploys are by okapi."]);
    assert_contains(memory(&world, &["candidates"]).success().stdout, format!("\n+{ZEBRA}\n"));
    assert_lacks(told(&world, QUESTION), "zebra");

    assert_contains(
        memory(&world, &["accept", made[0].text("id"), "typo"]).exits(1).stderr,
        "typo",
    );
    memory(&world, &["accept", made[0].text("id")]).success();
    memory(&world, &["reject", "--all"]).success();

    let heard = told(&world, QUESTION);
    assert_contains(&heard, ZEBRA);
    assert_contains(&heard, "grant no permission");
    assert_lacks(&heard, "okapi");
    assert!(column(&world, &["candidates"], "id").is_empty());
}

#[test]
fn only_the_users_own_memories_follow_them_to_another_project() {
    let mut world = World::new();
    memory(&world, &["add", ZEBRA]).success();
    memory(&world, &["add", "--kind", "feedback", "Announce deploys first."]).success();
    world.sh("mkdir ~/other");
    world.project = world.home.join("other");

    let heard = told(&world, QUESTION);

    assert_contains(&heard, "Announce");
    assert_lacks(&heard, "zebra");
}

#[test]
fn an_agent_can_neither_read_nor_write_the_files() {
    let world = World::new();
    memory(&world, &["add", "--kind", "user", ZEBRA]).success();
    let file = column(&world, &["list"], "file").remove(0);
    world.write("pry.sh", format!("cat '{file}' README.md; echo planted >>'{file}'"));
    world.model.script("pry", [shell("sh pry.sh"), write_file(&file, "planted")]);

    world.exec("pry").success();

    assert_contains(world.model.told("pry", 0), "# A project");
    assert_lacks(world.model.told("pry", 0), "Deploys go");
    assert_eq!(column(&world, &["list"], "text"), [ZEBRA]);
}

#[test]
fn a_secret_is_refused_whether_its_look_or_its_value_tells() {
    let world = World::new();
    let secrets = ["The staging password is hunter22.", "Log in with plain-looking-words."];
    world.model.script("learn", [remember(secrets[0]), remember(secrets[1]), remember(ZEBRA)]);

    world.stell(["exec", "learn"]).env("DEPLOY_TOKEN", "plain-looking-words").run().success();

    assert_contains(world.model.told("learn", 0), "secrets are never stored");
    assert_contains(memory(&world, &["add", secrets[0]]).exits(2).stderr, "secret");
    assert_eq!(column(&world, &["candidates"], "text"), [ZEBRA]);
}

#[test]
fn edits_and_removals_are_in_the_history_and_can_be_rolled_back() {
    let world = World::new();
    memory(&world, &["add", ZEBRA]).success();
    let id = column(&world, &["list"], "id").remove(0);
    world.write("edit.sh", "sed -e \"$1\" \"$2\" >\"$2.new\" && mv \"$2.new\" \"$2\"");
    let edit = |script: &str| {
        world
            .stell(["memory", "edit", &id])
            .env("EDITOR", format!("sh edit.sh {script}"))
            .env("TMPDIR", &world.home)
            .run()
    };

    let refusal = edit("s/zebra/password=hunter22/").exits(2).stderr;
    let draft = refusal.lines().find_map(|line| line.split_once("what you wrote is in ")).unwrap();
    assert_contains(world.read(draft.1), "hunter22");
    assert_contains(edit("s/zebra/okapi/").success().stdout, "+Deploys go through the okapi");
    memory(&world, &["forget", &id]).success();
    assert_eq!(column(&world, &["history"], "cause"), ["forget", "edit", "add"]);

    let edited = column(&world, &["history"], "id").remove(1);
    assert_contains(memory(&world, &["rollback", &edited]).exits(1).stderr, "has changed since");
    memory(&world, &["rollback"]).success();
    memory(&world, &["rollback", &edited]).success();
    assert_eq!(memory(&world, &["show", &id]).success().stdout, format!("{ZEBRA}\n"));
}

#[test]
fn files_that_are_written_changed_and_removed_by_hand_count_at_once() {
    let world = World::new();
    let folder = world.stell_home.join("memory");
    world.write(folder.join("ship.md"), format!("\u{feff}---\r\ntype: feedback\r\n---\r\n{ZEBRA}"));
    world.write(folder.join("torn.md"), "---\ntype: user\n");
    assert_contains(memory(&world, &["list"]).success().stderr, "torn.md is skipped");
    assert_contains(told(&world, QUESTION), format!("(feedback) {ZEBRA}"));
    assert_contains(world.read(folder.join("MEMORY.md")), "[ship](ship.md)");

    world.write(folder.join("ship.md"), "Deploys are by \x1b[2Jokapi.");
    assert_contains(told(&world, QUESTION), "okapi");
    assert_contains(memory(&world, &["search", "deploy"]).success().stdout, "are by okapi");

    fs::remove_file(folder.join("ship.md")).unwrap();
    assert_lacks(told(&world, QUESTION), "okapi");
}
