//! Answering a question, from any client. The answer is an event, which whoever asked waits for.

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    AnswerRequest, AnswerResponse, Decider, PermissionResolved, Reply, RespondRequest,
    RespondResponse, UserAnswered,
};

use crate::session::Call;
use crate::setup::Project;
use crate::supervisor::Supervisor;

/// `token` names the one that a remote client has shown, for the log.
pub(crate) fn answer(
    supervisor: &Supervisor,
    request: AnswerRequest,
    token: String,
) -> Result<AnswerResponse, Problem> {
    let named = supervisor.sessions.find(&request.session)?;
    let nothing_open = || {
        Problem::failed(format!("session {} has no such request open", named.id))
            .hint("it may have been answered from elsewhere; `stell sessions` shows who waits")
    };
    // A question's name holds only within its session.
    let candidates = match request.question.as_str() {
        "" => supervisor.sessions.family(&named),
        _ => vec![named.clone()],
    };
    let open = candidates.iter().flat_map(|session| {
        let open: Vec<_> = session.read(|state| state.turn.open_questions().cloned().collect());
        open.into_iter().map(move |question| (session, question))
    });
    let wanted = open
        .filter(|(_, open)| request.question.is_empty() || open.asked.question == request.question);
    let (session, question) =
        wanted.min_by_key(|(_, question)| question.time).ok_or_else(nothing_open)?;
    let asked = question.asked;

    let reply = request.reply();
    let granted = match reply {
        Reply::Unspecified => return Err(Problem::invalid("the answer has no `reply`")),
        Reply::Once | Reply::Deny => Vec::new(),
        Reply::Session | Reply::Always if asked.rules.is_empty() => {
            return Err(
                Problem::invalid("no rule can allow this ahead of time").hint("approve it once")
            );
        }
        Reply::Session | Reply::Always => asked.rules.clone(),
    };
    let project =
        (reply == Reply::Always).then(|| Project::new(&supervisor.home, session.checkout()));
    let mut saved = Ok(());
    let verdict = Data::PermissionResolved(PermissionResolved {
        question: asked.question.clone(),
        call_id: asked.call_id.clone(),
        allowed: reply != Reply::Deny,
        decided_by: Decider::User.into(),
        reason: request.reason,
        granted: granted.clone(),
        token: token.clone(),
    });
    let is_first = session.append_with(|state| {
        let is_open = state.turn.open_questions().any(|open| open.asked.question == asked.question);
        // No other answer can come in between, and one whose rules cannot be saved is not given.
        if let Some(project) = project.filter(|_| is_open) {
            saved = project.approve(&granted);
        }
        Vec::from_iter((is_open && saved.is_ok()).then_some(verdict))
    })?;
    saved?;
    if is_first && reply == Reply::Session && session.parent.is_some() {
        // A later turn reads the log of the top session, and not those of its earlier subagents.
        session.top().append([Data::PermissionResolved(PermissionResolved {
            allowed: true,
            decided_by: Decider::Policy.into(),
            reason: format!("The user allowed this for the session when {} asked.", session.id),
            granted,
            token,
            ..Default::default()
        })])?;
    }
    is_first
        .then(|| AnswerResponse { session: session.id.to_string(), question: Some(asked) })
        .ok_or_else(nothing_open)
}

pub(crate) fn respond(
    supervisor: &Supervisor,
    request: RespondRequest,
    token: String,
) -> Result<RespondResponse, Problem> {
    let named = supervisor.sessions.find(&request.session)?;
    let nothing_open = || {
        Problem::failed(format!("session {} has no such question open", named.id))
            .hint("`stell approve` and `stell deny` answer a request for permission")
    };
    let is_open = |call: &Call| {
        call.asked.is_some()
            && call.answer.is_none()
            && (request.call_id.is_empty() || call.request.call_id == request.call_id)
    };
    let family = supervisor.sessions.family(&named);
    let open = family.iter().filter_map(|session| {
        Some((
            session,
            session.read(|state| state.turn.calls.iter().find(|call| is_open(call)).cloned())?,
        ))
    });
    let (session, call) = open.min_by_key(|(_, call)| call.started).ok_or_else(nothing_open)?;
    let question = call.asked.unwrap_or_default();

    // Where the choices are numbers themselves, one of them is meant and not a place in the list.
    let is_a_choice = question.choices.iter().any(|choice| choice.trim() == request.text.trim());
    let chosen = request
        .text
        .trim()
        .parse::<usize>()
        .ok()
        .filter(|_| !is_a_choice)
        .and_then(|number| question.choices.get(number.checked_sub(1)?));
    let text = chosen.map_or(request.text.trim(), String::as_str).to_owned();
    if text.is_empty() {
        return Err(Problem::invalid("the answer is empty"));
    }
    let answer = Data::UserAnswered(UserAnswered {
        call_id: question.call_id.clone(),
        text: text.clone(),
        token,
    });
    let is_first = session.append_with(|state| {
        Vec::from_iter(state.turn.call(&question.call_id).is_some_and(is_open).then_some(answer))
    })?;
    let response =
        RespondResponse { session: session.id.to_string(), question: Some(question), text };
    is_first.then_some(response).ok_or_else(nothing_open)
}
