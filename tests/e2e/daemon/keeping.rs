//! Renaming and deleting sessions.

use crate::harness::*;

fn titles(world: &World) -> Vec<String> {
    let rows = world.stell(["sessions", "--json"]).run().success().rows();
    rows.iter().map(|row| row["title"].as_str().unwrap().to_owned()).collect()
}

fn delete(world: &World, id: &str) -> Finished {
    world.stell(["delete", id]).run()
}

#[test]
fn a_new_title_is_taken_in_mid_turn_and_outlasts_the_index() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [say("Done.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);

    world.stell(["rename", &session.id, " 新 <b>name</b> "]).run().success();
    for wrong in [" ", "two\nlines", &"x".repeat(201)] {
        assert_contains(
            world.stell(["rename", &session.id, wrong]).run().exits(2).stderr,
            "one line",
        );
    }
    assert_contains(delete(&world, &session.id).exits(1).stderr, "in the middle of a turn");
    gate.open();
    session.wait_for("turn.completed");
    world.stell(["stop"]).run().success();
    world.sh("rm $STELL_HOME/index.db*");
    world.stell(["fork", &session.id]).run().success();

    assert_eq!(titles(&world), ["新 <b>name</b>"; 2]);
}

#[test]
fn a_session_goes_with_the_subagents_of_all_its_turns_and_leaves_their_branches() {
    let world = World::new();
    world.model.script("work", [task("child"), say("Once."), say("Twice.")]);
    world.model.script("child", [shell("echo half > unmerged"), error(400)]);
    world.model.script("bystander", [say("Done.")]);
    world.exec("work").success();
    let (top, child) = (world.session("work"), world.session("child"));
    world.stell(["exec", "--session", &top.id, "again"]).run().success();
    world.exec("bystander").success();
    assert_contains(delete(&world, &child.id).exits(2).stderr, &top.id);

    let printed = delete(&world, &top.id).success().stdout;

    assert_eq!(printed, format!("Kept the branch stell/{}\nDeleted 2 sessions.\n", child.id));
    assert_eq!(world.sh(format!("git show stell/{}:unmerged", child.id)), "half\n");
    assert_eq!((titles(&world), world.sessions().len()), (vec!["bystander".to_owned()], 1));
    assert_contains(delete(&world, &top.id).exits(1).stderr, "there is no session");
    assert_lacks(world.stell(["gc"]).run().success().stdout, "Kept");
}

#[test]
fn a_fork_outlives_its_origin_whose_log_goes_with_the_last_fork() {
    let world = World::new();
    world.model.script("work", [say("First."), say("Second.")]);
    world.exec("work").success();
    let fork = |id: &str| world.stell(["fork", id]).run().success().stdout.trim().to_owned();
    let origin = world.session("work").id;
    let middle = fork(&origin);
    let last = fork(&middle);

    delete(&world, &origin).success();
    delete(&world, &middle).success();
    world.stell(["stop"]).run().success();

    assert_eq!(titles(&world).len(), 1);
    assert_contains(world.stell(["log", &origin]).run().exits(1).stderr, "there is no session");
    assert_eq!(
        world.stell(["exec", "--session", &last, "more"]).run().success().stdout,
        "Second.\n"
    );
    delete(&world, &last).success();
    assert!(world.sessions().is_empty());
}

#[test]
fn what_a_worktree_still_holds_is_put_on_its_branch_or_else_the_session_stays() {
    let world = World::new();
    world.model.script("work", [write_file("turn", "agent\n")]);
    world.stell(["exec", "--worktree", "work"]).run().success();
    let session = world.session("work");
    let workspace = session.only("session.created").text("workspace").to_owned();
    world.write(format!("{workspace}/later"), "user\n");

    world.sh("mv .git ../away");
    assert_contains(delete(&world, &session.id).exits(1).stderr, "is on no branch");
    assert!(world.exists(format!("{workspace}/later")));
    world.sh("mv ../away .git");
    delete(&world, &session.id).success();

    assert_eq!(
        world.sh(format!("git show stell/{0}:turn stell/{0}:later", session.id)),
        "agent\nuser\n"
    );
    assert_eq!(world.sh("git for-each-ref refs/stell"), "");
    assert!(!world.exists(workspace));
}

#[test]
fn what_the_user_has_left_in_the_worktree_of_a_resting_teammate_is_kept() {
    let world = World::new();
    let team = call("team_create", json!({ "teammates": [{ "name": "ann", "prompt": "<ann>" }] }));
    world.model.script("work", [team, say("Waiting."), say("Done.")]);
    world.model.script("<ann>", [write_file("merged", "")]);
    world.exec("work").success();
    let ann = world.session("<ann>");
    world.write(format!("{}/later", ann.only("session.created").text("workspace")), "user\n");

    delete(&world, &world.session("work").id).success();

    assert_eq!(world.sh(format!("git show stell/{}:later", ann.id)), "user\n");
    assert_eq!(world.sh("git for-each-ref refs/stell; ls $STELL_HOME/worktrees"), "");
}
