//! Cutting a body into frames, however the network has cut it.
//!
//! The SSE libraries follow the standard and discard what it does not define. But an `error:`
//! field and a body of bare JSON are just how model servers report a failure after status 200.

use std::mem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    ServerSentEvents,
    JsonLines,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Frame {
    Data(String),
    Error(String),
    /// A line that is no part of an event.
    Stray(String),
}

pub(super) struct Framer {
    framing: Framing,
    /// Bytes, since a character may be cut in two.
    line: Vec<u8>,
    previous: u8,
    /// The event so far, and what its name makes of it.
    data: String,
    kind: fn(String) -> Frame,
}

impl Framer {
    pub(super) fn new(framing: Framing) -> Self {
        Self { framing, line: Vec::new(), previous: 0, data: String::new(), kind: Frame::Data }
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let Some((&last, text)) = piece.split_last() else { continue };
            match (mem::replace(&mut self.previous, last), text, last) {
                (b'\r', [], b'\n') => {}
                (_, _, b'\n' | b'\r') => {
                    self.line.extend_from_slice(text);
                    frames.extend(self.end_line());
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
        frames
    }

    /// The frames that the end of the body completes, since some servers omit the last line break.
    pub(super) fn finish(&mut self) -> Vec<Frame> {
        self.end_line().into_iter().chain(self.end_event()).collect()
    }

    fn end_line(&mut self) -> Option<Frame> {
        let line = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}');
        if line.trim().is_empty() {
            return self.end_event();
        }
        if self.framing == Framing::JsonLines {
            return Some(Frame::Data(line.to_owned()));
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        match (field, value.trim()) {
            ("data", data) => self.data.extend([data, "\n"]),
            ("error", complaint) => return Some(Frame::Error(complaint.to_owned())),
            ("event", "error") => self.kind = Frame::Error,
            ("" | "event" | "id" | "retry", _) => {}
            _ => return Some(Frame::Stray(line.to_owned())),
        }
        None
    }

    fn end_event(&mut self) -> Option<Frame> {
        let kind = mem::replace(&mut self.kind, Frame::Data);
        let mut data = mem::take(&mut self.data);
        data.truncate(data.trim_end().len());
        (!data.is_empty()).then(|| kind(data))
    }
}
