//! The end of what a server has printed and logged.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::lock;

const KEPT_BYTES: usize = 128 << 10;
const READ_BYTES: usize = 64 << 10;
/// After each read, so that a server which never stops printing cannot keep a core busy here.
const PAUSE: Duration = Duration::from_millis(1);

/// Its clones share one text.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<Tail>>);

#[derive(Debug, Default)]
struct Tail {
    kept: VecDeque<u8>,
    /// How many bytes came before those.
    dropped: u64,
}

impl Log {
    pub fn write(&self, bytes: impl AsRef<[u8]>) {
        let Tail { kept, dropped } = &mut *lock(&self.0);
        kept.extend(bytes.as_ref());
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
        *dropped += excess as u64;
    }

    /// Takes in all that `source` has, until its end.
    pub async fn fill_from(self, mut source: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; READ_BYTES];
        while let Ok(length @ 1..) = source.read(&mut buffer).await {
            self.write(&buffer[..length]);
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// How much has been written.
    pub fn position(&self) -> u64 {
        let tail = lock(&self.0);
        tail.dropped + tail.kept.len() as u64
    }

    pub fn text(&self) -> String {
        self.text_since(0)
    }

    pub fn text_since(&self, position: u64) -> String {
        let Tail { kept, dropped } = &mut *lock(&self.0);
        let text = kept.make_contiguous().get(position.saturating_sub(*dropped) as usize..);
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }
}
