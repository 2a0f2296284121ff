//! Schedules, standing goals, notifications and the inbox.

mod goals;
mod inbox;
mod schedules;

use crate::harness::*;

/// A schedule or a goal, as its user handles it.
struct Added<'a> {
    world: &'a World,
    /// `schedule` or `goal`.
    noun: &'static str,
    id: String,
    /// What `add` had to say beside the id.
    advice: String,
}

impl<'a> Added<'a> {
    #[track_caller]
    fn new(world: &'a World, noun: &'static str, arguments: &[&str]) -> Self {
        let added = world.stell([noun, "add"]).args(arguments).run().success();
        Self { world, noun, id: added.stdout.trim().to_owned(), advice: added.stderr }
    }

    #[track_caller]
    fn run<const N: usize>(&self, action: [&str; N]) -> Finished {
        self.world.stell([self.noun]).args(action).arg(&self.id).run()
    }

    #[track_caller]
    fn show(&self) -> Value {
        self.run(["show", "--json"]).success().json()
    }

    #[track_caller]
    fn wait_until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        // Asked without a pause, the clients would take the time of what they wait for.
        wait_for(what, || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            Some(self.show()).filter(&holds)
        })
    }

    #[track_caller]
    fn wait_for_state(&self, state: &str) -> Value {
        self.wait_until(state, |it| it["state"] == state)
    }
}

fn log_in(world: &World) {
    world.stell(["login", "scripted"]).input(KEY).run().success();
}

#[track_caller]
fn in_inbox(world: &World, kind: &str) -> Vec<Value> {
    let items = world.stell(["inbox", "--json"]).run().success().rows();
    items.into_iter().filter(|item| item["kind"] == kind).collect()
}

/// Runs one of an item's commands, as if pasted into a shell that stands elsewhere.
#[track_caller]
fn deal_with(world: &World, item: &Value, action: &str) {
    let mut commands = item["commands"].as_array().unwrap().iter().filter_map(Value::as_str);
    let command = commands.find(|command| command.contains(&format!(" {action} "))).unwrap();
    world.sh(format!("cd && PATH={}:$PATH && {command}", world.root().display()));
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
