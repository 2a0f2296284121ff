//! Slash commands and their arguments.

use std::process::Command;

use stell_extensions::{Invocation, Level, Piece, SkillError};

use crate::world::{World, markdown};

fn expand(body: &str, arguments: &str) -> Result<Vec<Piece>, SkillError> {
    let world = World::new();
    world.write(".claude/commands/go.md", markdown("arguments: first second", body));
    world.trusted().command("go").expect("the command").expand(arguments, &world.workspace)
}

#[test]
fn placeholders_are_filled_in() {
    for (body, arguments, text) in [
        ("Fix $ARGUMENTS.", "a  \"b c\"", "Fix a  \"b c\"."),
        ("$0|$ARGUMENTS[1]|$2|$ARGUMENTS[3]", "#12 'b c'", "#12|b c|$2|$ARGUMENTS[3]"),
        ("$second, $first, $third", "a b", "b, a, $third"),
        ("$0 $1", "don't go", "don't go"),
        ("$0 $1", "$1 $ARGUMENTS", "$1 $ARGUMENTS"),
        ("Go.", "far", "Go.\n\nARGUMENTS: far"),
        ("Go $0.", "far away", "Go far.\n\nARGUMENTS: far away"),
        ("Go$ARGUMENTS for \\$0.", "", "Go for $0."),
        ("$ARGUMENTS", "!`date`", "!`date`"),
        ("!$0", "`date`", "!`date`"),
    ] {
        assert_eq!(expand(body, arguments).unwrap(), [Piece::Text(text.into())], "{body}");
    }
}

#[test]
fn commands_are_pieces_of_their_own() {
    let pieces = expand("On !`git log $ARGUMENTS` see\n```!\nls\npwd\n```", "a 'b c'").unwrap();
    let (text, shell) = (|it: &str| Piece::Text(it.into()), |it: &str| Piece::Shell(it.into()));
    assert_eq!(pieces, [text("On "), shell("git log 'a' 'b c'"), text(" see\n"), shell("ls\npwd")]);
}

#[test]
fn a_real_shell_takes_an_argument_as_text_in_any_quotes() {
    let value = r#"$(echo x) `echo y` "a" 'b' \ ; * $HOME #"#;
    let argument = shlex::try_quote(value).unwrap();
    for command in [
        "printf %s $0",
        "printf %s \"$0\"",
        "printf %s '$0'",
        "printf %s \"$(printf %s $0)\"",
        "printf %s \"$(printf %s \"$0\")\"",
        ": \"it's\" \\\" \"${PWD}\"; printf %s \"$(true)$0\"",
    ] {
        let pieces = expand(&format!("!`{command}`"), &argument).unwrap();
        let [Piece::Shell(line)] = &pieces[..] else { panic!("{pieces:?}") };
        let output = Command::new("/bin/sh").args(["-c", line]).env_clear().output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), value, "{line}");
    }
}

#[test]
fn an_argument_is_refused_where_quotes_do_not_hold() {
    for command in ["echo $(($0))", "cat <<E\n$0\nE", "echo $$0", "echo ${x:-$0}", ": # $0"] {
        let result = expand(&format!("```!\n{command}\n```"), "1");
        assert!(matches!(result, Err(SkillError::Unquotable { .. })), "{command}");
    }
}

#[test]
fn a_body_can_name_its_folder_and_codex_counts_from_one() {
    let world = World::new();
    world.write("~/.claude/skills/run/SKILL.md", "${CLAUDE_SKILL_DIR}/x");
    world.write("~/.codex/prompts/old.md", "$1 in $FILE");
    let library = world.untrusted();
    let text = |name, arguments| library.command(name).unwrap().expand(arguments, &world.workspace);
    let script = world.path("~/.claude/skills/run/x").display().to_string();
    assert_eq!(text("run", "").unwrap(), [Piece::Text(script)]);
    assert_eq!(text("old", "a FILE=\"b c\"").unwrap(), [Piece::Text("a in b c".into())]);
}

#[test]
fn a_skill_comes_before_a_command_unless_it_is_built_in() {
    let world = World::new();
    world.write(".claude/commands/ship.md", "command");
    world.write("~/.claude/skills/ship/SKILL.md", "skill");
    world.write("~/.claude/commands/commit.md", "mine");
    world.write(".claude/commands/git/sync.md", "nested");
    let library = world.untrusted();
    assert_eq!(library.command("ship").unwrap().description, "skill");
    assert_eq!(library.command("commit").unwrap().origin.level, Level::User);
    assert_eq!(library.command("sync").unwrap().description, "nested");
    let names: Vec<_> = library.commands().into_iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["commit", "debug", "git:sync", "init", "review", "ship"]);
}

#[test]
fn a_path_is_no_command() {
    let parse = |prompt| Invocation::parse(prompt).map(|it| (it.name, it.arguments));
    assert_eq!(parse(" /git:sync  now\nplease "), Some(("git:sync", "now\nplease")));
    assert_eq!(parse("/发布"), Some(("发布", "")));
    for prompt in ["/etc/hosts is odd", "/ x", "// note", "/* c */", "use /init", "/"] {
        assert_eq!(parse(prompt), None, "{prompt}");
    }
}
