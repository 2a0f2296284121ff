//! Putting the supervisor's own place into a remote request.
//!
//! A `Caller` names programs to run and the variables to run them with. So it is replaced here, in
//! the bytes of whatever request has one, and no service can forget to.

use prost::Message;
use prost_reflect::{DynamicMessage, FieldDescriptor, MessageDescriptor};
use stell_proto::Problem;
use stell_proto::rpcs::RPCS;
use stell_proto::v1::Caller;
use tonic::Code;

use super::{Request, body_of, read};
use crate::supervisor::Supervisor;

/// Whether the message is compressed, and its length.
pub(super) const FRAME_BYTES: usize = 5;

pub(super) async fn replace(supervisor: &Supervisor, request: Request) -> Result<Request, Problem> {
    let Some(field) = RPCS.get(request.uri().path()).and_then(|rpc| field_in(&rpc.input())) else {
        return Ok(request);
    };
    let station = supervisor.access.station();
    let station = station.ok_or_else(|| Problem::failed("the supervisor does not listen"))?;
    let (head, body) = request.into_parts();
    let framed = rewrite(&field, &read(body).await?, |given| station.caller_in(&given.directory))?;
    Ok(Request::from_parts(head, body_of(framed)))
}

fn field_in(message: &MessageDescriptor) -> Option<FieldDescriptor> {
    let is_caller = |it: &MessageDescriptor| it.full_name() == "stell.v1.Caller";
    message.fields().find(|field| field.kind().as_message().is_some_and(is_caller))
}

fn rewrite(
    field: &FieldDescriptor,
    framed: &[u8],
    instead_of: impl FnOnce(Caller) -> Caller,
) -> Result<Vec<u8>, Problem> {
    let message = match framed.split_first_chunk::<FRAME_BYTES>() {
        Some(([1, ..], _)) => {
            return Err(Problem::new(Code::Unimplemented, "a request cannot be compressed"));
        }
        Some((frame, message)) if *frame == frame_of(message) => message,
        _ => return Err(Problem::invalid("the request is not one message")),
    };
    let mut request = DynamicMessage::decode(field.parent_message().clone(), message)
        .map_err(Problem::invalid)?;
    let caller = request.get_field_mut(field).as_message_mut();
    let caller = caller.ok_or_else(|| Problem::new(Code::Internal, "the caller is no message"))?;
    let given = caller.transcode_to().map_err(Problem::invalid)?;
    caller.clear();
    caller.transcode_from(&instead_of(given)).map_err(Problem::invalid)?;
    let message = request.encode_to_vec();
    Ok([&frame_of(&message)[..], &message].concat())
}

fn frame_of(message: &[u8]) -> [u8; FRAME_BYTES] {
    let [a, b, c, d] = (message.len() as u32).to_be_bytes();
    [0, a, b, c, d]
}

#[cfg(test)]
mod tests {
    use stell_proto::v1::PromptRequest;

    use super::*;

    fn rewritten(message: &[u8]) -> Result<PromptRequest, Problem> {
        let field = field_in(&RPCS["/stell.v1.SessionService/Prompt"].input()).unwrap();
        let ours = |given: Caller| Caller {
            directory: format!("/srv/{}", given.directory),
            ..Caller::default()
        };
        let framed = rewrite(&field, &[&frame_of(message)[..], message].concat(), ours)?;
        Ok(PromptRequest::decode(&framed[FRAME_BYTES..]).unwrap())
    }

    #[test]
    fn nothing_of_a_remote_caller_is_left_however_often_it_is_given() {
        let request = |caller| PromptRequest { session: "a".into(), caller, prompt: None };
        let at = |directory: &str| Caller { directory: directory.into(), ..Caller::default() };
        let variables = || [("A".to_owned(), "b".to_owned())].into();
        let theirs = Caller { environment: variables(), mcp_servers: variables(), ..at("shop") };
        let twice = request(Some(theirs)).encode_to_vec().repeat(2);

        assert_eq!(rewritten(&twice), Ok(request(Some(at("/srv/shop")))));
        assert_eq!(rewritten(&request(None).encode_to_vec()), Ok(request(Some(at("/srv/")))));
        assert_eq!(rewritten(&twice[..4]).unwrap_err().code, Code::InvalidArgument);
    }

    #[test]
    fn every_caller_in_the_api_is_where_it_is_looked_for() {
        let pool = RPCS.values().next().unwrap().parent_pool().clone();
        for holder in pool.all_messages().filter(|message| field_in(message).is_some()) {
            let is_it = |kind: prost_reflect::Kind| kind.as_message() == Some(&holder);
            let is_nested = pool.all_messages().any(|it| it.fields().any(|it| is_it(it.kind())));
            let is_streamed =
                RPCS.values().any(|it| it.input() == holder && it.is_client_streaming());
            assert!(!is_nested && !is_streamed, "{}", holder.name());
        }
    }
}
