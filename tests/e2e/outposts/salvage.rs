//! Work that the last checkpoint of a pod does not hold.

use super::*;
use crate::cluster::Cluster;

#[test]
fn a_stash_and_a_large_file_are_kept_when_their_pod_is_cancelled() {
    let (world, gate) = (World::new(), Gate::new());
    let _cluster = Cluster::start(&world);
    world.model.script(TOP, [task(CHILD)]);
    let work = "echo aside >README.md && git stash -q && head -c 17000000 /dev/zero >large";
    world.model.script(CHILD, [shell(work), say("Never sent.").held(&gate)]);
    let run = world.stell(["exec", TOP]).start();
    gate.wait_for(1);

    world.stell(["cancel", world.session(TOP).id.as_str()]).run().success();

    run.wait().exits(130);
    let id = world.session(CHILD).id;
    assert_eq!(world.sh(format!("git show stell/{id}-stash0:README.md")), "aside\n");
    assert_eq!(world.sh(format!("git cat-file -s stell/{id}-pod-files:large")), "17000000\n");
}

#[test]
fn work_is_kept_when_it_is_cancelled_while_a_check_runs_without_it() {
    let (world, gate) = (World::new(), Gate::new());
    let _cluster = Cluster::start(&world);
    world.write(".gitignore", "hanging\n");
    // It fails with the second task's work, and hangs once that is taken away again.
    let check = "test ! -e second && { test ! -e meanwhile || { touch hanging; sleep 600; }; }";
    let tasks = [
        json!({ "prompt": "<first>", "verify": check }),
        json!({ "prompt": "<second>", "verify": "true" }),
    ];
    world.model.script(TOP, [graph(tasks)]);
    world.model.script("<first>", [write_file("first", "")]);
    world.model.script("<second>", [write_file("second", "mine\n").held(&gate)]);
    let run = world.stell(["exec", TOP]).start();
    wait_until("the first task's end", || outcomes(&world) == ["merged"]);
    world.write("meanwhile", "");
    gate.open();
    let pods = world.root().join("pods");
    wait_until("the check", || files_under(&pods).iter().any(|it| it.ends_with("hanging")));

    world.stell(["cancel", world.session(TOP).id.as_str()]).run().success();

    run.wait().exits(130);
    let id = world.session("<second>").id;
    assert_eq!(world.sh(format!("git show stell/{id}:second")), "mine\n");
}
