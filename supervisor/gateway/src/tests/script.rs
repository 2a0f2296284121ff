//! Replies played from a file.

use super::*;

const SCRIPT: &str = r#"version = 1

[[agent]]
prompt_contains = "mend"

[[agent.reply]]
text = "Looking.\nClosely."
delay_ms = 1
calls = [{ tool = "read", arguments = { path = "a", limit = 2 } }, { tool = "list" }]

[[agent.reply]]
text = "Mended."
"#;

/// Each call has a gateway of its own, as after a crash.
async fn play(script: &str, request: &ModelRequest) -> Result<(Reply, Vec<Progress>), Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("play.toml");
    std::fs::write(&path, script).unwrap();
    let route = resolve(&format!("api = 'script'\nscript = {path:?}"), &[]).unwrap();
    let shown = Mutex::new(Vec::new());
    let watcher = |progress| shown.lock().unwrap().push(progress);
    let reply = Gateway::new().generate(&[route], request, &watcher).await?;
    Ok((reply, shown.into_inner().unwrap()))
}

#[tokio::test]
async fn the_history_alone_finds_the_place_in_the_script() {
    let first = request([user([text("Please mend it")])]);
    let (reply, shown) = play(SCRIPT, &first).await.unwrap();
    let made: Vec<_> =
        calls(&reply).iter().map(|call| (&*call.tool, call.arguments.parse().unwrap())).collect();
    assert_eq!(
        made,
        [("read", serde_json::json!({ "path": "a", "limit": 2 })), ("list", serde_json::json!({}))]
    );
    assert_eq!(shown, ["Looking.\n", "Closely."].map(|line| Progress::Text(line.into())));
    assert!(reply.usage.input_tokens > 0 && reply.usage.output_tokens > 0);

    let second = extended(first, &reply);
    let (reply, _) = play(SCRIPT, &second).await.unwrap();
    assert_eq!(reply.parts, [text("Mended.")]);
    let error = play(SCRIPT, &extended(second, &reply)).await.unwrap_err();
    assert_holds(error, "play.toml:3: this [[agent]] has no reply number 3");
}

#[tokio::test]
async fn the_first_agent_that_matches_the_first_prompt_plays() {
    let script = format!("{SCRIPT}[[agent]]\nreply = [{{ text = 'One' }}, {{ text = 'Two' }}]");
    let later = request([user([text("Hello")]), assistant([text("One")]), user([text("mend")])]);
    assert_eq!(play(&script, &later).await.unwrap().0.parts, [text("Two")]);
    assert_eq!(calls(&play(&script, &request([user([text("mend")])])).await.unwrap().0).len(), 2);
}

#[tokio::test]
async fn an_edit_to_a_script_counts_from_the_next_step() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("play.toml");
    let routes = [resolve(&format!("api = 'script'\nscript = {path:?}"), &[]).unwrap()];
    let gateway = Gateway::new();
    for word in ["One", "One", "Two"] {
        let script = format!("version = 1\n[[agent]]\nreply = [{{ text = '{word}' }}]");
        std::fs::write(&path, script).unwrap();
        let reply = gateway.generate(&routes, &hello(), &|_| ()).await.unwrap();
        assert_eq!(reply.parts, [text(word)]);
    }
}

#[tokio::test]
async fn a_script_that_cannot_play_is_named_with_its_line() {
    for (script, message) in [
        (SCRIPT.to_owned(), r#"play.toml:3: no [[agent]] matches the prompt "Hello""#),
        (SCRIPT.replace("delay_ms", "delay"), "play.toml:8: unknown field `delay`"),
        (SCRIPT.replace("\"Mended.\"", "Mended"), "play.toml:12: "),
        (SCRIPT.replace("version = 1", "version = 2"), "play.toml:1: this stell cannot play"),
        (String::new(), "play.toml:1: missing field `version`"),
    ] {
        assert_holds(play(&script, &hello()).await.unwrap_err(), message);
    }
}
