//! Fetching a page to be read, and making a request whose reply is shown as it came.

use std::fmt::Write;

use reqwest::header::{self, HeaderName};

use crate::body::{Content, Form, MAX_BYTES};
use crate::client::Reply;
use crate::{Client, Error, Network, Request, markdown, page};

const URL_BYTES: usize = 2_000;
const HEADER_BYTES: usize = 1_000;
const HEADING_BYTES: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum View {
    /// HTML as Markdown, and only the headers that say what and where the page is.
    Readable,
    Raw,
}

impl<N: Network> Client<'_, N> {
    /// A page from the byte `offset` of its text on, with HTML as Markdown. A status other than
    /// success is an error.
    pub async fn fetch(&mut self, request: Request, offset: usize) -> Result<String, Error> {
        let reply = self.follow(request).await?;
        let status = reply.status;
        let page = show(reply, View::Readable, offset, true).await?;
        match status.is_success() {
            true => Ok(page),
            false => Err(Error::Failed(format!("The server answered {status}.\n{page}"))),
        }
    }

    /// A reply of any status, with its headers and its body from the byte `offset` on.
    pub async fn request(&mut self, request: Request, offset: usize) -> Result<String, Error> {
        let may_repeat = request.is_safe();
        // Once such a request is made, no mistake in the offset may cost its reply.
        let offset = if may_repeat { offset } else { 0 };
        show(self.follow(request).await?, View::Raw, offset, may_repeat).await
    }
}

async fn show(reply: Reply, view: View, offset: usize, may_repeat: bool) -> Result<String, Error> {
    let shown = tokio::task::spawn_blocking(move || render(reply, view, offset, may_repeat)).await;
    shown.map_err(|_| Error::Failed("the reply could not be turned into text".into()))?
}

fn render(reply: Reply, view: View, offset: usize, may_repeat: bool) -> Result<String, Error> {
    let heading = heading(&reply, view);
    let Content { form, is_cut } = reply.body.content();
    let mut notes = Vec::new();
    let text = match form {
        Form::Html(html) if view == View::Readable => markdown::of(&html).unwrap_or_else(|| {
            notes.push("The page is too intricate to convert, so this is its HTML.".into());
            html
        }),
        Form::Html(text) | Form::Text(text) => text,
        Form::Binary(bytes) => {
            notes.push(format!(
                "The body is {bytes} bytes of binary data, and is not shown. To save it, use curl \
                 in run_shell."
            ));
            String::new()
        }
    };
    if is_cut {
        notes.push(format!("Only the first {} MiB of the body were read.", MAX_BYTES >> 20));
    }
    if reply.status.is_redirection() && reply.headers.contains_key(header::LOCATION) {
        notes.push(
            "The redirect was not followed: it leads to no http(s) URL, or would take a body or a \
             change to another origin."
                .into(),
        );
    }
    let page = page::of(&heading, &text, offset, |next| match may_repeat {
        true => format!("For more, call again with offset={next}."),
        false => "The rest is left out. Calling again would repeat the request.".into(),
    })?;
    Ok(notes.iter().fold(page, |page, note| format!("{page}\n[{note}]")))
}

fn heading(reply: &Reply, view: View) -> String {
    let mut heading = format!("{} from {}\n", reply.status, reply.request.shown_url(URL_BYTES));
    let is_shown = |name: &HeaderName| {
        view == View::Raw || [header::CONTENT_TYPE, header::LOCATION].contains(name)
    };
    for (name, value) in reply.headers.iter().filter(|(name, _)| is_shown(name)) {
        if heading.len() > HEADING_BYTES {
            heading.push_str("(further headers are left out)\n");
            break;
        }
        let header = format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()));
        _ = writeln!(heading, "{}", page::line(&header, HEADER_BYTES));
    }
    heading
}
