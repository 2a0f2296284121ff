//! The first run, and the lists to pick from.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;
use stell_connection::Update;
use stell_proto::v1::{
    ListModelsResponse, Mode, Model, Overrides, Restoration, ReviewTrustResponse, SandboxLevel,
    Session, SessionState,
};

use super::scene::{Scene, TOP, setting};
use crate::Opening;
use crate::state::exchange::{Heard, Input, Job};
use crate::state::input::Key;

#[test]
fn the_first_run_offers_models_and_keys_and_then_trust() {
    let mut scene = Scene::starting(Opening::New);
    let settings = vec![setting("sandbox.level", "full-access")];
    let workspace = "/home/user/shop".into();
    scene.survey("", ReviewTrustResponse { workspace, settings, ..Default::default() });
    let model =
        Model { name: "ollama/coder".into(), context_window: Some(32768), ..Default::default() };
    scene.hear(Heard::Models(ListModelsResponse { models: vec![model], ..Default::default() }));
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();

    scene.jobs();
    scene.press(&[Key::Enter]);
    assert_eq!(scene.jobs(), [Job::Probe("ollama/coder".into())]);
    let file = "/home/user/.stell/config.toml".into();
    scene.hear(Heard::ModelSaved { model: "ollama/coder".into(), file });
    assert_snapshot!(scene.screen());
}

#[test]
fn a_key_is_never_shown() {
    let mut scene = Scene::starting(Opening::New);
    scene.survey("", Default::default());
    scene.hear(Heard::Models(Default::default()));
    scene.jobs();

    scene.write("gemini\rsecret");
    assert_snapshot!(scene.screen());
    scene.write("\r");

    let stored = Job::StoreKey { provider: "gemini".into(), key: "secret".into() };
    assert_eq!(scene.app.take_effects(), [crate::state::exchange::Effect::Job(stored)]);
}

#[test]
fn the_picker_has_this_project_first_and_no_session_without_a_turn() {
    let mut scene = Scene::new();
    scene.write("/resume\r");
    let session = |id: &str, title: &str, workspace: &str, turn_seq| Session {
        id: id.into(),
        title: title.into(),
        workspace: workspace.into(),
        state: SessionState::Completed.into(),
        updated: Some((scene.app.now - Duration::from_secs(7200)).into()),
        seq: 9,
        turn_seq,
        ..Default::default()
    };
    let sessions = vec![
        session("aaaaaaaaaaaa", "Write the post", "/home/user/blog", 2),
        session("bbbbbbbbbbbb", "Never used", "/home/user/shop", 0),
        session("cccccccccccc", "Mend the receipt", "/home/user/shop", 2),
    ];
    scene.hear(Heard::Sessions { query: String::new(), sessions });
    assert_snapshot!(scene.screen());
}

#[test]
fn an_undo_names_its_files_and_clashes() {
    let mut scene = Scene::running();
    scene.top("turn.completed", serde_json::json!({}));
    scene.jobs();
    scene.write("/undo\r");
    let [Job::Restore(_, restore)] = scene.jobs()[..] else { panic!("no dry run") };
    let (paths, clashes) = (vec!["money.sh".into()], vec!["slug.sh".into()]);
    let restoration = Restoration { paths, clashes, conversation: true, ..Default::default() };
    scene.hear(Heard::Restored(restore, restoration));
    assert_snapshot!(scene.screen());
}

#[test]
fn the_modes() {
    let mut scene = Scene::new();
    scene.write("/mode\r");
    assert_snapshot!(scene.screen());
}

#[test]
fn the_manual_names_every_command_and_key_of_the_help() {
    let manual = include_str!("../../../../docs/tui.md");
    let keys = include_str!("../state/keys.md").split('`').skip(1).step_by(2).map(str::to_owned);
    let commands = crate::state::commands::own().into_iter().map(|it| format!("/{}", it.name));
    for name in keys.chain(commands) {
        assert!(manual.contains(&format!("`{name}")), "{name}");
    }
}

#[test]
fn words_typed_at_a_list_of_choices_are_a_message_and_choose_nothing() {
    for message in ["fix the 2 failing tests", "2 tests fail"] {
        let mut scene = Scene::starting(Opening::New);
        let settings = vec![setting("sandbox.level", "full-access")];
        scene.survey("local/coder", ReviewTrustResponse { settings, ..Default::default() });
        scene.jobs();

        scene.write(&format!("{message}\r"));

        let jobs = scene.jobs();
        let [Job::Create { words: Some(words), .. }] = &jobs[..] else { panic!("{jobs:?}") };
        assert_eq!(words.text, message);
    }
}

#[test]
fn coming_back_keeps_the_mode_and_the_sandbox_that_were_chosen() {
    let mut scene = Scene::starting(Opening::Existing(TOP.into()));
    scene.survey("local/coder", Default::default());
    let overrides = json!({ "mode": "ask", "sandbox": "read_only" });
    scene.top("turn.started", json!({ "mode": "ask", "overrides": overrides }));
    scene.top("turn.completed", json!({}));

    scene.feed(Input::Update(Ok(Update::CaughtUp)));

    let Overrides { mode, sandbox, .. } = scene.app.overrides;
    assert_eq!((mode, sandbox), (Mode::Ask.into(), SandboxLevel::ReadOnly.into()));
}

#[test]
fn a_resumed_sessions_choices_hold_for_its_fork_and_not_for_a_new_session() {
    let mut scene = Scene::starting(Opening::Existing(TOP.into()));
    scene.survey("local/coder", Default::default());
    let overrides = json!({ "model": "local/old", "mode": "bypass", "sandbox": "unrestricted" });
    scene.top("turn.started", json!({ "mode": "bypass", "overrides": overrides }));
    scene.top("turn.completed", json!({}));
    scene.feed(Input::Update(Ok(Update::CaughtUp)));
    scene.write("/model local/picked\r");

    scene.hear(Heard::Forked("fork".into()));
    scene.feed(Input::Update(Ok(Update::CaughtUp)));
    assert_eq!(scene.app.overrides.mode(), Mode::Bypass);

    scene.write("/new\r");
    let picked = Overrides { model: "local/picked".into(), ..Default::default() };
    assert_eq!(scene.app.overrides, picked);
}
