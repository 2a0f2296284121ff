//! How files get to a pod, and work comes back from it.

use std::time::Duration;

use super::*;
use crate::cluster::{Cluster, Relay};

#[test]
fn a_graph_of_subagents_works_in_pods_and_comes_back_merged() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    world.set("runners.pods.resources.requests.cpu", "250m");
    world.set("runners.pods.node_selector.pool", "agents");
    world.write("draft", "uncommitted\n");
    let tasks = [
        json!({ "id": "a", "prompt": "<first>", "verify": "test -n \"$OF_THE_IMAGE\" -a -f first" }),
        json!({ "depends_on": ["a"], "prompt": "<second>" }),
    ];
    world.model.script(TOP, [graph(tasks)]);
    let commits = "cp draft first && echo more >>README.md && git status -s && git diff \
        && git add . && git commit -qm Mine && git log --format=%s";
    world.model.script("<first>", [shell(commits)]);
    let below =
        [json!({ "prompt": "<reader>", "agent": "explore" }), json!({ "prompt": "<writer>" })];
    world.model.script("<second>", [shell("cp first second"), graph(below)]);
    world.model.script("<reader>", [shell("cat second; touch another")]);
    world.model.script("<writer>", [shell("cp second third")]);

    world.exec(TOP).success();

    assert_eq!(outcomes(&world), ["merged", "merged"]);
    assert_eq!(world.read("third"), "uncommitted\n");
    assert_eq!(world.session("<first>").only("verify.completed").text("verdict"), "pass");
    for part in [" M README.md\n?? first\n", "+more\n", "Mine\nBegin\n"] {
        assert_contains(world.model.told("<first>", 0), part);
    }
    for part in ["uncommitted\n", "cannot touch"] {
        assert_contains(world.model.told("<reader>", 0), part);
    }
    assert_eq!(jobs_of(&world.session(TOP)), [""]);
    cluster.wait_until_empty(4);
    let api = cluster.api();
    assert_eq!(jobs_of(&world.session("<first>")), [api.jobs[0].name()]);
    let pod = api.jobs[0].pod_spec();
    assert_eq!(pod["containers"][0]["resources"]["requests"]["cpu"], "250m");
    assert_eq!(pod["nodeSelector"]["pool"], "agents");
    assert_eq!(pod["automountServiceAccountToken"], false);

    world.stell(["undo", world.session(TOP).id.as_str()]).run().success();
    assert_eq!(world.sh("git status -s"), "?? draft\n");
}

#[test]
fn unmerged_work_and_stashes_outlive_their_pod_on_branches() {
    let (world, gate) = (World::new(), Gate::new());
    let cluster = Cluster::start(&world);
    world.set("agents.repairs", 0);
    world.model.script(TOP, [graph([json!({ "prompt": CHILD, "verify": "false" })])]);
    let work = "echo aside >README.md && git stash -q && echo mine >work";
    world.model.script(CHILD, [shell(work).held(&gate)]);
    let began_at = world.sh("git rev-parse HEAD");

    let run = world.stell(["exec", TOP]).start();
    gate.wait_for(1);
    world.sh("echo theirs >users && git add users && git commit -qm Meanwhile");
    gate.open();
    run.wait().success();

    assert_eq!(outcomes(&world), ["rejected"]);
    cluster.wait_until_empty(1);
    let id = world.session(CHILD).id;
    assert_eq!(world.sh(format!("git rev-parse stell/{id}^")), began_at);
    assert_eq!(world.sh(format!("git diff --name-only stell/{id}^ stell/{id}")), "work\n");
    assert_eq!(world.sh(format!("git show stell/{id}-stash0:README.md")), "aside\n");
    assert_contains(world.stell(["diff", id.as_str()]).run().success().stdout, "+mine");
    assert!(!world.exists("work"));
    world.stell(["merge", "--force", id.as_str()]).run().success();
    assert_eq!([world.read("work"), world.read("users")], ["mine\n", "theirs\n"]);
}

