//! Making a new workspace from a tree, before any agent can reach it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use git2::{IndexAddOption, Repository, RepositoryInitOptions, Signature, Time};
use stell_proto::worker::v1::FileKind;

use crate::{Entry, Error, TreeId, Trees};

impl Trees {
    /// Writes a tree as `folder`, which must not exist. As a repository it has one commit, whose id
    /// follows from the files alone.
    pub fn unpack(&self, tree: TreeId, folder: &Path, as_repository: bool) -> Result<(), Error> {
        self.create(Entry::of_tree(tree), folder)?;
        if as_repository {
            let mut options = RepositoryInitOptions::new();
            options.no_reinit(true).external_template(false).initial_head("main")?;
            let repository = Repository::init_opts(folder, &options)?;
            let mut index = repository.index()?;
            index.add_all(["*"], IndexAddOption::FORCE, None)?;
            index.write()?;
            let files = repository.find_tree(index.write_tree()?)?;
            let author = Signature::new("stell", "stell@localhost", &Time::new(1_000_000_000, 0))?;
            repository.commit(Some("HEAD"), &author, &author, "Begin", &files, &[])?;
        }
        Ok(())
    }

    /// Adds what a tree holds to `folder`, which is made if need be. A name that is taken is skipped.
    pub fn unpack_into(&self, tree: TreeId, folder: &Path) -> Result<(), Error> {
        fs::create_dir_all(folder)
            .map_err(|source| Error::Io { path: folder.to_owned(), source })?;
        for (name, entry) in self.entries(Entry::of_tree(tree))? {
            let path = folder.join(name);
            if path.symlink_metadata().is_err() {
                self.create(entry, &path)?;
            }
        }
        Ok(())
    }

    /// Each step fails if its name is taken, so none goes through a link.
    fn create(&self, entry: Entry, path: &Path) -> Result<(), Error> {
        let bytes = || self.read(entry).ok_or(io::ErrorKind::NotFound);
        let create = || match entry.kind() {
            FileKind::Unspecified => fs::create_dir(path),
            FileKind::Symlink => symlink(OsStr::from_bytes(&bytes()?), path),
            FileKind::Uncovered => Ok(()),
            FileKind::Regular | FileKind::Executable => {
                let mode = entry.mode as u32 & 0o777;
                File::options()
                    .write(true)
                    .create_new(true)
                    .mode(mode)
                    .open(path)?
                    .write_all(&bytes()?)
            }
        };
        create().map_err(|source| Error::Io { path: path.to_owned(), source })?;
        let mut inner = self.entries(entry)?.into_iter();
        inner.try_for_each(|(name, entry)| self.create(entry, &path.join(name)))
    }
}
