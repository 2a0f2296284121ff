//! Drawing a graph from the top down, one node a line, as `git log --graph` does.

/// Wider than this, a drawing says nothing, and each node gets a mark alone.
const MAX_LANES: usize = 12;

/// The start of each node's line. A node is given as the places of the earlier ones that it needs.
///
/// A node's lane runs down to the last node that needs it, and has a branch to each of them.
pub(super) fn draw(needs: &[Vec<usize>]) -> Vec<String> {
    let mut last_use: Vec<_> = (0..needs.len()).collect();
    for (node, needed) in needs.iter().enumerate() {
        needed.iter().for_each(|&needed| last_use[needed] = node);
    }
    let (mut lanes, mut lines) = (Vec::<Option<usize>>::new(), Vec::new());
    for (node, needed) in needs.iter().enumerate() {
        let feeds = |lane: &Option<usize>| lane.is_some_and(|it| needed.contains(&it));
        let ends = |lane: &Option<usize>| lane.is_some_and(|it| last_use[it] == node);
        let own = lanes.iter().position(ends).or_else(|| lanes.iter().position(Option::is_none));
        let own = own.unwrap_or(lanes.len());
        if own == MAX_LANES {
            return vec!["●".to_owned(); needs.len()];
        }
        lanes.resize(lanes.len().max(own + 1), None);
        let left = lanes.iter().position(feeds).map_or(own, |first| first.min(own));
        let right = lanes.iter().rposition(feeds).map_or(own, |last| last.max(own));
        let cell = |(at, lane): (usize, &Option<usize>)| {
            let mark = match (feeds(lane), ends(lane)) {
                _ if at == own => '●',
                (true, true) if at == right => '╯',
                (true, true) => '┴',
                (true, false) if at == left => '├',
                (true, false) if at == right => '┤',
                (true, false) => '┼',
                _ if lane.is_some() => '│',
                _ if (left..right).contains(&at) => '─',
                _ => ' ',
            };
            [mark, if (left..right).contains(&at) { '─' } else { ' ' }]
        };
        lines.push(
            lanes.iter().enumerate().flat_map(cell).collect::<String>().trim_end().to_owned(),
        );
        lanes.iter_mut().filter(|lane| ends(lane)).for_each(|lane| *lane = None);
        lanes[own] = (last_use[node] > node).then_some(node);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_runs_from_a_node_to_all_that_need_it() {
        let diamond = [vec![], vec![0], vec![], vec![0], vec![1, 3], vec![]];
        assert_eq!(draw(&diamond), ["●", "├─●", "│ │ ●", "● │", "●─╯", "●"]);
        let crossing = [vec![], vec![], vec![], vec![0, 2], vec![1, 3]];
        assert_eq!(draw(&crossing), ["●", "│ ●", "│ │ ●", "●─│─╯", "●─╯"]);
    }

    #[test]
    fn a_graph_that_is_too_wide_is_a_list() {
        let fan = |width: usize| [vec![vec![]; width], vec![(0..width).collect()]].concat();
        assert!(draw(&fan(MAX_LANES))[MAX_LANES].ends_with("┴─╯"));
        assert_eq!(draw(&fan(MAX_LANES + 1)), ["●"; MAX_LANES + 2]);
    }
}
