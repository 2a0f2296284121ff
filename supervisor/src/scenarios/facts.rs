//! What is compared of two runs' events. Each fact has a name, so the order in which calls and
//! tasks that ran side by side have ended makes no difference.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Difference, DifferenceKind, Event, Purpose};

use super::cast::{Cast, name_of, pattern};
use super::format::Fact;
use crate::history::records;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::words::shorten;

const EXCERPT_BYTES: usize = 8 << 10;

/// What differs from one run to the next for no reason.
static VOLATILE: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z| ?[+-]\d\d:?\d\d)?", "<time>"),
        (r"\b\d\d:\d\d:\d\d([.,]\d+)?\b", "<time>"),
        (r"\b(\d+m ?)?\d+(\.\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b", "<duration>"),
        (r"(?i)\b(pid|process)[ :=]+\d+\b", "<pid>"),
        // A call that starts a task in the background does not wait until that has a session.
        (r"(?m)^(- \w+ \S+)( \(session <stell:[^>]+>\))? is (starting|running)", "$1 is at work"),
    ]
    .map(|(text, mask)| (pattern(text), mask))
});
static HASH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[0-9a-f]{7,64}\b"));

/// The name of an event's fact, and the fields that count. A later fact replaces one of its name.
fn selection(data: &Data, repairs: &mut u32) -> Option<(String, &'static [&'static str])> {
    Some(match data {
        Data::ToolCompleted(it) => (format!("call {}", it.call_id), &["tool", "output"]),
        Data::ToolFailed(it) => (format!("call {}", it.call_id), &["tool", "cause", "output"]),
        Data::TurnCompleted(_) => ("end".into(), &["answer"]),
        Data::TurnFailed(_) => ("end".into(), &["cause", "message"]),
        Data::TaskEnded(it) => {
            (format!("task {}", it.id), &["id", "outcome", "verdict", "paths", "conflicts"])
        }
        Data::WorkJudged(_) => ("verdict".into(), &["verdict", "outcome"]),
        Data::UserMessage(it)
            if matches!(it.purpose(), Purpose::Repair | Purpose::Conflict | Purpose::Erasure) =>
        {
            *repairs += 1;
            (format!("repair {repairs}"), &["purpose"])
        }
        Data::PlanUpdated(_) => ("plan".into(), &["steps"]),
        Data::SkillLoaded(it) => (format!("skill {}", it.name), &["name"]),
        Data::InstructionsLoaded(it) => (format!("instructions {}", it.path), &["path"]),
        Data::HookCompleted(it) if it.blocked => {
            (format!("hook {} {}", it.event, it.call_id), &["event", "blocked", "reason"])
        }
        Data::JobStarted(it) => (format!("job {}", it.job), &["command"]),
        _ => return None,
    })
}

pub(super) fn of(
    supervisor: &Supervisor,
    session: &Session,
    cast: &Cast,
) -> Result<Vec<Fact>, Problem> {
    let (agent, mut facts) = (name_of(session), Vec::<Fact>::new());
    let (mut turn, mut repairs, mut places, mut has_asked) = (0, 0, HashMap::new(), false);
    let mut is_compaction = false;
    records::visit(supervisor, session, |event: &Event| {
        match &event.data {
            Some(Data::TurnStarted(_)) => {
                (turn, repairs, is_compaction, has_asked) = (turn + 1, 0, false, false);
                places.clear();
            }
            Some(Data::CompactionRequested(_)) => is_compaction = true,
            Some(Data::ModelRequested(_)) => has_asked = true,
            // The answer counts tokens, and a run has no model to write the same summary.
            Some(Data::TurnCompleted(_)) if is_compaction && !has_asked => return,
            _ => {}
        }
        let Some((key, fields)) = event.data.as_ref().and_then(|it| selection(it, &mut repairs))
        else {
            return;
        };
        let mut json = json!(event);
        let data = fields.iter().map(|field| (*field, steady(json["data"][field].take(), cast)));
        let fact = Fact {
            data: data.collect(),
            agent: agent.clone(),
            turn,
            key: cast.generalise(&key),
            kind: json["type"].as_str().unwrap_or_default().to_owned(),
            place: (event.session.clone(), event.seq),
        };
        match *places.entry(key).or_insert(facts.len()) {
            known if known < facts.len() => facts[known] = fact,
            _ => facts.push(fact),
        }
    })?;
    Ok(facts)
}

