//! Noticing that a model is going nowhere. It is nudged first, and then stopped.

use std::hash::{DefaultHasher, Hash, Hasher};

use stell_proto::Problem;
use stell_proto::v1::{ToolCall, ToolFailure};

const NUDGE_AT: u32 = 3;
const STOP_AT: u32 = 6;
/// How often a reply is asked for again, because it was cut off, empty or held a call as text.
const MAX_RETRIES: u32 = 3;

const UNKNOWN_TOOLS: &str = "You keep calling tools that do not exist. Use only those that you were \
    given, or find others with tool_search.";
const SAME_FAILURE: &str = "You keep making the same call, and it keeps failing in the same way. \
    Read the error and try something else, or stop and say what blocks you.";
const CUT_OFF: &str = "Your reply was cut off at the output limit. Go on exactly where it stopped.";
const MARKUP: &str =
    "You wrote a tool call as text, so nothing was run. Make it as a real tool call.";
const EMPTY: &str = "Your reply was empty. Go on with the work, or give your answer.";

/// How models that were trained on some template begin a call.
const CALL_MARKUP: [&str; 8] = [
    "<tool_call>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<｜tool▁call",
];

/// What has happened in a row since the user last spoke.
#[derive(Debug, Default)]
pub(crate) struct Habits {
    unknown_tools: u32,
    /// Steps in which every call failed, and just as in the step before.
    same_failures: u32,
    last_failure: Option<u64>,
    /// Of the step under way: a hash of its failures, until a call succeeds.
    failures: Option<u64>,
    /// That of the last reply.
    flaw: Option<Flaw>,
    /// Replies that had one.
    retries: u32,
    /// Since the last reply.
    is_nudged: bool,
    /// About the present run of failures.
    is_warned: bool,
}

/// Why a reply must be asked for again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    CutOff,
    /// Its calls are answered with an error, which is nudge enough.
    CutOffCall,
    Markup,
    Empty,
}

impl Flaw {
    fn problem(self, count: u32) -> Problem {
        match self {
            Self::CutOff | Self::CutOffCall => {
                Problem::failed(format!("the model's reply was cut off {count} times in a row"))
                    .hint("raise the provider's max_output_tokens, or ask for less at once")
            }
            Self::Markup => Problem::failed("the model keeps writing tool calls as text").hint(
                "`stell test` checks tool calls; the server may need the model's chat template",
            ),
            Self::Empty => {
                Problem::failed(format!("the model's reply was empty {count} times in a row"))
                    .hint("`stell test` checks the model; or try another one")
            }
        }
    }
}

impl Habits {
    pub(crate) fn begin_step(&mut self, flaw: Option<Flaw>) {
        self.retries = flaw.map_or(0, |_| self.retries + 1);
        (self.flaw, self.failures, self.is_nudged) = (flaw, Some(0), false);
    }

    pub(crate) fn note_result(
        &mut self,
        call: &ToolCall,
        output: &str,
        failure: Option<ToolFailure>,
    ) {
        let is_unknown = failure == Some(ToolFailure::UnknownTool);
        self.unknown_tools = if is_unknown { self.unknown_tools + 1 } else { 0 };
        let has_failed = match failure {
            Some(cause) => cause != ToolFailure::Interrupted,
            None => stell_toolbox::tells_of_failure(output),
        };
        let mut hasher = DefaultHasher::new();
        // An error's text may differ each time: what comes from the web is marked at random.
        (&call.tool, &call.arguments, failure.ok_or(output)).hash(&mut hasher);
        // A sum, because results come in any order.
        self.failures =
            self.failures.filter(|_| has_failed).map(|sum| sum.wrapping_add(hasher.finish()));
    }

    /// After the last result of a reply with calls.
    pub(crate) fn end_step(&mut self) {
        let is_repeat = self.failures == self.last_failure;
        self.same_failures =
            self.failures.map_or(0, |_| if is_repeat { self.same_failures + 1 } else { 1 });
        self.last_failure = self.failures;
        self.is_warned &= self.unknown_tools.max(self.same_failures) >= NUDGE_AT;
    }

    /// Takes any message of stell's own, of which only some are nudges.
    pub(crate) fn note_nudge(&mut self, text: &str) {
        self.is_nudged |= [UNKNOWN_TOOLS, SAME_FAILURE, CUT_OFF, MARKUP, EMPTY].contains(&text);
        self.is_warned |= [UNKNOWN_TOOLS, SAME_FAILURE].contains(&text);
    }

