//! The live tree: one line for each agent, saying what it is doing now.

use std::collections::BTreeSet;
use std::iter::successors;
use std::time::SystemTime;

use console::{measure_text_width, truncate_str};

use super::agent::{Activity, Agent};
use super::judgement::word;
use super::step::outcome;
use super::{Progress, TOP};
use crate::terminal::output::aside;
use crate::terminal::text::{head, tail};
use crate::terminal::units;

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const SPIN_MILLISECONDS: u128 = 100;

/// Who gets a line first when there are too few.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Asking,
    Working,
    Queued,
    Idle,
    Ended,
}

impl Progress {
    /// At most `height` lines, of at most `width` columns. `height` is at least two.
    pub(crate) fn tree(&self, now: SystemTime, width: usize, height: usize) -> Vec<String> {
        let current: Vec<_> = (0..self.agents.len()).filter(|&at| self.is_current(at)).collect();
        let room = if current.len() > height { height - 1 } else { height };
        let shown = self.choose(current.clone(), room);

        let mut rows = Vec::new();
        self.walk(TOP, String::new(), "", &shown, &mut rows);
        let mut lines: Vec<_> =
            rows.iter().map(|(place, branch)| self.line(*place, branch, now, width)).collect();
        if shown.len() < current.len() {
            let hidden = current.into_iter().filter(|place| !shown.contains(place));
            lines.push(aside(self.count(&hidden.collect::<Vec<_>>())).dim().to_string());
        }
        lines.iter().map(|line| truncate_str(line, width, "").into_owned()).collect()
    }

    /// A subagent that has ended stays for as long as the call or the turn that started it.
    fn is_current(&self, place: usize) -> bool {
        let Some(origin) = &self.agents[place].origin else { return true };
        let calls = &self.agents[origin.parent].calls;
        self.rank(place) != Rank::Ended
            || origin.call_id.as_ref().is_some_and(|id| id.is_empty() && origin.parent == TOP)
            || calls.iter().any(|call| Some(&call.id) == origin.call_id.as_ref())
    }

    fn rank(&self, place: usize) -> Rank {
        let agent = &self.agents[place];
        match agent.activity {
            Activity::Ended(..) => Rank::Ended,
            Activity::Idle => Rank::Idle,
            Activity::Pending | Activity::Claimed(_) | Activity::Queued => Rank::Queued,
            _ if self.questions.iter().any(|open| open.session == agent.session) => Rank::Asking,
            _ => Rank::Working,
        }
    }

    /// The agents that get one of `room` lines, each with all that stand above it.
    fn choose(&self, mut places: Vec<usize>, room: usize) -> BTreeSet<usize> {
        places.sort_by_key(|&place| self.rank(place));
        let mut shown = BTreeSet::from([TOP]);
        for place in places {
            let lineage = successors(Some(place), |&place| self.parent(place));
            let missing: Vec<_> = lineage.filter(|place| !shown.contains(place)).collect();
            if shown.len() + missing.len() <= room {
                shown.extend(missing);
            }
        }
        shown
    }

    /// Lists `place` and all under it, each with the drawing that leads up to it.
    fn walk(
        &self,
        place: usize,
        branch: String,
        trunk: &str,
        shown: &BTreeSet<usize>,
        rows: &mut Vec<(usize, String)>,
    ) {
        rows.push((place, branch));
        let mut children = shown.iter().filter(|&&at| self.parent(at) == Some(place)).peekable();
        while let Some(&child) = children.next() {
            let (fork, rest) =
                if children.peek().is_some() { ("├ ", "│ ") } else { ("└ ", "  ") };
            self.walk(child, format!("{trunk}{fork}"), &format!("{trunk}{rest}"), shown, rows);
        }
    }

