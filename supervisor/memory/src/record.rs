//! Candidates and revisions on disk: one JSON file each, with a version.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use stell_proto::versioned::Format;

use crate::{Error, folder};

const FORMAT: Format = Format::new(1);

pub(crate) fn save(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_vec_pretty(&FORMAT.stamp(content));
    folder::replace(path, &json.map_err(io::Error::from).map_err(Error::io("write", path))?)
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    fs::read(path).and_then(|json| Ok(FORMAT.decode(&json)?)).map_err(Error::io("read", path))
}

/// The names of a folder's records, without `.json`, in order.
pub(crate) fn names(folder: &Path) -> Result<Vec<String>, Error> {
    let files = folder::names_in(folder)?;
    let mut names: Vec<_> =
        files.iter().filter_map(|file| file.strip_suffix(".json")).map(String::from).collect();
    names.sort();
    Ok(names)
}

/// An id that is short enough to type, and the same for the same content.
pub(crate) fn id_of(content: &impl Serialize) -> String {
    let json = serde_json::to_vec(content).expect("it is made of strings and numbers");
    hex::encode(&Sha256::digest(json)[..4])
}
