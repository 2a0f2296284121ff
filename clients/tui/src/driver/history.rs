//! The file of earlier messages: one JSON string a line, oldest first.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use stell_proto::{Home, Problem};

const KEPT: usize = 1000;
/// A longer message is a paste, and is recalled only until stell is left.
const MAX_MESSAGE_BYTES: usize = 8192;

fn path(home: &Home) -> PathBuf {
    home.path().join("history.v1.jsonl")
}

pub(super) fn read(home: &Home) -> Result<Vec<String>, Problem> {
    read_and_cut(home).map_err(|error| unusable(home, &error))
}

fn unusable(home: &Home, error: &io::Error) -> Problem {
    Problem::failed(format!("cannot keep the history in {}: {error}", path(home).display()))
}

/// A line that is torn is passed over. A file of twice the length is cut back.
fn read_and_cut(home: &Home) -> io::Result<Vec<String>> {
    let bytes = match fs::read(path(home)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => bytes?,
    };
    let lines = Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n'));
    let kept = &lines[lines.len().saturating_sub(KEPT)..];
    if lines.len() > 2 * KEPT {
        stell_proto::replace_file(&path(home), &kept.concat())?;
    }
    Ok(kept.iter().filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

pub(super) fn append(home: &Home, message: &str) -> Result<(), Problem> {
    if message.len() > MAX_MESSAGE_BYTES {
        return Ok(());
    }
    home.create()?;
    let line = format!("{}\n", serde_json::Value::from(message));
    let file = File::options().create(true).append(true).mode(0o600).open(path(home));
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .map_err(|error| unusable(home, &error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_history_keeps_the_newest_messages_and_passes_over_damage() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        fs::write(path(&home), "\"old\"\n".repeat(3 * KEPT) + "\"torn\n").unwrap();
        append(&home, "two\nlines").unwrap();
        append(&home, &"x".repeat(MAX_MESSAGE_BYTES + 1)).unwrap();

        let messages = read(&home).unwrap();

        assert_eq!((messages.len(), messages.last().unwrap().as_str()), (KEPT - 1, "two\nlines"));
        assert_eq!(fs::read_to_string(path(&home)).unwrap().lines().count(), KEPT);
    }
}
