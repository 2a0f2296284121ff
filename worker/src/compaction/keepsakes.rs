//! What no summary may stand in for: the user's own words outside their messages, and instructions
//! that were loaded on the way. A compaction brings them back word for word, as far as they fit.

use std::collections::HashMap;
use std::fmt::Write;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Decider, ToolCall};

use crate::conversation::Entry;
use crate::tokens;

/// Of answers and reasons, the newest so many are remembered.
const MAX_REMARKS: usize = 100;
/// Of the agent's own words that a remark is about.
const TOPIC_TOKENS: u64 = 200;

#[derive(Debug, Default)]
pub(crate) struct Keepsakes {
    /// Oldest first.
    all: Vec<Keepsake>,
    /// What the open questions are about, by their names or calls.
    topics: HashMap<String, String>,
}

#[derive(Debug)]
struct Keepsake {
    /// The event that it came from.
    seq: u64,
    kind: Kind,
    text: String,
    carrier: Carrier,
}

#[derive(Debug, PartialEq)]
enum Kind {
    Plan,
    Answer,
    Denial,
    Instructions { path: String },
    Skill { name: String },
}

/// Where the conversation has a keepsake until that part of it is compacted.
#[derive(Debug, PartialEq)]
enum Carrier {
    Entry(u64),
    /// In the result of this call, which is still to come.
    Call(String),
}

impl Kind {
    fn is_remark(&self) -> bool {
        matches!(self, Self::Answer | Self::Denial)
    }

    /// Lower ranks get room first.
    fn rank(&self) -> u8 {
        match self {
            Self::Plan => 0,
            Self::Answer | Self::Denial => 1,
            Self::Instructions { .. } => 2,
            Self::Skill { .. } => 3,
        }
    }
}

impl Keepsakes {
    pub(crate) fn apply(&mut self, seq: u64, data: &Data) {
        match data {
            Data::TurnStarted(_) => self.topics.clear(),
            Data::UserAsked(asked) => {
                self.topics.insert(asked.call_id.clone(), tokens::fit(&asked.text, TOPIC_TOKENS));
            }
            Data::UserAnswered(answer) if !answer.text.is_empty() => {
                let question = self.topics.remove(&answer.call_id).unwrap_or_default();
                let text = format!("You asked: {question}\nThe user answered: {}", answer.text);
                self.keep(seq, Kind::Answer, text, &answer.call_id);
            }
            Data::PermissionRequested(asked) => {
                let topic =
                    format!("{}: {}", asked.tool, tokens::fit(&asked.subject, TOPIC_TOKENS));
                self.topics.insert(asked.question.clone(), topic);
            }
            Data::PermissionResolved(verdict) => {
                let (call, why) = (self.topics.remove(&verdict.question), &verdict.reason);
                let is_denied = !verdict.allowed && verdict.decided_by() == Decider::User;
                if let Some(call) = call.filter(|_| is_denied && !why.is_empty()) {
                    let text = format!("You called {call}\nThe user said no, and why: {why}");
                    self.keep(seq, Kind::Denial, text, &verdict.call_id);
                }
            }
            Data::InstructionsLoaded(file) => {
                let kind = Kind::Instructions { path: file.path.clone() };
                self.keep(seq, kind, file.text.clone(), "");
            }
            Data::SkillLoaded(skill) => {
                let kind = Kind::Skill { name: skill.name.clone() };
                self.keep(seq, kind, skill.text.clone(), &skill.call_id);
            }
            _ => {}
        }
    }

    pub(crate) fn note_result(&mut self, seq: u64, call: &ToolCall, has_failed: bool) {
        if call.tool == "exit_plan_mode"
            && !has_failed
            && let Ok(arguments) = serde_json::from_str::<serde_json::Value>(&call.arguments)
            && let Some(plan) = arguments["plan"].as_str()
        {
            let text = format!("The last plan that the user accepted:\n{plan}");
            self.keep(seq, Kind::Plan, text, "");
        }
        let awaited = Carrier::Call(call.id.clone());
        for keepsake in self.all.iter_mut().filter(|keepsake| keepsake.carrier == awaited) {
            keepsake.carrier = Carrier::Entry(seq);
        }
    }

    /// Answers belong to the request in which they were given.
    pub(crate) fn note_new_request(&mut self) {
        self.all.retain(|keepsake| keepsake.kind != Kind::Answer);
    }

    fn keep(&mut self, seq: u64, kind: Kind, text: String, call_id: &str) {
        self.all.retain(|old| kind.is_remark() || old.kind != kind);
        let carrier = match call_id {
            "" => Carrier::Entry(seq),
            id => Carrier::Call(id.to_owned()),
        };
        self.all.push(Keepsake { seq, kind, text, carrier });
        let remarks = (0..self.all.len()).rev().filter(|&at| self.all[at].kind.is_remark());
        if let Some(oldest) = { remarks }.nth(MAX_REMARKS) {
            self.all.remove(oldest);
        }
    }

    pub(crate) fn seqs_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.all.iter_mut().flat_map(|Keepsake { seq, carrier, .. }| {
            let carrier = if let Carrier::Entry(seq) = carrier { Some(seq) } else { None };
            carrier.into_iter().chain([seq])
        })
    }

    /// Those that none of `staying` carries, in the order in which they get room.
    fn lost(&self, staying: &[&Entry]) -> Vec<&Keepsake> {
        let is_lost = |keepsake: &&Keepsake| {
            !staying.iter().any(|entry| keepsake.carrier == Carrier::Entry(entry.seq))
        };
        let mut lost: Vec<_> = self.all.iter().rev().filter(is_lost).collect();
        lost.sort_by_key(|keepsake| keepsake.kind.rank());
        lost
    }

    /// The events of those that are to come back, each of them whole.
    pub(super) fn choose(&self, staying: &[&Entry], mut budget: u64) -> Vec<u64> {
        let fits = |keepsake: &&Keepsake| {
            budget.checked_sub(tokens::in_text(&keepsake.text)).map(|rest| budget = rest).is_some()
        };
        self.lost(staying).into_iter().filter(fits).map(|keepsake| keepsake.seq).collect()
    }

    /// The chosen ones, and how to get at the others. Empty if there is nothing to say.
    pub(super) fn show(&self, staying: &[&Entry], chosen: &[u64]) -> String {
        let (mut shown, mut rest) = (Vec::new(), String::new());
        for keepsake in self.lost(staying) {
            let _ = match &keepsake.kind {
                _ if chosen.contains(&keepsake.seq) => {
                    shown.push(keepsake);
                    continue;
                }
                Kind::Instructions { path } => write!(rest, "\n- the instructions in {path}"),
                Kind::Skill { name } => write!(rest, "\n- the skill {name}"),
                Kind::Plan | Kind::Answer | Kind::Denial => continue,
            };
        }
        // A later remark may take back an earlier one, so these are told in their order.
        for group in shown.chunk_by_mut(|a, b| a.kind.is_remark() && b.kind.is_remark()) {
            group.reverse();
        }
        let mut sections: Vec<_> = shown.iter().map(|keepsake| keepsake.text.trim_end()).collect();
        if !sections.is_empty() {
            sections.insert(0, "What follows is from the earlier part too, but word for word.");
        }
        if !rest.is_empty() {
            rest.insert_str(
                0,
                "These still hold, but do not fit. Read or load them again as needed:",
            );
            sections.push(&rest);
        }
        sections.join("\n\n")
    }
}
