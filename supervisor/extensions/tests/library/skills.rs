//! Reading, listing and finding skills.

use stell_extensions::{Context, Level};

use crate::world::{World, markdown};

#[test]
fn front_matter_is_read_however_it_was_saved() {
    let clean =
        markdown("name: ship\ndescription: Use for: reviews\nargument-hint: [a] [b]", "A\nB");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings: [Vec<u8>; 5] = [
        clean.clone().into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.trim_end().into(),
        format!("\n{}", clean.replace("---", "--- ")).into(),
        utf16,
    ];
    for spelling in spellings {
        let world = World::new();
        world.write(".claude/skills/folder/SKILL.md", spelling);
        let library = world.untrusted();
        let skill = library.skill("ship").unwrap();
        assert_eq!(skill.description, "Use for: reviews");
        assert_eq!(skill.argument_hint.as_deref(), Some("[a] [b]"));
        assert_eq!(skill.body().unwrap(), "A\nB");
        assert_eq!(library.skill("folder").unwrap().name, "ship");
    }
}

#[test]
fn every_field_is_read() {
    let world = World::new();
    let fields = "description: >\n  Two\n  lines\nallowed-tools: Bash(git add:*), Read Grep\n\
        disable-model-invocation: yes\nuser-invocable: false\nargument-hint: [file]\n\
        arguments: [from, to]\nmodel: haiku\ncontext: fork\nagent: reader";
    world.write("~/.claude/skills/all/SKILL.md", markdown(fields, "Body"));
    world.write("~/.claude/skills/bare/SKILL.md", "# Just a title\n\nMore");
    let library = world.untrusted();
    let skill = library.skill("all").unwrap();
    assert_eq!(skill.description, "Two lines");
    assert_eq!(skill.allowed_tools, ["Bash(git add:*)", "Read", "Grep"]);
    assert!(!skill.is_model_invocable && !skill.is_user_invocable);
    assert_eq!(skill.argument_hint.as_deref(), Some("[file]"));
    assert_eq!(skill.arguments, ["from", "to"]);
    assert_eq!(skill.model.as_deref(), Some("haiku"));
    assert_eq!(skill.context, Context::Fork { agent: Some("reader".into()) });
    assert_eq!(skill.folder, Some(world.path("~/.claude/skills/all")));
    assert!(library.command("all").is_none() && !library.skill_catalogue(999).contains("all"));
    assert_eq!(library.skill("bare").unwrap().description, "Just a title");
}

#[test]
fn the_nearer_place_wins_on_equal_names() {
    let world = World::new();
    assert_eq!(world.untrusted().skill("review").unwrap().origin.level, Level::BuiltIn);
    for place in ["~/.codex", "~/.agents", "~/.claude", "~/.stell", ".agents", ".claude", ".stell"]
    {
        world.write(&format!("{place}/skills/review/SKILL.md"), place);
        assert_eq!(world.untrusted().skill("review").unwrap().body().unwrap(), place);
    }
}

#[test]
fn a_broken_skill_is_skipped_with_its_reason() {
    let world = World::new();
    world.write(".stell/skills/open/SKILL.md", "---\nname: open\n");
    world.write(".stell/skills/flag/SKILL.md", markdown("disable-model-invocation: maybe", ""));
    assert!(world.skipped().contains("open/SKILL.md: its front matter has no closing `---`"));
    assert!(world.skipped().contains("must be true or false, not `maybe`"));
    assert_eq!(world.trusted().skills().count(), 3);
}

#[test]
fn triggers_match_whole_words_and_chinese() {
    let world = World::new();
    world.write(".stell/skills/ship/SKILL.md", markdown("trigger: Cut a release, ci，发布", ""));
    let library = world.untrusted();
    for prompt in ["please CUT a\nrelease", "fix CI.", "帮我发布新版本", "修一下ci吧"] {
        assert_eq!(library.triggered_by(prompt).len(), 1, "{prompt}");
    }
    for prompt in ["be precise", "a release", "发现布局"] {
        assert!(library.triggered_by(prompt).is_empty(), "{prompt}");
    }
}

#[test]
fn the_built_in_catalogue_is_small_and_the_prompts_are_there() {
    let library = World::new().untrusted();
    let catalogue = library.skill_catalogue(10_000);
    assert!(catalogue.len() < 300 && catalogue.lines().count() == 3, "{catalogue}");
    for name in ["review", "commit", "debug", "init"] {
        assert!(library.command(name).unwrap().body().unwrap().len() > 500);
    }
}

#[test]
fn the_catalogue_says_less_as_room_runs_out_and_search_finds_the_rest() {
    let world = World::new();
    for number in 0..200 {
        let fields = format!("description: {}", "很长的说明 ".repeat(20));
        world.write(&format!(".stell/skills/s{number:03}/SKILL.md"), markdown(&fields, "BODY"));
    }
    world.write("~/.stell/skills/zebra/SKILL.md", markdown("description: Deploys 数据库迁移", ""));
    let library = world.untrusted();
    for limit in (0..300).chain([2_000, 20_000, 100_000]) {
        assert!(library.skill_catalogue(limit).len() <= limit);
    }
    assert!(!library.skill_catalogue(100_000).contains(['…', 'B']));
    assert!(library.skill_catalogue(20_000).contains("…\n- s199: 很长"));
    assert!(library.skill_catalogue(2_000).ends_with("s199, zebra, commit, debug, review\n"));
    assert_eq!(library.skill_catalogue(30), "s000, s001, (202 not listed)\n");
    for query in ["how to deploy", "帮我迁移一下", "ZEBRA"] {
        assert_eq!(library.search_skills(query, 1)[0].name, "zebra", "{query}");
    }
    assert!(library.search_skills("giraffe", 5).is_empty());
}
