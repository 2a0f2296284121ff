//! What survives a write, and what a write refuses to overwrite.

use std::fs;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::{Scratch, assert_has, disk_is_nearly_full};

/// One call of each tool that turns the line `old` of a file into `new`.
fn each_writer(path: &str, old: &str, new: &str) -> [(&'static str, Value); 3] {
    let patch = format!("--- {path}\n+++ {path}\n@@\n-{old}\n+{new}\n");
    [
        ("write_file", json!({"path": path, "content": format!("{new}\n")})),
        ("edit_file", json!({"path": path, "old_string": old, "new_string": new})),
        ("apply_patch", json!({"patch": patch})),
    ]
}

#[tokio::test]
async fn a_new_file_gets_its_folders() {
    let scratch = Scratch::new();
    let result = scratch.ok("write_file", json!({"path": "a/b/c", "content": "漢\r\n"})).await;
    assert_eq!(result, "Created a/b/c (1 line).");
    assert_eq!(scratch.bytes("a/b/c"), "漢\r\n");
}

#[tokio::test]
async fn mode_symlink_and_hard_link_survive() {
    for (tool, arguments) in each_writer("link", "old", "newer") {
        for hard_linked in [false, true] {
            let scratch = Scratch::new();
            scratch.write("real", "old\n").link("link", "real").set_mode("real", 0o751);
            if hard_linked {
                fs::hard_link(scratch.path("real"), scratch.path("twin")).unwrap();
            }
            scratch.ok(tool, arguments.clone()).await;
            assert!(scratch.path("link").is_symlink());
            assert_eq!(scratch.bytes(if hard_linked { "twin" } else { "real" }), "newer\n");
            assert_eq!(scratch.mode("real"), 0o751);
        }
    }
}

#[tokio::test]
async fn a_hard_linked_file_can_shrink() {
    let scratch = Scratch::new();
    scratch.write("f", "a long line\n");
    fs::hard_link(scratch.path("f"), scratch.path("twin")).unwrap();
    scratch.ok("write_file", json!({"path": "f", "content": "a"})).await;
    assert_eq!(scratch.bytes("twin"), "a");
}

#[tokio::test]
async fn a_file_in_a_read_only_folder_is_written_in_place() {
    let scratch = Scratch::new();
    scratch.write("shut/f", "old").set_mode("shut", 0o555);
    scratch.ok("write_file", json!({"path": "shut/f", "content": "new"})).await;
    scratch.set_mode("shut", 0o755);
    assert_eq!(scratch.bytes("shut/f"), "new");
}

#[tokio::test]
async fn a_full_disk_leaves_the_old_content_and_no_litter() {
    if !disk_is_nearly_full() {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("linked", "old\n").write("plain", "old\n");
    fs::hard_link(scratch.path("linked"), scratch.path("twin")).unwrap();
    let huge = "x".repeat(20_000);
    for path in ["plain", "linked"] {
        for (tool, arguments) in each_writer(path, "old", &huge) {
            assert_has(&scratch.error(tool, arguments).await, "cannot write");
            assert_eq!(scratch.bytes(path), "old\n");
        }
        scratch.ok("write_file", json!({"path": path, "content": "small"})).await;
    }
    scratch.error("write_file", json!({"path": "new/f", "content": huge})).await;
    assert_eq!(scratch.names(), ["linked", "plain", "twin"]);
}

#[tokio::test]
async fn a_file_that_changed_since_it_was_read_must_be_read_again() {
    for (tool, arguments) in each_writer("f", "old", "new") {
        let scratch = Scratch::new();
        scratch.write("f", "old\nA\n").link("alias", "f");
        scratch.ok("read_file", json!({"path": "alias"})).await;
        scratch.write("f", "old\nB\n");
        assert_has(&scratch.error(tool, arguments.clone()).await, "changed since you last read it");
        assert_eq!(scratch.bytes("f"), "old\nB\n");
        scratch.ok("read_file", json!({"path": "f"})).await;
        scratch.ok(tool, arguments).await;
    }
}

#[tokio::test]
async fn a_change_to_a_large_file_is_noticed_too() {
    let (scratch, filler) = (Scratch::new(), "filler\n".repeat(200_000));
    scratch.write("f", &filler).ok("read_file", json!({"path": "f", "limit": 1})).await;
    scratch.write("f", filler + "more\n");
    assert_has(&scratch.error("write_file", json!({"path": "f", "content": ""})).await, "changed");
}

#[tokio::test]
async fn the_tools_own_writes_and_a_touch_need_no_new_read() {
    let scratch = Scratch::new();
    scratch.write("f", "0\n").ok("read_file", json!({"path": "f"})).await;
    for step in 0..6 {
        let writers = each_writer("f", &step.to_string(), &(step + 1).to_string());
        let (tool, arguments) = writers[step % 3].clone();
        scratch.ok(tool, arguments).await;
        fs::File::open(scratch.path("f")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    assert_eq!(scratch.bytes("f"), "6\n");
}

#[tokio::test]
async fn a_file_that_was_never_read_may_be_edited() {
    let scratch = Scratch::new();
    for content in ["old\nA\n", "old\nB\n"] {
        let arguments = json!({"path": "f", "old_string": "old", "new_string": "new"});
        scratch.write("f", content).ok("edit_file", arguments).await;
    }
}

#[tokio::test]
async fn the_users_change_to_a_file_that_the_agent_wrote_is_spared() {
    let (scratch, arguments) = (Scratch::new(), json!({"path": "f", "content": "agent"}));
    scratch.ok("write_file", arguments.clone()).await;
    assert_has(&scratch.write("f", "user").error("write_file", arguments.clone()).await, "changed");
    fs::remove_file(scratch.path("f")).unwrap();
    scratch.ok("write_file", arguments).await;
}
