//! A board as it stands, as a graph with a line for each task.

mod graph;

use std::collections::HashMap;
use std::time::Duration;

use stell_proto::name_of;
use stell_proto::v1::{BoardTask, TaskState};

use super::judgement::word;
use crate::failure::Outcome;
use crate::terminal::table::print_drawn;
use crate::terminal::text::head;
use crate::terminal::units;

const NEEDS_WIDTH: usize = 32;

pub(crate) fn print_board(tasks: &[BoardTask]) -> Outcome {
    let places: HashMap<_, _> =
        tasks.iter().enumerate().map(|(at, task)| (task.task, at)).collect();
    let id = |number: &u32| places.get(number).map_or("?", |&place| &tasks[place].id);
    let earlier = |(place, task): (usize, &BoardTask)| {
        let needed = task.depends_on.iter().filter_map(|number| places.get(number).copied());
        needed.filter(|&needed| needed < place).collect()
    };
    let drawing = graph::draw(&tasks.iter().enumerate().map(earlier).collect::<Vec<_>>());
    let row = |task: &BoardTask| {
        let state = match task.state() {
            TaskState::Claimed => format!("claimed by {}", id(&task.claimed_by)),
            TaskState::Ended => name_of(task.outcome()).replace('_', " "),
            state => name_of(state),
        };
        let verdict = match (word(task.verdict()).unwrap_or_default(), task.repairs as usize) {
            (word, 0) => word,
            (word, repairs) => format!("{word} ({})", units::counted(repairs, "repair")),
        };
        let needs = task.depends_on.iter().map(id).collect::<Vec<_>>().join(", ");
        let if_started = |figure| if task.elapsed_ms > 0 { figure } else { String::new() };
        [
            task.id.clone(),
            head(&needs, NEEDS_WIDTH),
            state,
            verdict,
            if_started(units::duration(Duration::from_millis(task.elapsed_ms))),
            if_started(units::cost(task.effort.unwrap_or_default().cost)),
            task.session.clone().unwrap_or_default(),
            task.title.clone(),
        ]
    };
    let width = drawing.iter().map(|line| line.chars().count()).max().unwrap_or_default();
    let drawing = drawing.iter().map(|line| format!("{line:width$} "));
    let header = ["TASK", "AFTER", "STATE", "VERDICT", "TIME", "COST", "SESSION", "TITLE"];
    print_drawn(header, drawing.zip(tasks.iter().map(row)))
}
