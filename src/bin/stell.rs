//! The command line, joined to the supervisor. Neither knows the other's code.

use stell_cli::Host;

fn main() -> std::process::ExitCode {
    stell_cli::main(Host {
        serve: |home, how| stell_supervisor::serve(home, how.on_demand, how.idle_exit),
        sandbox: stell_supervisor::run_confined,
    })
}
