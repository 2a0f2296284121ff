//! Targets: where a path leads, and that a call goes nowhere else.

use std::fs;

use nix::sys::stat::Mode;
use serde_json::{Value, json};

use super::{Scratch, assert_has};
use crate::Targets;

/// One call of each file tool, on `FOLDER/f` or on the folder.
fn each_tool(folder: &str) -> [(&'static str, Value); 8] {
    let path = format!("{folder}/f");
    let patch = format!("*** Begin Patch\n*** Delete File: {path}\n*** End Patch");
    [
        ("read_file", json!({"path": path})),
        ("write_file", json!({"path": path, "content": "new"})),
        ("write_file", json!({"path": format!("{folder}/deeper/f"), "content": "new"})),
        ("edit_file", json!({"path": path, "old_string": "old", "new_string": "new"})),
        ("apply_patch", json!({"patch": patch})),
        ("list_dir", json!({"path": folder})),
        ("glob", json!({"pattern": "*", "path": folder})),
        ("grep", json!({"pattern": "old", "path": folder})),
    ]
}

#[test]
fn a_target_is_the_real_path_even_if_nothing_is_there() {
    let scratch = Scratch::new();
    scratch.write("a/b/f", "").link("deep", "a/b").link("dangling", "../home/new");
    let home = scratch.root.with_file_name("home");
    for (given, real) in [
        ("./deep/f", scratch.path("a/b/f")),
        ("deep/../g", scratch.path("a/g")),
        ("missing/../deep/x/y", scratch.path("a/b/x/y")),
        ("dangling", home.join("new")),
        ("~/notes", home.join("notes")),
        ("~notes", scratch.path("~notes")),
    ] {
        let targets = scratch.bench.targets("read_file", &json!({"path": given}).to_string());
        assert_eq!(targets, Targets::from([(given.to_owned(), real)]));
    }
}

#[tokio::test]
async fn a_link_swapped_in_after_the_verdict_leads_nowhere() {
    for (tool, arguments) in each_tool("folder") {
        let scratch = Scratch::new();
        scratch.write("folder/f", "old").write("../home/f", "old");
        let text = arguments.to_string();
        let targets = scratch.bench.targets(tool, &text);
        fs::rename(scratch.path("folder"), scratch.path("moved")).unwrap();
        scratch.link("folder", "../home");

        let error = scratch.bench.run(tool, &text, &targets, &|_| {}).await.unwrap_err();
        assert_has(&error.to_string(), "symlink");
        assert_eq!(scratch.bytes("../home/f"), "old");
        scratch.ok(tool, arguments).await;
    }
}

#[tokio::test]
async fn a_path_without_a_target_is_refused() {
    let (scratch, none) = (Scratch::new(), Targets::new());
    let result = scratch.bench.run("list_dir", "", &none, &|_| {}).await;
    assert_has(&result.unwrap_err().to_string(), "authorized");
}

#[tokio::test]
async fn a_loop_of_links_is_an_error() {
    let scratch = Scratch::new();
    scratch.link("a", "b").link("b", "a");
    assert_has(&scratch.error("read_file", json!({"path": "a"})).await, "loops");
}

#[tokio::test]
async fn no_tool_reaches_a_hidden_path_by_any_name() {
    let scratch = Scratch::new();
    scratch.write("secret/f", "old").link("alias", "secret");
    scratch.write("open/f", "old").link("open/secret", ".");
    for (tool, arguments) in ["secret", "alias", "open/secret"].into_iter().flat_map(each_tool) {
        assert_has(&scratch.error(tool, arguments).await, "hidden");
    }
    assert_eq!(scratch.ok("list_dir", json!({"path": "open"})).await, "f\n");
    assert_eq!(scratch.ok("glob", json!({"pattern": "f"})).await, "open/f\n");
    assert_eq!(scratch.ok("grep", json!({"pattern": "old"})).await, "open/f:1:old\n");
}

#[tokio::test]
async fn fifos_devices_and_folders_are_refused_without_hanging() {
    let scratch = Scratch::new();
    nix::unistd::mkfifo(&scratch.path("f"), Mode::S_IRWXU).unwrap();
    for (tool, arguments) in each_tool(".").into_iter().filter(|(_, it)| it["path"] == "./f") {
        assert_has(&scratch.error(tool, arguments).await, "not a regular file");
    }
    assert_has(&scratch.error("read_file", json!({"path": "/dev/zero"})).await, "device");
    assert_has(&scratch.error("read_file", json!({"path": "."})).await, "list_dir");
    assert_has(&scratch.ok("grep", json!({"pattern": "x"})).await, "No matches");
}

#[tokio::test]
async fn the_walls_explain_the_kernels_refusals_only() {
    let scratch = Scratch::new();
    assert_has(&scratch.error("read_file", json!({"path": "f"})).await, "\nThe sandbox did it.");
    scratch.write("f", "No such file");
    let arguments = json!({"path": "f", "old_string": "No such folder", "new_string": ""});
    let message = scratch.error("edit_file", arguments).await;
    assert!(message.ends_with("1\tNo such file"), "{message}");
}
