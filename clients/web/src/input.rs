//! Making an RPC's request of an HTTP request's path, query and body.

use std::borrow::Cow;
use std::path::Path;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::Uri;
use encoding_rs::UTF_8;
use futures::TryStreamExt;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value};
use stell_proto::Problem;
use stell_proto::channel::MAX_MESSAGE_BYTES;
use tonic::Code;

use crate::descriptors::{CALLER, PACKAGE};
use crate::routes::Route;
use crate::{Adapter, SEE_ROUTES};

/// The parameter of a query that says where the caller stands.
pub(crate) const DIRECTORY: &str = "directory";

type Fields = Map<String, Value>;

pub(crate) fn query(uri: &Uri) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
}

/// An empty body has no fields.
pub(crate) async fn read_body(body: Body) -> Result<Fields, Problem> {
    let broken = |error| Problem::invalid(format!("cannot read the body: {error}"));
    let (mut bytes, mut pieces) = (Vec::new(), body.into_data_stream());
    loop {
        // What is announced counts before it has come.
        let announced = HttpBody::size_hint(&pieces).lower();
        if announced.saturating_add(bytes.len() as u64) > MAX_MESSAGE_BYTES as u64 {
            let message = format!("a request may have at most {} MiB", MAX_MESSAGE_BYTES >> 20);
            return Err(Problem::new(Code::OutOfRange, message));
        }
        let Some(piece) = pieces.try_next().await.map_err(broken)? else { break };
        bytes.extend_from_slice(&piece);
    }
    let (text, is_garbled) = UTF_8.decode_with_bom_removal(&bytes);
    match text.trim_ascii() {
        _ if is_garbled => Err(Problem::invalid("the body is no JSON object: it is not UTF-8")),
        "" => Ok(Fields::new()),
        json => serde_json::from_str(json)
            .map_err(|error| Problem::invalid(format!("the body is no JSON object: {error}"))),
    }
}

/// The encoded request. The path outranks the query, and that the body.
pub(crate) fn request(
    route: &Route,
    path: &[(String, String)],
    uri: &Uri,
    mut fields: Fields,
    adapter: &Adapter,
) -> Result<Bytes, Problem> {
    let message = route.rpc().input();
    check_names(&message, &fields)?;
    let mut caller = message.get_field_by_name(CALLER).map(|_| adapter.caller.clone());
    for (name, text) in query(uri) {
        match (&*name, &mut caller) {
            (DIRECTORY, Some(caller)) => caller.directory = directory(&text, adapter)?,
            // So that a page can add it to every request.
            (DIRECTORY, None) => {}
            _ => set(&message, &mut fields, &name, &text)?,
        }
    }
    for (name, text) in path {
        set(&message, &mut fields, name, text)?;
    }
    if let Some(caller) = caller {
        fields.insert(CALLER.to_owned(), serde_json::to_value(caller).map_err(Problem::failed)?);
    }
    (route.encode)(&fields.into())
}

fn directory(given: &str, Adapter { connector, caller }: &Adapter) -> Result<String, Problem> {
    Ok(connector.caller(&Path::new(&caller.directory).join(given))?.directory)
}

fn field(message: &MessageDescriptor, name: &str) -> Result<FieldDescriptor, Problem> {
    message.get_field_by_name(name).filter(|_| name != CALLER).ok_or_else(|| {
        Problem::invalid(format!("{} takes no field {name:?}", message.name())).hint(SEE_ROUTES)
    })
}

/// What a field holds, if that is an object with fields of its own.
pub(crate) fn inner_message(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    let inner = field.kind().as_message()?.clone();
    (inner.package_name() == PACKAGE && !field.is_map()).then_some(inner)
}

/// The JSON form skips what it does not know, and a misspelt `dry_run` must not be skipped.
fn check_names(message: &MessageDescriptor, fields: &Fields) -> Result<(), Problem> {
    for (name, value) in fields {
        let Some(inner) = inner_message(&field(message, name)?) else { continue };
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        values.iter().filter_map(Value::as_object).try_for_each(|it| check_names(&inner, it))?;
    }
    Ok(())
}