#[test]
fn a_conflict_is_handed_back_to_the_pod() {
    let (world, gate) = (World::new(), Gate::new());
    let _cluster = Cluster::start(&world);
    world.model.script(TOP, [task(CHILD)]);
    let resolve = shell("cat README.md && echo both >README.md");
    world.model.script(CHILD, [shell("echo mine >README.md").held(&gate), say("Done."), resolve]);

    let run = world.stell(["exec", TOP]).start();
    gate.wait_for(1);
    world.write("README.md", "theirs\n");
    gate.open();
    run.wait().success();

    assert_contains(world.model.told(CHILD, 2), "theirs\n");
    assert_eq!(world.read("README.md"), "both\n");
}

#[test]
fn a_pod_is_sent_only_the_content_that_it_lacks_and_sends_none_of_it_back() {
    const FILE: usize = 1_000_000;
    let world = World::new();
    let cluster = Cluster::start(&world);
    let relay = Relay::start(&world, &cluster, Duration::ZERO);
    world.set("runners.pods.cache_claim", "kept");
    world.sh(format!("head -c {FILE} /dev/urandom >large && cp large twin"));
    let seed = world.root().join("seed").display().to_string();
    world
        .sh(format!("git init -q {seed} && head -c {FILE} /dev/urandom | tee seeded >{seed}/file"));
    world.sh(format!("git -C {seed} add file"));

    delegate(&world, [shell("cmp large twin && wc -c large")]);
    let [to_first, from_first] = relay.take_counts();
    world.sh("mv large moved");
    delegate(&world, [shell("cmp moved twin && wc -c moved seeded")]);
    let [to_second, _] = relay.take_counts();

    assert_contains(world.model.told(CHILD, 0), format!("{FILE} moved\n{FILE} seeded"));
    assert!((FILE..FILE * 3 / 2).contains(&to_first), "{to_first}");
    assert!(from_first < FILE / 2 && to_second < FILE / 2, "{from_first}, {to_second}");
}

#[test]
fn a_result_that_is_too_long_to_show_can_be_read_in_the_pod() {
    let world = World::new();
    let _cluster = Cluster::start(&world);
    // A small window has it go to a file.
    world.set("providers.scripted.context_window", 16_000);
    world.model.script(TOP, [task(CHILD)]);
    world.model.improvise(CHILD, |request| match request.step() {
        0 => shell("seq 4000"),
        1 => {
            let preview = request.results_of("run_shell").remove(0);
            let file =
                preview.split_once("All of it is in ").unwrap().1.split_once(". ").unwrap().0;
            call("grep", json!({ "pattern": "^2222$", "path": file }))
        }
        _ => say("Done."),
    });

    world.exec(TOP).success();

    assert_lacks(world.model.told(CHILD, 0), "\n2222\n");
    let found = world.session(CHILD).all("tool.completed").remove(1);
    assert_contains(found.text("output"), ":2222");
}

#[test]
fn an_idle_teammate_holds_no_pod_and_outlasts_gc_to_wake_in_one_with_fresh_files() {
    let world = World::new();
    let cluster = Cluster::start(&world);
    let team = json!({ "teammates": [{ "name": "ann", "prompt": CHILD }] });
    world.model.improvise(TOP, move |request| match request.step() {
        0 => call("team_create", team.clone()),
        _ => say("Noted."),
    });
    let turns = [shell("touch first"), say("Resting."), shell("ls >listing"), say("Listed.")];
    world.model.script(CHILD, turns);
    world.exec(TOP).success();
    cluster.wait_until_empty(1);
    world.stell(["gc", "--keep-days", "0"]).run().success();
    world.sh("mv first news");

    let ann = world.session(TOP).only("task.started").text("child").to_owned();
    world.stell(["exec", "--session", &ann, "List the files."]).run().success();
    world.stell(["attach", world.session(TOP).id.as_str()]).run().success();

    assert_eq!(world.read("listing"), "README.md\nlisting\nnews\n");
    cluster.wait_until_empty(2);
}