    fn line(&self, place: usize, branch: &str, now: SystemTime, width: usize) -> String {
        let agent = &self.agents[place];
        let elapsed = agent.elapsed(now);
        let mark = match (&agent.activity, self.rank(place)) {
            (Activity::Ended(end, _), _) => {
                let (mark, style) = outcome(*end).0.mark();
                style.apply_to(mark)
            }
            (_, Rank::Asking) => aside('?').yellow().bold(),
            (_, Rank::Queued | Rank::Idle) => aside('○').dim(),
            _ => {
                let turns = elapsed.unwrap_or_default().as_millis() / SPIN_MILLISECONDS;
                aside(SPINNER[turns as usize % SPINNER.len()]).cyan()
            }
        };
        let title = aside(head(&self.heading(place), width * 2 / 5)).bold();
        let clock = elapsed.map(|time| format!(" {}", units::duration(time))).unwrap_or_default();
        let figures = aside(clock + &fullness(agent).unwrap_or_default()).dim();
        let start = format!("{}{mark} {title}{figures}  ", aside(branch).dim());
        let room = width.saturating_sub(measure_text_width(&start));
        match self.questions.iter().find(|open| open.session == agent.session) {
            Some(open) => start + &head(&format!("asks: {}", open.request.subject()), room),
            None => start + &self.doing(place, room),
        }
    }

    fn doing(&self, place: usize, room: usize) -> String {
        let agent = &self.agents[place];
        let mut running = agent.calls.iter().filter_map(|call| Some((call, call.output.as_ref()?)));
        if let Some((call, output)) = running.next() {
            let label = match running.count() {
                0 => call.label(),
                others => format!("{} and {others} more", call.label()),
            };
            return streaming(&label, output.0.trim_end().rsplit(['\n', '\r']).next(), room);
        }
        match &agent.activity {
            Activity::Pending => {
                head(&self.hold_up(place).unwrap_or_else(|| "queued".to_owned()), room)
            }
            Activity::Claimed(words) => head(words, room),
            Activity::Checking(command) => head(&format!("check {command}"), room),
            Activity::Idle => head("idle", room),
            Activity::Queued if agent.origin.is_none() => head("starting", room),
            Activity::Queued => head("queued", room),
            Activity::Working => head("working", room),
            Activity::Thinking(thoughts) => streaming("thinking", Some(&thoughts.0), room),
            Activity::Writing(text) => tail(&text.0, room),
            Activity::Waiting(reason) => head(&format!("waiting: {reason}"), room),
            Activity::Finishing => head("finishing", room),
            Activity::Ended(end, verdict) => {
                let verdict = word(*verdict).map(|word| format!(" ({word})")).unwrap_or_default();
                head(&format!("{}{verdict}", outcome(*end).1), room)
            }
        }
    }

    fn count(&self, hidden: &[usize]) -> String {
        let ranks = [
            (Rank::Asking, "asking"),
            (Rank::Working, "at work"),
            (Rank::Queued, "queued"),
            (Rank::Idle, "idle"),
            (Rank::Ended, "ended"),
        ];
        let counts = ranks.into_iter().filter_map(|(rank, words)| {
            let count = hidden.iter().filter(|&&place| self.rank(place) == rank).count();
            (count > 0).then(|| format!("{count} {words}"))
        });
        format!("  and {} more: {}", hidden.len(), counts.collect::<Vec<_>>().join(", "))
    }
}

/// How much of its window an agent at work has filled, or how many tokens if that is not known.
fn fullness(agent: &Agent) -> Option<String> {
    let size = agent.context.filter(|_| !agent.has_ended())?;
    Some(match size.total.saturating_mul(100).checked_div(size.window) {
        Some(percent) => format!(" · context {percent}%"),
        None => format!(" · context {}", units::rounded(size.total)),
    })
}

/// A label, and then as much of the end of a stream as still fits.
fn streaming(label: &str, stream: Option<&str>, room: usize) -> String {
    let label = head(label, room);
    let left = room.saturating_sub(measure_text_width(&label) + 2);
    match tail(stream.unwrap_or_default(), left) {
        end if end.is_empty() => label,
        end => format!("{label}  {}", aside(end).dim()),
    }
}
