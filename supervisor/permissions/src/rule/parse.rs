//! Reads a rule, in stell's spelling or in Claude Code's.

use std::str::FromStr;

use super::path::Slash;
use super::{CommandPattern, HostPattern, PathPattern, Rule, Subject, Wildcard};

/// Text that is not a [`Rule`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a permission rule: {problem}; a rule looks like `{example}`")]
pub struct RuleError {
    text: String,
    problem: String,
    example: &'static str,
}

/// What a tool's name says about the text in its parentheses.
#[derive(Clone, Copy)]
enum Family {
    Shell,
    Escalate,
    Read,
    /// Tools that read, but whose bare name stands for that tool alone.
    Search,
    Write,
    Host,
    Named(&'static str),
    Other,
}

impl Family {
    fn of(tool: &str) -> Self {
        match tool {
            "run_shell" => Self::Shell,
            "escalate" => Self::Escalate,
            "read_file" => Self::Read,
            "list_dir" | "glob" | "grep" => Self::Search,
            "write_file" | "edit_file" | "apply_patch" => Self::Write,
            "host" | "web_fetch" => Self::Host,
            "task" => Self::Named("task"),
            "load_skill" => Self::Named("load_skill"),
            _ => Self::Other,
        }
    }

    fn example(self) -> &'static str {
        match self {
            Self::Shell | Self::Other => "run_shell(git push *)",
            Self::Escalate => "escalate(git push *)",
            Self::Read | Self::Search => "read_file(secrets/**)",
            Self::Write => "write_file(src/**)",
            Self::Host => "host(*.example.com)",
            Self::Named(_) => "task(reviewer)",
        }
    }
}

impl FromStr for Rule {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (name, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
        let tool = own_name(name);
        let family = Family::of(&tool);
        let inside = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim);

        let subject = match inside {
            _ if !is_tool_name(name) => Err("it does not start with a tool's name".into()),
            None if !rest.is_empty() => Err("it does not end with `)`".into()),
            Some("") => Err("its parentheses are empty".into()),
            Some("*") if matches!(family, Family::Shell | Family::Other) => bare(&tool, family),
            None => bare(&tool, family),
            Some(digest) if is_defined_tool(name, digest) => {
                Ok(Subject::Defined { tool, digest: digest.to_owned() })
            }
            Some(pattern) if tool == name => with_pattern(family, pattern, Slash::Root),
            Some(pattern) => with_pattern(family, &own_pattern(family, pattern), Slash::Workspace),
        };
        let text = text.to_owned();
        match subject {
            Ok(subject) => Ok(Self { text, subject }),
            Err(problem) => Err(RuleError { text, problem, example: family.example() }),
        }
    }
}

impl TryFrom<String> for Rule {
    type Error = RuleError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

fn is_tool_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c))
}

fn is_defined_tool(name: &str, digest: &str) -> bool {
    name.starts_with("mcp__")
        && !name.contains('*')
        && digest.chars().all(|c| c.is_ascii_hexdigit())
}

/// Translates Claude Code's name for a tool. Those not listed differ in case alone.
fn own_name(name: &str) -> String {
    let own = match name {
        "Bash" => "run_shell",
        "Read" | "NotebookRead" => "read_file",
        "Edit" | "MultiEdit" | "NotebookEdit" => "edit_file",
        "Write" => "write_file",
        "LS" => "list_dir",
        "Agent" => "task",
        "Skill" => "load_skill",
        "AskUserQuestion" => "ask_user",
        "TodoWrite" => "update_plan",
        "BashOutput" => "bg_output",
        "KillShell" => "bg_kill",
        _ if name.starts_with(char::is_uppercase) => return snake_case(name),
        _ => name,
    };
    own.to_owned()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(character.to_lowercase());
    }
    snake
}

/// Translates Claude Code's `:*`, which stands for any further arguments.
fn own_pattern(family: Family, pattern: &str) -> String {
    match (family, pattern.strip_suffix(":*")) {
        (Family::Shell, Some(command)) => format!("{command} *"),
        (Family::Named(_), Some(name)) => name.to_owned(),
        _ => pattern.to_owned(),
    }
}

fn bare(tool: &str, family: Family) -> Result<Subject, String> {
    let is_a_server =
        tool.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.ends_with('*'));
    Ok(match family {
        Family::Read => Subject::Read(None),
        Family::Write => Subject::Write(None),
        Family::Escalate => Subject::Escalate(None),
        Family::Host if tool == "host" => return Err("it names no host".into()),
        _ if is_a_server => Subject::Tool(Wildcard::of_text(&format!("{tool}__*"))),
        _ => Subject::Tool(Wildcard::of_text(tool)),
    })
}

fn with_pattern(family: Family, pattern: &str, slash: Slash) -> Result<Subject, String> {
    Ok(match family {
        Family::Shell => Subject::Command(CommandPattern::new(pattern)),
        Family::Escalate => Subject::Escalate(Some(CommandPattern::new(pattern))),
        Family::Read | Family::Search => Subject::Read(Some(PathPattern::parse(pattern, slash)?)),
        Family::Write => Subject::Write(Some(PathPattern::parse(pattern, slash)?)),
        Family::Host => Subject::Host(HostPattern::parse(pattern)?),
        Family::Named(tool) => Subject::Named { tool, name: Wildcard::of_text(pattern) },
        Family::Other => return Err("this tool is named without parentheses".into()),
    })
}
