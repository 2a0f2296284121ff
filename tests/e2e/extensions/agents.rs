//! Declared agents, and the limits that the supervisor holds them to.

use super::*;

fn declare(world: &World, name: &str, fields: &str) {
    let text = markdown(&format!("description: Use for: {name}\n{fields}"), "YOUR ROLE");
    let as_saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    world.write(format!(".claude/agents/{name}.md"), as_saved);
}

/// Has the agent of this name take these steps, and gives what it was told of each.
fn run_as(world: &World, name: &str, steps: Vec<Reply>) -> Vec<String> {
    let count = steps.len();
    world.model.script("lead", [delegate(name, "assist")]);
    world.model.script("assist", steps);
    world.exec("lead").success();
    (0..count).map(|step| world.model.told("assist", step)).collect()
}

#[test]
fn an_agent_is_offered_its_tools_and_refused_all_others() {
    let world = World::new();
    declare(&world, "scout", "tools: [Read, Grep, Skill]");
    world.write(world.stell_home.join("skills/peek/SKILL.md"), "!`echo $((6 * 7))`");
    let by_name =
        call("call_tool", json!({ "name": "run_shell", "arguments": { "command": "ls" } }));
    let steps = vec![read_file("README.md"), write_file("made", ""), by_name, load_skill("peek")];

    let told = run_as(&world, "scout", steps);

    assert_contains(&told[0], "# A project");
    assert_contains(&told[1], "There is no tool");
    assert_contains(&told[2], "There is no tool");
    assert_contains(&told[3], "was not run");
    let request = &world.model.requests("assist")[0];
    assert_contains(&request.texts("system")[0], "YOUR ROLE");
    assert_contains(request.body["tools"].to_string(), r#""name":"grep""#);
    assert_lacks(request.body["tools"].to_string(), r#""name":"run_shell""#);
    assert_contains(&world.model.requests("lead")[0].texts("system")[0], "scout: Use for: scout");
}

#[test]
fn a_pattern_gives_an_agent_a_part_of_the_shell() {
    let world = World::new();
    declare(&world, "historian", "tools: Bash(git *)\ndisallowedTools: Bash(git tag *)");
    let lines =
        ["git log | head -9", "touch a", "git status && touch b", "git tag v1", "cat README.md"];
    let steps = [call("git_log", json!({}))].into_iter().chain(lines.map(shell));

    let told = run_as(&world, "historian", steps.collect());

    told[..2].iter().for_each(|told| assert_contains(told, "Begin"));
    told[2..].iter().for_each(|told| assert_contains(told, "only as Bash(git *)"));
    assert!(!world.exists("a") && !world.exists("b"));
}

#[test]
fn a_parents_limits_bind_its_children() {
    let world = World::new();
    declare(&world, "manager", "tools: Task, Write, Bash(git *)");
    let edit =
        call("edit_file", json!({ "path": "README.md", "old_string": "A", "new_string": "B" }));
    world.model.script("deepest", [shell("touch a"), edit, write_file("written", "")]);

    run_as(&world, "manager", vec![task("deepest")]);

    assert_contains(world.model.told("deepest", 0), "The agent manager may use run_shell only");
    assert_contains(world.model.told("deepest", 1), "There is no tool");
    assert!(!world.exists("a") && world.exists("written"));
}

#[test]
fn an_agents_mode_tightens_and_never_loosens() {
    for (users, own, is_made) in [
        ("auto", "acceptEdits", false),
        ("ask", "bypassPermissions", false),
        ("auto", "auto", true),
    ] {
        let world = World::new();
        world.set("mode", users);
        declare(&world, "maker", &format!("permissionMode: {own}"));
        assert_contains(trust(&world), "Nothing");

        run_as(&world, "maker", vec![shell("touch made")]);

        assert_eq!(world.exists("made"), is_made, "{own} under {users}");
    }
}

#[test]
fn an_agent_has_its_own_model_and_number_of_steps() {
    let world = World::new();
    declare(&world, "brief", "tools: Read\nmodel: scripted/small\nmaxTurns: 1");
    trust(&world);
    world.model.script("lead", [delegate("brief", "assist")]);
    world.model.script("assist", [read_file("README.md")]);

    world.exec("lead").success();

    let [request] = &world.model.requests("assist")[..] else { panic!("not one request") };
    assert_eq!(request.body["model"], "small");
    assert_contains(world.model.told("lead", 0), "may take only 1 step");
}

#[test]
fn a_broken_file_is_a_warning_and_asking_for_it_an_error() {
    let world = World::new();
    declare(&world, "explore", "tools: Bash(ls");
    world.model.script("lead", [delegate("explore", "assist")]);

    assert_contains(world.exec("lead").success().stderr, "agents/explore.md");

    assert_contains(world.model.told("lead", 0), "is not a tool's name");
    assert_eq!(world.sessions().len(), 1);
}
