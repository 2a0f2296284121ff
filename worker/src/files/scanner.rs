//! Finding the files that have changed since the last scan.
//!
//! What git ignores is left out, but a file that is followed once stays followed. Otherwise a new
//! line in `.gitignore` would look like a deletion, and a merge would carry that out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use stell_proto::worker::v1::FileBatch;
use stell_sandbox::PathSet;

use super::report::Report;
use super::rules::{self, Rules};
use super::watcher::Watcher;
use super::{UNFINISHED, is_git_name};
use crate::git::Index;

const MAX_FILES: usize = 250_000;
const MAX_WALK: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub(crate) struct Scanner {
    root: PathBuf,
    hidden: PathSet,
    /// The files that are followed.
    files: BTreeMap<PathBuf, Stamp>,
    /// The ignored files and folders that the walk has stopped at.
    ignored: BTreeMap<PathBuf, ()>,
    rules: Rules,
    watcher: Watcher,
    /// Only the first scan uses it.
    index: Option<Index>,
    /// When the last scan began.
    scanned: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    /// `None` has the file sent when it is next looked at.
    changed: Option<Duration>,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        // Another write could leave the time of a very fresh file the same.
        let is_settled =
            |changed: &Duration| UNIX_EPOCH + *changed + tick(file) < SystemTime::now();
        Self {
            inode: file.ino(),
            size: file.len(),
            changed: Some(changed(file)).filter(is_settled),
        }
    }
}

fn changed(file: &Metadata) -> Duration {
    Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec() as u32)
}

/// How far the clock of a file's system may lag.
fn tick(file: &Metadata) -> Duration {
    Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 })
}

/// The differences that the walks of one scan have found.
#[derive(Default)]
struct Found {
    removed: Vec<PathBuf>,
    changed: Vec<(PathBuf, Metadata, Past)>,
    /// The inodes that followed files had, where those have gone or changed.
    freed: HashSet<u64>,
}

/// What was at a changed file's path before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Past {
    Followed,
    Ignored,
    Nothing,
}

impl Scanner {
    pub(crate) fn new(root: PathBuf, hidden: PathSet, index: Option<Index>) -> Self {
        let rules = Rules::new(root.clone(), index.as_ref().map(Index::exclude_file));
        let files = index
            .iter()
            .flat_map(Index::paths)
            .map(|path| (path.clone(), Stamp::default()))
            .collect();
        Self {
            root,
            hidden,
            files,
            ignored: BTreeMap::new(),
            rules,
            watcher: Watcher::new(),
            index,
            scanned: None,
        }
    }

    /// Whether a scan would find nothing. If so, this counts as that scan.
    pub(crate) fn is_untouched(&mut self) -> bool {
        let now = SystemTime::now();
        let is_untouched = !self.rules.folders.is_empty() && self.watcher.is_quiet();
        if is_untouched {
            self.scanned = Some(now);
        }
        is_untouched
    }

