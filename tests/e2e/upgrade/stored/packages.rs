//! A home with an accepted MCP server and a draft of one, which each release leaves in `packages/`.

use super::{stell, store_and_open};
use crate::harness::*;

#[test]
fn the_packages_of_every_release_run_and_its_drafts_keep_their_digests() {
    store_and_open("packages", fill, check);
}

fn fill(world: &World) {
    // An inline list, since `World::set` writes at the file's end.
    world.set("mcp_servers", json!([]));
    let manifest = json!({ "version": 1, "name": "p", "command": "python3", "args": ["p.py"] });
    world.write("p/stell-mcp.json", manifest.to_string());
    world.write("p/p.py", include_str!("../../mcp/puppet.py"));
    world.sh("tar czf p.tgz p && rm -r p");
    for name in ["accepted", "draft"] {
        stell(world, ["mcp", "import", "p.tgz", "--name", name]);
        let review = stell(world, ["mcp", "review", name, "--json"]).json();
        world.write(name, review["digest"].as_str().unwrap());
    }
    stell(world, ["mcp", "accept", "accepted", "--digest", &world.read("accepted")]);
    stell(world, ["mcp", "export", "accepted"]);
    stell(world, ["stop"]);
}

fn check(world: &World) {
    assert_eq!(stell(world, ["mcp", "list", "--json"]).rows()[0]["state"], "ready");
    stell(world, ["mcp", "export", "accepted", "-o", "again.tgz"]);
    stell(world, ["mcp", "import", "accepted.mcp.tar.gz", "--name", "imported"]);
    let accepted = stell(world, ["mcp", "accept", "draft", "--digest", &world.read("draft")]);
    assert_contains(accepted.stdout, "draft is ready");
}