/// Sets a field, whose name may have dots, from text. A list gets one more item.
fn set(
    message: &MessageDescriptor,
    fields: &mut Fields,
    name: &str,
    text: &str,
) -> Result<(), Problem> {
    if let Some((outer, rest)) = name.split_once('.')
        && let Some(inner) = inner_message(&field(message, outer)?)
        && let Value::Object(fields) = fields.entry(outer).or_insert_with(|| Fields::new().into())
    {
        return set(&inner, fields, rest, text);
    }
    let field = field(message, name)?;
    let value = match field.kind() {
        Kind::String | Kind::Bytes | Kind::Enum(_) | Kind::Message(_) => text.into(),
        // If it is no number or flag, the error comes from where the field's type is known.
        _ => serde_json::from_str(text).unwrap_or_else(|_| Value::from(text)),
    };
    match fields.entry(name).or_insert(Value::Null) {
        Value::Array(items) if field.is_list() => items.push(value),
        slot if field.is_list() => *slot = vec![value].into(),
        slot => *slot = value,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use serde_json::json;
    use stell_connection::Connector;
    use stell_proto::Home;
    use stell_proto::v1::{Caller, Mode, Overrides, ShowSettingsRequest};

    use super::*;
    use crate::routes::ROUTES;

    fn read(rpc: &str, query: &str, body: Value) -> Result<Bytes, Problem> {
        let route = ROUTES.iter().find(|route| route.rpc().name() == rpc).unwrap();
        let caller = Caller { directory: "/".into(), ..Default::default() };
        let own = Adapter { connector: Connector::new(Home::at("/none".into())).unwrap(), caller };
        let uri = format!("/?{query}").parse().unwrap();
        request(route, &[], &uri, serde_json::from_value(body).unwrap(), &own)
    }

    #[test]
    fn a_query_sets_fields_of_every_kind() {
        let query = "overrides.model=7&overrides.mode=accept_edits&overrides.max_steps=7\
            &overrides.coordinator=true&overrides.across=a%2Fb&overrides.across=c+d&directory=dev";
        let request = ShowSettingsRequest::decode(read("ShowSettings", query, json!({})).unwrap());
        let request = request.unwrap();
        let expected = Overrides {
            model: "7".into(),
            mode: Mode::AcceptEdits.into(),
            max_steps: 7,
            coordinator: true,
            across: vec!["a/b".into(), "c d".into()],
            ..Default::default()
        };
        assert_eq!(request.overrides, Some(expected));
        assert_eq!(request.caller.unwrap().directory, "/dev");
    }

    #[tokio::test]
    async fn a_body_of_no_stated_length_is_refused_once_it_is_past_the_limit() {
        let blanks = |mebibytes| {
            let piece = Ok::<_, Problem>(Bytes::from(vec![b' '; 1 << 20]));
            Body::from_stream(futures::stream::iter(std::iter::repeat_n(piece, mebibytes)))
        };
        assert_eq!(read_body(blanks(2)).await, Ok(Fields::new()));
        assert_eq!(read_body(blanks(usize::MAX)).await.unwrap_err().code, Code::OutOfRange);
    }

    #[tokio::test]
    async fn a_body_may_have_a_byte_order_mark_and_must_be_utf_8() {
        assert_eq!(read_body(Body::from("\u{feff}{}")).await, Ok(Fields::new()));
        assert!(read_body(Body::from(b"{\"a\":\"\xff\"}".to_vec())).await.is_err());
    }

    #[test]
    fn a_wrong_field_is_named() {
        for (rpc, query, body, named) in [
            ("Undo", "", json!({"dryrun": true}), "UndoRequest takes no field \"dryrun\""),
            ("Undo", "", json!({"caller": {}}), "no field \"caller\""),
            ("Undo", "caller.directory=/", json!({}), "no field \"caller\""),
            ("Undo", "directory=/dev/null", json!({}), "cannot work in /dev/null"),
            ("Undo", "to.be=1", json!({}), "no field \"to.be\""),
            ("Diff", "to=last", json!({}), "to: invalid type: string \"last\""),
            ("Diff", "to=-1", json!({}), "to: invalid value"),
            ("SetMode", "", json!({"mode": "wild"}), "mode: unknown variant `wild`"),
            ("Prompt", "", json!({"prompt": {"images": [{"dat": ""}]}}), "Image takes no field"),
        ] {
            let problem = read(rpc, query, body).unwrap_err();
            assert_eq!(problem.code, Code::InvalidArgument);
            assert!(problem.message.contains(named), "{problem}");
        }
    }
}
