//! A user who keeps the files of Claude Code and of Codex in other folders.

use super::*;

#[test]
fn their_instructions_count_and_their_logins_stay_hidden() {
    let world = World::new();
    world.write("../claude/CLAUDE.md", "Write in haiku.");
    world.write("../codex/AGENTS.md", "Indent with tabs.");
    world.write("../claude/.credentials.json", "whisper");
    world.write("../codex/auth.json", "whisper");
    world.write("../codex/hooks.json", "{}");
    world.write("look.sh", "cat ~/claude/.credentials.json ~/codex/auth.json ~/codex/AGENTS.md");
    world.model.script("work", [shell("sh look.sh")]);
    let run = |command: &[&str]| {
        let mut stell = world.stell(command.iter().copied());
        stell.env("CLAUDE_CONFIG_DIR", world.home.join("claude"));
        stell.env("CODEX_HOME", world.home.join("codex")).run().success()
    };

    run(&["exec", "work"]);

    assert_contains(last_request(&world, "work"), "Write in haiku.");
    assert_contains(world.model.told("work", 0), "Indent with tabs.");
    assert_lacks(world.model.told("work", 0), "whisper");
    assert_contains(run(&["doctor"]).stdout, "codex/hooks.json: Codex's hooks are not read");
}
