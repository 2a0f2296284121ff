//! The JSON files of this folder, each with its format's version. No error quotes one.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stell_proto::Problem;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    v: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// What every version has.
#[derive(Deserialize)]
struct Header {
    v: u32,
}

/// `None` if there is no such file.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Problem> {
    let unreadable =
        |why: String| Problem::failed(format!("cannot read {}: {why}", path.display()));
    let damaged = |error: serde_json::Error| {
        unreadable(format!("line {} is damaged", error.line())).hint("remove the file")
    };
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|error| unreadable(error.to_string()))?,
    };
    match serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.v {
        ..=VERSION => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
        version => Err(stell_store::Error::Newer { path: path.to_owned(), version }.into()),
    }
}

pub(super) fn write(path: &Path, content: &impl Serialize) -> Result<(), Problem> {
    let json = serde_json::to_vec_pretty(&Versioned { v: VERSION, content });
    stell_store::replace_file(path, &json.map_err(Problem::failed)?)?;
    // Or a power cut could bring a revoked token back.
    let synced = File::open(path.with_file_name("")).and_then(|folder| folder.sync_all());
    synced.map_err(|error| Problem::failed(format!("cannot write {}: {error}", path.display())))
}
