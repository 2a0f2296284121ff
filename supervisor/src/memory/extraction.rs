//! Looking through a finished turn for something to keep. That costs a request, so it is done only
//! for a turn that plausibly holds something.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Value, json};
use stell_gateway::Route;
use stell_memory::Source;
use stell_proto::Problem;
use tokio::task::block_in_place;

use super::Desk;
use super::ledger::Exchange;
use super::scribe::{self, Brief, Findings};
use crate::session::Session;

const INSTRUCTIONS: &str = include_str!("extraction.md");
const MAX_CANDIDATES: usize = 3;
const MAX_TEXT_BYTES: usize = 4100;
/// A turn with both has probably found something out the hard way.
const LONG_STEPS: u32 = 20;
const LONG_MS: u64 = 5 * 60_000;

/// Words that reach beyond the task at hand, in lower case.
static LASTING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?: ^ | [.!?,;:]\x20 | \b(?:please|and|but|we|i|you\x20should|you\x20must)\x20 ) (?:always|never)\x20
        | \b(?: from\x20now\x20on | going\x20forward | in\x20(?:the\x20)?future | next\x20time
              | for\x20future\x20reference | keep\x20in\x20mind | remember(?:\x20that|\x20this|\x20to|:|,)
              | (?:i|we)\x20(?:prefer|dislike|hate|don't\x20(?:like|use)) | our\x20convention )
        | (?u: 记住|記住|以后|以後|今后|今後|下次|一律|永远不|我喜欢|我更喜欢|我习惯|覚えて|これからは|앞으로|기억해 )",
    )
});

/// Words that tell an agent that it was wrong.
static CORRECTING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"^(?:no|nope|wrong)[,.!] | \b(?: i\x20told\x20you | that's\x20(?:wrong|not\x20how) | you\x20should(?:n't|\x20not)?\x20have )
        | (?u: 不对|不對|不是这样|你错了|我说过|違います|そうじゃな|아니라 )",
    )
});

fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?mx-u){pattern}")).expect("the pattern is fixed")
}

pub(super) fn start(desk: &Desk, session: &Arc<Session>) {
    let (turn, limits) =
        session.read(|state| (state.memory.turn.clone(), state.turn.started.overrides.clone()));
    let is_capped = limits.is_some_and(|limits| limits.max_tokens > 0 || limits.max_cost > 0.0);
    if !desk.settings().extract || is_capped {
        return;
    }
    let (desk, session, busy) = (desk.clone(), session.clone(), desk.supervisor.busy());
    tokio::spawn(async move {
        if is_promising(&turn) {
            desk.in_background(&session, async |route| {
                extract(&desk, route, &turn, &session).await
            })
            .await;
        }
        drop(busy);
    });
}

fn is_promising(turn: &Exchange) -> bool {
    let words = turn.said().to_lowercase().replace('’', "'").replace("never mind", "");
    let is_long = turn.steps >= LONG_STEPS && turn.duration_ms >= LONG_MS;
    let is_correction = || !turn.earlier_answer.is_empty() && CORRECTING.is_match(&words);
    turn.answer.is_some()
        && !turn.has_candidate
        && (is_long || LASTING.is_match(&words) || is_correction())
}

/// The model sees no output of a tool, so a file or a page reaches it only in the agent's words.
async fn extract(
    desk: &Desk,
    route: &Route,
    turn: &Exchange,
    session: &Session,
) -> Result<Option<Findings>, Problem> {
    let mut shown = block_in_place(|| desk.library.recall(&turn.said(), None))?;
    shown.retain(scribe::is_rewritable);
    let excerpt = |text: &str| desk.excerpt(text, MAX_TEXT_BYTES);
    let memories =
        shown.iter().enumerate().map(|(number, memory)| scribe::describe(number, memory));
    let material = json!({
        "memories": memories.collect::<Value>(),
        "agent_had_answered": excerpt(&turn.earlier_answer),
        "user_said": turn.messages.values().map(|text| excerpt(text)).collect::<Value>(),
        "agent_answered": turn.answer.as_deref().map(excerpt),
    });
    let (source, most) = (Source::Extraction, MAX_CANDIDATES);
    let brief = Brief { source, instructions: INSTRUCTIONS, material, shown, most };
    desk.consult(route, brief, Some(session)).await.map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(earlier_answer: &str, message: &str) -> Exchange {
        let (earlier_answer, messages) = (earlier_answer.into(), [(1, message.into())].into());
        Exchange { earlier_answer, messages, answer: Some("Done.".into()), ..Exchange::default() }
    }

    #[test]
    fn only_a_preference_a_correction_or_a_long_turn_is_worth_a_request() {
        for lasting in [
            "Fix it. Always use pnpm.",
            "I don’t like mocks",
            "From now on, tabs",
            "以后都用中文回答",
        ] {
            assert!(is_promising(&turn("", lasting)), "{lasting}");
            assert!(!is_promising(&Exchange { answer: None, ..turn("", lasting) }));
            assert!(!is_promising(&Exchange { has_candidate: true, ..turn("", lasting) }));
        }
        for correction in ["No, that is generated.", "不对，应该用另一个库"] {
            assert!(
                is_promising(&turn("Edited.", correction)) && !is_promising(&turn("", correction))
            );
        }
        for task in [
            "Why does the loop never end?",
            "It is always null",
            "Add a remember-me box",
            "No tests pass",
            "Never mind",
        ] {
            assert!(!is_promising(&turn("Edited.", task)), "{task}");
        }
        let long = |steps, duration_ms| {
            is_promising(&Exchange { steps, duration_ms, ..turn("", "Fix it") })
        };
        assert!(long(LONG_STEPS, LONG_MS) && !long(500, 1000) && !long(2, 9 * LONG_MS));
    }
}
