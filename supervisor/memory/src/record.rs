//! Candidates and revisions on disk: one JSON file each, with a version.

use std::path::Path;
use std::{fs, io};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, folder};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn save(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_vec_pretty(&Versioned { v: VERSION, content });
    folder::replace(path, &json.map_err(io::Error::from).map_err(Error::io("write", path))?)
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let read = || {
        let json = fs::read(path)?;
        match serde_json::from_slice::<Versioned<IgnoredAny>>(&json)?.v {
            ..=VERSION => Ok(serde_json::from_slice::<Versioned<T>>(&json)?.content),
            v => Err(io::Error::other(format!("it has format version {v}, from a newer stell"))),
        }
    };
    read().map_err(Error::io("read", path))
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
