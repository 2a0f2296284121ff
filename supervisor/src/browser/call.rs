//! Carrying out a call of a browser tool, and wording its result.

use std::sync::Arc;
use std::time::Duration;

use stell_browser::{Chord, Destination, Detail, Endpoint, Error, Gesture};
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Image, ToolFailure};
use stell_sandbox::Level;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};

use super::Running;
use crate::session::Call;
use crate::shift::Shift;

/// How long a call waits for a user who has taken over.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
/// Each command has a deadline of its own. This is for a page that is slow at every one of them.
const DEADLINE: Duration = Duration::from_secs(3 * 60);

const NOT_RUNNING: &str = "No browser is running. One ends when it crashes, when the sandbox changes, \
    and often between turns. browser_open with a `url` starts a fresh one.";
const TAKEN_OVER: &str =
    "Nothing was done, because the user has taken the browser over and still has it.";

/// What an agent wants of its browser.
#[derive(Debug)]
pub(super) enum Order {
    Open { destination: Option<Destination>, width: Option<u32>, height: Option<u32> },
    Snapshot { skip: usize },
    Click { reference: String, gesture: Gesture, consent: Option<String> },
    Type { reference: Option<String>, text: Option<String>, keys: Vec<Chord> },
    Select { reference: String, options: Vec<String> },
    Wait { text: Option<String>, is_wanted: bool, patience: Duration },
    Evaluate(String),
    Screenshot { is_whole_page: bool },
    Console,
}

/// What a call has brought.
struct Outcome {
    /// A page may have had a say in it.
    text: String,
    picture: Option<Vec<u8>>,
}

pub(super) async fn run(
    shift: &Shift,
    call: &Call,
    order: Result<Order, stell_toolbox::Error>,
) -> Result<Data, Problem> {
    let order = order.map_err(Problem::failed)?;
    let running = match prepare(shift, &order).await {
        Ok(running) => running,
        Err((cause, why)) => return Ok(call.failed(cause, why)),
    };
    let browser = &running.process.browser;
    let done = timeout(DEADLINE, carry_out(&running, order)).await.unwrap_or(Err(Error::Silent));
    let (mut failure, outcome) = match done {
        Ok(outcome) => (None, outcome),
        Err(error) => {
            if error == Error::Silent {
                browser.recover().await;
            }
            let report = browser.report(Detail::Nothing).await.unwrap_or_default();
            let (failure, text) = match error {
                _ if browser.has_ended() => return Ok(call.failed(ToolFailure::Error, NOT_RUNNING)),
                Error::Page(said) => ("It has failed.".to_owned(), format!("{said}\n{report}")),
                error => (format!("It has failed: {error}."), report),
            };
            (Some(failure), Outcome { text, picture: None })
        }
    };
    let mut images = Vec::new();
    if let Some(picture) = outcome.picture {
        match stell_toolbox::image_type(&picture) {
            Ok(media_type) => {
                let blob = block_in_place(|| shift.agent.supervisor().store.save_blob(&picture))?;
                images.push(Image { media_type: media_type.to_owned(), data: Vec::new(), blob });
            }
            Err(why) => failure = Some(format!("The screenshot cannot be shown: {why}.")),
        }
    }
    let mut output = stell_web::mark_from("the browser", &outcome.text);
    let unreached = browser.take_unreached();
    let mut notes = Vec::from_iter(unreached.iter().filter_map(|it| obstacle(shift, &running, it)));
    notes.dedup();
    output.extend(notes.iter().map(|note| format!("\n[stell: {note}]")));
    Ok(match failure {
        Some(failure) => call.failed(ToolFailure::Error, format!("{failure}\n{output}")),
        None => call.completed(output, images),
    })
}

