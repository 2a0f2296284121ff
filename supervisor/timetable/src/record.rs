//! A schedule or a goal as it is stored.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stell_proto::Problem;
use stell_proto::v1::Overrides;
use stell_proto::versioned::Format;

const FORMAT: Format = Format::new(1);
const ID_DIGITS: usize = 8;

/// Names a schedule or a goal, and its file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(String);

/// A schedule or a goal.
pub trait Kind: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Which is also the name of its command.
    const NOUN: &'static str;

    /// What it is for, in the user's words.
    fn subject(&self) -> &str;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record<T> {
    pub created: Timestamp,
    pub charter: Charter,
    /// What keeps it from going on, such as the lack of a key.
    pub hold: Option<String>,
    pub state: T,
}

/// Where and how its turns run, as the client that added it said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    pub directory: String,
    /// The client's, without its secrets.
    pub variables: BTreeMap<String, String>,
    /// The names of those.
    pub withheld: Vec<String>,
    /// A hash of each model's key among them, by which it is known when a client brings it again.
    pub key_hashes: BTreeMap<String, String>,
    pub overrides: Overrides,
    pub in_place: bool,
    pub question_timeout_s: u32,
}

impl Id {
    pub fn from_random(bits: u32) -> Self {
        Self(format!("{bits:0ID_DIGITS$x}"))
    }

    /// `None` for any other file, such as a copy that an editor has left.
    pub fn of_file(name: &str) -> Option<Self> {
        let id = name.strip_suffix(".json")?;
        Some(Self::from_random(u32::from_str_radix(id, 16).ok()?)).filter(|it| it.0 == id)
    }

    pub fn file(&self) -> String {
        format!("{self}.json")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<T: Kind> Record<T> {
    pub fn new(charter: Charter, state: T, now: Timestamp) -> Self {
        Self { created: now, charter, hold: None, state }
    }

    pub fn encode(&self) -> Result<Vec<u8>, Problem> {
        serde_json::to_vec_pretty(&FORMAT.stamp(self)).map_err(Problem::failed)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Problem> {
        FORMAT.decode(bytes).map_err(Problem::failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::at;
    use crate::{Goal, Schedule, Tally, Timing};

    #[test]
    fn a_record_reads_back_and_a_newer_or_damaged_one_is_refused() {
        let now = at("2026-12-25T12:00:00.123456789Z");
        let mut schedule = Schedule::new("tidy".into(), None, Timing::Every { seconds: 3 }, now);
        schedule.run_now(now, "s".into()).unwrap();
        let record = Record::new(Charter::default(), schedule, now);
        let json = String::from_utf8(record.encode().unwrap()).unwrap();
        let read = |json: &str| Record::<Schedule>::decode(json.as_bytes());

        assert_eq!(read(&format!("\u{feff}{}", json.replace('\n', "\r\n"))), Ok(record));
        assert!(read(r#"{"v":2,"new":[]}"#).unwrap_err().message.contains("a newer stell"));
        assert!(read(&json[..100]).unwrap_err().message.contains("damaged"));

        let goal = Record::new(Charter::default(), Goal::new("x".into(), Tally::default(), 0), now);
        assert_eq!(Record::decode(&goal.encode().unwrap()), Ok(goal));
    }

    #[test]
    fn only_a_file_that_stell_named_has_an_id() {
        let id = Id::from_random(0xab);
        assert_eq!(Id::of_file(&id.file()), Some(id));
        for other in ["000000ab.json~", "ab.json", "000000AB.json", "+00000ab.json", ".tmpAb12Cd"] {
            assert_eq!(Id::of_file(other), None, "{other}");
        }
    }
}
