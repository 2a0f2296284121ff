//! Agents as rows of a tree, and all of them at a glance.

use stell_proto::v1::Verdict;

use super::call;
use super::layout::{Line, Lines, Span, cell, dotted, label, span, width_of};
use super::theme::{ACCENT, ALERT, ASKING, BAD, DIM, GOOD, PLAIN, STRONG, spinner};
use crate::state::App;
use crate::state::conversation::{Agent, AgentId, Branch, Phase, Standing};
use crate::{units, words};

const MAX_NAME_COLUMNS: usize = 28;
/// What an agent does gets this much room before any figure does.
const MIN_ACTION_COLUMNS: usize = 24;
/// Enough of a stream for the room that a row has.
const TAIL_BYTES: usize = 512;

pub(super) fn mark(standing: Standing) -> Span {
    match standing {
        Standing::Asking => span("?", ASKING),
        Standing::Working => span("●", ACCENT),
        Standing::Queued => span("○", DIM),
        Standing::Done => span("✓", GOOD),
        Standing::Failed => span("✗", BAD),
        Standing::Dropped => span("-", DIM),
    }
}

pub(super) fn verdict(verdict: Verdict) -> Span {
    let style = match verdict {
        Verdict::Pass => GOOD,
        Verdict::Fail => BAD,
        Verdict::Blocked => ALERT,
        Verdict::Unknown | Verdict::Unspecified => DIM,
    };
    span(words::verdict(verdict), style)
}

/// How many stand how.
pub(super) fn tally(app: &App, agents: &[AgentId]) -> Vec<Span> {
    let kinds = [
        (Standing::Asking, "asking"),
        (Standing::Working, "working"),
        (Standing::Queued, "queued"),
        (Standing::Done, "done"),
        (Standing::Failed, "failed"),
        (Standing::Dropped, "dropped"),
    ];
    dotted(kinds.into_iter().filter_map(|(standing, word)| {
        let count = agents.iter().filter(|&&id| app.tree.standing(id) == standing).count();
        (count > 0).then(|| span(format!("{count} {word}"), mark(standing).style))
    }))
}

/// A mark for each agent.
pub(super) fn strip(
    app: &App,
    agents: &[AgentId],
    selected: Option<AgentId>,
    width: usize,
) -> Lines {
    let mark = |&id: &AgentId| {
        let mark = mark(app.tree.standing(id));
        if Some(id) == selected { mark.patch_style(PLAIN.reversed()) } else { mark }
    };
    agents.chunks(width.max(1)).map(|row| Line::from_iter(row.iter().map(mark))).collect()
}

/// The last line of a text that is being written, or as much of its end as fits.
pub(super) fn tail(text: &str, width: usize) -> String {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
    crate::text::tail(end.trim_end().rsplit('\n').next().unwrap_or_default(), width)
}

/// What it is doing, or what became of it.
pub(super) fn action(app: &App, id: AgentId, width: usize) -> Vec<Span> {
    let agent = &app.tree[id];
    let call = agent.transcript.calls.iter().find(|call| call.is_open());
    match (&agent.phase, call, &agent.transcript.draft) {
        (_, Some(call), _) if app.tree.standing(id) == Standing::Asking => {
            [vec![span("asks: ", ASKING)], call::title(call)].concat()
        }
        (Phase::Idle, ..) => vec![span("idle", DIM)],
        (Phase::Queued, ..) => vec![label(&waits_for(app, agent), DIM)],
        (Phase::Delayed(reason), ..) => vec![label(&format!("waiting: {reason}"), ALERT)],
        (Phase::Checking(command), ..) => vec![span("Check ", STRONG), label(command, PLAIN)],
        (Phase::Finishing, ..) => vec![span("merging", DIM)],
        (Phase::Ended(ended), ..) => {
            let about =
                if ended.paths.is_empty() { &ended.report } else { &ended.paths.join(", ") };
            dotted([span(words::outcome(ended.outcome()), PLAIN), label(about, DIM)])
        }
        (Phase::Working, Some(call), _) => call::title(call),
        (Phase::Working, None, Some(draft)) if !draft.text.trim().is_empty() => {
            vec![span(tail(&draft.text, width), DIM)]
        }
        (Phase::Working, None, Some(_)) => vec![span("thinking", DIM)],
        (Phase::Working, None, None) => vec![span("working", DIM)],
    }
}

