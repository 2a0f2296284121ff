//! The page of agents.

use super::screen::*;
use crate::harness::*;

#[test]
fn agents_that_wait_for_a_place_count_as_queued() {
    let (world, never) = (World::new(), Gate::new());
    world.set("agents.max_parallel", 1);
    world.model.script("Lead", [tasks(["Wait"; 3])]);
    world.model.script("Wait", [say("Never.").held(&never)]);
    let screen = Screen::open(&world, "");

    screen.enter("Lead");

    wait_until("the waits", || {
        world.sessions().iter().filter(|it| !it.all("model.waiting").is_empty()).count() == 2
    });
    never.wait_for(1);
    screen.write("typed later");
    screen.shows("typed later");
    screen.shows("1 working · 2 queued");
}

#[test]
fn a_subagent_can_be_read_told_and_cancelled_and_shows_its_diff() {
    let (world, gate, never) = (World::new(), Gate::new(), Gate::new());
    let ada = json!({ "id": "ada", "prompt": "Be ada", "verify": "test -e poem" });
    let bob = json!({ "id": "bob", "prompt": "Be bob" });
    world.model.script("Lead", [graph([ada, bob]), say("Led.")]);
    let steps = [write_file("poem", "roses\n"), shell("true").held(&gate), say("A poem.")];
    world.model.script("Be ada", steps);
    world.model.script("Be bob", [say("Never.").held(&never)]);
    let screen = Screen::open(&world, "");
    screen.enter("Lead");
    gate.wait_for(1);
    never.wait_for(1);
    screen.shows("2 working");

    screen.press("C-t");
    screen.shows("enter read");
    screen.press("Enter");
    screen.shows("Write poem");
    screen.press("d");
    assert_contains(screen.shows("Changes by ada"), "+ roses");
    screen.press("q m");
    screen.enter("Make it rhyme");
    screen.shows("Make it rhyme (read at the next step)");
    gate.open();
    screen.shows("A poem.");
    screen.press("q");
    screen.shows("1 done");
    screen.press("Down x");
    screen.shows("again to cancel bob");
    screen.press("x");
    screen.shows("1 dropped");
    screen.press("q");

    let visible = screen.answers("Led.");
    assert_contains(&visible, "ada · merged · PASS");
    assert_contains(&visible, "bob · cancelled");
    assert_contains(world.model.requests("Be ada")[2].texts("user").concat(), "Make it rhyme");
    assert_eq!(world.read("poem"), "roses\n");
}
