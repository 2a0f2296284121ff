//! Putting an agent's question to the editor, and reading its answer.

use std::future::pending;
use std::path::Path;

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, ElicitationAction, ElicitationContentValue, ElicitationFormMode,
    ElicitationSchema, ElicitationSessionScope, EnumOption, PermissionOption, PermissionOptionKind,
    RequestPermissionOutcome, RequestPermissionRequest, SessionId, StringPropertySchema, ToolCall,
    ToolCallContent, ToolCallUpdate, ToolKind,
};
use agent_client_protocol::{Error, JsonRpcRequest, is_incoming_transport_closed};
use stell_proto::v1::{AnswerRequest, PermissionRequested, Reply, RespondRequest, UserAsked};
use tokio::io::AsyncReadExt;

use crate::editor::Editor;
use crate::markdown::{block, exact, span};
use crate::transcript::{Question, Request};

const NO_ANSWER: &str = "(The user gave no answer.)";
const MAX_PREVIEW_BYTES: u64 = 1 << 20;

/// Each with its id and its label. Those that last need a question with rules.
const OPTIONS: [(Reply, PermissionOptionKind, &str, &str); 4] = [
    (Reply::Once, PermissionOptionKind::AllowOnce, "once", "Allow"),
    (Reply::Session, PermissionOptionKind::AllowAlways, "session", "Allow for this session"),
    (Reply::Always, PermissionOptionKind::AllowAlways, "always", "Always allow in this project"),
    (Reply::Deny, PermissionOptionKind::RejectOnce, "deny", "Deny"),
];

#[derive(Debug)]
pub(crate) enum Answer {
    Permission(AnswerRequest),
    Words(RespondRequest),
    /// The user has stopped the turn instead.
    Cancel,
}

/// Dropping the future withdraws the request.
pub(crate) async fn ask(editor: Editor, thread: SessionId, question: Question) -> Answer {
    let Question { session, call, .. } = question.clone();
    match &question.request {
        Request::Permission(request) => {
            let options = OPTIONS.into_iter().filter(|(_, kind, ..)| {
                *kind != PermissionOptionKind::AllowAlways || !request.rules.is_empty()
            });
            let offered =
                options.clone().map(|(_, kind, id, name)| PermissionOption::new(id, name, kind));
            let call = explain(call, request, editor.is_apart).await;
            let asked = RequestPermissionRequest::new(thread, call, offered.collect());
            let chosen = match send(&editor, asked).await.map(|response| response.outcome) {
                Ok(RequestPermissionOutcome::Cancelled) => return Answer::Cancel,
                Ok(RequestPermissionOutcome::Selected(selected)) => Some(selected.option_id),
                Ok(_) | Err(_) => None,
            };
            let chosen = chosen.and_then(|it| options.clone().find(|(_, _, id, _)| *id == &*it.0));
            let (reply, reason) = chosen
                .map_or((Reply::Deny, "the editor gave no valid answer"), |(reply, ..)| {
                    (reply, "")
                });
            let (question, reply, reason) = (request.question.clone(), reply.into(), reason.into());
            Answer::Permission(AnswerRequest { session, question, reply, reason })
        }
        Request::Words(asked) => {
            let scope = ElicitationSessionScope::new(thread).tool_call_id(call.tool_call_id);
            let mode = ElicitationFormMode::new(scope, form(asked));
            let request = CreateElicitationRequest::new(mode, wording(&question, asked));
            let fields = match send(&editor, request).await.map(|response| response.action) {
                Ok(ElicitationAction::Accept(accepted)) => accepted.content.unwrap_or_default(),
                Ok(_) | Err(_) => Default::default(),
            };
            let text =
                ["answer", "choice"].into_iter().find_map(|name| match fields.get(name)? {
                    ElicitationContentValue::String(text) if !text.trim().is_empty() => {
                        Some(&**text)
                    }
                    _ => None,
                });
            let (call_id, text) = (asked.call_id.clone(), text.unwrap_or(NO_ANSWER).to_owned());
            Answer::Words(RespondRequest { session, call_id, text })
        }
    }
}

/// An editor that leaves has not said no: the question stays open for other clients.
async fn send<R: JsonRpcRequest>(editor: &Editor, request: R) -> Result<R::Response, Error> {
    match editor.connection.send_request(request).block_task().await {
        Err(error) if is_incoming_transport_closed(&error) => pending().await,
        outcome => outcome,
    }
}

/// The call, with exactly what it would do, why that is asked, and what a lasting yes would allow.
async fn explain(
    mut call: ToolCall,
    request: &PermissionRequested,
    is_apart: bool,
) -> ToolCallUpdate {
    if is_apart && request.tool == "write_file" {
        call.content.push("This replaces all that the file holds now, if it is there.".into());
    } else if let ("write_file", [ToolCallContent::Diff(diff)]) =
        (&*request.tool, &mut call.content[..])
    {
        diff.old_text = present_text(request.subject.as_ref()).await;
    }
    let subject = match call.kind {
        ToolKind::SwitchMode => request.subject.clone(),
        _ => block(&exact(&request.subject)),
    };
    let mut why = format!("Why you are asked: {}", span(&exact(&request.reason.replace('`', ""))));
    if !request.rules.is_empty() {
        why += "\n\nFor this session or always, you would allow:\n";
        why += &block(&exact(&request.rules.join("\n")));
    }
    if call.raw_input.as_ref().is_some_and(|arguments| arguments["replace_all"] == true) {
        call.content.push("This change is made wherever that text occurs.".into());
    }
    call.content.insert(0, subject.into());
    call.content.push(why.into());
    call.title = exact(&call.title);
    call.into()
}

/// The start of what a write would replace. Without it, the diff would be that of a new file.
async fn present_text(path: &Path) -> Option<String> {
    tokio::fs::symlink_metadata(path).await.ok().filter(|found| found.is_file())?;
    let (file, mut bytes) = (tokio::fs::File::open(path).await.ok()?, Vec::new());
    file.take(MAX_PREVIEW_BYTES).read_to_end(&mut bytes).await.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn form(asked: &UserAsked) -> ElicitationSchema {
    let field = |title: &str| StringPropertySchema::new().title(title);
    if asked.choices.is_empty() {
        return ElicitationSchema::new().property("answer", field("Your answer"), true);
    }
    let choices = asked.choices.iter().map(|it| EnumOption::new(it, it));
    ElicitationSchema::new()
        .property("choice", field("Pick one").one_of(Vec::from_iter(choices)), false)
        .property("answer", field("An answer in your own words"), false)
}

fn wording(question: &Question, asked: &UserAsked) -> String {
    match &question.subagent {
        Some(name) => format!("Subagent {name} asks: {}", asked.text),
        None => asked.text.clone(),
    }
}

/// For an editor without forms, whose next prompt is the answer.
pub(crate) fn as_message(question: &Question, asked: &UserAsked) -> String {
    let choices = (1..).zip(&asked.choices).map(|(number, choice)| format!("\n{number}. {choice}"));
    format!("{}\n{}", wording(question, asked), String::from_iter(choices)).trim_end().to_owned()
}
