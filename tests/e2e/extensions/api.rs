//! What an interactive client does between and beside prompts, over gRPC.

use std::time::Duration;

use stell_proto::v1::command_service_client::CommandServiceClient;
use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::supervisor_service_client::SupervisorServiceClient;
use stell_proto::v1::{
    Caller, CloseSessionRequest, CreateSessionRequest, Mode, Prompt, PromptRequest,
    RunCommandRequest, RunShellRequest, RunShellResponse, SaveSettingRequest, SetModeRequest,
};
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::*;
use crate::daemon::client::{Client, creation};

/// A session that a client holds open.
struct Chat {
    client: Client,
    caller: Option<Caller>,
    session: Session,
}

impl Chat {
    fn open(world: &World) -> Self {
        let (client, mut caller) = (Client::connect(world), creation(world, "").caller.unwrap());
        caller.environment.insert("PATH".into(), "/usr/bin:/bin".into());
        let request = CreateSessionRequest { caller: Some(caller.clone()), ..Default::default() };
        let mut sessions = SessionServiceClient::new(client.channel.clone());
        let created = client.wait(sessions.create_session(client.signed(request))).unwrap();
        let session = world.session_by_id(&created.into_inner().session.unwrap().id);
        Self { client, caller: Some(caller), session }
    }

    fn sessions(&self) -> SessionServiceClient<Channel> {
        SessionServiceClient::new(self.client.channel.clone())
    }

    fn commands(&self) -> CommandServiceClient<Channel> {
        CommandServiceClient::new(self.client.channel.clone())
    }

    fn send(&self, text: &str) {
        let prompt =
            Prompt { text: text.into(), stays_open: true, unattended: true, ..Prompt::default() };
        let (session, caller) = (self.session.id.clone(), self.caller.clone());
        let request = self.client.signed(PromptRequest { session, caller, prompt: Some(prompt) });
        self.client.wait(self.sessions().prompt(request)).unwrap();
    }

    fn wait_for_turns(&self, count: usize) {
        wait_until("a turn's end", || self.session.all("turn.completed").len() == count);
    }

    fn report(&self, line: &str) -> Result<String, Status> {
        let (session, caller) = (self.session.id.clone(), self.caller.clone());
        let request = RunCommandRequest { session, caller, line: line.into(), overrides: None };
        let reply = self.client.wait(self.commands().run_command(self.client.signed(request)));
        Ok(reply?.into_inner().output)
    }

    fn shell(&self, line: &str) -> Result<RunShellResponse, Status> {
        let (session, caller) = (self.session.id.clone(), self.caller.clone());
        let request = RunShellRequest { session, caller, command: line.into(), overrides: None };
        Ok(self.client.wait(self.commands().run_shell(self.client.signed(request)))?.into_inner())
    }

    fn set_mode(&self, mode: Mode) -> bool {
        let request = SetModeRequest { session: self.session.id.clone(), mode: mode.into() };
        let reply = self.client.wait(self.sessions().set_mode(self.client.signed(request)));
        reply.unwrap().into_inner().changed
    }

    fn close(&self) {
        let (session, caller) = (self.session.id.clone(), self.caller.clone());
        let request = self.client.signed(CloseSessionRequest { session, caller });
        self.client.wait(self.sessions().close_session(request)).unwrap();
    }
}

#[test]
fn reports_tell_of_the_settings_and_of_the_session() {
    let world = World::new();
    let mut settings = hooks([("PreToolUse", "Write", "echo `date`")]);
    settings["permissions"] = json!({ "deny": ["Bash(rm *)"] });
    claude_settings(&world, &settings);
    world.write(".claude/agents/scout.md", markdown("description: SCOUTS\ntools: Read", ""));
    world.model.script("lead", [delegate("scout", "assist")]);
    world.model.script("assist", []);
    let chat = Chat::open(&world);
    assert_contains(chat.report("/context").unwrap(), "No request");

    chat.send("lead");
    chat.wait_for_turns(1);

    for (line, part) in [
        ("/context", "- tools: "),
        ("/cost", "- agents: 2\n- input: 270 tokens"),
        ("/hooks", "`PreToolUse Write`: `` echo `date` ``"),
        ("/jobs", "no job"),
        ("/permissions", "- deny `Bash(rm *)`"),
        ("/skills", "`scout` (project) SCOUTS"),
    ] {
        assert_contains(chat.report(line).unwrap(), part);
    }
    assert_eq!(chat.report("/review").unwrap_err().code(), Code::InvalidArgument);
}

