//! Fills in a body's placeholders. Its commands are found first, so no argument can form one.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::quoting::{CommandLine, Unquotable};
use super::{Skill, SkillError};
use crate::words::pattern;

/// A part of an expanded body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A command line, whose output belongs here.
    Shell(String),
}

/// Whose conventions a body follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placeholders {
    /// `$0` is the first argument.
    Claude,
    /// `$1` is the first, and `$KEY` is given as `KEY=value`.
    Codex,
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\\?\$(?:ARGUMENTS\[[0-9]+\]|[0-9]+|[A-Za-z_][A-Za-z0-9_]*|\{[A-Za-z0-9_]+\})")
});

/// Each `` !`command` `` and each block fenced as `!`, with its place.
pub(super) fn commands(body: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)(?:^|[ \t])(!`([^`\n]+)`)|^ *(```! *\n((?s:.*?))\n *```)"));
    COMMAND.captures_iter(body).filter_map(|found| {
        let (whole, command) = found.get(1).zip(found.get(2)).or(found.get(3).zip(found.get(4)))?;
        Some((whole.range(), command.as_str()))
    })
}

pub(super) fn expand(
    skill: &Skill,
    body: &str,
    arguments: &str,
    workspace: &Path,
) -> Result<Vec<Piece>, SkillError> {
    let raw = arguments.trim().replace('\0', "");
    let words = split(&raw);
    let mut values = Values { skill, workspace, is_used: vec![false; words.len()], raw, words };
    let mut pieces = Vec::new();
    let mut done = 0;
    for (place, command) in commands(body).filter(|(_, command)| skill.may_run(command)) {
        pieces.push(Piece::Text(values.fill_text(&body[done..place.start])));
        pieces.push(Piece::Shell(values.fill_command(command).map_err(|Unquotable| {
            SkillError::Unquotable { path: skill.origin.path.clone(), command: command.to_owned() }
        })?));
        done = place.end;
    }
    let mut rest = values.fill_text(&body[done..]);
    if values.is_used.contains(&false) {
        rest += &format!("\n\nARGUMENTS: {}", values.raw);
    }
    pieces.push(Piece::Text(rest));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    Ok(pieces)
}

/// Splits as a shell does, but `#12` is a word, and a lone apostrophe is no error.
fn split(raw: &str) -> Vec<String> {
    match shlex::split(&raw.replace('#', "\0")) {
        Some(words) => words.iter().map(|word| word.replace('\0', "#")).collect(),
        None => raw.split_whitespace().map(str::to_owned).collect(),
    }
}

struct Values<'a> {
    skill: &'a Skill,
    workspace: &'a Path,
    raw: String,
    words: Vec<String>,
    is_used: Vec<bool>,
}

impl Values<'_> {
    fn fill_text(&mut self, text: &str) -> String {
        let filled = PLACEHOLDER.replace_all(text, |found: &regex::Captures<'_>| {
            let written = &found[0];
            match written.strip_prefix('\\') {
                Some(escaped) if is_argument(&escaped[1..]) => escaped.to_owned(),
                Some(_) => written.to_owned(),
                None => self.value(&written[1..]).unwrap_or_else(|| written.to_owned()),
            }
        });
        filled.into_owned()
    }

    fn fill_command(&mut self, command: &str) -> Result<String, Unquotable> {
        let mut line = CommandLine::default();
        let mut done = 0;
        for found in PLACEHOLDER.find_iter(command) {
            line.push_code(&command[done..found.start()]);
            let name = found.as_str().strip_prefix('$');
            match name.and_then(|name| self.value(name)) {
                Some(all) if name == Some("ARGUMENTS") => line.push_text(&all, &self.words)?,
                Some(word) => line.push_text(&word, std::slice::from_ref(&word))?,
                None if found.as_str().starts_with("${") => line.push_variable(found.as_str()),
                None => line.push_code(found.as_str()),
            }
            done = found.end();
        }
        line.push_code(&command[done..]);
        Ok(line.finish())
    }

    /// What stands for `$name`, if anything does.
    fn value(&mut self, name: &str) -> Option<String> {
        let shown = |folder: &Path| folder.display().to_string();
        let is_codex = self.skill.placeholders == Placeholders::Codex;
        let index = match name {
            "ARGUMENTS" => {
                self.is_used.fill(true);
                return Some(self.raw.clone());
            }
            "{CLAUDE_SKILL_DIR}" => return self.skill.folder.as_deref().map(shown),
            "{CLAUDE_PLUGIN_ROOT}" => return self.skill.origin.level.plugin_root().map(shown),
            "{CLAUDE_PROJECT_DIR}" => return Some(shown(self.workspace)),
            _ if is_argument(name) => {
                let number: usize =
                    name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
                number.checked_sub(usize::from(is_codex))?
            }
            _ if is_codex => return self.keyed(name),
            _ => self.skill.arguments.iter().position(|declared| declared == name)?,
        };
        *self.is_used.get_mut(index)? = true;
        Some(self.words[index].clone())
    }

    fn keyed(&mut self, key: &str) -> Option<String> {
        self.words.iter().zip(&mut self.is_used).find_map(|(word, is_used)| {
            let value = word.strip_prefix(key)?.strip_prefix('=')?;
            *is_used = true;
            Some(value.to_owned())
        })
    }
}

fn is_argument(name: &str) -> bool {
    name == "ARGUMENTS"
        || name.starts_with("ARGUMENTS[")
        || name.starts_with(|first: char| first.is_ascii_digit())
}
