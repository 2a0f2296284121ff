//! Reading a log, also while it grows.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::Deserialize;
use stell_proto::LOG_VERSION;
use stell_proto::v1::Event;

use crate::Error;

/// One read takes about this many bytes, so that a reader's memory does not grow with the log.
const BATCH_BYTES: u64 = 256 << 10;

/// A place in a log. It holds no open file.
#[derive(Clone, Debug)]
pub struct Reader {
    path: PathBuf,
    offset: u64,
    lines: u64,
    seq: u64,
}

/// A line that has its line break.
#[derive(Debug, PartialEq)]
pub enum Line {
    Event(Box<Event>),
    Damaged(Damage),
}

/// Something wrong in the middle of a log. The events around it are whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    path: PathBuf,
    line: u64,
    cause: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, cause } = self;
        write!(f, "{} is damaged at line {line} ({cause}); the rest is kept", path.display())
    }
}

impl Reader {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, lines: 0, seq: 0 }
    }

    /// How many bytes lie behind it.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The last event that it has read.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Syncs all that has been written, without holding up the writer, whose own next sync still
    /// learns of a failure.
    pub fn sync(&self) -> Result<(), Error> {
        let synced = File::open(&self.path).and_then(|file| file.sync_data());
        synced.map_err(Error::io("sync", &self.path))
    }

    /// The next few lines that end within the first `length` bytes. Empty when there are none.
    pub fn read(&mut self, length: u64) -> Result<Vec<Line>, Error> {
        let (start, mut lines) = (self.offset, Vec::new());
        if start >= length {
            return Ok(lines);
        }
        let mut file = File::open(&self.path).map_err(Error::io("read", &self.path))?;
        file.seek(SeekFrom::Start(start)).map_err(Error::io("read", &self.path))?;
        let mut input = BufReader::new(file.take(length - start));
        let mut text = Vec::new();
        while lines.is_empty() || self.offset - start < BATCH_BYTES {
            text.clear();
            input.read_until(b'\n', &mut text).map_err(Error::io("read", &self.path))?;
            if !text.ends_with(b"\n") {
                break;
            }
            self.take_line(&text, &mut lines)?;
            self.offset += text.len() as u64;
        }
        Ok(lines)
    }

    /// Visits every event up to `length`, and returns the damage that it met.
    pub fn fold(
        &mut self,
        length: u64,
        mut visit: impl FnMut(&Event),
    ) -> Result<Vec<Damage>, Error> {
        let mut damage = Vec::new();
        loop {
            let lines = self.read(length)?;
            if lines.is_empty() {
                return Ok(damage);
            }
            for line in lines {
                match line {
                    Line::Event(event) => visit(&event),
                    Line::Damaged(found) => damage.push(found),
                }
            }
        }
    }

    fn take_line(&mut self, text: &[u8], lines: &mut Vec<Line>) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }

        self.lines += 1;
        let parsed = serde_json::from_slice::<Event>(text);
        let version = match &parsed {
            Ok(event) => event.v,
            Err(_) => serde_json::from_slice(text).map_or(0, |Versioned { v }| v),
        };
        if version > LOG_VERSION {
            return Err(Error::Newer { path: self.path.clone(), version });
        }
        let damaged = |cause: String| {
            Line::Damaged(Damage { path: self.path.clone(), line: self.lines, cause })
        };
        match parsed {
            Ok(event) if event.seq > self.seq => {
                if event.data.is_none() {
                    lines.push(damaged(format!("event {} cannot be understood", event.seq)));
                } else if event.seq > self.seq + 1
                    && !matches!(lines.last(), Some(Line::Damaged(_)))
                {
                    lines.push(damaged(format!("events before {} are missing", event.seq)));
                }
                self.seq = event.seq;
                lines.extend(event.data.is_some().then(|| Line::Event(Box::new(event))));
            }
            Ok(event) => lines.push(damaged(format!("event {} is out of order", event.seq))),
            Err(_) if text.trim_ascii().is_empty() => {}
            Err(_) => lines.push(damaged("it is not an event".to_owned())),
        }
        Ok(())
    }
}
