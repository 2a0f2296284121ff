//! stell beside Codex CLI, with one scripted model, the same work and both sandboxes on.
//!
//! `CODEX` names its native executable, which npm's `@openai/codex` keeps under `vendor/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use axum::Router;
use axum::http::header;
use axum::routing::post;

use crate::harness::*;
use crate::measure::*;

const STEPS: usize = 50;
const AGENTS: usize = 16;
const AGENT_STEPS: usize = 10;
const THINKING: Duration = Duration::from_millis(200);

pub(crate) fn run() {
    let Some(codex) = env::var_os("CODEX").map(PathBuf::from) else {
        return cannot_run("the comparison with Codex needs CODEX");
    };
    let [ours, theirs] = [None, Some(&*codex)].map(|codex| {
        let [start, step] = [start(codex), step(codex)].map(|it| it.as_secs_f64() * 1000.0);
        [start, step, crowd(codex), installed(codex)]
    });
    table(&["Work", "stell", "Codex", "Ratio"]);
    let rows = [("Cold start", "ms"), ("Step", "ms"), ("16 agents", "MiB"), ("Installed", "MiB")];
    for (((work, unit), ours), theirs) in rows.into_iter().zip(ours).zip(theirs) {
        println!("| {work} | {ours:.1} {unit} | {theirs:.1} {unit} | {:.2} |", ours / theirs);
    }
}

fn start(codex: Option<&Path>) -> Duration {
    let trial = Trial::new(codex, 0, Duration::ZERO);
    median((0..STARTS).map(|_| {
        trial.world.stell(["stop"]).run().success();
        let began = Instant::now();
        trial.agent().run().success();
        *trial.arrivals().last().unwrap() - began
    }))
}

fn step(codex: Option<&Path>) -> Duration {
    let trial = Trial::new(codex, STEPS, Duration::ZERO);
    trial.agent().run().success();
    assert_eq!(trial.world.read("changed"), format!("{}\n", STEPS - 1));
    median(trial.arrivals().windows(2).map(|pair| pair[1] - pair[0]))
}

/// The peak PSS in MiB.
fn crowd(codex: Option<&Path>) -> f64 {
    let trial = Trial::new(codex, AGENT_STEPS, THINKING);
    let agents = [(); AGENTS].map(|()| trial.agent().start());
    let mut peak: f64 = 0.0;
    while agents.iter().any(|agent| Process::find(agent.pid()).is_some()) {
        peak = peak.max(pss_mib(&trial.world));
        thread::sleep(THINKING);
    }
    assert_eq!(trial.arrivals().len(), AGENTS * (AGENT_STEPS + 1));
    peak
}

/// In MiB: stell's executables, or Codex's folder for this platform.
fn installed(codex: Option<&Path>) -> f64 {
    let files = match codex {
        Some(codex) => files_under(codex.ancestors().nth(2).unwrap()),
        None => vec![env!("CARGO_BIN_EXE_stell").into(), env!("CARGO_BIN_EXE_stell-worker").into()],
    };
    files.iter().map(|file| file.metadata().unwrap().len() as f64).sum::<f64>() / 1024.0 / 1024.0
}

/// A project, and a model with the Responses API that has each agent change a file at each step.
struct Trial<'a> {
    world: World,
    codex: Option<&'a Path>,
    arrivals: Arc<Mutex<Vec<Instant>>>,
    _server: Loopback,
}

impl<'a> Trial<'a> {
    fn new(codex: Option<&'a Path>, steps: usize, delay: Duration) -> Self {
        let arrivals = Arc::<Mutex<Vec<_>>>::default();
        let (noted, is_codex) = (arrivals.clone(), codex.is_some());
        let respond = async move |body: String| {
            noted.lock().unwrap().push(Instant::now());
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            let step = body.matches(r#""function_call_output""#).count();
            let stream = reply((step < steps).then_some(step), is_codex);
            ([(header::CONTENT_TYPE, "text/event-stream")], stream)
        };
        let server = Loopback::serve(Router::new().route("/v1/responses", post(respond)));
        let url = server.url("/v1");

        let world = World::new();
        world.set("providers.scripted.api", "openai-responses");
        world.set("providers.scripted.base_url", url.as_str());
        let settings = format!("{}base_url = {url:?}\n", include_str!("codex.toml"));
        world.write(world.home.join(".codex/config.toml"), settings);
        Self { world, codex, arrivals, _server: server }
    }

    fn agent(&self) -> Command {
        let stell = self.world.root().join("stell");
        let mut agent = self.world.command(self.codex.unwrap_or(&stell));
        agent.args(["exec", "Work"]);
        agent
    }

    fn arrivals(&self) -> Vec<Instant> {
        self.arrivals.lock().unwrap().clone()
    }
}

/// A command for this step, or else the answer.
fn reply(step: Option<usize>, is_codex: bool) -> String {
    let (tool, key) = if is_codex { ("exec_command", "cmd") } else { ("run_shell", "command") };
    let item = match step {
        Some(step) => json!({
            "type": "function_call", "id": format!("fc_{step}"), "call_id": format!("call_{step}"),
            "name": tool, "arguments": json!({ key: format!("echo {step} > changed") }).to_string(),
        }),
        None => json!({
            "type": "message", "id": "msg", "role": "assistant",
            "content": [{ "type": "output_text", "text": "Done." }],
        }),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    let response = json!({ "id": "resp", "status": "completed", "output": [item], "usage": usage });
    let events = [
        json!({ "type": "response.output_item.added", "output_index": 0, "item": item }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": response }),
    ];
    events.map(|event| format!("data: {event}\n\n")).concat()
}
