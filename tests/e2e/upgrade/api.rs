//! `buf breaking` holds the public protos to `proto/promised.binpb`, which only ever grows.

use std::path::Path;

use crate::harness::*;

const PROTO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/proto");
const PROMISED: &str = "promised.binpb";

fn buf(world: &World, folder: impl AsRef<Path>, arguments: [&str; 4]) -> Finished {
    world.command(test_tool("buf")).current_dir(folder).args(arguments).run()
}

#[test]
fn the_api_keeps_all_that_it_has_promised() {
    let world = World::new();

    buf(&world, PROTO, ["breaking", ".", "--against", PROMISED]).success();

    if buf(&world, PROTO, ["breaking", PROMISED, "--against", "."]).code != Some(0) {
        buf(&world, PROTO, ["build", "--exclude-source-info", "--output", PROMISED]).success();
        panic!("the API has grown, and proto/{PROMISED} is rewritten: commit it");
    }
}

#[test]
fn a_renamed_field_would_be_noticed() {
    let world = World::new();
    world.sh(format!(
        "cp -R {PROTO:?} .; sed -i 's/ seq = / number = /' proto/stell/v1/event.proto"
    ));

    let found = buf(&world, world.path("proto"), ["breaking", ".", "--against", PROMISED]);

    assert_contains(found.exits(100).stdout, r#"changed name from "seq" to "number""#);
}
