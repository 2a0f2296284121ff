//! A declared agent: a system prompt, and the limits that it works within.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::Origin;
use crate::front_matter::{self, Fields, is_name};
use crate::tool_names::{gives, split_rule, takes};
use crate::words::{one_line, pattern};

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub when_to_use: Option<String>,
    /// As written: `sonnet`, say, or `local/some-model`. `None` inherits.
    pub model: Option<String>,
    /// Where it runs. `None` inherits.
    pub runner: Option<String>,
    pub max_turns: Option<u32>,
    /// The skills to load at its start.
    pub skills: Vec<String>,
    /// It is never freer than this, nor than its parent.
    pub mode: Option<Mode>,
    pub body: String,
    pub origin: Origin,
    /// `None` stands for all.
    tools: Option<Vec<String>>,
    disallowed: Vec<String>,
    pub(crate) unsupported: Vec<&'static str>,
}

/// A permission mode. The stricter is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Plan,
    Ask,
    AcceptEdits,
    Auto,
    Bypass,
}

/// What an agent's file lets it do with one tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access<'a> {
    Full,
    /// A call must match one of the rules in `only`, if there are any, and none in `except`.
    Limited {
        only: Vec<&'a str>,
        except: Vec<&'a str>,
    },
    Denied,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AgentError {
    #[error("there is no agent called `{name}`")]
    Unknown { name: String },
    #[error("the agent `{name}` cannot be used: {}: {reason}", path.display())]
    Broken { name: String, path: PathBuf, reason: String },
}

impl Agent {
    /// Whether it may use, without limits, the tool that stell knows by this name.
    pub fn allows(&self, tool: &str) -> bool {
        self.access(tool) == Access::Full
    }

    pub fn access(&self, tool: &str) -> Access<'_> {
        let only = match self.tools.as_deref().map(|tools| mentions(tools, tool, gives)) {
            None | Some(Mention::Whole) => Vec::new(),
            Some(Mention::Rules(rules)) if rules.is_empty() => return Access::Denied,
            Some(Mention::Rules(rules)) => rules,
        };
        match mentions(&self.disallowed, tool, takes) {
            Mention::Whole => Access::Denied,
            Mention::Rules(except) if only.is_empty() && except.is_empty() => Access::Full,
            Mention::Rules(except) => Access::Limited { only, except },
        }
    }

    /// Whether its file lists the tools that it may use.
    pub fn lists_tools(&self) -> bool {
        self.tools.is_some()
    }

    /// The MCP tools that it is given and those that it is denied. A final `*` matches any rest.
    pub fn mcp_patterns(&self) -> [Vec<String>; 2] {
        [self.tools.as_deref().unwrap_or_default(), &self.disallowed].map(|list| {
            let names = list.iter().filter(|name| name.starts_with("mcp__") || *name == "*");
            let names = names.map(|name| if name == "*" { "mcp__*" } else { name });
            names.flat_map(|name| [name.to_owned(), format!("{name}__*")]).collect()
        })
    }

    pub(crate) fn parse(text: &str, origin: &Origin) -> Result<Self, String> {
        let (header, body) = front_matter::split(text)?;
        let fields = Fields::parse(header)?;
        check_limits_were_read(header, &fields)?;
        let when_to_use = fields.text("when_to_use");
        let description = fields.text("description").or_else(|| when_to_use.clone());
        let mode = fields.text("permissionMode").map(|name| Mode::parse(&name)).transpose()?;
        let max_turns = fields.text("maxTurns").map(|text| {
            let count = text.parse().ok().filter(|count| *count > 0);
            count.ok_or_else(|| format!("`maxTurns` must be a number above 0, not `{text}`"))
        });
        let name = fields.text("name").unwrap_or_else(|| file_name(origin));
        Ok(Self {
            name: listed_name(&name, origin),
            description: description.ok_or("it has no `description` in front matter at its top")?,
            when_to_use,
            model: fields.model(),
            runner: fields.text("runner"),
            max_turns: max_turns.transpose()?,
            skills: fields.words("skills")?.unwrap_or_default(),
            body: match origin.level.plugin_root() {
                Some(root) => body.replace("${CLAUDE_PLUGIN_ROOT}", &root.to_string_lossy()),
                None => body.to_owned(),
            },
            origin: origin.clone(),
            tools: tool_list(&fields, "tools")?.or(tool_list(&fields, "allowed-tools")?),
            disallowed: tool_list(&fields, "disallowedTools")?.unwrap_or_default(),
            mode,
            unsupported: fields.unsupported(&["hooks", "mcpServers"]),
        })
    }

    /// The name that a broken file was meant to have.
    pub(crate) fn intended_name(text: &str, origin: &Origin) -> String {
        let line = text.lines().find_map(|line| line.trim_start().strip_prefix("name:"));
        let name = line.and_then(|rest| Fields::parse(&format!("name: {rest}")).ok()?.text("name"));
        listed_name(&name.unwrap_or_else(|| file_name(origin)), origin)
    }
}

