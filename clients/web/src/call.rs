//! Serving a route of the table: its RPC is called, and the answer is put in the route's form.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Path, Request};
use axum::http::header::CACHE_CONTROL;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, RequestPartsExt};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use prost::Message;
use prost::bytes::{Buf, BufMut};
use stell_proto::v1::{DiffResponse, ReadImageResponse};
use stell_proto::{Problem, REQUEST_ID};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::metadata::AsciiMetadataValue;

use crate::refusal::{Refusal, json_response};
use crate::routes::{Form, Route};
use crate::terminal;
use crate::{Adapter, input, sse};

/// An image is named by its hash.
const FOR_EVER: &str = "private, max-age=31536000, immutable";

pub(crate) fn handler(route: &'static Route) -> MethodRouter {
    let method = MethodFilter::try_from(route.method.clone()).expect("a standard method");
    on(method, move |Extension(adapter), request| serve(route, adapter, request))
}

async fn serve(
    route: &'static Route,
    adapter: Arc<Adapter>,
    request: Request,
) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let Path(path): Path<Vec<(String, String)>> = head.extract().await.map_err(Problem::invalid)?;
    let fields = input::read_body(body).await?;
    let request = input::request(route, &path, &head.uri, fields, &adapter)?;
    if route.form == Form::Terminal {
        let upgrade = head.extract().await.map_err(Problem::invalid)?;
        return Ok(terminal::serve(upgrade, adapter, read(request)?));
    }
    let mut request = tonic::Request::new(request);
    if let Some(id) = head.headers.get(REQUEST_ID) {
        let id = AsciiMetadataValue::try_from(id.as_bytes()).map_err(Problem::invalid)?;
        request.metadata_mut().insert(REQUEST_ID, id);
    }
    let mut responses = call(route, &adapter, request).await?;
    if route.form == Form::Json && route.rpc().is_server_streaming() {
        let messages = responses.map(|response| Ok(sse::message(&(route.decode)(response?)?)));
        return Ok(sse::respond(messages));
    }
    // A failure before the first response still gets its status.
    let first = responses.try_next().await?.unwrap_or_default();
    Ok(match route.form {
        Form::Patch => {
            let pieces = stream::iter([Ok(first)]).chain(responses);
            let pieces = pieces.map(|piece| read(piece?).map(|piece: DiffResponse| piece.patch));
            let body = Body::from_stream(pieces);
            ([(CONTENT_TYPE, "text/plain; charset=utf-8")], body).into_response()
        }
        Form::Image => {
            let ReadImageResponse { data, media_type } = read(first)?;
            ([(CONTENT_TYPE, &*media_type), (CACHE_CONTROL, FOR_EVER)], data).into_response()
        }
        _ => json_response((route.decode)(first)?),
    })
}

/// On the wire, an RPC with one response is a stream of one.
async fn call(
    route: &Route,
    adapter: &Adapter,
    request: tonic::Request<Bytes>,
) -> Result<impl Stream<Item = Result<Bytes, Problem>> + use<>, Problem> {
    let rpc = route.rpc();
    let path = format!("/{}/{}", rpc.parent_service().full_name(), rpc.name());
    let path = path.try_into().map_err(Problem::failed)?;
    let connection = adapter.connector.connect().await?;
    let mut client = connection.untyped();
    client.ready().await.map_err(Problem::failed)?;
    let responses = client.server_streaming(request, path, Encoded).await?;
    Ok(responses.into_inner().map_err(Problem::from))
}

fn read<M: Message + Default>(bytes: Bytes) -> Result<M, Problem> {
    M::decode(bytes).map_err(Problem::failed)
}

/// The codec of messages that are bytes already.
struct Encoded;

impl Codec for Encoded {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Encoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
