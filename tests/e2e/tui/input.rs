//! What can be typed.

use super::screen::*;
use crate::harness::*;

#[test]
fn a_message_holds_lines_a_completed_file_and_a_paste_and_is_recalled_in_the_next_run() {
    let world = World::new();
    world.write("src/deep/parser.rs", "");
    world.model.script("Read", [say("Read it.")]);
    let pasted = Vec::from_iter((1..=30).map(|number| format!("line {number}"))).join("\n");
    let screen = Screen::open(&world, "");

    screen.write("Read @dpars");
    screen.shows("❯ @src/deep/parser.rs");
    screen.press("Tab C-j");
    screen.tmux(&["set-buffer", &pasted, ";", "paste-buffer", "-p"]);
    screen.shows("[Paste 1: 30 lines]");
    screen.press("Enter");

    screen.answers("Read it.");
    world.session(&format!("Read @src/deep/parser.rs \n{pasted}"));
    screen.press("C-d");
    screen.shows("status=0");
    screen.stell("");
    screen.shows(IDLE);
    screen.press("C-r");
    screen.write("PARSER");
    screen.shows("❯ Read @src/deep/parser.rs");
}

#[test]
fn the_editor_rewrites_the_message() {
    let world = World::new();
    let screen = Screen::shell(&world);
    screen.enter("EDITOR='sed -i s/rough/fine/' ../../stell");
    screen.shows(IDLE);

    screen.write("a rough draft");
    screen.press("C-g");

    screen.shows("› a fine draft");
    screen.write(", still typed");
    screen.shows("› a fine draft, still typed");
}

#[test]
fn a_command_line_runs_in_the_sandbox_and_the_agent_sees_its_output() {
    let world = World::new();
    world.model.script("", [say("Seen.")]);
    let screen = Screen::open(&world, "");

    screen.enter("!echo sum-$((1+1)); touch ~/outside");
    assert_contains(screen.shows("It ended with status 1."), "! echo sum-");
    screen.enter("!sleep 600");
    let is_asleep = || world.processes().iter().any(|it| it.command == "sleep 600");
    wait_until("the command", is_asleep);
    screen.press("Escape");
    wait_until("the command's end", || !is_asleep());
    screen.enter("Look");

    screen.answers("Seen.");
    assert_contains(world.model.requests("")[0].texts("user").concat(), "sum-2");
    assert!(!world.home.join("outside").exists());
}

#[test]
fn an_image_goes_with_the_message_that_names_it() {
    let world = World::new();
    world.write(
        "dot.gif",
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;",
    );
    world.model.script("See", [say("A dot.")]);
    let screen = Screen::open(&world, "");

    screen.enter("See dot.gif");

    assert_contains(screen.answers("A dot."), "with 1 image");
    assert_contains(world.model.requests("See")[0].body.to_string(), "data:image/gif;base64,");
}

#[test]
fn a_message_that_names_too_large_an_image_goes_without_it() {
    let world = World::new();
    // The client refuses the first, and the supervisor the second.
    for (name, mebibytes) in [("huge.gif", 8), ("large.gif", 4)] {
        world.write(name, [&b"GIF89a\x01\0\x01\0"[..], &vec![b';'; mebibytes << 20][..]].concat());
    }
    world.model.script("Shrink", [say("One done."), say("Both done.")]);
    let screen = Screen::open(&world, "");

    screen.enter("Shrink huge.gif");
    screen.answers("One done.");
    screen.enter("And large.gif");
    screen.answers("Both done.");

    assert_eq!(screen.all().matches("goes without images").count(), 2);
    assert_lacks(world.model.requests("Shrink")[1].body.to_string(), "data:image");
}

#[test]
fn every_command_is_offered_and_one_that_is_misspelt_is_given_back() {
    let world = World::new();
    world.model.script("Hello", [say("Good day.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Hello");
    screen.answers("Good day.");

    screen.enter("/cots");
    assert_contains(screen.shows("there is no command /cots"), "› /cots");
    screen.press("C-u");
    screen.enter("/clear");
    screen.shows("/new starts a new session");
    screen.press("C-u");
    screen.enter("/help");
    screen.shows("ctrl-g");
    let names = "help new resume fork model mode plan compact context cost diff undo redo agents \
                 jobs memory skills mcp permissions export quit";
    let help = screen.all();
    names.split(' ').for_each(|name| assert_contains(&help, format!("\n  /{name} ")));
    screen.enter("/permissions");
    screen.shows("The mode is auto");
    screen.enter("/export talk.md");
    screen.shows("Wrote");
    assert_contains(world.read("talk.md"), "## You\n\nHello\n\n## stell\n\nGood day.\n");
}
