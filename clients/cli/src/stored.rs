//! The command line's own files in `STELL_HOME`: JSON objects with a version, for their owner only.
//! No error quotes one, since it may hold a token.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stell_proto::{Home, Problem};
use tempfile::NamedTempFile;

const VERSION: u64 = 1;

pub(crate) trait Stored: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;

    fn read(home: &Home) -> Result<Self, Problem> {
        let path = home.path().join(Self::FILE);
        let unreadable =
            |why: &str| Problem::failed(format!("cannot read {}: {why}", path.display()));
        let damaged = || unreadable("it is damaged").hint("mend the file, or remove it");
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.map_err(|error| unreadable(&error.to_string()))?,
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: Value = serde_json::from_slice(json).map_err(|_| damaged())?;
        match json["v"].as_u64().ok_or_else(damaged)? {
            ..=VERSION => serde_json::from_value(json).map_err(|_| damaged()),
            _ => Err(unreadable("it is from a newer version of stell").hint("upgrade stell")),
        }
    }

    /// Reads it, and writes it back unless `edit` fails. Other processes wait meanwhile.
    fn update<T>(
        home: &Home,
        edit: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let path = home.path().join(Self::FILE);
        let unwritable =
            |error: io::Error| Problem::failed(format!("cannot write {}: {error}", path.display()));
        home.create()?;
        let folder = File::open(home.path()).map_err(unwritable)?;
        folder.lock().map_err(unwritable)?;
        let mut content = Self::read(home)?;
        let outcome = edit(&mut content)?;
        let mut json = serde_json::to_value(content).map_err(Problem::failed)?;
        json["v"] = VERSION.into();
        let write = || {
            // Its mode is 0600.
            let mut file = NamedTempFile::new_in(home.path())?;
            file.write_all(format!("{json:#}\n").as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            folder.sync_all()
        };
        write().map(|()| outcome).map_err(unwritable)
    }
}