    /// Sends the changes, and the files of `include` whether or not they have changed.
    pub(crate) fn scan(
        &mut self,
        include: Vec<PathBuf>,
        others_since: Option<Duration>,
        send: impl FnMut(FileBatch),
    ) {
        let previous = self.scanned.replace(SystemTime::now());
        let mut touched = self.watcher.take().unwrap_or_else(|| [PathBuf::new()].into());
        if self.rules.folders.is_empty() {
            touched.insert(PathBuf::new());
        }
        self.files.extend(include.iter().map(|path| (path.clone(), Stamp::default())));
        let starts: BTreeSet<_> =
            touched.iter().chain(&include).map(|p| self.start_for(p)).collect();

        let (mut found, deadline) = (Found::default(), Instant::now() + MAX_WALK);
        let outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|up| starts.contains(up));
        let walked = starts
            .iter()
            .filter(outermost)
            .try_for_each(|start| self.refresh(start, deadline, &mut found));
        let mut report = Report::new(&self.root, send);
        if let Err(cause) = walked {
            return report.finish(cause);
        }
        // Asked only now: a file that changes after its stamp was taken is then seen again.
        let mut blobs = self.index.take().map(Index::unchanged_blobs).unwrap_or_default();
        found.removed.iter().for_each(|path| report.removed(path));
        for (path, file, past) in &found.changed {
            // Moved here from among the ignored: taking it back would remove its only copy.
            let is_older = file
                .created()
                .ok()
                .zip(previous)
                .is_some_and(|(born, previous)| born + tick(file) < previous);
            let is_moved_in =
                *past == Past::Nothing && is_older && !found.freed.contains(&file.ino());
            let is_late = others_since.is_some_and(|since| changed(file) > since);
            let surfaced = *past == Past::Ignored || is_moved_in || is_late;
            match is_git_name(path) {
                true => report.repository(path, surfaced),
                false => report.changed(path, file, blobs.remove(path), surfaced),
            }
        }
        report.finish(String::new());
    }

    /// Where a walk must start to see a change at `path`: in a folder that is known to be one.
    fn start_for(&self, path: &Path) -> PathBuf {
        let mut candidates = path.ancestors().skip(path.ends_with(rules::FILE_NAME).into());
        let is_known = |folder: &Path| self.rules.folders.contains_key(folder);
        candidates.find(|at| at.parent().is_none_or(is_known)).unwrap_or(path).to_owned()
    }

    /// Walks from `start`, and compares that part of the workspace with what was known of it.
    fn refresh(
        &mut self,
        start: &Path,
        deadline: Instant,
        found: &mut Found,
    ) -> Result<(), String> {
        let mut known = take_under(&mut self.files, start);
        let was_ignored = take_under(&mut self.ignored, start);
        take_under(&mut self.rules.folders, start);

        let mut pending = vec![(start.to_owned(), holds_ancestor(&self.ignored, start))];
        while let Some((path, in_ignored)) = pending.pop() {
            if self.files.len() > MAX_FILES || Instant::now() > deadline {
                return Err(format!(
                    "it has over {MAX_FILES} files, or takes over {MAX_WALK:?} to list"
                ));
            }
            let absolute = self.root.join(&path);
            let Ok(file) = absolute.symlink_metadata() else { continue };
            let is_pointer = path.ends_with(".git") && !file.is_dir();
            let is_left_out = path == Path::new(".git") || is_pointer || path.ends_with(UNFINISHED);
            if is_left_out || self.hidden.contains(&absolute) {
                continue;
            }
            let is_root = path.as_os_str().is_empty();
            let ignored = in_ignored || (!is_root && self.rules.ignore(&path, file.is_dir()));
            if ignored && !in_ignored {
                self.ignored.insert(path.clone(), ());
            }
            if ignored && under(&known, &path).next().is_none() {
                continue;
            }
            if file.is_dir() && !is_git_name(&path) {
                self.watcher.watch(&self.root, &path);
                self.rules.enter(&path);
                match fs::read_dir(&absolute) {
                    Ok(entries) => {
                        pending
                            .extend(entries.flatten().map(|e| (path.join(e.file_name()), ignored)));
                    }
                    // Files that cannot be listed have not been removed.
                    Err(_) => self.files.extend(take_under(&mut known, &path)),
                }
            } else if file.is_file() || file.is_symlink() || file.is_dir() {
                let (old, new) = (known.remove(&path), Stamp::of(&file));
                if new.changed.is_none() || old != Some(new) {
                    let past = match old {
                        Some(_) => Past::Followed,
                        None if holds_ancestor(&was_ignored, &path) => Past::Ignored,
                        None => Past::Nothing,
                    };
                    found.freed.extend(old.map(|old| old.inode));
                    found.changed.push((path.clone(), file, past));
                }
                self.files.insert(path, new);
            }
        }
        found.freed.extend(known.values().map(|old| old.inode));
        found.removed.extend(known.into_keys());
        Ok(())
    }
}

/// The keys at or below `path`.
fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    path: &'a Path,
) -> impl Iterator<Item = &'a PathBuf> {
    let from = map.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
    from.map(|(key, _)| key).take_while(move |key| key.starts_with(path))
}

fn take_under<T>(map: &mut BTreeMap<PathBuf, T>, path: &Path) -> BTreeMap<PathBuf, T> {
    let keys: Vec<_> = under(map, path).cloned().collect();
    keys.iter().filter_map(|key| map.remove_entry(key)).collect()
}

fn holds_ancestor(map: &BTreeMap<PathBuf, ()>, path: &Path) -> bool {
    path.ancestors().any(|above| map.contains_key(above))
}
