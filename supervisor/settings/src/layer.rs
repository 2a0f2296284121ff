//! The settings from one source: a file, a variable or a flag.

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::Error;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 200;
/// The version of the files' format, which a file may state as `version`.
const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    pub entries: Vec<Entry>,
}

/// One value that is not a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: Vec<String>,
    pub value: Value,
    pub origin: String,
}

impl Entry {
    /// The dotted key, as TOML would write it.
    pub fn key(&self) -> String {
        let quote = |name: &String| {
            let bare = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            if name.chars().all(bare) { name.clone() } else { format!("{name:?}") }
        };
        self.path.iter().map(quote).collect::<Vec<_>>().join(".")
    }
}

impl Layer {
    /// A file, checked on its own as a `T` so that an error has a line. A missing one is empty.
    pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Self, Error> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let bytes = fs::metadata(path).and_then(|metadata| match metadata.len() {
            _ if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
            ..=MAX_FILE_BYTES => fs::read(path),
            _ => Err(io::Error::other("it is larger than 1 MiB")),
        });
        match bytes {
            Ok(bytes) => {
                Self::parse::<T>(&encoding_rs::UTF_8.decode(&bytes).0, &path.display().to_string())
            }
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Self::default()),
            Err(source) => Err(Error::Read { path: path.to_owned(), source }),
        }
    }

    fn parse<T: DeserializeOwned>(text: &str, origin: &str) -> Result<Self, Error> {
        let locate = |error: toml::de::Error| {
            let before =
                &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
            let line = before.matches('\n').count();
            let quoted = text.lines().nth(line).unwrap_or_default().trim();
            let text = quoted.chars().take(MAX_QUOTED_CHARS).collect();
            let cause = error.message().trim_end().to_owned();
            Error::Line { origin: origin.to_owned(), line: line + 1, text, cause }
        };
        let mut table: Table = toml::from_str(text).map_err(locate)?;
        if let Some(version) = table.remove("version").filter(|v| v.as_integer() != Some(VERSION)) {
            let cause = format!("this stell reads `version = {VERSION}`, not {version}");
            return Err(Error::Value { origin: origin.to_owned(), cause });
        }
        toml::from_str::<T>(text).map_err(locate)?;
        Ok(Self::from_table(table, origin))
    }

    /// One value, such as a variable's, checked as part of a `T`.
    pub fn single<T: DeserializeOwned>(
        key: &str,
        value: &str,
        origin: &str,
    ) -> Result<Self, Error> {
        let path = key.split('.').map(str::to_owned).collect();
        let entry = Entry { path, value: value.into(), origin: origin.to_owned() };
        let layer = Self { entries: vec![entry] };
        layer.to_table().try_into::<T>().map_err(|error| Error::Value {
            origin: origin.to_owned(),
            cause: error.message().to_owned(),
        })?;
        Ok(layer)
    }

    pub fn from_table(table: Table, origin: &str) -> Self {
        let mut layer = Self::default();
        layer.flatten(&[], table, origin);
        layer
    }

    fn flatten(&mut self, above: &[String], table: Table, origin: &str) {
        for (name, value) in table {
            let path = [above, &[name]].concat();
            match value {
                Value::Table(table) => self.flatten(&path, table, origin),
                value => self.entries.push(Entry { path, value, origin: origin.to_owned() }),
            }
        }
    }

    pub fn to_table(&self) -> Table {
        fn insert(table: &mut Table, path: &[String], value: &Value) {
            let [name, rest @ ..] = path else { return };
            if rest.is_empty() {
                table.insert(name.clone(), value.clone());
            } else if let Value::Table(inner) = table.entry(name).or_insert(Table::new().into()) {
                insert(inner, rest, value);
            }
        }
        let mut table = Table::new();
        self.entries.iter().for_each(|entry| insert(&mut table, &entry.path, &entry.value));
        table
    }

    /// Names the content, whatever its comments, order and layout. It is stored, so it must not
    /// change between versions.
    pub fn digest(&self) -> String {
        let line = |entry: &Entry| format!("{} = {}\n", entry.key(), entry.value);
        let mut lines: Vec<_> = self.entries.iter().map(line).collect();
        lines.sort();
        hex::encode(Sha256::digest(lines.concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Speed {
        Slow,
        Fast,
    }

    type Shape = std::collections::BTreeMap<String, std::collections::BTreeMap<String, Speed>>;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Layer, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Layer::read::<Shape>(file.path())
    }

    #[test]
    fn an_error_names_the_line_the_value_and_what_would_be_right() {
        let error = Layer::parse::<Shape>("# é\n[car]\nspeed = \"fsat\"\n", "config.toml");
        assert_eq!(
            error.unwrap_err().to_string(),
            "config.toml:3: unknown variant `fsat`, expected `slow` or `fast`\n    3 | speed = \"fsat\""
        );
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = read("[car]\nspeed = \"fast\"\n").unwrap();
        let utf16 = "\u{feff}[car]\r\nspeed = \"fast\"".encode_utf16().flat_map(u16::to_le_bytes);
        for saved in [
            b"\xef\xbb\xbf[car]\r\nspeed = \"fast\"\r\n".to_vec(),
            b"# caf\xe9\ncar.speed='fast'".to_vec(),
            utf16.collect(),
        ] {
            assert_eq!(read(saved).unwrap().digest(), clean.digest());
        }
        assert_ne!(read("car.speed = 'slow'").unwrap().digest(), clean.digest());
    }

    #[test]
    fn the_digest_is_that_of_the_sorted_lines() {
        let layer = read("b.y = 'slow'\n'a.1'.x = 'fast'").unwrap();
        let lines = "\"a.1\".x = \"fast\"\nb.y = \"slow\"\n";
        assert_eq!(layer.digest(), hex::encode(Sha256::digest(lines)));
    }

    #[test]
    fn what_cannot_be_settings_is_refused_with_its_cause() {
        let cause = |result: Result<Layer, Error>| result.unwrap_err().to_string();
        assert!(cause(read("#".repeat(2 << 20))).contains("larger than 1 MiB"));
        assert!(cause(read("version = 2")).contains("`version = 1`, not 2"));
        assert!(cause(Layer::read::<Shape>(Path::new("/dev/zero"))).contains("not a regular file"));
        assert_eq!(Layer::read::<Shape>(Path::new("/no/such/file")).unwrap(), Layer::default());
    }
}
