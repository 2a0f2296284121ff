//! The keeper of one agent's sandbox, and the workers that it starts in there.

fn main() -> std::process::ExitCode {
    stell_sandbox::keeper::main(stell_worker::main)
}
