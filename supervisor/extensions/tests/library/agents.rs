//! Declared agents, and above all their limits.

use std::sync::Arc;

use stell_extensions::{Access, Agent, AgentError};

use crate::world::{World, markdown};

fn agent(fields: &str) -> Result<Arc<Agent>, AgentError> {
    let world = World::new();
    world.write("~/.claude/agents/scout.md", markdown("description: With all tools", ""));
    world.write(".claude/agents/file.md", markdown(&format!("name: scout\n{fields}"), "Look."));
    world.trusted().agent("scout").cloned()
}

#[test]
fn tools_are_a_string_or_a_list_beside_any_description() {
    let dialogue = "Use it. Examples:\n<example>\nContext: x\nuser: \"a\"\nuser: b\n</example>";
    for description in ["Plain", "Use for: reviews", "\"Quoted\" start", dialogue] {
        for tools in [
            "tools: Read, Grep",
            "tools: Read Grep",
            "tools:Read,Grep",
            "Tools: [Read, \"Grep\"]",
            "tools:\n- Read\n- grep",
            "tools:\n\t- Read\n\t- Grep # to search",
            "allowed-tools: Read, Grep",
        ] {
            let agent = agent(&format!("description: {description}\n{tools}")).unwrap();
            let allowed = ["read_file", "read_notebook", "list_dir", "grep"];
            assert!(allowed.iter().all(|tool| agent.allows(tool)), "{tools}");
            assert!(!agent.allows("run_shell") && !agent.allows("glob"), "{tools}");
            assert!(!agent.allows("edit_file") && agent.body == "Look.");
        }
    }
}

#[test]
fn a_broken_agent_gives_its_reason_and_no_other_stands_in() {
    for (fields, reason) in [
        ("description: d\ntools: [Read, Grep", "is not a tool's name"),
        ("description: d\ntools: Bash(ls", "is not a tool's name"),
        ("description: d\n  tools: Read", "`tools` must start its line"),
        ("description: d\ntools = Read", "`tools` must start its line"),
        ("description: d\ntools：Read", "`tools` must start its line"),
        ("description: d\ntools Read", "`tools` must start its line"),
        ("description: d\ntools: Read\ntools: Bash", "`tools` twice"),
        ("description: d\ntools:\n  write: false", "must be a list"),
        ("description: d\nmaxTurns: many", "must be a number"),
        ("description: d\npermissionMode: careful", "not `careful`"),
        ("tools: Read", "no `description`"),
    ] {
        let error = agent(fields).unwrap_err().to_string();
        assert!(error.contains("agents/file.md") && error.contains(reason), "{fields}: {error}");
    }
}

#[test]
fn an_unreadable_agent_keeps_its_name_too() {
    let world = World::new();
    world.write("~/.stell/agents/scout.md", markdown("description: With all tools", ""));
    assert!(world.untrusted().agent("scout").is_ok());
    world.link(".stell/agents/scout.md", "nowhere");
    assert!(matches!(world.untrusted().agent("scout"), Err(AgentError::Broken { .. })));
    assert!(matches!(world.untrusted().agent("other"), Err(AgentError::Unknown { .. })));
    assert_eq!(world.untrusted().agent_catalogue(999), "");
}

#[test]
fn forbidden_tools_servers_and_patterns_are_kept_to() {
    let open = agent("description: d\nmodel: inherit\ndisallowedTools: Edit, mcp__db").unwrap();
    assert!(open.allows("run_shell") && open.allows("mcp__dbx__query") && open.model.is_none());
    assert!(!open.allows("apply_patch") && !open.allows("mcp__db__query"));

    let fields = "description: d\ntools: Bash(git *), mcp__db\ndisallowedTools: Bash(git push *)";
    let narrow = agent(fields).unwrap();
    assert!(!narrow.allows("run_shell") && narrow.allows("mcp__db__query"));
    let (only, except) = (vec!["Bash(git *)"], vec!["Bash(git push *)"]);
    assert_eq!(narrow.access("bg_start"), Access::Limited { only, except });
    assert_eq!(agent("description: d\ntools: []").unwrap().access("grep"), Access::Denied);
}

#[test]
fn the_example_agents_load() {
    let world = World::new();
    world.link("~/.stell/agents", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/agents"));
    let library = world.untrusted();
    let (reader, tester) = (library.agent("reader").unwrap(), library.agent("tester").unwrap());
    assert!(!reader.allows("run_shell") && !reader.allows("edit_file") && reader.allows("grep"));
    assert!(tester.allows("run_shell") && !tester.allows("edit_file"));
    assert_eq!(tester.max_turns, Some(40));
    assert!(library.agent_catalogue(999).contains("changes nothing. Use it when"));
    assert_eq!(world.skipped(), "");
}
