//! Reading and changing the board while it runs.

use super::*;

/// `slow` makes a file and waits at the gate. `next` depends on it. Both are in the background.
fn two_in_a_row(world: &World, gate: &Gate) -> Reply {
    let slow = [write_file("slow", "half"), say("Slow but sure.").held(gate), say("Read it.")];
    graph([
        job(world, "slow", json!({ "background": true }), slow),
        job(world, "next", json!({ "background": true, "depends_on": ["slow"] }), []),
    ])
}

#[test]
fn a_leader_lists_changes_and_awaits_its_tasks() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("<revised>", [write_file("revised", "")]);
    let update = |fields| call("task_update", fields);
    let replies = [
        two_in_a_row(&world, &gate),
        call("task_wait", json!({ "timeout_s": 0.1 })),
        update(json!({ "id": "slow", "prompt": "too late" })),
        update(json!({ "id": "next", "depends_on": ["next"] })),
        update(json!({ "id": "next", "prompt": "<revised>", "verify": "test -e revised" })),
        call("task_list", "{}"),
        call("task_wait", json!({ "ids": ["next"] })),
    ];
    lead(&world, replies);
    let run = world.stell(["exec", "parent"]).start();
    wait_until("the last wait", || world.session("parent").all("tool.started").len() == 7);
    gate.open();

    run.wait().success();

    let told = |step| world.model.told("parent", step);
    assert_contains(told(1), "Task next waits for slow");
    assert_contains(told(2), "already started");
    assert_contains(told(3), "cycle");
    assert_contains(told(5), "is running (<slow>)\n- Task next waits for slow (<revised>)");
    assert_contains(told(6), "its work is merged. Verdict: PASS");
}

#[test]
fn a_cancelled_task_keeps_its_work_on_a_branch_and_blocks_its_dependents() {
    let (world, gate, leads_gate) = (World::new(), Gate::new(), Gate::new());
    let cancel = |id| call("task_cancel", json!({ "id": id })).held(&leads_gate);
    lead(&world, [two_in_a_row(&world, &gate), cancel("nobody"), cancel("slow")]);
    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(1);
    leads_gate.open();

    run.wait().success();

    assert_contains(world.model.told("parent", 1), "On the board are: next, slow");
    assert_ended(&world, "slow", "cancelled");
    assert_ended(&world, "next", "skipped blocked");
    assert_eq!(on_branch(&world, "slow", "slow"), "half");
    assert_eq!(world.sh("git status --short; ls ~/.stell/worktrees"), "");
}

#[test]
fn the_leader_and_the_user_can_write_to_a_running_task() {
    let (world, gate, leads_gate) = (World::new(), Gate::new(), Gate::new());
    let mail = call("send_message", json!({ "to": "slow", "text": "From above." }));
    lead(&world, [two_in_a_row(&world, &gate), mail.held(&leads_gate)]);
    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(1);
    leads_gate.open();
    world.session("parent").wait_for("mail.delivered");

    let slow = session_of(&world, "slow").id;
    world.stell(["exec", "--detach", "--session", &slow, "From the user."]).run().success();
    gate.open();

    run.wait().success();
    assert_contains(heard(&world, "<slow>"), "Mail from lead:\n> From above.");
    assert_contains(heard(&world, "<slow>"), "From the user.");
    assert_ended(&world, "slow", "merged unknown");
}
