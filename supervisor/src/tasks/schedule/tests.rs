//! Random graphs, failures, cancellations and crashes, played against the schedule.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Purpose, TaskCreated, TaskEnded, TaskOutcome, TaskStarted, TaskUpdated, UserMessage,
};

use super::*;

#[derive(Default)]
struct Play {
    log: Vec<Data>,
    board: Board,
    rules: Rules,
    /// For each task: starts that were not discarded.
    starts: Vec<u32>,
    repairs: Vec<u32>,
}

impl Play {
    fn of(graph: &[(u16, bool)], speculates: bool) -> Self {
        let (starts, repairs) = (vec![0; graph.len() + 1], vec![0; graph.len() + 1]);
        let rules = Rules { speculates, is_closing: false };
        let mut play = Self { rules, starts, repairs, ..Self::default() };
        for (task, (edges, is_background)) in (1..).zip(graph) {
            let depends_on = (1..task).filter(|it| edges & (edges >> 3) & (1 << it) != 0).collect();
            let kind = if *is_background { TaskKind::Background } else { TaskKind::Unspecified };
            let kind = kind.into();
            play.log(Data::TaskCreated(TaskCreated {
                task,
                depends_on,
                kind,
                ..Default::default()
            }));
        }
        play
    }

    fn log(&mut self, event: Data) {
        self.board.apply(self.log.len() as u64 + 1, &event);
        self.log.push(event);
    }

    fn crash(&mut self) {
        self.board = Board::default();
        (1..).zip(&self.log).for_each(|(seq, event)| self.board.apply(seq, event));
    }

    fn end(&mut self, task: u32, outcome: TaskOutcome) {
        self.starts[task as usize] -= u32::from(outcome == TaskOutcome::Discarded);
        self.log(Data::TaskEnded(TaskEnded {
            task,
            outcome: outcome.into(),
            ..Default::default()
        }));
    }

    fn offer(&mut self, task: u32, tree: &str) {
        self.log(Data::TaskOffered(TaskOffered { task, tree: tree.into(), ..Default::default() }));
    }

    /// Does what the foreman would for one task, or else what its subagent might.
    fn advance(&mut self, number: u32, luck: u8) {
        let task = self.board.get(number).unwrap().clone();
        let holds = bets_hold(&self.board, &task);
        match next(&self.board, &task, self.rules) {
            Some(Move::Start { bets }) => {
                assert!(!task.is_cancelled && !self.rules.is_closing, "started after a cancel");
                for dependency in self.board.dependencies(&task) {
                    let is_bet = dependency.offer.as_ref().is_some_and(|it| bets.contains(&it.0));
                    let is_ready = dependency.has_landed() == Some(true);
                    assert!(is_ready || (is_bet && self.rules.speculates), "started early");
                }
                self.starts[number as usize] += 1;
                assert_eq!(self.starts[number as usize], 1, "started twice");
                self.log(Data::TaskStarted(TaskStarted {
                    task: number,
                    bets,
                    ..Default::default()
                }));
            }
            Some(Move::Skip { .. }) => self.end(number, TaskOutcome::Skipped),
            Some(Move::Stop) if holds == Some(false) => self.end(number, TaskOutcome::Discarded),
            Some(Move::Drop | Move::Stop) => self.end(number, TaskOutcome::Cancelled),
            Some(Move::Tell) => {
                let (purpose, about) = (Purpose::Report.into(), number.into());
                self.log(Data::UserMessage(UserMessage { purpose, about, ..Default::default() }));
            }
            Some(other) => panic!("{other:?} is for teams"),
            None if task.stage != Stage::Running || holds.is_none() => {}
            None if luck % 8 == 1 => self.end(number, TaskOutcome::Rejected),
            None if task.offer.is_none() => self.offer(number, "tree"),
            None if luck % 4 == 2 && self.repairs[number as usize] < 2 => {
                self.repairs[number as usize] += 1;
                self.offer(number, "");
            }
            None => self.end(number, TaskOutcome::Merged),
        }
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::with_cases(500)
    })]

    #[test]
    fn nothing_starts_early_or_twice_or_after_a_cancel_and_everything_ends(
        graph in vec(any::<(u16, bool)>(), 1..12),
        speculates: bool,
        turns in vec(any::<(u8, u8)>(), 0..200),
    ) {
        let (mut play, count) = (Play::of(&graph, speculates), graph.len() as u32);
        for (pick, luck) in turns {
            let task = u32::from(pick) % count + 1;
            match luck {
                0 => play.rules.is_closing = true,
                1..4 => play.log(Data::TaskUpdated(TaskUpdated { task, cancelled: true, ..Default::default() })),
                4..20 => play.crash(),
                _ => play.advance(task, luck),
            }
        }
        for _round in 0..5 * count {
            (1..=count).for_each(|task| play.advance(task, 0));
        }

        prop_assert!(is_at_rest(&play.board, play.rules));
        for task in play.board.tasks() {
            prop_assert!(task.is_reported());
            let is_blocked = play.board.dependencies(task).any(|it| it.has_landed() == Some(false));
            match task.end().unwrap().outcome() {
                TaskOutcome::Merged | TaskOutcome::Rejected => prop_assert!(!is_blocked),
                TaskOutcome::Skipped => prop_assert!(is_blocked),
                _ => prop_assert!(task.is_cancelled || play.rules.is_closing),
            }
        }
    }
}

#[test]
fn the_best_attempt_wins_once_all_have_spoken_and_the_next_if_it_does_not_land() {
    let mut play = Play::default();
    for task in 1..=3 {
        let kind = TaskKind::Attempt.into();
        play.log(Data::TaskCreated(TaskCreated { task, kind, ..Default::default() }));
        play.log(Data::TaskStarted(TaskStarted { task, ..Default::default() }));
    }
    play.starts = vec![1; 4];
    let offer = |task, repairs, changed_lines| {
        let tree = "tree".into();
        Data::TaskOffered(TaskOffered { task, tree, repairs, changed_lines, ..Default::default() })
    };
    let rulings =
        |play: &Play| [1, 2, 3].map(|it| wins(&play.board, play.board.get(it).unwrap(), 0));

    play.log(offer(1, 1, 5));
    play.log(offer(2, 0, 90));
    assert_eq!(rulings(&play), [None; 3]);
    play.log(offer(3, 0, 20));
    assert_eq!(rulings(&play), [None, None, Some(true)]);
    play.end(3, TaskOutcome::Conflict);
    assert_eq!(rulings(&play)[..2], [None, Some(true)]);
    play.end(2, TaskOutcome::Merged);
    assert_eq!(rulings(&play)[0], Some(false));
}
