//! Exporting turns to an OpenTelemetry collector.

mod collector;

use std::collections::BTreeSet;
use std::net::TcpListener;

use nix::sys::signal::Signal;

use self::collector::{Collector, TEAM};
use crate::harness::*;

/// A variable whose name does not look secret.
const HEADERS: &str = "COLLECTOR";

/// The spans under one, in the order of their starts and indented by their depth.
fn tree(spans: &[Value], parent: &str) -> Vec<String> {
    let mut children: Vec<_> = spans.iter().filter(|span| span["parent"] == parent).collect();
    children.sort_by_key(|span| (span["start"].as_u64(), span["end"].as_u64()));
    let branch = |span: &Value| {
        let error = span["attributes"]["error.type"].as_str().map(|it| format!(" ({it})"));
        let line = format!("{}{}", span["span"].as_str().unwrap(), error.unwrap_or_default());
        let below = tree(spans, span["id"].as_str().unwrap());
        [line].into_iter().chain(below.into_iter().map(|line| format!("  {line}")))
    };
    children.into_iter().flat_map(branch).collect()
}

fn distinct(spans: &[Value], field: &str) -> usize {
    spans.iter().map(|span| span[field].as_str().unwrap()).collect::<BTreeSet<_>>().len()
}

/// Stopping sends all that waits.
fn stop(world: &World) {
    world.stell(["stop"]).run().success();
}

#[test]
fn a_turn_is_one_trace_with_its_subagents_and_holds_no_content_unless_asked() {
    let world = World::new();
    let collector = Collector::start(&world, "http/protobuf", 0);
    world.set("telemetry.headers_env", HEADERS);
    world.set("telemetry.resource.\"service.namespace\"", "payments");
    let lead = [task("zebra child"), call("zebra_tool", json!({})), say("A zebra.")];
    world.model.script("zebra lead", lead);
    world.model.script("zebra child", [shell("env; echo zebra > zebra.txt"), say("Zebra done.")]);
    let as_team = |team: &str, arguments: &[&str]| {
        world.stell(arguments.iter().copied()).env(HEADERS, format!("team={team}")).run()
    };

    as_team(TEAM, &["exec", "--verify", "cat zebra.txt", "zebra lead"]).success();
    let doctor = |team| as_team(team, &["doctor"]).printed().stdout;
    let (let_in, refused) = (doctor(TEAM), doctor("another"));
    stop(&world);

    let spans = collector.spans();
    assert_eq!(
        tree(&spans, ""),
        [
            "invoke_agent stell",
            "  chat model",
            "  execute_tool task",
            "    invoke_agent general",
            "      chat model",
            "      execute_tool run_shell",
            "      chat model",
            "  chat model",
            "  execute_tool (unknown) (unknown_tool)",
            "  chat model",
            "  check",
        ]
    );
    assert_eq!((spans.len(), distinct(&spans, "trace")), (11, 1));
    let turn = spans.iter().find(|span| span["parent"] == "").unwrap();
    assert_eq!(turn["attributes"]["gen_ai.conversation.id"], world.session("zebra lead").id);
    assert_eq!(turn["resource"]["service.name"], "stell");
    assert_eq!(turn["resource"]["service.namespace"], "payments");
    let provider = ("gen_ai.provider.name", "scripted");
    assert_eq!(collector.metric("gen_ai.client.inference.duration", provider), 5);
    assert_eq!(collector.metric("gen_ai.client.inference.usage.output_tokens", provider), 50);
    assert_eq!(collector.metric("gen_ai.execute_tool.duration", ("gen_ai.tool.name", "task")), 1);
    let subagent = ("gen_ai.agent.name", "general");
    assert_eq!(collector.metric("gen_ai.invoke_agent.duration", subagent), 1);
    assert_contains(let_in, " answers; spans sent");
    assert_contains(refused, "it answered 401 Unauthorized");

    assert_lacks(collector.all().to_lowercase(), "zebra");
    assert_lacks(collector.all(), world.root().to_string_lossy());
    assert_contains(world.model.told("zebra child", 0), "LANG=");
    for file in files_under(&world.stell_home) {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(file).unwrap()), TEAM);
    }

    world.set("telemetry.content", true);
    world.model.script("okapi", [shell("echo $((6 * 7))"), say("An okapi.")]);
    as_team(TEAM, &["exec", "okapi"]).success();
    stop(&world);

    let later = collector.spans().split_off(spans.len());
    let of = |name: &str| &later.iter().find(|span| span["span"] == name).unwrap()["attributes"];
    assert_eq!(
        of("invoke_agent stell")["gen_ai.input.messages"],
        json!([{ "role": "user", "parts": [{ "type": "text", "content": "okapi" }] }])
    );
    let call = of("execute_tool run_shell");
    assert_eq!(call["gen_ai.tool.call.arguments"], json!({ "command": "echo $((6 * 7))" }));
    assert_contains(call["gen_ai.tool.call.result"].to_string(), "42");
}

#[test]
fn over_grpc_a_refused_export_is_retried_and_a_recovered_turn_stays_in_its_trace() {
    let (world, gate) = (World::new(), Gate::new());
    let collector = Collector::start(&world, "grpc", 1);
    world.set("telemetry.headers_command", format!("echo team={TEAM}"));
    world.model.script("work", [shell("true"), say("Done.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);
    wait_until("the first step's spans", || collector.spans().len() == 2);
    wait_until("the first metrics", || collector.all().contains("\"metric\""));

    let supervisor = world.supervisor().unwrap();
    signal(supervisor, Signal::SIGKILL);
    wait_until("the supervisor's end", || Process::find(supervisor).is_none());
    gate.open();
    world.stell(["attach", &session.id]).run().success();
    stop(&world);

    let spans = collector.spans();
    assert_eq!(
        tree(&spans, ""),
        [
            "invoke_agent stell",
            "  chat model",
            "  execute_tool run_shell",
            "  chat model (interrupted)",
            "  chat model",
        ]
    );
    assert_eq!((spans.len(), distinct(&spans, "id"), distinct(&spans, "trace")), (5, 5, 1));
    let agent = ("gen_ai.agent.name", "stell");
    assert_eq!(collector.metric("gen_ai.invoke_agent.duration", agent), 1);
    assert_contains(world.read(world.stell_home.join("supervisor.log")), "gRPC status Unavailable");
}

#[test]
fn nothing_is_sent_unless_set_up_and_a_silent_collector_holds_nothing_up() {
    let (world, gate) = (World::new(), Gate::new());
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    silent.set_nonblocking(true).unwrap();
    let endpoint = format!("http://{}", silent.local_addr().unwrap());
    world.write(".stell/config.toml", format!("telemetry.endpoint = {endpoint:?}\n"));
    world.model.script("unasked", [say("Done.")]);
    let mut exec = world.stell(["exec", "unasked"]);
    exec.env("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint).env("OTEL_TRACES_EXPORTER", "otlp");

    let unasked = exec.run().success();
    stop(&world);

    assert_contains(
        unasked.stderr,
        "telemetry.endpoint, which will count only after `stell trust`",
    );
    assert!(silent.accept().is_err());

    world.stell(["trust"]).run().success();
    world.model.script("trusted", [shell("true"), shell("true").held(&gate), say("Finished.")]);
    let run = world.stell(["exec", "trusted"]).start();
    let _unanswered = wait_for("an export", || silent.accept().ok());
    gate.open();

    assert_eq!(run.wait().success().stdout, "Finished.\n");
    stop(&world);
    let diagnostics = world.read(world.stell_home.join("supervisor.log"));
    assert_contains(diagnostics, "leaving with telemetry that no collector has taken");
}
