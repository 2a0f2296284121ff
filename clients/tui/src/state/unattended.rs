//! Schedules and goals: a list to pick from, then all about one in the scrollback, and its actions.

use stell_proto::name_of;
use stell_proto::v1::{Goal, GoalState, Schedule, ScheduleState, SessionState, TriggeredRun};
use stell_wording::unattended::{self, Facts};

use super::App;
use super::conversation::Entry;
use super::exchange::{Deed, Found, Job, Lookup};
use super::menu::{Action, Kind, Menu, Row};
use crate::text::{Shape, clean};
use crate::units;

impl App {
    pub(super) fn show_schedules(&mut self, id: &str) {
        self.look(if id.is_empty() { Lookup::Schedules } else { Lookup::Schedule(id.into()) });
    }

    pub(super) fn show_goals(&mut self, id: &str) {
        self.look(if id.is_empty() { Lookup::Goals } else { Lookup::Goal(id.into()) });
    }

    pub(super) fn look(&mut self, lookup: Lookup) {
        let title = match lookup {
            Lookup::Inbox => "What waits for you",
            Lookup::Schedules | Lookup::Schedule(_) => "Schedules",
            Lookup::Goals | Lookup::Goal(_) => "Goals",
        };
        let waiting = Some("Reading".into());
        self.menu = Some(Menu { waiting, ..Menu::new(Kind::Lookup(lookup.clone()), title) });
        self.start(Job::Look(lookup));
    }

    /// An answer that the user has not waited for opens nothing.
    pub(super) fn found(&mut self, lookup: Lookup, found: Found) {
        let kind = Kind::Lookup(lookup);
        let Some(menu) = self.menu.take_if(|menu| menu.kind == kind) else { return };
        let (rows, warnings, none) = match found {
            Found::Schedule(schedule) => return self.show_schedule(&schedule),
            Found::Goal(goal) => return self.show_goal(&goal),
            Found::Inbox(it) => {
                let rows = Vec::from_iter(it.items.iter().map(|item| self.inbox_row(item)));
                self.inbox.items = it.items;
                (rows, it.warnings, "Nothing waits for you.")
            }
            Found::Schedules(it) => {
                let rows = it.schedules.iter().map(|it| self.schedule_row(it)).collect();
                (rows, it.warnings, "There are no schedules. `stell schedule add` makes one.")
            }
            Found::Goals(it) => {
                let rows = it.goals.iter().map(goal_row).collect();
                (rows, it.warnings, "There are no goals. `stell goal add` makes one.")
            }
        };
        if rows.is_empty() && warnings.is_empty() {
            return self.note(Entry::quiet(none));
        } else if rows.is_empty() {
            return warnings.into_iter().for_each(|warning| self.note(Entry::warning(warning)));
        }
        self.menu = Some(Menu { rows, body: warnings, waiting: None, ..menu });
    }

    fn schedule_row(&self, it: &Schedule) -> Row {
        let state = match (it.state(), it.next) {
            (ScheduleState::Waiting, Some(next)) => units::until(next, self.now),
            (state, _) => name_of(state),
        };
        let failure = if has_failed(it) { "last run failed" } else { "" };
        let facts = [state, failure.to_owned(), unattended::when(it)];
        Row::with_facts(&unattended::what(it), facts, Action::Look(Lookup::Schedule(it.id.clone())))
    }

    fn show_schedule(&mut self, it: &Schedule) {
        let (facts, state) = (unattended::schedule_facts(it, self.now), it.state());
        self.describe(
            unattended::schedule_standing(it),
            facts,
            [("It runs:", unattended::what(it))],
        );
        let row = |label: &str, detail: &str, deed: fn(String) -> Deed| {
            Row::new(label, detail, Action::Do(deed(it.id.clone())))
        };
        let mut rows = vec![Row::new("Back", "to all schedules", Action::Look(Lookup::Schedules))];
        if it.runs.first().is_none_or(|run| run.ended.is_some()) {
            rows.push(row("Run it now", "", Deed::RunSchedule));
        }
        if matches!(state, ScheduleState::Paused | ScheduleState::Held) {
            rows.push(row("Resume it", "", Deed::ResumeSchedule));
        } else if has_failed(it) {
            rows.push(row("Dismiss its failure", "from the inbox", Deed::ResumeSchedule));
        }
        if !matches!(state, ScheduleState::Paused | ScheduleState::Finished) {
            rows.push(row("Pause it", "a run that is under way goes on", Deed::PauseSchedule));
        }
        rows.extend(self.run_rows("run", &it.runs));
        let removal = Action::Confirm(Deed::RemoveSchedule(it.id.clone()));
        rows.push(Row::new("Remove it", "", removal));
        self.menu = Some(Menu::choice(format!("Schedule {}", it.id), rows));
    }