fn steady(value: Value, cast: &Cast) -> Value {
    match value {
        Value::String(text) => mask(&cast.generalise(&text)).into(),
        Value::Array(items) => items.into_iter().map(|item| steady(item, cast)).collect(),
        Value::Object(all) => all.into_iter().map(|(key, it)| (key, steady(it, cast))).collect(),
        other => other,
    }
}

fn mask(text: &str) -> String {
    let masked = VOLATILE
        .iter()
        .fold(text.to_owned(), |text, (pattern, mask)| pattern.replace_all(&text, *mask).into());
    // A long number may be a result, and some words have only the letters a to f.
    let hash = |found: &Captures<'_>| {
        let has = |kind: fn(&u8) -> bool| found[0].as_bytes().iter().any(kind);
        let is_hash = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
        if is_hash { "<hash>".to_owned() } else { found[0].to_owned() }
    };
    HASH.replace_all(&masked, hash).into()
}

/// In the order of the recording, and then what only the run has.
pub(super) fn compare(expected: &[Fact], actual: &[Fact]) -> Vec<Difference> {
    fn name(fact: &Fact) -> (&str, u32, &str) {
        (&fact.agent, fact.turn, &fact.key)
    }
    let mut unmatched: HashMap<_, _> = actual.iter().map(|fact| (name(fact), fact)).collect();
    let mut pairs: Vec<_> =
        expected.iter().map(|it| (Some(it), unmatched.remove(&name(it)))).collect();
    let extra = actual.iter().filter(|fact| unmatched.contains_key(&name(fact)));
    pairs.extend(extra.map(|fact| (None, Some(fact))));

    let content = |fact: Option<&Fact>| {
        fact.map(|it| json!({ "turn": it.turn, "key": it.key, "type": it.kind, "data": it.data }))
    };
    let difference = |(expected, actual): (Option<&Fact>, Option<&Fact>)| {
        let (either, sides) = (expected.or(actual)?, [content(expected), content(actual)]);
        let (session, seq) = actual.map(|fact| fact.place.clone()).unwrap_or_default();
        (sides[0] != sides[1]).then(|| Difference {
            kind: DifferenceKind::Event.into(),
            agent: either.agent.clone(),
            subject: either.kind.clone(),
            session,
            seq,
            ..between(sides.map(|side| side.map(|json| format!("{:#}\n", by_lines(json)))))
        })
    };
    pairs.into_iter().filter_map(difference).collect()
}

/// With each text of several lines as a list of them, which a diff can tell apart.
fn by_lines(value: Value) -> Value {
    match value {
        Value::String(text) if text.trim_end().contains('\n') => text.split('\n').collect(),
        Value::Object(all) => all.into_iter().map(|(key, it)| (key, by_lines(it))).collect(),
        other => other,
    }
}

/// A difference with the parts of two texts around the first place where they differ.
pub(super) fn between(sides: [Option<String>; 2]) -> Difference {
    let [expected, actual] = sides.each_ref().map(|side| side.as_deref().unwrap_or_default());
    let same = expected.bytes().zip(actual.bytes()).take_while(|(a, b)| a == b).count();
    let fits = expected.len().max(actual.len()) <= EXCERPT_BYTES;
    let start = if fits { 0 } else { same.saturating_sub(EXCERPT_BYTES / 8) };
    let cut = |text: String| {
        let rest = &text[text.floor_char_boundary(start)..];
        format!("{}{}", if start > 0 { "…" } else { "" }, shorten(rest, EXCERPT_BYTES))
    };
    let [expected, actual] = sides.map(|side| side.map(cut));
    Difference { expected, actual, ..Default::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_hashes_and_pids_are_masked_and_results_are_not() {
        let noisy = "2026-12-25T10:00:00.120Z [main 3fa9c01] pid 41: 3 passed in 0.52s at 09:15:02";
        assert_eq!(mask(noisy), "<time> [main <hash>] <pid>: 3 passed in <duration> at <time>");
        let started =
            ["- Task a is starting (x)", "- Task a (session <stell:main/a>) is running (x)"];
        assert_eq!(started.map(mask), ["- Task a is at work (x)"; 2]);
        let plain = "12345678 rows defaced, 5 sums, exit status 2";
        assert_eq!(mask(plain), plain);
    }

    #[test]
    fn long_texts_are_cut_to_where_they_differ() {
        let side = |word: &str| Some(format!("{0}{word}{0}", "é".repeat(50_000)));
        let Difference { expected, actual, .. } = between([side("old"), side("new")]);
        for (text, word) in [(expected.unwrap(), "old"), (actual.unwrap(), "new")] {
            assert!(text.contains(word) && text.len() < EXCERPT_BYTES + 10);
        }
    }
}
