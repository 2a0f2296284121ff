//! A skill or a command: a prompt that is read when it is wanted. The two differ in where they lie.

mod invocation;
mod quoting;
mod template;

use std::io;
use std::path::{Path, PathBuf};

pub use invocation::Invocation;
pub use template::Piece;
pub(crate) use template::Placeholders;

use crate::disk::{self, Extent};
use crate::front_matter::{self, Fields, is_comma, is_name};
use crate::words::{holds_phrase, one_line, shorten};
use crate::{Level, Origin};

const MAX_COMMANDS: usize = 100;

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: String,
    /// On one line. Where the file gives none, it is the first line of the body.
    pub description: String,
    /// Words and phrases, in lower case, that load it when a prompt holds one.
    pub triggers: Vec<String>,
    /// Permission rules that it approves in advance.
    pub allowed_tools: Vec<String>,
    pub is_model_invocable: bool,
    pub is_user_invocable: bool,
    pub argument_hint: Option<String>,
    /// Names for its arguments, in order.
    pub arguments: Vec<String>,
    /// As written. `None` inherits.
    pub model: Option<String>,
    pub context: Context,
    /// The real folder of its file, unless it is built in.
    pub folder: Option<PathBuf>,
    pub origin: Origin,
    /// The commands that its body may run. The body is read later, and may have changed by then.
    pub(crate) commands: Vec<String>,
    pub(crate) unsupported: Vec<&'static str>,
    placeholders: Placeholders,
    body: Body,
}

/// Where a skill is carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Context {
    Inline,
    Fork { agent: Option<String> },
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    BuiltIn(&'static str),
    /// A real path that was found fit to read.
    File(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "`{command}` in {} takes an argument where it cannot be quoted safely; \
         assign it to a variable at the command's start, and use that",
        path.display()
    )]
    Unquotable { path: PathBuf, command: String },
}

/// What is known of a skill before its file is read.
pub(crate) struct Slot<'a> {
    pub(crate) origin: &'a Origin,
    pub(crate) name: Naming<'a>,
    pub(crate) placeholders: Placeholders,
}

#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    /// A command is called by its path, whatever its front matter says.
    Fixed(&'a str),
    Fallback(&'a str),
}

impl Skill {
    /// Reads the text below the front matter.
    pub fn body(&self) -> Result<String, SkillError> {
        let text = match &self.body {
            Body::BuiltIn(text) => Ok((*text).to_owned()),
            Body::File(real) => disk::text(real, Extent::USUAL).map(|(text, _)| text),
        };
        text.and_then(|text| Ok(front_matter::split(&text).map_err(io::Error::other)?.1.to_owned()))
            .map_err(|cause| SkillError::Unreadable { path: self.origin.path.clone(), cause })
    }

    /// The body with `arguments` filled in. A command that may not run stays in it as text.
    pub fn expand(&self, arguments: &str, workspace: &Path) -> Result<Vec<Piece>, SkillError> {
        template::expand(self, &self.body()?, arguments, workspace)
    }

    pub(crate) fn may_run(&self, command: &str) -> bool {
        self.origin.level == Level::User || self.commands.iter().any(|known| known == command)
    }

    pub(crate) fn is_triggered_by(&self, lower_case_prompt: &str) -> bool {
        self.triggers.iter().any(|trigger| holds_phrase(lower_case_prompt, trigger))
    }

    pub(crate) fn relevance(&self, keywords: &[String]) -> usize {
        let (name, description) = (self.name.to_lowercase(), self.description.to_lowercase());
        let triggers = self.triggers.join(" ");
        let texts = [(&name, 3), (&triggers, 2), (&description, 1)];
        let score = |text: &str, keyword: &str| match text.contains(keyword) {
            true if holds_phrase(text, keyword) => 2,
            true if keyword.len() > 3 => 1,
            _ => 0,
        };
        let total = |text: &str| keywords.iter().map(|word| score(text, word)).sum::<usize>();
        texts.into_iter().map(|(text, weight)| weight * total(text)).sum()
    }

    pub(crate) fn parse(text: &str, slot: Slot<'_>, source: Body) -> Result<Self, String> {
        let (header, body) = front_matter::split(text)?;
        let fields = Fields::parse(header)?;
        let name = match (slot.name, fields.text("name")) {
            (Naming::Fallback(_), Some(name)) if is_name(&name) => name,
            (Naming::Fixed(name) | Naming::Fallback(name), _) => one_line(name).replace(' ', "-"),
        };
        if !is_name(&name) {
            return Err("its name must start with a letter or digit, and be under 200 bytes".into());
        }
        let commands = template::commands(body).map(|(_, command)| command.to_owned());
        let commands: Vec<_> = commands.take(MAX_COMMANDS + 1).collect();
        if commands.len() > MAX_COMMANDS {
            return Err(format!("it runs more than {MAX_COMMANDS} commands"));
        }
        let first_line = || one_line(body.lines().next().unwrap_or_default().trim_matches('#'));
        let mut description = fields.text("description").unwrap_or_else(first_line);
        if let Some(when) = fields.text("when_to_use") {
            description = format!("{description} {when}");
        }
        let triggers = fields.list("trigger", is_comma)?.or(fields.list("triggers", is_comma)?);
        let is_forked = fields.text("context").is_some_and(|context| context == "fork");
        let agent = fields.text("agent");
        Ok(Self {
            name: slot.origin.level.qualify(&name),
            description: shorten(&description, 4096),
            triggers: triggers.iter().flatten().map(|t| one_line(t).to_lowercase()).collect(),
            allowed_tools: fields.words("allowed-tools")?.unwrap_or_default(),
            is_model_invocable: !fields.flag("disable-model-invocation")?.unwrap_or(false),
            is_user_invocable: fields.flag("user-invocable")?.unwrap_or(true),
            argument_hint: fields.text("argument-hint"),
            // Some write a schema here, which names no placeholders and does no harm.
            arguments: fields.words("arguments").ok().flatten().unwrap_or_default(),
            model: fields.model(),
            context: if is_forked { Context::Fork { agent } } else { Context::Inline },
            folder: match &source {
                Body::BuiltIn(_) => None,
                Body::File(real) => real.parent().map(Path::to_owned),
            },
            origin: slot.origin.clone(),
            commands,
            unsupported: fields.unsupported(&["hooks", "disallowed-tools"]),
            placeholders: slot.placeholders,
            body: source,
        }
        .with_folders_in_rules())
    }

    /// Lets a rule name the skill's own scripts, as its body does.
    fn with_folders_in_rules(mut self) -> Self {
        let folders = [
            ("${CLAUDE_SKILL_DIR}", self.folder.as_deref()),
            ("${CLAUDE_PLUGIN_ROOT}", self.origin.level.plugin_root()),
        ];
        for (variable, folder) in folders {
            let Some(folder) = folder.and_then(Path::to_str) else { continue };
            for rule in &mut self.allowed_tools {
                *rule = rule.replace(variable, folder);
            }
        }
        self
    }
}