    fn show_goal(&mut self, it: &Goal) {
        let (facts, state) = (unattended::goal_facts(it, self.now), it.state());
        self.describe(unattended::goal_standing(it), facts, unattended::goal_texts(it));
        let row = |label: &str, detail: &str, deed: fn(String) -> Deed| {
            Row::new(label, detail, Action::Do(deed(it.id.clone())))
        };
        let mut rows = vec![Row::new("Back", "to all goals", Action::Look(Lookup::Goals))];
        if !it.session.is_empty() {
            rows.push(Row::new("Open its session", "", Action::Visit(it.session.clone())));
        }
        if matches!(state, GoalState::Paused | GoalState::Held) {
            rows.push(row("Resume it", "failures count from zero", Deed::ResumeGoal));
        } else if it.next.is_some() {
            rows.push(row("Check it now", "failures count from zero", Deed::ResumeGoal));
        }
        if !matches!(state, GoalState::Paused | GoalState::Done) {
            rows.push(row("Pause it", "a round that is under way is cancelled", Deed::PauseGoal));
        }
        rows.extend(self.run_rows("round", &it.rounds));
        rows.push(Row::new("Remove it", "", Action::Confirm(Deed::RemoveGoal(it.id.clone()))));
        self.menu = Some(Menu::choice(format!("Goal {}", it.id), rows));
    }

    fn describe<const N: usize>(
        &mut self,
        heading: String,
        facts: Facts,
        texts: [(&str, String); N],
    ) {
        let line =
            |(name, value): (&str, String)| format!("{name:10} {}", clean(&value, Shape::Exact));
        self.note(Entry::Listing(heading, facts.into_iter().map(line).collect()));
        for (heading, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
            self.note(Entry::Listing(heading.into(), vec![clean(&text, Shape::Block)]));
        }
    }

    fn run_rows(&self, noun: &str, runs: &[TriggeredRun]) -> Vec<Row> {
        let row = |run: &TriggeredRun| {
            let facts =
                [name_of(run.state()), units::age(run.started, self.now), run.report.clone()];
            let label = format!("Open {noun} {}", run.number);
            Row::with_facts(&label, facts, Action::Visit(run.session.clone()))
        };
        runs.iter().filter(|run| !run.session.is_empty()).map(row).collect()
    }

    pub(super) fn confirm_removal(&mut self, removal: Deed) {
        let rows = vec![
            Row::new("Keep it", "", Action::Close),
            Row::new("Remove it", "its sessions and branches stay", Action::Do(removal)),
        ];
        self.menu = Some(Menu::choice("Remove it for good?", rows));
    }

    pub(super) fn did(&mut self, deed: Deed) {
        self.done(match deed {
            Deed::PauseSchedule(id) | Deed::PauseGoal(id) => format!("Paused {id}."),
            Deed::ResumeSchedule(id) | Deed::ResumeGoal(id) => format!("Resumed {id}."),
            Deed::RemoveSchedule(id) | Deed::RemoveGoal(id) => format!("Removed {id}."),
            Deed::Accept { .. } => "Accepted it.".to_owned(),
            Deed::Reject { .. } => "Rejected it.".to_owned(),
            // Their answers say more.
            Deed::RunSchedule(_) | Deed::Merge(_) => return,
        });
    }

    pub(super) fn done(&mut self, news: String) {
        self.note(Entry::quiet(news));
        self.count_inbox();
    }
}

fn goal_row(it: &Goal) -> Row {
    let rounds = it.rounds.first().map_or(0, |round| round.number as usize);
    let tokens = format!("{} tokens", units::rounded(it.spent_tokens));
    let facts = [name_of(it.state()), units::counted(rounds, "round"), tokens];
    Row::with_facts(&it.objective, facts, Action::Look(Lookup::Goal(it.id.clone())))
}

fn has_failed(it: &Schedule) -> bool {
    it.runs.first().is_some_and(|run| run.state() == SessionState::Failed)
}
