//! What stell itself costs, against a model that answers at once: `cargo bench --bench bench -- [PART…]`.

#![cfg(test)]

#[expect(dead_code, unused_imports, reason = "the benchmark needs only part of it")]
#[path = "../e2e/cluster/mod.rs"]
mod cluster;
#[expect(dead_code, unused_imports, unused_macros, reason = "the benchmark needs only part of it")]
#[path = "../e2e/harness/mod.rs"]
mod harness;
#[expect(dead_code, reason = "the benchmark needs only part of it")]
#[path = "../e2e/context/puppet.rs"]
mod puppet;

mod crowd;
mod extensions;
mod files;
mod gateway;
mod history;
mod measure;
mod peer;
mod pods;
mod steps;
mod tui;
mod watchers;

const PARTS: &[(&str, fn())] = &[
    ("peer", peer::run),
    ("steps", steps::run),
    ("crowd", crowd::run),
    ("pods", pods::run),
    ("files", files::run),
    ("history", history::run),
    ("watchers", watchers::run),
    ("extensions", extensions::run),
    ("tui", tui::run),
    ("gateway", gateway::run),
];

fn main() {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let names = Vec::from_iter(PARTS.iter().map(|&(name, _)| name));
    assert!(chosen.iter().all(|it| names.contains(&it.as_str())), "the parts are {names:?}");
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run();
        }
    }
}
