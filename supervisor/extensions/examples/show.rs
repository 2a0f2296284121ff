//! Prints what is found in a home folder and a project, and how long a load takes.
//!
//! `cargo run -p stell-extensions --example show -- HOME PROJECT`

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use stell_extensions::{Cache, Level, Relocations, Sources, load};

fn main() -> Result<(), Box<dyn Error>> {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [user_home, workspace] = &folders[..] else {
        return Err("usage: show HOME PROJECT".into());
    };
    let stell_home = &user_home.join(".stell");
    let sources = Sources {
        stell_home,
        user_home,
        relocations: &Relocations::default(),
        workspace,
        directory: workspace,
        may_read: &|_| true,
        is_ruled_out: &|_, _| false,
    };
    let cache = Cache::default();
    for start in ["cold", "warm"] {
        let began = Instant::now();
        let found = load(&sources, &cache);
        let privileges = found.needs_trust().len();
        found.screened(true);
        eprintln!("{start}: {:?}, with {privileges} things to trust", began.elapsed());
    }

    let library = load(&sources, &cache).screened(true);
    for skill in library.commands().iter().filter(|skill| skill.origin.level != Level::BuiltIn) {
        println!("{skill:?}\n{:?}", skill.expand("", workspace)?);
    }
    library.agents().for_each(|agent| println!("{agent:?}"));
    library.hooks().iter().for_each(|hook| println!("{hook:?}"));
    library.rules().iter().for_each(|rule| println!("{rule:?}"));
    library.mcp_servers().iter().for_each(|server| println!("{} {:#}", server.name, server.entry));
    let instructions = library.instructions(&sources, &cache);
    print!("{}", instructions.text());
    match library.skipped().iter().chain(&instructions.skipped).next() {
        Some(skipped) => Err(skipped.to_string().into()),
        None => Ok(()),
    }
}
