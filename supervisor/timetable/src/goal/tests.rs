use super::*;
use crate::clock::at;

/// A goal with a clock that jumps to the end of each wait.
struct Trial {
    goal: Goal,
    now: Timestamp,
    waits: Vec<i64>,
}

fn fails(tree: &str) -> Finding {
    Finding::Fails { tree: tree.into(), evidence: "no".into(), seq: 1 }
}

fn passes(tree: &str) -> Finding {
    Finding::Passes { tree: tree.into(), evidence: "yes".into() }
}

fn tokens(tokens: u64) -> Tally {
    Tally { tokens, cost: 0.0 }
}

impl Trial {
    fn new(budget: Tally) -> Self {
        let goal = Goal::new("mend".into(), budget, 0);
        Self { goal, now: at("2026-12-25T12:00Z"), waits: Vec::new() }
    }

    fn check(&mut self, finding: Finding) -> Option<Milestone> {
        let began = self.now;
        while let Chore::Sleep(nap) = self.goal.chore(self.now) {
            self.now += nap;
        }
        self.waits.extend(Some(self.now.duration_since(began).as_secs()).filter(|it| *it > 0));
        assert!(matches!(self.goal.chore(self.now), Chore::Check { .. }), "{:?}", self.goal);
        self.goal.checked(finding, self.now)
    }

    fn end_round(&mut self, state: SessionState, spent: Tally) {
        assert_eq!(self.goal.chore(self.now), Chore::Think { after_seq: 1 });
        let ending = Ending { state, ..Ending::cancelled("", self.now) };
        self.goal.thought(ending, Some(Lessons { spent, ..Lessons::default() }));
    }

    /// A failed check, a round that claims success, and the check after it.
    fn round(&mut self, spent: Tally, then: Finding) -> Option<Milestone> {
        let before = fails(&self.goal.tree);
        assert_eq!(self.check(before), None);
        self.end_round(SessionState::Completed, spent);
        self.check(then)
    }

    #[track_caller]
    fn assert_paused(&self, cause: &str) {
        assert_eq!(self.goal.chore(self.now), Chore::Rest);
        assert!(self.goal.pause.as_ref().is_some_and(|why| why.contains(cause)), "{:?}", self.goal);
    }
}

#[test]
fn the_wait_doubles_while_nothing_happens_and_the_eighth_failure_pauses() {
    let mut trial = Trial::new(Tally::default());
    for _ in 1..8 {
        assert_eq!(trial.round(tokens(1), fails("a")), None);
    }
    assert_eq!(trial.round(tokens(1), fails("a")), Some(Milestone::Paused));

    assert_eq!(trial.waits, [30, 60, 120, 240, 480, 960, 960]);
    trial.assert_paused("8 times in a row");
    trial.goal.resume(Tally::default()).unwrap();
    assert_eq!(trial.round(tokens(1), fails("a")), None);
}

#[test]
fn changed_files_bring_the_wait_back_to_its_start_and_a_pass_ends_the_goal() {
    let mut trial = Trial::new(Tally::default());
    for tree in ["a", "a", "a", "b"] {
        trial.round(tokens(1), fails(tree));
    }
    assert_eq!(trial.round(tokens(1), passes("c")), Some(Milestone::Reached));

    assert_eq!(trial.waits, [30, 60, 120, 30]);
    assert_eq!(trial.goal.chore(trial.now), Chore::Rest);
    assert!(trial.goal.resume(Tally::default()).is_err());
}

#[test]
fn a_patrol_backs_off_and_goes_back_to_work_on_a_regression() {
    let mut trial = Trial::new(Tally::default());
    trial.goal.patrols = true;
    assert_eq!(trial.check(passes("a")), Some(Milestone::Reached));
    assert_eq!(trial.check(Finding::Skipped("nothing is new")), None);
    assert_eq!(trial.check(passes("b")), None);
    assert_eq!(trial.goal.rounds.count(), 0);

    assert_eq!(trial.round(tokens(1), passes("c")), Some(Milestone::Reached));
    assert_eq!(trial.waits, [30, 60, 30]);
}

#[test]
fn the_budget_counts_all_sessions_and_only_a_larger_one_ends_the_pause() {
    assert_eq!(Trial::new(Tally::default()).goal.allowance(), tokens(DEFAULT_TOKENS));
    let cost = |cost| Tally { tokens: 0, cost };
    for [budget, first, rest, more] in [[100, 60, 40, 150].map(tokens), [4., 3., 1., 5.].map(cost)]
    {
        let mut trial = Trial::new(budget);
        trial.round(first, fails("a"));
        trial.goal.move_to("another".into());
        assert_eq!(trial.goal.allowance(), rest);
        assert_eq!(trial.round(rest, fails("a")), Some(Milestone::Paused));

        trial.assert_paused("is spent");
        assert!(trial.goal.resume(Tally::default()).is_err());
        trial.goal.resume(more).unwrap();
        assert_eq!(trial.round(more, passes("b")), Some(Milestone::Reached));
    }
}

#[test]
fn a_check_that_cannot_run_is_a_failure_that_costs_no_round() {
    let mut trial = Trial::new(Tally::default());
    let milestones = [(); 8].map(|()| trial.check(Finding::Broken("denied".into())));
    assert_eq!(milestones.iter().position(Option::is_some), Some(7));
    trial.assert_paused("could not be run");
    assert_eq!(trial.goal.rounds.count(), 0);
}

#[test]
fn a_cancelled_round_pauses_and_a_pause_starts_no_round() {
    let mut trial = Trial::new(Tally::default());
    trial.check(fails("a"));
    trial.end_round(SessionState::Cancelled, tokens(1));
    trial.assert_paused("round 1 was cancelled");

    assert_eq!(trial.goal.checked(fails("a"), trial.now), None);
    assert_eq!((trial.goal.rounds.count(), trial.goal.failures), (1, 0));
}

#[test]
fn a_clock_that_is_set_back_ends_a_wait() {
    let mut trial = Trial::new(Tally::default());
    trial.round(tokens(1), fails("a"));
    assert_eq!(trial.goal.chore(trial.now), Chore::Sleep(Duration::from_secs(30)));
    assert_eq!(trial.goal.chore(at("2026-12-25T07:00Z")), Chore::Check { follows_round: false });
}

#[test]
fn a_goal_remembers_its_files_from_before_all_the_rounds_since_its_check_last_passed() {
    let mut trial = Trial::new(Tally::default());
    trial.goal.patrols = true;
    for (broken, worked_on, mended) in [("a", "b", "c"), ("d", "e", "f")] {
        trial.check(fails(broken));
        trial.end_round(SessionState::Completed, tokens(1));
        trial.check(fails(worked_on));
        assert_eq!(trial.goal.failing_since, broken);
        trial.round(tokens(1), passes(mended));
    }
}
