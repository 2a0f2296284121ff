//! Stored JSON objects that hold the version of their format. No error quotes one, since it may
//! hold a secret.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::{fmt, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::Problem;

/// The newest version of a format, which is the one that is written.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    key: &'static str,
    version: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Damaged { line: usize },
    Newer { version: u32 },
}

impl Format {
    /// Its version is under the key `v`.
    pub const fn new(version: u32) -> Self {
        Self::under("v", version)
    }

    pub const fn under(key: &'static str, version: u32) -> Self {
        Self { key, version }
    }

    /// The version is read first, since a newer file may have any shape.
    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, Unreadable> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let damaged = |error: serde_json::Error| Unreadable::Damaged { line: error.line().max(1) };
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(json).map_err(damaged)?;
        match fields.get(self.key).and_then(|version| version.get().parse::<u32>().ok()) {
            None => Err(Unreadable::Damaged { line: 1 }),
            Some(version) if version > self.version => Err(Unreadable::Newer { version }),
            Some(_) => serde_json::from_slice(json).map_err(damaged),
        }
    }

    /// `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<Option<T>, Problem> {
        let unreadable = |why: &dyn fmt::Display| {
            Problem::failed(format!("cannot read {}: {why}", path.display()))
        };
        match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unreadable(&error)),
            Ok(bytes) => {
                self.decode(&bytes).map(Some).map_err(|why| unreadable(&why).hint(why.hint()))
            }
        }
    }

    /// What to write for a struct or a map: the version, and then its fields.
    pub fn stamp<T: Serialize>(self, content: T) -> impl Serialize {
        #[derive(Serialize)]
        struct Stamped<T> {
            #[serde(flatten)]
            version: BTreeMap<&'static str, u32>,
            #[serde(flatten)]
            content: T,
        }
        Stamped { version: BTreeMap::from([(self.key, self.version)]), content }
    }
}

impl Unreadable {
    fn hint(self) -> &'static str {
        match self {
            Self::Damaged { .. } => "mend the file, or remove it",
            Self::Newer { .. } => "upgrade stell; the file has not been changed",
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged { line } => write!(f, "line {line} is damaged"),
            Self::Newer { version } => {
                write!(f, "it has format version {version}, from a newer stell")
            }
        }
    }
}

impl std::error::Error for Unreadable {}

impl From<Unreadable> for io::Error {
    fn from(why: Unreadable) -> Self {
        Self::new(ErrorKind::InvalidData, why)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    const FORMAT: Format = Format::new(2);

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Tool {
        /// Its own, and not the format's.
        version: String,
    }

    fn decode(json: &str) -> Result<Tool, Unreadable> {
        FORMAT.decode(json.as_bytes())
    }

    #[test]
    fn what_is_stamped_reads_back_also_as_an_editor_saves_it() {
        let tool = || Tool { version: "9.1".into() };
        let json = serde_json::to_string_pretty(&FORMAT.stamp(tool())).unwrap();

        assert_eq!(json, "{\n  \"v\": 2,\n  \"version\": \"9.1\"\n}");
        assert_eq!(decode(&json), Ok(tool()));
        assert_eq!(decode(&format!("\u{feff}{}\r\n", json.replace('\n', "\r\n"))), Ok(tool()));
        assert_eq!(decode(r#"{"version": "9.1", "v": 1 }"#), Ok(tool()));
    }

    #[test]
    fn a_newer_file_is_told_from_a_damaged_one_whatever_its_shape() {
        assert_eq!(decode(r#"{"v":3,"version":[]}"#), Err(Unreadable::Newer { version: 3 }));
        assert_eq!(decode("{\"v\":2,\n\"version\":7}"), Err(Unreadable::Damaged { line: 2 }));
        for json in ["", "[2]", r#"{"v":2,"ver"#, r#"{"version":"9.1"}"#, r#"{"v":"2"}"#] {
            assert_eq!(decode(json), Err(Unreadable::Damaged { line: 1 }), "{json}");
        }
        let under_another_key = Format::under("version", 1).decode::<Tool>(br#"{"version":2}"#);
        assert_eq!(under_another_key, Err(Unreadable::Newer { version: 2 }));
    }
}
