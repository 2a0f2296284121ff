//! All that a pull would do to a checkout, worked out before any of it is done.

use std::io;
use std::path::{Path, PathBuf};

use stell_proto::Problem;

use super::checkout::{Checkout, Doomed, Found};
use super::merge::{Merged, merge};
use super::{Change, Content, Work};

/// Ends the name of the agent's version of a file that cannot be merged.
const BESIDE: &str = ".pulled";

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Removals come first, since they may make room.
    steps: Vec<Step>,
    /// Both sides have changed these. The steps keep both.
    pub(crate) conflicts: Vec<PathBuf>,
    pub(crate) protected: Vec<PathBuf>,
    doomed: Doomed,
}

#[derive(Debug)]
struct Step {
    path: PathBuf,
    seen: Option<Content>,
    new: Option<Content>,
}

impl Plan {
    pub(crate) fn of(work: &Work, checkout: &Checkout) -> Result<Self, Problem> {
        let (removed, written): (Vec<_>, Vec<_>) =
            work.changes.iter().partition(|(_, change)| change.new.is_none());
        let is_written = |path: &Path| work.changes.get(path).is_some_and(|it| it.new.is_some());
        let mut plan = Self::default();
        for (path, change) in removed {
            plan.remove(checkout, path, change).map_err(|error| stopped(path, &error))?;
        }
        for (path, change) in written {
            let added = match path.ancestors().skip(1).find(|above| is_written(above)) {
                Some(above) => Err(in_the_way(above)),
                None => plan.write(checkout, path, change),
            };
            added.map_err(|error| stopped(path, &error))?;
        }
        Ok(plan)
    }

    fn remove(&mut self, checkout: &Checkout, path: &Path, change: &Change) -> io::Result<()> {
        let Found::Free(Some(yours)) = checkout.look(path, &Doomed::default())? else {
            return Ok(());
        };
        match merge(Some(&yours), change) {
            Merged::Clean(None) => {
                checkout.doom(path, &mut self.doomed)?;
                self.push(path, change, Some(yours), None);
            }
            _ => self.conflicts.push(path.to_owned()),
        }
        Ok(())
    }

    fn write(&mut self, checkout: &Checkout, path: &Path, change: &Change) -> io::Result<()> {
        let yours = self.look(checkout, path)?;
        match merge(yours.as_ref(), change) {
            Merged::Clean(new) => self.push(path, change, yours, new),
            Merged::Marked(new) => {
                self.conflicts.push(path.to_owned());
                self.push(path, change, yours, Some(new));
            }
            Merged::Clash => {
                self.conflicts.push(path.to_owned());
                let mut beside = path.to_owned();
                beside.as_mut_os_string().push(BESIDE);
                match self.look(checkout, &beside)? {
                    Some(other) if Some(&other) != change.new.as_ref() => {
                        return Err(in_the_way(&beside));
                    }
                    seen => self.push(&beside, change, seen, change.new.clone()),
                }
            }
        }
        Ok(())
    }

    fn look(&self, checkout: &Checkout, path: &Path) -> io::Result<Option<Content>> {
        match checkout.look(path, &self.doomed)? {
            Found::Free(content) => Ok(content),
            Found::Blocked(by) => Err(in_the_way(&by)),
        }
    }

    fn push(&mut self, path: &Path, change: &Change, seen: Option<Content>, new: Option<Content>) {
        if seen != new {
            self.protected.extend(change.is_protected.then(|| path.to_owned()));
            self.steps.push(Step { path: path.to_owned(), seen, new });
        }
    }

    /// Each file that would change, with git's letter for how.
    pub(crate) fn files(&self) -> impl ExactSizeIterator<Item = (char, &Path)> {
        self.steps.iter().map(|Step { path, seen, new }| match (seen, new) {
            (_, None) => ('D', path.as_path()),
            (None, _) => ('A', path.as_path()),
            _ => ('M', path.as_path()),
        })
    }

    /// Each file is written whole, so a pull that is cut off can be run again.
    pub(crate) fn carry_out(&self, checkout: &Checkout) -> Result<(), Problem> {
        self.steps.iter().try_for_each(|Step { path, seen, new }| {
            checkout.replace(path, seen.as_ref(), new.as_ref()).map_err(|error| {
                Problem::failed(format!("cannot write {path:?}: {error}"))
                    .hint("some files may have been pulled; pulling again brings the rest")
            })
        })
    }
}

fn in_the_way(obstacle: &Path) -> io::Error {
    io::Error::other(format!("{obstacle:?} is in the way"))
}

fn stopped(path: &Path, error: &io::Error) -> Problem {
    Problem::failed(format!("nothing was pulled, because of {path:?}: {error}"))
        .hint("a pull follows no link and replaces no folder; move what is in the way")
}
