use std::fs;
use std::thread;

use crate::scratch::Scratch;

const THEIRS: &str = "home/.cargo/registry";
const OWN: &str = "caches/cargo/registry";

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("work/Cargo.toml", "");
    scratch.write("work/Cargo.lock", "[[package]]\nname = \"Locked\"\n");
    scratch.write(&format!("{THEIRS}/cache/r/locked-1.0.0.crate"), "archive");
    scratch.write(&format!("{THEIRS}/index/r/config.json"), "{}");
    scratch.write(&format!("{THEIRS}/index/r/.cache/lo/ck/locked"), "versions");
    scratch.write(&format!("{THEIRS}/index/r/.cache/ot/he/other"), "versions");
    scratch
}

#[test]
fn archives_are_linked_and_only_locked_index_entries_are_copied() {
    let scratch = project();
    scratch.prepare();
    assert!(scratch.is_link(&format!("{OWN}/cache/r/locked-1.0.0.crate")));
    assert!(scratch.is_link(&format!("{OWN}/index/r/.cache/ot/he/other")));
    for file in ["index/r/config.json", "index/r/.cache/lo/ck/locked"] {
        assert_eq!(
            scratch.read(&format!("{OWN}/{file}")),
            scratch.read(&format!("{THEIRS}/{file}"))
        );
        scratch.write(&format!("{OWN}/{file}"), "poison");
        assert_ne!(scratch.read(&format!("{THEIRS}/{file}")), "poison");
    }
}

#[test]
fn a_newly_locked_entry_becomes_a_copy_and_a_fresher_copy_is_kept() {
    let scratch = project();
    scratch.prepare();
    scratch.write(&format!("{OWN}/index/r/.cache/lo/ck/locked"), "fresher");
    scratch.write("work/Cargo.lock", "name = \"locked\"\nname = \"other\"\n");
    scratch.prepare();
    assert!(!scratch.is_link(&format!("{OWN}/index/r/.cache/ot/he/other")));
    assert_eq!(scratch.read(&format!("{OWN}/index/r/.cache/ot/he/other")), "versions");
    assert_eq!(scratch.read(&format!("{OWN}/index/r/.cache/lo/ck/locked")), "fresher");
}

#[test]
fn what_the_user_downloads_later_is_borrowed_too() {
    let scratch = project();
    scratch.age(&format!("{THEIRS}/cache/r"));
    scratch.prepare();
    scratch.age(&format!("{OWN}/index/r/.cache/lo/ck/locked"));
    scratch.write(&format!("{THEIRS}/cache/r/locked-2.0.0.crate"), "archive");
    scratch.write(&format!("{THEIRS}/index/r/.cache/lo/ck/locked"), "more versions");
    scratch.prepare();
    assert!(scratch.is_link(&format!("{OWN}/cache/r/locked-2.0.0.crate")));
    assert_eq!(scratch.read(&format!("{OWN}/index/r/.cache/lo/ck/locked")), "more versions");
}

#[test]
fn no_link_is_left_where_cargo_would_download() {
    let scratch = project();
    scratch.write(&format!("{THEIRS}/cache/r/interrupted-1.0.0.crate"), "");
    scratch.prepare();
    assert!(!scratch.is_link(&format!("{OWN}/cache/r/interrupted-1.0.0.crate")));

    fs::remove_dir_all(scratch.path("home/.cargo")).unwrap();
    scratch.prepare();
    assert!(!scratch.is_link(&format!("{OWN}/cache/r/locked-1.0.0.crate")));
}

#[test]
fn the_users_cargo_home_is_found_after_it_was_replaced() {
    let mut scratch = project();
    fs::rename(scratch.path("home/.cargo"), scratch.path("home/moved")).unwrap();
    scratch.set("CARGO_HOME", "~/moved");
    scratch.environment.extend(scratch.variables());
    scratch.prepare();
    assert_eq!(scratch.read(&format!("{OWN}/cache/r/locked-1.0.0.crate")), "archive");
}

#[test]
fn settings_are_linked_only_where_cargo_would_miss_them() {
    let mut scratch = project();
    scratch.write("home/.cargo/config.toml", "");
    scratch.write("home/.cargo/credentials.toml", "");
    scratch.write(".cargo/config.toml", "");
    scratch.set("CARGO_HOME", &crate::text(scratch.path(".cargo")));
    scratch.prepare();
    assert!(!scratch.is_link("caches/cargo/config.toml"));

    scratch.environment.clear();
    scratch.prepare();
    assert!(scratch.is_link("caches/cargo/config.toml"));
    assert!(!scratch.path("caches/cargo/credentials.toml").exists());
}

#[test]
fn subcommands_are_linked_and_other_programs_are_not() {
    let scratch = project();
    scratch.write("home/.cargo/bin/cargo-nextest", "");
    scratch.write("home/.cargo/bin/rg", "");
    scratch.prepare();
    assert!(scratch.is_link("caches/cargo/bin/cargo-nextest"));
    assert!(!scratch.is_link("caches/cargo/bin/rg"));
}

#[test]
fn each_of_many_agents_finds_the_cache_whole_when_its_own_call_returns() {
    let scratch = project();
    for number in 0..300 {
        scratch.write(&format!("{THEIRS}/cache/r/a-{number}.crate"), "archive");
    }
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                scratch.prepare();
                assert_eq!(fs::read_dir(scratch.path(OWN).join("cache/r")).unwrap().count(), 301);
                assert_eq!(scratch.read(&format!("{OWN}/index/r/.cache/lo/ck/locked")), "versions");
            });
        }
    });
}
