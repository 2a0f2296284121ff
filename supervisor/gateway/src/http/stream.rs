//! From the bytes of a body to a reply or a fault, without any I/O.

use serde_json::Value;

use super::frames::{Frame, Framer};
use crate::dialect::{Dialect, Flow, Reader};
use crate::fault::{Cause, Fault};
use crate::reply::{Draft, Watcher};

/// A reply of 128,000 tokens, each in an event of its own, comes to about 40 MiB.
const MAX_STREAM: usize = 128 << 20;
const MAX_STRAY: usize = 64 << 10;

pub(super) struct Stream<'a> {
    framer: Framer,
    reader: Box<dyn Reader>,
    draft: Draft<'a>,
    flow: Flow,
    /// How many more bytes may come.
    room: usize,
    /// What came that was no event. It explains a stream that ends without a reply.
    stray: String,
}

impl<'a> Stream<'a> {
    pub(super) fn new(dialect: &dyn Dialect, watcher: Watcher<'a>) -> Self {
        Self {
            framer: Framer::new(dialect.framing()),
            reader: dialect.reader(),
            draft: Draft::new(watcher),
            flow: Flow::More,
            room: MAX_STREAM,
            stray: String::new(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) -> Result<Flow, Fault> {
        self.room = self.room.checked_sub(bytes.len()).ok_or_else(|| {
            Fault::new(Cause::Lasting, format!("its reply went on past {} MiB", MAX_STREAM >> 20))
        })?;
        let frames = self.framer.feed(bytes);
        self.read(frames)
    }

    /// Whether the model has finished, so that at most the token counts are still to come.
    pub(super) fn has_stopped(&self) -> bool {
        self.draft.stop.is_some()
    }

    pub(super) fn finish(mut self) -> Result<Draft<'a>, Fault> {
        let frames = self.framer.finish();
        self.read(frames)?;
        if self.has_stopped() {
            self.reader.finish(&mut self.draft);
            Ok(self.draft)
        } else if self.stray.is_empty() {
            Err(Fault::new(Cause::Passing, "the stream ended before the reply did"))
        } else if self.stray.trim_start().starts_with('<') {
            Err(Fault::new(Cause::NotFound, format!("it sent a web page: {}", self.stray)))
        } else {
            Err(Fault::of_stream(&self.stray))
        }
    }

    fn read(&mut self, frames: Vec<Frame>) -> Result<Flow, Fault> {
        for frame in frames {
            match frame {
                _ if self.flow == Flow::End => break,
                Frame::Error(complaint) => return Err(Fault::of_stream(&complaint)),
                Frame::Stray(line) if self.stray.len() < MAX_STRAY => self.stray.push_str(&line),
                Frame::Stray(_) => {}
                Frame::Data(data) => self.flow = self.event(&data)?,
            }
        }
        Ok(self.flow)
    }

    fn event(&mut self, data: &str) -> Result<Flow, Fault> {
        if data == "[DONE]" {
            return Ok(Flow::End);
        }
        // Skipping an event would leave a hole in a file that the model is writing.
        let event: Value = serde_json::from_str(data)
            .map_err(|_| Fault::new(Cause::Passing, format!("an event is not JSON: {data}")))?;
        if !event["error"].is_null() || event["type"] == "error" || event["object"] == "error" {
            return Err(Fault::of_stream(data));
        }
        self.reader.read(&event, &mut self.draft)
    }
}
