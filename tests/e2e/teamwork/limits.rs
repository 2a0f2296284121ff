//! What bounds a whole tree of agents.

use super::*;

#[test]
fn checked_graphs_nest_with_a_single_place() {
    let world = World::new();
    world.set("agents.max_parallel", 1);
    let leaf = |id: &str, mut fields: Value| {
        fields["verify"] = format!("test -e {id}").into();
        job(&world, id, fields, [write_file(id, "")])
    };
    let branch = |id: &str| {
        let (first, second) = (format!("{id}-1"), format!("{id}-2"));
        let leaves = [
            leaf(&first, json!({})),
            leaf(&second, json!({ "depends_on": [first], "background": true })),
        ];
        let replies = [graph(leaves), write_file(id, ""), say("Waiting."), say("Done.")];
        job(&world, id, json!({ "verify": format!("test -e {second}") }), replies)
    };

    delegate(&world, [branch("ash"), branch("elm")]);

    assert_eq!(world.sh("echo *"), "README.md ash ash-1 ash-2 elm elm-1 elm-2\n");
}

#[test]
fn steps_tokens_and_cost_are_counted_over_the_whole_tree() {
    let tokens = (7 * TOKENS_PER_REPLY).to_string();
    for limit in [["--max-steps", "7"], ["--max-tokens", &tokens], ["--max-cost", "6.5"]] {
        let world = World::new();
        world.set("agents.max_parallel", 1);
        // A reply costs 1.
        for side in ["input", "output"] {
            world.set(
                &format!("providers.scripted.prices.model.{side}"),
                1_000_000 / TOKENS_PER_REPLY,
            );
        }
        let endless =
            |id| job(&world, id, json!({}), (0..9).map(|n| write_file(id, &n.to_string())));
        let middle = job(&world, "middle", json!({}), [graph([endless("ash"), endless("elm")])]);
        let after = job(&world, "after", json!({ "depends_on": ["middle"] }), []);
        lead(&world, [graph([middle, after])]);

        let run = world.stell(["exec", "parent"]).args(limit).run().exits(3);

        assert_contains(run.stderr, "the limit of");
        let replies = world.sessions().into_iter().map(|it| it.all("model.completed").len());
        assert_eq!(replies.sum::<usize>(), 7, "{limit:?}");
        assert_ended(&world, "after", "skipped blocked");
    }
}

#[test]
fn after_a_cancel_no_waiting_task_starts_then_or_in_the_next_turn() {
    let (world, gate) = (World::new(), Gate::new());
    let slow = job(&world, "slow", json!({}), [say("Never sent.").held(&gate)]);
    let run = start(&world, [slow, job(&world, "next", json!({ "depends_on": ["slow"] }), [])]);
    gate.wait_for(1);
    let id = world.session("parent").id;

    world.stell(["cancel", &id]).run().success();

    run.wait().exits(130);
    world.stell(["resume", &id]).run().success();
    assert_ended(&world, "next", "cancelled");
    assert_eq!(world.sessions().len(), 2);
}

#[test]
fn a_teammate_that_is_woken_without_end_meets_max_count() {
    let world = World::new();
    world.set("agents.max_count", 3);
    world.model.improvise("<ann>", |_| say("Resting."));
    world.model.improvise("parent", |request| match request.step() {
        0 => call("team_create", json!({ "teammates": [{ "name": "ann", "prompt": "<ann>" }] })),
        step if step % 2 == 1 => call("task_wait", json!({ "timeout_s": 600 + step })),
        step => call("send_message", json!({ "to": "ann", "text": format!("Again, {step}.") })),
    });

    let run = world.exec("parent").exits(3);

    assert_contains(run.stderr, "agents.max_count");
    assert_eq!(ends(&world, "ann").len(), 3);
}
