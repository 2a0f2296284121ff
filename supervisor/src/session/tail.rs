//! Following a log from the runtime's threads.

use stell_store::{Error, Line, Reader};
use tokio::task::block_in_place;

/// So little has usually just been written, and is read sooner than a thread is handed over.
const FRESH_BYTES: u64 = 16 << 10;

/// As [`Reader::read`].
pub(crate) fn read(reader: &mut Reader, length: u64) -> Result<Vec<Line>, Error> {
    if length <= reader.offset() + FRESH_BYTES {
        reader.read(length)
    } else {
        block_in_place(|| reader.read(length))
    }
}
