//! The rules of the repository's layout: what each crate may know, and what it may be called.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};

use crate::harness::*;

/// A folder, and the folders whose crates its crate may use.
const MAY_USE: &[(&str, &[&str])] = &[
    ("", &["clients/cli", "documents", "outpost", "sandbox", "supervisor", "worker"]),
    ("proto", &[]),
    ("sandbox", &[]),
    ("toolbox", &["chromium"]),
    ("caches", &[]),
    ("documents", &[]),
    ("chromium", &[]),
    ("outpost", &["proto", "sandbox", "supervisor/workspace"]),
    ("worker", &["caches", "proto", "sandbox", "toolbox"]),
    (
        "supervisor",
        &["caches", "chromium", "proto", "sandbox", "toolbox", "worker", "supervisor/*"],
    ),
    ("supervisor/web", &["proto", "supervisor/network"]),
    ("supervisor/browser", &["proto"]),
    ("supervisor/extensions", &["proto"]),
    ("supervisor/gateway", &["proto", "supervisor/network"]),
    ("supervisor/kubernetes", &["proto"]),
    ("supervisor/mcp", &["proto"]),
    ("supervisor/memory", &["proto"]),
    ("supervisor/network", &[]),
    ("supervisor/package", &["proto"]),
    ("supervisor/permissions", &["proto"]),
    ("supervisor/proxy", &["proto", "supervisor/network"]),
    ("supervisor/settings", &["proto"]),
    ("supervisor/store", &["proto"]),
    ("supervisor/telemetry", &["proto", "supervisor/network"]),
    ("supervisor/timetable", &["proto"]),
    ("supervisor/wiki", &["proto"]),
    ("supervisor/workspace", &["proto"]),
    ("clients/cli", &["proto", "clients/*"]),
    ("clients/acp", &["proto", "clients/connection", "clients/wording"]),
    ("clients/tui", &["proto", "clients/connection", "clients/wording"]),
    ("clients/web", &["proto", "clients/connection"]),
    ("clients/connection", &["proto"]),
    ("clients/wording", &["proto"]),
];

const SQLITE: &[&str] = &["rusqlite", "libsqlite3-sys", "sqlx"];
const GIT: &[&str] = &["git2", "libgit2-sys", "gix"];
const HTTP_CLIENTS: &[&str] = &["reqwest", "ureq", "curl", "isahc"];
const GRPC: &[&str] = &["tonic", "prost"];

/// Libraries that leaf crates wrap, so that nothing else needs to know or to build them.
const WRAPPED_BY: &[(&[&str], &[&str])] = &[
    (SQLITE, &["supervisor/memory", "supervisor/store"]),
    (GIT, &["supervisor/workspace"]),
    (&["kube", "k8s-openapi"], &["supervisor/kubernetes"]),
    (&["chromiumoxide_cdp", "chromiumoxide_types"], &["supervisor/browser"]),
    (&["landlock", "seccompiler"], &["sandbox"]),
    (&["office_oxide", "unpdf"], &["documents"]),
];

/// A folder, and the libraries that its crate must not link, by however long a route.
const NEVER_LINKS: &[(&str, &[&[&str]])] = &[
    ("proto", &[SQLITE, GIT, HTTP_CLIENTS]),
    ("sandbox", &[SQLITE, GIT, HTTP_CLIENTS, GRPC]),
    ("toolbox", &[SQLITE, GIT, HTTP_CLIENTS, GRPC]),
    ("caches", &[SQLITE, GIT, HTTP_CLIENTS, GRPC]),
    ("documents", &[SQLITE, GIT, HTTP_CLIENTS, GRPC]),
    ("worker", &[SQLITE, GIT, HTTP_CLIENTS]),
    ("clients/cli", &[SQLITE, GIT, HTTP_CLIENTS]),
];

const VAGUE_NAMES: &[&str] = &["core", "common", "util", "utils", "misc"];

static METADATA: LazyLock<Metadata> = LazyLock::new(|| {
    // Only this platform's packages have been downloaded.
    let options = ["--frozen", "--filter-platform", "host-tuple"].map(String::from);
    let mut cargo = MetadataCommand::new();
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).other_options(options).exec().unwrap()
});

#[test]
fn every_crate_has_its_place_in_the_layout() {
    let listed: BTreeSet<_> = MAY_USE.iter().map(|(folder, _)| *folder).collect();
    assert_eq!(crates().map(folder).collect::<BTreeSet<_>>(), listed);
}

