//! `web_fetch`, and the host rules on every hop.

use super::*;

const GREETING: &str = "greetings from outside";

/// The first redirects to the second, under a name that no rule grants.
fn redirect_to_a_stranger(world: &World) -> (Reply, [Site; 2]) {
    let [first, second] = listed_sites(world);
    first.redirect("/", 302, second.url_by_name("/"));
    second.serve("/", 200, "text/plain", GREETING);
    (fetch(first.url("/")), [first, second])
}

#[test]
fn a_page_comes_as_markdown_that_is_marked_as_data() {
    let world = World::new();
    let [site] = listed_sites(&world);
    site.redirect("/old", 301, "/new");
    site.redirect("/loop", 302, "/loop");
    site.serve("/new", 200, "text/html", "<script>run()</script><h1>Hi</h1><a href=/a>more</a>");

    let [page, missing, looping] =
        told(&world, ["/old", "/gone", "/loop"].map(|path| fetch(site.url(path))));

    assert_contains(data(&page), site.url("/new"));
    assert!(data(&page).ends_with("\n\n# Hi\n\n[more](/a)"), "{page}");
    assert_contains(&missing, "The server answered 404");
    assert_contains(data(&missing), "no such page");
    assert_contains(looping, "after 10 redirects");
}

#[test]
fn a_long_page_says_how_to_go_on() {
    let world = World::new();
    let [site] = listed_sites(&world);
    site.serve("/", 200, "text/plain", "a line\n".repeat(8_000) + "the end");

    let [start] = told(&world, [fetch(site.url("/"))]);
    assert!(start.len() <= 45_000 && !start.contains("the end"));
    let offset = start.rsplit_once("offset=").unwrap().1.trim_end_matches(".]");
    let arguments = json!({ "url": site.url("/"), "offset": offset.parse::<u64>().unwrap() });
    world.model.script("more", [call("web_fetch", arguments)]);
    world.exec("more").success();

    let rest = world.model.told("more", 0);
    assert!(data(&rest).ends_with("the end"));
    assert_eq!((start + &rest).matches("a line").count(), 8_000);
}

#[test]
fn a_host_that_is_not_granted_is_reached_neither_directly_nor_by_a_redirect() {
    let world = World::new();
    let (redirected, [first, second]) = redirect_to_a_stranger(&world);
    first.redirect("/granted", 302, second.url("/"));

    let [direct, indirect, granted] =
        told(&world, [fetch(second.url_by_name("/")), redirected, fetch(first.url("/granted"))]);

    for refusal in [direct, indirect] {
        assert_contains(refusal, format!("no rule allows connecting to `{}`", second.name()));
    }
    assert_contains(granted, GREETING);
    assert_eq!(second.visits().len(), 1);
    assert_eq!(world.session("work").all("permission.resolved").len(), 5);
}

#[test]
fn a_redirect_to_another_host_is_a_question_that_holds_the_request() {
    let world = World::new();
    let (redirected, [_first, second]) = redirect_to_a_stranger(&world);
    world.model.script("fetch", [redirected.clone(), redirected]);
    let run = Detached::start(&world, "fetch");

    assert_eq!(run.question().text("subject"), second.name());
    run.answer(["deny", "--reason", "use the mirror"]);
    run.question();
    assert!(second.visits().is_empty());
    run.answer(["approve"]);
    run.finish();

    assert_contains(world.model.told("fetch", 0), "use the mirror");
    assert_contains(world.model.told("fetch", 1), GREETING);
}

#[test]
fn with_full_access_a_host_needs_no_question_but_a_deny_rule_holds() {
    let world = World::new();
    let (redirected, [first, second]) = redirect_to_a_stranger(&world);
    world.set("sandbox.level", "full-access");
    world.set("permissions.deny", [format!("host({})", first.name())]);

    let [page, refusal] = told(&world, [redirected, fetch(first.url_by_name("/"))]);

    assert_contains(page, GREETING);
    assert_contains(refusal, "denies");
    assert_eq!((first.visits().len(), second.visits().len()), (1, 1));
}

#[test]
fn allowing_every_host_does_not_open_the_machines_own_servers() {
    let world = World::new();
    let ([listed], other) = (listed_sites(&world), Site::start());
    listed.redirect("/", 302, other.url_by_name("/"));
    world.set("permissions.allow", ["host(*)"]);

    for refusal in told(&world, [fetch(other.url("/")), fetch(listed.url("/"))]) {
        assert_contains(refusal, "to sandbox.allow_hosts");
    }
    assert_eq!((listed.visits().len(), other.visits().len()), (1, 0));
}

#[test]
fn the_clients_proxy_is_used() {
    let (world, proxy) = (World::new(), Site::start());
    // Loopback is never sent to a proxy. This is not loopback, yet leads to no other server.
    let host = proxy.address().replace("127.0.0.1", "0.0.0.0");
    let url = format!("http://{host}/page");
    world.set("sandbox.allow_hosts", [host]);
    proxy.serve("/page", 200, "text/plain", GREETING);
    world.model.script("fetch", [fetch(url.clone())]);

    world.stell(["exec", "fetch"]).env("HTTP_PROXY", proxy.url("")).run().success();

    assert_contains(world.model.told("fetch", 0), GREETING);
    assert_contains(&proxy.visits()[0], url);
}

#[test]
fn only_web_fetch_is_listed_and_it_is_brief() {
    let world = World::new();
    told(&world, []);

    let request = world.model.requests("work").remove(0);
    let mut tools = request.body["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]);
    assert!(tools.clone().all(|tool| tool["name"] != "http_request"));
    let tool = tools.find(|tool| tool["name"] == "web_fetch").unwrap();
    assert!(tool["description"].to_string().len() + tool["parameters"].to_string().len() <= 450);
}

#[test]
fn nobody_is_asked_about_a_local_address_that_would_be_refused_anyway() {
    let world = World::new();
    let ([listed], other) = (listed_sites(&world), Site::start());
    listed.redirect("/", 302, other.url("/"));
    let urls = [other.url("/"), other.url_by_name("/"), listed.url("/"), listed.url_by_name("/")];
    world.model.script("fetch", urls.map(fetch));
    let run = Detached::start(&world, "fetch");

    assert_eq!(run.question().text("subject"), listed.name());
    run.answer(["deny"]);
    run.finish();

    for step in 0..3 {
        assert_contains(world.model.told("fetch", step), "to sandbox.allow_hosts");
    }
    assert!(other.visits().is_empty());
}
