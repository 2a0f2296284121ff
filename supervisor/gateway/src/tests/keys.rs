//! Where keys come from, and where they must not appear.

use stell_proto::Problem;

use super::*;
use crate::{ErrorKind, key_variables};

const CHAT: Api = Api::OpenAiChat;

async fn ask(gateway: &Gateway, route: &Route) -> Result<Reply, Error> {
    gateway.generate(std::slice::from_ref(route), &hello(), &|_| ()).await
}

fn keys(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter();
    requests.map(|request| request.headers["authorization"].replace("Bearer ", "")).collect()
}

#[tokio::test]
async fn a_refused_key_fails_at_once_and_is_named_by_its_variable_only() {
    let answer = Answer::new(401, format!("{KEY} and team-token are wrong"));
    let bench = Bench::new(CHAT, "headers = { X-Team = 'Bearer team-token' }", [answer]).await;
    let error = bench.ask(&hello()).await.unwrap_err();
    let message = r#"provider "local" denied access: [hidden] and [hidden] are wrong (HTTP 401)"#;
    assert_eq!(Problem::from(error), Problem::failed(message).hint("check the key in LOCAL_KEY"));
    assert_eq!(bench.server.requests().len(), 1);
    assert!(!format!("{:?} {:?}", bench.route, bench.gateway).contains(KEY));
}

#[tokio::test]
async fn a_presets_variable_comes_before_a_stored_key_and_one_of_them_is_needed() {
    let server = Server::start([samples::answer(CHAT)]).await;
    let table = format!("base_url = '{}'", server.origin());
    let route = |value| resolve_as("deepseek/m", &table, &[("DEEPSEEK_API_KEY", value)]).unwrap();
    let gateway = Gateway::new();

    let lack = route("").lacks_key().unwrap();
    assert_holds(&lack, "DEEPSEEK_API_KEY is not set");
    assert_eq!(ask(&gateway, &route("")).await, Err(lack));
    for value in ["", "exported\n"] {
        ask(&gateway, &route(value).with_stored_key("stored".into())).await.unwrap();
    }
    assert_eq!(keys(&server), ["stored", "exported"]);
}

#[tokio::test]
async fn a_key_command_has_the_clients_environment_and_runs_again_only_after_a_refusal() {
    let folder = tempfile::tempdir().unwrap();
    let runs = folder.path().join("runs");
    let good = samples::answer(CHAT);
    let server = Server::start([good.clone(), good.clone(), Answer::new(401, ""), good]).await;
    let command =
        r#"printf x >> "$RUNS"; read -r n < "$RUNS"; echo "key-$n$CARGO_PKG_NAME"; echo note"#;
    let table = table(CHAT, &server, &format!("api_key_command = '{command}'"));
    let route = resolve(&table, &[("RUNS", runs.to_str().unwrap())]).unwrap();
    let gateway = Gateway::new();
    let (first, second) = tokio::join!(ask(&gateway, &route), ask(&gateway, &route));
    first.and(second).and(ask(&gateway, &route).await).unwrap();
    assert_eq!(keys(&server), ["key-x", "key-x", "key-x", "key-xx"]);
}

#[tokio::test]
async fn a_failing_key_command_is_reported_without_what_it_printed() {
    let server = Server::start([samples::answer(CHAT)]).await;
    for (command, why) in [
        ("echo secret; echo locked >&2; echo got secret >&2; exit 3", "locked (exit status: 3)"),
        ("true", "it printed nothing"),
    ] {
        let route = resolve(&table(CHAT, &server, &format!("api_key_command = '{command}'")), &[]);
        let error = ask(&Gateway::new(), &route.unwrap()).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("the key command of provider \"local\" failed: {why}")
        );
        assert_eq!(error.kind(), ErrorKind::Key);
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed_with_the_key() {
    let elsewhere = Server::start([samples::answer(CHAT)]).await;
    let moved = Answer::new(307, "").header("location", &elsewhere.origin());
    let error = Bench::new(Api::Anthropic, "", [moved]).await.ask(&hello()).await.unwrap_err();
    assert_holds(error, &format!("moved to {}", elsewhere.origin()));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn the_key_variables_are_the_presets_and_the_users() {
    let providers = toml::from_str("a.api_key_env = 'MINE'\nopenai.api_key_env = 'MINE'").unwrap();
    let variables = key_variables(&providers);
    for name in ["MINE", "OPENAI_API_KEY", "GOOGLE_API_KEY"] {
        assert_eq!(variables.iter().filter(|variable| *variable == name).count(), 1, "{name}");
    }
}
