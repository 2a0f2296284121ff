//! `stell models`.

use super::server::{Server, document, down, refusal};
use crate::harness::*;

fn with_two_models() -> (World, Server) {
    let world = World::new();
    let models = json!([{ "id": "small\u{1b}[2J" }, { "id": "big", "context_length": 200_000 }]);
    let server = Server::start(move |_| document(json!({ "data": models })));
    let server = server.named(&world, "scripted", "openai-chat");
    (world, server)
}

#[test]
fn models_come_with_their_windows_and_prices_where_those_are_known() {
    let (world, server) = with_two_models();
    world.set("providers.scripted.prices.big.input", 3);
    world.set("providers.scripted.prices.big.output", 0.5);

    let table = world.stell(["models"]).run().success();

    let expected = "\
MODEL           WINDOW   INPUT    OUTPUT
scripted/big    200000   3        0.5
scripted/small  unknown  unknown  unknown
";
    assert_eq!((&*table.stdout, &*table.stderr), (expected, ""));
    assert_eq!(server.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
    world.set("providers.scripted.context_window", 9000);
    let big = &world.stell(["models", "--json"]).run().success().rows()[0];
    assert_eq!([&big["context_window"], &big["prices"]["output"]], [&json!(9000), &json!(0.5)]);
}

#[test]
fn a_provider_that_fails_hides_no_other_and_fails_the_command_when_it_is_named() {
    let (world, _server) = with_two_models();
    let _down = down(&world, "asleep");
    let _denying = Server::start(|_| refusal(401, "who?")).named(&world, "locked", "anthropic");
    world.set("providers.unfinished.api", "gemini");

    let all = world.stell(["models", "--json"]).run().success();

    assert_eq!(all.rows().len(), 2);
    for advice in ["asleep.base_url", "stell login locked", "unfinished.base_url"] {
        assert_contains(&all.stderr, advice);
    }
    assert_contains(world.stell(["models", "asleep"]).run().exits(1).stderr, "refused");
    assert_contains(world.stell(["models", "nobody"]).run().exits(2).stderr, "no provider");
    assert_eq!(world.stell(["models", "scripted"]).run().success().stderr, "");
}
