use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tar::{Builder, EntryType, Header};

use crate::archive::{MAX_PACKED_BYTES, pack, unpack};
use crate::*;

const JSON: &str = r#"{ "version": 1, "name": "notes", "command": "./run" }"#;

fn file(path: &str, content: &str) -> File {
    File { path: path.into(), content: content.into(), is_executable: false }
}

fn package() -> Package {
    let run = File { is_executable: true, ..file("run", "#!/bin/sh") };
    Package::new([run, file("lib/说明.py", "pass"), file(MANIFEST, JSON)]).unwrap()
}

/// Its paths are written as they are, which `tar` would not do.
fn tar(entries: &[(&str, EntryType, u32, &str)]) -> Vec<u8> {
    let mut tar = Builder::new(Vec::new());
    for &(path, kind, mode, content) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

#[track_caller]
fn assert_refused(archive: &[u8], fault: &str) {
    let message = unpack(archive).unwrap_err().message;
    assert!(message.contains(fault), "{fault:?} in {message:?}");
}

#[test]
fn a_package_comes_back_from_its_archive_which_is_always_the_same() {
    let long = file(&format!("{0}/{0}", "long".repeat(40)), "");
    let package = Package::new(package().files().iter().cloned().chain([long])).unwrap();
    let reversed = Package::new(package.files().iter().rev().cloned()).unwrap();

    assert_eq!(unpack(&pack(&package).unwrap()).unwrap().package, package);
    assert_eq!(pack(&reversed), pack(&package));
}

#[test]
fn a_package_comes_back_whatever_its_name_and_with_the_longest_path() {
    let longest = file(&format!("{0}/{0}/{1}", "a".repeat(200), "b".repeat(110)), "");
    let deep = Package::new([file(MANIFEST, JSON), longest]).unwrap();
    for package in [deep, package().renamed("node_modules").unwrap()] {
        assert_eq!(unpack(&pack(&package).unwrap()).unwrap().package, package);
    }
}

#[test]
fn the_digest_changes_with_any_path_byte_or_bit() {
    let changes: [fn(&mut File); 3] = [
        |file| file.path.push('x'),
        |file| file.content.push(b' '),
        |file| file.is_executable = true,
    ];
    for change in changes {
        let mut files = package().files().to_vec();
        change(&mut files[1]);
        assert_ne!(Package::new(files).unwrap().digest(), package().digest());
    }
    assert_eq!(package().renamed("notes").unwrap().digest(), package().digest());
    assert_eq!(package().renamed("other").unwrap().manifest().name, "other");
}

#[test]
fn a_folder_that_somebody_has_repacked_is_the_same_package() {
    let repacked = tar(&[
        ("pax_global_header", EntryType::XGlobalHeader, 0o666, "13 comment=a\n"),
        ("./", EntryType::Directory, 0o755, ""),
        ("./._top", EntryType::Regular, 0o644, "\0"),
        ("./top/", EntryType::Directory, 0o2755, ""),
        ("./top/run", EntryType::Regular, 0o700, "#!/bin/sh"),
        ("./top/._run", EntryType::Regular, 0o644, "\0"),
        ("./top/.env", EntryType::Regular, 0o600, "KEY=1"),
        ("./top/node_modules/.bin/a", EntryType::Symlink, 0o777, ""),
        ("./top/lib//说明.py", EntryType::Regular, 0o664, "pass"),
        ("./top/stell-mcp.json", EntryType::Regular, 0o644, JSON),
    ]);
    let members = [gzip(&repacked[..3072]), gzip(&repacked[3072..]), vec![0; 512]].concat();
    for archive in [gzip(&repacked), members, repacked] {
        let unpacked = unpack(&archive).unwrap();
        assert_eq!(unpacked.package, package());
        assert_eq!(Vec::from_iter(unpacked.left_out), ["top/.env", "top/node_modules"]);
    }
}

#[test]
fn an_archive_holds_only_plain_files_within_its_folder() {
    let plain = |path| (path, EntryType::Regular, 0o644, "");
    let with = |entry| tar(&[(MANIFEST, EntryType::Regular, 0o644, JSON), plain("a/b"), entry]);
    assert!(unpack(&with(plain("a/c"))).is_ok());
    for (entry, fault) in [
        (plain("/c"), "leads out"),
        (plain("a/../../c"), "leads out"),
        (plain("a\\c"), "backslash"),
        (plain("a/\x1b[2J"), "control character"),
        (plain("./a/b"), "\"a/b\" twice"),
        (plain("a"), "\"a\" twice"),
        (plain("A/c"), "only in case"),
        (plain("STELL-MCP.json"), "only in case"),
        (("c", EntryType::Symlink, 0o777, ""), "is a link"),
        (("c", EntryType::Link, 0o644, ""), "is a link"),
        (("c", EntryType::Char, 0o644, ""), "special file"),
        (("c", EntryType::Fifo, 0o644, ""), "special file"),
        (("c", EntryType::Regular, 0o4755, ""), "setuid"),
    ] {
        assert_refused(&with(entry), fault);
    }
}

#[test]
fn what_is_too_large_or_damaged_is_refused() {
    let whole = pack(&package()).unwrap();
    assert_refused(&whole[..whole.len() - 4], "damaged");
    for cut in [0, 520, 1024] {
        assert_refused(&tar(&[(MANIFEST, EntryType::Regular, 0o644, JSON)])[..cut], "cut short");
    }
    assert_refused(&[b'x'; 600], "not a .tar.gz");
    assert_refused(&tar(&[]), "has no stell-mcp.json");
    assert_refused(&vec![0; MAX_PACKED_BYTES + 1], "over 5 MiB");
    assert_refused(&gzip(&vec![0; MAX_BYTES / 4]).repeat(17), "over 4 MiB");

    let many = |count| (1..count).map(|n| file(&format!("f{n}"), "")).chain([file(MANIFEST, JSON)]);
    assert!(Package::new(many(MAX_FILES)).is_ok());
    assert!(Package::new(many(MAX_FILES + 1)).unwrap_err().message.contains("500 files"));
    let large = [file(MANIFEST, JSON), file("a", &" ".repeat(MAX_BYTES))];
    assert!(Package::new(large).unwrap_err().message.contains("4 MiB"));
}

#[test]
fn a_manifest_asks_for_nothing_that_a_review_would_not_show() {
    let with = |more: Value| {
        let mut manifest: Value = JSON.parse().unwrap();
        manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        Manifest::parse(format!("\u{feff}{manifest:#}").replace('\n', "\r\n").as_bytes())
    };
    let args = ["${KEY:-}", "$${PLAIN}", "${STELL_PACKAGE_DIR}/a", "${1}"];
    assert!(with(json!({ "args": args, "variables": { "KEY": "" } })).is_ok());
    for (more, fault) in [
        (json!({ "version": 2, "grants": 7 }), "version 2, from a newer stell"),
        (json!({ "version": "1" }), "needs \"version\": 1"),
        (json!({ "name": "../a" }), "not a name"),
        (json!({ "readonly_tools": ["a"] }), "unknown field `readonly_tools`"),
        (json!({ "grants": { "sandbox": "unrestricted" } }), "unknown variant"),
        (json!({ "grants": { "write": ["out/../.."] } }), "without `..`"),
        (json!({ "env": { "A": "x${KEY}" } }), "uses ${KEY}"),
        (json!({ "url": "https://a.test" }), "keep one"),
        (json!({ "command": null, "url": "https://a.test", "grants": { "ports": [1] } }), "hosts"),
        (json!({ "variables": { "A": " ".repeat(9_000) } }), "over 8 KiB"),
        (json!({ "transport": "http", "grants": { "sandbox": "full-access" } }), "use stdio"),
    ] {
        let message = with(more).unwrap_err().message;
        assert!(message.contains(fault), "{fault:?} in {message:?}");
    }
}

#[test]
fn secrets_and_what_tools_make_are_left_out() {
    for path in [".env", "a/.env.local", "prod.env", "tls/Server.KEY", ".git/config", "a/._b"] {
        assert!(is_left_out(path), "{path}");
    }
    for path in [".env.example", "env.py", ".gitignore", "keys.py", "src/token.js"] {
        assert!(!is_left_out(path), "{path}");
    }
}
