//! A reply's body: read and unpacked up to a limit, then decoded if it is text.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use reqwest::header::{self, HeaderName};

/// The most that is read, and the most that it may unpack to.
pub(crate) const MAX_BYTES: usize = 5 << 20;
/// How far browsers look for a `<meta charset>`.
const META_BYTES: usize = 1024;
/// How far git looks for a NUL.
const SNIFF_BYTES: usize = 8000;

pub(crate) struct Body {
    bytes: Vec<u8>,
    /// The `Content-Type`, in lower case.
    content_type: String,
    is_gzip: bool,
}

pub(crate) struct Content {
    pub(crate) form: Form,
    /// Whether the end is missing, as there was more than [`MAX_BYTES`].
    pub(crate) is_cut: bool,
}

pub(crate) enum Form {
    Html(String),
    Text(String),
    /// With its size.
    Binary(usize),
}

impl Body {
    pub(crate) async fn read(mut response: reqwest::Response) -> reqwest::Result<Self> {
        let header = |name: HeaderName| {
            let value = response.headers().get(name).and_then(|value| value.to_str().ok());
            value.unwrap_or_default().to_ascii_lowercase()
        };
        let content_type = header(header::CONTENT_TYPE);
        let is_gzip = header(header::CONTENT_ENCODING).ends_with("gzip");
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        Ok(Self { bytes, content_type, is_gzip })
    }

    /// This takes a while, so it belongs on a thread that may block.
    pub(crate) fn content(self) -> Content {
        let Self { mut bytes, content_type, is_gzip } = self;
        let mut is_cut = bytes.len() > MAX_BYTES;
        if is_gzip {
            let mut unpacked = Vec::new();
            let mut stream = MultiGzDecoder::new(&*bytes).take(MAX_BYTES as u64 + 1);
            // Of a stream that is cut or damaged, the start is kept. What is no gzip stays as it is.
            if stream.read_to_end(&mut unpacked).is_ok() || !unpacked.is_empty() {
                is_cut |= unpacked.len() > MAX_BYTES;
                bytes = unpacked;
            }
        }
        bytes.truncate(MAX_BYTES);
        Content { form: decode(&bytes, &content_type), is_cut }
    }
}

fn decode(bytes: &[u8], content_type: &str) -> Form {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(META_BYTES)]).to_ascii_lowercase();
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    let is_html = match media_type {
        "" => ["<!doctype html", "<html"].iter().any(|it| start.trim_start().starts_with(it)),
        known => matches!(known, "text/html" | "application/xhtml+xml"),
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it claims.
    let in_page = || charset(&start).filter(|_| is_html).map(Encoding::output_encoding);
    let (text, _, is_malformed) =
        charset(content_type).or_else(in_page).unwrap_or(UTF_8).decode(bytes);

    let is_called_text =
        is_html || ["text/", "json", "xml", "script"].iter().any(|it| media_type.contains(it));
    if text.bytes().take(SNIFF_BYTES).any(|byte| byte == 0) || (is_malformed && !is_called_text) {
        Form::Binary(bytes.len())
    } else if is_html {
        Form::Html(text.into_owned())
    } else {
        Form::Text(text.into_owned())
    }
}

fn charset(declaration: &str) -> Option<&'static Encoding> {
    let value = declaration.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    let label = value.split(['"', '\'', ';', ' ', '/', '>']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}
