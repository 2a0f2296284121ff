//! A reply's body: read up to a limit, then decoded if it is text.

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::header::CONTENT_TYPE;

use crate::markdown::meta_charset;

/// The most that is read, counted after unpacking.
pub(crate) const MAX_BYTES: usize = 5 << 20;
/// How far git looks for a NUL, and so how far a `<meta>` is looked for.
const SNIFF_BYTES: usize = 8000;

pub(crate) struct Body {
    bytes: Vec<u8>,
    content_type: Option<Mime>,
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
        let header = response.headers().get(CONTENT_TYPE);
        let content_type = header.and_then(|value| value.to_str().ok()?.parse::<Mime>().ok());
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        Ok(Self { bytes, content_type })
    }

    pub(crate) fn content(self) -> Content {
        let kept = &self.bytes[..self.bytes.len().min(MAX_BYTES)];
        let form = decode(kept, self.content_type.as_ref());
        Content { form, is_cut: self.bytes.len() > MAX_BYTES }
    }
}

fn decode(bytes: &[u8], content_type: Option<&Mime>) -> Form {
    let media_type = content_type.map_or("", Mime::essence_str);
    let is_html = matches!(media_type, "text/html" | "application/xhtml+xml");
    let charset = content_type.and_then(|it| it.get_param(mime::CHARSET));
    let encoding = charset.and_then(|it| encoding_of(it.as_str()));
    let encoding = encoding.or_else(|| if is_html { declared_in(bytes) } else { None });
    let (text, _, is_malformed) = encoding.unwrap_or(UTF_8).decode(bytes);

    let is_called_text =
        ["text/", "json", "xml", "script"].iter().any(|it| media_type.contains(it));
    if text.bytes().take(SNIFF_BYTES).any(|byte| byte == 0) || (is_malformed && !is_called_text) {
        Form::Binary(bytes.len())
    } else if is_html {
        Form::Html(text.into_owned())
    } else {
        Form::Text(text.into_owned())
    }
}

fn declared_in(html: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&html[..html.len().min(SNIFF_BYTES)]);
    // What could be read as ASCII is not UTF-16, whatever it says.
    encoding_of(&meta_charset(&start)?).map(Encoding::output_encoding)
}

fn encoding_of(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}
