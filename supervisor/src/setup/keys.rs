//! The keys that `stell login` has stored: one file in `STELL_HOME`, which only its owner can read
//! and no sandbox can see. No error here quotes the file or a key.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use stell_gateway::Route;
use stell_proto::versioned::{Format, Unreadable};
use stell_proto::{Home, Problem};

use crate::lock;

const FORMAT: Format = Format::under("version", 1);

/// Held from reading the file to replacing it.
static CHANGING: Mutex<()> = Mutex::new(());

/// By the provider's name.
type Keys = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct File {
    keys: Keys,
}

/// The route, with its provider's stored key if there is one.
pub(crate) fn supply(home: &Home, route: Route) -> Result<Route, Problem> {
    if route.key_origin().is_some() {
        return Ok(route);
    }
    Ok(match read(home)?.remove(route.provider()) {
        Some(key) => route.with_stored_key(key),
        None => route,
    })
}

/// The providers that have one.
pub(crate) fn holders(home: &Home) -> Result<Vec<String>, Problem> {
    Ok(read(home)?.into_keys().collect())
}

pub(crate) fn store(home: &Home, provider: &str, key: &str) -> Result<(), Problem> {
    let key = key.trim_start_matches('\u{feff}').trim();
    if key.is_empty() {
        return Err(Problem::invalid("the key is empty"));
    }
    if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Problem::invalid("the key is not one word of ASCII characters")
            .hint("give the key alone, without a name, a scheme or other lines"));
    }
    let _changing = lock(&CHANGING);
    let mut keys = read(home)?;
    keys.insert(provider.to_owned(), key.to_owned());
    write(home, keys)
}

/// False if there was none.
pub(crate) fn remove(home: &Home, provider: &str) -> Result<bool, Problem> {
    let _changing = lock(&CHANGING);
    let mut keys = read(home)?;
    match keys.remove(provider) {
        Some(_) => write(home, keys).map(|()| true),
        None => Ok(false),
    }
}

fn path(home: &Home) -> PathBuf {
    home.path().join("keys.json")
}

pub(crate) fn read(home: &Home) -> Result<Keys, Problem> {
    let path = path(home);
    let unreadable = |why: String| {
        Problem::invalid(format!("cannot read the keys in {}: {why}", path.display()))
    };
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Keys::new()),
        bytes => bytes.map_err(|error| unreadable(error.to_string()))?,
    };
    FORMAT.decode(&bytes).map(|File { keys }| keys).map_err(|why| {
        unreadable(why.to_string()).hint(match why {
            Unreadable::Damaged { .. } => "remove the file, and run `stell login` again",
            Unreadable::Newer { .. } => "upgrade stell",
        })
    })
}

fn write(home: &Home, keys: Keys) -> Result<(), Problem> {
    let json = serde_json::to_vec_pretty(&FORMAT.stamp(File { keys }));
    Ok(stell_store::replace_file(&path(home), &json.map_err(Problem::failed)?)?)
}
