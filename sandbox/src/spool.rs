//! A job's output on disk: a file of bounded size that holds the latest part of a stream.
//!
//! The job's warden writes it, so it fills whether or not a supervisor lives. A header of four
//! words comes first, and then a ring of bytes. A lock on the file keeps the two in step.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

const VERSION: u64 = u64::from_le_bytes(*b"spool 1\n");
const HEADER_BYTES: u64 = 32;

/// The words of the header, by their offset.
#[derive(Clone, Copy)]
enum Word {
    Version = 0,
    Length = 8,
    Bookmark = 16,
    /// One more than the status as `waitpid` gives it, or zero.
    Status = 24,
}

/// The output of one job, and how it ended. Positions count from the start of the stream.
#[derive(Debug)]
pub struct Spool(File);

/// A stretch of a [`Spool`].
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Spool {
    /// How much of the latest output is kept.
    pub const CAPACITY: u64 = 4 << 20;

    pub(crate) fn create(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let spool = Self(options.write(true).create(true).truncate(true).mode(0o600).open(path)?);
        spool.set(Word::Status, 0)?;
        spool.set(Word::Version, VERSION)?;
        Ok(spool)
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let spool = Self(File::options().read(true).write(true).open(path)?);
        match spool.get(Word::Version)? {
            VERSION => Ok(spool),
            _ => Err(io::Error::other("it was written by another version of stell")),
        }
    }

    /// How many bytes the job has printed.
    pub fn length(&self) -> io::Result<u64> {
        self.locked(|| self.get(Word::Length))
    }

    /// What is still kept of the stream from `start` on, up to `limit` bytes.
    pub fn read(&self, start: u64, limit: u64) -> io::Result<Excerpt> {
        self.locked(|| {
            let length = self.get(Word::Length)?;
            let start = start.clamp(length.saturating_sub(Self::CAPACITY), length);
            let mut bytes = vec![0; limit.min(length - start) as usize];
            let (offset, room) = place(start, bytes.len());
            let (before_wrap, after_wrap) = bytes.split_at_mut(room);
            self.0.read_exact_at(before_wrap, offset)?;
            self.0.read_exact_at(after_wrap, HEADER_BYTES)?;
            Ok(Excerpt { start, bytes })
        })
    }

    /// How far the reader has come.
    pub fn bookmark(&self) -> io::Result<u64> {
        self.get(Word::Bookmark)
    }

    pub fn set_bookmark(&self, position: u64) -> io::Result<()> {
        self.set(Word::Bookmark, position)
    }

    /// `None` while the job runs, and for good if its warden was killed.
    pub fn status(&self) -> io::Result<Option<ExitStatus>> {
        let status = self.locked(|| self.get(Word::Status))?.checked_sub(1);
        Ok(status.map(|status| ExitStatus::from_raw(status as i32)))
    }

    fn locked<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.0.lock()?;
        let outcome = work();
        self.0.unlock().and(outcome)
    }

    fn get(&self, word: Word) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, word as u64)?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn set(&self, word: Word, value: u64) -> io::Result<()> {
        self.0.write_all_at(&value.to_le_bytes(), word as u64)
    }
}

impl AsFd for Spool {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The warden's end of a new [`Spool`].
pub(crate) struct Spooler {
    spool: Spool,
    length: u64,
}

impl Spooler {
    pub(crate) fn new(file: OwnedFd) -> Self {
        Self { spool: Spool(file.into()), length: 0 }
    }

    /// Takes at most [`Spool::CAPACITY`] bytes at once.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (spool, length) = (&self.spool, self.length + bytes.len() as u64);
        let (offset, room) = place(self.length, bytes.len());
        spool.locked(|| {
            spool.0.write_all_at(&bytes[..room], offset)?;
            spool.0.write_all_at(&bytes[room..], HEADER_BYTES)?;
            spool.set(Word::Length, length)
        })?;
        self.length = length;
        Ok(())
    }

    pub(crate) fn finish(self, status: i32) -> io::Result<()> {
        self.spool.locked(|| self.spool.set(Word::Status, u64::from(status.cast_unsigned()) + 1))
    }
}

/// Where a position lies in the file, and how many of `count` bytes fit before the ring wraps.
fn place(position: u64, count: usize) -> (u64, usize) {
    let index = position % Spool::CAPACITY;
    (HEADER_BYTES + index, count.min((Spool::CAPACITY - index) as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_bytes_are_kept_in_a_file_that_stops_growing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut spooler = Spooler::new(Spool::create(file.path()).unwrap().0.into());
        let stream = Vec::from_iter((0..=250).cycle().take(Spool::CAPACITY as usize + 100_000));
        stream.chunks(60_001).try_for_each(|chunk| spooler.append(chunk)).unwrap();

        let spool = Spool::open(file.path()).unwrap();
        let kept = spool.read(0, u64::MAX).unwrap();
        assert!(kept.start == 100_000 && kept.bytes == stream[100_000..]);
        assert_eq!(file.as_file().metadata().unwrap().len(), HEADER_BYTES + Spool::CAPACITY);
        assert_eq!(spool.status().unwrap(), None);
        spooler.finish(0).unwrap();
        assert!(spool.status().unwrap().unwrap().success());
    }
}
