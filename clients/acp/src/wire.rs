//! Lines on stdin and stdout. The library's own transport gives up at a byte that is not UTF-8,
//! and takes a line of any length.

use std::io;

use agent_client_protocol::Lines;
use encoding_rs::UTF_8;
use futures::{Sink, Stream, sink, stream};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

/// Far above what a prompt may hold, so that a large one is refused under its own id.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// It is not JSON, so the editor gets it back in a parse error.
const TOO_LONG: &str = "a line of more than 64 MiB";

pub(crate) fn stdio()
-> Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>
{
    let outgoing = sink::unfold(tokio::io::stdout(), |mut stdout, line: String| async move {
        let written = stdout.write_all((line + "\n").as_bytes()).await;
        match written.and(stdout.flush().await) {
            // An editor that has died closes stdin too, which ends the sessions in good order.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(stdout),
        }
    });
    let incoming = stream::try_unfold(BufReader::new(tokio::io::stdin()), |mut stdin| async move {
        Ok(next_line(&mut stdin).await?.map(|line| (line, stdin)))
    });
    Lines::new(outgoing, incoming)
}

/// The next line that is not blank.
async fn next_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let (mut bytes, mut is_too_long) = (Vec::new(), false);
    loop {
        bytes.clear();
        let length = input.take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes).await?;
        if length as u64 > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            is_too_long = true;
            continue;
        } else if is_too_long {
            return Ok(Some(TOO_LONG.to_owned()));
        } else if length == 0 {
            return Ok(None);
        }
        let text = UTF_8.decode_with_bom_removal(&bytes).0;
        let line = text.trim();
        if !line.is_empty() {
            return Ok(Some(line.to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn lines(mut input: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some(line) = next_line(&mut input).await.unwrap() {
            lines.push(line);
        }
        lines
    }

    #[tokio::test]
    async fn marks_blank_lines_and_line_endings_make_no_difference() {
        assert_eq!(lines(b"\xef\xbb\xbf{}\r\n\r\n \n[\xff]").await, ["{}", "[\u{fffd}]"]);
    }

    #[tokio::test]
    async fn a_line_over_the_limit_is_skipped_whole() {
        let longest = "x".repeat(MAX_LINE_BYTES as usize);
        assert_eq!(lines(format!("{longest}x{{}}\n[]\n").as_bytes()).await, [TOO_LONG, "[]"]);
        assert!(lines(format!("{longest}\n[]").as_bytes()).await == [&longest, "[]"]);
    }
}
