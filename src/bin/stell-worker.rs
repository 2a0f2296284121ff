//! The keeper of one agent's sandbox, the workers that it starts in there, and their converters.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    match Vec::from_iter(env::args_os().skip(1)).as_slice() {
        [role, job] if role == "--convert" => stell_documents::main(&job.to_string_lossy()),
        _ => stell_sandbox::keeper::main(stell_worker::main),
    }
}
