//! `stell sessions --search`.

use super::*;

#[test]
fn past_work_is_found_by_the_words_of_its_prompts_and_answers() {
    let world = World::new();
    let (english, chinese) = ("Fix the flaky uploads", "修复数据库迁移脚本");
    world.model.script(english, [shell("echo tapir"), say("It was a race."), say("Renamed.")]);
    world.model.script(chinese, [say("原因是 race condition。")]);
    world.exec(english).success();
    world.exec(chinese).success();
    let found = |text: &str| {
        let rows = world.stell(["sessions", "--json", "--search", text]).run().success().rows();
        Vec::from_iter(rows.iter().map(|row| row["title"].as_str().unwrap().to_owned()))
    };

    assert_eq!(found("race"), [chinese, english]);
    assert_eq!(found("upload RACE"), [english]);
    assert_eq!(found("迁移 原因"), [chinese]);
    for nothing in ["tapir", "okapi", "\" OR *"] {
        assert!(found(nothing).is_empty(), "{nothing}");
    }

    let id = world.session(english).id;
    world.stell(["exec", "--session", &id, "Call it okapi"]).run().success();
    assert_eq!(found("okapi"), [english]);
}