    /// What the model must be told before the next request, or why there is to be none.
    pub(crate) fn advice(&self) -> Result<Option<&'static str>, Problem> {
        let (count, nudge, complaint) = match self.flaw {
            _ if self.is_nudged => return Ok(None),
            Some(flaw) if self.retries > MAX_RETRIES => return Err(flaw.problem(self.retries)),
            Some(Flaw::CutOff) => return Ok(Some(CUT_OFF)),
            Some(Flaw::Markup) => return Ok(Some(MARKUP)),
            Some(Flaw::Empty) => return Ok(Some(EMPTY)),
            Some(Flaw::CutOffCall) => return Ok(None),
            None if self.unknown_tools >= NUDGE_AT => {
                (self.unknown_tools, UNKNOWN_TOOLS, "called a tool that does not exist")
            }
            None => (self.same_failures, SAME_FAILURE, "made the same failing call"),
        };
        match count {
            ..NUDGE_AT => Ok(None),
            _ if !self.is_warned => Ok(Some(nudge)),
            STOP_AT.. => {
                Err(Problem::failed(format!("the model has {complaint} {count} times in a row"))
                    .hint("tell it how to go on with `stell exec --session`, or try another model"))
            }
            _ => Ok(None),
        }
    }
}

/// Whether a text is an attempt at a call, as opposed to talk about one.
pub(crate) fn is_call_markup(text: &str) -> bool {
    let mut outside_code = text.split("```").step_by(2).flat_map(str::lines);
    let has_markup = outside_code
        .any(|line| CALL_MARKUP.iter().any(|start| line.trim_start().starts_with(start)));
    let bare = text.trim().trim_start_matches("```json").trim_matches('`');
    let is_bare_call = serde_json::from_str::<serde_json::Value>(bare).is_ok_and(|json| {
        let call = json.get(0).unwrap_or(&json);
        let is_tool = |name: &str| stell_toolbox::specs().any(|tool| tool.name == name);
        call["name"].as_str().is_some_and(is_tool)
            && (call.get("arguments").or(call.get("parameters"))).is_some()
    });
    has_markup || is_bare_call
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays steps of one call each, and shows what follows each: nothing, a nudge or a stop.
    fn play(steps: &[(&str, &str, Option<ToolFailure>)]) -> String {
        let mut habits = Habits::default();
        let step = |&(tool, output, failure): &(&str, &str, _)| {
            habits.begin_step(None);
            habits.note_result(
                &ToolCall { tool: tool.into(), ..Default::default() },
                output,
                failure,
            );
            habits.end_step();
            match habits.advice() {
                Ok(None) => '.',
                Ok(Some(nudge)) => {
                    habits.note_nudge(nudge);
                    'n'
                }
                Err(_) => 'S',
            }
        };
        steps.iter().map(step).collect()
    }

    #[test]
    fn unknown_tools_get_one_nudge_and_then_a_stop() {
        let steps =
            ["a", "b", "c", "d", "e", "f"].map(|tool| (tool, "", Some(ToolFailure::UnknownTool)));
        assert_eq!(play(&steps), "..n..S");
    }

    #[test]
    fn only_the_very_same_failure_counts_and_a_success_forgives_it() {
        let (bad, other, good) = (
            ("sh", "a\n[exit status 1]", None),
            ("sh", "b\n[exit status 1]", None),
            ("sh", "a", None),
        );
        assert_eq!(play(&[bad; 6]), "..n..S");
        assert_eq!(play(&[bad, other, bad, other, bad, other]), "......");
        assert_eq!(play(&[bad, bad, bad, good, bad, bad, bad]), "..n...n");
        assert_eq!(play(&[good; 7]), ".......");
    }

    #[test]
    fn a_command_that_keeps_timing_out_or_being_killed_is_nudged() {
        for output in ["[timed out after 1 s and was killed]", "[ended by signal: 9 (SIGKILL)]"] {
            assert_eq!(play(&[("sh", output, None); 6]), "..n..S", "{output}");
        }
    }

    #[test]
    fn an_error_is_the_same_however_its_text_varies() {
        let steps = ["1", "2", "3", "4", "5", "6"];
        assert_eq!(play(&steps.map(|mark| ("fetch", mark, Some(ToolFailure::Error)))), "..n..S");
        let (error, denied) = (Some(ToolFailure::Error), Some(ToolFailure::Denied));
        assert_eq!(play(&[error, denied, error, denied].map(|cause| ("fetch", "", cause))), "....");
    }

    #[test]
    fn a_call_in_the_text_is_told_from_talk_about_one() {
        for call in [
            "I will look.\n<tool_call>\n{\"name\": \"grep\"}\n</tool_call>",
            "[TOOL_CALLS]read_file{}",
            "```json\n{\"name\": \"run_shell\", \"arguments\": {\"command\": \"ls\"}}\n```",
        ] {
            assert!(is_call_markup(call), "{call}");
        }
        for talk in [
            "Qwen writes `<tool_call>` first.",
            "So:\n```\n<tool_call>\n```",
            r#"{"name": "Ada", "arguments": 3}"#,
        ] {
            assert!(!is_call_markup(talk), "{talk}");
        }
    }
}
