//! What `exec` says of checks and attempts, and its slash commands.

use super::*;

/// The check names the very file that the agent writes, which a verdict points out.
const GROUNDS: &str = "`ls done` passed. It changed files that its check is made of: done.";

#[test]
fn a_checked_turn_shows_its_repair_and_ends_with_its_verdict() {
    let world = World::new();
    world.model.script("Mend", [say("Mended."), write_file("done", "")]);
    world.model.script("Shirk", [say("Mended."), say("Really.")]);

    let passed = world.stell(["exec", "Mend", "--verify", "ls done"]).run().success().stderr;
    let failed = world.stell(["exec", "Shirk", "--verify", "ls gone"]).run().exits(1).stderr;

    assert_contains(&failed, "hint: `stell exec --session ");
    for line in ["✗ FAIL: ls done", "No such file", "↻ sent back for a repair", "✓ PASS: ls done"]
    {
        assert_contains(&passed, line);
    }
    assert_eq!(passed.lines().last(), Some(&*format!("Verdict: PASS. {GROUNDS}")));
    assert_contains(failed, "\nVerdict: FAIL. `ls gone` failed with exit status");
}

#[test]
fn the_best_attempt_is_named_in_the_verdict() {
    let world = World::new();
    world.model.script("Try", [write_file("done", "")]);

    let run = world.stell(["exec", "Try", "--best-of", "2", "--verify", "ls done"]).run().success();

    assert_contains(&run.stderr, "[attempt-2] passed over");
    let verdict = format!("Verdict: PASS. The best of 2 is attempt-1, which is merged. {GROUNDS}");
    assert_eq!(run.stderr.lines().last(), Some(&*verdict));
}

#[test]
fn a_slash_command_that_reports_starts_no_turn_and_others_do() {
    let world = World::new();
    world.model.script("/etc/hosts", [say("A file.")]);
    world.model.script("/init", [say("Studied.")]);

    let report = world.exec("/mcp").success();
    assert_contains(report.stdout, "MCP");
    assert!(world.sessions().is_empty());

    assert_eq!(world.exec("/etc/hosts is what?").success().stdout, "A file.\n");
    assert_eq!(world.stell(["init"]).run().success().stdout, "Studied.\n");
}
