//! `stell stats`.

use std::fs;

use super::*;

fn stats<'a>(world: &World, flags: impl IntoIterator<Item = &'a str>) -> Value {
    world.stell(["stats", "--json"].into_iter().chain(flags)).run().success().json()
}

fn requests(groups: &Value) -> Value {
    let groups = groups.as_array().unwrap().iter();
    groups
        .map(|group| (group["name"].as_str().unwrap(), group["effort"]["requests"].clone()))
        .collect()
}

#[test]
fn all_is_counted_once_by_day_model_and_project() {
    let world = World::new();
    set_prices(&world);
    world.set("permissions.deny", ["run_shell(rm *)"]);
    let other = world.home.join("other");
    world.write(other.join("file"), "");
    let other = other.to_str().unwrap();
    let steps = [shell("true"), shell("rm README.md"), call("conjure", "{}"), task("Help")];
    world.model.script("Work", steps);
    world.model.script("Help", []);
    world.model.script("Old", []);
    world.exec("Work").success();
    world.stell(["exec", "Old", "-C", other, "--model", "scripted/unpriced"]).run().success();
    world.stell(["stop"]).run().success();
    let old = world.session("Old");
    let (events, log) = (old.events(), fs::read_to_string(&old.log).unwrap());
    let dates = [&events[0], &events[events.len() - 1]].map(|event| &event.time[..10]);
    let log = dates.iter().fold(log, |log, date| log.replace(date, "2020-02-29"));
    fs::write(&old.log, log + "scribble\n").unwrap();

    let all = stats(&world, []);

    assert_eq!(requests(&all["models"]), json!({"scripted/model": 6, "scripted/unpriced": 1}));
    let project = world.project.to_str().unwrap();
    assert_eq!(requests(&all["projects"]), json!({project: 6, other: 1}));
    assert_eq!(requests(&all["days"])["2020-02-29"], 1);
    let total = &all["total"];
    assert_eq!((&total["turns"], &total["latency"]["count"]), (&json!(3), &json!(7)));
    assert_eq!(total["effort"]["usage"]["input_tokens"], 630);
    assert_eq!(total["effort"]["cost"], Value::Null);
    assert_eq!(total["errors"], json!({"tool.denied": 1, "tool.unknown_tool": 1}));
    assert_eq!(total["permissions"], json!({"allowed_by_policy": 2, "denied_by_policy": 1}));
    assert_contains(all["warnings"][0].as_str().unwrap(), "is damaged");

    world.write("src/inner", "");
    for filter in [["--days", "2"], ["--model", "scripted/model"], ["--project", "src"]] {
        let effort = &stats(&world, filter)["total"]["effort"];
        assert_eq!(effort["requests"], 6, "{filter:?}");
        assert!((effort["cost"].as_f64().unwrap() - 0.66).abs() < 1e-9);
    }
    let text = world.stell(["stats"]).run().success().stdout;
    assert_contains(line_with(&text, "scripted/model"), "2 6 540 0% 60 0.6600");
    assert_contains(line_with(&text, "total"), "3 7 630 0% 70 unknown");
    assert_contains(line_with(&text, "run_shell"), "run_shell 2 1");
}
