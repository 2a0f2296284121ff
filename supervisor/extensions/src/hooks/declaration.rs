//! Reads `{EVENT: [{matcher, hooks: [{type, command, timeout}]}]}`. One bad hook spoils no other.

use std::time::Duration;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::{Event, Hook};
use crate::{Origin, Skipped};
use crate::{Severity, tool_names};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_TIMEOUT_S: f64 = 3600.0;
const MAX_HOOKS: usize = 200;
const MAX_MATCHER_BYTES: usize = 2048;

/// The hooks of one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub(crate) hooks: Vec<Hook>,
    pub(crate) skipped: Vec<Skipped>,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Value>,
}

#[derive(Clone, Debug)]
pub(crate) struct Matcher {
    pub(super) text: String,
    /// `None` where the text is a list of names.
    regex: Option<Regex>,
}

impl Declared {
    pub(crate) fn parse(events: &Value, origin: &Origin) -> Self {
        let mut declared = Self::default();
        if !events.is_null() && !events.is_object() {
            declared.skipped.push(origin.warning("`hooks` must be an object, by event"));
        }
        for (name, groups) in events.as_object().into_iter().flatten() {
            let Ok(event) = Event::deserialize(Value::from(name.as_str())) else {
                let reason = format!("stell has no hook event `{name}`");
                let is_a_slip = name.replace('_', "").eq_ignore_ascii_case("PreToolUse");
                declared.skipped.push(if is_a_slip {
                    origin.warning(reason)
                } else {
                    origin.note(reason)
                });
                continue;
            };
            let Some(groups) = groups.as_array().filter(|groups| groups.len() <= MAX_HOOKS) else {
                let reason = format!("`{event}` must be a list of at most {MAX_HOOKS} matchers");
                declared.skipped.push(loss(event, origin, reason));
                continue;
            };
            for group in groups {
                if let Err(reason) = declared.add_group(event, group, origin) {
                    let reason = format!("a {event} hook is left out: {reason}");
                    declared.skipped.push(loss(event, origin, reason));
                }
            }
        }
        declared
    }

    fn add_group(&mut self, event: Event, group: &Value, origin: &Origin) -> Result<(), String> {
        let group = Group::deserialize(group).map_err(|error| error.to_string())?;
        if self.hooks.len() + group.hooks.len() > MAX_HOOKS {
            return Err(format!("a file may hold {MAX_HOOKS} hooks"));
        }
        let matcher = Matcher::parse(group.matcher.as_deref().unwrap_or_default())?;
        for (given, meant) in matcher.slips().filter(|_| event == Event::PreToolUse) {
            self.skipped.push(
                origin.warning(format!("the matcher `{given}` fits no tool, and `{meant}` would")),
            );
        }
        for entry in &group.hooks {
            if let Some(kind) = entry["type"].as_str().filter(|kind| *kind != "command") {
                let reason =
                    format!("a {event} hook is of type `{kind}`, which stell does not run");
                self.skipped.push(if event.guards() {
                    origin.warning(reason)
                } else {
                    origin.note(reason)
                });
                continue;
            }
            match command_and_timeout(entry) {
                Ok((command, timeout)) => {
                    let (matcher, origin) = (matcher.clone(), origin.clone());
                    let condition = entry["if"].as_str().map(str::to_owned);
                    self.hooks.push(Hook { event, command, timeout, condition, origin, matcher });
                }
                Err(reason) => {
                    let reason = format!("a {event} hook is left out: {reason}");
                    self.skipped.push(loss(event, origin, reason));
                }
            }
        }
        Ok(())
    }
}

/// What a plugin lacks was shown before it was added.
fn loss(event: Event, origin: &Origin, reason: String) -> Skipped {
    let is_a_guard = event.guards() && origin.level.plugin_root().is_none();
    let severity = if is_a_guard { Severity::Error } else { Severity::Warning };
    Skipped { severity, ..origin.warning(reason) }
}

fn command_and_timeout(entry: &Value) -> Result<(String, Duration), String> {
    // Without them, the command would do something else.
    if !entry["args"].is_null() {
        return Err("stell does not support `args`".into());
    }
    let command = entry["command"].as_str().filter(|command| !command.trim().is_empty());
    let timeout = match &entry["timeout"] {
        Value::Null => DEFAULT_TIMEOUT,
        value => (value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()))
            .filter(|seconds| *seconds > 0.0)
            .map(|seconds| Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_S)))
            .ok_or_else(|| format!("`timeout` must be a number of seconds above 0, not {value}"))?,
    };
    Ok((command.ok_or("it has no `command`")?.to_owned(), timeout))
}

impl Matcher {
    fn parse(text: &str) -> Result<Self, String> {
        let text = if text.trim() == "*" { "" } else { text.trim() };
        if text.len() > MAX_MATCHER_BYTES {
            return Err(format!("its matcher is longer than {MAX_MATCHER_BYTES} bytes"));
        }
        let is_names = text.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
        let regex = (!is_names).then(|| RegexBuilder::new(text).size_limit(256 << 10).build());
        let regex = regex.transpose().map_err(|error| {
            let error = error.to_string();
            format!(
                "its matcher `{text}` is no regex: {}",
                error.lines().last().unwrap_or_default()
            )
        })?;
        Ok(Self { text: text.to_owned(), regex })
    }

    /// The names in it that would be a tool's in another case.
    fn slips(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let names = self.text.split(['|', ',']).map(str::trim);
        names.filter_map(|name| Some((name, tool_names::meant_by(name)?)))
    }

    pub(super) fn matches(&self, subject: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.is_match(subject),
            None if self.text.is_empty() => true,
            None => self.text.split(['|', ',']).any(|name| name.trim() == subject),
        }
    }
}
