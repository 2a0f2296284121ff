//! `stell attach --chat`.

use super::*;

#[test]
fn a_line_of_stdin_wakes_a_teammate_only_in_a_chat() {
    let world = World::new();
    let team = json!({"teammates": [{"name": "ada", "prompt": "Stand by"}]});
    world.model.script("Lead", [call("team_create", team), say("1"), say("2"), say("3"), say("4")]);
    world.model.script("Stand by", [say("Ready."), say("Pong.")]);
    let run = world.exec("Lead").success();
    assert_contains(run.stderr, "+ ada: Stand by (teammate)");
    let ada = world.session("Stand by");

    let plain = world.stell(["attach", &ada.id]).input("Lost\n").run().success();
    let chat = world.stell(["attach", "--chat", &ada.id]).input("Ping\n").run().success();

    assert_eq!(plain.stdout, "Ready.\n");
    assert_eq!(chat.stdout, "Ready.\nPong.\n");
    assert_contains(chat.stderr, "» Ping");
    assert!(ada.all("user.message").iter().all(|message| message.text("text") != "Lost"));
}