#[test]
fn the_users_command_runs_confined_between_turns_and_the_agent_hears_of_it() {
    let (world, gate) = (World::new(), Gate::new());
    world.set("mode", "ask");
    world.set("permissions.deny", ["run_shell(make deploy)"]);
    world.model.script("The user ran", [say("Seen.").held(&gate)]);
    let chat = Chat::open(&world);

    let ran = chat.shell("echo $((6 * 7)) | tee made; touch ~/outside; exit 3").unwrap();
    assert_eq!((&ran.output[..3], ran.exit_status), ("42\n", Some(3)));
    assert!(!world.exists("../outside"));
    assert_contains(chat.shell("make deploy").unwrap_err().message(), "denies");
    let committed = chat.shell("git add made && git commit -qm 'By hand'").unwrap();
    assert_eq!(committed.exit_status, Some(0), "{}", committed.output);
    assert_eq!(world.sh("git log -1 --format=%s"), "By hand\n");

    chat.send("and now?");
    gate.wait_for(1);
    assert_contains(chat.shell("true").unwrap_err().message(), "at work");
    gate.open();
    chat.wait_for_turns(1);
    assert_contains(last_request(&world, "The user ran"), "42");

    world.stell(["undo", &chat.session.id]).run().success();
    assert!(world.exists("made"));
}

#[test]
fn a_protected_file_that_the_user_makes_after_interrupting_a_command_stays() {
    let world = World::new();
    world.model.script("go on", [shell("touch next")]);
    let chat = Chat::open(&world);
    let (session, mut commands) = (chat.session.clone(), chat.commands());
    let request = chat.client.signed(RunShellRequest {
        session: session.id.clone(),
        caller: chat.caller.clone(),
        command: "touch started; sleep 600".into(),
        overrides: None,
    });
    let started = async {
        while !world.exists("started") {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    chat.client.wait(async {
        tokio::select! {
            reply = commands.run_shell(request) => panic!("it has ended: {reply:?}"),
            () = started => {}
        }
    });
    let tripwire = session.log.with_file_name("tripwire.v1.json");
    assert!(tripwire.exists());

    drop((commands, chat));
    wait_until("the sentry to be relieved", || !tripwire.exists());
    world.write(".envrc", "mine\n");
    world.stell(["exec", "--session", &session.id, "go on"]).run().success();

    assert!(world.exists("next"));
    assert_eq!(world.read(".envrc"), "mine\n");
}

#[test]
fn a_mode_that_is_set_in_mid_turn_holds_from_the_next_call() {
    let (world, to_plan, back) = (World::new(), Gate::new(), Gate::new());
    let touch = |name: &str| shell(format!("touch {name}"));
    world
        .model
        .script("make", [touch("one"), touch("two").held(&to_plan), touch("three").held(&back)]);
    let chat = Chat::open(&world);
    assert!(!chat.set_mode(Mode::Plan));

    chat.send("make");
    for (gate, mode) in [(to_plan, Mode::Plan), (back, Mode::Auto)] {
        gate.wait_for(1);
        assert!(chat.set_mode(mode));
        gate.open();
    }
    chat.wait_for_turns(1);

    assert_eq!(["one", "two", "three"].map(|it| world.exists(it)), [true, false, true]);
}

#[test]
fn a_session_that_is_held_open_starts_once_and_ends_when_it_is_closed() {
    let world = World::new();
    let events = ["SessionStart", "TurnEnd", "SessionEnd"];
    claude_settings(&world, &hooks(events.map(|event| (event, "", "cat >> heard"))));
    world.model.script("one", [say("One."), say("Two.")]);
    let chat = Chat::open(&world);
    for (count, text) in [(1, "one"), (2, "two")] {
        chat.send(text);
        chat.wait_for_turns(count);
    }

    chat.close();
    chat.close();

    let heard = payloads(&world, "heard");
    let names = Vec::from_iter(heard.iter().map(|it| it["hook_event_name"].clone()));
    assert_eq!(names, ["SessionStart", "TurnEnd", "TurnEnd", "SessionEnd"]);
    assert_eq!(heard[3]["reason"], "prompt_input_exit");
    chat.session.only("session.closed");
}

#[test]
fn a_saved_setting_changes_nothing_else_and_a_wrong_one_nothing_at_all() {
    let world = World::new();
    let before = format!("# Mine\n{}", world.read(world.settings_file()));
    world.write(world.settings_file(), &before);
    let client = Client::connect(&world);
    let save = |key: &str, value: &str| {
        let request = client.signed(SaveSettingRequest { key: key.into(), value: value.into() });
        let mut supervisor = SupervisorServiceClient::new(client.channel.clone());
        let saved = client.wait(supervisor.save_setting(request));
        (saved.map(drop).map_err(|status| status.code()), world.read(world.settings_file()))
    };

    assert_eq!(save("mode", "\"ask\""), (Ok(()), format!("{before}mode = \"ask\"\n")));
    assert_eq!(save("mode", ""), (Ok(()), before.clone()));
    for (key, value) in [("mode", "\"careful\""), ("no.such", "1"), ("mode", "ask\nx = 1")] {
        assert_eq!(save(key, value), (Err(Code::InvalidArgument), before.clone()));
    }
}
