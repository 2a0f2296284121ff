//! Something that has happened or is about to, and the JSON that tells a hook of it.

use std::path::Path;

use serde_json::{Value, json};

use super::{Call, Event};
use crate::Mode;
use crate::tool_names::claude_names;

/// What every hook is told.
#[derive(Clone, Copy, Debug)]
pub struct Session<'a> {
    /// The top session's.
    pub id: &'a str,
    /// The session and the name of the subagent that is at work, if one is.
    pub subagent: Option<(&'a str, &'a str)>,
    pub transcript: &'a Path,
    pub directory: &'a Path,
    pub user_home: &'a Path,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug)]
pub enum Occasion<'a> {
    /// `source` is `startup`, `resume` or `compact`.
    SessionStart {
        source: &'a str,
    },
    SessionEnd {
        reason: &'a str,
    },
    UserPromptSubmit {
        prompt: &'a str,
    },
    TurnStart,
    TurnEnd {
        outcome: &'a str,
    },
    PreToolUse {
        call: Call<'a>,
    },
    PostToolUse {
        call: Call<'a>,
        output: &'a str,
    },
    /// `trigger` is `manual` or `auto`.
    PreCompact {
        trigger: &'a str,
    },
    /// `is_continued` says that the agent is still at work because such a hook blocked before.
    Stop {
        is_continued: bool,
        last_message: &'a str,
    },
    SubagentStop {
        agent: &'a str,
        is_continued: bool,
        last_message: &'a str,
    },
}

impl Occasion<'_> {
    pub fn event(&self) -> Event {
        match self {
            Self::SessionStart { .. } => Event::SessionStart,
            Self::SessionEnd { .. } => Event::SessionEnd,
            Self::UserPromptSubmit { .. } => Event::UserPromptSubmit,
            Self::TurnStart => Event::TurnStart,
            Self::TurnEnd { .. } => Event::TurnEnd,
            Self::PreToolUse { .. } => Event::PreToolUse,
            Self::PostToolUse { .. } => Event::PostToolUse,
            Self::PreCompact { .. } => Event::PreCompact,
            Self::Stop { .. } => Event::Stop,
            Self::SubagentStop { .. } => Event::SubagentStop,
        }
    }

    /// What to write to a hook's stdin. It runs once for each: a patch has one for every file.
    pub fn payloads(&self, session: &Session<'_>) -> Vec<Value> {
        let mut payload = self.details();
        payload["session_id"] = session.id.into();
        payload["transcript_path"] = session.transcript.to_string_lossy().into();
        payload["cwd"] = session.directory.to_string_lossy().into();
        payload["permission_mode"] = claude_mode(session.mode).into();
        payload["hook_event_name"] = self.event().to_string().into();
        if let Some((id, name)) = session.subagent {
            payload["agent_id"] = id.into();
            payload["agent_type"] = name.into();
        }
        let (Self::PreToolUse { call } | Self::PostToolUse { call, .. }) = self else {
            return vec![payload];
        };
        payload["tool_name"] = call.claude_name().into();
        payload["stell_tool_name"] = call.tool.into();
        payload["tool_use_id"] = call.id.into();
        let with_input = |input| {
            let mut payload = payload.clone();
            payload["tool_input"] = input;
            payload
        };
        call.inputs(session).into_iter().map(with_input).collect()
    }

    /// The names that a matcher may match. `None` where matchers do not apply.
    pub(super) fn subjects(&self) -> Option<Vec<&str>> {
        match *self {
            Self::SessionStart { source: subject }
            | Self::SessionEnd { reason: subject }
            | Self::TurnEnd { outcome: subject }
            | Self::PreCompact { trigger: subject }
            | Self::SubagentStop { agent: subject, .. } => Some(vec![subject]),
            Self::PreToolUse { call } | Self::PostToolUse { call, .. } => {
                let mut names = vec![call.tool];
                for name in claude_names(call.tool) {
                    names.push(name);
                }
                // A patch can create files too.
                names.extend((call.tool == "apply_patch").then_some("Write"));
                Some(names)
            }
            Self::UserPromptSubmit { .. } | Self::TurnStart | Self::Stop { .. } => None,
        }
    }

    fn details(&self) -> Value {
        match *self {
            Self::SessionStart { source } => json!({ "source": source }),
            Self::SessionEnd { reason } => json!({ "reason": reason }),
            Self::UserPromptSubmit { prompt } => json!({ "prompt": prompt }),
            Self::TurnStart | Self::PreToolUse { .. } => json!({}),
            Self::TurnEnd { outcome } => json!({ "outcome": outcome }),
            Self::PostToolUse { call, output } => {
                let key = if call.claude_name() == "Bash" { "stdout" } else { "output" };
                json!({ "tool_response": { key: output, "success": true } })
            }
            Self::PreCompact { trigger } => {
                json!({ "trigger": trigger, "custom_instructions": "" })
            }
            Self::Stop { is_continued, last_message }
            | Self::SubagentStop { is_continued, last_message, .. } => {
                json!({ "stop_hook_active": is_continued, "last_assistant_message": last_message })
            }
        }
    }
}

fn claude_mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Plan => "plan",
        Mode::Ask => "default",
        Mode::AcceptEdits => "acceptEdits",
        Mode::Auto => "auto",
        Mode::Bypass => "bypassPermissions",
    }
}
