//! The page of agents: a mark for each, the tree, and the task of the one that is selected.

use super::agents::{self, Columns};
use super::layout::{Line, Lines, dotted, fit, hang, label, prose, rule, span, spread, window};
use super::theme::{CHOSEN, DIM, PLAIN, STRONG};
use crate::state::App;
use crate::state::conversation::{Agent, AgentId, Phase};
use crate::state::pages::{Filter, Page};

const STRIP_LINES: usize = 4;
const DETAIL_LINES: usize = 4;

pub(super) fn heading(app: &App, filter: Filter) -> Line {
    let all = Vec::from_iter(app.tree.subagents());
    let title = match filter {
        Filter::All => "Agents",
        Filter::AtWork => "Agents at work",
        Filter::Attention => "Agents that ask or have failed",
    };
    let left = [vec![span(title, STRONG), span("  ", PLAIN)], agents::tally(app, &all)].concat();
    spread(left, super::status::spending(app.tree.spending()), app.size.width)
}

pub(super) fn body(app: &App, page: &Page, height: usize) -> Lines {
    let (width, all) = (app.size.width, Vec::from_iter(app.tree.subagents()));
    let rows = app.graph(page);
    let columns = Columns::new(app, &rows, width.saturating_sub(2));
    let mut lines = agents::strip(app, &all, Some(page.agent), width);
    lines.truncate(if all.len() + 2 * DETAIL_LINES > height { STRIP_LINES } else { 0 });
    lines.extend(hang(span("  ", PLAIN), vec![columns.heading()]));

    let room = height.saturating_sub(lines.len() + DETAIL_LINES + 1).max(1);
    let selected = rows.iter().position(|row| row.id == page.agent).unwrap_or_default();
    let end = lines.len() + room;
    for row in rows.iter().skip(window(selected, rows.len(), room)).take(room) {
        let mut line = columns.row(app, row);
        // The name, unless the terminal is too narrow for it.
        if let Some(name) = line.spans.get_mut(3).filter(|_| row.id == page.agent) {
            name.style = CHOSEN;
        }
        lines
            .extend(hang(span(if row.id == page.agent { "❯ " } else { "  " }, CHOSEN), vec![line]));
    }
    lines.resize(end, Line::default());
    lines.push(rule(width, DIM));
    lines.extend(details(app, page.agent));
    lines
}

fn details(app: &App, id: AgentId) -> Lines {
    let (agent, width) = (&app.tree[id], app.size.width);
    let names = |opening: &str, ids: &mut dyn Iterator<Item = AgentId>| {
        let names = Vec::from_iter(ids.map(|id| app.tree[id].name.as_str())).join(", ");
        label(&if names.is_empty() { names } else { format!("{opening} {names}") }, PLAIN)
    };
    let mut dependents = app.tree.subagents().filter(|&it| app.tree[it].depends_on.contains(&id));
    let facts = dotted([
        label(&agent.name, STRONG),
        label(&agent.role, DIM),
        label(&agent.turn.model, DIM),
        names("after", &mut agent.depends_on.iter().copied()),
        names("before", &mut dependents),
        label(agent.session.as_deref().unwrap_or_default(), DIM),
    ]);
    let task = if id == AgentId::TOP { &agent.created.title } else { &agent.prompt };
    let mut lines = vec![fit(facts, width)];
    lines.extend(prose(&label(task, PLAIN).content, PLAIN, width).into_iter().take(2));
    lines.extend(prose(&label(&result(agent), DIM).content, DIM, width));
    lines.truncate(DETAIL_LINES);
    lines
}

fn result(agent: &Agent) -> String {
    let Phase::Ended(ended) = &agent.phase else { return String::new() };
    format!("{} {} {}", ended.note, ended.report, ended.evidence)
}
