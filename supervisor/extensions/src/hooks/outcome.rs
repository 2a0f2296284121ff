//! Folds what several hooks answered into one outcome.

use serde_json::Value;

use super::{Event, Hook, Occasion};
use crate::words::{one_line, shorten};

const MAX_TEXT_BYTES: usize = 10_000;

/// One run of a hook.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    pub hook: &'a Hook,
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    TimedOut,
    /// By a signal.
    Killed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Why the prompt, turn, call or compaction is refused. After a tool it is feedback for the
    /// model, and at a stop it is why the agent must work on.
    pub block: Option<String>,
    /// Why the turn is to end, for the user. It comes before `block`.
    pub stop: Option<String>,
    /// For a call that is not blocked.
    pub permission: Option<Permission>,
    /// What to call the tool with instead, in stell's words. It has yet to be authorized.
    pub updated_arguments: Option<Value>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    Allow,
    Ask { reason: String },
}

impl Outcome {
    /// `runs` are in the order of their hooks. Of several changes to the arguments, the last counts.
    pub fn of(occasion: &Occasion<'_>, runs: &[Run<'_>]) -> Self {
        let mut outcome = Self::default();
        for run in runs {
            outcome.add(occasion, run);
        }
        if outcome.block.is_some() {
            outcome.permission = None;
            outcome.updated_arguments = None;
        }
        // One hook may repeat the prompt that another has kept from the model.
        let is_refused = outcome.block.is_some() || outcome.stop.is_some();
        if is_refused && occasion.event() == Event::UserPromptSubmit {
            outcome.context.clear();
        }
        outcome
    }

    fn add(&mut self, occasion: &Occasion<'_>, run: &Run<'_>) {
        let code = match &run.exit {
            // How a shell says that its command got SIGKILL or SIGTERM.
            Exit::Code(137 | 143) => return self.add_cut_off(run, "was killed"),
            Exit::Code(code) => *code,
            Exit::TimedOut => {
                let seconds = run.hook.timeout.as_secs_f64();
                return self.warn(run, &format!("did not end within {seconds} s"));
            }
            Exit::Killed => return self.add_cut_off(run, "was killed"),
        };
        let answer = serde_json::from_str(&run.stdout).ok().filter(Value::is_object);
        let was_blocked =
            answer.as_ref().is_some_and(|answer| self.add_answer(occasion, run, answer));
        let takes_text = matches!(
            occasion.event(),
            Event::SessionStart | Event::UserPromptSubmit | Event::TurnStart
        );
        let is_meant_as_json = run.stdout.trim_start().starts_with('{');
        match code {
            2 if was_blocked && run.stderr.trim().is_empty() => {}
            2 => self.add_block(run, bounded(&run.stderr)),
            _ if answer.is_some() => {}
            _ if is_meant_as_json && run.stdout.len() > MAX_TEXT_BYTES => {
                self.add_cut_off(run, "gave an answer that is too long to be read");
            }
            0 if takes_text => self.context.extend(bounded(&run.stdout)),
            0 if is_meant_as_json => self.warn(run, "printed broken JSON"),
            0 => {}
            _ => {
                let said = shorten(&one_line(&run.stderr), 500);
                let problem = format!("exited with status {code}: {said}");
                self.warn(run, problem.trim_end_matches([':', ' ']));
            }
        }
    }

    /// Says whether the answer blocks.
    fn add_answer(&mut self, occasion: &Occasion<'_>, run: &Run<'_>, answer: &Value) -> bool {
        let text = |value: &Value| value.as_str().and_then(bounded);
        let specific = &answer["hookSpecificOutput"];
        self.context.extend(text(&specific["additionalContext"]));
        self.warnings.extend(text(&answer["systemMessage"]));
        if answer["continue"] == false {
            let reason = text(&answer["stopReason"]);
            self.stop.get_or_insert(reason.unwrap_or_else(|| describe(run, "stopped the turn")));
        }
        let reason =
            text(&specific["permissionDecisionReason"]).or_else(|| text(&answer["reason"]));
        let call = if let Occasion::PreToolUse { call } = occasion { Some(call) } else { None };
        let decision = specific["permissionDecision"].as_str().filter(|_| call.is_some());
        if answer["decision"] == "block" || decision == Some("deny") {
            self.add_block(run, reason);
            return true;
        }
        let Some(call) = call else { return false };
        match decision.or(answer["decision"].as_str()) {
            // stell cannot put a call off, so it puts it to the user.
            Some("ask" | "defer") => {
                let reason = reason.unwrap_or_else(|| describe(run, "asks for approval"));
                self.permission = Some(Permission::Ask { reason });
            }
            Some("allow" | "approve") => _ = self.permission.get_or_insert(Permission::Allow),
            Some(other) => self.warn(run, &format!("gave the unknown decision `{other}`")),
            None => {}
        }
        if !specific["updatedInput"].is_null() {
            match call.arguments_from(&specific["updatedInput"]) {
                Ok(arguments) => self.updated_arguments = Some(arguments),
                // The call as it stands is not what the hook let through.
                Err(why) => self.add_block(run, Some(describe(run, &format!("failed: {why}")))),
            }
        }
        false
    }

    /// A guard whose answer is lost has let nothing through.
    fn add_cut_off(&mut self, run: &Run<'_>, how: &str) {
        if run.hook.event.guards() {
            self.add_block(run, Some(describe(run, how)));
        } else {
            self.warn(run, how);
        }
    }

    fn add_block(&mut self, run: &Run<'_>, reason: Option<String>) {
        let reason = reason.unwrap_or_else(|| describe(run, "blocked this, and gave no reason"));
        if matches!(run.hook.event, Event::SessionStart | Event::SessionEnd | Event::TurnEnd) {
            return self.warnings.push(reason);
        }
        self.block = Some(match self.block.take() {
            Some(earlier) if earlier.contains(&reason) => earlier,
            Some(earlier) => shorten(&format!("{earlier}\n{reason}"), 2 * MAX_TEXT_BYTES),
            None => reason,
        });
    }

    fn warn(&mut self, run: &Run<'_>, problem: &str) {
        self.warnings.push(describe(run, problem));
    }
}

fn describe(run: &Run<'_>, what: &str) -> String {
    let Hook { event, command, origin, .. } = run.hook;
    let command = shorten(&one_line(command), 80);
    format!("the {event} hook `{command}` of {} {what}", origin.path.display())
}

fn bounded(text: &str) -> Option<String> {
    Some(shorten(text.trim(), MAX_TEXT_BYTES)).filter(|text| !text.is_empty())
}