/// Gives the agent's browser once it is free, and the order's host has been judged.
async fn prepare(shift: &Shift, order: &Order) -> Result<Arc<Running>, (ToolFailure, String)> {
    let (agent, browsers) = (&shift.agent, &shift.agent.supervisor().browsers);
    let failed = |problem: Problem| (ToolFailure::Error, problem.to_string());
    let address = match order {
        Order::Open { destination: Some(Destination::Address(address)), .. } => Some(address),
        _ => None,
    };
    let running = match browsers.of(&agent.session.id) {
        Some(running) => running,
        None if address.is_some() => browsers.start(shift).await.map_err(failed)?,
        None => return Err((ToolFailure::Error, NOT_RUNNING.to_owned())),
    };
    // The proxy would put the same question, but the browser would not wait for a slow answer.
    if let Some(endpoint) = address.and_then(|address| address.endpoint())
        && shift.proxy().is_some()
        && !is_direct(&running, &endpoint)
    {
        let Endpoint { host, port } = endpoint;
        let verdict =
            agent.judge_connection(Effect::Connect { host, port }).await.map_err(failed)?;
        verdict.map_err(|why| (ToolFailure::Denied, format!("Denied. {why}")))?;
    }
    if !running.process.browser.wait_until_free(PATIENCE).await {
        return Err((ToolFailure::Error, TAKEN_OVER.to_owned()));
    }
    running.doorman.expect(address.and_then(|address| address.file()));
    Ok(running)
}

async fn carry_out(running: &Running, order: Order) -> Result<Outcome, Error> {
    let (browser, mut value, mut picture) = (&running.process.browser, None, None);
    let detail = match order {
        Order::Open { destination, width, height } => {
            browser.resize(width, height);
            if let Some(destination) = destination {
                browser.go(&destination).await?;
            }
            Detail::Outline { skip: 0 }
        }
        Order::Snapshot { skip } => Detail::Outline { skip },
        Order::Click { reference, gesture, consent } => {
            browser.click(&reference, gesture, consent).await?;
            Detail::Changes
        }
        Order::Type { reference, text, keys } => {
            browser.type_in(reference.as_deref(), text.as_deref(), &keys).await?;
            Detail::Changes
        }
        Order::Select { reference, options } => {
            browser.select(&reference, &options).await?;
            Detail::Changes
        }
        Order::Wait { text: None, patience, .. } => {
            sleep(patience).await;
            Detail::Changes
        }
        Order::Wait { text: Some(text), is_wanted, patience } => {
            if !browser.wait_for_text(&text, is_wanted, patience).await? {
                let state = if is_wanted { "still not" } else { "still" };
                return Err(Error::Refused(format!(
                    "after {patience:?} the text is {state} there"
                )));
            }
            Detail::Changes
        }
        Order::Evaluate(script) => {
            value = Some(browser.evaluate(&script).await?);
            Detail::Nothing
        }
        Order::Screenshot { is_whole_page } => {
            picture = Some(browser.screenshot(is_whole_page).await?);
            Detail::Nothing
        }
        Order::Console => Detail::Console,
    };
    let mut text = browser.report(detail).await?;
    text.extend(value.map(|value| format!("\nThe value: {value}")));
    Ok(Outcome { text, picture })
}

fn is_loopback(host: &str) -> bool {
    ["localhost", "127.0.0.1", "::1"].contains(&host) || host.ends_with(".localhost")
}

fn is_direct(running: &Running, Endpoint { host, .. }: &Endpoint) -> bool {
    running.process.direct.iter().any(|pattern| match pattern.strip_prefix('*') {
        Some(suffix) => host.ends_with(suffix),
        None => pattern.trim_matches(['[', ']']) == host,
    })
}

/// What the sandbox has to do with a request that failed, if anything.
fn obstacle(shift: &Shift, running: &Running, endpoint: &Endpoint) -> Option<String> {
    let ((pen, policy), Endpoint { host, port }) = (shift.walls()?, endpoint);
    if policy.level.has_network() {
        None
    } else if is_loopback(host) && is_direct(running, endpoint) {
        let rule = match pen.has_private_network() {
            true => {
                "localhost has only the servers that you have started, and those on granted ports"
            }
            false => "in this sandbox only granted ports of localhost can be used",
        };
        let is_granted = policy.ports.contains(port);
        (!is_granted).then(|| format!("{rule}; sandbox.allow_ports = [{port}] grants this one"))
    } else if policy.level == Level::ReadOnly {
        Some("the sandbox is read-only, and reaches no host".to_owned())
    } else {
        shift.proxy()?.refusal_of(host, *port)
    }
}