impl Mode {
    fn parse(name: &str) -> Result<Self, String> {
        match name.replace(['-', '_'], "").to_lowercase().as_str() {
            "plan" => Ok(Self::Plan),
            "ask" | "default" | "manual" | "dontask" => Ok(Self::Ask),
            "acceptedits" => Ok(Self::AcceptEdits),
            "auto" => Ok(Self::Auto),
            "bypass" | "bypasspermissions" => Ok(Self::Bypass),
            _ => Err(format!(
                "`permissionMode` must be plan, ask, accept-edits, auto or bypass, not `{name}`"
            )),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Ask => "ask",
            Self::AcceptEdits => "accept-edits",
            Self::Auto => "auto",
            Self::Bypass => "bypass",
        }
    }
}

enum Mention<'a> {
    Whole,
    Rules(Vec<&'a str>),
}

fn mentions<'a>(list: &'a [String], tool: &str, covers: fn(&str, &str) -> bool) -> Mention<'a> {
    let mut rules = Vec::new();
    for rule in list {
        match split_rule(rule).filter(|(name, _)| covers(name, tool)) {
            Some((_, None | Some("*"))) => return Mention::Whole,
            Some(_) => rules.push(rule.as_str()),
            None => {}
        }
    }
    Mention::Rules(rules)
}

fn tool_list(fields: &Fields, key: &str) -> Result<Option<Vec<String>>, String> {
    if fields.text(key).is_some_and(|text| matches!(&*text.to_lowercase(), "all" | "all tools")) {
        return Ok(Some(vec!["*".into()]));
    }
    let list = fields.words(key)?;
    match list.iter().flatten().find(|rule| split_rule(rule).is_none()) {
        Some(rule) => Err(format!("`{rule}` in `{key}` is not a tool's name")),
        None => Ok(list),
    }
}

/// A slip of indentation or punctuation can make a limit a part of the field above it.
fn check_limits_were_read(header: &str, fields: &Fields) -> Result<(), String> {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        let keys = "tools|(?:dis)?allowed[-_]?[tT]ools|permission[-_]?[mM]ode|max[-_]?[tT]urns";
        pattern(&format!(r#"(?m)^[ \t-]*["']?({keys})["']?(?:[ \t]*[:=：]|[ \t]+[A-Z\[])"#))
    });
    let mut keys = LIMIT.captures_iter(header).map(|found| found.extract::<1>().1[0]);
    match keys.find(|key| !fields.contains(key)) {
        Some(key) => Err(format!("`{key}` must start its line, and be followed by a colon")),
        None => Ok(()),
    }
}

fn file_name(origin: &Origin) -> String {
    origin.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn listed_name(name: &str, origin: &Origin) -> String {
    let name = one_line(name).replace(' ', "-");
    origin.level.qualify(&if is_name(&name) { name } else { one_line(&file_name(origin)) })
}
