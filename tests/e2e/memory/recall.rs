//! The right memories reach the model, a few of them, once, and without holding it up.

use super::embedder::Embedder;
use super::*;

const CAT: &str = "The office cat is called Miso.";
const INVOICES: &str = "发票的金额一律四舍五入到分。";
const ROLLBACK: &str = "A staging rollback needs the heron script.";
const MIGRATION: &str = "数据库迁移必须先在预发布环境运行。";

fn shelve(world: &World, notes: impl IntoIterator<Item = impl AsRef<str>>) {
    for (number, note) in notes.into_iter().enumerate() {
        world.write(world.stell_home.join(format!("memory/{number}.md")), note.as_ref());
    }
    // On a busy machine, building the index could take more than a step waits.
    memory(world, &["list"]).success();
}

/// A thousand notes, many of which have words in common with the four that are asked for.
fn thousand() -> Vec<String> {
    let english = ["staging", "rollback", "script", "office", "queue", "cache", "login", "report"];
    let chinese = ["数据库", "迁移", "环境", "金额", "缓存", "日志", "接口", "运行"];
    let filler = (0..996).map(|n| match n % 2 {
        0 => format!("The {} of service s{n} is owned by team t{}.", english[n / 2 % 8], n % 31),
        _ => format!("服务s{n}的{}由第{}组负责维护。", chinese[n / 2 % 8], n % 31),
    });
    let mut notes = Vec::from_iter(filler);
    for (place, note) in [CAT, INVOICES, ROLLBACK, MIGRATION].into_iter().enumerate() {
        notes.insert(place * 250, note.into());
    }
    notes
}

/// The notes that a session is given, the best first. Its second step waits for late ones.
fn recalled(world: &World, prompt: &str) -> Vec<String> {
    let gate = Gate::new();
    world.model.script(prompt, [shell("true").held(&gate)]);
    let session = world.detach(prompt);
    session.wait_for("memory.recalled");
    gate.wait_for(1);
    gate.open();
    session.wait_for("turn.completed");
    let heard = world.model.requests(prompt).pop().unwrap().texts("user").concat();
    heard.lines().filter_map(|line| line.strip_prefix("- (user) ")).map(String::from).collect()
}

#[test]
fn the_right_memory_is_found_among_a_thousand_with_embeddings_up_and_down() {
    let world = World::new();
    shelve(&world, thousand());
    let embedder = Embedder::start(&world);
    assert_eq!(column(&world, &["search", "kitten"], "text"), [CAT]);
    let by_words = || {
        for (prompt, note) in [
            ("How do I do a rollback on staging?", ROLLBACK),
            ("请问数据库迁移应该怎么做？", MIGRATION),
        ] {
            let notes = recalled(&world, prompt);
            assert!(notes[0] == note && notes.len() <= 5, "{notes:?}");
        }
    };

    by_words();
    assert_eq!(recalled(&world, "Name the kitten"), [CAT]);
    assert_eq!(recalled(&world, "账单怎么算？"), [INVOICES]);

    drop(embedder);
    by_words();
    assert_lacks(told(&world, "Feed the kitten"), "Miso");
    assert_contains(
        world.session("Feed the kitten").only("session.warning").text("message"),
        "words alone",
    );
    let search = memory(&world, &["search", "发票"]).success();
    assert_contains(search.stdout, INVOICES);
    assert_contains(search.stderr, "words alone");
}

#[test]
fn a_step_does_not_wait_for_a_silent_embedding_model_whose_finds_come_later() {
    let world = World::new();
    shelve(&world, [CAT, ROLLBACK]);
    let (embedder, gate) = (Embedder::start(&world), Gate::new());
    embedder.set_answering(false);
    world.model.script("kitten", [shell("true").held(&gate)]);

    let session = world.detach("Is the kitten on staging?");
    gate.wait_for(1);
    session.wait_for("memory.recalled");
    embedder.set_answering(true);
    wait_until("a late recall", || session.all("memory.recalled").len() == 2);
    gate.open();
    session.wait_for("turn.completed");

    let heard = |step: usize| world.model.requests("kitten")[step].texts("user").concat();
    assert_lacks(heard(0), CAT);
    assert_contains(heard(1), CAT);
    assert_contains(heard(1), ROLLBACK);
}

#[test]
fn a_session_gets_few_and_short_notes_and_none_twice() {
    let world = World::new();
    shelve(&world, (0..8).map(|n| format!("Heron fact {n}. {}", "More words. ".repeat(1000))));
    world.model.script("heron", [say("One."), say("Two.")]);

    assert_lacks(told(&world, "OK, thanks, please go on"), "<memory>");
    world.exec("heron").success();
    world.stell(["stop"]).run().success();
    let session = world.session("heron");
    world.stell(["exec", "--session", &session.id, "the heron again"]).run().success();

    let recalled = session.only("memory.recalled");
    assert_eq!(recalled.data["ids"].as_array().unwrap().len(), 5);
    assert!(recalled.text("text").len() < 8000);
}

#[test]
fn recall_can_be_turned_off() {
    let world = World::new();
    shelve(&world, [CAT]);
    assert_contains(told(&world, "the cat"), "Miso");
    world.set("memory.recall", false);
    assert_lacks(told(&world, "the cat"), "Miso");
}
