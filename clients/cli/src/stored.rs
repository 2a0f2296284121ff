//! The command line's own files in `STELL_HOME`: JSON objects with a version, for their owner only.

use std::fs::File;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use stell_proto::versioned::Format;
use stell_proto::{Home, Problem};

const FORMAT: Format = Format::new(1);

pub(crate) trait Stored: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;

    fn read(home: &Home) -> Result<Self, Problem> {
        FORMAT.read(&home.path().join(Self::FILE)).map(Option::unwrap_or_default)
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
        let json = serde_json::to_string_pretty(&FORMAT.stamp(content)).map_err(Problem::failed)?;
        stell_proto::replace_file(&path, format!("{json}\n").as_bytes()).map_err(unwritable)?;
        folder.sync_all().map(|()| outcome).map_err(unwritable)
    }
}
