//! What the file tools do about documents before any converter runs.

use std::fs::OpenOptions;

use serde_json::json;

use super::{Scratch, assert_has};

#[tokio::test]
async fn text_tools_leave_a_document_as_it_is() {
    let patch = "*** Begin Patch\n*** Update File: f\n@@\n-old\n+new\n*** End Patch";
    let calls = [
        ("edit_file", json!({"path": "f", "old_string": "old", "new_string": "new"})),
        ("apply_patch", json!({"patch": patch})),
        ("write_file", json!({"path": "f", "content": "new"})),
    ];
    let scratch = Scratch::new();
    for (tool, arguments) in calls {
        for document in ["%PDF-1.4\nold\n", "PK\x03\x04\nold\n"] {
            scratch.write("f", document);
            assert_has(&scratch.error(tool, arguments.clone()).await, "create_document");
            assert_eq!(scratch.bytes("f"), document);
        }
        scratch.write("f", "On %PDF-1.4\nold\n").ok(tool, arguments).await;
    }
}

#[tokio::test]
async fn a_document_over_the_cap_is_refused() {
    let scratch = Scratch::new();
    scratch.write("f", "%PDF-1.4\n");
    let file = OpenOptions::new().write(true).open(scratch.path("f")).unwrap();
    file.set_len((256 << 20) + 1).unwrap();
    assert_has(&scratch.error("read_file", json!({"path": "f"})).await, "more than 256 MiB");
}
