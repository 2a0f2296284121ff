//! `bg_start`, `bg_output` and `bg_kill`: their arguments, and their results as the model reads them.

use std::fmt::Write;
use std::num::NonZeroU16;
use std::time::Duration;

use regex::bytes::RegexBuilder;
use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::{Effect, Mode};
use stell_proto::Problem;
use stell_proto::v1::ToolFailure;
use stell_proto::v1::event::Data;
use stell_sandbox::Input;
use stell_toolbox::{Error, parse_arguments, schema_of};

use super::{Nature, Tool};
use crate::jobs::input::Keys;
use crate::jobs::output::{Reader, Until};
use crate::jobs::{self, Order};
use crate::session::Call;
use crate::shift::Shift;
use crate::words::title_of;

const START: &str = "bg_start";
const OUTPUT: &str = "bg_output";
const KILL: &str = "bg_kill";
const MAX_WAIT_SECONDS: f64 = 3_600.0;

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: START,
        description: "Start a bash command as a background job, such as a dev server or a watcher, \
            and return its name at once. run_shell reaches it on localhost. It lasts until its \
            shell exits, so do not add `&`.",
        schema: schema_of::<Start>,
        listed: false,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |arguments| {
            let Start { command, .. } = parse_arguments(START, arguments)?;
            Ok((title_of(&command), Effect::Command { line: command, escalate: None }))
        },
        run: |shift, call| Box::pin(answer(call, start(shift, call))),
    },
    Tool {
        name: OUTPUT,
        description: "Return a background job's state and what it has printed since the last \
            call. It can type a line first, and can wait, so there is no need to poll.",
        schema: schema_of::<Output>,
        listed: false,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |arguments| {
            let Look { job, keys, .. } = Look::parse(arguments)?;
            let summary = match &keys {
                Some(Keys::Line(line)) => format!("{job} < {line}"),
                _ => job,
            };
            Ok((title_of(&summary), keys.map_or(Effect::Internal, Keys::effect)))
        },
        run: |shift, call| Box::pin(answer(call, output(shift, call))),
    },
    Tool {
        name: KILL,
        description: "Kill a background job and all that it started. Its output can still be read.",
        schema: schema_of::<Kill>,
        listed: false,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |arguments| {
            let Kill { job } = parse_arguments(KILL, arguments)?;
            Ok((title_of(&job), Effect::Internal))
        },
        run: |shift, call| Box::pin(answer(call, kill(shift, call))),
    },
];

#[derive(Deserialize, JsonSchema)]
struct Start {
    command: String,
    /// Give it a terminal, so that it can take input.
    pty: Option<bool>,
    /// A port on which it will listen, for the user to open.
    port: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
struct Output {
    job: String,
    /// One line to type into a job with `pty`; or "\u0003" for Ctrl-C, "\u0004" for Ctrl-D.
    input: Option<String>,
    /// Wait until the new output matches this regular expression.
    until: Option<String>,
    /// Wait until the job has ended.
    until_end: Option<bool>,
    /// Seconds to wait at most; by default 60 with `until` or `until_end`. Alone, it waits for any new output.
    wait_s: Option<f64>,
    /// Read from this byte on, to see output again or what was left out.
    from: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Kill {
    job: String,
}

/// An [`Output`] that makes sense.
struct Look {
    job: String,
    keys: Option<Keys>,
    until: Until,
    time: Duration,
    from: Option<u64>,
}

impl Look {
    fn parse(arguments: &str) -> Result<Self, Error> {
        let Output { job, input, until, until_end, wait_s, from } =
            parse_arguments(OUTPUT, arguments)?;
        let wrong = |problem: String| Error::Arguments { tool: OUTPUT.into(), problem };
        // Some models fill in every field. A bare Enter is "\n".
        let [input, until] = [input, until].map(|text| text.filter(|text| !text.is_empty()));
        let keys = input.map(|text| Keys::parse(&text)).transpose();
        let keys = keys.map_err(|problem| wrong(problem.into()))?;
        let (until, usual_seconds) = match until {
            Some(pattern) => {
                let pattern = RegexBuilder::new(&pattern).multi_line(true).crlf(true).build();
                (Until::Match(pattern.map_err(|error| wrong(format!("`until`: {error}")))?), 60.0)
            }
            None if until_end == Some(true) => (Until::End, 60.0),
            None => (Until::Output, if keys.is_some() { 2.0 } else { 0.0 }),
        };
        let seconds = wait_s.filter(|&seconds| seconds > 0.0).unwrap_or(usual_seconds);
        let time = Duration::from_secs_f64(seconds.min(MAX_WAIT_SECONDS));
        Ok(Self { job, keys, until, time, from })
    }
}

/// What goes wrong with a job fails the call, and not the turn.
async fn answer(
    call: &Call,
    work: impl Future<Output = Result<String, Problem>>,
) -> Result<Data, Problem> {
    Ok(match work.await {
        Ok(text) => call.completed(text, Vec::new()),
        Err(problem) => call.failed(ToolFailure::Error, problem.to_string()),
    })
}

async fn start(shift: &Shift, call: &Call) -> Result<String, Problem> {
    let Start { command, pty, port } =
        parse_arguments(START, &call.request.arguments).map_err(Problem::invalid)?;
    let input = if pty == Some(true) { Input::Terminal } else { Input::None };
    let port = port.and_then(NonZeroU16::new).map(u16::from);
    let order = Order { call_id: call.request.call_id.clone(), command, input, port };
    let (job, forwarded) = shift.start_job(order).await?;
    let mut text = format!("Started job {}. bg_output reads it, and bg_kill ends it.", job.name());
    let _ = match forwarded {
        Some(Ok(port)) => write!(text, " The user can reach it at http://127.0.0.1:{port}."),
        Some(Err(problem)) => write!(text, " The user cannot reach it: {problem}"),
        None => Ok(()),
    };
    Ok(text)
}

async fn output(shift: &Shift, call: &Call) -> Result<String, Problem> {
    let Look { job, keys, until, time, from } =
        Look::parse(&call.request.arguments).map_err(Problem::invalid)?;
    let agent = &shift.agent;
    let reader = Reader::open(agent, &job, from)?;
    match keys {
        // Whether a line is read-only is known for a shell, and anything may be reading.
        Some(Keys::Line(_)) if agent.mode() == Mode::Plan => {
            return Err(Problem::invalid("plan mode allows no input to a job"));
        }
        Some(keys) => keys.type_into(&*agent.supervisor().jobs.find(&agent.session, &job)?)?,
        None => {}
    }
    let was_in_time = reader.wait(&until, time).await.map_err(Problem::failed)?;
    let mut page = reader.page()?;
    if !was_in_time && !time.is_zero() {
        let _ = write!(page.text, "\n[stopped waiting after {} s]", time.as_secs_f64());
    }
    // Output counts as read only once it is in the log, so a crash can repeat some but lose none.
    agent.log_result(call, Vec::new(), call.completed(page.text.clone(), Vec::new()))?;
    agent.session.sync()?;
    reader.mark_read(&page).map_err(Problem::failed)?;
    Ok(page.text)
}

async fn kill(shift: &Shift, call: &Call) -> Result<String, Problem> {
    let Kill { job } = parse_arguments(KILL, &call.request.arguments).map_err(Problem::invalid)?;
    let agent = &shift.agent;
    if let Ok(running) = agent.supervisor().jobs.find(&agent.session, &job) {
        running.end("killed by bg_kill").await;
    }
    Ok(jobs::entry(&agent.session, &job)?.notice())
}
