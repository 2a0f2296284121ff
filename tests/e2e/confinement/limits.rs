//! The caps on memory, temp files and processes. An agent outlives a command that meets one.

use super::*;

in_every_sandbox!(memory_and_temp_files_are_capped);

fn memory_and_temp_files_are_capped(world: World) {
    world.set("sandbox.max_memory_mib", 128);
    world.set("sandbox.max_temp_mib", 4);
    let allocate = |mib: u32| format!("python3 -Sc 'b\"x\" * ({mib} << 20)'");
    let fill = |mib: u32| format!("head -c {mib}M /dev/zero >\"$TMPDIR/large\"");

    Trial::new()
        .allows(allocate(16))
        .refuses(allocate(160))
        .allows(fill(2))
        .refuses(fill(8))
        .run(&world);
}

/// Without a cgroup the cap does not bind root, and in the Landlock tier it moves with the number
/// of the user's other processes.
#[test]
fn processes_are_capped() {
    if !can_run(Tier::Full, User::Ordinary) {
        return;
    }
    let world = World::with(Tier::Full, User::Ordinary);
    world.set("sandbox.max_processes", 48);
    let start = |count: u32| {
        format!(
            "python3 -Sc 'from subprocess import *; \
             [it.communicate() for it in [Popen(\"cat\", stdin=PIPE) for _ in range({count})]]'"
        )
    };

    Trial::new().allows(start(8)).refuses(start(64)).run(&world);
}
