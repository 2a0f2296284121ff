//! `http_request`: what is sent, and what of it follows a redirect.

use super::*;

fn request(method: &str, url: String) -> Reply {
    let headers = json!({ "Authorization": "Bearer sesame", "X-Api-Key": "sesame" });
    let body = (method != "GET").then_some("payload");
    let arguments = json!({ "method": method, "url": url, "headers": headers, "body": body });
    unlisted("http_request", arguments)
}

#[test]
fn a_request_is_sent_as_given_and_its_reply_shown_as_it_came() {
    let world = World::new();
    let [site] = listed_sites(&world);
    site.redirect("/old", 307, "/new");
    site.serve("/new", 409, "text/html", "<b>taken</b>");

    let [reply] = told(&world, [request("PUT", site.url("/old"))]);

    for part in ["409 Conflict", "content-type: text/html", "<b>taken</b>"] {
        assert_contains(data(&reply), part);
    }
    for part in ["PUT /new", "Bearer sesame", "x-api-key", "\npayload"] {
        assert_contains(&site.visits()[1], part);
    }
}

#[test]
fn credentials_and_bodies_do_not_follow_a_redirect_to_another_origin() {
    let world = World::new();
    let [first, second] = listed_sites(&world);
    first.redirect("/see-other", 303, second.url("/"));
    first.redirect("/moved", 307, second.url("/"));
    let steps = [("POST", "/see-other"), ("GET", "/moved"), ("POST", "/moved")];

    let [.., kept] = told(&world, steps.map(|(method, path)| request(method, first.url(path))));

    assert_contains(kept, "The redirect was not followed");
    assert_eq!(second.visits().len(), 2);
    for visit in second.visits() {
        assert!(visit.starts_with("GET /\n"), "{visit}");
        assert!(!visit.contains("sesame") && !visit.contains("payload"), "{visit}");
    }
}

#[test]
fn a_redirect_to_a_host_that_is_not_granted_is_refused() {
    let world = World::new();
    let [first, second] = listed_sites(&world);
    first.redirect("/", 303, second.url_by_name("/"));

    let [refusal] = told(&world, [request("POST", first.url("/"))]);

    assert_contains(refusal, format!("Denied. The server redirects to {}", second.name()));
    assert_eq!((first.visits().len(), second.visits().len()), (1, 0));
}

#[test]
fn plan_mode_allows_only_methods_that_change_nothing() {
    let world = World::new();
    let [site] = listed_sites(&world);
    world.set("mode", "plan");

    let [get, delete] = told(&world, ["GET", "DELETE"].map(|it| request(it, site.url("/"))));

    assert_contains(get, "404 Not Found");
    assert_contains(delete, "plan mode");
    assert_eq!(site.visits().len(), 1);
}
