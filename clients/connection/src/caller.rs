//! Where this process stands, as requests carry it.

use std::path::Path;
use std::{env, fs, io};

use stell_proto::Problem;
use stell_proto::v1::Caller;

/// This process's environment, with `directory`, which may be relative. Variables that are not
/// UTF-8 are left out.
pub fn caller(directory: &Path) -> Result<Caller, Problem> {
    let environment = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let directory = resolve(directory).map_err(|error| {
        Problem::invalid(format!("cannot work in {}: {error}", directory.display()))
    })?;
    Ok(Caller { directory, environment, ..Default::default() })
}

fn resolve(directory: &Path) -> io::Result<String> {
    let real = fs::canonicalize(directory)?;
    if !real.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    real.into_os_string().into_string().map_err(|_| io::Error::other("its path is not UTF-8"))
}
