//! The command line, joined to the supervisor. Neither knows the other's code.

use stell_cli::Host;
use stell_supervisor::Listening;

fn main() -> std::process::ExitCode {
    stell_cli::main(Host {
        serve: |home, how| {
            let listening = Listening { asked: how.listen, page: Some(stell_cli::page) };
            stell_supervisor::serve(home, how.on_demand, how.idle_exit, listening)
        },
        outpost: stell_outpost::main,
        sandbox: stell_supervisor::run_confined,
    })
}
