//! Cargo, with a sparse registry that stands in for crates.io.

use std::fs;

use super::*;

pub(super) struct Cargo;

impl Toolchain for Cargo {
    const CACHE: &str = ".cargo";
    const BUILD: &str = "rm -rf target && cargo test -q -- --nocapture";

    fn configure(world: &World, registry: &Registry) {
        let host = &registry.host;
        let settings = format!(
            "net.retry = 0\nsource.crates-io.replace-with = 'test'\n\
             source.test.registry = 'sparse+http://{host}/'\n"
        );
        world.write(world.home.join(".cargo/config.toml"), settings);
        world.write(world.home.join(".cargo/credentials.toml"), "registry.token = 'secret'\n");
        let downloads = json!({ "dl": format!("http://{host}/files/{{crate}}/{{version}}") });
        world.write(registry.folder.join("config.json"), downloads.to_string());
    }

    fn publish(world: &World, registry: &Registry, package: &str) {
        publish_version(world, registry, package, "1.0.0");
    }

    fn write_project(world: &World, _: &Registry, dependencies: &[&str]) {
        let lines = |line: fn(&&str) -> String| dependencies.iter().map(line).collect::<String>();
        let wanted = lines(|name| format!("{name} = '1'\n"));
        let calls = lines(|name| format!("{name}::announce();"));
        world.write("Cargo.toml", manifest("app", "1.0.0") + "[dependencies]\n" + &wanted);
        world.write(
            "src/main.rs",
            format!("fn main() {{ {calls} }}\n#[test] fn runs() {{ main() }}"),
        );
    }
}

fn manifest(package: &str, version: &str) -> String {
    format!("[package]\nname = '{package}'\nversion = '{version}'\nedition = '2021'\n")
}

fn write_library(world: &World, folder: &Path, package: &str, version: &str) {
    world.write(folder.join("Cargo.toml"), manifest(package, version));
    let source = format!("pub fn announce() {{ println!(\"uses {package}\") }}");
    world.write(folder.join("src/lib.rs"), source);
}

fn publish_version(world: &World, registry: &Registry, package: &str, version: &str) {
    let (files, source) =
        (registry.folder.join("files").join(package), format!("{package}-{version}"));
    write_library(world, &files.join(&source), package, version);
    let sum = world.sh(format!("cd {files:?}; tar czf {version} {source}; sha256sum {version}"));
    let entry = json!({
        "name": package, "vers": version, "cksum": sum[..64], "deps": [], "features": {},
    });
    let index = registry.folder.join(&package[..2]).join(&package[2..4]).join(package);
    world.write(&index, format!("{}{entry}\n", fs::read_to_string(&index).unwrap_or_default()));
}

#[test]
fn a_version_newer_than_the_users_index_can_be_added_and_then_built_offline() {
    let world = World::new();
    let registry = built_by_the_user::<Cargo>(&world);
    let before = fingerprint::<Cargo>(&world);
    publish_version(&world, &registry, "held", "1.1.0");
    world.set("sandbox.allow_hosts", [registry.host.as_str()]);

    confined(&world, "cargo update && cargo fetch").success();

    assert_contains(confined(&world, "cargo build --offline").success().stderr, "held v1.1.0");
    assert_eq!(fingerprint::<Cargo>(&world), before);
}

#[test]
fn an_index_entry_that_is_only_linked_does_not_hide_newer_versions() {
    let world = World::new();
    let registry = built_by_the_user::<Cargo>(&world);
    let before = fingerprint::<Cargo>(&world);
    fs::remove_file(world.path("Cargo.lock")).unwrap();
    publish_version(&world, &registry, "held", "1.1.0");
    world.set("sandbox.allow_hosts", [registry.host.as_str()]);

    let built = confined(&world, "cargo fetch && cargo build").success();

    assert_contains(built.stderr, "Compiling held v1.1.0");
    assert_eq!(fingerprint::<Cargo>(&world), before);
}

#[test]
fn a_project_outside_the_home_gets_the_users_settings_and_crates_without_a_lock_file() {
    let mut world = World::new();
    let registry = built_by_the_user::<Cargo>(&world);
    world.project = world.root().join("elsewhere");
    Cargo::write_project(&world, &registry, &["held"]);

    assert_contains(confined(&world, "cargo run --offline").success().stdout, "uses held");
}

#[test]
fn a_locked_git_dependency_builds_from_the_users_clone() {
    let world = World::new();
    let origin = world.root().join("cloned");
    write_library(&world, &origin, "cloned", "1.0.0");
    world.sh(format!("cd {origin:?}; git init -q; git add .; git commit -qm Begin"));
    let wanted = format!("dependencies.cloned.git = 'file://{}'\n", origin.display());
    world.write("Cargo.toml", wanted + &manifest("app", "1.0.0"));
    world.write("src/main.rs", "fn main() { cloned::announce() }");
    unconfined(&world, "cargo fetch");
    fs::remove_dir_all(origin).unwrap();
    let before = fingerprint::<Cargo>(&world);

    assert_contains(confined(&world, "cargo run").success().stdout, "uses cloned");
    assert_eq!(fingerprint::<Cargo>(&world), before);
}
