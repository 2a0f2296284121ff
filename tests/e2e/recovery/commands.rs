//! Commands that would hang a turn, outlive it, or flood it.

use std::fs;

use super::victim::assert_no_process_is_left;
use super::*;

in_every_sandbox!(
    ctrl_c_ends_a_commands_whole_process_tree,
    a_command_returns_when_its_shell_exits_and_its_children_end_with_the_turn,
);

fn ctrl_c_ends_a_commands_whole_process_tree(world: World) {
    let stubborn = format!("trap '' INT TERM HUP; {SLEEPER}");
    let tree = format!("({SLEEPER} &); setsid {SLEEPER} & ({stubborn}) & {stubborn}");
    world.model.script("work", [shell(tree), count("after")]);
    let client = world.stell(["exec", "work"]).start();
    wait_for_sleepers(&world, 4);

    signal(client.pid(), Signal::SIGINT);

    client.wait().exits(130);
    let left = world.processes();
    assert_eq!(left.len(), 1, "more than the supervisor is left: {left:#?}");
    assert!(!world.exists("after"));
    assert_eq!(world.session("work").only("tool.failed").text("cause"), "interrupted");
}

fn a_command_returns_when_its_shell_exits_and_its_children_end_with_the_turn(world: World) {
    let gate = Gate::new();
    let [plain, detached] =
        ["", "setsid"].map(|prefix| shell(format!("{prefix} {SLEEPER} & echo ok")));
    world.model.script("work", [plain, detached, say("Done.").held(&gate)]);

    let client = world.stell(["exec", "work"]).start();

    gate.wait_for(1);
    for step in [0, 1] {
        assert_eq!(world.model.told("work", step).lines().next(), Some("ok"));
    }
    gate.open();
    client.wait().success();
    assert_no_process_is_left(&world);
}

#[test]
fn a_command_gets_no_input_no_terminal_and_no_editor() {
    let world = World::new();
    let reads = shell(r#"echo "read $(cat | wc -c) bytes"; read line </dev/tty || echo alone"#);
    let edits = shell("git log; git commit --allow-empty || echo refused");
    world.model.script("work", [reads, edits]);

    world.stell(["exec", "work"]).input("meant for the client\n").run().success();

    assert_contains(world.model.told("work", 0), "read 0 bytes");
    assert_contains(world.model.told("work", 0), "alone");
    assert_contains(world.model.told("work", 1), "Begin");
    assert_contains(world.model.told("work", 1), "refused");
}

/// The most memory that a process has ever held, in bytes, unless it has just ended.
fn peak_memory(process: &Process) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.pid)).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10)
}

#[test]
fn a_gigabyte_of_output_costs_under_100_mib_of_memory_and_of_disk() {
    const BUDGET: u64 = 100 << 20;
    let (world, start, gate) = (World::new(), Gate::new(), Gate::new());
    let flood = format!("echo first; yes | head -c 1G; echo last; touch flooded; {UNTIL_GO}");
    world.model.script("work", [shell(flood).held(&start), say("Done.").held(&gate)]);
    let disk = || -> u64 {
        files_under(&world.home).iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    };
    let peaks = || -> u64 { world.processes().iter().filter_map(peak_memory).sum() };

    let client = world.stell(["exec", "--json", "work"]).start();
    start.wait_for(1);
    // Most of this is the pages of a debug build's executables, counted once for each process.
    let before = peaks();
    assert_ne!(before, 0);
    start.open();

    wait_until("the end of the flood", || world.exists("flooded"));
    let during = disk();
    world.write("go", "");
    gate.wait_for(1);
    let memory = peaks().saturating_sub(before);
    assert!(memory < BUDGET, "{memory} bytes of memory");
    assert!(during.max(disk()) < BUDGET, "{during} bytes on disk, and then {}", disk());
    gate.open();
    assert!((client.wait().success().stdout.len() as u64) < BUDGET);
    let told = world.model.told("work", 0);
    assert!(told.starts_with("first\n") && told.trim_end().ends_with("last"), "{told}");
    assert_contains(told, format!("{} bytes", (1 << 30) + "first\nlast\n".len()));
}
