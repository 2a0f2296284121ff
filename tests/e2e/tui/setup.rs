//! The first run, and trusting a project.

use super::screen::*;
use crate::context::puppet::{Puppet, ROOMY, command, words};
use crate::harness::*;

#[test]
fn the_first_run_finds_tries_and_saves_a_model_and_then_asks_for_trust() {
    let world = World::new();
    let server = Puppet::start(&world, ROOMY, |request| match request.step {
        0 if !request.is_aside => command("pwd"),
        _ => words("Hello there."),
    });
    let screen = Screen::shell(&world);
    let settings = world.read(world.settings_file());
    world.write(world.settings_file(), settings.replace("model = \"scripted/model\"\n", ""));
    world.write(".stell/config.toml", "sandbox.level = 'full-access'\n");
    screen.stell("");

    assert_contains(screen.shows("❯ scripted/model"), "Choose a model");
    screen.press("Enter");
    assert_contains(screen.shows("Trust this project's settings?"), "sandbox.level");
    assert_eq!(server.heard().len(), 3);
    assert_contains(world.read(world.settings_file()), "model = \"scripted/model\"");
    screen.press("Down Enter");

    screen.shows("scripted/model · full-access");
    screen.enter("Hi");
    screen.answers("Hello there.");
    assert_eq!(world.session("Hi").only("turn.started").text("sandbox"), "full_access");
}

#[test]
fn broken_settings_end_it_with_their_cause() {
    let world = World::new();
    let screen = Screen::shell(&world);
    world.set("mode", "sideways");

    screen.stell("");

    let visible = screen.shows("status=2");
    assert_contains(&visible, "sideways");
    assert_lacks(&visible, IDLE);
}
