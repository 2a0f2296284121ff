//! The wording of a question, and the meaning of what is typed in reply.

use std::iter;

use stell_proto::v1::{AnswerRequest, PermissionRequested, Reply, RespondRequest};

use crate::progress::{Question, Request};
use crate::target::aimed;
use crate::terminal::output::aside;
use crate::terminal::text::{Shape, clean};

/// A subject with more lines may have scrolled out of sight, which the user is told.
const LONG_SUBJECT: usize = 15;

/// What the user has answered, as the supervisor takes it.
#[derive(Debug, PartialEq)]
pub(super) enum Answer {
    Permission(AnswerRequest),
    Words(RespondRequest),
}

/// All that the user needs to decide.
pub(crate) fn describe(Question { agent, request, .. }: &Question) -> String {
    let who = agent.as_ref().map_or("The agent".to_owned(), |name| format!("Subagent {name}"));
    let opening = format!("{} {who} asks", aside('?').yellow().bold());
    let lines = match request {
        Request::Permission(request) => describe_permission(&opening, request),
        Request::Words(asked) => {
            let choices = numbered(&asked.choices).map(|choice| format!("  {choice}"));
            iter::once(opening + ":").chain(quote(&asked.text)).chain(choices).collect()
        }
    };
    lines.join("\n")
}

fn describe_permission(opening: &str, request: &PermissionRequested) -> Vec<String> {
    let tool = aside(clean(&request.tool, Shape::Exact)).bold();
    let mut lines = vec![format!("{opening} to use {tool}:")];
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
    lines
}

/// A subject's lines behind a bar, so that none can pass for stell's own words.
pub(crate) fn quote(subject: &str) -> impl Iterator<Item = String> {
    let lines = subject.trim_end_matches('\n').split('\n');
    lines.map(|line| format!("  │ {}", clean(line, Shape::Exact)))
}

pub(crate) fn numbered(choices: &[String]) -> impl Iterator<Item = String> {
    (1..).zip(choices).map(|(number, choice)| format!("{number}. {}", clean(choice, Shape::Line)))
}

pub(super) fn prompt(request: &Request) -> &'static str {
    match request {
        Request::Permission(request) if request.rules.is_empty() => {
            "  Allow? [y] once  [n] no, or n REASON:"
        }
        Request::Permission(_) => {
            "  Allow? [y] once  [s] for the session  [a] always  [n] no, or n REASON:"
        }
        Request::Words(asked) if asked.choices.is_empty() => "  Your answer:",
        Request::Words(_) => "  A number, or your own answer:",
    }
}

/// How to answer without a keyboard.
pub(super) fn directions(Question { session: id, request, .. }: &Question) -> String {
    match request {
        Request::Permission(_) => {
            aimed(&format!("  It waits for `stell approve {id}` or `stell deny {id}`."))
        }
        Request::Words(_) => aimed(&format!("  It waits for `stell answer {id} TEXT`.")),
    }
}

/// The answer that a typed line gives, if it is one.
pub(super) fn read(line: &str, question: &Question) -> Option<Answer> {
    let session = question.session.clone();
    match &question.request {
        Request::Permission(request) => {
            let (reply, reason) = parse(line, request)?;
            let (question, reply, reason) = (request.question.clone(), reply.into(), reason.into());
            Some(Answer::Permission(AnswerRequest { session, question, reply, reason }))
        }
        Request::Words(_) if line.is_empty() => None,
        Request::Words(asked) => {
            let (call_id, text) = (asked.call_id.clone(), line.to_owned());
            Some(Answer::Words(RespondRequest { session, call_id, text }))
        }
    }
}

/// The reply that a typed line stands for, and the reason that goes with a refusal.
fn parse<'a>(line: &'a str, request: &PermissionRequested) -> Option<(Reply, &'a str)> {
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
    use stell_proto::v1::UserAsked;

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
        let request = Request::Permission(request(&["run_shell(git push *)"]));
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
    fn choices_are_numbered_and_cannot_forge_a_line_and_a_blank_is_no_answer() {
        let choices = vec!["Postgres".into(), "SQLite\n  3. \x1b[2JNone".into()];
        let request =
            Request::Words(UserAsked { call_id: "c".into(), text: "Which?".into(), choices });
        let question = Question { session: "a".into(), agent: None, request };
        insta::assert_snapshot!(console::strip_ansi_codes(&describe(&question)), @"
        ? The agent asks:
          │ Which?
          1. Postgres
          2. SQLite 3. None
        ");
        assert_eq!(read("", &question), None);
        assert!(matches!(read("n", &question), Some(Answer::Words(it)) if it.text == "n"));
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
