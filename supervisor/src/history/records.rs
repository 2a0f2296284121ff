//! What events refer to and do not hold: requests to models, and long results.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    ContextBuilt, Event, GetRequestResponse, ToolCompleted, ToolFailed, ToolSpec,
};
use stell_proto::{Problem, VERSION};
use stell_worker::Rebuilder;
use tokio::task::block_in_place;
use tonic::Code;

use crate::agent::results_folder;
use crate::session::Session;
use crate::supervisor::Supervisor;

const TOOLS_VERSION: u32 = 1;

/// The content of the blob that `context.built` names.
#[derive(Serialize, Deserialize)]
struct Tools<T> {
    v: u32,
    tools: T,
}

/// Keeps the tools of a request, and gives the name for its `context.built`.
pub(crate) fn keep_tools(supervisor: &Supervisor, tools: &[ToolSpec]) -> Result<String, Problem> {
    let json = serde_json::to_vec(&Tools { v: TOOLS_VERSION, tools }).map_err(Problem::failed)?;
    Ok(block_in_place(|| supervisor.store.save_blob(&json))?)
}

fn kept_tools(supervisor: &Supervisor, name: &str) -> Option<Vec<ToolSpec>> {
    let Tools { v, tools } = serde_json::from_slice(&supervisor.store.blob(name).ok()?).ok()?;
    (v <= TOOLS_VERSION).then_some(tools)
}

/// Visits the events that a session has now.
pub(crate) fn visit(
    supervisor: &Supervisor,
    session: &Session,
    visit: impl FnMut(&Event),
) -> Result<(), Problem> {
    let length = *session.length().borrow();
    block_in_place(|| supervisor.store.reader(&session.id).fold(length, visit))?;
    Ok(())
}

/// The last request up to this event, or with zero the last of all.
pub(crate) fn request(
    supervisor: &Supervisor,
    session: &Session,
    up_to: u64,
) -> Result<GetRequestResponse, Problem> {
    let (mut found, mut model) = (None, String::new());
    visit(supervisor, session, |event| match &event.data {
        Some(Data::TurnStarted(turn)) => model.clone_from(&turn.model),
        Some(Data::ContextBuilt(context)) if up_to == 0 || event.seq <= up_to => {
            found = Some((event.seq, context.clone(), model.clone()));
        }
        _ => {}
    })?;
    let (seq, ContextBuilt { through_seq, system, messages, tools, .. }, model) = found
        .ok_or_else(|| {
            Problem::new(Code::NotFound, format!("session {} had sent no request", session.id))
        })?;

    let (origins, mut rebuilder) = (supervisor.sessions.origins(session)?, Rebuilder::default());
    let logs = origins.iter().map(|(origin, last)| (&**origin, *last));
    for (log, last) in logs.chain([(session, through_seq)]) {
        let standing = log.read(|state| state.standing(last));
        visit(supervisor, log, |event| {
            if standing.iter().any(|range| range.contains(&event.seq)) {
                rebuilder.apply(event.clone());
            }
        })?;
    }
    let (mut request, mut warnings) = (rebuilder.finish(), Vec::new());
    if !system.is_empty() {
        request.system = system;
    }
    match kept_tools(supervisor, &tools) {
        Some(tools) => request.tools = tools,
        None => warnings.push("the list of tools that it held is not to be had".to_owned()),
    }
    if request.messages.len() != messages as usize {
        warnings.push(format!("the request that was sent had {messages} messages"));
    }
    let version = session.created().version;
    if version != VERSION {
        warnings
            .push(format!("stell {version} began the session, and may have worded it otherwise"));
    }
    Ok(GetRequestResponse { request: Some(request), seq, model, warnings })
}

/// All of the result that this event has, or has a preview of.
pub(crate) fn result(
    supervisor: &Supervisor,
    session: &Session,
    seq: u64,
) -> Result<Vec<u8>, Problem> {
    let mut found = None;
    visit(supervisor, session, |event| match &event.data {
        Some(
            Data::ToolCompleted(ToolCompleted { output, file, .. })
            | Data::ToolFailed(ToolFailed { output, file, .. }),
        ) if event.seq == seq => found = Some((output.clone(), file.clone())),
        _ => {}
    })?;
    let (output, file) = found.ok_or_else(|| {
        Problem::new(Code::NotFound, format!("event {seq} of session {} is no result", session.id))
    })?;
    // `STELL_HOME` may have moved since.
    let Some(name) = Path::new(&file).file_name() else { return Ok(output.into()) };
    let path = results_folder(supervisor, &session.id).join(name);
    block_in_place(|| fs::read(&path))
        .map_err(|error| Problem::failed(format!("cannot read {}: {error}", path.display())))
}
