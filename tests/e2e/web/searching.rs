//! `web_search`, with the test's own server in the place of each service.

use super::*;

/// A name that nothing but the settings marks as a secret's.
const VARIABLE: &str = "FINDER";
const SECRET: &str = "find-3b9f1c7e";
const JSON: &str = "application/json";

/// No rule grants the service's host.
fn with_service(service: &str) -> (World, Site) {
    let (world, site) = (World::new(), Site::start());
    world.set("web.search.service", service);
    world.set("web.search.base_url", site.url("/"));
    if service != "searxng" {
        world.set("web.search.api_key_env", VARIABLE);
    }
    (world, site)
}

fn search() -> Reply {
    unlisted("web_search", json!({ "query": "crabs & claws", "count": 1 }))
}

fn searched(world: &World) -> String {
    world.model.script("search", [search(), shell("env")]);
    world.stell(["exec", "search"]).env(VARIABLE, SECRET).run().success();
    world.model.told("search", 0)
}

#[test]
fn each_service_is_asked_in_its_own_way() {
    let hits = |text: &str| {
        let hit = |title| json!({ "title": title, "url": "https://a.invalid/", text: "Ten\nlegs" });
        json!({ "results": [hit("Crabs"), hit("More")] })
    };
    let (token, bearer) = (format!("token\": \"{SECRET}"), format!("Bearer {SECRET}"));
    let body = r#"{"query":"crabs & claws","max_results":1}"#;
    let brave = json!({ "type": "search", "web": hits("description") });
    for (service, path, answer, sent) in [
        ("brave", "/res/v1/web/search", brave, ["?q=crabs+%26+claws&count=1", &token]),
        ("tavily", "/search", hits("content"), [body, &bearer]),
        ("searxng", "/search", hits("content"), ["GET /search?q=crabs+%26+claws", "&format=json"]),
    ] {
        let (world, site) = with_service(service);
        site.serve(path, 200, JSON, answer);

        assert_eq!(data(&searched(&world)), "1. Crabs\nhttps://a.invalid/\nTen legs");
        sent.iter().for_each(|part| assert_contains(&site.visits()[0], part));
    }
}

#[test]
fn the_key_reaches_neither_the_model_nor_the_disk() {
    let (world, site) = with_service("tavily");
    site.serve("/search", 401, JSON, json!({ "detail": { "error": format!("bad {SECRET}") } }));

    let failure = searched(&world);

    assert_contains(&failure, format!("check the key in {VARIABLE}"));
    assert_contains(data(&failure), "bad [key]");
    assert_lacks(world.model.told("search", 1), SECRET);
    for file in files_under(&world.stell_home) {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()), SECRET);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let ((world, site), other) = (with_service("tavily"), Site::start());
    site.redirect("/search", 302, other.url("/"));

    assert_contains(searched(&world), "302 Found");
    assert!(other.visits().is_empty());
}

#[test]
fn a_missing_key_is_named_and_nothing_is_sent() {
    let (world, site) = with_service("brave");

    let [failure] = told(&world, [search()]);

    assert_contains(failure, format!("{VARIABLE} is not set"));
    assert!(site.visits().is_empty());
}

#[test]
fn it_is_offered_only_with_a_service() {
    for (world, is_offered) in [(World::new(), false), (with_service("searxng").0, true)] {
        told(&world, []);
        let tools = world.model.requests("work")[0].body["tools"].to_string();
        assert_eq!(tools.contains("web_search"), is_offered);
    }
}
