//! The JSON files of this folder, each with its format's version.

use std::fs::File;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use stell_proto::Problem;
use stell_proto::versioned::Format;

const FORMAT: Format = Format::new(1);

/// `None` if there is no such file.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Problem> {
    FORMAT.read(path)
}

pub(super) fn write(path: &Path, content: &impl Serialize) -> Result<(), Problem> {
    let json = serde_json::to_vec_pretty(&FORMAT.stamp(content));
    stell_store::replace_file(path, &json.map_err(Problem::failed)?)?;
    // Or a power cut could bring a revoked token back.
    let synced = File::open(path.with_file_name("")).and_then(|folder| folder.sync_all());
    synced.map_err(|error| Problem::failed(format!("cannot write {}: {error}", path.display())))
}
