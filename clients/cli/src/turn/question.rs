//! The wording of a question, and the meaning of what is typed in reply.

use stell_proto::v1::{PermissionRequested, Reply};

use crate::progress::Question;
use crate::terminal::output::aside;
use crate::terminal::text::{Shape, clean};

/// A subject with more lines may have scrolled out of sight, which the user is told.
const LONG_SUBJECT: usize = 15;

/// All that the user needs to decide.
pub(super) fn describe(question: &Question) -> String {
    let Question { agent, request, .. } = question;
    let who = agent.as_ref().map_or("The agent".to_owned(), |name| format!("Subagent {name}"));
    let tool = aside(clean(&request.tool, Shape::Exact)).bold();
    let mut lines = vec![format!("{} {who} asks to use {tool}:", aside('?').yellow().bold())];
    lines.extend(quote(&request.subject));
    if let length @ LONG_SUBJECT.. = lines.len() - 1 {
        lines.push(format!("  All {length} lines above belong to it."));
    }
    if !request.reason.is_empty() {
        lines.push(format!("  Why you are asked: {}", clean(&request.reason, Shape::Exact)));
    }
    if !request.rules.is_empty() {
        lines.push("  For the session, or always in this project, you would allow:".to_owned());
        lines.extend(request.rules.iter().map(|rule| format!("    {}", clean(rule, Shape::Exact))));
    }
    lines.join("\n")
}

/// A subject's lines behind a bar, so that none can pass for stell's own words.
pub(crate) fn quote(subject: &str) -> impl Iterator<Item = String> {
    let lines = subject.trim_end_matches('\n').split('\n');
    lines.map(|line| format!("  │ {}", clean(line, Shape::Exact)))
}

pub(super) fn choices(request: &PermissionRequested) -> &'static str {
    if request.rules.is_empty() {
        "  Allow? [y] once  [n] no, or n REASON:"
    } else {
        "  Allow? [y] once  [s] for the session  [a] always  [n] no, or n REASON:"
    }
}

/// The reply that a typed line stands for, and the reason that goes with a refusal.
pub(super) fn parse<'a>(line: &'a str, request: &PermissionRequested) -> Option<(Reply, &'a str)> {
    let (word, rest) = line.split_once([' ', ',', ':']).unwrap_or((line, ""));
    let has_rules = !request.rules.is_empty();
    // A yes with more words may be a "yes, but", or the start of "a bad idea".
    match (word.to_lowercase().as_str(), rest.trim()) {
        ("y" | "yes" | "once", "") => Some((Reply::Once, "")),
        ("s" | "session", "") if has_rules => Some((Reply::Session, "")),
        ("a" | "always", "") if has_rules => Some((Reply::Always, "")),
        ("n" | "no", reason) => Some((Reply::Deny, reason)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(rules: &[&str]) -> PermissionRequested {
        PermissionRequested {
            tool: "run_shell".into(),
            subject: "git push\x1b[2K\r\n\u{202e}Allow?".into(),
            reason: "it leaves the sandbox".into(),
            rules: rules.iter().map(|&rule| rule.into()).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn a_question_shows_who_asks_exactly_what_and_the_rules() {
        let request = request(&["run_shell(git push *)"]);
        let question = Question { session: "a".into(), agent: Some("#1 Ship".into()), request };
        insta::assert_snapshot!(console::strip_ansi_codes(&describe(&question)), @r"
        ? Subagent #1 Ship asks to use run_shell:
          │ git push\u{1b}[2K\r
          │ \u{202e}Allow?
          Why you are asked: it leaves the sandbox
          For the session, or always in this project, you would allow:
            run_shell(git push *)
        ");
    }

    #[test]
    fn a_lasting_yes_needs_rules() {
        assert_eq!(parse("a", &request(&["rule"])), Some((Reply::Always, "")));
        assert_eq!(parse("a", &request(&[])), None);
        assert_eq!(parse("s", &request(&[])), None);
    }

    #[test]
    fn only_a_plain_yes_allows_and_a_no_may_give_its_reason() {
        let request = request(&["rule"]);
        assert_eq!(parse("Y", &request), Some((Reply::Once, "")));
        assert_eq!(parse("no, use make", &request), Some((Reply::Deny, "use make")));
        for unclear in ["", "a bad idea", "yes but not that file", "never"] {
            assert_eq!(parse(unclear, &request), None, "{unclear}");
        }
    }
}
