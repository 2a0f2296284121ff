//! A user's shell in an agent's workspace.

use stell_proto::v1::terminal_service_client::TerminalServiceClient;
use stell_proto::v1::{
    OpenTerminalRequest, OpenTerminalResponse, ResizeTerminalRequest, WriteTerminalRequest,
};
use tonic::{Code, Status, Streaming};

use super::client::{Client, caller, rpc};
use crate::harness::*;

in_every_sandbox!(a_shell_has_a_real_terminal_and_the_walls_of_its_agent);

struct Shell {
    client: Client,
    name: String,
    stream: Streaming<OpenTerminalResponse>,
}

impl Shell {
    fn open(world: &World, session: &Session) -> Self {
        let (client, session, caller) = (Client::connect(world), session.id.clone(), caller(world));
        let request = OpenTerminalRequest { session, caller, columns: 99, ..Default::default() };
        let mut stream = rpc!(client, TerminalServiceClient.open_terminal(request)).unwrap();
        let name = client.wait(stream.message()).unwrap().unwrap().terminal;
        Self { client, name, stream }
    }

    fn press(&self, keys: &str) -> Result<(), Status> {
        let request = WriteTerminalRequest { terminal: self.name.clone(), input: keys.into() };
        rpc!(self.client, TerminalServiceClient.write_terminal(request)).map(drop)
    }

    fn resize(&self, columns: u32, rows: u32) -> Result<(), Status> {
        let request = ResizeTerminalRequest { terminal: self.name.clone(), columns, rows };
        rpc!(self.client, TerminalServiceClient.resize_terminal(request)).map(drop)
    }

    fn next(&mut self) -> OpenTerminalResponse {
        self.client.wait(self.stream.message()).unwrap().unwrap()
    }

    fn read_until(&mut self, text: &str) -> String {
        let mut screen = String::new();
        while !screen.contains(text) {
            screen += &String::from_utf8_lossy(&self.next().output);
        }
        screen
    }

    fn run(&mut self, line: &str) -> String {
        self.press(&format!("{line}; echo EN''D\n")).unwrap();
        self.read_until("END\r\n")
    }
}

fn a_shell_has_a_real_terminal_and_the_walls_of_its_agent(world: World) {
    let gate = Gate::new();
    world.write(world.home.join(".ssh/id"), "private\n");
    world.model.script("work", [say("Done.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);
    let mut shell = Shell::open(&world, &session);

    assert_contains(shell.run("stty size </dev/tty"), "24 99");
    shell.resize(120, 40).unwrap();
    assert_eq!(shell.resize(70_000, 40).unwrap_err().code(), Code::InvalidArgument);
    assert_contains(shell.run("stty size"), "40 120");
    shell.press("sh -c 'echo aslee''p; exec sleep 1000'\n").unwrap();
    shell.read_until("asleep");
    shell.press("\x03").unwrap();
    shell.read_until("^C");
    let screen = shell.run("touch inside ~/outside .envrc; cat ~/.ssh/id; env");
    assert_lacks(&screen, "private");
    assert_lacks(&screen, KEY);

    shell.press("exit 7\n").unwrap();
    let last = std::iter::repeat_with(|| shell.next()).find(|it| it.end.is_some()).unwrap();
    assert_eq!(last.end.unwrap().exit_status, Some(7));
    assert_contains(last.warnings.concat(), ".envrc is protected");
    assert!(world.exists("inside") && !world.exists(".envrc") && !world.exists("../outside"));
    assert_eq!(shell.press("x").unwrap_err().code(), Code::NotFound);
}

#[test]
fn a_shell_in_a_worktree_holds_its_session_and_ends_with_all_it_started_on_hanging_up() {
    let world = World::new();
    world.model.script("work", [write_file("apart", "in the worktree\n")]);
    world.stell(["exec", "--worktree", "work"]).run().success();
    let session = world.session("work");
    let mut shell = Shell::open(&world, &session);
    let delete = || world.stell(["delete", &session.id]).run();

    assert_contains(shell.run("cat apart"), "in the worktree");
    let before = world.processes().len();
    // Nobody reads this flood.
    shell.press("setsid sleep 1000 & yes\n").unwrap();
    wait_until("both programs", || world.processes().len() >= before + 2);
    assert_contains(delete().exits(1).stderr, "has a terminal open");
    drop(shell);

    wait_until("the shell's end", || delete().code == Some(0));
    assert_eq!(world.processes().len(), 1);
}

#[test]
fn a_scenario_that_is_recorded_while_a_terminal_is_open_stays() {
    let world = World::new();
    world.model.script("work", [shell("true")]);
    world.exec("work").success();
    let session = world.session("work");
    let mut shell = Shell::open(&world, &session);

    world.stell(["scenario", "record", &session.id]).run().success();
    shell.press("exit\n").unwrap();

    let last = std::iter::repeat_with(|| shell.next()).find(|it| it.end.is_some()).unwrap();
    assert_eq!(last.warnings, Vec::<String>::new());
    assert!(world.exists(".stell/scenarios/work/scenario.json"));
}
