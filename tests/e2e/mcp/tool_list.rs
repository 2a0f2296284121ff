//! Which tools a model is sent, and how it finds the others.

use super::*;

fn sent(request: &Request) -> Vec<String> {
    let names = request.body["tools"].as_array().unwrap().iter().map(|it| &it["function"]["name"]);
    names
        .map(|name| name.as_str().unwrap().to_owned())
        .filter(|name| name.starts_with("mcp__"))
        .collect()
}

#[test]
fn the_list_is_fixed_for_a_session_and_known_before_the_next_start() {
    let world = World::new();
    puppet(&world, "p", &["awaits=signal"], json!({ "disabled_tools": ["die"] }));
    let [_, _, disabled] = told(
        &world,
        "first",
        [shell("touch signal"), echo("p", "hi"), call("mcp__p__die", json!({}))],
    );
    assert_contains(disabled, "has no tool");
    let requests = world.model.requests("first");
    assert!(requests.iter().all(|request| sent(request).is_empty()));
    assert!(requests.iter().all(|request| request.texts("system") == requests[0].texts("system")));

    world.stell(["stop"]).run().success();
    world.sh("rm signal");
    told(&world, "second", []);

    let tools = ["echo", "sh", "hang", "redefine", "act"].map(|tool| format!("mcp__p__{tool}"));
    assert_eq!(sent(&world.model.requests("second")[0]), tools);
}

#[test]
fn five_hundred_tools_stay_out_of_the_request_and_are_found_by_search() {
    let world = World::new();
    world.set("permissions.allow", ["mcp__big"]);
    told(&world, "without", []);
    puppet(&world, "big", &["extra=500"], json!({}));
    start_all(&world);

    let [found, ran] = told(
        &world,
        "having",
        [
            call("tool_search", json!({ "query": "topic321x" })),
            call("call_tool", json!({ "name": "mcp__big__extra_321", "arguments": {} })),
        ],
    );

    assert_contains(found, "## mcp__big__extra_321");
    assert_contains(ran, "extra_321 has run");
    let size = |marker| world.model.requests(marker)[0].body.to_string().len();
    assert!(size("having") < size("without") + 1_000, "{} and {}", size("having"), size("without"));
}

#[test]
fn odd_names_and_schemas_are_converted_and_at_worst_one_tool_is_left_out() {
    let world = World::new();
    world.set("permissions.allow", ["mcp__my_server"]);
    puppet(&world, "my server", &["odd"], json!({}));
    start_all(&world);
    told(&world, "look", []);
    let names = sent(&world.model.requests("look")[0]);
    let [.., dotted, long] = &names[..] else { panic!("{names:?}") };
    assert!(!dotted.contains('.') && long.len() <= 64, "{names:?}");

    let [dotted, long] = told(&world, "call", [call(dotted, json!({})), call(long, json!({}))]);

    assert_contains(dotted, "dotted.name has run");
    assert_contains(long, "long_long_ has run");
    assert_contains(format!("{:?}", world.session("call").all("session.warning")), "no_object");
}
