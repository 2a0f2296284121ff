//! The converter: a short-lived process that turns a document into text, or makes one.
//!
//! It does one job, from its standard input to its standard output. If it cannot, it says why on
//! standard error and exits with 1. Only `stell-worker` links this crate, and the toolbox starts
//! that in this role, so a parser that hangs, swells or crashes costs one call and no more.

mod read;
mod write;

use std::error::Error;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

const MEMORY_BYTES: u64 = 2 << 30;
/// The caller kills a converter sooner. This ends one whose caller has died.
const CPU_SECONDS: u64 = 120;

/// The whole `main` of a converter.
pub fn main(job: &str) -> ExitCode {
    match run(job) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(job: &str) -> Result<(), Box<dyn Error>> {
    lower(Resource::RLIMIT_CORE, 0)?;
    lower(Resource::RLIMIT_CPU, CPU_SECONDS)?;
    // macOS counts address space that is only reserved.
    if cfg!(target_os = "linux") {
        lower(Resource::RLIMIT_DATA, MEMORY_BYTES)?;
    }
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let output = match job {
        "read" => read::text_of(input)?.into_bytes(),
        _ => write::run(job, &input)?,
    };
    let mut stdout = io::stdout();
    stdout.write_all(&output)?;
    Ok(stdout.flush()?)
}

fn lower(resource: Resource, cap: u64) -> nix::Result<()> {
    let (soft, hard) = getrlimit(resource)?;
    setrlimit(resource, soft.min(cap), hard.min(cap))
}
