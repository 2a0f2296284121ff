//! What the model is sent after an undo.

use super::*;

const MISMATCH: &str = "no longer match";

fn two_turns(world: &World) -> Chat<'_> {
    Chat::after(world, &[&["touch first"], &["touch second"]])
}

#[test]
fn an_undo_takes_the_conversation_back_with_the_files_and_rewrites_no_history() {
    let world = World::new();
    let chat = two_turns(&world);
    let log = world.read(&chat.session.log);

    chat.ok("undo");

    assert!(world.exists("first") && !world.exists("second"));
    let request = chat.next_request();
    assert_eq!(prompts(&request), ["turn 1", "turn next"]);
    assert!(request.messages().starts_with(world.model.requests("turn")[1].messages()));
    assert_lacks(request.body["messages"].to_string(), "touch second");
    assert!(world.read(&chat.session.log).starts_with(&log));
}

#[test]
fn an_undo_of_the_only_turn_leaves_the_system_text_and_nothing_else() {
    let world = World::new();
    let chat = Chat::after_command(&world, "touch first");

    chat.ok("undo");

    let request = chat.next_request();
    assert_eq!(request.texts("system"), world.model.requests("turn")[0].texts("system"));
    assert_eq!((prompts(&request), request.step()), (vec!["turn next".into()], 0));
}

#[test]
fn a_redo_brings_the_conversation_back_unchanged() {
    let world = World::new();
    let chat = two_turns(&world);
    let last = world.model.requests("turn").pop().unwrap();

    chat.ok("undo");
    chat.ok("redo");

    let request = chat.next_request();
    assert_eq!(prompts(&request), ["turn 1", "turn 2", "turn next"]);
    assert!(request.messages().starts_with(last.messages()));
}

#[test]
fn an_undo_of_the_files_alone_keeps_the_conversation_and_tells_the_model() {
    let world = World::new();
    let chat = two_turns(&world);

    chat.ok("undo --files-only");

    assert!(world.exists("first") && !world.exists("second"));
    let request = chat.next_request();
    assert_eq!(prompts(&request), ["turn 1", "turn 2", "turn next"]);
    assert_contains(request.texts("user").concat(), MISMATCH);
}

#[test]
fn an_undo_of_the_conversation_alone_keeps_the_files_and_tells_the_model() {
    let world = World::new();
    let chat = two_turns(&world);

    chat.ok("undo --conversation-only");

    assert!(world.exists("first") && world.exists("second"));
    let request = chat.next_request();
    assert_eq!(prompts(&request), ["turn 1", "turn next"]);
    assert_contains(request.texts("user").concat(), MISMATCH);
}

#[test]
fn an_undo_to_a_checkpoint_keeps_the_call_that_made_it_and_its_result() {
    let world = World::new();
    let chat = Chat::after(&world, &[&["echo kept | tee first", "echo dropped | tee second"]]);

    chat.ok(&format!("undo --to {}", chat.checkpoint_ids()[1]));

    let request = chat.next_request();
    assert_eq!(prompts(&request), ["turn 1", "turn next"]);
    assert_eq!(request.texts("tool").concat().trim(), "kept");
}

#[test]
fn an_undo_to_a_checkpoint_between_two_calls_of_one_reply_leaves_a_valid_history() {
    let world = World::new();
    let both = must("touch first").and(must("touch second; echo made the $((1 + 1))nd"));
    let chat = Chat::begin(&world, [both]);

    chat.ok(&format!("undo --to {}", chat.checkpoint_ids()[1]));

    assert!(world.exists("first") && !world.exists("second"));
    assert_lacks(chat.next_request().texts("tool").concat(), "made the 2nd");
    assert!(!world.exists("second"), "the call was run again");
}
