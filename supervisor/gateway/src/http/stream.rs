//! From the bytes of a body to a reply or a fault, without any I/O.

use serde_json::Value;

use super::frames::{Frame, Framer};
use crate::dialect::{Dialect, Flow, Reader};
use crate::fault::{Cause, Fault};
use crate::reply::Draft;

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
    pub(super) fn new(dialect: &dyn Dialect, draft: Draft<'a>) -> Self {
        Self {
            framer: Framer::new(dialect.framing()),
            reader: dialect.reader(),
            draft,
            flow: Flow::More,
            room: MAX_STREAM,
            stray: String::new(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) -> Result<Flow, Fault> {
        self.room = self.room.checked_sub(bytes.len()).ok_or_else(|| {
            Fault::new(Cause::Endless, format!("its reply went on past {} MiB", MAX_STREAM >> 20))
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;
    use stell_proto::v1::{ModelRequest, Part, Stop, Usage};

    use super::*;
    use crate::tests::samples::{APIS, TEXT, body};
    use crate::{Api, Progress};

    type Outcome = Result<(Vec<Part>, Usage, Option<Stop>), Fault>;

    fn read<'a>(api: Api, pieces: impl IntoIterator<Item = &'a [u8]>) -> (Outcome, Vec<Progress>) {
        let shown = Mutex::new(Vec::new());
        let watcher = |mut progress| {
            // A damaged id is replaced by a random one.
            if let Progress::Call(call) = &mut progress {
                call.id.clear();
            } else if let Progress::Sealed(part) = &mut progress {
                part.kind.take_if(|kind| matches!(kind, stell_proto::v1::part::Kind::Call(_)));
            }
            shown.lock().unwrap().push(progress);
        };
        let request = ModelRequest::default();
        let mut stream = Stream::new(api.dialect().unwrap(), Draft::new(&request, &watcher));
        let fed = pieces.into_iter().try_for_each(|piece| stream.feed(piece).map(drop));
        let outcome =
            fed.and_then(|()| stream.finish()).map(|draft| (draft.parts, draft.usage, draft.stop));
        (outcome, shown.into_inner().unwrap())
    }

    #[test]
    fn every_line_ending_is_read_even_one_byte_at_a_time() {
        for (api, ending) in
            APIS.into_iter().flat_map(|api| ["\n", "\r\n", "\r"].map(|end| (api, end)))
        {
            let body =
                format!("\u{feff}{}", body(api).replace('\r', "").trim_end().replace('\n', ending));
            let (parts, ..) = read(api, body.as_bytes().chunks(1)).0.unwrap();
            assert!(parts.iter().any(|part| part.as_text() == Some(TEXT)), "{api:?} {ending:?}");
        }
    }

    #[test]
    fn an_event_may_span_lines() {
        let body = "data: {\"choices\":\r\ndata: [{\"finish_reason\":\"length\"}]}\r\n\r\n";
        assert_eq!(
            read(Api::OpenAiChat, body.as_bytes().chunks(1)).0.unwrap().2,
            Some(Stop::Truncated)
        );
    }

    #[test]
    fn a_stream_is_bounded() {
        let request = ModelRequest::default();
        let draft = Draft::new(&request, &|_| ());
        let mut stream = Stream { room: 10, ..Stream::new(Api::Gemini.dialect().unwrap(), draft) };
        assert_eq!(stream.feed(b"data: 1234"), Ok(Flow::More));
        assert_eq!(stream.feed(b"5").unwrap_err().cause, Cause::Endless);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_split_of_a_sound_or_damaged_body_reads_the_same(
            api in select(&APIS[..]),
            damage in prop::collection::vec(any::<(Index, u8)>(), 0..3),
            cuts in prop::collection::vec(any::<Index>(), 1..200),
        ) {
            let mut body = body(api).into_bytes();
            for (place, byte) in damage {
                *place.get_mut(&mut body) = byte;
            }
            let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(body.len())).collect();
            cuts.extend([0, body.len()]);
            cuts.sort_unstable();
            let pieces = cuts.windows(2).map(|cut| &body[cut[0]..cut[1]]);
            prop_assert_eq!(read(api, pieces), read(api, [&body[..]]));
        }
    }
}
