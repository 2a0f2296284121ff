//! The spans that wait for a collector, in bounded memory.

use std::collections::VecDeque;

use prost::Message;

use crate::wire::WireSpan;

const MAX_BYTES: usize = 8 << 20;
/// Well below the 4 MiB at which collectors refuse a request.
const BATCH_BYTES: usize = 512 << 10;

/// Sizes are those of the encoded spans.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    spans: VecDeque<(WireSpan, usize)>,
    bytes: usize,
}

impl Queue {
    /// Returns how many old spans have had to make room. A turn's own span comes last, and a
    /// trace is of little use without it.
    pub(crate) fn push(&mut self, span: WireSpan) -> u64 {
        let size = span.encoded_len();
        self.spans.push_back((span, size));
        self.bytes += size;
        let mut dropped = 0;
        while self.bytes > MAX_BYTES && self.pop().is_some() {
            dropped += 1;
        }
        dropped
    }

    /// Takes the oldest, as many as make a request.
    pub(crate) fn batch(&mut self) -> Vec<WireSpan> {
        let (before, mut batch) = (self.bytes, Vec::new());
        while before - self.bytes < BATCH_BYTES
            && let Some(span) = self.pop()
        {
            batch.push(span);
        }
        batch
    }

    fn pop(&mut self) -> Option<WireSpan> {
        let (span, size) = self.spans.pop_front()?;
        self.bytes -= size;
        Some(span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_its_oldest_and_is_emptied_in_batches() {
        let mut queue = Queue::default();
        // Eighty-one of these fit, and six pass the size of a batch.
        let span = |flags| WireSpan { flags, name: "x".repeat(100 << 10), ..Default::default() };
        let dropped: u64 = (1..=91).map(|number| queue.push(span(number))).sum();
        assert_eq!(dropped, 10);
        let first: Vec<_> = queue.batch().iter().map(|span| span.flags).collect();
        assert_eq!(first, [11, 12, 13, 14, 15, 16]);
        while !queue.batch().is_empty() {}
        assert_eq!(queue.bytes, 0);
    }
}
