//! Results that are too long for the conversation.

use crate::harness::*;

fn a_steps_results_beyond_the_limit_go_to_files_that_only_that_agent_can_read(world: World) {
    let flood = |n: u32| shell(format!("seq {n}00000 {n}06000"));
    let step = (2..=6).map(flood).fold(flood(1), Reply::and);
    world.model.script("flood", [step.clone(), say("Flooded.")]);
    world.exec("flood").success();
    let session = world.session("flood");

    let results = session.all("tool.completed");
    let spilled: Vec<_> = results.iter().map(|result| !result.text("file").is_empty()).collect();
    assert_eq!(spilled, [false, false, false, false, true, true]);
    let (file, preview) = (results[4].text("file"), &world.model.results("flood", 0)[4]);
    assert!(
        preview.len() < 2500
            && [file, "500000\n", "506000"].iter().all(|part| preview.contains(part))
    );
    assert_lacks(preview, "503000");

    let look = call("grep", json!({ "pattern": "503000", "path": file }))
        .and(shell(format!("grep -c . '{file}'")));
    world.model.script("flood", [step, say("Flooded."), look.clone()]);
    world.model.script("pry", [look]);
    let fork = world.stell(["fork", &session.id]).run().success().stdout;
    for id in [&session.id, fork.trim()] {
        world.stell(["exec", "--session", id, "Look."]).run().success();
        assert_contains(&world.model.results("flood", 2)[0], "503000");
        assert_contains(&world.model.results("flood", 2)[1], "6001");
        assert_eq!(&world.model.results("flood", 0)[4], preview);
    }
    world.exec("pry").success();
    assert_lacks(world.model.told("pry", 0), "6001");
    assert_contains(world.model.told("pry", 0), "hidden");
}

in_every_sandbox!(a_steps_results_beyond_the_limit_go_to_files_that_only_that_agent_can_read);

#[test]
fn a_small_window_lowers_the_limit() {
    let world = World::new();
    world.set("providers.scripted.context_window", 16_000);
    world.model.script("count", [shell("seq 1000"), shell("seq 5000")]);

    world.exec("count").success();

    assert_contains(world.model.told("count", 0), "\n500\n");
    assert_contains(world.model.told("count", 1), "too long to show");
}
