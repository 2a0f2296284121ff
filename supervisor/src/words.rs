//! Making messages for the log, and cutting text to size.

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Purpose, UserMessage};
pub(crate) use stell_store::title_of;

pub(crate) fn message(author: Author, text: &str) -> Data {
    Data::UserMessage(UserMessage {
        text: text.to_owned(),
        author: author.into(),
        ..Default::default()
    })
}

/// A message of stell's that it must know again after a crash.
pub(crate) fn notice(purpose: Purpose, about: u64, text: String) -> Data {
    let (author, purpose) = (Author::Stell.into(), purpose.into());
    Data::UserMessage(UserMessage { text, author, purpose, about, ..Default::default() })
}

/// The first `limit` bytes or fewer, and a mark if there was more.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.floor_char_boundary(limit) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The text, or `limit` bytes from its two ends and more from the last.
pub(crate) fn abridge(text: &str, limit: usize) -> String {
    let Some(excess) = text.len().checked_sub(limit).filter(|excess| *excess > 0) else {
        return text.to_owned();
    };
    let (head, tail) =
        (text.floor_char_boundary(limit / 4), text.ceil_char_boundary(limit / 4 + excess));
    format!("{}\n[…]\n{}", &text[..head], &text[tail..])
}

/// Names a few of many, as in `a, b and 7 more`.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>, limit: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