fn waits_for(app: &App, agent: &Agent) -> String {
    let open = agent.depends_on.iter().map(|&id| &app.tree[id]).filter(|it| it.is_active());
    match Vec::from_iter(open.map(|it| it.name.as_str())).join(", ") {
        names if names.is_empty() => "queued".to_owned(),
        names => format!("after {names}"),
    }
}

/// The widths of a table of agents. They come from all its rows, so scrolling moves no column.
pub(super) struct Columns {
    name: usize,
    action: usize,
    /// Each figure's place in [`FIGURES`].
    figures: Vec<usize>,
}

/// A heading, a width and the figure itself. A narrow terminal loses the last first.
type Figure = (&'static str, usize, fn(&App, &Agent) -> Span);

const FIGURES: [Figure; 4] = [
    ("verdict", 7, |_, agent| verdict(agent.verdict)),
    ("tokens", 6, |_, agent| match agent.spending.tokens {
        0 => Span::default(),
        tokens => span(units::rounded(tokens), DIM),
    }),
    ("cost", 7, |_, agent| match agent.spending.cost.filter(|&cost| cost > 0.0) {
        None => Span::default(),
        cost => span(units::cost(cost), DIM),
    }),
    ("time", 6, |app, agent| {
        span(agent.elapsed(app.now).map(units::duration).unwrap_or_default(), DIM)
    }),
];

impl Columns {
    /// A figure that no row has gets no column.
    pub(super) fn new(app: &App, rows: &[Branch], width: usize) -> Self {
        let name = rows.iter().map(|row| width_of(&Self::name(app, row))).max().unwrap_or_default();
        let name = name.min(MAX_NAME_COLUMNS).min(width / 2) + 2;
        let mut columns = Self { name, action: width.saturating_sub(name), figures: Vec::new() };
        for (place, (_, size, figure)) in FIGURES.iter().enumerate() {
            let is_known =
                rows.iter().any(|row| !figure(app, &app.tree[row.id]).content.is_empty());
            if is_known && columns.action > MIN_ACTION_COLUMNS + size {
                columns.action -= size + 1;
                columns.figures.push(place);
            }
        }
        columns
    }

    fn name(app: &App, Branch { id, forks }: &Branch) -> Vec<Span> {
        let above = forks.iter().rev().skip(1).rev().map(|&fork| if fork { "│ " } else { "  " });
        let own = forks.last().map(|&fork| if fork { "├ " } else { "└ " });
        let mark = match app.tree.standing(*id) {
            Standing::Working => span(spinner(app.now), ACCENT),
            standing => mark(standing),
        };
        let lines = span(String::from_iter(above.chain(own)), DIM);
        vec![lines, mark, span(" ", PLAIN), label(&app.tree[*id].name, PLAIN)]
    }

    fn line(&self, name: Vec<Span>, action: Vec<Span>, figure: impl Fn(&Figure) -> Span) -> Line {
        let gap = vec![span("  ", PLAIN)];
        let mut spans = [cell(name, self.name - 2), gap, cell(action, self.action)].concat();
        for column in self.figures.iter().map(|&place| &FIGURES[place]) {
            let (size, Span { content, style }) = (column.1, figure(column));
            spans.push(span(format!(" {content:>size$}"), style));
        }
        spans.into()
    }

    pub(super) fn heading(&self) -> Line {
        self.line(vec![span("agent", DIM)], vec![span("doing", DIM)], |it| span(it.0, DIM))
    }

    pub(super) fn row(&self, app: &App, branch: &Branch) -> Line {
        let action = action(app, branch.id, self.action);
        self.line(Self::name(app, branch), action, |it| it.2(app, &app.tree[branch.id]))
    }
}
