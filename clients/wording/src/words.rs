//! What the API's values are called on a screen.

use stell_proto::v1::{Mode, SandboxLevel, TaskOutcome, Verdict};

/// As in the settings and after `--mode`.
pub fn mode(mode: Mode) -> String {
    stell_proto::name_of(mode).replace('_', "-")
}

/// For a list in which `accept-edits` follows `ask`.
pub fn meaning(mode: Mode) -> &'static str {
    match mode {
        Mode::Plan => "Change nothing until you accept a plan",
        Mode::Ask => "Ask before each edit, and each command that may change something",
        Mode::AcceptEdits => "Ask before such commands only",
        Mode::Auto => "Ask before whatever leaves the sandbox",
        Mode::Bypass => "Never ask; deny rules and the sandbox still hold",
        Mode::Unspecified => "",
    }
}

pub fn sandbox(level: SandboxLevel) -> String {
    stell_proto::name_of(level).replace('_', "-")
}

pub fn outcome(outcome: TaskOutcome) -> &'static str {
    match outcome {
        TaskOutcome::Merged => "merged",
        TaskOutcome::Unchanged => "done, with no changes",
        TaskOutcome::Conflict => "not merged: conflict",
        TaskOutcome::Refused => "not merged: refused",
        TaskOutcome::Failed => "failed",
        TaskOutcome::Cancelled => "cancelled",
        TaskOutcome::Rejected => "not merged: its check did not pass",
        TaskOutcome::Skipped => "not started",
        TaskOutcome::Discarded => "discarded, to start again",
        TaskOutcome::PassedOver => "passed over",
        TaskOutcome::Unspecified => "ended",
    }
}

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "PASS",
        Verdict::Fail => "FAIL",
        Verdict::Blocked => "BLOCKED",
        Verdict::Unknown => "UNKNOWN",
        Verdict::Unspecified => "",
    }
}

/// What a call of a tool does. A tool that has no verb goes by its name.
pub fn verb(tool: &str) -> &str {
    match tool {
        "read_file" | "read_notebook" => "Read",
        "write_file" | "create_document" => "Write",
        "render_page" => "Render",
        "edit_file" | "notebook_edit" => "Edit",
        "apply_patch" => "Patch",
        "list_dir" => "List",
        "glob" => "Find",
        "grep" => "Search",
        "run_shell" => "Run",
        "bg_start" => "Start",
        "task" => "Delegate",
        "ask_user" => "Ask",
        "update_plan" => "Plan",
        "exit_plan_mode" => "Propose",
        "load_skill" => "Load skill",
        "remember" => "Remember",
        "web_fetch" => "Fetch",
        "web_search" => "Search the web",
        other => other,
    }
}

/// A command that fails is still a call with a result. A line of that says so, and only the
/// sandbox's note comes after it.
pub fn tells_of_failure(tool: &str, output: &str) -> bool {
    let is_verdict = |line: &str| {
        ["[exit status ", "[ended by ", "[timed out after "].iter().any(|it| line.starts_with(it))
            && !line.starts_with("[exit status 0")
    };
    tool == "run_shell" && output.lines().rev().take(3).any(is_verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_timed_out_or_was_killed_has_failed() {
        for output in [
            "a\n[exit status 1]\nThe sandbox did it.\nTo get past that, ask.",
            "[ended by signal: 9 (SIGKILL)]",
            "so far\n[timed out after 2 s and was killed; if it needs longer, raise timeout_s]",
        ] {
            assert!(tells_of_failure("run_shell", output), "{output}");
            assert!(!tells_of_failure("read_file", output), "{output}");
        }
        assert!(!tells_of_failure("run_shell", "[exit status 0, no output]"));
    }
}