#[test]
fn a_crate_uses_only_the_crates_that_it_may_know() {
    let fits = |pattern: &str, used: &str| {
        pattern.strip_suffix('*').map_or(used == pattern, |parent| used.starts_with(parent))
    };
    for (user, allowed) in MAY_USE {
        for used in uses(crate_in(user)).filter(|used| used.source.is_none()).map(folder) {
            assert!(allowed.iter().any(|it| fits(it, used)), "{user:?} must not know {used:?}");
        }
    }
}

#[test]
fn only_its_wrappers_use_a_heavy_library() {
    for (libraries, wrappers) in WRAPPED_BY {
        let uses_one = |user: &&Package| uses(user).any(|it| libraries.contains(&it.name.as_str()));
        let users: Vec<_> = crates().filter(uses_one).map(folder).collect();
        assert_eq!(users, *wrappers, "these use one of {libraries:?}");
    }
}

#[test]
fn confined_code_and_clients_link_no_database_git_or_http_client() {
    for (user, forbidden) in NEVER_LINKS {
        let linked = linked_into(crate_in(user));
        for library in forbidden.concat() {
            assert!(!linked.contains(library), "{user:?} links {library}");
        }
    }
    assert!(linked_into(crate_in("supervisor")).contains("libsqlite3-sys"));
}

#[test]
fn no_crate_can_be_published_by_accident() {
    for package in crates() {
        assert_eq!(package.publish, Some(Vec::new()), "{} lacks `publish = false`", package.name);
    }
}

#[test]
fn no_crate_or_module_has_a_vague_name() {
    for package in crates() {
        let name = &package.name;
        assert!(!name.split('-').any(|word| VAGUE_NAMES.contains(&word)), "rename {name}");
    }
    for (path, text) in sources() {
        let folders = path.iter().filter_map(|name| Path::new(name).file_stem()?.to_str());
        let words = Vec::from_iter(text.split_whitespace());
        let modules = words.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]);
        for name in folders.chain(modules) {
            assert!(!VAGUE_NAMES.contains(&name), "rename `{name}` in {}", path.display());
        }
    }
}

/// The compiler does the looking, as long as each crate has the lint and none other lifts it.
#[test]
fn only_the_sandbox_may_use_unsafe() {
    // In two parts, so that this file does not name it.
    let lint = ["unsafe", "code"].join("_");
    let manifest = |package: &Package| fs::read_to_string(&package.manifest_path).unwrap();
    assert_contains(manifest(crate_in("")), format!("\n{lint} = \"deny\"\n"));
    for package in crates() {
        assert_contains(manifest(package), "\n[lints]\nworkspace = true\n");
    }
    let lifting = sources().into_iter().filter(|(_, text)| text.contains(&lint));
    let (inside, outside): (Vec<_>, Vec<_>) =
        lifting.map(|(path, _)| path).partition(|path| path.starts_with("sandbox"));
    assert!(outside.is_empty(), "{outside:?} lift the lint");
    assert!(!inside.is_empty());
}

fn crates() -> impl Iterator<Item = &'static Package> {
    METADATA.workspace_packages().into_iter()
}

fn folder(package: &Package) -> &str {
    let folder = package.manifest_path.parent().unwrap();
    folder.strip_prefix(&METADATA.workspace_root).unwrap().as_str()
}

fn crate_in(wanted: &str) -> &'static Package {
    crates().find(|it| folder(it) == wanted).unwrap_or_else(|| panic!("no crate in {wanted:?}"))
}

/// Its direct dependencies, without those of its tests and its build script.
fn uses(package: &Package) -> impl Iterator<Item = &'static Package> + use<> {
    let node = &METADATA.resolve.as_ref().unwrap()[&package.id];
    let linked = node.deps.iter();
    let linked =
        linked.filter(|it| it.dep_kinds.iter().any(|it| it.kind == DependencyKind::Normal));
    linked.map(|dependency| &METADATA[&dependency.pkg])
}

fn linked_into(package: &'static Package) -> BTreeSet<&'static str> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![package]);
    while let Some(next) = pending.pop() {
        pending.extend(uses(next).filter(|used| seen.insert(&used.id)));
    }
    seen.into_iter().map(|id| METADATA[id].name.as_str()).collect()
}

/// Each Rust file of the workspace, by its path from the root.
fn sources() -> Vec<(PathBuf, String)> {
    let folders = ["src", "tests", "benches", "examples"];
    let within = |package: &Package| folders.map(|it| package.manifest_path.with_file_name(it));
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        (path.strip_prefix(&METADATA.workspace_root).unwrap().to_owned(), text)
    };
    let files = crates().flat_map(within).flat_map(files_under);
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(read).collect()
}
