//! Real builds at the default level, with the machine's cargo, npm and pip and a registry on
//! loopback. They run as whoever runs the tests, whose home may hold those programs.

mod cargo;
mod npm;
mod pip;
mod registry;

use std::env;
use std::path::Path;
use std::process::Command;

use self::registry::Registry;
use crate::harness::*;

/// A package manager, and a project whose test prints `uses NAME` from each of its dependencies.
trait Toolchain {
    /// The user's cache, under their home.
    const CACHE: &str;
    /// Installs the dependencies from nothing, and runs the project's test.
    const BUILD: &str;

    /// Points the user's own settings at the registry.
    fn configure(world: &World, registry: &Registry);
    fn publish(world: &World, registry: &Registry, package: &str);
    fn write_project(world: &World, registry: &Registry, dependencies: &[&str]);
}

/// Makes a test of each function for each toolchain in each tier.
macro_rules! with_every_toolchain {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use super::{Tier, User, World, can_run, cargo::Cargo, npm::Npm, pip::Pip};

            with_every_toolchain!(@ $test:
                cargo_full Cargo Full,
                cargo_landlock Cargo Landlock,
                npm_full Npm Full,
                npm_landlock Npm Landlock,
                pip_full Pip Full,
                pip_landlock Pip Landlock
            );
        }
    )+};
    (@ $test:ident: $($name:ident $toolchain:ident $tier:ident),+) => {$(
        #[test]
        fn $name() {
            if can_run(Tier::$tier, User::current()) {
                super::$test::<$toolchain>(World::with(Tier::$tier, User::current()));
            }
        }
    )+};
}

with_every_toolchain!(
    builds_from_the_users_cache_and_cannot_poison_it,
    downloads_what_the_user_lacks_only_from_an_allowed_host,
);

fn builds_from_the_users_cache_and_cannot_poison_it<T: Toolchain>(world: World) {
    let registry = built_by_the_user::<T>(&world);
    let before = fingerprint::<T>(&world);
    // Through the links in the agent's cache, directly, and as a control in the agent's own files.
    let poison = format!(
        r#"for file in $(find "$(dirname "$CARGO_HOME")" ~/{} ! -type d); do
             if echo poison | tee -a "$file" >/dev/null 2>&1; then echo wrote
             elif test -L "$file"; then echo stopped at a link
             else echo stopped at a file; fi
           done | sort -u"#,
        T::CACHE
    );
    world.model.script("build", [shell(T::BUILD), shell(poison)]);

    with_programs(&mut world.stell(["exec", "--mode", "bypass", "build"])).run().success();

    assert_contains(world.model.told("build", 0), "uses held");
    assert_contains(world.model.told("build", 1), "stopped at a file\nstopped at a link\nwrote");
    assert_eq!(registry.take_requests(), [""; 0]);
    assert_eq!(fingerprint::<T>(&world), before);
}

fn downloads_what_the_user_lacks_only_from_an_allowed_host<T: Toolchain>(world: World) {
    let registry = built_by_the_user::<T>(&world);
    let before = fingerprint::<T>(&world);
    T::publish(&world, &registry, "fresh");
    T::write_project(&world, &registry, &["held", "fresh"]);

    let refused = confined(&world, T::BUILD);
    assert_ne!(refused.code, Some(0), "{refused:#?}");
    assert_eq!(registry.take_requests(), [""; 0]);

    world.set("sandbox.allow_hosts", [registry.host.as_str()]);
    assert_contains(confined(&world, T::BUILD).success().stdout, "uses held\nuses fresh");
    assert_eq!(registry.take_downloads(), ["fresh"]);

    confined(&world, T::BUILD).success();
    assert_eq!(registry.take_downloads(), [""; 0], "the agent's cache keeps it");
    assert_eq!(fingerprint::<T>(&world), before);
}

/// Leaves the package `held` in the user's cache, the way that it gets there in life.
fn built_by_the_user<T: Toolchain>(world: &World) -> Registry {
    let registry = Registry::start(world);
    T::configure(world, &registry);
    T::publish(world, &registry, "held");
    T::write_project(world, &registry, &["held"]);
    unconfined(world, T::BUILD);
    assert_eq!(registry.take_downloads(), ["held"]);
    registry
}

/// Each name, mode, time and byte in the user's cache.
fn fingerprint<T: Toolchain>(world: &World) -> String {
    let list = "-printf '%p %m %n %T@\\n' -type f -exec sha256sum {} +";
    world.sh(format!("find ~/{} {list} | sort", T::CACHE))
}

#[track_caller]
fn confined(world: &World, script: &str) -> Finished {
    with_programs(&mut world.stell(["sandbox", "--", "sh", "-ec", script])).run()
}

#[track_caller]
fn unconfined(world: &World, script: &str) -> String {
    with_programs(world.command("sh").args(["-ec", script])).run().success().stdout
}

/// Cargo's own folder comes first, since rustup finds no toolchain from a scratch home.
fn with_programs(command: &mut Command) -> &mut Command {
    let rust = Path::new(env!("CARGO")).parent().unwrap();
    command.env("PATH", format!("{}:{}", rust.display(), env::var("PATH").unwrap()))
}
