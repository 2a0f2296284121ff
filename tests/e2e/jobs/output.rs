//! Reading a job's output.

use super::*;

#[test]
fn each_read_gives_what_is_new_and_a_wait_can_run_out() {
    let world = World::new();
    world.model.script(
        "work",
        [
            start(format!("echo one; {}; echo two >&2; exit 2", after("go"))),
            call("bg_output", json!({ "job": "j1", "wait_s": 60 })),
            call("bg_output", json!({ "job": "j1", "until": "one", "wait_s": 0.1 })),
            shell("touch go"),
            output_at_the_end(),
            call("bg_output", json!({ "job": "j1", "from": 0 })),
            call("bg_output", json!({ "job": "../j1" })),
        ],
    );

    world.exec("work").success();

    let told = |step| world.model.told("work", step);
    assert_eq!(told(1), "one\n[job j1 is running]");
    assert_eq!(told(2), "[no new output]\n[job j1 is running]\n[stopped waiting after 0.1 s]");
    assert_eq!(told(4), "two\n[job j1 has ended: exit status 2]");
    assert_contains(told(5), "one\ntwo\n");
    assert_contains(told(6), "the jobs are j1 (echo one");
}

#[test]
fn a_flood_is_capped_on_disk_and_in_the_result_and_the_loss_is_stated() {
    let world = World::new();
    world.model.script("work", [start("yes | head -c 50000000; echo end"), output_at_the_end()]);

    world.exec("work").success();

    let told = world.model.told("work", 1);
    assert!(told.len() < 31_000);
    assert_contains(&told, "[45805700 bytes are no longer kept]");
    assert_contains(&told, "`from: 45805700` shows them");
    assert_contains(&told, "y\nend\n[job j1 has ended: exit status 0]");
    let spool = world.session("work").log.with_file_name("jobs/j1.spool");
    assert!(spool.metadata().unwrap().len() < 5 << 20);
}

#[test]
fn a_job_that_never_stops_printing_can_be_killed() {
    let world = World::new();
    let kill = call("bg_kill", json!({ "job": "j1" }));
    world.model.script("work", [start("yes"), output_until("y"), kill]);

    world.exec("work").success();

    assert_contains(world.model.told("work", 2), "killed by bg_kill");
    assert_only_the_supervisor_is_left(&world);
}
