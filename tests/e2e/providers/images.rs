//! Pictures on their way to the model.

use crate::harness::*;

/// One pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
const URL: &str = "data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";

fn images_sent(world: &World, marker: &str) -> Vec<usize> {
    let requests = world.model.requests(marker).into_iter();
    requests.map(|request| request.body.to_string().matches(URL).count()).collect()
}

#[test]
fn attached_images_reach_the_model_at_each_step_and_stay_out_of_the_log() {
    let world = World::new();
    world.write("shots/a.gif", GIF);
    world.write("shots/misnamed.png", GIF);
    world.model.script("look", [shell("true")]);

    let images = ["--image", "a.gif", "--image", "misnamed.png"];
    world.stell(["exec", "-C", "shots", "look"]).args(images).run().success();

    assert_eq!(images_sent(&world, "look"), [2, 2]);
    assert_lacks(world.read(world.session("look").log), "R0lGOD");
}

#[test]
fn an_image_that_the_agent_reads_reaches_only_a_model_that_takes_images() {
    let world = World::new();
    world.write("a.gif", GIF);
    world.model.script("look", [call("read_file", json!({ "path": "a.gif" }))]);

    world.exec("look").success();
    world.set("providers.scripted.images", false);
    world.exec("look").success();

    assert_eq!(images_sent(&world, "look"), [0, 1, 0, 0]);
}

#[test]
fn a_file_that_cannot_be_attached_is_wrong_usage_and_starts_no_session() {
    let world = World::new();
    world.write("huge.gif", GIF.repeat(300_000));
    for (file, why) in [
        ("gone.png", "cannot attach gone.png"),
        ("README.md", "not a PNG, JPEG, GIF or WebP"),
        ("huge.gif", "over 7 MiB"),
    ] {
        assert_contains(world.stell(["exec", "--image", file, "look"]).run().exits(2).stderr, why);
    }
    assert!(world.sessions().is_empty());
}
