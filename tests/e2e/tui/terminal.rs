//! What the interface does to the terminal, and what it leaves of it.

use nix::sys::signal::Signal;

use super::screen::*;
use crate::harness::*;

#[test]
fn a_resize_redraws_the_live_lines_and_leaves_no_copy_of_them() {
    let world = World::new();
    world.model.script("Talk", [say("Wide: 日本語 and 🦀.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Talk");
    screen.answers("Wide: 日本語 and 🦀.");
    screen.write("a draft that is long enough to need two rows of fifty columns");
    screen.shows("fifty columns");

    for (width, height) in [(50, 30), (120, 40), (80, 24)] {
        screen.tmux(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
        let expected = ["─".repeat(width), "─".repeat(width)];
        wait_until("two rules of the new width", || {
            let all = screen.all();
            all.lines().map(str::trim_end).filter(|line| line.contains('─')).eq(&expected)
        });
        screen.assert_once("a draft");
        screen.assert_once("Wide: 日本語 and 🦀.");
    }
}

#[test]
fn a_signal_restores_the_terminal_even_from_a_page() {
    let world = World::new();
    let screen = Screen::shell(&world);
    screen
        .enter("stty -g > ../before; ../../stell; echo status=$?; stty -g > ../after; echo end$?");
    screen.shows(IDLE);
    screen.press("C-o");
    screen.shows("esc back");
    let modes = || screen.tmux(&["display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}"]);
    assert_eq!(modes(), "101\n");

    signal(screen.pid(), Signal::SIGTERM);

    let visible = screen.shows("end0");
    assert_contains(&visible, "status=143");
    assert_lacks(&visible, IDLE);
    assert_eq!(modes(), "011\n");
    assert_eq!(world.read("../before"), world.read("../after"));
}

#[test]
fn escape_sequences_of_a_model_or_a_command_never_reach_the_terminal() {
    let world = World::new();
    let prints = shell(r"printf 'out\033]2;%s\007put' owned");
    world.model.script("Talk", [prints, say("an\u{1b}]2;owned\u{7}swer &#27;]2;owned&#7;")]);
    let screen = Screen::open(&world, "");

    screen.enter("Talk");

    assert_contains(screen.answers("answer"), "output");
    assert_lacks(screen.tmux(&["display", "-p", "#{pane_title}"]), "owned");
}

#[test]
fn no_color_turns_the_colours_off() {
    let world = World::new();
    let screen = Screen::shell(&world);
    for (variable, has_colour) in [("NO_COLOR=1", false), ("NO_COLOR=", true)] {
        screen.enter(&format!("clear; {variable} ../../stell; echo status=$?"));
        screen.loses("status=0");
        screen.shows(IDLE);
        let painted = screen.tmux(&["capture-pane", "-pe"]);
        assert_eq!(painted.contains("[36m") || painted.contains("[38;5;6m"), has_colour);
        screen.press("C-d");
        screen.shows("status=0");
    }
}

#[test]
fn the_end_of_a_turn_rings_in_a_terminal_that_has_lost_the_focus() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("Slow", [say("At last.").held(&gate)]);
    let screen = Screen::open(&world, "");
    screen.enter("Slow");
    screen.write("\x1b[Oaway");
    screen.shows("› away");
    let has_rung = || screen.tmux(&["display", "-p", "#{window_bell_flag}"]) == "1\n";
    assert!(!has_rung());

    gate.open();

    wait_until("the bell", has_rung);
}

#[test]
fn without_a_terminal_it_says_what_to_use() {
    let world = World::new();
    assert_contains(world.stell([]).run().exits(2).stderr, "`stell exec PROMPT`");
    assert_eq!(world.supervisor(), None);
}
