//! Where this process stands, as requests carry it.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use stell_proto::v1::{Caller, StatusResponse};
use stell_proto::{Problem, REMOTE_VARIABLE};

use crate::{Connection, Connector};

/// This process's environment, with `directory`, which may be relative. Variables that are not
/// UTF-8 are left out.
pub fn caller(directory: &Path) -> Result<Caller, Problem> {
    let environment = env::vars_os()
        .filter(|(name, _)| name != REMOTE_VARIABLE)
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

impl Connector {
    /// The caller for this connector's supervisor. A remote one gets no variable, and `directory`
    /// is a path on its machine.
    pub fn caller(&self, directory: &Path) -> Result<Caller, Problem> {
        if self.remote().is_none() {
            return caller(directory);
        }
        let directory = directory.to_str().ok_or_else(|| {
            Problem::invalid(format!("cannot work in {}: it is not UTF-8", directory.display()))
        })?;
        Ok(Caller { directory: directory.to_owned(), ..Default::default() })
    }
}

impl Connection {
    /// Makes a remote caller's directory absolute, for showing it and comparing it with a session's.
    pub fn locate(&self, caller: Caller) -> Caller {
        match self.connector().remote() {
            Some(_) => Caller { directory: absolute(&caller.directory, self.status()), ..caller },
            None => caller,
        }
    }
}

/// As the supervisor reads it, but for symbolic links.
fn absolute(directory: &str, status: &StatusResponse) -> String {
    let joined = match Path::new(directory).strip_prefix("~") {
        Ok(rest) => Path::new(&status.user_home).join(rest),
        Err(_) => Path::new(&status.directory).join(directory),
    };
    let mut folded = PathBuf::new();
    for part in joined.components() {
        match part {
            Component::ParentDir => _ = folded.pop(),
            part => folded.push(part),
        }
    }
    folded.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use stell_proto::Home;

    use super::*;

    #[test]
    fn a_remote_caller_has_no_variable_and_its_directory_is_one_over_there() {
        let (home, address) = (Home::at("/none".into()), "stells://a.invalid:1?token=t");
        let remote = Connector::dialling(home.clone(), address.parse().unwrap(), |_| {}).unwrap();
        let local = Connector::new(home).unwrap();
        let (directory, user_home) = ("/srv/shop".into(), "/home/me".into());
        let status = StatusResponse { directory, user_home, ..Default::default() };

        assert!(!local.caller(".".as_ref()).unwrap().environment.is_empty());
        for (given, meant) in
            [(".", "/srv/shop"), ("../api/", "/srv/api"), ("~/a", "/home/me/a"), ("/b", "/b")]
        {
            let caller = remote.caller(given.as_ref()).unwrap();
            assert_eq!(caller, Caller { directory: given.into(), ..Default::default() });
            assert_eq!(absolute(given, &status), meant);
        }
    }
}
