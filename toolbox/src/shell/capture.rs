//! Keeps both ends of a stream of any length, and its latest part for those who watch.
//!
//! Bytes are only copied as they arrive, never examined, so a flood drains at the pipe's speed.

use bstr::ByteSlice;

use crate::text::{self, PAGE_BYTES};

/// The end gets more, because that is where builds and tests give their verdict.
const HEAD_BYTES: usize = 12_000;
const TAIL_BYTES: usize = PAGE_BYTES - HEAD_BYTES - 1_000;
const NEWS_BYTES: usize = 4_096;

/// Bytes kept beyond each budget, so that the cut can be made between characters.
const SLACK: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Capture {
    head: Vec<u8>,
    /// The latest bytes, which overlap `head` while the stream is short.
    recent: Vec<u8>,
    total: u64,
    /// How many bytes have been given out as news, or passed over.
    reported: u64,
}

impl Capture {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        let room = HEAD_BYTES + SLACK - self.head.len();
        self.head.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.recent.extend_from_slice(bytes);
        if self.recent.len() > 4 * PAGE_BYTES {
            self.recent.drain(..self.recent.len() - PAGE_BYTES);
        }
        self.total += bytes.len() as u64;
    }

    /// The end of what has come since the last call. Half a character waits for its other half.
    pub(super) fn news(&mut self) -> String {
        let unreported = self.total - self.reported;
        let fresh = self.latest(unreported.min((NEWS_BYTES + SLACK) as u64) as usize);
        let unfinished = fresh.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let whole = fresh[..fresh.len() - unfinished].to_str_lossy();
        let shown = text::tail(&whole, NEWS_BYTES);
        let gap = if shown.len() < whole.len() { "\n[…]\n" } else { "" };
        let news = [gap, shown].concat();
        self.reported = self.total - unfinished as u64;
        news
    }

    /// All of the stream or, if that is too much, its two ends and what lies between.
    pub(super) fn into_text(self) -> String {
        let latest = self.latest(PAGE_BYTES).to_str_lossy();
        if latest.len() <= HEAD_BYTES + TAIL_BYTES {
            return latest.into_owned();
        }
        let head = self.head.to_str_lossy();
        let (head, tail) = (text::head(&head, HEAD_BYTES), text::tail(&latest, TAIL_BYTES));
        format!(
            "{head}\n[… The middle is left out: the output had {} bytes. To see it all, send it \
             to a file and use grep or read_file. …]\n{tail}",
            self.total
        )
    }

    fn latest(&self, count: usize) -> &[u8] {
        &self.recent[self.recent.len().saturating_sub(count)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_does_not_grow_with_the_stream() {
        let mut capture = Capture::default();
        for _ in 0..16_384 {
            capture.push(&[b'y'; 65_536]);
        }
        assert!(capture.head.capacity() + capture.recent.capacity() < 1 << 20);
        assert!(capture.into_text().contains("1073741824 bytes"));
    }

    #[test]
    fn news_holds_back_half_a_character() {
        let mut capture = Capture::default();
        let (first, second) = "a漢b".as_bytes().split_at(2);
        capture.push(first);
        assert_eq!(capture.news(), "a");
        capture.push(second);
        assert_eq!(capture.news(), "漢b");
        assert_eq!(capture.news(), "");
    }
}
